"""Keys that do not fit, cases that cannot be opened, backups, and finding the right store."""

import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import kanhe
from kanhe.service.queue.background import Background
from kanhe.service.queue.worker import QueueWorker
from kanhe.service.storage import backups, erasure, records, rotation, schema
from kanhe.service.storage.cases import StoredCase, accept, file_path
from kanhe.service.storage.store import Store
from tests import commands, forms
from tests.federation.support import eventually
from tests.service.load import Load
from tests.service.server import PASSWORD, Server, log_in

NOT_A_PICTURE = ("a.jpg", b"hello")


def add_case(store, content=b"a", merchant=None):
    request = records.Request([records.File("a", "00")], forms.TODAY, merchant=merchant)
    return accept(store, request, [content], "test", None).token


def contents(store):
    rows = store.rows(schema.cases.select())
    return {row.token: StoredCase(store, row).file(0) for row in rows}


def test_a_key_file_from_before_a_rotation_is_refused_and_left_alone(database, tmp_path):
    server = Server(tmp_path, database=database())
    keys, token = server.store.key_file, add_case(server.store)
    stale = keys.read_text()
    rotation.rotate(server.store, "operator")
    current, forked = keys.read_text(), json.loads(stale)
    forked["masters"]["2"] = forked["masters"]["1"]  # Another key under the same number.
    for text in (stale, json.dumps(forked)):
        keys.write_text(text)
        for words in (("serve", "--port", 0), ("admin", "rotate")):
            done = commands.kanhe(*words, env=server.environment, status=1)
            assert "lacks master key 2" in commands.the_error(done)
        with pytest.raises(kanhe.KanheError, match="lacks master key 2"):
            rotation.rotate(server.store, "operator")
        assert keys.read_text() == text
    keys.write_text(current)
    server.store.check_keys()
    with server:
        assert contents(server.store) == {token: b"a"}
        # As on a host whose own copy of the key file missed another host's rotation.
        url = server.environment["KANHE_DATABASE_URL"]
        with Store(keys.parent, url, shutil.copy(keys, tmp_path / "other.json")) as other:
            rotation.rotate(other, "operator")
        for answer in (server.api.get("/readyz"), server.submit(NOT_A_PICTURE)):
            assert answer.status_code == 503 and "key file" in answer.json()["detail"]
        shutil.copy(tmp_path / "other.json", keys)
        assert server.api.get("/readyz").is_success and server.submit(NOT_A_PICTURE).is_success


def test_a_case_that_cannot_be_opened_stops_nothing_else(database, tmp_path, files):
    with Server(tmp_path, database=database()) as server:
        store, c, console = server.store, schema.cases.c, server.console("ann", "admin")
        aged, sound, named, decided = (
            server.submit(files["forged"], merchant=each).json()["id"] for each in "abcd"
        )
        console.send_form(f"/console/cases/{decided}/verdict", outcome="genuine")
        damaged = schema.cases.update().where(c.token != sound)
        store.rows(damaged.values(wrapped_key=os.urandom(60), priority=9))
        store.rows(schema.cases.update().where(c.token == aged).values(created=0))

        listed = server.api.get("/v1/assessments").json()["items"]
        assert [each["id"] for each in listed if each["readable"]] == [sound] and len(listed) == 4
        assert "is damaged" in server.api.get(f"/v1/assessments/{named}").json()["detail"]
        assert console.get("/console").text.count("is damaged") == 2
        assert console.send_form("/console/next").headers["location"].endswith(sound)
        assert console.get(f"/console/cases/{sound}").status_code == 200
        assert "document_reused" in server.submit(files["forged"], merchant="e").text
        commands.kanhe("admin", "export", tmp_path / "export", env=server.environment)
        assert rotation.rotate(store, "operator") == (2, 3)
        assert list(json.loads(store.key_file.read_text())["masters"]) == ["2"]
        assert server.submit(NOT_A_PICTURE).status_code == 200

        assert erasure.erase_older_than(store, 30) == 1
        assert server.api.post("/v1/erasures", json={"merchant": "c"}).json() == {"erased": 1}
        assert server.api.delete(f"/v1/assessments/{decided}").is_success
        assert {path.stem for path in store.files.glob("*/*")} == contents(store).keys()


def test_only_what_was_erased_is_swept(tmp_path):
    with Store(tmp_path) as store:
        kept, forgotten, erased = (add_case(store) for _ in range(3))
        store.rows(schema.cases.delete().where(schema.cases.c.token == forgotten))
        erasure.erase_case(store, erased, "operator")
        file_path(store, erased, 0).touch()  # As after a crash between the row and the file.
        file_path(store, kept, 0).with_name(".1234.partial").touch()
        for path in store.files.glob("*/*"):
            os.utime(path, (0, 0))
        for _ in range(60):
            erasure.sweep_some_leftovers(store)
        assert {path.stem for path in store.files.glob("*/*")} == {kept, forgotten}


@pytest.mark.slow
def test_a_backup_under_load_restores_every_acknowledged_case(database, postgres, tmp_path, model):
    """Uploads, erasures and rotations go on throughout. It is restored into both databases."""
    backup, stop, erased = tmp_path / "backup", threading.Event(), []

    def churn():
        while not stop.wait(0.05):
            token = add_case(server.store, merchant="leaver")
            rotation.rotate(server.store, "operator")
            erased.append(token)
            erasure.erase_merchant(server.store, "leaver", "operator")

    with Server(tmp_path / "live", "--model", model, database=database()) as server:
        server.console("ann")
        with Load(server, pause=0.02) as load, ThreadPoolExecutor(1) as thread:
            churning = thread.submit(churn)
            try:
                eventually(lambda: len(load.acknowledged) > 100)
                before = dict(load.acknowledged)
                commands.kanhe("admin", "backup", backup, env=server.environment)
            finally:
                stop.set()
            churning.result()
        assert len(load.acknowledged) > len(before) and len(erased) > 3
    assert not [path for path in [backup, *backup.rglob("*")] if path.stat().st_mode & 0o077]
    for number, url in enumerate((None, postgres())):
        home = tmp_path / f"restored-{number}"
        where = os.environ | {"KANHE_HOME": str(home), "KANHE_DATABASE_URL": url or ""}
        commands.kanhe("admin", "restore", backup, env=where)
        with Server(home, database=url, checks_alone=False) as restored:
            found = contents(restored.store)
            assert found.items() >= before.items()
            assert found.keys() <= load.acknowledged.keys() | set(erased)
            assert log_in(restored.client(), "ann", PASSWORD).status_code == 303
            restored.api.headers.update(server.api.headers)
            assert restored.submit(NOT_A_PICTURE).json()["model"]
            eventually(lambda r=restored: r.api.get(f"/v1/assessments/{max(before)}").is_success)
        again = commands.kanhe("admin", "restore", backup, env=where, status=1)
        assert "already holds a store" in commands.the_error(again)
    print(f"{len(before)} acknowledged before the backup, {len(found)} restored")


def test_a_case_that_is_erased_during_a_backup_is_not_in_it(tmp_path, monkeypatch):
    with Store(tmp_path / "live") as store:
        kept, _ = (add_case(store, merchant=each) for each in ("stays", "goes"))
        copy_tables = backups._copy_tables

        def erase_then_copy(*connections):
            erasure.erase_merchant(store, "goes", "operator")
            copy_tables(*connections)

        monkeypatch.setattr(store, "drop_old_pages", lambda: None)
        monkeypatch.setattr(backups, "_copy_tables", erase_then_copy)
        made = backups.back_up(store, tmp_path / "backup", None, "operator")
    with Store(tmp_path / "backup") as saved:
        assert (made.cases, made.incomplete, contents(saved)) == (1, [], {kept: b"a"})


def test_restoring_in_place_keeps_later_files_and_keys_that_were_apart(tmp_path):
    where = ("admin", "--folder", tmp_path / "live", "--keys", keys := tmp_path / "keys.json")
    with Store(tmp_path / "live", keys=keys) as store:
        early = add_case(store)
        backup = (*where, "backup", tmp_path / "backup")
        assert "--keys-to" in commands.the_error(commands.kanhe(*backup, status=2))
        commands.kanhe(*backup, "--keys-to", tmp_path / "saved.json")
        assert not list(tmp_path.glob("backup/keys*"))
        rotation.rotate(store, "operator")
        late = add_case(store)
    moved = (tmp_path / "live/kanhe.sqlite").rename(tmp_path / "later.sqlite")
    restore = (*where, "restore", tmp_path / "backup")
    assert "--keys-from" in commands.the_error(commands.kanhe(*restore, status=1))
    commands.kanhe(*restore, "--keys-from", tmp_path / "saved.json")
    for url, tokens in ((None, {early}), (f"sqlite:///{moved}", {early, late})):
        with Store(tmp_path / "live", url, keys) as store:
            assert contents(store).keys() == tokens


def test_a_backup_says_what_it_lacks(tmp_path):
    where = ("admin", "--folder", tmp_path / "live")
    with Store(tmp_path / "live") as store:
        lost, _ = add_case(store), add_case(store)
        file_path(store, lost, 0).unlink()
    done = commands.kanhe(*where, "backup", tmp_path / "backup", status=1)
    assert "lacks files of 1 cases" in commands.the_error(done)
    assert json.loads((tmp_path / "backup/backup.json").read_text())["incomplete"] == [lost]
    next(tmp_path.glob("backup/files-*/*/*")).unlink()
    done = commands.kanhe(
        "admin", "--folder", tmp_path / "new", "restore", tmp_path / "backup", status=1
    )
    assert "is not whole" in commands.the_error(done)


def test_admin_names_its_store_and_makes_one_only_for_a_first_key(database, tmp_path):
    url, home = database(), tmp_path / "home"
    where = os.environ | {"KANHE_HOME": str(home), "KANHE_DATABASE_URL": url or ""}
    for words in (("erase", "m17"), ("rotate",), ("key", "list"), ("backup", tmp_path / "b")):
        done = commands.kanhe("admin", *words, env=where, status=1)
        assert "there is no store" in commands.the_error(done)
    assert not home.exists()
    assert "Made a new store" in commands.kanhe("admin", "key", "create", "a", env=where).stderr
    said = commands.kanhe("admin", "rotate", env=where).stderr
    assert f"Using the database {url or home / 'service/kanhe.sqlite'}" in said
    if url:
        for words in (("admin", "key", "create", "b"), ("admin", "rotate"), ("serve", "--port", 0)):
            done = commands.kanhe(*words, env=where | {"KANHE_DATABASE_URL": ""}, status=1)
            assert "KANHE_DATABASE_URL" in commands.the_error(done)
        assert not list(home.rglob("*.sqlite"))


def test_a_case_that_is_erased_while_it_is_assessed_is_no_failure(tmp_path, caplog):
    store, background, done = Store(tmp_path, None), Background(), []
    token = add_case(store)

    def score(case):
        erasure.erase_case(store, case.token, "test")
        case.file(0)

    scorer = SimpleNamespace(score=score, pipeline=SimpleNamespace(cores=1))
    QueueWorker(store, scorer, None, done.append).start(background)
    try:
        assert eventually(lambda: done, 20) == [token]
    finally:
        background.stopping.set()
        background.join()
    assert "failed" not in caplog.text
