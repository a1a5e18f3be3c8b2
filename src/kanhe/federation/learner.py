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
    """What `Learner.gradient` returns for one batch.

    Args:
        vector: The gradient of the mean loss, as one flat float32 array.
        weight: That mean's denominator: the number of examples, or the sum of their weights.
        loss: The mean loss.

    Example:
        Gradient(np.zeros(10, np.float32), weight=32, loss=0.69)
    """

    vector: Vector
    """The gradient of the mean loss."""
    weight: float
    """That mean's denominator: the number of examples, or the sum of their weights."""
    loss: float


class Validation(NamedTuple):
    """What `Learner.validate` returns. A party with no held-out data returns `Validation()`.

    Args:
        weight: The denominator of the mean loss, usually the number of held-out examples.
        loss: The mean loss on the held-out data.
        statistics: Counts to add up across parties in the closing round, such as a histogram. There
            must be as many as `describe_model` was told.

    Example:
        Validation(weight=200, loss=0.31)
    """

    weight: float = 0.0
    loss: float = 0.0
    statistics: Sequence[float] = ()
    """Counts to add up across parties in the closing round, such as a histogram."""


@dataclass(frozen=True)
class Outcome:
    """The result of training: the final weights and how they came about. Every party's is equal."""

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
    """The interface through which a federation trains a model, seen as one flat float32 vector.

    `kanhe.TorchLearner` implements it for a torch module. For differential privacy, also implement
    `kanhe.federation.privacy.mechanism.PrivateLearner`.

    Example:
        class Mean:  # Learns the mean of the parties' numbers.
            model = describe_model("mean", {"mean": [1]}, np.zeros(1, np.float32))

            def __init__(self, numbers):
                self.numbers = np.array(numbers, np.float32)

            def initial_weights(self):
                return np.zeros(1, np.float32)

            def gradient(self, weights, step):
                errors = weights - self.numbers
                return Gradient(2 * errors.mean(keepdims=True), len(errors), (errors**2).mean())

            def validate(self, weights):
                return Validation()

            def export(self, outcome):
                return outcome.weights.tobytes()
    """

    @property
    def model(self) -> Model:
        """The model's description, from `describe_model`. It must match the job's."""

    def initial_weights(self) -> Vector:
        """The weights that training starts from. They must be the same at every party."""

    def gradient(self, weights: Vector, step: int) -> Gradient:
        """Compute the gradient on one batch of this party's data.

        The result must depend on the arguments alone, because a step is computed again after a
        crash.

        Args:
            weights: The current weights.
            step: The number of the step, from 0. Use it to choose the batch.
        """

    def validate(self, weights: Vector) -> Validation:
        """Measure the loss on this party's held-out data.

        Args:
            weights: The weights to measure.
        """

    def export(self, outcome: Outcome) -> bytes:
        """Return the model file. Parties sign its digest, so all must produce the same bytes.

        Args:
            outcome: The result of training, with the final weights.
        """


def describe_model(
    name: str,
    shapes: Mapping[str, Sequence[int]],
    initial_weights: Vector,
    *,
    statistics: int = 0,
    settings: Mapping[str, str | int | float] | None = None,
) -> Model:
    """Describe a model for a `Plan`, so that each party can check that it has the same one.

    Args:
        name: The model's name.
        shapes: The name and shape of each tensor, in their order in the flat vector.
        initial_weights: The flat float32 vector that training starts from.
        statistics: How many counts `Validation.statistics` holds.
        settings: Other values that must be the same at every party.

    Example:
        model = describe_model("linear", {"weight": [9], "bias": [1]}, np.zeros(10, np.float32))
    """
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
