"""The defaults for training kanhe's own model."""

import msgspec

from kanhe.protocol.job import Aggregation, Optimiser, Stop

MODEL_NAME = "kanhe-tfn"
DEFAULT_ROUNDS = 200
DEFAULT_OPTIMISER = Optimiser(learning_rate=0.01, weight_decay=0.1, warmup_rounds=10)
DEFAULT_STOP = Stop(max_rounds=DEFAULT_ROUNDS)

_MASKED_CLIP_NORM, _MASKED_MAX_WEIGHT = 100.0, 256.0  # Far above any healthy batch of this model.


def aggregation_for(protection: str, wanted: Aggregation | None) -> Aggregation:
    """Masks need bounds, and Multi-Krum works best on this model's gradients normalised."""
    wanted = wanted or Aggregation()
    if wanted.method == "multi_krum" and not wanted.clip_norm:
        wanted = msgspec.structs.replace(wanted, normalise=True)
    if protection != "masked":
        return wanted
    clip_norm, max_weight = (
        wanted.clip_norm or _MASKED_CLIP_NORM,
        wanted.max_weight or _MASKED_MAX_WEIGHT,
    )
    return msgspec.structs.replace(wanted, clip_norm=clip_norm, max_weight=max_weight)
