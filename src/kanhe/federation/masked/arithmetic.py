"""Masking and unmasking. Vectors are fixed-point modulo 2^32, and tallies modulo 2^128.

Each pair of parties shares a random mask, which one adds and the other subtracts, so the masks
cancel in the sum. The first party also adds a pad that only the parties know, which hides the sum
from the coordinator.

Two linear checksums, one of the vector and one of the tally, travel masked with the tally. The
coordinator does not know their coefficients. They are wider than the numbers that they cover, so a
change that it makes to the sum goes undetected with probability at most 2^-32 (Cramer et al. 2018,
SPDZ2k).
"""

import operator
from collections.abc import Iterable, Sequence

import numpy as np

from kanhe._base.errors import KanheError, ProtocolError
from kanhe.federation.keystream import Keystream
from kanhe.protocol.job import Job
from kanhe.protocol.receipts import Tally
from kanhe.protocol.vectors import Vector, blocks, clip_factor

_SLOT_BYTES, _SLOT_MODULUS = 16, 1 << 128
_TALLY_SCALE, _LARGEST_TALLY = 1 << 32, 1e15
_FIXED_SLOTS = 7  # The tally's four numbers, the capped weight, and the two checksums.


def tally_size(job: Job, closing: bool) -> int:
    return _SLOT_BYTES * (_FIXED_SLOTS + job.plan.model.statistics * closing)


def add_tallies(tallies: Iterable[bytes]) -> bytes:
    return _packed(map(sum, zip(*map(_slots, tallies), strict=True)))


class Masks:
    """The masks of one epoch. `pairs` gives the sign and secret shared with each other party."""

    def __init__(
        self, job: Job, epoch: bytes, group: bytes, pairs: Sequence[tuple[int, bytes]] = ()
    ) -> None:
        self._job, self._epoch, self._group, self._pairs = job, epoch, group, pairs
        rules, coefficients = job.aggregation, Keystream(group, "checksum", job.hash, epoch)
        assert rules.clip_norm and rules.max_weight
        self._clip, self._max_weight = rules.clip_norm, rules.max_weight
        # No coordinate exceeds the clipped length, so the parties' sum stays within 2^30.
        self._scale = 2.0**30 / (len(job.parties) * rules.max_weight * rules.clip_norm)
        self._vector_key = coefficients.words(job.plan.model.parameters, np.uint64)
        self._tally_key = coefficients.integers(
            _FIXED_SLOTS + job.plan.model.statistics, _SLOT_BYTES
        )

    def mask(
        self, number: int, state: bytes, vector: Vector, tally: Tally, *, pads: bool
    ) -> tuple[bytes, memoryview]:
        """Return the masked tally and vector for round `number`. Only the first party `pads`.

        The vector is clipped, multiplied by the party's capped weight, and rounded to fixed point.
        Integers are needed because masks would not cancel exactly in floating point.
        """
        # With the group's secret mixed in, an outsider must break X-Wing as well as X25519.
        streams = [
            (sign, self._stream(secret + self._group, "mask", number, state))
            for sign, secret in self._pairs
        ]
        streams += [(1, self._stream(self._group, "pad", number, state))] * pads
        weight = min(tally.weight, self._max_weight)
        numbers = (
            tally.weight,
            tally.loss,
            tally.validation_weight,
            tally.validation_loss,
            weight,
            *tally.statistics,
        )
        factor = np.float32(self._scale * weight * self._shrink(vector, numbers))
        masked, checksum = np.empty(len(vector), np.uint32), 0
        for block in blocks(len(vector)):
            fixed = np.rint(vector[block] * factor).astype(np.int32)
            checksum += self._checksum(fixed, block)
            words = fixed.view(np.uint32)
            for sign, stream in streams:
                (np.add if sign > 0 else np.subtract)(
                    words, stream.words(len(words), np.uint32), out=words
                )
            masked[block] = words
        slots = [round(each * _TALLY_SCALE) for each in numbers]
        slots = [checksum, sum(map(operator.mul, slots, self._tally_key)), *slots]
        for sign, stream in streams:
            masks = stream.integers(len(slots), _SLOT_BYTES)
            slots = [slot + sign * mask for slot, mask in zip(slots, masks, strict=True)]
        return _packed(slots), masked.view(np.uint8).data

    def unmask(self, number: int, state: bytes, masked_tally: bytes, data: memoryview) -> Tally:
        """Remove the pad from the sum, verify both checksums, and return the summed tally.

        `data` is changed in place into the update: the weighted mean of the vectors, as float32.
        """
        pad, words, checksum = (
            self._stream(self._group, "pad", number, state),
            np.frombuffer(data, np.uint32),
            0,
        )
        if len(masked_tally) != tally_size(self._job, closing=not len(words)):
            raise ProtocolError(f"the masked sum of round {number} is misshapen")
        for block in blocks(len(words)):
            words[block] -= pad.words(len(words[block]), np.uint32)
            checksum += self._checksum(words[block].view(np.int32), block)
        slots, half = _slots(masked_tally), _SLOT_MODULUS // 2
        pads = pad.integers(len(slots), _SLOT_BYTES)
        # Subtract the pad, and read each slot as a signed 128-bit number.
        vector_sum, tally_sum, *sums = (
            (a - b + half) % _SLOT_MODULUS - half for a, b in zip(slots, pads, strict=True)
        )
        wrong = (
            (vector_sum - checksum) % 2**64,
            (tally_sum - sum(map(operator.mul, sums, self._tally_key))) % _SLOT_MODULUS,
        )
        # Honest sums are below 2^92. The limit keeps the checksum wider than what it covers.
        if any(wrong) or any(abs(each) >> 92 for each in sums):
            raise ProtocolError(
                f"the sum of round {number} was altered: it fails the parties' checksum"
            )
        weight, loss, validation_weight, validation_loss, capped, *statistics = (
            each / _TALLY_SCALE for each in sums
        )
        factor = np.float32(1 / (self._scale * capped) if capped > 0 else 0)
        for block in blocks(len(words)):
            words[block].view(np.float32)[:] = (
                words[block].view(np.int32).astype(np.float32) * factor
            )
        return Tally(weight, loss, validation_weight, validation_loss, tuple(statistics))

    def _shrink(self, vector: Vector, numbers: Sequence[float]) -> float:
        """The factor that clips `vector`. Raises if a number is not finite or is out of range."""
        largest = float(np.maximum(vector.max(initial=0), -vector.min(initial=0)))
        if not all(abs(each) <= _LARGEST_TALLY for each in (largest, *numbers)) or numbers[0] < 0:
            raise KanheError("this party's gradient or loss is not finite; training has diverged")
        if self._job.plan.privacy is None:
            return clip_factor(vector, self._clip)
        if largest > self._clip:  # Scaling it down would scale down the noise that others rely on.
            raise KanheError(
                "the noisy gradient does not fit; raise the job's aggregation.clip_norm"
            )
        return 1.0

    def _checksum(self, fixed: np.ndarray, block: slice) -> int:
        """The dot product with the secret coefficients, modulo 2^64. Being linear, it adds up."""
        return int(np.dot(fixed.astype(np.int64).view(np.uint64), self._vector_key[block]))

    def _stream(self, secret: bytes, purpose: str, number: int, state: bytes) -> Keystream:
        return Keystream(secret, purpose, self._job.hash, self._epoch, number, state)


def _slots(tally: bytes) -> list[int]:
    return [
        int.from_bytes(tally[start : start + _SLOT_BYTES])
        for start in range(0, len(tally), _SLOT_BYTES)
    ]


def _packed(slots: Iterable[int]) -> bytes:
    return b"".join((slot % _SLOT_MODULUS).to_bytes(_SLOT_BYTES) for slot in slots)
