"""The real licences of each split."""

from pathlib import Path
from typing import NamedTuple

from benchmarks import realdata


class Source(NamedTuple):
    kind: str
    path: Path
    painted: tuple
    """The boxes that the data's owner painted over. They are edits, so they are blanked."""

    @property
    def name(self):
        return f"{self.kind}-{self.path.stem}"


def sources(split):
    """`test` is every third licence. `dev` is the rest, on which parties also train."""
    return [
        Source(kind, row["path"], tuple(map(tuple, row["replaced_boxes"])))
        for kind, rows in (("licences", realdata.licences), ("uploads", realdata.uploads))
        for row in rows(held_out=split == "test")
    ]
