"""A party's side of a job with an enclave."""

import logging
import secrets
from collections.abc import Iterable

import msgspec

from kanhe._base.errors import ProtocolError
from kanhe.attestation.verification import verify_enclave
from kanhe.federation.party.journal import Journal
from kanhe.federation.party.local_update import LocalUpdate
from kanhe.federation.party.protection import CoordinatorChannel, RoundResult
from kanhe.protocol import messages, receipts, sealing
from kanhe.protocol.job import Job
from kanhe.protocol.keys import PrivateKeys
from kanhe.protocol.vectors import wire_buffer

_log = logging.getLogger(__name__)


class EnclaveClient:
    request: type[messages.Message] = messages.Proposal

    def __init__(self, job: Job, keys: PrivateKeys, journal: Journal) -> None:
        self._job, self._keys, self._journal = job, keys, journal
        self._incoming = wire_buffer(job)

    def establish(self, coordinator: CoordinatorChannel) -> None:
        coordinator.send(messages.Challenge(nonce := secrets.token_bytes(32)))
        attestation = coordinator.receive(messages.Attestation)
        claims = verify_enclave(self._job, attestation, nonce)
        self._enclave = attestation.keys
        notes = [
            *claims.traits,
            *(f"{what} unchecked ({why})" for what, why in claims.unchecked.items()),
        ]
        _log.info("attested the enclave %s", "; ".join([claims.measurement[:16], *notes]))

    def seal(self, local_update: LocalUpdate) -> tuple[messages.Contribution, Iterable[memoryview]]:
        return local_update.seal(self._job, self._keys, self._enclave)

    def answer(
        self, request: messages.Message, local_update: LocalUpdate, coordinator: CoordinatorChannel
    ) -> None:
        assert isinstance(request, messages.Proposal)
        self._journal.vote(request.members)
        statement = receipts.vote_statement(
            self._job, local_update.round, local_update.parent, request.members
        )
        coordinator.send(messages.Vote(self._keys.sign(statement)))

    def open(
        self, release: messages.Release, state: bytes, coordinator: CoordinatorChannel
    ) -> RoundResult:
        signed = release.signed
        context = sealing.context(self._job.hash, signed.instance, signed.receipt.round, "", "down")
        plain = self._keys.unwrap(release.wrapped, context, "the update's key")
        try:
            opened = msgspec.msgpack.decode(plain, type=messages.Secrets)
        except (msgspec.DecodeError, UnicodeError):
            raise ProtocolError("the update's key is malformed") from None
        update = self._incoming[:0] if signed.receipt.closing else self._incoming
        sealing.unseal(opened.key, context, coordinator.read_into, update)
        return RoundResult(update, opened.tally)
