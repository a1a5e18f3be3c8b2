"""From the rows of a registry file, or of an endpoint's answer, to businesses."""

import functools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from kanhe._base.errors import InputError
from kanhe.documents.manifest import cells
from kanhe.documents.manifest.dates import DateColumn
from kanhe.documents.manifest.table import iter_table
from kanhe.registry.businesses import CODE, Business, standing

_SPELLINGS = {
    "credit_code": (
        *("统一社会信用代码", "社会信用代码", "统一信用代码", "信用代码"),
        *("统一社会信用代码/注册号", "注册号/统一社会信用代码"),
        *("unified_social_credit_code", "social_credit_code", "creditcode", "uscc", "code"),
    ),
    "registration_number": ("注册号", "工商注册号"),
    "name": (
        *("企业名称", "公司名称", "主体名称", "市场主体名称", "经营主体名称", "单位名称"),
        *("机构名称", "名称", "company_name", "business_name", "company"),
    ),
    "representative": (
        *("法定代表人", "法定代表人姓名", "法定代表人(负责人)", "法定代表人/负责人"),
        *("法定代表人/经营者", "法人代表", "法人", "经营者", "负责人"),
        *("legal_representative", "legal_person"),
    ),
    "established": (
        *("成立日期", "成立时间", "注册日期", "注册时间", "设立日期"),
        *("establishment_date", "founded"),
    ),
    "status": (
        *("登记状态", "经营状态", "企业状态", "主体状态", "注册状态", "状态"),
        "registration_status",
    ),
}
HEADINGS = {alias: heading for heading, aliases in _SPELLINGS.items() for alias in aliases}
"""The usual heading for each other spelling."""

_COMPARED = ("name", "representative", "established", "status")
_TIDY_CODE = re.compile(r"[0-9A-HJ-NP-Z]{18}(?<!000)")
_YEAR_FIRST = re.compile(r"\d{4}")
_DATE_SAMPLES, _REMEMBERED = 1000, 50_000


class Summary(msgspec.Struct):
    """What is known once the whole file has been read."""

    rows: int = 0
    date_samples: set[str] = set()
    """Dates that do not start with the year. They show whether the day or the month is first."""
    warnings: list[str] = []


class RegistryTable:
    """Reads a registry file with flat memory. Dates stay as written until `with_date`."""

    def __init__(self, path: Path) -> None:
        self._path, self.summary = path, Summary()
        self._faults: dict[str, tuple[int, int]] = {}
        self._dates: dict[str, tuple[int, int]] = {}
        self._standing = functools.lru_cache(1000)(standing)

    def __iter__(self) -> Iterator[Business]:
        coded, filled = 0, set[str]()
        for row in iter_table(self._path, "the registry", ["credit_code"], HEADINGS, None):
            business = business_in(row.cells)
            if row.overflows:  # Its values may be under the wrong headings.
                self._note("more cells than the header, so only the code is used", row.number)
                business = Business(business.credit_code, status="?")
            elif business.status and self._standing(business.status) == "unknown":
                self._note("a status that kanhe does not know, which leads to review", row.number)
            if business.credit_code or business.registration_number:
                coded += 1
            else:
                self._note(_why_no_code(row.cells.get("credit_code", "")), row.number)
            if business.established:
                self._note_date(business.established, row.number)
            filled.update(row.cells)
            self.summary.rows += 1
            yield business
        self._finish(coded, filled)

    def _note(self, fault: str, row: int, rows: int = 1) -> None:
        first, count = self._faults.get(fault, (row, 0))
        self._faults[fault] = first, count + rows

    def _note_date(self, cell: str, row: int) -> None:
        if cell in self._dates or len(self._dates) < _REMEMBERED:
            first, count = self._dates.get(cell, (row, 0))
            self._dates[cell] = first, count + 1
        if len(self.summary.date_samples) < _DATE_SAMPLES and not _YEAR_FIRST.match(cell):
            self.summary.date_samples.add(cell)

    def _finish(self, coded: int, filled: set[str]) -> None:
        dates, name = DateColumn(self.summary.date_samples), f"the registry {self._path}"
        for cell, (first, count) in self._dates.items():
            try:
                dates(cell)
            except ValueError as error:
                self._note(f"a founding date that is not compared, as it {error}", first, count)
        self.summary.warnings = [
            f"{name}, row {first}{f' and {count - 1:,} more' * (count > 1)}: it has {fault}"
            for fault, (first, count) in self._faults.items()
        ]
        if not coded:
            cause = "; ".join(self.summary.warnings)
            raise InputError(cause or f"{name} has no rows below its header")
        missing, unused = sorted({*_COMPARED} - filled), sorted(filled - _SPELLINGS.keys())
        if missing and unused:  # One of those may be a heading that kanhe does not know.
            self.summary.warnings.append(
                f"{name} has no values for {', '.join(missing)}. If one of these columns holds "
                f"them, rename it: {', '.join(unused):.200}"
            )


def business_in(row: Mapping[str, str]) -> Business:
    """A code that is damaged is left out, so that the business is found only by its name."""
    return Business(
        _code(row.get("credit_code", "")),
        _code(row.get("registration_number", "")),
        *(_value(row.get(name, "")) for name in _COMPARED),
    )


def with_date(business: Business, dates: DateColumn) -> Business:
    try:
        return msgspec.structs.replace(business, established=str(dates(business.established)))
    except ValueError:
        return business


def _value(cell: str) -> str:
    return "" if cells.is_blank(cell) or (cell[0] == "#" and cells.is_formula_error(cell)) else cell


def _code(cell: str) -> str:
    if not cell or _TIDY_CODE.fullmatch(cell):  # Nearly every row, and much faster.
        return cell
    try:
        return code if CODE.fullmatch(code := cells.code(cell)) else ""
    except ValueError:
        return ""


def _why_no_code(cell: str) -> str:
    try:
        cells.code(cell)
    except ValueError as error:
        return f"a code that {error}"
    return "no code of 18 characters or 15 digits, so it can be found only by its name"
