"""The model file: safetensors, with a JSON card in its header. Reading it needs no torch."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from kanhe._base.errors import InputError
from kanhe._base.files import read_file
from kanhe._base.formats import decode_stored
from kanhe.features import FEATURE_VERSION
from kanhe.model.calibration import Calibration
from kanhe.model.migration import MIGRATIONS
from kanhe.protocol.job import Plan

_MAX_BYTES = 2 << 30


class Federated(msgspec.Struct, frozen=True):
    job: str
    """The job's hash."""
    head: str
    """The hash of its last receipt."""
    parties: tuple[str, ...]
    protection: str


class Pretraining(msgspec.Struct, frozen=True):
    """What the base model saw. A model that was trained from it has no copy of this."""

    rendered_pages: int
    scanned_pages: int
    """With repeats: each scan was seen many times, with other edits."""
    sources: tuple[str, ...]
    calibration: str
    """How its threshold and its risk were set."""


class Card(msgspec.Struct, frozen=True):
    format: Literal[1]
    feature_version: int
    calibration: Calibration
    synthetic: bool
    """Whether any of the training data was synthetic."""
    plan: Plan
    stop_reason: str
    rounds: int
    training_loss: tuple[float, ...]
    """By round. With differential privacy no loss is known, and `plan` has epsilon and delta."""
    validation_loss: tuple[tuple[int, float], ...]
    """Pairs of the number of rounds done and the loss at that time."""
    federated: Federated | None
    """None if one platform trained it alone."""
    calibrated_from: str | None = None
    """If one platform has calibrated it for itself, the digest of the file that training wrote."""
    base: Pretraining | None = None


class _Header(msgspec.Struct, frozen=True):
    format: Literal[1]
    card: msgspec.Raw
    checksum: str


@dataclass(frozen=True)
class ModelFile:
    card: Card
    tensors: dict[str, np.ndarray]
    digest: str = ""
    """SHA-256 of the file that it was read from."""

    @property
    def detector_digest(self) -> str:
        return detector_digest(self.tensors)

    def to_bytes(self) -> bytes:
        card = msgspec.json.encode(self.card)
        header = _Header(1, msgspec.Raw(card), _checksum(card, self.tensors))
        # One key only: safetensors writes several in an order that changes from run to run.
        return safetensors.numpy.save(self.tensors, {"kanhe": msgspec.json.encode(header).decode()})

    @classmethod
    def load(cls, path: Path | str) -> Self:
        data = read_file(Path(path), "the model file", limit=_MAX_BYTES)
        return cls.parse(data, f"the model file {path}")

    @classmethod
    def parse(cls, data: bytes, what: str) -> Self:
        try:
            tensors = safetensors.numpy.load(data)
            listing = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
            header = decode_stored(listing["__metadata__"]["kanhe"].encode(), _Header, what)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(f"{what} is damaged, or is not a kanhe model") from None
        if header.checksum != _checksum(bytes(header.card), tensors):
            raise InputError(f"{what} is damaged: its content does not match its checksum")
        card = decode_stored(bytes(header.card), Card, what)
        while migration := MIGRATIONS.get(card.feature_version):
            try:
                tensors = migration(tensors)
            except (KeyError, IndexError, ValueError):
                raise InputError(f"{what} is damaged: its tensors do not fit its version") from None
            card = msgspec.structs.replace(card, feature_version=card.feature_version + 1)
        if card.feature_version != FEATURE_VERSION:
            raise InputError(
                f"{what} needs feature version {card.feature_version}, "
                f"and this kanhe has version {FEATURE_VERSION}"
            )
        return cls(card, tensors, hashlib.sha256(data).hexdigest())


def detector_digest(tensors: dict[str, np.ndarray]) -> str:
    """A hash of the edit detector's weights. It names the caches of the detector's scores."""
    return _checksum(b"", {k: v for k, v in tensors.items() if k.startswith("detector.")})[:32]


def _checksum(card: bytes, tensors: dict[str, np.ndarray]) -> str:
    checksum = hashlib.sha256(card)
    for name, tensor in sorted(tensors.items()):
        checksum.update(f"{name}{tensor.dtype.str}{tensor.shape}".encode() + tensor.tobytes())
    return checksum.hexdigest()
