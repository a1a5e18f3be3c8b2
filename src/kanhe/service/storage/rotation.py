"""Changing the master key, while the service runs. An interrupted rotation is simply run again."""

import contextlib
from typing import NamedTuple

import sqlalchemy as sql

from kanhe.service.storage.cases import StoredCase, UnreadableCase
from kanhe.service.storage.keyring import proof_of
from kanhe.service.storage.schema import cases, master_keys
from kanhe.service.storage.store import Store

_BATCH = 500


class Rotated(NamedTuple):
    rewrapped: int
    unreadable: int
    """Cases that no key in the key file opens. They are left as they are."""


def rotate(store: Store, actor: str) -> Rotated:
    """Wrap every case's key under a new master key, then destroy the old."""
    with (
        store.locked() as connection
    ):  # New cases take this lock too, so none uses an old key after this.
        store.keys.reload()
        store.newest_master(connection)
        master = store.keys.master(newest := store.keys.add_master())
        connection.execute(master_keys.insert().values(id=newest, proof=proof_of(master)))
    count, last, c = 0, 0, cases.c
    stale = sql.select(c.id, c.token, c.key_id, c.wrapped_key).where(c.key_id < newest)
    while rows := store.rows(stale.where(c.id > last).order_by(c.id).limit(_BATCH)):
        with store.locked() as connection:
            for row in rows:
                with contextlib.suppress(UnreadableCase):
                    wrapped = master.encrypt(StoredCase(store, row).cipher.key, row.token)
                    update = cases.update().where(c.id == row.id, c.key_id < newest)
                    connection.execute(update.values(key_id=newest, wrapped_key=wrapped))
                    count += 1
        last = rows[-1].id
    with store.locked() as connection:
        unused = ~sql.exists().where(c.key_id == master_keys.c.id)
        connection.execute(master_keys.delete().where(master_keys.c.id < newest, unused))
        store.keys.drop_masters_before(newest)
    store.record(actor, "rotated the master key", str(newest))
    store.drop_old_pages()
    return Rotated(count, store.count(cases, c.key_id < newest))
