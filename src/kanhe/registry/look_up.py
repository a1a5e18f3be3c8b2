"""Finding the registry's rows for the licences of one submission."""

import functools
import logging
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from kanhe.documents.document import Document, Field
from kanhe.documents.values.identifiers import is_credit_code
from kanhe.registry.businesses import Business, Registry, RegistryUnavailable, name_key, standing

_log = logging.getLogger(__name__)
_DISTINCTIVE = 6
"""A shorter name, such as a sole trader's 小卖部, may belong to many businesses."""


class Listing(NamedTuple):
    """What the registry has for one licence."""

    found: Literal["by_code", "by_name", "under_another_code", "nothing", "no_answer"]
    businesses: Sequence[Business] = ()
    """Several, if the registry repeats the business."""


Listings = dict[int, Listing]
"""By the licence's position among the submission's documents."""


def look_up(registry: Registry, documents: Sequence[Document]) -> Listings:
    """Look up the business licences or, if there are none, the food licences.

    A food licence beside a business licence is compared with that licence instead.
    """
    kinds = {each.kind for each in documents}
    kind = "business_licence" if "business_licence" in kinds else "food_licence"
    licences = {number: each for number, each in enumerate(documents) if each.kind == kind}
    listings = dict.fromkeys(licences, Listing("no_answer"))
    with_code, with_name = functools.cache(registry.with_code), functools.cache(registry.with_name)
    try:  # After one failure, do not wait again for each further licence.
        for number, licence in licences.items():
            listings[number] = _listing(licence, with_code, with_name)
    except RegistryUnavailable as error:
        _log.warning("the registry gave no answer: %s", error)
    return listings


def code_of(licence: Document) -> Field | None:
    return licence.legible("credit_code") or licence.legible("registration_number")


def _listing(
    licence: Document,
    with_code: Callable[[str], list[Business]],
    with_name: Callable[[str], list[Business]],
) -> Listing:
    code, name = code_of(licence), licence.legible("name")
    if code and (found := with_code(code.value)):
        return Listing("by_code", found)
    named = with_name(name.value) if name and len(name_key(name.value)) >= _DISTINCTIVE else []
    others = [
        row for row in named if code and any(_rules_out(each, code.value) for each in row.codes)
    ]
    # The name of a closed business is free for a new one.
    if holders := [each for each in others if standing(each.status) != "closed"]:
        return Listing("under_another_code", holders)
    found = [each for each in named if each not in others]
    return Listing("by_name", found) if found else Listing("nothing")


def _rules_out(listed: str, printed: str) -> bool:
    """Not if the two are of different eras, or the registry's has a typing error."""
    if len(listed) != len(printed):
        return False
    differing = sum(one != other for one, other in zip(listed, printed, strict=True))
    return len(listed) < 18 or is_credit_code(listed) or differing > 2
