"""Opening SQLite or PostgreSQL, and bringing its schema up to date."""

import ssl
from pathlib import Path
from typing import Any

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from kanhe._base.errors import KanheError, UsageError

_LOCK = 0x6B616E68
_SQLITE_SETTINGS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


def open_database(url: str | None, folder: Path) -> sql.Engine:
    engine = _engine(url or f"sqlite:///{folder.resolve() / 'kanhe.sqlite'}")
    try:
        with engine.begin() as connection:
            lock(connection)
            alembic.command.upgrade(migrations(connection), "head")
    except alembic.util.CommandError:
        raise KanheError("the database is from a newer kanhe; upgrade kanhe") from None
    except DBAPIError as error:
        raise KanheError(f"cannot open the database {engine.url}: {error.orig}") from None
    return engine


def migrations(connection: sql.Connection) -> alembic.config.Config:
    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", "kanhe.service:migrations")
    return config


def lock(connection: sql.Connection) -> None:
    """Until this transaction ends, no other that calls this goes on."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_LOCK)))


def insert(connection: sql.Connection, table: sql.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def _engine(url: str) -> sql.Engine:
    try:
        parsed = sql.make_url(url)
    except (ArgumentError, ValueError):
        raise UsageError(
            "the database must be a URL: postgresql://USER:PASSWORD@HOST/NAME"
        ) from None
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 8, "max_overflow": 24}
    if parsed.drivername == "sqlite" and parsed.database:
        Path(parsed.database).touch(0o600)
        engine = sql.create_engine(parsed, connect_args={"timeout": 30}, **options)
        sql.event.listen(engine, "connect", _set_up_sqlite)
        return engine
    if parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise UsageError("the database must be PostgreSQL or an SQLite file")
    query = dict(parsed.query)
    arguments = {
        "ssl_context": _tls(str(query.pop("sslmode", "prefer")), query.pop("sslrootcert", None))
    }
    if socket_folder := query.pop("host", None):
        query["unix_sock"] = f"{socket_folder}/.s.PGSQL.{query.pop('port', parsed.port or 5432)}"
    parsed = parsed.set(drivername="postgresql+pg8000", query=query)
    engine = sql.create_engine(parsed, connect_args=arguments, pool_pre_ping=True, **options)
    sql.event.listen(engine, "handle_error", _name_conflicts)
    return engine


def _name_conflicts(context: ExceptionContext) -> None:
    """To pg8000, a broken foreign key is a programming error."""
    details = next(iter(context.original_exception.args), None)
    if isinstance(details, dict) and details.get("C") == "23503":
        raise IntegrityError(context.statement, None, context.original_exception)


def _tls(mode: str, roots: object) -> object:
    """From libpq's words, which are what hosting providers hand out, to pg8000's."""
    if mode in ("verify-ca", "verify-full"):
        context = ssl.create_default_context(cafile=str(roots) if roots else None)
        context.check_hostname = mode == "verify-full"
        return context
    if mode not in (modes := {"disable": False, "allow": None, "prefer": None, "require": True}):
        raise UsageError(f"sslmode {mode!r} is not one of PostgreSQL's")
    return modes[mode]


def _set_up_sqlite(connection: Any, _: object) -> None:
    for setting in _SQLITE_SETTINGS:
        connection.execute(f"PRAGMA {setting}")
