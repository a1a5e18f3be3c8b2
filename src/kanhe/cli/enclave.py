import logging
from typing import Annotated

import typer

from kanhe.cli import _options as options

DEFAULT_ADDRESS = "127.0.0.1:7444"


def command(
    listen: Annotated[str, typer.Option(help="Where the coordinator finds it.")] = DEFAULT_ADDRESS,
    measurement: Annotated[
        bool,
        typer.Option("--measurement", help="Print the digest of the enclave's code, and exit."),
    ] = False,
    log_json: options.LogJson = False,
) -> None:
    """Run a simulated enclave, until stopped. This machine's administrator can read it."""
    from kanhe.attestation import simulated
    from kanhe.enclave.server import serve
    from kanhe.federation import gate

    if measurement:
        print(simulated.measurement())
        return
    options.start_operating(log_json, None)
    with gate.listen(listen) as listener:
        logging.getLogger("kanhe").info(
            "simulated enclave %s on %s", simulated.measurement(), listen
        )
        serve(listener, "simulated")
