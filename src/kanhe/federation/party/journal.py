"""A record of what a party is about to send, so that it cannot send another after a crash.

Each entry is synced to disk before the message that it records is sent.
"""

import secrets
from pathlib import Path
from typing import Literal

import msgspec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kanhe._base.errors import KanheError, ProtocolError
from kanhe._base.files import write_file
from kanhe._base.formats import load_stored
from kanhe.federation.party.local_update import LocalUpdate
from kanhe.protocol.encoding import Digest, Record, digest


class _JournalEntry(Record, frozen=True):
    format: Literal[1]
    round: int
    parent: Digest
    seed: Digest
    """The secret seed of the round's sampling and noise. It also keys the `contribution` digest."""
    contribution: Digest
    members: tuple[str, ...] | None = None


class Journal:
    def __init__(self, directory: Path) -> None:
        self._path = directory / "journal.json"
        exists = self._path.exists()
        self._last = load_stored(self._path, _JournalEntry, "the journal") if exists else None

    @property
    def is_new(self) -> bool:
        return self._last is None

    def seed_for(self, number: int) -> bytes:
        """The round's seed. It is reused after a crash, as new noise would spend privacy twice."""
        last = self._last
        return last.seed if last and last.round == number else secrets.token_bytes(32)

    def record(self, local_update: LocalUpdate, seed: bytes) -> None:
        """Allow one contribution a round: the difference of two sums would expose a gradient."""
        last = self._last
        if last is None or local_update.round > last.round:
            self._write(
                _JournalEntry(
                    1, local_update.round, local_update.parent, seed, _digest(seed, local_update)
                )
            )
        elif (local_update.round, local_update.parent) != (last.round, last.parent):
            raise ProtocolError(
                f"the coordinator asks for round {local_update.round} again, "
                f"but this party has already contributed to round {last.round}"
            )
        elif _digest(last.seed, local_update) != last.contribution:
            raise KanheError(
                f"the gradient for round {local_update.round} is not the one sent before the "
                "restart, and sending both could expose it. Resume with the same data, on the same "
                "machine"
            )

    def vote(self, members: tuple[str, ...]) -> None:
        """Allow one set of members a round, for the same reason as in `record`."""
        last = self._last
        assert last
        if last.members is None:
            self._write(msgspec.structs.replace(last, members=members))
        elif last.members != members:
            raise ProtocolError(f"the coordinator proposes other members for round {last.round}")

    def _write(self, entry: _JournalEntry) -> None:
        write_file(self._path, msgspec.json.encode(entry))
        self._last = entry


def _digest(seed: bytes, local_update: LocalUpdate) -> bytes:
    """GMAC is several times as fast as SHA-256, and suffices while its key and tag stay here."""
    cipher, step = AESGCM(digest("promise key", seed)), 1 << 30
    starts = range(0, len(local_update.data), step)
    tags = [
        cipher.encrypt(at.to_bytes(12), b"", local_update.data[at : at + step]) for at in starts
    ]
    return digest("promise", tags, local_update.tally)
