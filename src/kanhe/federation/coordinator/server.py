"""The coordinator: relays and stores ciphertext, and keeps the rounds moving."""

import contextlib
import socket
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from kanhe._base.errors import Disconnected, JobHalted, KanheError, UsageError
from kanhe._base.files import sole_use
from kanhe._base.paths import private_directory
from kanhe._base.progress import Progress, silent
from kanhe.federation.coordinator.combiner import Combiner
from kanhe.federation.coordinator.enclave_link import EnclaveLink
from kanhe.federation.coordinator.listener import RosterListener
from kanhe.federation.coordinator.masked_sum import MaskedSummer
from kanhe.federation.coordinator.party_session import PartySession
from kanhe.federation.coordinator.round_state import HEARTBEAT_SECONDS, RoundState
from kanhe.federation.coordinator.storage import CoordinatorStorage
from kanhe.federation.job.identity import Identity
from kanhe.federation.job.jobfile import state_directory
from kanhe.federation.job.ledger import Ledger, save_ledger
from kanhe.federation.monitor import CONNECTED, RECONNECTS, Monitor
from kanhe.federation.tls import RosterTls
from kanhe.protocol.channel import Channel, frame_limit
from kanhe.protocol.job import Job

T = TypeVar("T")


def run_coordinator(
    job: Job,
    identity: Identity,
    *,
    listener: socket.socket,
    enclave: str,
    endorsements: Sequence[Path] = (),
    state: Path | str | None = None,
    progress: Progress = silent,
) -> Ledger:
    """Coordinate `job` until every party has the model, and return the job's ledger.

    After an interruption, the same call resumes.

    Args:
        job: The job, from `load_job` or `new_job`.
        identity: The coordinator's identity. Its key must be the one that the job names.
        listener: A listening TCP socket, to which the parties connect.
        enclave: The enclave's address, HOST:PORT or vsock:CID:PORT. A masked job ignores it.
        endorsements: Files of the hardware vendor's certificates or collateral, which are passed to
            the parties with the enclave's evidence.
        state: The folder for the state that resuming needs. The default is in kanhe's home folder.
        progress: Called as `progress(stage, done, total)` after each round.

    Example:
        job, identity = load_job("job.toml"), Identity.load()
        with socket.create_server(("", 7443)) as listener:
            run_coordinator(job, identity, listener=listener, enclave="127.0.0.1:7444")
    """
    if identity.keys.public != job.coordinator.keys:
        raise UsageError(f"the key of {identity.name} is not that of the job's coordinator")
    directory = private_directory(Path(state or state_directory(job, job.coordinator.name)))
    with sole_use(directory):
        monitor = Monitor(job, job.coordinator.name, directory, progress)
        round_state = RoundState(job, CoordinatorStorage(job, directory))
        combiner: Combiner = (
            EnclaveLink(round_state, enclave, endorsements)
            if job.has_enclave
            else MaskedSummer(round_state)
        )
        coordinator = _Coordinator(round_state, combiner, monitor)
        with RosterListener(
            listener, RosterTls(identity, job.parties, server=True), coordinator.admit
        ):
            return coordinator.run()


class _Coordinator:
    def __init__(self, round_state: RoundState, combiner: Combiner, monitor: Monitor) -> None:
        self._round_state, self._combiner, self._monitor = round_state, combiner, monitor
        self._connections: dict[str, ssl.SSLSocket] = {}

    def run(self) -> Ledger:
        round_state, storage = self._round_state, self._round_state.storage
        self._monitor.started(storage.released, resumed=not storage.is_new)
        try:
            while not storage.ledger.closed:
                members, before = self._await(round_state.ready_members), storage.released
                with contextlib.suppress(Disconnected):
                    self._combiner.aggregate(members)
                if storage.released > before:
                    self._monitor.round_done(storage.released)
            self._combiner.close()
            self._finish()
        except KanheError as error:
            round_state.halt(str(error))
            self._monitor.stopped(str(error))
            self._let_parties_leave(round_state.job.timing.round_deadline)
            raise
        finally:
            with round_state.lock:  # After Ctrl-C the parties see a crash, and wait for a restart.
                for connection in self._connections.values():
                    _shut_down(connection)
                round_state.clear_round()
            round_state.spool.close()
            self._combiner.close()
        return storage.ledger

    def admit(self, name: str, connection: ssl.SSLSocket) -> None:
        """A party has one connection. A new one replaces one that the network has lost."""
        with self._round_state.lock:
            if earlier := self._connections.get(name):
                _shut_down(earlier)
            self._connections[name] = connection
            self._count_connections()
        RECONNECTS.labels(name).inc()
        threading.Thread(target=self._serve_party, args=(name, connection), daemon=True).start()

    def _serve_party(self, name: str, connection: ssl.SSLSocket) -> None:
        try:
            channel = Channel(connection, frame_limit(self._round_state.job))
            PartySession(name, channel, self._round_state, self._combiner).run()
        finally:
            with self._round_state.lock:
                connection.close()
                if self._connections.get(name) is connection:
                    del self._connections[name]
                self._count_connections()

    def _count_connections(self) -> None:
        self._round_state.connected = set(self._connections)
        CONNECTED.set(len(self._connections))
        self._round_state.changed()

    def _finish(self) -> None:
        round_state, storage = self._round_state, self._round_state.storage
        self._await(round_state.endorsed)
        try:
            self._await(lambda: storage.departed >= set(round_state.job.names))
        except JobHalted:
            detail = (
                f"finished, but {round_state.waiting_for()}; run the same command to serve them"
            )
        else:
            detail = "finished: every party has the model"
            with round_state.lock:
                storage.prune(storage.released)
        with round_state.lock:
            save_ledger(storage.ledger, storage.directory / "receipts.json")
        self._let_parties_leave(1.0)
        self._monitor.finished(detail)

    def _await(self, ready: Callable[[], T | None]) -> T:
        timing, began = self._round_state.job.timing, time.monotonic()
        while not (result := self._round_state.wait(ready, min(0.5, timing.round_deadline / 4))):
            waited = time.monotonic() - began
            if waited > timing.give_up_after:
                raise JobHalted(
                    f"after {timing.give_up_after:g} s, {self._round_state.waiting_for()}"
                )
            if waited > HEARTBEAT_SECONDS:
                self._monitor.waiting(self._round_state.waiting_for())
        return result

    def _let_parties_leave(self, seconds: float) -> None:
        with self._round_state.lock:
            self._round_state.lock.wait_for(lambda: not self._connections, seconds)


def _shut_down(connection: ssl.SSLSocket) -> None:
    """Wake the thread that is using `connection`, without touching its TLS state."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)
