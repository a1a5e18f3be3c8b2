"""The job: everything that the parties approve, by its hash, before training starts."""

from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta

from kanhe._base.errors import ProtocolError
from kanhe.protocol.encoding import Record, digest, stated
from kanhe.protocol.keys import PublicKeys

MAX_PARTIES = 256

Name = Annotated[str, Meta(pattern=r"^\w([\w .-]*\w)?\Z", max_length=64)]
Hex = Annotated[str, Meta(pattern=r"^[0-9a-f:]+\Z", max_length=512)]
Count = Annotated[int, Meta(ge=1, le=10**9)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, Meta(ge=0, le=1e12)]
Decay = Annotated[float, Meta(ge=0, lt=1)]


class Member(Record, frozen=True):
    name: Name
    keys: PublicKeys


class Model(Record, frozen=True):
    """Says which model is trained. The federation itself sees only a flat vector."""

    name: Name
    parameters: Count
    layout: Hex
    """Digest of the names and shapes of the tensors in the vector."""
    start: Hex
    """Digest of the initial weights."""
    statistics: Annotated[int, Meta(ge=0, le=4096)] = 0
    """How many validation counts the parties add up in the closing round."""
    settings: dict[Name, Name | Annotated[int, Meta(ge=0, le=2**53)] | float] = {}  # noqa: RUF012 (msgspec copies it)


class Optimiser(Record, frozen=True):
    method: Literal["adam", "sgd"] = "adam"
    learning_rate: Positive = 0.003
    momentum: Decay = 0.9
    variance_decay: Decay = 0.99
    epsilon: Positive = 1e-4
    weight_decay: NonNegative = 0.0
    schedule: Literal["constant", "linear"] = "linear"
    warmup_rounds: Annotated[int, Meta(ge=0, le=10**9)] = 0
    local_steps: Count = 1
    local_learning_rate: Positive = 0.05
    proximal: NonNegative = 0.0


class Stop(Record, frozen=True):
    max_rounds: Count = 200
    target_loss: NonNegative | None = None
    patience: Count | None = None
    min_improvement: NonNegative = 1e-4
    validate_every: Count = 10


class Plan(Record, frozen=True):
    """The part of a job that also applies to a platform training alone."""

    model: Model
    optimiser: Optimiser = Optimiser()
    stop: Stop = Stop()


class Aggregation(Record, frozen=True):
    clip_norm: Positive | None = None
    max_weight: Positive | None = None
    wire: Literal["float32", "bfloat16"] = "float32"


class Timing(Record, frozen=True):
    round_deadline: Annotated[float, Meta(gt=0, le=1e7)] = 600.0
    give_up_after: Annotated[float, Meta(gt=0, le=1e7)] = 86400.0


class Job(Record, frozen=True, dict=True):
    format: Literal[1]
    id: Hex
    address: Annotated[str, Meta(pattern=r"^[\w.:\[\]-]+:[0-9]{1,5}\Z", max_length=300)]
    coordinator: Member
    parties: Annotated[tuple[Member, ...], Meta(max_length=MAX_PARTIES)]
    protection: Literal["simulated"]
    measurements: Annotated[tuple[Hex, ...], Meta(min_length=1, max_length=16)]
    plan: Plan
    quorum: Count | None = None
    aggregation: Aggregation = Aggregation()
    timing: Timing = Timing()

    def __post_init__(self) -> None:
        everyone, count = (self.coordinator, *self.parties), len(self.parties)
        if count < 2:
            raise ValueError("a federation needs at least two parties")
        if len({member.name.casefold() for member in everyone}) <= count:
            raise ValueError("two members have the same name")
        if len({member.keys.signing for member in everyone}) <= count:
            raise ValueError("two members have the same key")
        if self.quorum is None and count == 2:
            raise ValueError(
                "each of two parties can work out the other's gradient from the update; "
                "add a third party, or state a quorum of 2 to accept that"
            )
        # Any two quorums then share two parties, so one dishonest party cannot fork a round.
        smallest = (count + 3) // 2
        if not smallest <= self.needed <= count:
            raise ValueError(f"with {count} parties the quorum must be {smallest} to {count}")

    @cached_property
    def hash(self) -> bytes:
        return digest("job", stated(self))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(party.name for party in self.parties)

    @property
    def needed(self) -> int:
        return self.quorum or len(self.parties)

    @property
    def votes_needed(self) -> bool:
        """Where a round may leave parties out, its members must sign who is in it."""
        return self.needed < len(self.parties)

    def keys_of(self, name: str) -> PublicKeys:
        if name not in self.names:
            raise ProtocolError(f"{name!r} is not on the job's roster")
        return self.parties[self.names.index(name)].keys
