"""A party's contribution to one round, and its encryption for one enclave."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from kanhe.protocol import sealing
from kanhe.protocol.job import Job
from kanhe.protocol.keys import PrivateKeys, PublicKeys
from kanhe.protocol.messages import Contribution, Secrets
from kanhe.protocol.receipts import Tally


class LocalUpdate(NamedTuple):
    party: str
    round: int
    parent: bytes
    state: bytes
    data: memoryview
    """The vector as it goes on the wire. It is empty in the closing round."""
    tally: Tally

    @property
    def closing(self) -> bool:
        return len(self.data) == 0

    def seal(
        self, job: Job, keys: PrivateKeys, enclave: PublicKeys
    ) -> tuple[Contribution, Iterator[memoryview]]:
        """Each call takes a new key, so sending again never repeats a nonce."""
        key, instance = sealing.new_key(), enclave.fingerprint
        context = sealing.context(job.hash, instance, self.round, self.party, "up")
        wrapped = enclave.wrap(
            msgspec.msgpack.encode(Secrets(key, self.state, self.tally)), context
        )
        return self.signed(job, keys, instance, wrapped), sealing.seal(key, context, self.data)

    def signed(self, job: Job, keys: PrivateKeys, instance: bytes, wrapped: bytes) -> Contribution:
        unsigned = Contribution(
            self.party, instance, self.round, self.parent, self.closing, wrapped, b""
        )
        return msgspec.structs.replace(unsigned, signature=keys.sign(unsigned.statement(job)))
