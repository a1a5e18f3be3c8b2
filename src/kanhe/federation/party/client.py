"""A party: trains on its own data, and trusts nothing that the coordinator says unchecked."""

import contextlib
import hashlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from kanhe._base.errors import Disconnected, JobHalted, KanheError, ProtocolError, UsageError
from kanhe._base.files import sole_use
from kanhe._base.formats import pretty_json
from kanhe._base.outputs import prepare_output, write_model
from kanhe._base.paths import private_directory
from kanhe._base.progress import Progress, silent
from kanhe.attestation.verification import check_product
from kanhe.federation.job.identity import Identity
from kanhe.federation.job.jobfile import state_directory
from kanhe.federation.job.ledger import ledger_path
from kanhe.federation.learner import Learner, Outcome
from kanhe.federation.monitor import RECONNECTS, Monitor
from kanhe.federation.party.connection import SILENCE_SECONDS, Dialer
from kanhe.federation.party.enclave_client import EnclaveGuard
from kanhe.federation.party.journal import Journal
from kanhe.federation.party.local_update import Offer
from kanhe.federation.party.masked_client import MaskGuard
from kanhe.federation.party.protection import Conversation, Guard, Opened
from kanhe.federation.party.replica import Replica
from kanhe.protocol import messages, receipts
from kanhe.protocol.job import Job
from kanhe.protocol.vectors import to_wire

CHECKPOINT_ROUNDS = 25
_GOODBYE_SECONDS = 3.0


def run_party(
    job: Job,
    identity: Identity,
    learner: Learner,
    *,
    out: Path | str,
    state: Path | str | None = None,
    address: str | None = None,
    proxy: str | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Take part in `job` to its end, then write the model to `out` and its receipts beside it.

    Calling this approves the job. After any interruption, the same call resumes.
    """
    name = party_name(job, identity)
    check_product(job.protection, job.hardware)
    prepare_output(out := Path(out), for_model=True)
    directory = private_directory(Path(state or state_directory(job, name)))
    dialer = Dialer(job, identity, address or job.address, proxy)
    with sole_use(directory):
        monitor = Monitor(job, name, directory, progress)
        try:
            return _Party(job, name, identity, learner, directory, dialer, monitor).run(out)
        except KanheError as error:
            monitor.stopped(str(error))
            raise


def party_name(job: Job, identity: Identity) -> str:
    for party in job.parties:
        if party.keys == identity.keys.public:
            return party.name
    raise UsageError(f"the key of {identity.name} is not among the job's parties")


class _Party:
    def __init__(
        self,
        job: Job,
        name: str,
        identity: Identity,
        learner: Learner,
        directory: Path,
        dialer: Dialer,
        monitor: Monitor,
    ) -> None:
        self._job, self._name, self._keys, self._learner = job, name, identity.keys, learner
        self._dialer, self._monitor = dialer, monitor
        self._replica = Replica(job, learner, directory)
        self._journal = Journal(directory)
        self._guard: Guard = (
            MaskGuard(job, name, identity.keys)
            if job.protection == "masked"
            else EnclaveGuard(job, identity.keys, self._journal)
        )
        self._established = False
        self._offer: Offer | None = None
        self._released = 0

    def run(self, out: Path) -> Outcome:
        replica, patience = self._replica, self._job.timing.give_up_after
        self._monitor.started(replica.checkpointed, resumed=not self._journal.is_new)
        if not replica.ledger.endorsements:
            self._persist(self._train_and_endorse, patience)
        outcome = replica.outcome()
        model = self._learner.export(outcome)
        replica.ledger.check_endorsed(self._job, hashlib.sha256(model).digest())
        write_model(out, model, {ledger_path(out): pretty_json(replica.ledger)})
        with contextlib.suppress(JobHalted):  # The coordinator may rightly have left already.
            self._persist(self._say_goodbye, _GOODBYE_SECONDS, _GOODBYE_SECONDS)
        self._monitor.finished(f"finished: {outcome.stop_reason}")
        return outcome

    def _persist(
        self,
        work: Callable[[Conversation], None],
        patience: float,
        silence: float = SILENCE_SECONDS,
    ) -> None:
        """Do `work`, on as many connections as it takes."""
        lost, pause = None, 0.05
        while True:
            try:
                with self._connection(silence) as conversation:
                    lost, pause = None, 0.05
                    return work(conversation)
            except Disconnected as error:
                reason = f"cannot reach the coordinator at {self._dialer.address}: {error}"
                lost = lost or time.monotonic()
                if time.monotonic() - lost > patience:
                    raise JobHalted(f"gave up after {patience:g} s: {reason}") from None
                self._monitor.waiting(reason)
                time.sleep(pause)
                pause = min(pause * 1.5, 5.0)

    @contextlib.contextmanager
    def _connection(self, silence: float) -> Iterator[Conversation]:
        channel = self._dialer.dial(silence)
        with channel.socket:
            conversation = Conversation(channel, self._monitor.waiting)
            try:
                conversation.send(messages.Hello(messages.PROTOCOL_VERSION, self._job.hash))
                self._released = conversation.receive(messages.Welcome).released
                RECONNECTS.labels(self._job.coordinator.name).inc()
                conversation.send(messages.Checkpointed(self._replica.checkpointed))
                yield conversation
            except (Disconnected, JobHalted):
                raise
            except Exception as error:
                # A local error may name files or data, which are nobody else's business.
                reason = str(error) if isinstance(error, ProtocolError) else "a local error"
                with contextlib.suppress(Disconnected):
                    channel.send(messages.Refusal(reason))
                raise

    def _train_and_endorse(self, conversation: Conversation) -> None:
        replica, self._established = self._replica, False
        while not replica.ledger.closed:
            number = replica.course.round
            release = self._take_round(number, conversation)
            self._offer, self._released = None, release.released
            if self._name in release.signed.receipt.refused:
                self._monitor.waiting(f"the enclave refused this party's part in round {number}")
            self._monitor.round_done(number)
            if number % CHECKPOINT_ROUNDS == 0:
                replica.checkpoint()
                conversation.send(messages.Checkpointed(number))
        self._endorse(conversation)

    def _take_round(self, number: int, conversation: Conversation) -> messages.Release:
        if number <= self._released:
            conversation.send(messages.Fetch(number))
            release, opened = conversation.receive(messages.Release), None
        else:
            release, opened = self._contribute(conversation)
        state = self._replica.state
        self._replica.apply(
            release, lambda: opened or self._guard.open(release, state, conversation)
        )
        return release

    def _contribute(self, conversation: Conversation) -> tuple[messages.Release, Opened | None]:
        guard = self._guard
        while True:
            if not self._established:
                guard.establish(conversation)
            offer = self._offer = self._offer or self._prepare()
            conversation.send(*guard.seal(offer))
            answers, opened = (guard.question, messages.Release, messages.KeysChanged), None
            while isinstance(answer := conversation.receive(*answers), guard.question):
                opened = guard.answer(answer, offer, conversation)
            self._established = isinstance(answer, messages.Release)
            if isinstance(answer, messages.Release):
                return answer, opened

    def _prepare(self) -> Offer:
        replica = self._replica
        number, parent = replica.course.round, replica.ledger.head
        vector, tally = replica.course.report(seed := self._journal.seed_for(number))
        offer = Offer(self._name, number, parent, replica.state, to_wire(self._job, vector), tally)
        self._journal.promise(offer, seed)
        return offer

    def _endorse(self, conversation: Conversation) -> None:
        job, ledger = self._job, self._replica.ledger
        model_digest = hashlib.sha256(self._learner.export(self._replica.outcome())).digest()
        statement = receipts.endorsement_statement(job, ledger.head, model_digest)
        conversation.send(messages.Endorsement(model_digest, self._keys.sign(statement)))
        ledger.endorsements = conversation.receive(messages.Endorsed).endorsements
        ledger.check_endorsed(job, model_digest)
        self._replica.checkpoint()

    def _say_goodbye(self, conversation: Conversation) -> None:
        conversation.send(messages.Goodbye())
        conversation.receive(messages.Goodbye)
