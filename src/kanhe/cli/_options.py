"""Options that several commands share."""

import datetime
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.extras import require
from kanhe.cli._output import say, start_logging

if TYPE_CHECKING:
    from kanhe.assessment.policy import Policy
    from kanhe.protocol.job import Hardware
    from kanhe.training.train import Trained

Manifest = Annotated[Path, typer.Argument(help="A manifest, as CSV or xlsx.", readable=False)]
JobFile = Annotated[Path, typer.Argument(metavar="JOB", help="The job file.", readable=False)]
ModelOut = Annotated[Path, typer.Option("--out", help="The model file to write.")]
Model = Annotated[Path, typer.Option(help="The model file.")]
AnyModel = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|base|none",
        help="A model file, or `none` for the checks alone.  [default: the base model]",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Rounds = Annotated[int | None, typer.Option(min=1, help="Stop after this many rounds.")]
LabelsSettled = Annotated[
    datetime.date | None,
    typer.Option(
        parser=datetime.date.fromisoformat,
        metavar="YYYY-MM-DD",
        help="Fraud submitted after this day may not be known yet, so later rows are left out.",
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Read the files on this Dask cluster.")
]
BaseRate = Annotated[float, typer.Option(help="The share of your submissions that are forged.")]
ReviewBudget = Annotated[float, typer.Option(help="The share of them that you can review.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Start = Annotated[
    Path | None, typer.Option("--from", help="The model to start from.  [default: the base model]")
]
Key = Annotated[
    Path | None, typer.Option(help="The private key file.  [default: KANHE_HOME/identity.key]")
]
State = Annotated[
    Path | None, typer.Option(help="The folder for this job's state.  [default: in KANHE_HOME]")
]
PolicyFile = Annotated[Path | None, typer.Option(help="The policy file.")]
Registry = Annotated[
    str | None,
    typer.Option(metavar="FILE|URL", help="Your company registry: CSV, xlsx, or an HTTP endpoint."),
]
Scope = Annotated[bool, typer.Option(help="Read a licence's business scope, which takes time.")]
Text = Annotated[bool, typer.Option("--text", help="Give the lines of documents of no known kind.")]
TrustSynthetic = Annotated[
    bool, typer.Option("--trust-synthetic", help="Let a model of synthetic data move decisions.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Processes that read files.  [default: one for each core]")
]
Database = Annotated[
    str | None,
    typer.Option(envvar="KANHE_DATABASE_URL", metavar="URL", help="PostgreSQL.  [default: SQLite]"),
]
ServiceFolder = Annotated[
    Path | None,
    typer.Option(envvar="KANHE_SERVICE_FOLDER", help="For files.  [default: KANHE_HOME/service]"),
]
ServiceKeys = Annotated[
    Path | None,
    typer.Option(envvar="KANHE_SERVICE_KEYS", help="The key file.  [default: in the folder]"),
]
LogJson = Annotated[bool, typer.Option("--log-json", help="Log one JSON object a line.")]
Metrics = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")
]
Endorsements = Annotated[
    list[Path] | None,
    typer.Option(
        "--endorsement", help="A certificate, revocation list or TDX collateral. May be repeated."
    ),
]
MinTcb = Annotated[
    str | None,
    typer.Option(help="sev-snp: BOOTLOADER,TEE,SNP,MICROCODE. tdx: Intel's evaluation number."),
]
Product = Annotated[
    str | None,
    typer.Option(help="sev-snp: Milan, Genoa or Turin. --min-tcb is for it."),
]
Forbid = Annotated[
    list[str] | None, typer.Option(help="dynamic_platform, cached_keys or smt. May be repeated.")
]


def model_named(model: str | None) -> str:
    """Only a model that was asked for by name makes a missing extra an error."""
    if model == "":
        raise UsageError("--model is empty; give a model file, `base` or `none`")
    require("documents" if model in (None, "none") else "model")
    return model or "base"


def policy_of(path: Path | None, trust_synthetic: bool) -> "Policy":
    from msgspec.structs import replace

    from kanhe.assessment.policy import Policy

    policy = Policy.load(path) if path else Policy()
    return replace(policy, trust_synthetic_model=True) if trust_synthetic else policy


def hardware_rules(
    platform: str, min_tcb: str | None, forbid: list[str] | None, product: str | None
) -> "Hardware":
    import msgspec

    from kanhe.attestation.verification import check_product
    from kanhe.protocol.job import Hardware

    given = {"min_tcb": min_tcb, "forbid": forbid or (), "product": product and product.title()}
    try:
        rules = msgspec.convert(given, Hardware)
    except msgspec.ValidationError as error:
        raise UsageError(f"--forbid, --min-tcb or --product is not valid: {error}") from None
    check_product(platform, rules)
    return rules


def start_operating(log_json: bool, metrics: str | None) -> None:
    start_logging(log_json)
    if metrics:
        from prometheus_client import start_http_server

        from kanhe.protocol.transport import split_address

        host, port = split_address(metrics)
        try:
            start_http_server(port, host)
        except OSError as error:
            raise KanheError(f"cannot serve metrics on {metrics}: {error.strerror}") from None


def announce(trained: "Trained", as_json: bool) -> None:
    import msgspec

    card, tell = trained.card, say if as_json else print
    tell(f"Wrote {trained.path} after {card.rounds} rounds: {card.stop_reason}.")
    if card.federated and card.federated.protection == "simulated":
        tell("The enclave was simulated: an ordinary process, which its host could read.")
    if card.calibration.inherited:
        say("Too few submissions were held out, so the starting model's calibration is kept.")
    if (base_rate := card.calibration.base_rate) is None:
        say("The risk is not calibrated: too few submissions were held out.")
    else:
        say(f"The risk assumes {base_rate:.1%} are forged. `kanhe calibrate` sets your own.")
    if as_json:
        result = {
            "model": str(trained.path),
            "rounds": card.rounds,
            "stop_reason": card.stop_reason,
        }
        result |= {"calibration": card.calibration, "comparisons": trained.comparisons}
        print(json.dumps(msgspec.to_builtins(result | {"errors": trained.errors})), flush=True)


def fail_on(errors: list[str]) -> None:
    if errors:
        raise KanheError(f"{len(errors)} of the submissions had errors and were left out")
