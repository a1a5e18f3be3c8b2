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
    from kanhe.attestation.quoting import source_measurement
    from kanhe.enclave.server import serve
    from kanhe.protocol import transport

    if measurement:
        print(source_measurement())
        return
    options.start_operating(log_json, None)
    with transport.listen(listen) as listener:
        logging.getLogger("kanhe").info("simulated enclave %s on %s", source_measurement(), listen)
        serve(listener, "simulated")
