import sys
from typing import Annotated

import typer

from kanhe._base.progress import silent
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress
from kanhe.cli.federating.enclave import DEFAULT_ADDRESS


def command(
    job_file: options.JobFile,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="[default: the port in the job]")
    ] = None,
    enclave: Annotated[str, typer.Option(help="HOST:PORT or vsock:CID:PORT.")] = DEFAULT_ADDRESS,
    endorsement: options.Endorsements = None,
    key: options.Key = None,
    state: options.State = None,
    log_json: options.LogJson = False,
    metrics: options.Metrics = None,
) -> None:
    """Relay a job between its parties and the enclave. The same command resumes it."""
    from kanhe.federation.coordinator.listener import usual_address
    from kanhe.federation.coordinator.server import run_coordinator
    from kanhe.federation.job.identity import Identity
    from kanhe.federation.job.jobfile import load_job
    from kanhe.protocol import transport

    options.start_operating(log_json, metrics)
    job, identity = load_job(job_file), Identity.load(key)
    bars = sys.stderr.isatty() and not log_json
    with (
        transport.listen(listen or usual_address(job)) as listener,
        showing_progress() as progress,
    ):
        shown = progress if bars else silent
        ledger = run_coordinator(
            job,
            identity,
            listener=listener,
            enclave=enclave,
            endorsements=endorsement or (),
            state=state,
            progress=shown,
        )
    print(f"The job ended with receipt {ledger.head.hex()}.")
