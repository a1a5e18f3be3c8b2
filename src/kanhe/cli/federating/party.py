import sys
from pathlib import Path
from typing import Annotated

import typer

from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import showing_progress
from kanhe.cli.training.report import report_after_job


def command(
    job_file: options.JobFile,
    manifest: options.Manifest,
    out: options.ModelOut = Path("model.kanhe"),
    approve: Annotated[
        str | None, typer.Option(metavar="HASH", help="Approve the job without being asked.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Check the data, and send nothing.")
    ] = False,
    proxy: Annotated[
        str | None, typer.Option(envvar="KANHE_PROXY", metavar="URL", help="An HTTP CONNECT proxy.")
    ] = None,
    connect: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Dial this in place of the job's address."),
    ] = None,
    start: options.Start = None,
    labels_settled: options.LabelsSettled = None,
    scheduler: options.Scheduler = None,
    report: Annotated[
        bool, typer.Option(help="Afterwards train alone too, and report what the job gained you.")
    ] = True,
    base_rate: options.BaseRate = 0.02,
    review_budget: options.ReviewBudget = 0.05,
    key: options.Key = None,
    state: options.State = None,
    as_json: options.Json = False,
    log_json: options.LogJson = False,
    metrics: options.Metrics = None,
) -> None:
    """Take part in a job with your own data. After any interruption, the same command resumes."""
    require("model")
    from kanhe.federation.job.approval import describe, ensure_approved
    from kanhe.federation.job.identity import Identity
    from kanhe.federation.job.jobfile import load_job, state_directory
    from kanhe.federation.party.client import party_name

    options.start_operating(log_json, metrics)
    job, identity = load_job(job_file), Identity.load(key)
    state = state or state_directory(job, party_name(job, identity))
    if not (log_json and approve):
        print(describe(job), end="\n\n", file=sys.stderr)
    if not check:
        ask = (lambda: typer.confirm("Approve this job?", err=True)) if sys.stdin.isatty() else None
        ensure_approved(job, state, approve, ask)
    from kanhe.training.budget import Budget
    from kanhe.training.join import check_for, join
    from kanhe.training.train import LabelledManifest

    budget = Budget(base_rate, review_budget)
    with showing_progress(bars=not log_json) as progress:
        if check:
            listing = LabelledManifest.read(manifest, labels_settled)
            raise typer.Exit(
                bool(check_for(job, listing, out, start, scheduler, progress)[1].errors)
            )
        trained = join(
            job,
            manifest,
            identity=identity,
            out=out,
            start=start,
            labels_settled=labels_settled,
            scheduler=scheduler,
            state=state,
            address=connect,
            proxy=proxy,
            progress=progress,
        )
    options.announce(trained, as_json)
    if report:
        how = {"start": start, "labels_settled": labels_settled}
        report_after_job(
            manifest, out, "report", bars=not log_json, as_json=as_json, budget=budget, **how
        )
    options.fail_on(trained.errors)
