"""The tables. None holds personal data in the clear: it is encrypted, or only a keyed hash.

A change here needs a migration in `migrations/versions`. Times are Unix seconds.
"""

from typing import Any

import sqlalchemy as sql
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

METADATA = sql.MetaData()


def _needed(name: str, kind: Any, *more: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, *more, nullable=False, **options)


def _case(name: str = "case_id", **options: Any) -> Column[Any]:
    return _needed(name, Integer, sql.ForeignKey("cases.id", ondelete="CASCADE"), **options)


master_keys = Table(
    "master_keys",
    METADATA,
    Column("id", Integer, primary_key=True, autoincrement=False),
    # Only the right key decrypts it, which detects a wrong key file.
    Column("proof", LargeBinary),
)

cases = Table(
    "cases",
    METADATA,
    Column("id", Integer, primary_key=True),
    _needed("token", Text, unique=True),
    _needed("created", Double, index=True),
    _needed("key_id", Integer, sql.ForeignKey("master_keys.id"), index=True),
    _needed("wrapped_key", LargeBinary),
    _needed("sealed_request", LargeBinary),
    Column("merchant", LargeBinary, index=True),
    Column("idempotency", LargeBinary, unique=True),
    _needed("fingerprint", LargeBinary),
    # Null once it is assessed. Until then, when a worker may next take it.
    Column("due", Double, index=True),
    Column("sealed_result", LargeBinary),
    Column("decision", Text),
    Column("risk", Double),
    Column("model", Text),
    Column("policy", Text),
    Column("shadow_decision", Text),
    Column("shadow_risk", Double),
    Column("shadow_model", Text, index=True),
    # Its kinds of document and codes of findings, each between spaces.
    Column("tags", Text),
    Column("review", Text),
    Column("priority", Double),
    Column("sampled", Boolean),
    Column("reviewer", Text),
    Column("held_until", Double, index=True),
    Column("verdict", Text),
    Column("sealed_verdict", LargeBinary),
    Column("decided", Double, index=True),
    # Who submitted it, as the audit trail names them.
    Column("caller", Text),
    Index("ix_cases_queue", "review", "priority", "id", "decision", "sampled", "created", "tags"),
    sqlite_autoincrement=True,
)

marks = Table(
    "marks",
    METADATA,
    _needed("mark", BigInteger, primary_key=True),
    _needed("merchant", BigInteger, primary_key=True),
    _case(primary_key=True, index=True),
    sqlite_with_rowid=False,
)

links = Table(
    "links",
    METADATA,
    _case(primary_key=True),
    _case("other_id", primary_key=True, index=True),
    _needed("code", Text),
)

blocks = Table(
    "blocks",
    METADATA,
    Column("id", Integer, primary_key=True),
    _needed("kind", Text),
    _needed("source", Text),
    _needed("digest", LargeBinary),
    # For a document, the keyed hash of each of its fields.
    Column("document", LargeBinary),
    # Not a foreign key, as the entry stays when retention removes its case.
    Column("case_token", Text, index=True),
    Column("merchant", LargeBinary, index=True),
    _needed("actor", Text),
    _needed("created", Double),
    sql.UniqueConstraint("digest", "source"),
    sqlite_autoincrement=True,
)

block_marks = Table(
    "block_marks",
    METADATA,
    _needed("mark", BigInteger, primary_key=True),
    _needed(
        "block_id",
        Integer,
        sql.ForeignKey("blocks.id", ondelete="CASCADE"),
        primary_key=True,
        index=True,
    ),
    sqlite_with_rowid=False,
)

deliveries = Table(
    "deliveries",
    METADATA,
    Column("id", Text, primary_key=True),
    _case(index=True),
    _needed("event", Text),
    _needed("attempts", Integer),
    _needed("due", Double, index=True),
)

api_keys = Table(
    "api_keys",
    METADATA,
    Column("name", Text, primary_key=True),
    _needed("digest", LargeBinary, unique=True),
    _needed("scopes", Text),
    _needed("created", Double),
)

users = Table(
    "users",
    METADATA,
    Column("name", Text, primary_key=True),
    _needed("role", Text),
    _needed("password_hash", Text),
)

sessions = Table(
    "sessions",
    METADATA,
    Column("digest", LargeBinary, primary_key=True),
    _needed("user_name", Text, sql.ForeignKey("users.name", ondelete="CASCADE")),
    _needed("expires", Double),
)

login_attempts = Table(
    "login_attempts",
    METADATA,
    Column("id", Integer, primary_key=True),
    _needed("source", LargeBinary, index=True),
    _needed("at", Double),
)

trail = Table(
    "trail",
    METADATA,
    Column("id", Integer, primary_key=True),
    _needed("at", Double),
    _needed("actor", Text),
    _needed("action", Text),
    _needed("subject", Text, index=True),
    _needed("detail", Text),
    sqlite_autoincrement=True,
)

settings = Table(
    "settings", METADATA, Column("name", Text, primary_key=True), _needed("value", Text)
)
