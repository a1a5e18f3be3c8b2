"""Changing the master key, while the service runs. An interrupted rotation is simply run again."""

import sqlalchemy as sql
from sqlalchemy.exc import IntegrityError

from kanhe.service.cases import StoredCase
from kanhe.service.database import lock
from kanhe.service.schema import cases, master_keys
from kanhe.service.store import Store

_BATCH = 500


def rotate(store: Store, actor: str) -> int:
    """Wrap every case's key under a new master key, then destroy the old. Gives how many."""
    with store.database.begin() as connection:
        lock(connection)
        connection.execute(master_keys.insert().values(id=(newest := store.keys.add_master())))
    master, count, c = store.keys.master(newest), 0, cases.c
    stale = sql.select(c.id, c.token, c.key_id, c.wrapped_key).where(c.key_id < newest)
    while True:
        if rows := store.rows(stale.limit(_BATCH)):
            with store.database.begin() as connection:
                for row in rows:
                    wrapped = master.close(StoredCase(store, row).seal.key, row.token)
                    update = cases.update().where(c.id == row.id, c.key_id < newest)
                    connection.execute(update.values(key_id=newest, wrapped_key=wrapped))
            count += len(rows)
            continue
        try:
            store.rows(master_keys.delete().where(master_keys.c.id < newest))
        except IntegrityError:  # An upload has just come in under the old key.
            continue
        break
    with store.database.begin() as connection:
        lock(connection)
        store.keys.drop_masters_before(newest)
    store.record(actor, "rotated the master key", str(newest))
    store.drop_old_pages()
    return count
