import datetime
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kanhe._base.errors import UsageError
from kanhe._base.files import read_file, write_file
from kanhe._base.outputs import prepare_output
from kanhe._base.text import printable
from kanhe.cli import _options as options

if TYPE_CHECKING:
    from kanhe.attestation.platform import Claims

app = typer.Typer(help="Verify or read an enclave's evidence.", no_args_is_help=True)

Platform = Annotated[Literal["nitro", "tdx", "sev-snp"], typer.Option(help="Whose hardware.")]
Evidence = Annotated[Path, typer.Option(help="The document, quote or report.")]
Measurement = Annotated[
    list[str],
    typer.Option(metavar="HEX", help="PCR0, MRTD:RTMR0:RTMR1:RTMR2:RTMR3, or the launch digest."),
]
_LIMIT = 1 << 20


@app.command()
def verify(
    platform: Platform,
    evidence: Evidence,
    measurement: Measurement,
    endorsement: options.Endorsements = None,
    min_tcb: options.MinTcb = None,
    product: options.Product = None,
    forbid: options.Forbid = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="ISO 8601 or Unix time.  [default: now]")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Exit 0 if the evidence verifies, and name what was left unchecked."""
    from msgspec.structs import replace

    from kanhe.attestation.verification import verify_evidence

    claims = verify_evidence(
        platform,
        read_file(evidence, "the evidence", limit=_LIMIT),
        _endorsements(endorsement),
        measurements=[each.strip().lower() for each in measurement],
        at=_time(at),
        rules=options.hardware_rules(platform, min_tcb, forbid, product),
    )
    binding = {"binding": "a party checks the report data against the job, keys and its own nonce"}
    _print("Verified.", replace(claims, unchecked=claims.unchecked | binding), as_json)


@app.command()
def show(platform: Platform, evidence: Evidence, as_json: options.Json = False) -> None:
    """Print what the evidence claims. Nothing is verified."""
    from msgspec.structs import replace

    from kanhe.attestation.verification import read_claims

    claims = read_claims(platform, read_file(evidence, "the evidence", limit=_LIMIT))
    _print(
        "NOT verified.",
        replace(claims, unchecked={"everything": "use `kanhe attest verify`"}),
        as_json,
    )


@app.command()
def check(
    platform: Annotated[
        Literal["nitro", "tdx", "sev-snp", "simulated"], typer.Option(help="Whose hardware.")
    ],
    enclave: Annotated[str, typer.Option(help="Its address, such as vsock:16:7444.")],
    measurement: Measurement,
    endorsement: options.Endorsements = None,
    min_tcb: options.MinTcb = None,
    product: options.Product = None,
    forbid: options.Forbid = None,
    save: Annotated[
        Path | None, typer.Option(help="Write the evidence here, even if it fails.")
    ] = None,
) -> None:
    """Challenge a running enclave, and verify it as a party would."""
    from kanhe.attestation.verification import verify_evidence
    from kanhe.federation.self_check import EnclaveChallenge

    challenge = EnclaveChallenge(enclave, platform)
    attestation = challenge.attestation
    if save:
        prepare_output(save)
        write_file(save, attestation.evidence, private=False)
    claims = verify_evidence(
        platform,
        attestation.evidence,
        [*_endorsements(endorsement), *attestation.endorsements],
        measurements=[each.strip().lower() for each in measurement],
        rules=options.hardware_rules(platform, min_tcb, forbid, product),
    )
    challenge.check_binding(claims)
    _print("Verified, and bound to a new challenge.", claims, False)


@app.command()
def collateral(
    evidence: Evidence,
    pccs: Annotated[str, typer.Option(metavar="URL", help="Intel's service, or your cache of it.")],
    out: Annotated[Path, typer.Option(help="The endorsement to write.")] = Path("collateral.json"),
) -> None:
    """Fetch Intel's collateral for a TDX quote. It lasts about a month."""
    from kanhe.attestation.tdx import fetch_collateral

    prepare_output(out)
    write_file(
        out,
        fetch_collateral(pccs, read_file(evidence, "the evidence", limit=_LIMIT)),
        private=False,
    )


def _endorsements(paths: list[Path] | None) -> list[bytes]:
    return [read_file(path, "the endorsement", limit=_LIMIT) for path in paths or ()]


def _time(text: str | None) -> datetime.datetime | None:
    try:
        if text is None or text.isdecimal():
            return datetime.datetime.fromtimestamp(int(text), datetime.UTC) if text else None
        moment = datetime.datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a time such as 2025-06-19T11:32:27Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)


def _print(heading: str, claims: "Claims", as_json: bool) -> None:
    facts = {
        "measurement": claims.measurement,
        "report_data": claims.report_data.hex(),
        **claims.details,
    }
    if as_json:
        print(json.dumps({**facts, "traits": claims.traits, "unchecked": claims.unchecked}))
        return
    print(heading)
    for name, value in facts.items():
        print(printable(f"{name}: {value}"))
    if claims.traits:
        print(f"allowed unless forbidden: {', '.join(claims.traits)}")
    for what, why in claims.unchecked.items():
        print(f"not checked: {what} ({why})")
