"""The defaults for training kanhe's own model."""

import msgspec

from kanhe._base.errors import UsageError
from kanhe.protocol.job import Aggregation, Optimiser, Plan
from kanhe.training.config.settings import Settings

MODEL_NAME = "kanhe-tfn"
DEFAULT_OPTIMISER = Optimiser(learning_rate=0.015, epsilon=1e-6, weight_decay=0.3, warmup_rounds=20)
# Strong decay undoes the drift from noise, so a weak signal leaves the scores as they were.
PRIVATE_OPTIMISER = msgspec.structs.replace(
    DEFAULT_OPTIMISER, learning_rate=0.004, weight_decay=3.0
)
DETECTOR_LEARNING_RATE, DETECTOR_WEIGHT_DECAY = 0.0007, 0.0

_FUSION_ROUNDS = 300
_DETECTOR_ROUNDS, _DETECTOR_ROUNDS_A_FILE = 2400, 2
_SYNTHETIC_DETECTOR_ROUNDS = 70  # Synthetic forms vary little, so few rounds are enough.
_CLIP_NORM = 100.0  # Far above any healthy gradient of this model.


def stage_lengths(
    rounds: int | None, detector: int | None, files: int | None, *, synthetic: bool, private: bool
) -> tuple[int, int]:
    """The edit detector's rounds, and all rounds."""
    if detector is None:
        usual = _SYNTHETIC_DETECTOR_ROUNDS if synthetic else _DETECTOR_ROUNDS
        # With differential privacy, the noise on so many parameters hides the gradient, except on
        # the largest platforms.
        detector = 0 if private else min(usual, _DETECTOR_ROUNDS_A_FILE * (files or usual))
        if rounds is not None and detector:
            detector = rounds - min(_FUSION_ROUNDS, (rounds + 1) // 2)
    rounds = detector + _FUSION_ROUNDS if rounds is None else rounds
    if detector >= rounds > 0:
        raise UsageError(f"the detector's {detector} rounds leave none of {rounds} for the fusion")
    return detector, rounds


def aggregation_for(protection: str, wanted: Aggregation | None, plan: Plan) -> Aggregation:
    """Fill in defaults that limit one party's effect on a round, where the options allow it."""
    wanted = wanted or Aggregation()
    if wanted.method == "multi_krum" and not wanted.clip_norm:  # It works best on directions.
        return msgspec.structs.replace(wanted, normalise=True)
    if wanted.method != "mean" or (plan.privacy and protection != "masked"):
        return wanted
    return msgspec.structs.replace(
        wanted,
        clip_norm=wanted.clip_norm or _CLIP_NORM,
        max_weight=wanted.max_weight or Settings.of(plan).batch_size,
    )
