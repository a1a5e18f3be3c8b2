"""A party: trains on its own data, and trusts nothing that the coordinator says unchecked."""

import contextlib
import hashlib
import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from kanhe._base.errors import Disconnected, JobHalted, KanheError, ProtocolError, UsageError
from kanhe._base.files import prepare_output, sole_use, write_file
from kanhe._base.paths import private_directory
from kanhe._base.progress import Progress, silent
from kanhe._base.text import printable
from kanhe.attestation.verification import verify_enclave
from kanhe.federation.dialer import SILENCE_SECONDS, Dialer
from kanhe.federation.identity import Identity
from kanhe.federation.jobfile import state_directory
from kanhe.federation.journal import Journal
from kanhe.federation.learner import Learner, Outcome
from kanhe.federation.ledger import ledger_path, save_ledger
from kanhe.federation.monitor import RECONNECTS, Monitor
from kanhe.federation.offer import Offer
from kanhe.federation.replica import Replica
from kanhe.protocol import messages, receipts
from kanhe.protocol.channel import Channel
from kanhe.protocol.job import Job
from kanhe.protocol.keys import PublicKeys
from kanhe.protocol.vectors import to_wire

M = TypeVar("M", bound=messages.Message)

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
    prepare_output(out := Path(out))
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
        self._replica = Replica(job, identity, learner, directory)
        self._journal = Journal(directory)
        self._enclave: PublicKeys | None = None
        self._offer: Offer | None = None
        self._released = 0
        self._heard = time.monotonic()

    def run(self, out: Path) -> Outcome:
        replica, patience = self._replica, self._job.timing.give_up_after
        self._monitor.started(replica.checkpointed, resumed=not self._journal.is_new)
        if not replica.ledger.endorsements:
            self._persist(self._train_and_endorse, patience)
        outcome = replica.outcome()
        model = self._learner.export(outcome)
        replica.ledger.check_endorsed(self._job, hashlib.sha256(model).digest())
        save_ledger(replica.ledger, ledger_path(out))
        write_file(out, model)
        with contextlib.suppress(JobHalted):  # The coordinator may rightly have left already.
            self._persist(self._say_goodbye, _GOODBYE_SECONDS, _GOODBYE_SECONDS)
        self._monitor.finished(f"finished: {outcome.stop_reason}")
        return outcome

    def _persist(
        self, work: Callable[[Channel], None], patience: float, silence: float = SILENCE_SECONDS
    ) -> None:
        """Do `work`, on as many connections as it takes."""
        self._heard, pause = time.monotonic(), 0.05
        while True:
            try:
                with self._connection(silence) as channel:
                    pause = 0.05
                    return work(channel)
            except Disconnected as error:
                reason = f"cannot reach the coordinator at {self._dialer.address}: {error}"
                if time.monotonic() - self._heard > patience:
                    raise JobHalted(f"gave up after {patience:g} s: {reason}") from None
                self._monitor.waiting(reason)
                time.sleep(pause)
                pause = min(pause * 1.5, 5.0)

    @contextlib.contextmanager
    def _connection(self, silence: float) -> Iterator[Channel]:
        channel = self._dialer.dial(silence)
        with channel.socket:
            try:
                channel.send(messages.Hello(messages.PROTOCOL_VERSION, self._job.hash))
                self._released = self._await(channel, messages.Welcome).released
                RECONNECTS.labels(self._job.coordinator.name).inc()
                channel.send(messages.Checkpointed(self._replica.checkpointed))
                yield channel
            except (Disconnected, JobHalted):
                raise
            except Exception as error:
                # A local error may name files or data, which are nobody else's business.
                reason = str(error) if isinstance(error, ProtocolError) else "a local error"
                with contextlib.suppress(Disconnected):
                    channel.send(messages.Refusal(reason))
                raise

    def _await(self, channel: Channel, *expected: type[M]) -> M:
        while True:
            message = channel.receive(messages.Waiting, *expected)
            self._heard = time.monotonic()
            if not isinstance(message, messages.Waiting):
                return message  # type: ignore[return-value]
            self._monitor.waiting(printable(message.reason))

    def _train_and_endorse(self, channel: Channel) -> None:
        replica = self._replica
        while not replica.ledger.closed:
            number = replica.course.round
            if number <= self._released:
                channel.send(messages.Fetch(number))
                release = self._await(channel, messages.Release)
            else:
                release = self._contribute(channel)
            replica.apply(release, channel.read_into)
            self._offer, self._released = None, release.released
            if self._name in release.signed.receipt.refused:
                self._monitor.waiting(f"the enclave refused this party's part in round {number}")
            self._monitor.round_done(number)
            if number % CHECKPOINT_ROUNDS == 0:
                replica.checkpoint()
                channel.send(messages.Checkpointed(number))
        self._endorse(channel)

    def _contribute(self, channel: Channel) -> messages.Release:
        job, replica = self._job, self._replica
        while True:
            self._enclave = self._enclave or self._attest(channel)
            self._offer = self._offer or self._prepare()
            channel.send(*self._offer.seal(job, self._keys, self._enclave))
            answers = (messages.Release, messages.Proposal, messages.EnclaveChanged)
            while isinstance(answer := self._await(channel, *answers), messages.Proposal):
                self._journal.vote(answer.members)
                statement = receipts.vote_statement(
                    job, replica.course.round, replica.ledger.head, answer.members
                )
                channel.send(messages.Vote(self._keys.sign(statement)))
            if isinstance(answer, messages.Release):
                return answer
            self._enclave = None

    def _attest(self, channel: Channel) -> PublicKeys:
        channel.send(messages.Challenge(nonce := secrets.token_bytes(32)))
        attestation = self._await(channel, messages.Attestation)
        verify_enclave(self._job, attestation, nonce)
        return attestation.keys

    def _prepare(self) -> Offer:
        replica = self._replica
        number, parent = replica.course.round, replica.ledger.head
        vector, tally = replica.course.report()
        offer = Offer(self._name, number, parent, replica.state, to_wire(self._job, vector), tally)
        self._journal.promise(offer)
        self._heard = time.monotonic()
        return offer

    def _endorse(self, channel: Channel) -> None:
        job, ledger = self._job, self._replica.ledger
        model_digest = hashlib.sha256(self._learner.export(self._replica.outcome())).digest()
        statement = receipts.endorsement_statement(job, ledger.head, model_digest)
        channel.send(messages.Endorsement(model_digest, self._keys.sign(statement)))
        ledger.endorsements = self._await(channel, messages.Endorsed).endorsements
        ledger.check_endorsed(job, model_digest)
        self._replica.checkpoint()

    def _say_goodbye(self, channel: Channel) -> None:
        channel.send(messages.Goodbye())
        channel.receive(messages.Goodbye)
