"""Which submissions to hold out: the latest, with all that belongs to them on the same side."""

import datetime
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from kanhe.features.pipeline.extractor import Case

_HELD_OUT_PERCENT = 15
_FEWEST_TO_SPLIT = 20
_NEAR_BITS = 24


class Kin(NamedTuple):
    """What ties a submission to others."""

    merchant: str
    date: datetime.date | None
    marks: tuple[str, ...]
    """Its files' content, and the numbers that identify its documents."""
    pictures: tuple[bytes, ...]
    """Hashes of the documents that have no such number. Forms of one template hash alike."""


def kin_of(case: Case) -> Kin:
    marks, pictures = [item.key for item in case.items], []
    for transcript in (item.transcript for item in case.items):
        marks += (numbers := transcript.document.numbers).values()
        if not numbers and transcript.document.kind != "id_card_back":
            pictures.append(transcript.picture_hash)
    submission = case.submission
    merchant = submission.merchant or submission.id
    return Kin(merchant, submission.submitted_at, tuple(marks), tuple(pictures))


def held_out(kin: Sequence[Kin], *, private: bool) -> list[bool]:
    if private:  # What happens to one merchant must not depend on any other.
        return [_lot(each.merchant) % 100 < _HELD_OUT_PERCENT for each in kin]
    apart, room = [False] * len(kin), len(kin) * _HELD_OUT_PERCENT / 100
    if len(kin) < _FEWEST_TO_SPLIT:
        return apart

    def first_seen(family: set[int]) -> tuple[datetime.date, int]:
        return min((kin[i].date or datetime.date.min, _lot(kin[i].merchant)) for i in family)

    for family in sorted(_families(kin), key=first_seen, reverse=True):
        if len(family) < 2 * room:  # One very large merchant would be all that was measured.
            room -= len(family)
            for index in family:
                apart[index] = True
    return apart


def _families(kin: Sequence[Kin]) -> list[set[int]]:
    families = DisjointSet(range(len(kin)))
    first: dict[object, int] = {}
    for index, each in enumerate(kin):
        for mark in ((each.merchant,), *each.marks, *each.pictures):
            families.merge(index, first.setdefault(mark, index))
    for one, other in _near_pairs([mark for mark in first if isinstance(mark, bytes)]):
        families.merge(first[one], first[other])
    subsets: list[set[int]] = families.subsets()
    return subsets


def _near_pairs(hashes: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Only hashes that agree in some 16 bits are compared, as near ones almost surely do."""
    words = np.frombuffer(b"".join(hashes), np.uint16).reshape(len(hashes), 16)
    for band in words.T:
        buckets = defaultdict(list)
        for index, word in enumerate(band.tolist()):
            buckets[word].append(index)
        for members in (np.array(each) for each in buckets.values() if len(each) > 1):
            for place, index in enumerate(members[1:], 1):
                distances = np.bitwise_count(words[members[:place]] ^ words[index]).sum(1)
                for other in members[:place][distances <= _NEAR_BITS]:
                    yield hashes[index], hashes[other]


def _lot(merchant: str) -> int:
    return int.from_bytes(hashlib.sha256(merchant.encode()).digest()[:8])
