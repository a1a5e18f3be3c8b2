"""A party's promises, synced to disk before they are sent, so a crash cannot make it break one."""

from pathlib import Path
from typing import Literal

import msgspec

from kanhe._base.errors import KanheError, ProtocolError
from kanhe._base.files import write_file
from kanhe._base.formats import load_stored
from kanhe.protocol.encoding import Digest, Record


class _Promise(Record, frozen=True):
    format: Literal[1]
    round: int
    parent: Digest
    contribution: Digest
    members: tuple[str, ...] | None = None


class Journal:
    def __init__(self, directory: Path) -> None:
        self._path = directory / "journal.json"
        exists = self._path.exists()
        self._last = load_stored(self._path, _Promise, "the journal") if exists else None

    @property
    def is_new(self) -> bool:
        return self._last is None

    def promise(self, number: int, parent: bytes, contribution: bytes) -> None:
        """One contribution a round: the difference of two releases would expose a gradient."""
        last = self._last
        if last is None or number > last.round:
            self._write(_Promise(1, number, parent, contribution))
        elif (number, parent) != (last.round, last.parent):
            raise ProtocolError(
                f"the coordinator asks for round {number} again, "
                f"but this party has already contributed to round {last.round}"
            )
        elif contribution != last.contribution:
            raise KanheError(
                f"the gradient for round {number} is not the one sent before the restart, and "
                "sending both could expose it. Resume with the same data, on the same machine"
            )

    def vote(self, members: tuple[str, ...]) -> None:
        """One set of members a round, for the same reason."""
        assert self._last
        if self._last.members is None:
            self._write(msgspec.structs.replace(self._last, members=members))
        elif self._last.members != members:
            raise ProtocolError(
                f"the coordinator proposes other members for round {self._last.round}"
            )

    def _write(self, promise: _Promise) -> None:
        write_file(self._path, msgspec.json.encode(promise))
        self._last = promise
