"""Opening SQLite or PostgreSQL, and bringing its schema up to date."""

import contextlib
import contextvars
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from kanhe._base.errors import KanheError, UsageError

_LOCK = 0x6B616E68
_SQLITE_SETTINGS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
_CONNECT_SECONDS, _CALL_SECONDS = 5, 10
_call_limit = contextvars.ContextVar[float | None]("call_limit", default=_CALL_SECONDS)


def database_url(given: str | None, folder: Path) -> sql.URL:
    if not given:
        return sql.URL.create("sqlite", database=str(folder.absolute() / "kanhe.sqlite"))
    try:
        url = sql.make_url(given)
    except (ArgumentError, ValueError):
        raise UsageError(
            "the database must be a URL: postgresql://USER:PASSWORD@HOST/NAME"
        ) from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql")
    if url.drivername != "sqlite" or not url.database:
        raise UsageError("the database must be PostgreSQL or an SQLite file")
    return url


def shown(url: sql.URL) -> str:
    """The URL for messages, without the password, which may also be among its parameters."""
    if url.drivername == "sqlite":
        return str(url.database)
    return str(url.difference_update_query(set(url.query) - {"host", "port"}))


def open_database(url: sql.URL, *, create: bool) -> sql.Engine | None:
    """None if it holds no store, and `create` is off."""
    if url.drivername == "sqlite" and not (create or Path(shown(url)).exists()):
        return None
    engine = _sqlite(url) if url.drivername == "sqlite" else _postgresql(url)
    try:
        with no_time_limit(), engine.begin() as connection:
            lock(connection)
            if create or sql.inspect(connection).has_table("alembic_version"):
                alembic.command.upgrade(migrations(connection), "head")
                return engine
    except alembic.util.CommandError:
        raise KanheError("the database is from a newer kanhe; upgrade kanhe") from None
    except DBAPIError as error:
        raise KanheError(f"cannot open the database {shown(url)}: {error.orig}") from None
    engine.dispose()
    return None


def migrations(connection: sql.Connection) -> alembic.config.Config:
    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", "kanhe.service.storage:migrations")
    return config


def lock(connection: sql.Connection) -> None:
    """Take the store's global lock, which is held until this transaction ends."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_LOCK)))


def insert(connection: sql.Connection, table: sql.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


@contextlib.contextmanager
def no_time_limit() -> Iterator[None]:
    """For work on a whole store, in which one call may rightly take minutes."""
    token = _call_limit.set(None)
    try:
        yield
    finally:
        _call_limit.reset(token)


def _engine(url: sql.URL, **options: Any) -> sql.Engine:
    pool = {"pool_size": 8, "max_overflow": 24, "pool_timeout": _CALL_SECONDS}
    return sql.create_engine(url, hide_parameters=True, **pool, **options)


def _sqlite(url: sql.URL) -> sql.Engine:
    def set_up(connection: Any, _: object) -> None:
        for setting in _SQLITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}")

    # Touch only a new file: closing an open database's file would drop SQLite's locks.
    if not (path := Path(shown(url))).exists():
        path.touch(0o600)
    sql.event.listen(engine := _engine(url, connect_args={"timeout": 30}), "connect", set_up)
    return engine


def _postgresql(url: sql.URL) -> sql.Engine:
    """The URL's parameters go to libpq as they are."""
    import psycopg  # Imported here, as SQLite does not need it.

    class Connection(psycopg.Connection[Any]):
        """Adds a client-side timeout, as a frozen server keeps TCP alive and never answers."""

        def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
            try:
                return super().wait(gen, interval, timeout or _call_limit.get())
            except psycopg.OperationalError:
                if self.info.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                    self.close()  # The answer may yet come, and would be taken for the next one.
                raise

    def connect(_dialect: object, _record: object, given: list[Any], named: dict[str, Any]) -> Any:
        # Prepared statements would break behind a pooler such as PgBouncer.
        defaults: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS, "prepare_threshold": None}
        return Connection.connect(*given, **defaults | named)

    engine = _engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    sql.event.listen(engine, "do_connect", connect)
    return engine
