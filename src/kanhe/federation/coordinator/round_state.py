"""The state that the coordinator's threads share, and the rule for when a round is ready."""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from typing import BinaryIO, NamedTuple, TypeVar

from kanhe._base.errors import JobHalted
from kanhe.federation.coordinator.spool import Spool
from kanhe.federation.coordinator.storage import Archive
from kanhe.protocol.job import Job
from kanhe.protocol.messages import Contribution, Cosignature, MaskedSum

T = TypeVar("T")

HEARTBEAT_SECONDS = 3.0


class Arrival(NamedTuple):
    contribution: Contribution
    payload: BinaryIO


class Board:
    """Read or change it only under `with board.lock`, and call `changed` after a change."""

    def __init__(self, job: Job, archive: Archive) -> None:
        self.job, self.archive = job, archive
        self.spool = Spool(archive.directory)
        self.lock = threading.Condition()
        self.instance: bytes | None = None
        self.arrivals: dict[str, Arrival] = {}
        self.votes: dict[str, bytes] = {}
        self.masked_sum: tuple[MaskedSum, memoryview] | None = None
        self.cosignatures: dict[str, Cosignature] = {}
        self.connected: set[str] = set()
        self.parting_words: dict[str, str] = {}
        self.checkpoints = dict.fromkeys(job.names, 0)
        self.enclave_trouble: str | None = None
        self.halted: str | None = None
        self._first_arrival = 0.0

    def changed(self) -> None:
        self.lock.notify_all()

    def wait(self, ready: Callable[[], T | None], seconds: float = HEARTBEAT_SECONDS) -> T | None:
        """What `ready` gives, once it gives something, or None after `seconds`."""
        with self.lock:
            self.lock.wait_for(lambda: self.halted or ready(), seconds)
            if self.halted:
                raise JobHalted(self.halted)
            return ready()

    def halt(self, reason: str) -> None:
        with self.lock:
            self.halted = self.halted or reason
            self.changed()

    def use_keys(self, instance: bytes | None, trouble: str | None = None) -> None:
        with self.lock:
            self.instance, self.enclave_trouble = instance, trouble
            self.clear_round()

    def is_current(self, contribution: Contribution) -> bool:
        return (contribution.instance, contribution.round) == (
            self.instance,
            self.archive.released + 1,
        )

    def arrive(self, arrival: Arrival) -> None:
        contribution = arrival.contribution
        with self.lock:
            if self.is_current(contribution):
                if not self.arrivals:
                    self._first_arrival = time.monotonic()
                if self.arrivals.setdefault(contribution.party, arrival) is arrival:
                    self.changed()
                    return
        self.spool.release(arrival.payload)

    def clear_round(self) -> None:
        for arrival in self.arrivals.values():
            self.spool.release(arrival.payload)
        self.arrivals, self.votes, self.cosignatures, self.masked_sum = {}, {}, {}, None
        self.changed()

    def ready_members(self) -> tuple[str, ...] | None:
        """Who is in the next round, once its next step can be taken."""
        if self.instance is None:
            return None
        if not self.job.votes_needed:
            return self.job.names if len(self._heard_from()) == len(self.job.names) else None
        if self.archive.proposal is None and self._may_go_on():
            self.archive.propose(tuple(name for name in self.job.names if name in self.arrivals))
            self.changed()
        members = self.archive.proposal
        voted = self.votes.keys() & self.arrivals.keys()
        return members if members and voted >= set(members) else None

    def hold_up(self) -> str:
        """What the job is waiting for, in words."""
        with self.lock:
            ledger = self.archive.ledger
            if ledger.closed:
                done = self.archive.departed if self.endorsed() else ledger.endorsements
                return f"the end of the job waits for {self._describe(self.job.names, done)}"
            if self.enclave_trouble:
                return self.enclave_trouble
            awaited = self._describe(self.archive.proposal or self.job.names, self._heard_from())
            return f"round {self.archive.released + 1} waits for {awaited or 'its keys or its sum'}"

    def endorsed(self) -> bool:
        ledger = self.archive.ledger
        digests = {endorsement.model_digest for endorsement in ledger.endorsements.values()}
        return any(len(ledger.endorsers(each)) >= self.job.needed for each in digests)

    def _heard_from(self) -> Collection[str]:
        """Who has done what the round's present step needs."""
        if self.job.protection == "masked" and self.instance is None:
            return self.connected
        if self.masked_sum:
            return self.cosignatures
        return self.votes if self.archive.proposal else self.arrivals

    def _may_go_on(self) -> bool:
        if len(self.arrivals) < self.job.needed:
            return False
        receipts = self.archive.ledger.receipts
        # A party that missed the last round, and is still away, is not waited for again.
        expected = self.connected.union(
            receipts[-1].receipt.contributors if receipts else self.job.names
        )
        overdue = time.monotonic() > self._first_arrival + self.job.timing.round_deadline
        return overdue or expected <= self.arrivals.keys()

    def _describe(self, names: Iterable[str], done: Iterable[str]) -> str:
        def note(name: str) -> str:
            if name in self.parting_words:
                return f" (it stopped: {self.parting_words[name]})"
            return "" if name in self.connected else " (not connected)"

        return ", ".join(name + note(name) for name in names if name not in done)[:10_000]
