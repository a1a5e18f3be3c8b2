"""What the coordinator keeps on disk: ciphertext, receipts and evidence, and nothing else."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec

from kanhe._base.errors import InputError, ProtocolError
from kanhe._base.files import atomic_file, write_file
from kanhe._base.formats import decode_stored, load_stored
from kanhe.federation.job.ledger import Ledger
from kanhe.protocol.encoding import Record
from kanhe.protocol.job import Job
from kanhe.protocol.messages import Aggregated, Attestation, Epoch


class StoredRelease(Record, frozen=True):
    """In a release file: this record's length, the record, then the sealed update."""

    format: Literal[1]
    aggregated: Aggregated
    keys: Attestation | Epoch


class _State(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    ledger: Ledger
    proposal: tuple[int, tuple[str, ...]] | None = None
    departed: set[str] = set()


class CoordinatorStorage:
    """Callers hold `RoundState.lock`, except while a release file is being written or read."""

    def __init__(self, job: Job, directory: Path) -> None:
        self.directory = directory
        self._path = directory / "state"
        self.is_new = not self._path.exists()
        if self.is_new:
            self._state = _State(1, Ledger(1, job.hash))
            self.save()
        else:
            self._state = load_stored(self._path, _State, "the state", msgspec.msgpack.decode)
        self.ledger, self.departed = self._state.ledger, self._state.departed
        if self.ledger.job != job.hash:
            raise InputError(f"{directory} holds the state of another job")
        # A round syncs only its release file, so the saved ledger may be some rounds behind.
        while self._release_path(self.released + 1).exists():
            stored, file = self.open_release(self.released + 1)
            file.close()
            self.ledger.append(stored.aggregated.signed, stored.keys)
        self._pruned = 0

    @property
    def released(self) -> int:
        return len(self.ledger.receipts)

    @property
    def proposal(self) -> tuple[str, ...] | None:
        """The members proposed for the next round. Some may have signed it, so it cannot change."""
        number, members = self._state.proposal or (0, ())
        return members if number == self.released + 1 else None

    def propose(self, members: tuple[str, ...]) -> None:
        self._state.proposal = (self.released + 1, members)
        self.save()

    def write_release(
        self, stored: StoredRelease, write_update: Callable[[BinaryIO], object]
    ) -> None:
        header = msgspec.msgpack.encode(stored)
        with atomic_file(self._release_path(stored.aggregated.signed.receipt.round)) as file:
            file.write(len(header).to_bytes(4) + header)
            write_update(file)

    def open_release(self, number: int) -> tuple[StoredRelease, BinaryIO]:
        """The release, and its open file, positioned at the start of the sealed update."""
        path = self._release_path(number)
        try:
            file = path.open("rb")
        except FileNotFoundError:
            raise ProtocolError(
                f"round {number} is no longer kept, as every party had checkpointed past it; "
                "resume from the state folder that this party used before"
            ) from None
        header = file.read(int.from_bytes(file.read(4)))
        return decode_stored(header, StoredRelease, str(path), msgspec.msgpack.decode), file

    def prune(self, through: int) -> None:
        through = min(through, self.released)
        if through > self._pruned:
            self.save()
            for number in range(self._pruned + 1, through + 1):
                self._release_path(number).unlink(missing_ok=True)
            self._pruned = through

    def save(self) -> None:
        write_file(self._path, msgspec.msgpack.encode(self._state))

    def _release_path(self, number: int) -> Path:
        return self.directory / f"round-{number}.release"


def peek_at_ciphertext(directory: Path, size: int = 96) -> bytes:
    """The end of a stored update, for showing what a running coordinator holds."""
    with contextlib.suppress(FileNotFoundError):
        for path in directory.glob("round-*.release"):
            return path.read_bytes()[-size:]
    return b""
