"""The coordinator's side of one party's connection."""

import logging
from collections.abc import Callable
from typing import TypeVar

from kanhe._base.errors import Disconnected, JobHalted, KanheError, ProtocolError
from kanhe.federation.coordinator.combiner import Combiner
from kanhe.federation.coordinator.round_state import (
    ReceivedContribution,
    RoundState,
)
from kanhe.federation.coordinator.spool import chunks_of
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


class PartySession:
    def __init__(
        self,
        name: str,
        channel: Channel,
        round_state: RoundState,
        combiner: Combiner,
    ) -> None:
        self._name, self._channel, self._round_state, self._combiner = (
            name,
            channel,
            round_state,
            combiner,
        )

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
            self._round_state.halt(reason := str(error))
            self._channel.refuse(
                f"the coordinator stopped the job: {self._round_state.halted or reason}"
            )

    def _serve(self) -> None:
        round_state, hello = self._round_state, self._receive(messages.Hello)
        if hello.version != messages.PROTOCOL_VERSION:
            raise ProtocolError(
                f"it speaks protocol version {hello.version}, "
                f"and the coordinator version {messages.PROTOCOL_VERSION}"
            )
        if hello.job != round_state.job.hash:
            raise ProtocolError(
                f"its job file has hash {hello.job.hex():.16}, "
                f"and the coordinator's has {round_state.job.hash.hex():.16}"
            )
        with round_state.lock:
            round_state.stop_reasons.pop(self._name, None)
        self._channel.send(messages.Welcome(round_state.storage.released))
        while True:
            match self._receive(self._combiner.key_request, *_REQUESTS):
                case messages.Contribution() as contribution:
                    self._take(contribution)
                case messages.Fetch(number):
                    self._release(number)
                case messages.Checkpointed(number):
                    with round_state.lock:
                        round_state.checkpoints[self._name] = number
                        round_state.storage.prune(min(round_state.checkpoints.values()))
                case messages.Endorsement() as endorsement:
                    self._endorse(endorsement)
                case messages.Goodbye():
                    return self._depart()
                case request:
                    answer = self._combiner.agree_keys(self._name, request, self._say_waiting)
                    self._channel.send(answer)

    def _take(self, contribution: messages.Contribution) -> None:
        round_state, name, number = self._round_state, self._name, contribution.round
        payload = round_state.spool.receive(
            self._channel, payload_size(round_state.job, contribution.closing)
        )
        try:
            self._check(contribution)
        except ProtocolError:
            round_state.spool.release(payload)
            raise
        round_state.arrive(ReceivedContribution(contribution, payload))

        def next_step() -> tuple[messages.Message, memoryview | None] | None:
            if round_state.storage.released >= number:
                return messages.Fetch(number), None
            if round_state.instance != contribution.instance:
                return messages.KeysChanged(), None
            if (
                name in (proposal := round_state.storage.proposal or ())
                and name not in round_state.votes
            ):
                return messages.Proposal(proposal), None
            return None if name in round_state.cosignatures else round_state.masked_sum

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
        round_state, answer = self._round_state, self._receive(kind)
        if isinstance(answer, messages.Cosignature):
            statement = receipt_statement(round_state.job, answer.receipt)
            round_state.job.keys_of(self._name).verify(answer.signature, statement, "its receipt")
            if (
                answer.receipt.round != contribution.round
                or answer.receipt.parent != contribution.parent
            ):
                raise ProtocolError("it signed a receipt for another round")
        with round_state.lock:
            if not round_state.is_current(contribution):
                return
            if isinstance(answer, messages.Cosignature):
                round_state.cosignatures[self._name] = answer
            else:
                round_state.votes[self._name] = answer.signature
            round_state.changed()

    def _check(self, contribution: messages.Contribution) -> None:
        """Refuse a bad contribution here. The enclave would too, but that would stop the job."""
        job, storage = self._round_state.job, self._round_state.storage
        keys = job.keys_of(self._name)
        keys.verify(contribution.signature, contribution.statement(job), "its contribution")
        with self._round_state.lock:
            released, head = storage.released, storage.ledger.head
        if contribution.party != self._name:
            raise ProtocolError("its contribution names another party")
        self._combiner.check(contribution)
        if contribution.round > released and contribution.parent != head:
            raise ProtocolError(
                f"it is at round {contribution.round}, which does not follow "
                f"the coordinator's round {released}; has the coordinator lost its state?"
            )

    def _release(self, number: int, with_update: bool = True) -> None:
        storage = self._round_state.storage
        if number > storage.released:
            raise ProtocolError(f"round {number} has not been released")
        stored, file = storage.open_release(number)
        with file:
            signed, wrapped = stored.aggregated.signed, stored.aggregated.wrapped[self._name]
            release = messages.Release(signed, wrapped, stored.keys, storage.released)
            size = payload_size(self._round_state.job, signed.receipt.closing)
            self._channel.send(release, chunks_of(file, size) if with_update else ())

    def _endorse(self, endorsement: messages.Endorsement) -> None:
        round_state, ledger = self._round_state, self._round_state.storage.ledger
        with round_state.lock:
            if not ledger.closed:
                raise ProtocolError("it endorses a job that has not ended")
            ledger.check_endorsement(round_state.job, self._name, endorsement)
            ledger.endorsements[self._name] = endorsement
            round_state.storage.save()
            if (
                len(ledger.endorsements) == len(round_state.job.names)
                and not round_state.endorsed()
            ):
                round_state.halt("the parties' model files differ; do they run the same version?")
            round_state.changed()
        self._await(round_state.endorsed)
        self._channel.send(messages.Endorsed(dict(ledger.endorsements)))

    def _depart(self) -> None:
        with self._round_state.lock:
            self._round_state.storage.departed.add(self._name)
            self._round_state.storage.save()
            self._round_state.changed()
        self._channel.send(messages.Goodbye())

    def _await(self, ready: Callable[[], T | None]) -> T:
        while not (result := self._round_state.wait(ready)):
            self._say_waiting()
        return result

    def _say_waiting(self) -> None:
        self._channel.send(messages.Waiting(self._round_state.waiting_for()))

    def _receive(self, *expected: type[M]) -> M:
        try:
            return self._channel.receive(*expected)
        except JobHalted as words:  # This party has stopped; the job has not.
            _log.warning("%s stopped: %.300s", self._name, words)
            self._note(str(words))
            raise Disconnected from None

    def _note(self, reason: str) -> None:
        with self._round_state.lock:
            self._round_state.stop_reasons[self._name] = reason[:300]
