"""A party's copy of the shared state, and the checks on everything that may change it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from kanhe._base.errors import InputError, ProtocolError
from kanhe._base.files import write_file
from kanhe._base.formats import load_stored
from kanhe.federation.job.ledger import Ledger
from kanhe.federation.learner import Learner, Outcome
from kanhe.federation.party.protection import RoundResult
from kanhe.federation.party.trainer import Trainer
from kanhe.protocol import receipts
from kanhe.protocol.encoding import Digest, Record
from kanhe.protocol.job import Job
from kanhe.protocol.messages import Release
from kanhe.protocol.receipts import Tally
from kanhe.protocol.vectors import from_wire


class _Checkpoint(Record, frozen=True):
    format: Literal[1]
    ledger: Ledger
    state: Digest
    history: list[Tally]
    closing: Tally | None
    arrays: dict[str, memoryview]


class Replica:
    def __init__(self, job: Job, learner: Learner, directory: Path) -> None:
        self._job, self._path = job, directory / "checkpoint"
        self._closing: Tally | None = None
        self.trainer = Trainer(job.plan, learner, job.needed)
        self.ledger = Ledger(1, job.hash)
        self.state = receipts.first_state(job)
        if self._path.exists():
            self._restore()
        self.checkpointed = len(self.ledger.receipts)

    def apply(self, release: Release, open_it: Callable[[], RoundResult]) -> None:
        """Take the next round's update. Nothing changes unless every check passes."""
        job, receipt = self._job, release.signed.receipt
        self.ledger.check_next(job, release.signed, release.keys)
        if receipt.closing != bool(self.trainer.stop_reason):
            raise ProtocolError(f"round {receipt.round} does not follow the job's stop rule")
        update, tally = open_it()
        # Anyone can encrypt an update to this party. Only the signed commitment authenticates it.
        state = receipts.next_state(self.state, update, tally)
        if receipts.commitment(state) != receipt.commitment:
            raise ProtocolError(f"the update of round {receipt.round} does not match its receipt")
        if receipt.closing:
            self._closing = tally
        else:
            self.trainer.advance(from_wire(job, update), tally)
        self.state = state
        self.ledger.append(release.signed, release.keys)

    def outcome(self) -> Outcome:
        trainer = self.trainer
        assert self._closing and trainer.stop_reason
        return Outcome(
            self._job.plan,
            trainer.weights,
            trainer.history,
            self._closing,
            trainer.stop_reason,
            self._job,
            self.ledger.head,
        )

    def checkpoint(self) -> None:
        arrays = {name: array.data.cast("B") for name, array in self.trainer.arrays.items()}
        saved = _Checkpoint(1, self.ledger, self.state, self.trainer.history, self._closing, arrays)
        write_file(self._path, msgspec.msgpack.encode(saved))
        self.checkpointed = len(self.ledger.receipts)

    def _restore(self) -> None:
        saved = load_stored(self._path, _Checkpoint, "the checkpoint", msgspec.msgpack.decode)
        if saved.ledger.job != self._job.hash:
            raise InputError(f"{self._path.parent} holds the state of another job")
        self.ledger, self.state, self._closing = saved.ledger, saved.state, saved.closing
        self.trainer.history = saved.history
        for name, array in self.trainer.arrays.items():
            array[:] = np.frombuffer(saved.arrays[name], np.float32)
