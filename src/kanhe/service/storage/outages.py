"""Failures of the store that are temporary, or that an operator can fix. No case causes them."""

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from kanhe._base.errors import KanheError

NO_SPACE = "the store's disk has no space left"
WRONG_KEYS = "the service's key file does not fit its database"
CANNOT_WRITE = "the store's folder cannot be written"
_DISK_FULL, _READ_ONLY = ("53100", "SQLITE_FULL"), "25006"


class StoreUnavailable(KanheError):
    """`cause` is safe to show to any caller. The message, which names paths, is for the log."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(f"{cause}: {detail}")
        self.cause = cause


def outage_in(error: BaseException) -> str | None:
    """Its cause in plain words, if `error` is an outage."""
    if isinstance(error, StoreUnavailable):
        return error.cause
    if (code := _code(error)) in _DISK_FULL:
        return NO_SPACE
    if code == _READ_ONLY:  # As for a moment after a failover.
        return "the database is read-only"
    if isinstance(error, OperationalError | InterfaceError | PoolTimeout):
        return f"the database is not available{f' ({code})' if code else ''}"
    return None


def _code(error: BaseException) -> str | None:
    cause = error.orig if isinstance(error, DBAPIError) else None
    return getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None)
