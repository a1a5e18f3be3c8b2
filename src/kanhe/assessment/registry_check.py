"""Comparing each licence with what the registry says about its business."""

import re
from collections.abc import Iterator, Sequence

from kanhe.assessment import reasons, rules
from kanhe.assessment.builder import PlatformFindings
from kanhe.documents import reasons as document_reasons
from kanhe.documents import rules as document_rules
from kanhe.documents.document import Document, Field
from kanhe.documents.findings import RawFinding, Skipped
from kanhe.documents.values.identifiers import is_credit_code
from kanhe.documents.values.names import NameMatch, name_match, typed
from kanhe.registry.businesses import Business, standing
from kanhe.registry.look_up import Listing, Listings, code_of

_Results = Iterator[RawFinding | Skipped]
_MISMATCHES = {
    "name": rules.REGISTRY_NAME_MISMATCH,
    "representative": rules.REGISTRY_REPRESENTATIVE_MISMATCH,
    "established": rules.REGISTRY_ESTABLISHED_MISMATCH,
}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MASKED = re.compile("[*＊?？\ufffd]")


def check_registry(
    documents: Sequence[Document], listings: Listings | None, *, complete: bool
) -> PlatformFindings:
    """`listings` is None if there is no registry. With `complete`, absence is a finding."""
    if listings is None:
        return PlatformFindings()
    by_document: list[list[RawFinding]] = [[] for _ in documents]
    unchecked = [] if listings else [document_reasons.NO_LICENCE("registry")]
    for number, listing in listings.items():
        for result in _check(documents[number], listing, complete):
            if isinstance(result, RawFinding):
                by_document[number].append(result)
            elif result not in unchecked:
                unchecked.append(result)
    return PlatformFindings(by_document, unchecked)


def _check(licence: Document, listing: Listing, complete: bool) -> _Results:
    code, businesses = code_of(licence), listing.businesses
    # A misread code is in no registry, so only one that can be relied on accuses.
    sure = code if code and (code.certain or is_credit_code(code.value)) else None
    if listing.found == "no_answer":
        yield reasons.NO_ANSWER("registry")
    elif listing.found == "by_code":
        yield from _compare(licence, businesses)
    elif listing.found == "by_name":
        yield (reasons.FOUND_BY_NAME if sure else reasons.NO_CODE)("registry")
        yield from _compare(licence, businesses)
    elif not sure:
        yield reasons.NO_CODE("registry")
    elif listing.found == "under_another_code":
        listed = (each for row in businesses for each in row.codes if len(each) == len(sure.value))
        yield rules.REGISTRY_CODE_MISMATCH(sure.box, next(listed))
    elif not licence.legible("credit_code"):  # Even a complete registry may lack old numbers.
        yield reasons.NO_CODE("registry")
    else:
        yield rules.REGISTRY_CODE_UNKNOWN(sure.box) if complete else reasons.NOT_LISTED("registry")


def _compare(licence: Document, businesses: Sequence[Business]) -> _Results:
    for name in _MISMATCHES:
        if name != "established" or licence.kind == "business_licence":
            listed = dict.fromkeys(filter(None, (getattr(each, name) for each in businesses)))
            yield from _compare_field(name, licence.fields.get(name), list(listed))
    statuses = {standing(each.status): each.status for each in businesses if each.status}
    if "closed" in statuses:
        found_by = code_of(licence) or licence.fields["name"]
        yield rules.REGISTRY_STATUS_CLOSED(found_by.box, statuses["closed"])
    elif "unknown" in statuses:
        yield reasons.UNKNOWN_STATUS("registry_status")


def _compare_field(name: str, read: Field | None, listed: Sequence[str]) -> _Results:
    """If the registry repeats a business with other values, no row wins by its position."""
    check, is_date = f"registry_{name}", name == "established"
    usable = [each for each in listed if (_DATE.fullmatch(each) if is_date else _is_whole(each))]
    if not usable:
        if any(each.strip("*＊") for each in listed):  # A sole trader with no name is ***.
            yield reasons.UNUSABLE_VALUE(check)
        return
    if not read:
        yield reasons.FIELD_UNREADABLE(check)
        return
    results = {
        _date_match(read, each) if is_date else name_match(read, typed(each)) for each in usable
    }
    if results == {"different"}:
        yield _MISMATCHES[name](read.box, usable[-1])
    elif "different" in results:
        yield reasons.ROWS_DISAGREE(check)
    elif "unknown" in results:
        yield reasons.FIELD_UNREADABLE(check)
    elif "incomparable" in results:
        yield reasons.OTHER_SCRIPT(check)
    elif "close" in results:
        yield document_rules.NAME_CLOSE(read.box, check)


def _is_whole(name: str) -> bool:
    """Extracts often hide a part of a person's name, or lose a rare character."""
    return not _MASKED.search(name)


def _date_match(read: Field, listed: str) -> NameMatch:
    return "same" if read.value == listed else "different" if read.certain else "unknown"
