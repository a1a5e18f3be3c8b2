"""What the federation needs from a model, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from kanhe._base.errors import KanheError
from kanhe.protocol.encoding import digest
from kanhe.protocol.job import Job, Model, Plan
from kanhe.protocol.receipts import Tally
from kanhe.protocol.vectors import Vector, vector_digest


class Gradient(NamedTuple):
    vector: Vector
    """The gradient of the mean loss."""
    weight: float
    """That mean's denominator: the number of examples, or the sum of their weights."""
    loss: float


class Validation(NamedTuple):
    weight: float = 0.0
    loss: float = 0.0
    statistics: Sequence[float] = ()
    """Counts to add up across parties in the closing round, such as a histogram."""


@dataclass(frozen=True)
class Outcome:
    """The end of training. It is the same at every party."""

    plan: Plan
    weights: Vector
    history: Sequence[Tally]
    """The sums of each training round."""
    closing: Tally
    """The sums that measure the final weights."""
    stop_reason: str
    job: Job | None = None
    head: bytes = b""
    """The hash of the last receipt."""


class Learner(Protocol):
    @property
    def model(self) -> Model: ...

    def initial_weights(self) -> Vector: ...

    def gradient(self, weights: Vector, step: int) -> Gradient:
        """Must depend on its arguments alone: after a crash, a step is computed again."""

    def validate(self, weights: Vector) -> Validation: ...

    def export(self, outcome: Outcome) -> bytes:
        """The model file. Parties sign its digest, so all must produce the same bytes."""


def describe_model(
    name: str,
    shapes: Mapping[str, Sequence[int]],
    initial_weights: Vector,
    *,
    statistics: int = 0,
    settings: Mapping[str, str | int | float] | None = None,
) -> Model:
    layout = digest("layout", [(tensor, list(shape)) for tensor, shape in shapes.items()])
    start = vector_digest(initial_weights)
    return Model(
        name, len(initial_weights), layout.hex(), start.hex(), statistics, dict(settings or {})
    )


def check_model(ours: Model, theirs: Model) -> None:
    """Raise, naming each way in which this machine's model is not the job's."""
    pairs: dict[str, tuple[object, object]] = {"model": (ours.name, theirs.name)}
    for key in sorted(ours.settings.keys() | theirs.settings.keys()):
        pairs[key] = (ours.settings.get(key), theirs.settings.get(key))
    pairs["number of parameters"] = (ours.parameters, theirs.parameters)
    pairs["digest of the tensor shapes"] = (ours.layout, theirs.layout)
    pairs["digest of the initial weights"] = (ours.start, theirs.start)
    pairs["number of statistics"] = (ours.statistics, theirs.statistics)
    differences = [
        f"the {what} is {here!s:.16} here and {there!s:.16} in the job"
        for what, (here, there) in pairs.items()
        if here != there
    ]
    if differences:
        raise KanheError(f"this machine's model is not the job's: {'; '.join(differences)}")
