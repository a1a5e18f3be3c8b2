from pathlib import Path
from typing import Annotated

import typer

from kanhe.cli import _options as options


def command(
    job_file: options.JobFile,
    model: Annotated[Path, typer.Argument(help="The model file.")],
    receipts: Annotated[Path | None, typer.Option(help="[default: MODEL.receipts.json]")] = None,
) -> None:
    """Verify, offline, that a model came from a job, its enclave and its chain of rounds."""
    from kanhe.federation.job.audit import audit
    from kanhe.federation.job.jobfile import load_job

    job = load_job(job_file)
    ledger = audit(job, model, receipts)
    print(f"{model} came from job {job.hash.hex()}.")
    print(f"Receipts:    {len(ledger.receipts)}, unbroken, ending in {ledger.head.hex()}")
    signers = f"{len(ledger.attestations)} {job.protection} enclave instance(s) of approved code"
    print(f"Signed by:   {'every party' if job.protection == 'masked' else signers}")
    print(f"Endorsed by: {', '.join(ledger.endorsements)}")
    if job.protection == "simulated":
        print("The enclave was simulated, so no hardware vouches for its code.")
