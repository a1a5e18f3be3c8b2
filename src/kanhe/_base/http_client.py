"""An HTTP client for one address that the operator named. It needs the extra `service`."""

import ssl

import httpx

from kanhe._base.addresses import is_loopback
from kanhe._base.errors import UsageError


def client_for(url: str, what: str, seconds: float) -> httpx.Client:
    """It follows no redirect and uses no proxy, so it contacts no other address."""
    try:
        parts = httpx.URL(url)
        safe = parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.host))
        usable = safe and bool(parts.host)
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise UsageError(f"{what} must be an https:// address, or http:// on this machine")
    return httpx.Client(timeout=seconds, trust_env=False, verify=ssl.create_default_context())
