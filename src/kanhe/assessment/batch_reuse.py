"""Finding reuse among the submissions of one batch."""

import hmac
import sqlite3
from collections.abc import Iterator, Sequence

import msgspec

from kanhe._base.cipher import Cipher, new_key
from kanhe._base.errors import KanheError
from kanhe.assessment.builder import PlatformFindings
from kanhe.assessment.reuse import CANDIDATES_A_MARK, Earlier, Fingerprint, find_reuse
from kanhe.documents.submission import merchant_key

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -65536;
CREATE TABLE submissions (id INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
CREATE TABLE marks (
    mark INTEGER, submission INTEGER, merchant INTEGER, PRIMARY KEY (mark, submission)
) WITHOUT ROWID;
"""
_SHARING = "SELECT submission FROM marks WHERE mark = ? AND merchant != ? ORDER BY 1 LIMIT ?"


class BatchIndex:
    """The batch's documents so far. It uses 64 MiB of memory at most, and then a temporary file.

    That file has no name, and is encrypted under keys that exist only in this object.
    """

    def __init__(self) -> None:
        self._cipher, self._hash_key = Cipher(new_key()), new_key()
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)

    def check_and_add(
        self, submission: str, merchant: str, documents: Sequence[Fingerprint]
    ) -> PlatformFindings:
        """Compare a submission with other merchants' earlier ones, and keep it for later ones."""
        own = self._hash(merchant_key(merchant))
        try:
            reuse = find_reuse(documents, lambda each: self._candidates(each, own))
            self._add(Earlier(submission.encode(errors="replace").decode(), documents), own)
        except sqlite3.OperationalError as error:
            raise KanheError(
                f"cannot write the index that finds reuse: {error}; free space, or set TMPDIR"
            ) from None
        return reuse.findings

    def close(self) -> None:
        self._database.close()

    def _add(self, submission: Earlier, merchant: int) -> None:
        sealed = self._cipher.encrypt(msgspec.msgpack.encode(submission), "")
        added = self._database.execute("INSERT INTO submissions (sealed) VALUES (?)", [sealed])
        marks = {self._hash(mark) for each in submission.documents for mark in each.marks()}
        rows = [(mark, added.lastrowid, merchant) for mark in marks]
        self._database.executemany("INSERT INTO marks VALUES (?, ?, ?)", rows)

    def _candidates(self, document: Fingerprint, merchant: int) -> Iterator[Earlier]:
        run = self._database.execute
        numbers = {
            number
            for mark in document.query_marks()
            for (number,) in run(_SHARING, (self._hash(mark), merchant, CANDIDATES_A_MARK))
        }
        for number in sorted(numbers):
            (sealed,) = run("SELECT sealed FROM submissions WHERE id = ?", [number]).fetchone()
            yield msgspec.msgpack.decode(self._cipher.decrypt(sealed, ""), type=Earlier)

    def _hash(self, value: str) -> int:
        digest = hmac.digest(self._hash_key, value.encode(errors="replace"), "sha256")
        return int.from_bytes(digest[:8], signed=True)
