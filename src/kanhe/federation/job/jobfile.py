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
    """A checked job with a new id. A simulated one allows this installation's enclave code."""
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
    text = tomli_w.dumps(
        _without_nulls(msgspec.to_builtins(job, builtin_types=[datetime.datetime]))
    )
    prepare_output(Path(path))
    write_file(Path(path), text.encode(), private=False)


def load_job(path: Path | str) -> Job:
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
