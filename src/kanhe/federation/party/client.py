"""A party: it trains on its own data, and verifies what the coordinator sends."""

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
from kanhe.federation.party.connection import SILENCE_SECONDS, Connector
from kanhe.federation.party.enclave_client import EnclaveClient
from kanhe.federation.party.journal import Journal
from kanhe.federation.party.local_update import LocalUpdate
from kanhe.federation.party.masked_client import MaskedClient
from kanhe.federation.party.protection import CoordinatorChannel, Protection, RoundResult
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
    """Take part in `job` until it ends, write the model file, and return the outcome.

    Calling this approves the job. After any interruption, the same call resumes.

    Args:
        job: The job, from `load_job`.
        identity: This party's identity. Its key must be among the job's parties.
        learner: The model and this party's data.
        out: Where to write the model file. Its receipts are written beside it.
        state: The folder for the state that resuming needs. The default is in kanhe's home folder.
        address: The coordinator's HOST:PORT, if it differs from the one in the job.
        proxy: An HTTP CONNECT proxy, as http://[USER:PASSWORD@]HOST:PORT.
        progress: Called as `progress(stage, done, total)` after each round.

    Example:
        outcome = run_party(load_job("job.toml"), Identity.load(), learner, out="model.bin")
    """
    name = party_name(job, identity)
    check_product(job.protection, job.hardware)
    prepare_output(out := Path(out), for_model=True)
    directory = private_directory(Path(state or state_directory(job, name)))
    connector = Connector(job, identity, address or job.address, proxy)
    with sole_use(directory):
        monitor = Monitor(job, name, directory, progress)
        try:
            return _Party(job, name, identity, learner, directory, connector, monitor).run(out)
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
        connector: Connector,
        monitor: Monitor,
    ) -> None:
        self._job, self._name, self._keys, self._learner = job, name, identity.keys, learner
        self._connector, self._monitor = connector, monitor
        self._replica = Replica(job, learner, directory)
        self._journal = Journal(directory)
        self._protection: Protection = (
            EnclaveClient(job, identity.keys, self._journal)
            if job.has_enclave
            else MaskedClient(job, name, identity.keys)
        )
        self._established = False
        self._local_update: LocalUpdate | None = None
        self._released = 0

    def run(self, out: Path) -> Outcome:
        replica, patience = self._replica, self._job.timing.give_up_after
        self._monitor.started(replica.checkpointed, resumed=not self._journal.is_new)
        if not replica.ledger.endorsements:
            self._retry(self._train_and_endorse, patience)
        outcome = replica.outcome()
        model = self._learner.export(outcome)
        replica.ledger.check_endorsed(self._job, hashlib.sha256(model).digest())
        write_model(out, model, {ledger_path(out): pretty_json(replica.ledger)})
        with contextlib.suppress(JobHalted):  # The coordinator may rightly have left already.
            self._retry(self._say_goodbye, _GOODBYE_SECONDS, _GOODBYE_SECONDS)
        self._monitor.finished(f"finished: {outcome.stop_reason}")
        return outcome

    def _retry(
        self,
        work: Callable[[CoordinatorChannel], None],
        patience: float,
        silence: float = SILENCE_SECONDS,
    ) -> None:
        """Run `work`, reconnecting as needed. Give up after `patience` seconds unconnected."""
        lost, pause = None, 0.05
        while True:
            try:
                with self._connection(silence) as coordinator:
                    lost, pause = None, 0.05
                    return work(coordinator)
            except Disconnected as error:
                reason = f"cannot reach the coordinator at {self._connector.address}: {error}"
                lost = lost or time.monotonic()
                if time.monotonic() - lost > patience:
                    raise JobHalted(f"gave up after {patience:g} s: {reason}") from None
                self._monitor.waiting(reason)
                time.sleep(pause)
                pause = min(pause * 1.5, 5.0)

    @contextlib.contextmanager
    def _connection(self, silence: float) -> Iterator[CoordinatorChannel]:
        channel = self._connector.open(silence)
        with channel.socket:
            coordinator = CoordinatorChannel(channel, self._monitor.waiting)
            try:
                coordinator.send(messages.Hello(messages.PROTOCOL_VERSION, self._job.hash))
                self._released = coordinator.receive(messages.Welcome).released
                RECONNECTS.labels(self._job.coordinator.name).inc()
                coordinator.send(messages.Checkpointed(self._replica.checkpointed))
                yield coordinator
            except (Disconnected, JobHalted):
                raise
            except Exception as error:
                # A local error may name files or data, so its text is not sent.
                reason = str(error) if isinstance(error, ProtocolError) else "a local error"
                with contextlib.suppress(Disconnected):
                    channel.send(messages.Refusal(reason))
                raise

    def _train_and_endorse(self, coordinator: CoordinatorChannel) -> None:
        replica, self._established = self._replica, False
        while not replica.ledger.closed:
            number = replica.trainer.round
            release = self._take_round(number, coordinator)
            self._local_update, self._released = None, release.released
            if self._name in release.signed.receipt.refused:
                self._monitor.waiting(f"the enclave refused this party's part in round {number}")
            self._monitor.round_done(number)
            if number % CHECKPOINT_ROUNDS == 0:
                replica.checkpoint()
                coordinator.send(messages.Checkpointed(number))
        self._endorse(coordinator)

    def _take_round(self, number: int, coordinator: CoordinatorChannel) -> messages.Release:
        if number <= self._released:
            coordinator.send(messages.Fetch(number))
            release, opened = coordinator.receive(messages.Release), None
        else:
            release, opened = self._contribute(coordinator)
        state = self._replica.state
        self._replica.apply(
            release, lambda: opened or self._protection.open(release, state, coordinator)
        )
        return release

    def _contribute(
        self, coordinator: CoordinatorChannel
    ) -> tuple[messages.Release, RoundResult | None]:
        protection = self._protection
        while True:
            if not self._established:
                protection.establish(coordinator)
            local_update = self._local_update = self._local_update or self._prepare()
            coordinator.send(*protection.seal(local_update))
            answers, opened = (protection.request, messages.Release, messages.KeysChanged), None
            while isinstance(answer := coordinator.receive(*answers), protection.request):
                opened = protection.answer(answer, local_update, coordinator)
            self._established = isinstance(answer, messages.Release)
            if isinstance(answer, messages.Release):
                return answer, opened

    def _prepare(self) -> LocalUpdate:
        replica = self._replica
        number, parent = replica.trainer.round, replica.ledger.head
        vector, tally = replica.trainer.report(seed := self._journal.seed_for(number))
        local_update = LocalUpdate(
            self._name, number, parent, replica.state, to_wire(self._job, vector), tally
        )
        self._journal.record(local_update, seed)
        return local_update

    def _endorse(self, coordinator: CoordinatorChannel) -> None:
        job, ledger = self._job, self._replica.ledger
        model_digest = hashlib.sha256(self._learner.export(self._replica.outcome())).digest()
        statement = receipts.endorsement_statement(job, ledger.head, model_digest)
        coordinator.send(messages.Endorsement(model_digest, self._keys.sign(statement)))
        ledger.endorsements = coordinator.receive(messages.Endorsed).endorsements
        ledger.check_endorsed(job, model_digest)
        self._replica.checkpoint()

    def _say_goodbye(self, coordinator: CoordinatorChannel) -> None:
        coordinator.send(messages.Goodbye())
        coordinator.receive(messages.Goodbye)
