"""A whole federation on this machine: every role in its own process, over real sockets."""

import contextlib
import logging
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.files import sole_use
from kanhe._base.paths import private_directory
from kanhe._base.processes.children import end_child, name_of, resolve, start_child
from kanhe._base.progress import Progress, silent
from kanhe.enclave.server import serve
from kanhe.federation.coordinator.server import run_coordinator
from kanhe.federation.job.identity import Identity
from kanhe.federation.job.jobfile import load_job, new_job, save_job
from kanhe.federation.learner import Learner
from kanhe.federation.monitor import read_status
from kanhe.federation.party.client import run_party
from kanhe.protocol.job import Aggregation, Job, Plan, Timing
from kanhe.protocol.transport import listen

_log = logging.getLogger(__name__)

COORDINATOR, ENCLAVE = "coordinator", "enclave"
MODEL_NAME = "model"


def run_locally(
    plan: Plan,
    learner: Callable[[str], Learner],
    parties: Sequence[str],
    *,
    directory: Path | str,
    protection: str = "simulated",
    aggregation: Aggregation | None = None,
    progress: Progress = silent,
) -> Path:
    """Run a whole federation on this machine, and return the path of the first party's model file.

    Args:
        plan: The model, the optimiser and when to stop.
        learner: A function that makes a party's `Learner`. Each party's process imports and calls
            it, so it must be at the top level of a module or script.
        parties: One string for each party, which is passed to `learner`.
        directory: The folder for the job, keys and results. An interrupted run in it is resumed.
        protection: "simulated" or "masked".
        aggregation: How contributions are combined. The default is a weighted mean. With "masked",
            it must set `clip_norm` and `max_weight`.
        progress: Called as `progress(stage, done, total)` while training runs.

    Example:
        if __name__ == "__main__":
            plan = Plan(make_learner("0").model, stop=Stop(max_rounds=150))
            path = run_locally(plan, make_learner, ["0", "1", "2"], directory="job")
    """
    directory = private_directory(Path(directory))
    with sole_use(directory):
        job = local_job(
            plan, len(parties), directory, protection=protection, aggregation=aggregation
        )
        if earlier := read_status(directory / job.names[0]):
            _log.info("resuming an interrupted run, which had reached round %d", earlier.rounds)
        with LocalFederation(job, directory, name_of(learner), parties) as federation:
            federation.start_all()
            federation.wait(progress)
    return directory / job.names[0] / MODEL_NAME


def local_job(
    plan: Plan,
    count: int,
    directory: Path,
    *,
    protection: str = "simulated",
    quorum: int | None = None,
    aggregation: Aggregation | None = None,
    timing: Timing | None = None,
) -> Job:
    """The job in `directory`. If it has none, one is made, with an identity for each member."""
    path = directory / "job.toml"
    if path.exists():
        job, wanted = load_job(path), (plan, count, protection, aggregation or Aggregation())
        if (job.plan, len(job.parties), job.protection, job.aggregation) != wanted:
            raise KanheError(f"{directory} holds another job; remove it, or choose another folder")
        return job
    job, identities = _job_with_new_members(plan, count, protection, aggregation, quorum, timing)
    for identity in identities:
        (directory / identity.name / "identity.key").unlink(missing_ok=True)
        identity.save(directory / identity.name / "identity.key")
    save_job(job, path)
    return job


def check_locally(plan: Plan, count: int, protection: str, aggregation: Aggregation | None) -> None:
    """Raise now what `run_locally` would raise about options that cannot work together."""
    _job_with_new_members(plan, count, protection, aggregation, None, None)


def _job_with_new_members(
    plan: Plan,
    count: int,
    protection: str,
    aggregation: Aggregation | None,
    quorum: int | None,
    timing: Timing | None,
) -> tuple[Job, list[Identity]]:
    if protection not in ("simulated", "masked"):
        raise UsageError("on one machine, the protection is simulated or masked")
    names = [COORDINATOR, *(f"party-{index + 1}" for index in range(count))]
    identities = [Identity.generate(name) for name in names]
    job = new_job(
        plan,
        coordinator=identities[0].member,
        parties=[identity.member for identity in identities[1:]],
        address="127.0.0.1:0",  # Each run takes a free port, and tells its processes.
        protection=protection,
        quorum=quorum or count or None,
        aggregation=aggregation,
        timing=timing,
    )
    return job, identities


class LocalFederation:
    """The processes of one job. Any of them may be killed and started again."""

    def __init__(self, job: Job, directory: Path, learner: str, parties: Sequence[str]) -> None:
        self.job, self.directory = job, directory
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._listeners = {role: listen("127.0.0.1:0") for role in (COORDINATOR, ENCLAVE)}
        self.addresses = {
            role: f"127.0.0.1:{listener.getsockname()[1]}"
            for role, listener in self._listeners.items()
        }
        self._learner = learner
        self._arguments = dict(zip(job.names, parties, strict=True))

    def __enter__(self) -> "LocalFederation":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            end_child(process)
        for listener in self._listeners.values():
            listener.close()

    def start_all(self) -> None:
        enclave = [ENCLAVE] if self.job.has_enclave else []
        for role in (*enclave, COORDINATOR, *self.job.names):
            self.start(role)

    def start(self, role: str, entry: str | None = None) -> None:
        """Start `role`, killing it first if it runs. `entry` replaces its usual function."""
        if role in self.processes:
            end_child(self.processes[role])
        folder, descriptors = str(self.directory / role), []
        if role in self._listeners:
            descriptors = [self._listeners[role].fileno()]
            usual, arguments = f"{role}_process", [str(descriptors[0]), self.addresses[ENCLAVE]]
        else:
            usual = "party_process"
            arguments = [self.addresses[COORDINATOR], self._learner, self._arguments[role]]
        self.processes[role] = start_child(
            entry or f"{__name__}:{usual}", folder, *arguments, pass_fds=descriptors
        )

    def wait(self, progress: Progress = silent) -> None:
        """Return when every party has finished. Raise as soon as any process fails."""
        parties = [self.processes[name] for name in self.job.names]
        while True:
            finished = all(party.poll() == 0 for party in parties)
            for role, process in self.processes.items():
                if process.poll():
                    assert process.stdout
                    said = process.stdout.read().decode(errors="replace").strip()
                    raise KanheError(
                        f"{role}: {said or f'exited with status {process.returncode}'}"
                    )
            if status := read_status(self.directory / self.job.names[0]):
                progress("Training", status.rounds, self.job.plan.stop.max_rounds)
            if finished:
                break
            time.sleep(0.05)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.processes[COORDINATOR].wait(5)


def enclave_process(folder: str, descriptor: str, _: str) -> None:
    serve(socket.socket(fileno=int(descriptor)), "simulated")


def coordinator_process(folder: str, descriptor: str, enclave: str) -> None:
    listener = socket.socket(fileno=int(descriptor))
    run_coordinator(*_member(folder), listener=listener, enclave=enclave, state=folder)


def party_process(folder: str, address: str, learner: str, argument: str) -> None:
    made = resolve(learner)(argument)
    run_party(*_member(folder), made, out=Path(folder, MODEL_NAME), state=folder, address=address)


def _member(folder: str) -> tuple[Job, Identity]:
    return load_job(Path(folder).parent / "job.toml"), Identity.load(Path(folder, "identity.key"))
