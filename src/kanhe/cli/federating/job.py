import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._plan import FederationArguments, PlanArguments, with_option_groups

app = typer.Typer(help="Write a job, read one, or see how it is going.", no_args_is_help=True)


@app.command()
@with_option_groups
def create(
    parties: Annotated[list[Path], typer.Argument(help="Each party's public identity file.")],
    coordinator: Annotated[Path, typer.Option(help="The coordinator's public identity file.")],
    address: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where the parties dial.")],
    protection: Annotated[
        Literal["nitro", "tdx", "sev-snp", "masked", "simulated"],
        typer.Option(help="What guards the gradients."),
    ],
    arguments: PlanArguments,
    federation: FederationArguments,
    out: Annotated[Path, typer.Option(help="The job file to write.")] = Path("job.toml"),
    measurement: Annotated[
        list[str] | None, typer.Option(help="Enclave code to allow. May be repeated.")
    ] = None,
    quorum: Annotated[
        int | None, typer.Option(min=2, help="The fewest parties in a round.  [default: all]")
    ] = None,
    min_tcb: options.MinTcb = None,
    product: options.Product = None,
    forbid: options.Forbid = None,
) -> None:
    """Write a job for kanhe's model. Further settings can be edited in the file."""
    require("model")
    from kanhe.federation.job.approval import describe
    from kanhe.federation.job.identity import load_member
    from kanhe.federation.job.jobfile import new_job, save_job
    from kanhe.training.config.defaults import aggregation_for
    from kanhe.training.plans import make_plan

    if out.exists():
        raise UsageError(f"{out} exists, and a running job needs its file; choose another --out")
    chosen = arguments.options(federation.local_steps)
    plan = make_plan(epsilon=federation.epsilon, delta=federation.delta, **chosen)
    job = new_job(
        plan,
        coordinator=load_member(coordinator),
        parties=[load_member(path) for path in parties],
        address=address,
        protection=protection,
        measurements=[each.lower() for each in measurement or ()],
        quorum=quorum,
        aggregation=aggregation_for(protection, federation.aggregation(), plan),
        hardware=options.hardware_rules(protection, min_tcb, forbid, product),
    )
    save_job(job, out)
    print(f"{describe(job)}\n\nWrote {out}. Send it to every member.")


@app.command()
def show(
    job_file: options.JobFile,
    only_hash: Annotated[bool, typer.Option("--hash", help="Print only the hash.")] = False,
) -> None:
    """Say in plain words what a job does."""
    from kanhe.federation.job.approval import describe
    from kanhe.federation.job.jobfile import load_job

    job = load_job(job_file)
    print(job.hash.hex() if only_hash else describe(job))


@app.command()
def status(
    job_file: options.JobFile, state: options.State = None, as_json: options.Json = False
) -> None:
    """Show how far the members on this machine have got, and what they wait for."""
    import msgspec

    from kanhe._base.files import is_in_use
    from kanhe.federation.job.jobfile import load_job, state_directory
    from kanhe.federation.monitor import read_status

    job = load_job(job_file)
    folders = (
        [state] if state else [state_directory(job, n) for n in (job.coordinator.name, *job.names)]
    )
    found = [(each, is_in_use(folder)) for folder in folders if (each := read_status(folder))]
    if not found:
        raise KanheError("this job has not run here; if it keeps its state elsewhere, give --state")
    for each, running in found:
        if as_json:
            print(msgspec.json.encode(msgspec.structs.asdict(each) | {"running": running}).decode())
            continue
        phase = each.phase if running or each.phase in ("finished", "stopped") else "interrupted"
        age, limit = time.time() - each.updated, job.plan.stop.max_rounds
        rounds = f"{each.rounds} of {limit} rounds"
        print(f"{each.member}: {phase}, {rounds} ({age:.0f} s ago: {each.detail})")
