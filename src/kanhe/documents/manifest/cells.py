"""Parsing cells that hold labels, codes and paths. A `ValueError` says what is wrong."""

import re
import unicodedata
from pathlib import Path, PureWindowsPath

from kanhe.documents.kinds import OTHER, kind_names
from kanhe.documents.values import identifiers

_LABELS = {
    **dict.fromkeys(("1", "true", "yes", "y", "forged", "是"), True),
    **dict.fromkeys(("0", "false", "no", "n", "genuine", "否"), False),
}
_BLANKS = {
    *("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "(null)", "[null]", "<null>"),
    *("none", "undefined", "-", "--", "—", "\\n"),
}
_FORMULA_ERROR = re.compile(r"#(div/0|null|num|ref|value|spill|calc)!|#name\?|#{3,}", re.IGNORECASE)
_ROUNDED = "was rounded by a spreadsheet; format the column as text and export it again"


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def is_formula_error(cell: str) -> bool:
    return bool(_FORMULA_ERROR.fullmatch(cell))


def label(cell: str) -> bool:
    word = unicodedata.normalize("NFKC", cell).lower()
    word = re.sub(r"(?<=^[01])([.,]0*)?(e\+0+)?$", "", word)
    if word not in _LABELS:
        raise ValueError("is not a label; use 0 for genuine, 1 for forged, or leave it empty")
    return _LABELS[word]


def kind(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.lower()).replace("license", "licence")
    if name not in (known := [*kind_names(), OTHER]):
        raise ValueError(f"is not a kind; use one of {', '.join(known)}")
    return name


def identifier(cell: str) -> str:
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d", cell):
        raise ValueError(_ROUNDED)
    return cell


def code(cell: str) -> str:
    tidy = identifiers.tidy_code(identifier(cell))
    valid = identifiers.is_credit_code(tidy) or identifiers.is_id_number(tidy)
    if re.fullmatch(r"\d{15}000", tidy) and not valid:
        raise ValueError(_ROUNDED)
    return tidy


class Paths:
    """Finds files from a manifest's folder, also when their paths were written on Windows."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._windows_folder: PureWindowsPath | None = None

    def __call__(self, cell: str) -> Path:
        written = PureWindowsPath(cell.strip('"'))
        if "\\" not in cell and not written.drive:
            return self._folder / cell
        if not written.drive:
            return self._folder / written.as_posix()
        # The first file that is found shows which Windows folder this one is a copy of.
        if self._windows_folder is None:
            found = (
                each
                for each in reversed(written.parents)
                if _exists(self._folder / written.relative_to(each).as_posix())
            )
            self._windows_folder = next(found, None)
        if self._windows_folder is None or not written.is_relative_to(self._windows_folder):
            raise ValueError("is a path on another computer; write it relative to the manifest")
        return self._folder / written.relative_to(self._windows_folder).as_posix()


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
