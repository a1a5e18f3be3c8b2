from pathlib import Path
from typing import Annotated

import typer

from kanhe._base.errors import UsageError
from kanhe._base.extras import require
from kanhe.cli import _options as options
from kanhe.cli._output import start_logging


def command(
    model: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|base|none",
            help="Make it live, unless the last start named it too. `none` runs the checks alone."
            "  [default: the live model, which is at first the base model]",
        ),
    ] = None,
    policy: options.PolicyFile = None,
    registry: options.Registry = None,
    scope: options.Scope = True,
    text: options.Text = False,
    trust_synthetic: options.TrustSynthetic = False,
    host: Annotated[str, typer.Option(help="Beyond this machine, it needs TLS.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    tls_cert: Annotated[Path | None, typer.Option(help="A certificate chain, as PEM.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
    proxy: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESSES", help="The proxies that end TLS: addresses, networks or names."
        ),
    ] = None,
    database: options.Database = None,
    folder: options.ServiceFolder = None,
    keys: options.ServiceKeys = None,
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", help="Send signed notices to this address.")
    ] = None,
    sample: Annotated[
        float, typer.Option(min=0, max=1, help="The share of accepted cases that go to review.")
    ] = 0.02,
    retention_days: Annotated[
        float | None, typer.Option(help="Erase cases after this long.  [default: never]")
    ] = None,
    max_body: Annotated[int, typer.Option(min=1, max=4096, help="Of one request, in MiB.")] = 64,
    max_queue: Annotated[int, typer.Option(min=1, help="Uploads that may wait.")] = 1000,
    workers: options.Workers = None,
    log_json: options.LogJson = False,
) -> None:
    """Run the assessment API and the review console."""
    if bool(tls_cert) != bool(tls_key):
        raise UsageError("give both --tls-cert and --tls-key")
    if retention_days is not None and not retention_days > 0:
        raise UsageError("--retention-days must be more than 0")
    require("service")
    from kanhe.documents.options import ReadingOptions
    from kanhe.service.options import Options
    from kanhe.service.server import serve
    from kanhe.service.storage.store import Store

    start_logging(log_json)
    chosen = Options(
        None if model is None else options.model_named(model),
        options.policy_of(policy, trust_synthetic),
        workers,
        webhook,
        sample,
        retention_days,
        max_body << 20,
        max_queue,
        https=bool(tls_cert or proxy),
        registry=registry,
        reading=ReadingOptions(scope, text),
    )
    with Store(folder, database, keys) as store:
        certificate = (tls_cert, tls_key) if tls_cert and tls_key else None
        serve(store, chosen, host=host, port=port, certificate=certificate, proxy=proxy)
