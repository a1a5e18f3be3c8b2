"""The block lists of credit codes, ID numbers and documents: changing them, and checking them."""

import datetime
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from stdnum.cn import ric

from kanhe._base.errors import InputError
from kanhe.assessment import rules
from kanhe.assessment.builder import PlatformFindings
from kanhe.assessment.reuse import Fingerprint
from kanhe.documents.findings import RawFinding, Rule
from kanhe.documents.manifest import cells
from kanhe.documents.values import identifiers
from kanhe.features.pipeline.extracted import ExtractedDocument
from kanhe.service.storage.cases import with_token
from kanhe.service.storage.queries import blocks
from kanhe.service.storage.queries.blocks import MANUAL, Entry, NumberKind
from kanhe.service.storage.store import Connection, Row, Store

T = TypeVar("T")
_BATCH = 2000
_FIELDS: dict[str, NumberKind] = {
    "credit_code": "code",
    "registration_number": "code",
    "id_number": "id_number",
}
_RULES: dict[NumberKind, Rule] = {"code": rules.CODE_BLOCKED, "id_number": rules.ID_NUMBER_BLOCKED}


@dataclass(frozen=True)
class Block:
    """An entry of a block list. What it blocks is stored only as keyed hashes."""

    id: int
    kind: str
    source: str
    case: str | None
    added_by: str
    created: datetime.datetime


def page(store: Store, after: int, size: int) -> list[Block]:
    """The entries with an id above `after`. The oldest comes first."""
    return [
        Block(
            row.id,
            row.kind,
            row.source,
            row.case_token,
            row.actor,
            datetime.datetime.fromtimestamp(row.created, datetime.UTC),
        )
        for row in blocks.page(store, after, size)
    ]


def numbers(store: Store, kind: NumberKind, given: Iterable[tuple[str, str]]) -> list[Entry]:
    """Each number comes with its place, such as "row 7". Errors name that, and never the number."""
    entries = []
    for place, text in given:
        try:
            entries.append(blocks.for_number(store, kind, _checked(kind, text)))
        except ValueError as error:
            raise InputError(f"nothing was changed, because {place} {error}") from None
    return entries


def documents_of_cases(store: Store, tokens: Iterable[str]) -> list[Entry]:
    """The files that a reviewer marked as forged, or else all documents of a known kind."""
    entries = []
    for token in _checked_tokens(tokens):
        if not ((case := with_token(store, token)) and case.readable and case.result):
            raise InputError(f"the case {token} does not exist, is still queued, or is damaged")
        files = case.verdict.forged_files if case.verdict else []
        if not (found := blocks.for_case(store, case, files)):
            raise InputError(f"no document was recognised in the case {token}")
        entries += found
    return entries


def add(store: Store, entries: Sequence[Entry], actor: str) -> int:
    """Return how many were new."""
    return _in_parts(store, functools.partial(blocks.add, source=MANUAL), entries, actor)


def remove_numbers(store: Store, entries: Sequence[Entry], actor: str) -> int:
    return _in_parts(store, blocks.remove_numbers, entries, actor)


def remove_cases(store: Store, tokens: Iterable[str], actor: str) -> int:
    """It also works for a case that no longer exists."""
    return _in_parts(store, blocks.remove_cases, _checked_tokens(tokens), actor)


def remove_ids(store: Store, ids: Sequence[int], actor: str) -> int:
    return _in_parts(store, blocks.remove_ids, ids, actor)


def remove_documents(store: Store, documents: Iterable[Fingerprint], actor: str) -> int:
    """Remove every entry that blocks one of these documents."""
    with store.database.connect() as connection:
        ids = [
            row.id
            for each in documents
            for rule, row in _matches(connection, store, each)
            if rule is rules.DOCUMENT_BLOCKED
        ]
    return remove_ids(store, ids, actor)


def check(store: Store, documents: Sequence[ExtractedDocument]) -> PlatformFindings:
    with store.database.connect() as connection:
        return PlatformFindings([list(_findings(connection, store, each)) for each in documents])


def _findings(
    connection: Connection, store: Store, document: ExtractedDocument
) -> Iterator[RawFinding]:
    # Even a doubtful reading counts: a misreading does not equal a blocked number by chance.
    for name, field in document.transcript.document.fields.items():
        kind = _FIELDS.get(name)
        if kind and blocks.has(
            connection, blocks.for_number(store, kind, _usual(kind, field.value))
        ):
            yield _RULES[kind](field.box)
    if found := list(_matches(connection, store, Fingerprint.of(document))):
        rule, row = min(found, key=lambda each: each[0] is not rules.DOCUMENT_BLOCKED)
        yield RawFinding(rule.code, other_submission=row.case_token)


def _matches(
    connection: Connection, store: Store, document: Fingerprint
) -> Iterator[tuple[Rule, Row]]:
    own = blocks.hashed(store, document)
    for row, blocked in blocks.sharing(connection, own):
        if rule := own.match(blocked):
            yield rule, row


def _in_parts(
    store: Store,
    change: Callable[[Connection, Sequence[T], str], int],
    items: Sequence[T],
    actor: str,
) -> int:
    """A transaction for each part, so that a long list does not hold up the uploads."""
    count = 0
    for start in range(0, len(items), _BATCH):
        with store.locked() as connection:
            count += change(connection, items[start : start + _BATCH], actor)
    return count


def _checked(kind: NumberKind, text: str) -> str:
    """A mistyped number would block nobody, and a hash cannot be proofread later."""
    number = cells.code(text)
    if kind == "id_number" and not identifiers.is_id_number(number):
        raise ValueError("is not an ID number, or fails its checksum")
    old = re.fullmatch(r"[0-9]{13}|[0-9]{15}", number)
    if kind == "code" and not (old or identifiers.is_credit_code(number)):
        raise ValueError("is not a credit code or registration number, or fails its checksum")
    return _usual(kind, number)


def _usual(kind: NumberKind, number: str) -> str:
    """The 15 digits of a first-generation card become the same person's 18."""
    if kind == "id_number" and re.fullmatch(r"[0-9]{15}", number):
        body = f"{number[:6]}19{number[6:]}"
        return body + ric.calc_check_digit(f"{body}0")
    return number


def _checked_tokens(tokens: Iterable[str]) -> list[str]:
    listed = list(tokens)
    if not all(re.fullmatch("[0-9a-f]{32}", each) for each in listed):
        raise InputError("a case's id has 32 characters, as in the `id` of its assessment")
    return listed
