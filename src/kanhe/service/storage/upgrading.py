"""The part of a migration that needs the keys, which Alembic does not have.

Revision 1 had no proof of its master keys, hashed a merchant as it was typed, and hashed an
idempotency key without its caller. Revision 2 leaves a setting that asks for this step.
"""

import contextlib

import sqlalchemy as sql

from kanhe._base.cipher import Cipher
from kanhe._base.errors import KanheError
from kanhe._base.formats import decode_stored
from kanhe.service.storage.keyring import Keyring, proof_of, short_hash
from kanhe.service.storage.records import Request
from kanhe.service.storage.schema import cases, marks, master_keys, settings

_BATCH = 1000
_c = cases.c


def finish_upgrade(connection: sql.Connection, keys: Keyring) -> None:
    if connection.execute(settings.delete().where(settings.c.name == "upgrade to 2")).rowcount:
        _prove_newest_master(connection, keys)
        _hash_again(connection, keys)


def _prove_newest_master(connection: sql.Connection, keys: Keyring) -> None:
    number = connection.execute(sql.select(sql.func.max(master_keys.c.id))).scalar_one()
    master, opened = keys.master(number), False
    under_it = sql.select(_c.token, _c.wrapped_key).where(_c.key_id == number).limit(_BATCH)
    oldest, newest = (under_it.order_by(each) for each in (_c.id, _c.id.desc()))
    ends = [*connection.execute(oldest), *connection.execute(newest)]
    for row in ends:
        with contextlib.suppress(KanheError):
            opened |= bool(master.decrypt(row.wrapped_key, row.token))
    if ends and not opened:
        raise keys.mismatch(number)
    connection.execute(
        master_keys.update().where(master_keys.c.id == number).values(proof=proof_of(master))
    )


def _hash_again(connection: sql.Connection, keys: Keyring) -> None:
    last = 0
    batch = sql.select(
        *(_c.id, _c.token, _c.key_id, _c.wrapped_key, _c.sealed_request),
        *(_c.merchant, _c.idempotency, _c.caller),
    ).order_by(_c.id)
    while rows := connection.execute(batch.where(_c.id > last).limit(_BATCH)).all():
        changes = []
        for row in rows:
            merchant = row.merchant
            with contextlib.suppress(KanheError):  # A case that cannot be opened keeps its hash.
                cipher = Cipher(keys.master(row.key_id).decrypt(row.wrapped_key, row.token))
                request = decode_stored(
                    cipher.decrypt(row.sealed_request, "Request"), Request, "a case"
                )
                merchant = keys.merchant_hash(request.merchant) if request.merchant else None
            if merchant and merchant != row.merchant:
                own = marks.update().where(marks.c.case_id == row.id)
                connection.execute(own.values(merchant=short_hash(merchant)))
            repeat = row.idempotency and keys.for_caller(row.caller or "", row.idempotency)
            if (merchant, repeat) != (row.merchant, row.idempotency):
                changes.append({"case": row.id, "merchant": merchant, "idempotency": repeat})
        if changes:
            connection.execute(cases.update().where(_c.id == sql.bindparam("case")), changes)
        last = rows[-1].id
