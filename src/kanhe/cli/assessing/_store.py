"""Opening the service's store for the length of a command."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from kanhe._base.errors import KanheError
from kanhe._base.extras import require
from kanhe.cli._output import say

if TYPE_CHECKING:
    from kanhe.service.storage.store import Store

ACTOR = "operator"
"""What the audit trail calls someone who runs a command."""


def open_store(context: typer.Context, *, create: bool = False) -> "Store":
    """`context.obj` has the store's folder, database and key file."""
    require("service")
    from kanhe.service.storage.store import Store

    store = context.with_resource(Store(*context.obj, create=create))
    context.with_resource(naming_outages())
    say(f"{'Made a new store in' if store.is_new else 'Using'} {store.place}.")
    return store


@contextlib.contextmanager
def naming_outages() -> Iterator[None]:
    from kanhe.service.storage.outages import outage_in

    try:
        yield
    except Exception as error:
        if isinstance(error, KanheError) or not (cause := outage_in(error)):
            raise
        raise KanheError(f"{cause}; it is safe to run this command again") from None
