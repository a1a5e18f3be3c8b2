"""The settings of kanhe's model. They are part of the job, so all parties use the same."""

from typing import Literal, Self

import msgspec

from kanhe._base.errors import InputError
from kanhe.features import FEATURE_VERSION
from kanhe.protocol.job import Count, Plan, Positive

Fusion = Literal["tensor", "low_rank", "concatenation"]


class Settings(msgspec.Struct, frozen=True):
    seed: int = 0
    pages: Count = 3
    """Pages in each step of the edit detector."""
    batch_size: Count = 48
    """Documents in each step of the fusion."""
    forged_weight: Positive = 1.0
    practice: Literal[0, 1] = 1
    fusion: Fusion = "tensor"
    feature_version: int = FEATURE_VERSION
    synthetic: int = 0
    base_model: str = ""
    """The digest of the base model's file, if training starts from it."""
    continues_from: str = ""
    """The digest of the file that training starts from, if that is another model."""

    @property
    def start_digest(self) -> str:
        return self.base_model or self.continues_from

    def for_job(self) -> dict[str, str | int | float]:
        return {name: each for name, each in msgspec.structs.asdict(self).items() if each != ""}

    @classmethod
    def of(cls, plan: Plan) -> Self:
        """The plan's settings, with the installed feature version so that a mismatch shows."""
        try:
            return msgspec.convert(plan.model.settings | {"feature_version": FEATURE_VERSION}, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"the job's model settings are not valid: {error}") from None
