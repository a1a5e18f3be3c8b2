"""The base model, which comes with kanhe, and the names that stand in place of a model file."""

import functools
import os
from pathlib import Path
from typing import Final

from kanhe.model.file import ModelFile

BASE: Final = "base"
NONE: Final = "none"
"""As text, these name the base model and no model. A file of such a name is "./base"."""
BASE_PATH = Path(__file__).with_name("base.kanhe")

ModelSource = str | os.PathLike[str]


@functools.cache
def base_model() -> ModelFile:
    return ModelFile.load(BASE_PATH)


def load_model(source: ModelSource) -> ModelFile:
    return base_model() if source == BASE else ModelFile.load(Path(source))


def is_base(model: ModelFile) -> bool:
    """Whether it is this kanhe's base model, or a calibrated copy of it."""
    return (model.card.calibrated_from or model.digest) == base_model().digest
