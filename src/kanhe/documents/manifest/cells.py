"""Parsing cells that hold labels, codes and paths. A `ValueError` says what is wrong."""

import re
import unicodedata
from pathlib import Path, PureWindowsPath

from kanhe._base.languages import Bilingual
from kanhe.documents.glossary import term
from kanhe.documents.kinds import OTHER, kind_names
from kanhe.documents.manifest import chinese
from kanhe.documents.values import identifiers

_LABELS = {
    **dict.fromkeys(("1", "true", "yes", "y", "forged"), True),
    **dict.fromkeys(("0", "false", "no", "n", "genuine"), False),
    **chinese.LABELS,
}
_BLANKS = {
    *("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "(null)", "[null]", "<null>"),
    *("none", "undefined", "-", "--", "—", "\\n"),
}
_FORMULA_ERROR = re.compile(r"#(div/0|null|num|ref|value|spill|calc)!|#name\?|#{3,}", re.IGNORECASE)
_ROUNDED = Bilingual(
    "was rounded by a spreadsheet; format the column as text and export it again",
    "已被电子表格舍入，请将该列设为文本格式后重新导出",
)
_NO_LABEL = Bilingual(
    "is not a label; use 0 for genuine, 1 for forged, or leave it empty",
    "不是有效的标签，请填写“真实”或“伪造”（也可填 0 或 1），或者留空",
)
_NO_KIND = Bilingual("is not a kind; use one of {}", "不是已知的证件类型，请填写以下之一：{}")
_ELSEWHERE = Bilingual(
    "is a path on another computer; write it relative to the manifest",
    "是另一台电脑上的路径，请改为相对于清单的路径",
)


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def is_formula_error(cell: str) -> bool:
    return bool(_FORMULA_ERROR.fullmatch(cell))


def label(cell: str) -> bool | None:
    if cell in chinese.UNKNOWN_LABELS:
        return None
    word = unicodedata.normalize("NFKC", cell).lower()
    word = re.sub(r"(?<=^[01])([.,]0*)?(e\+0+)?$", "", word)
    if word not in _LABELS:
        raise ValueError(_NO_LABEL)
    return _LABELS[word]


def kind(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.lower()).replace("license", "licence")
    known = {each: term(each, "zh") for each in (*kind_names(), OTHER)}
    if name not in known:
        spellings = chinese.KINDS | {word: each for each, word in known.items()}
        name = spellings.get(re.sub(r"[\W_]", "", cell), name)  # As in 身份证（正面）.
    if name not in known:
        raise ValueError(_NO_KIND.fill(Bilingual(", ".join(known), "、".join(known.values()))))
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
            raise ValueError(_ELSEWHERE)
        return self._folder / written.relative_to(self._windows_folder).as_posix()


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
