"""Which submissions to hold out: the latest. Related submissions stay on the same side."""

import datetime
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from kanhe.features.pipeline.extracted import ExtractedSubmission

_HELD_OUT_PERCENT = 15
_FEWEST_TO_SPLIT = 20
_NEAR_BITS = 24


class SplitKeys(NamedTuple):
    """What ties a submission to others."""

    merchant: str
    date: datetime.date | None
    marks: tuple[str, ...]
    """Its files' content keys, and the numbers that identify its documents."""
    pictures: tuple[bytes, ...]
    """Picture hashes, only of documents with no such number: all forms of a template hash alike."""


def split_keys_of(extracted: ExtractedSubmission) -> SplitKeys:
    marks, pictures = [document.key for document in extracted.documents], []
    for transcript in (document.transcript for document in extracted.documents):
        marks += (numbers := transcript.document.numbers).values()
        if not numbers and transcript.document.kind != "id_card_back":
            pictures.append(transcript.picture_hash)
    submission = extracted.submission
    merchant = submission.merchant or submission.id
    return SplitKeys(merchant, submission.submitted_at, tuple(marks), tuple(pictures))


def held_out(split_keys: Sequence[SplitKeys], *, private: bool) -> list[bool]:
    if private:  # What happens to one merchant must not depend on any other.
        return [_stable_hash(each.merchant) % 100 < _HELD_OUT_PERCENT for each in split_keys]
    apart, room = [False] * len(split_keys), len(split_keys) * _HELD_OUT_PERCENT / 100
    if len(split_keys) < _FEWEST_TO_SPLIT:
        return apart

    def first_seen(group: set[int]) -> tuple[datetime.date, int]:
        return min(
            (split_keys[i].date or datetime.date.min, _stable_hash(split_keys[i].merchant))
            for i in group
        )

    for group in sorted(_groups(split_keys), key=first_seen, reverse=True):
        if len(group) < 2 * room:  # One very large merchant would be all that was measured.
            room -= len(group)
            for index in group:
                apart[index] = True
    return apart


def _groups(split_keys: Sequence[SplitKeys]) -> list[set[int]]:
    """Groups of submissions that share a merchant, a file, a number or a similar picture."""
    groups = DisjointSet(range(len(split_keys)))
    first: dict[object, int] = {}
    for index, each in enumerate(split_keys):
        for mark in ((each.merchant,), *each.marks, *each.pictures):
            groups.merge(index, first.setdefault(mark, index))
    for one, other in _near_pairs([mark for mark in first if isinstance(mark, bytes)]):
        groups.merge(first[one], first[other])
    subsets: list[set[int]] = groups.subsets()
    return subsets


def _near_pairs(hashes: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Pairs of hashes that differ in at most `_NEAR_BITS` bits.

    To save time, only hashes that share one of their 16-bit words are compared. Near hashes almost
    always do.
    """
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


def _stable_hash(merchant: str) -> int:
    return int.from_bytes(hashlib.sha256(merchant.encode()).digest()[:8])
