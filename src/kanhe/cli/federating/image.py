from pathlib import Path
from typing import Annotated, Literal

import typer

from kanhe._base.extras import require
from kanhe._base.outputs import prepare_output
from kanhe._base.paths import home, private_directory

app = typer.Typer(
    help="Build the enclave's image, and compute its measurement.", no_args_is_help=True
)

Inputs = Annotated[
    Path | None, typer.Option(help="The folder of packages.  [default: in KANHE_HOME]")
]


@app.command()
def build(
    protection: Annotated[
        Literal["nitro", "tdx", "sev-snp", "simulated"], typer.Option(help="The platform.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("image"),
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Download inputs with apt and pip.")
    ] = False,
    inputs: Inputs = None,
    lock: Annotated[
        Path | None, typer.Option(help="The pinned inputs.  [default: kanhe's own]")
    ] = None,
    kernel: Annotated[Path | None, typer.Option(help="In place of the pinned kernel.")] = None,
    module: Annotated[
        list[Path] | None, typer.Option(help="A module to load. May be repeated.")
    ] = None,
    firmware: Annotated[
        Path | None, typer.Option(help="sev-snp: OVMF that measures its kernel.")
    ] = None,
    vcpus: Annotated[int, typer.Option(min=1, help="sev-snp: as the guest is launched.")] = 2,
    vcpu_type: Annotated[str, typer.Option(help="sev-snp: as the guest is launched.")] = "EPYC-v4",
    firmware_registers: Annotated[str | None, typer.Option(help="tdx: MRTD:RTMR0:RTMR1.")] = None,
) -> None:
    """Build it from pinned inputs. The same kanhe and inputs give the same bytes."""
    from kanhe.image import building
    from kanhe.image.inputs import DEFAULT_LOCK, load_lock

    if protection == "sev-snp":
        require("image")
    target = building.Target(
        protection, kernel, module or (), firmware, vcpus, vcpu_type, firmware_registers
    )
    built = building.build(
        target, load_lock(lock or DEFAULT_LOCK), _folder(inputs), out, fetch=fetch
    )
    print(f"digest: {built.digest}\ncommand line: {built.command_line}")
    for each in built.measurements or ["build again with --firmware-registers"]:
        print(f"measurement: {each}")


@app.command()
def lock(
    out: Annotated[Path, typer.Option(help="The lock file to write.")], inputs: Inputs = None
) -> None:
    """Download and pin today's packages, for security fixes. It needs Debian 12's apt."""
    from kanhe._base.files import write_file
    from kanhe._base.formats import pretty_json
    from kanhe.image.inputs import pin_current

    prepare_output(out)
    write_file(out, pretty_json(pin_current(_folder(inputs))), private=False)


def _folder(inputs: Path | None) -> Path:
    return inputs or private_directory(home() / "image-inputs")
