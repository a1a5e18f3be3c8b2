"""What a merchant sent, and what the platform knows about it."""

import datetime
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from kanhe._base.errors import UsageError
from kanhe._base.validation import check_fields


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    """As the user wrote it."""
    path: Path
    label: bool | None = None
    """Whether it is forged. None is unknown."""
    kind: str | None = None
    data: bytes | None = field(default=None, compare=False, repr=False)
    """Its content, if that is in memory and not at `path`."""


@dataclass(frozen=True, slots=True)
class Declared:
    """What the merchant typed into the application form, to compare with the documents.

    Args:
        name: The business's name.
        code: Its unified social credit code, its older registration number, or an ID number.
        person: The name of its legal representative or owner.

    Example:
        kanhe.assess("licence.jpg", declared=kanhe.Declared(name="示例市恒信商贸有限公司"))
    """

    name: str | None = None
    code: str | None = None
    person: str | None = None

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True, slots=True)
class Submission:
    id: str
    uploads: tuple[Upload, ...]
    label: bool | None = None
    merchant: str | None = None
    submitted_at: datetime.date | None = None
    declared: Declared = Declared()
    synthetic: bool = False
    error: str | None = None
    """What is wrong with its rows in the manifest."""
    columns: dict[str, str] = field(default_factory=dict)
    """The manifest's other columns, each with its first value."""
    differing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """All the values of those columns in which its rows differ."""

    def values_of(self, column: str) -> tuple[str, ...]:
        first = (self.columns[column],) if column in self.columns else ()
        return self.differing.get(column, first)

    @classmethod
    def of_files(cls, files: Iterable[str | os.PathLike[str]]) -> Self:
        """A submission of these files. Its id is the first file's name."""
        uploads = tuple(Upload(os.fspath(file), Path(file)) for file in files)
        if not uploads:
            raise UsageError("a submission needs at least one file")
        return cls(uploads[0].path.name, uploads)


def merchant_key(merchant: str) -> str:
    """The same for ids that differ only in letter case, width, padding or invisible characters."""
    text = unicodedata.normalize("NFKC", merchant).casefold()
    return "".join(each for each in text if unicodedata.category(each) != "Cf").strip()
