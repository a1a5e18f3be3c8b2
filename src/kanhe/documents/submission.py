"""What a merchant sent, and what the platform knows about it."""

import datetime
import inspect
import io
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Self

from kanhe._base.errors import InputError, UsageError
from kanhe._base.files import too_large, unreadable
from kanhe._base.languages import Bilingual
from kanhe._base.validation import check_fields
from kanhe.documents.limits import MAX_FILE_BYTES

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
"""A picture or a PDF: its path, its content, or a file object in binary mode."""
_FAULT = Bilingual("the file {} {}", "文件 {} {}")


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
    def of_files(cls, files: Source | Iterable[Source]) -> Self:
        """A submission of one file or several. Its id is the first file's name.

        A file object that cannot be read, and content that is too large, set its `error`.
        """
        sources = _listed(files)
        if not (names := [_name_of(each, number) for number, each in enumerate(sources, 1)]):
            raise UsageError("a submission needs at least one file")
        uploads, errors = [], []
        for number, (name, source) in enumerate(zip(names, sources, strict=True)):
            try:
                if isinstance(source, str | os.PathLike):
                    uploads.append(Upload(name, Path(source)))
                else:  # The path only keeps apart two uploads of one name.
                    uploads.append(Upload(name, Path(str(number)), data=_content(source, name)))
            except InputError as error:
                errors.append(error)
        return cls(
            Path(names[0]).name, tuple(uploads), error=Bilingual("; ", "；").joining(errors) or None
        )


def merchant_key(merchant: str) -> str:
    """The same for ids that differ only in letter case, width, padding or invisible characters."""
    text = unicodedata.normalize("NFKC", merchant).casefold()
    return "".join(each for each in text if unicodedata.category(each) != "Cf").strip()


def _listed(files: Any) -> list[Any]:
    # Text, bytes and file objects can be iterated over too, and each is one file.
    single = isinstance(files, str | bytes | bytearray | memoryview) or hasattr(files, "read")
    return [files] if single or not isinstance(files, Iterable) else list(files)


def _name_of(source: object, number: int) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    # Web frameworks keep the name that the merchant chose in `filename`.
    name = getattr(source, "filename", None) or getattr(source, "name", None)
    return name if name and isinstance(name, str) else f"file-{number}"


def _content(source: Any, name: str) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(source)
    if not hasattr(source, "read"):
        kind = type(source).__name__
        raise UsageError(f"a file must be a path, bytes or a binary file object, not {kind}")
    if getattr(source, "closed", False):
        raise UsageError(f"the file {name} is closed; assess it while it is still open")
    if inspect.iscoroutinefunction(source.read):
        raise UsageError(f"the file {name} is asynchronous; give the result of `await file.read()`")
    data = bytearray()
    try:
        if not isinstance(source.read(0), bytes):
            raise UsageError(f"the file {name} is open in text mode; open it with the mode 'rb'")
        if getattr(source, "seekable", bool)():  # One that was just written stands at its end.
            source.seek(0)
        while len(data) <= MAX_FILE_BYTES and (chunk := source.read(1 << 20)):
            data += chunk
    except io.UnsupportedOperation:
        raise UsageError(f"the file {name} is not open for reading; use the mode 'rb'") from None
    except OSError as error:
        raise InputError(_FAULT.fill(name, unreadable(error))) from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(_FAULT.fill(name, too_large(MAX_FILE_BYTES)))
    return bytes(data)
