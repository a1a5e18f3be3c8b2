"""The coordinator's side of one party's connection."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from kanhe._base.errors import Disconnected, JobHalted, KanheError, ProtocolError
from kanhe.federation.coordinator.enclave_link import EnclaveLink
from kanhe.federation.coordinator.masked_sum import Summing
from kanhe.federation.coordinator.round_state import HEARTBEAT_SECONDS, Arrival, Board
from kanhe.federation.coordinator.spool import chunks_of
from kanhe.federation.masked.arithmetic import tally_size
from kanhe.protocol import messages
from kanhe.protocol.channel import Channel, payload_size
from kanhe.protocol.receipts import receipt_statement

T = TypeVar("T")
M = TypeVar("M", bound=messages.Message)
_log = logging.getLogger(__name__)
_REQUESTS = (
    messages.Contribution,
    messages.Fetch,
    messages.Checkpointed,
    messages.Endorsement,
    messages.Goodbye,
)


class Attendant:
    def __init__(
        self, name: str, channel: Channel, board: Board, combiner: EnclaveLink | Summing
    ) -> None:
        self._name, self._channel, self._board, self._combiner = name, channel, board, combiner

    def run(self) -> None:
        try:
            self._serve()
        except Disconnected:
            return
        except ProtocolError as error:
            _log.warning("refused %s: %s", self._name, error)
            self._note(str(error))
            self._channel.refuse(f"the coordinator refused this party: {error}")
        except (KanheError, OSError) as error:
            self._board.halt(reason := str(error))
            self._channel.refuse(f"the coordinator stopped the job: {self._board.halted or reason}")

    def _serve(self) -> None:
        board, hello = self._board, self._receive(messages.Hello)
        if hello.version != messages.PROTOCOL_VERSION:
            raise ProtocolError(
                f"it speaks protocol version {hello.version}, "
                f"and the coordinator version {messages.PROTOCOL_VERSION}"
            )
        if hello.job != board.job.hash:
            raise ProtocolError(
                f"its job file has hash {hello.job.hex():.16}, "
                f"and the coordinator's has {board.job.hash.hex():.16}"
            )
        with board.lock:
            board.parting_words.pop(self._name, None)
        self._channel.send(messages.Welcome(board.archive.released))
        first_step = messages.KeyOffer if board.job.protection == "masked" else messages.Challenge
        while True:
            match self._receive(first_step, *_REQUESTS):
                case messages.Challenge() as challenge:
                    self._attest(challenge)
                case messages.KeyOffer() as offer:
                    self._exchange_keys(offer)
                case messages.Contribution() as contribution:
                    self._take(contribution)
                case messages.Fetch(number):
                    self._release(number)
                case messages.Checkpointed(number):
                    with board.lock:
                        board.checkpoints[self._name] = number
                        board.archive.prune(min(board.checkpoints.values()))
                case messages.Endorsement() as endorsement:
                    self._endorse(endorsement)
                case messages.Goodbye():
                    return self._depart()

    def _attest(self, challenge: messages.Challenge) -> None:
        assert isinstance(self._combiner, EnclaveLink)
        spoken = time.monotonic()
        while True:
            try:
                attestation = self._combiner.attest(challenge)
            except Disconnected:
                self._board.wait(lambda: None, 0.1)
            except ProtocolError as error:  # The enclave's fault, not this party's.
                raise JobHalted(f"the enclave sent {error}") from None
            else:
                return self._channel.send(attestation)
            if time.monotonic() - spoken > HEARTBEAT_SECONDS:
                self._channel.send(messages.Waiting(self._board.hold_up()))
                spoken = time.monotonic()

    def _exchange_keys(self, offer: messages.KeyOffer) -> None:
        summing = self._combiner
        assert isinstance(summing, Summing)
        summing.offer(self._name, offer)
        self._channel.send(self._await(lambda: summing.epoch))

    def _take(self, contribution: messages.Contribution) -> None:
        board, name, number = self._board, self._name, contribution.round
        payload = board.spool.receive(self._channel, payload_size(board.job, contribution.closing))
        try:
            self._check(contribution)
        except ProtocolError:
            board.spool.release(payload)
            raise
        board.arrive(Arrival(contribution, payload))

        def next_step() -> tuple[messages.Message, memoryview | None] | None:
            if board.archive.released >= number:
                return messages.Fetch(number), None
            if board.instance != contribution.instance:
                return messages.KeysChanged(), None
            if name in (proposal := board.archive.proposal or ()) and name not in board.votes:
                return messages.Proposal(proposal), None
            return None if name in board.cosignatures else board.masked_sum

        has_update = False
        while not isinstance((step := self._await(next_step))[0], messages.Fetch):
            self._channel.send(step[0], [step[1]] if step[1] else ())
            if isinstance(step[0], messages.KeysChanged):
                return
            has_update = isinstance(step[0], messages.MaskedSum)
            self._note_answer(contribution, messages.Cosignature if has_update else messages.Vote)
        self._release(number, with_update=not has_update)

    def _note_answer(
        self, contribution: messages.Contribution, kind: type[messages.Vote | messages.Cosignature]
    ) -> None:
        board, answer = self._board, self._receive(kind)
        if isinstance(answer, messages.Cosignature):
            statement = receipt_statement(board.job, answer.receipt)
            board.job.keys_of(self._name).verify(answer.signature, statement, "its receipt")
            if (
                answer.receipt.round != contribution.round
                or answer.receipt.parent != contribution.parent
            ):
                raise ProtocolError("it signed a receipt for another round")
        with board.lock:
            if not board.is_current(contribution):
                return
            if isinstance(answer, messages.Cosignature):
                board.cosignatures[self._name] = answer
            else:
                board.votes[self._name] = answer.signature
            board.changed()

    def _check(self, contribution: messages.Contribution) -> None:
        """The enclave checks too, but its refusal would stop the job for everyone."""
        job, archive = self._board.job, self._board.archive
        keys = job.keys_of(self._name)
        keys.verify(contribution.signature, contribution.statement(job), "its contribution")
        with self._board.lock:
            released, head = archive.released, archive.ledger.head
        if contribution.party != self._name:
            raise ProtocolError("its contribution names another party")
        if job.protection == "masked" and len(contribution.wrapped) != tally_size(
            job, contribution.closing
        ):
            raise ProtocolError("its masked tally is misshapen")
        if contribution.round > released and contribution.parent != head:
            raise ProtocolError(
                f"it is at round {contribution.round}, which does not follow "
                f"the coordinator's round {released}; has the coordinator lost its state?"
            )

    def _release(self, number: int, with_update: bool = True) -> None:
        archive = self._board.archive
        if number > archive.released:
            raise ProtocolError(f"round {number} has not been released")
        stored, file = archive.open_release(number)
        with file:
            signed, wrapped = stored.aggregated.signed, stored.aggregated.wrapped[self._name]
            release = messages.Release(signed, wrapped, stored.keys, archive.released)
            size = payload_size(self._board.job, signed.receipt.closing)
            self._channel.send(release, chunks_of(file, size) if with_update else ())

    def _endorse(self, endorsement: messages.Endorsement) -> None:
        board, ledger = self._board, self._board.archive.ledger
        with board.lock:
            if not ledger.closed:
                raise ProtocolError("it endorses a job that has not ended")
            ledger.check_endorsement(board.job, self._name, endorsement)
            ledger.endorsements[self._name] = endorsement
            board.archive.save()
            if len(ledger.endorsements) == len(board.job.names) and not board.endorsed():
                board.halt("the parties' model files differ; do they run the same version?")
            board.changed()
        self._await(board.endorsed)
        self._channel.send(messages.Endorsed(dict(ledger.endorsements)))

    def _depart(self) -> None:
        with self._board.lock:
            self._board.archive.departed.add(self._name)
            self._board.archive.save()
            self._board.changed()
        self._channel.send(messages.Goodbye())

    def _await(self, ready: Callable[[], T | None]) -> T:
        while not (result := self._board.wait(ready)):
            self._channel.send(messages.Waiting(self._board.hold_up()))
        return result

    def _receive(self, *expected: type[M]) -> M:
        try:
            return self._channel.receive(*expected)
        except JobHalted as words:  # This party has stopped; the job has not.
            _log.warning("%s stopped: %.300s", self._name, words)
            self._note(str(words))
            raise Disconnected from None

    def _note(self, reason: str) -> None:
        with self._board.lock:
            self._board.parting_words[self._name] = reason[:300]
