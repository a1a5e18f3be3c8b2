"""The state that the coordinator's threads share, and the rule for when a round is ready."""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from typing import BinaryIO, NamedTuple, TypeVar

from kanhe._base.errors import JobHalted
from kanhe.federation.coordinator.spool import Spool
from kanhe.federation.coordinator.storage import CoordinatorStorage
from kanhe.protocol.job import Job
from kanhe.protocol.messages import Contribution, Cosignature, MaskedSum

T = TypeVar("T")

HEARTBEAT_SECONDS = 3.0


class ReceivedContribution(NamedTuple):
    contribution: Contribution
    payload: BinaryIO


class RoundState:
    """Read or change it only while holding `lock`, and call `changed` after a change."""

    def __init__(self, job: Job, storage: CoordinatorStorage) -> None:
        self.job, self.storage = job, storage
        self.spool = Spool(storage.directory)
        self.lock = threading.Condition()
        self.instance: bytes | None = None
        self.arrivals: dict[str, ReceivedContribution] = {}
        self.awaits_party_keys = False
        """Whether the round cannot start until every party has connected and offered a key."""
        self.votes: dict[str, bytes] = {}
        self.masked_sum: tuple[MaskedSum, memoryview] | None = None
        self.cosignatures: dict[str, Cosignature] = {}
        self.connected: set[str] = set()
        self.stop_reasons: dict[str, str] = {}
        self.checkpoints = dict.fromkeys(job.names, 0)
        self.enclave_trouble: str | None = None
        self.halted: str | None = None
        self._first_arrival = 0.0

    def changed(self) -> None:
        self.lock.notify_all()

    def wait(self, ready: Callable[[], T | None], seconds: float = HEARTBEAT_SECONDS) -> T | None:
        """Wait until `ready` returns a true value or `seconds` pass, and return its result."""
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
            self.storage.released + 1,
        )

    def arrive(self, arrival: ReceivedContribution) -> None:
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
        """The members of the next round if its next step can be taken, or else None."""
        if self.instance is None:
            return None
        if not self.job.votes_needed:
            return self.job.names if len(self._heard_from()) == len(self.job.names) else None
        if self.storage.proposal is None and self._may_go_on():
            self.storage.propose(tuple(name for name in self.job.names if name in self.arrivals))
            self.changed()
        members = self.storage.proposal
        voted = self.votes.keys() & self.arrivals.keys()
        return members if members and voted >= set(members) else None

    def waiting_for(self) -> str:
        """What the job is waiting for, in words."""
        with self.lock:
            ledger = self.storage.ledger
            if ledger.closed:
                done = self.storage.departed if self.endorsed() else ledger.endorsements
                return f"the end of the job waits for {self._describe(self.job.names, done)}"
            if self.enclave_trouble:
                return self.enclave_trouble
            awaited = self._describe(self.storage.proposal or self.job.names, self._heard_from())
            return f"round {self.storage.released + 1} waits for {awaited or 'its keys or its sum'}"

    def endorsed(self) -> bool:
        ledger = self.storage.ledger
        digests = {endorsement.model_digest for endorsement in ledger.endorsements.values()}
        return any(len(ledger.endorsers(each)) >= self.job.needed for each in digests)

    def _heard_from(self) -> Collection[str]:
        """The parties that have done what the round's current step needs."""
        if self.awaits_party_keys:
            return self.connected
        if self.masked_sum:
            return self.cosignatures
        return self.votes if self.storage.proposal else self.arrivals

    def _may_go_on(self) -> bool:
        if len(self.arrivals) < self.job.needed:
            return False
        receipts = self.storage.ledger.receipts
        # A party that missed the last round, and is still away, is not waited for again.
        expected = self.connected.union(
            receipts[-1].receipt.contributors if receipts else self.job.names
        )
        overdue = time.monotonic() > self._first_arrival + self.job.timing.round_deadline
        return overdue or expected <= self.arrivals.keys()

    def _describe(self, names: Iterable[str], done: Iterable[str]) -> str:
        def note(name: str) -> str:
            if name in self.stop_reasons:
                return f" (it stopped: {self.stop_reasons[name]})"
            return "" if name in self.connected else " (not connected)"

        return ", ".join(name + note(name) for name in names if name not in done)[:10_000]
