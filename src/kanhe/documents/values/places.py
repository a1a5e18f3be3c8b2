"""China's provinces, cities and counties, past and present, by their codes (GB/T 2260)."""

import functools
import re
from collections import defaultdict

from stdnum import numdb

_ENDING = re.compile("(?<=..)(?:省|市|县|区|旗|盟|地区|新区)$")
ZONE = re.compile("(?:开发|保税|试验|示范|园|高新|管理|新|港)区$")
"""Zones have offices of their own, and no codes."""
_LONGEST = 12


def provinces_of(text: str) -> frozenset[int]:
    """The provinces that have the place with which `text` begins. Empty if it begins with none."""
    return _places().get(leading_place(text), frozenset())


def leading_place(text: str) -> str:
    return next((text[:n] for n in range(_LONGEST, 1, -1) if text[:n] in _places()), "")


def corrected(text: str) -> str | None:
    """`text` as real places, one inside the other, with one character corrected if need be."""
    if ZONE.search(text):
        return text if provinces_of(text) or provinces_of(f"{text[:2]}市") else None
    first = leading_place(text) or leading_place(f"{text}市")
    if not first or len(text) <= len(first):
        return first or None
    rest, provinces = text[len(first) :], provinces_of(first)
    inside = [name for name, each in _places().items() if each & provinces]
    if any(rest in (name, _ENDING.sub("", name)) for name in inside):
        return text
    if (more := corrected(rest)) and provinces_of(more) & provinces:
        return first + more
    near = [
        name
        for name in inside
        if len(name) == len(rest) > 2 and sum(map(str.__ne__, name, rest)) == 1
    ]
    return first + near[0] if len(near) == 1 else None


def names_of(region: str) -> set[str]:
    """The short names of the province, the city and the county that six digits stand for."""
    found = set()
    for digits in (f"{region[:2]}0000", f"{region[:4]}00", region):
        for _, properties in numdb.get("cn/loc").info(digits):
            found |= {_ENDING.sub("", name) for name in _names(properties.get("county", ""))}
    return found


@functools.cache
def _places() -> dict[str, frozenset[int]]:
    places: dict[str, set[int]] = defaultdict(set)
    for _, province, _, properties, counties in numdb.get("cn/loc").prefixes:
        names = [properties["province"]]
        names += [name for county in counties for name in _names(county[3]["county"])]
        for name in names:
            places[name].add(int(province))
    return {name: frozenset(provinces) for name, provinces in places.items()}


def _names(entry: str) -> list[str]:
    return [
        re.sub(r"\[.*\]", "", each) for each in entry.split(",") if each and "市辖区" not in each
    ]
