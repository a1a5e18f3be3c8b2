"""The coordinator's side of one party's connection."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from kanhe._base.errors import Disconnected, JobHalted, KanheError, ProtocolError
from kanhe.federation.board import HEARTBEAT_SECONDS, Arrival, Board
from kanhe.federation.enclave_link import EnclaveLink
from kanhe.federation.spool import chunks_of
from kanhe.protocol import messages
from kanhe.protocol.channel import Channel, payload_size

T = TypeVar("T")
M = TypeVar("M", bound=messages.Message)
_log = logging.getLogger(__name__)
_REQUESTS = (
    messages.Challenge,
    messages.Contribution,
    messages.Fetch,
    messages.Checkpointed,
    messages.Endorsement,
    messages.Goodbye,
)


class Attendant:
    def __init__(self, name: str, channel: Channel, board: Board, enclave: EnclaveLink) -> None:
        self._name, self._channel, self._board, self._enclave = name, channel, board, enclave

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
        while True:
            match self._receive(*_REQUESTS):
                case messages.Challenge() as challenge:
                    self._attest(challenge)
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
        spoken = time.monotonic()
        while True:
            try:
                attestation = self._enclave.attest(challenge)
            except Disconnected:
                self._board.wait(lambda: None, 0.1)
            except ProtocolError as error:  # The enclave's fault, not this party's.
                raise JobHalted(f"the enclave sent {error}") from None
            else:
                return self._channel.send(attestation)
            if time.monotonic() - spoken > HEARTBEAT_SECONDS:
                self._channel.send(messages.Waiting(self._board.hold_up()))
                spoken = time.monotonic()

    def _take(self, contribution: messages.Contribution) -> None:
        board, name, number = self._board, self._name, contribution.round
        payload = board.spool.receive(self._channel, payload_size(board.job, contribution.closing))
        try:
            self._check(contribution)
        except ProtocolError:
            board.spool.release(payload)
            raise
        board.arrive(Arrival(contribution, payload))

        def next_step() -> messages.Message | None:
            if board.archive.released >= number:
                return messages.Fetch(number)
            if board.instance != contribution.instance:
                return messages.EnclaveChanged()
            proposal = board.archive.proposal or ()
            asked = name in proposal and name not in board.votes
            return messages.Proposal(proposal) if asked else None

        while isinstance(step := self._await(next_step), messages.Proposal):
            self._channel.send(step)
            vote = self._receive(messages.Vote)
            with board.lock:
                if board.archive.released < number:
                    board.votes[name] = vote.signature
                    board.changed()
        if isinstance(step, messages.Fetch):
            self._release(number)
        else:
            self._channel.send(step)

    def _check(self, contribution: messages.Contribution) -> None:
        """The enclave checks too, but its refusal would stop the job for everyone."""
        job, archive = self._board.job, self._board.archive
        keys = job.keys_of(self._name)
        keys.verify(contribution.signature, contribution.statement(job), "its contribution")
        with self._board.lock:
            released, head = archive.released, archive.ledger.head
        if contribution.party != self._name:
            raise ProtocolError("its contribution names another party")
        if contribution.round > released and contribution.parent != head:
            raise ProtocolError(
                f"it is at round {contribution.round}, which does not follow "
                f"the coordinator's round {released}; has the coordinator lost its state?"
            )

    def _release(self, number: int) -> None:
        archive = self._board.archive
        if number > archive.released:
            raise ProtocolError(f"round {number} has not been released")
        stored, file = archive.open_release(number)
        with file:
            signed, wrapped = stored.aggregated.signed, stored.aggregated.wrapped[self._name]
            release = messages.Release(signed, wrapped, stored.attestation, archive.released)
            size = payload_size(self._board.job, signed.receipt.closing)
            self._channel.send(release, chunks_of(file, size))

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
