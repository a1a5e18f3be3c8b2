"""Every message on the wire. A sealed vector follows the message that announces it."""

import datetime
from typing import Annotated

import msgspec

from kanhe.protocol.encoding import Digest, Record, canonical
from kanhe.protocol.job import Count, Job, Name
from kanhe.protocol.keys import PublicKeys
from kanhe.protocol.receipts import Receipt, SignedReceipt, Tally

PROTOCOL_VERSION = 1

Text = Annotated[str, msgspec.Meta(max_length=20_000)]


class Message(Record, frozen=True, tag=True):
    pass


class Secrets(Record, frozen=True):
    """What HPKE wraps: the key of the sealed vector, and the numbers that go with it."""

    key: Digest
    state: Digest
    """The state that the round started from."""
    tally: Tally


class Refusal(Message, frozen=True):
    """The sender will not go on, and says why."""

    reason: Text


# Between a party and the enclave, through the coordinator.


class Challenge(Message, frozen=True):
    nonce: Digest


class Attestation(Message, frozen=True):
    """Evidence that binds an enclave's keys, the job and a nonce."""

    keys: PublicKeys
    nonce: Digest
    evidence: bytes
    endorsements: tuple[bytes, ...] = ()
    time: Annotated[datetime.datetime, msgspec.Meta(tz=True)] | None = None
    """By the coordinator's clock. Old evidence is verified as of then."""


class Contribution(Message, frozen=True):
    """Followed by the sealed gradient, except in the closing round."""

    party: Name
    instance: Digest
    round: Count
    parent: Digest
    closing: bool
    wrapped: bytes
    signature: bytes

    def statement(self, job: Job) -> bytes:
        return canonical("contribution", job.hash, msgspec.structs.replace(self, signature=b""))


# Between the coordinator and the enclave.


class Start(Message, frozen=True):
    version: int
    job: Job


class Aggregate(Message, frozen=True):
    """Followed by each contribution's sealed gradient, once the enclave answers `Proceed`."""

    contributions: tuple[Contribution, ...]
    votes: dict[Name, bytes]


class Proceed(Message, frozen=True):
    pass


class Aggregated(Message, frozen=True):
    """Followed by the sealed update, except in the closing round."""

    signed: SignedReceipt
    wrapped: dict[Name, bytes]


# Among the parties of a masked job, through the coordinator.


class KeyOffer(Message, frozen=True):
    """A key that lasts as long as the party's process."""

    key: Digest
    group_secret: tuple[bytes, ...]
    """From the first party only: wrapped for each party, in roster order."""
    signature: bytes


class Epoch(Message, frozen=True):
    offers: tuple[KeyOffer, ...]


class MaskedSum(Message, frozen=True):
    """Followed by the masked vector, except in the closing round."""

    tally: bytes


class Cosignature(Message, frozen=True):
    receipt: Receipt
    signature: bytes


# Between a party and the coordinator.


class Hello(Message, frozen=True, forbid_unknown_fields=False):
    """Any later version must be able to say this much, so that a mismatch can be named."""

    version: int
    job: bytes


class Welcome(Message, frozen=True):
    released: int


class Fetch(Message, frozen=True):
    round: Count


class Checkpointed(Message, frozen=True):
    """The party will never again ask for this round or an earlier one. Has no reply."""

    round: int


class Waiting(Message, frozen=True):
    """Sent every few seconds in place of an answer."""

    reason: Text


class KeysChanged(Message, frozen=True):
    """The enclave or a masking party has restarted, so the contribution must be made anew."""


class Proposal(Message, frozen=True):
    members: tuple[Name, ...]


class Vote(Message, frozen=True):
    signature: bytes


class Release(Message, frozen=True):
    """Followed by the update, unless the round is the closing one or it came as a `MaskedSum`."""

    signed: SignedReceipt
    wrapped: bytes
    keys: Attestation | Epoch
    released: int


class Endorsement(Message, frozen=True):
    """A party's signature on the end of the chain and the model file that came of it."""

    model_digest: Digest
    signature: bytes


class Endorsed(Message, frozen=True):
    endorsements: dict[Name, Endorsement]


class Goodbye(Message, frozen=True):
    pass
