"""The job: everything that the parties approve, by its hash, before training starts."""

import datetime
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta

from kanhe._base.errors import ProtocolError, SettingError
from kanhe._base.validation import check_fields
from kanhe.protocol.encoding import Record, digest, stated
from kanhe.protocol.keys import PublicKeys

MAX_PARTIES = 256

Name = Annotated[str, Meta(pattern=r"^\w([\w .-]*\w)?\Z", max_length=64)]
Word = Annotated[str, Meta(pattern=r"^\w[\w ./-]*\Z", max_length=128)]
Hex = Annotated[str, Meta(pattern=r"^[0-9a-f:]+\Z", max_length=512)]
Count = Annotated[int, Meta(ge=1, le=10**9)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, Meta(ge=0, le=1e12)]
Decay = Annotated[float, Meta(ge=0, lt=1)]


class Setting(Record, frozen=True):
    """Checked against its annotations when it is built in Python too."""

    def __post_init__(self) -> None:
        check_fields(self)


class Member(Record, frozen=True):
    name: Name
    keys: PublicKeys


class Model(Setting, frozen=True):
    """Says which model is trained. The federation itself sees only a flat vector."""

    name: Name
    parameters: Count
    layout: Hex
    """Digest of the names and shapes of the tensors in the vector."""
    start: Hex
    """Digest of the initial weights."""
    statistics: Annotated[int, Meta(ge=0, le=4096)] = 0
    """How many validation counts the parties add up in the closing round."""
    settings: dict[Name, Word | Annotated[int, Meta(ge=0, le=2**53)] | float] = {}  # noqa: RUF012 (msgspec copies it)


class Stage(Setting, frozen=True):
    """For so many rounds only the first `parameters` are trained, and after that only the rest."""

    parameters: Count
    rounds: Annotated[int, Meta(ge=0, le=10**9)]
    learning_rate: Positive
    weight_decay: NonNegative = 0.0


class Optimiser(Setting, frozen=True):
    """How every party applies a round's update. docs/jobs.md explains each setting."""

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
    first_stage: Stage | None = None

    @property
    def first_rounds(self) -> int:
        return self.first_stage.rounds if self.first_stage else 0


class Stop(Setting, frozen=True):
    """When training ends: at `max_rounds`, at `target_loss`, or when the loss stops improving."""

    max_rounds: Count = 200
    target_loss: NonNegative | None = None
    patience: Count | None = None
    min_improvement: NonNegative = 1e-4
    validate_every: Count = 10


class Privacy(Setting, frozen=True):
    """Differential privacy for each merchant. Each party checks these with an accountant."""

    epsilon: Positive
    delta: Annotated[float, Meta(gt=0, le=0.01)]
    sampling_rate: Annotated[float, Meta(gt=0, le=1)]
    clip_norm: Positive
    noise: Positive
    """The standard deviation on the sum of gradients, in units of `clip_norm`."""
    statistics_noise: Positive
    """The same for the closing counts, to which a merchant adds a vector of length at most 1."""
    denominator: Positive
    """A party divides by this public number, not by how many merchants it sampled."""


class Plan(Setting, frozen=True):
    """The part of a job that also applies to a platform training alone."""

    model: Model
    optimiser: Optimiser = Optimiser()
    stop: Stop = Stop()
    privacy: Privacy | None = None


class Aggregation(Setting, frozen=True):
    """How the parties' gradients are combined into one update."""

    method: Literal["mean", "trimmed_mean", "multi_krum"] = "mean"
    tolerate: Annotated[int, Meta(ge=0, le=MAX_PARTIES)] = 0
    """How many poisoning parties a robust method must withstand."""
    clip_norm: Positive | None = None
    max_weight: Positive | None = None
    normalise: bool = False
    """Whether a robust method first gives every contribution length 1. That suits Adam."""
    wire: Literal["float32", "bfloat16"] = "float32"


class Hardware(Setting, frozen=True):
    """What the parties require of the enclave's processor and firmware."""

    min_tcb: Annotated[str, Meta(min_length=1, max_length=80)] | None = None
    forbid: tuple[Literal["dynamic_platform", "cached_keys", "smt"], ...] = ()
    require_revocation_list: bool = False
    product: Literal["Milan", "Genoa", "Turin"] | None = None
    """For sev-snp: the generation of chip that `min_tcb` is for. Each counts its own levels."""


class Timing(Setting, frozen=True):
    """How many seconds members wait for a round, and for any progress at all."""

    round_deadline: Annotated[float, Meta(gt=0, le=1e7)] = 600.0
    give_up_after: Annotated[float, Meta(gt=0, le=1e7)] = 86400.0


class Job(Setting, frozen=True, dict=True):
    format: Literal[1]
    id: Hex
    created: Annotated[datetime.datetime, Meta(tz=True)]
    address: Annotated[str, Meta(pattern=r"^[\w.:\[\]-]+:[0-9]{1,5}\Z", max_length=300)]
    coordinator: Member
    parties: Annotated[tuple[Member, ...], Meta(max_length=MAX_PARTIES)]
    protection: Literal["simulated", "masked", "nitro", "tdx", "sev-snp"]
    measurements: Annotated[tuple[Hex, ...], Meta(max_length=16)]
    plan: Plan
    quorum: Count | None = None
    aggregation: Aggregation = Aggregation()
    hardware: Hardware = Hardware()
    timing: Timing = Timing()

    def __post_init__(self) -> None:
        check_fields(self)
        everyone, count = (self.coordinator, *self.parties), len(self.parties)
        if count < 2:
            raise SettingError("a federation needs at least two parties")
        if len({member.name.casefold() for member in everyone}) <= count:
            raise SettingError("two members have the same name")
        if len({member.keys.signing for member in everyone}) <= count:
            raise SettingError("two members have the same key")
        if self.quorum is None and count == 2:
            raise SettingError(
                "each of two parties can work out the other's gradient from the update; "
                "add a third party, or state a quorum of 2 to accept that"
            )
        # Any two quorums then share two parties, so one dishonest party cannot fork a round.
        smallest = (count + 3) // 2
        if not smallest <= self.needed <= count:
            raise SettingError(f"with {count} parties the quorum must be {smallest} to {count}")
        if conflicts := [reason for clashes, reason in _conflicts(self) if clashes]:
            raise SettingError("; ".join(conflicts))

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
    def has_enclave(self) -> bool:
        """If not, the parties hide their gradients under masks."""
        return self.protection != "masked"

    @property
    def votes_needed(self) -> bool:
        """Where a round may leave parties out, its members must sign who is in it."""
        return self.needed < len(self.parties)

    def keys_of(self, name: str) -> PublicKeys:
        if name not in self.names:
            raise ProtocolError(f"{name!r} is not on the job's roster")
        return self.parties[self.names.index(name)].keys


def _conflicts(job: Job) -> Iterator[tuple[object, str]]:
    """Options that cannot work together. A job with them is refused, and never does less."""
    rules, hardware, stop = job.aggregation, job.hardware, job.plan.stop
    robust, masked, half = (
        rules.method != "mean",
        not job.has_enclave,
        rules.wire != "float32",
    )
    yield robust != bool(rules.tolerate), "a robust method and `tolerate` need each other"
    fewest = 2 * rules.tolerate + 3
    yield robust and job.needed < fewest, f"tolerating {rules.tolerate} needs a quorum of {fewest}"
    yield (
        rules.normalise and (rules.clip_norm or not robust),
        "normalise is for a robust method, in place of clip_norm",
    )
    yield robust and rules.max_weight, "a robust method ignores weights, so drop max_weight"
    yield masked == bool(job.measurements), "an enclave needs measurements, and masked has none"
    yield job.protection == "sev-snp" and not hardware.min_tcb, "sev-snp needs a min_tcb"
    yield hardware.product and job.protection != "sev-snp", "only sev-snp has a product"
    reported = {"tdx": hardware.forbid, "sev-snp": ["smt"]}.get(job.protection, ())
    yield (
        set(hardware.forbid) - set(reported),
        f"{job.protection} does not report what is forbidden",
    )
    listed = job.protection in ("tdx", "sev-snp")
    yield (
        hardware.require_revocation_list and not listed,
        f"{job.protection} has no revocation list",
    )
    if masked:
        yield robust, "with masked nobody sees single contributions, so no method can be robust"
        yield job.votes_needed, "masks cancel only if every party takes part in every round"
        yield half, "masked has a form of its own on the wire"
        yield not (rules.clip_norm and rules.max_weight), "masked needs clip_norm and max_weight"
    if job.plan.privacy:
        yield job.plan.optimiser.local_steps > 1, "differential privacy needs local_steps = 1"
        altered = robust or half or (not masked and (rules.clip_norm or rules.max_weight))
        yield altered, "differential privacy needs a plain sum in float32"
        watches = stop.target_loss is not None or stop.patience
        yield watches, "with differential privacy no loss is released to stop on"
