"""Making, writing and reading job files."""

import datetime
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from kanhe._base.errors import UsageError
from kanhe._base.files import write_file
from kanhe._base.formats import load_edited
from kanhe._base.outputs import prepare_output
from kanhe._base.paths import home
from kanhe.attestation.quoting import source_measurement
from kanhe.attestation.verification import check_product, check_rules
from kanhe.protocol.job import Aggregation, Hardware, Job, Member, Plan, Timing


def new_job(
    plan: Plan,
    *,
    coordinator: Member,
    parties: Sequence[Member],
    address: str,
    protection: str,
    measurements: Sequence[str] = (),
    quorum: int | None = None,
    aggregation: Aggregation | None = None,
    hardware: Hardware | None = None,
    timing: Timing | None = None,
) -> Job:
    """Make a job with a new id, and check that its settings work together.

    Args:
        plan: The model, the optimiser and when to stop.
        coordinator: The member that runs the coordinator, from `load_member` or `Identity.member`.
        parties: The members that train.
        address: The HOST:PORT at which the parties reach the coordinator.
        protection: "nitro", "tdx" or "sev-snp" for a hardware enclave, "masked" for no enclave, or
            "simulated" for trials only.
        measurements: The measurements of the enclave code that is allowed. A masked job has none.
            For a simulated job, the default is that of this installation's code.
        quorum: How many parties a round needs. The default is all. A job of two parties must state
            2, to accept that each can work out the other's gradient.
        aggregation: How contributions are combined. The default is a weighted mean. A masked job
            must set `clip_norm` and `max_weight` in it.
        hardware: What the enclave's hardware must satisfy.
        timing: The deadline of a round, and when to give up.

    Example:
        job = new_job(
            kanhe.make_plan(),
            coordinator=Identity.load().member,
            parties=[load_member(f"{name}.pub") for name in ("a", "b", "c")],
            address="coordinator.example.com:7443",
            protection="simulated",
        )
    """
    if protection == "simulated" and not measurements:
        measurements = [source_measurement()]
    fields = {
        "format": 1,
        "id": secrets.token_hex(16),
        "created": datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        "address": address,
        "coordinator": coordinator,
        "parties": parties,
        "protection": protection,
        "measurements": measurements,
        "plan": plan,
        "quorum": quorum,
        "aggregation": aggregation or Aggregation(),
        "hardware": hardware or Hardware(),
        "timing": timing or Timing(),
    }
    try:
        job = msgspec.convert(msgspec.to_builtins(fields), Job)
    except (msgspec.ValidationError, TypeError) as error:
        raise UsageError(f"the job is not valid: {error}") from None
    check_rules(job)
    check_product(job.protection, job.hardware)
    return job


def save_job(job: Job, path: Path | str) -> None:
    """Write a job file, to send to every member. It holds no secrets.

    Args:
        job: The job, from `new_job`.
        path: Where to write it, as TOML.

    Example:
        save_job(job, "job.toml")
    """
    text = tomli_w.dumps(
        _without_nulls(msgspec.to_builtins(job, builtin_types=[datetime.datetime]))
    )
    prepare_output(Path(path))
    write_file(Path(path), text.encode(), private=False)


def load_job(path: Path | str) -> Job:
    """Read and check a job file.

    Args:
        path: A file from `save_job` or `kanhe job create`.

    Example:
        print(load_job("job.toml").hash.hex())
    """
    check_rules(job := load_edited(Path(path), Job, "the job file", msgspec.toml.decode))
    return job


def state_directory(job: Job, member: str | None = None) -> Path:
    """Where a member keeps its state for `job`, unless told otherwise."""
    return home() / "jobs" / job.hash.hex()[:32] / (member or "")


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_nulls(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }
