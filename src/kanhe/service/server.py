"""Listening for requests."""

import ipaddress
import logging
import socket
from pathlib import Path

import uvicorn

from kanhe._base.addresses import is_loopback
from kanhe._base.errors import KanheError, UsageError
from kanhe.model.base import NONE
from kanhe.service import model_registry
from kanhe.service.lifecycle import Service
from kanhe.service.options import Options
from kanhe.service.storage.queries import accounts, api_keys
from kanhe.service.storage.store import Store
from kanhe.service.web.app import create_app

_log = logging.getLogger(__name__)


def serve(
    store: Store,
    options: Options,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    certificate: tuple[Path, Path] | None = None,
    proxy: str | None = None,
) -> None:
    """`certificate` is a TLS chain and its key. `proxy` lists the proxies that terminate TLS."""
    if not (is_loopback(host) or options.https):
        raise UsageError(
            f"on {host}, ID cards and passwords would travel unencrypted; "
            "give --tls-cert and --tls-key, or --proxy if another server ends TLS"
        )
    proxies = _addresses(proxy) if proxy else None
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise KanheError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(Service(store, options)),
        log_config=None,
        access_log=False,  # A query can name a merchant.
        server_header=False,
        proxy_headers=bool(proxy),
        forwarded_allow_ips=proxies,
        ssl_certfile=certificate and certificate[0],
        ssl_keyfile=certificate and certificate[1],
        timeout_graceful_shutdown=10,
        ws="none",
    )
    try:
        config.load()
    except OSError as error:
        raise KanheError(f"cannot use the TLS certificate: {error}") from None
    where = f"[{host}]" if ":" in host else host
    address = f"http{'s' if certificate else ''}://{where}:{listener.getsockname()[1]}"
    _log.info("using %s", store.place)
    _log.info("listening on %s: the console is at /console, and the API's docs at /docs", address)
    if model_registry.selection(store).live == NONE:
        _log.info("the model is turned off, so only the checks run; `--model base` turns it on")
    if not accounts.every(store):
        _log.info(
            "nobody can log in yet; make an account with: kanhe admin user add NAME --role admin"
        )
    if not api_keys.every(store):
        _log.info("nobody can upload yet; make a key with: kanhe admin key create NAME")
    uvicorn.Server(config).run([listener])


def _addresses(proxies: str) -> list[str]:
    """Resolve the proxies for Uvicorn, which would never match a host name or 10.0.0.1/8."""
    found = []
    for proxy in filter(None, map(str.strip, proxies.split(","))):
        try:
            found.append(proxy if proxy == "*" else str(ipaddress.ip_network(proxy, strict=False)))
        except ValueError:
            try:
                found += sorted({str(each[4][0]) for each in socket.getaddrinfo(proxy, None)})
            except (OSError, UnicodeError):
                raise UsageError(
                    f"--proxy {proxy!r} is not an address, a network or a host name that resolves"
                ) from None
    return found
