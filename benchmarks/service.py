"""The service: throughput against the command line, overload, a large store, and reuse."""

import argparse
import itertools
import json
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import psutil
import sqlalchemy as sql
from PIL import Image

from benchmarks import realdata
from benchmarks.assess import KANHE, manifest_of, small_model, timed
from kanhe.service.queue import reuse_index
from kanhe.service.storage import schema
from kanhe.service.storage.cases import accept, find
from kanhe.service.storage.database import no_time_limit
from kanhe.service.storage.queries import reuse_marks, work_queue
from tests.service import postgres
from tests.service.server import Server

REUSE = {"document_reused", "photo_reused", "number_reused", "file_reused"}
CANDIDATES = 140
"""How many of a million licences may share a mark by chance: see `checks/same_photo.py`."""


def show(name, **figures):
    print(json.dumps({name: figures}), flush=True)


def megabytes(server):
    process = psutil.Process(server.process.pid)
    return sum(each.memory_info().rss for each in [process, *process.children()]) >> 20


def codes(answer):
    return {each["code"] for document in answer["documents"] for each in document["findings"]}


def throughput(folder, model):
    """Both from a cold start. Then ten times that rate, from clients that do not slow down."""
    files = [row["path"].resolve() for row in realdata.licences()]
    manifest = manifest_of(files, folder / "all.csv")
    command_line = timed([*KANHE, "assess", "--manifest", manifest, "--model", model, "--json"])
    server, began = Server(folder / "busy", "--model", model), time.perf_counter()
    with server, ThreadPoolExecutor(100) as threads:
        with ThreadPoolExecutor(8) as clients:
            answers = list(clients.map(lambda each: server.submit(each, merchant=each.name), files))
        http = time.perf_counter() - began
        assert all(each.status_code == 200 for each in answers)
        rates = {"cli": round(len(files) / command_line, 2), "http": round(len(files) / http, 2)}
        show("files a second", **rates, share=round(command_line / http, 3))

        def send(number):
            began = time.perf_counter()
            status = server.submit(files[number % len(files)], merchant=str(number)).status_code
            return status, time.perf_counter() - began

        pause, began, sent, memory = (
            http / len(files) / 10,
            time.perf_counter(),
            [],
            [megabytes(server)],
        )
        for number in range(round(90 / pause)):
            time.sleep(max(0, began + number * pause - time.perf_counter()))
            sent.append(threads.submit(send, number))
            if number % round(10 / pause) == round(10 / pause) - 1:
                memory.append(megabytes(server))
        results = [each.result() for each in sent]
        refused = [seconds for status, seconds in results if status == 429]
        show(
            "ten times the load, 90 s",
            statuses=Counter(status for status, _ in results),
            median_ms_for_429=round(1000 * statistics.median(refused), 1),
            megabytes_every_10_s=memory,
        )


def copies(path, rng):
    picture = realdata.picture_of(path)
    width, height = picture.size
    scale = rng.uniform(0.6, 0.9)
    smaller = picture.resize((round(scale * width), round(scale * height)), Image.LANCZOS)
    left, top, right, bottom = (rng.uniform(0.01, 0.05) for _ in range(4))
    cropped = picture.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))
    for name, each in (("resized", smaller), ("cropped", cropped)):
        yield name, realdata.encoded(each, "JPEG", quality=rng.randint(60, 85))


def reuse(folder):
    """Each copy is erased after its look-up, so that it can match only the original."""
    rows = realdata.licences()
    with Server(folder / "reuse") as server, ThreadPoolExecutor(4) as clients:

        def try_copies(row):
            found = {}
            for name, data in copies(row["path"], random.Random(row["file"] * 2)):
                answer = server.submit(("copy.jpg", data), merchant=f"thief {row['file']}").json()
                found[name] = REUSE & codes(answer)
                server.api.delete(f"/v1/assessments/{answer['id']}")
            return found

        first = list(
            clients.map(lambda r: server.submit(r["path"], merchant=r["file"]).json(), rows)
        )
        matched = [
            row["file"] for row, each in zip(rows, first, strict=True) if REUSE & codes(each)
        ]
        found = list(clients.map(try_copies, rows))
        show(
            "reuse",
            licences=len(rows),
            matched_among_originals=matched,
            **{
                name: Counter(min(each[name], default="missed") for each in found)
                for name in found[0]
            },
        )


@no_time_limit()
def fill(server, count, marks_each):
    """Filler cases with marks, 5% of them waiting for review below the real ones. They have
    no sealed result, so their rows are smaller than real ones."""
    store, c = server.store, schema.cases.c
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
    on_sqlite = store.database.dialect.name == "sqlite"
    (row,) = store.rows(schema.cases.select().order_by(c.id).limit(1))
    with store.database.begin() as connection:
        if on_sqlite:
            for setting in ("cache_size=-500000", "foreign_keys=OFF", "secure_delete=OFF"):
                connection.exec_driver_sql(f"PRAGMA {setting}")
        copies = (
            f"{numbers.format(count)} INSERT INTO cases (token, created, key_id, wrapped_key, "
            "sealed_request, fingerprint, decision, risk, tags, review, priority, sampled) "
            "SELECT 'filler' || i, created - i, key_id, wrapped_key, sealed_request, fingerprint, "
            "'review', 0.1, tags, CASE WHEN i / 20 * 20 = i THEN 'pending' END, -i, sampled "
            "FROM n, cases WHERE id = :id"
        )
        connection.execute(sql.text(copies), {"id": row.id})
        if not on_sqlite:  # Checking each row's case would be most of the time.
            connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
        (index,) = schema.marks.indexes
        index.drop(connection)
        # The marks are spread evenly and made in order, which saves sorting them.
        total, first = (
            count * marks_each,
            connection.scalar(sql.select(sql.func.min(c.id)).where(c.sealed_result.is_(None))),
        )
        mark, case = (
            f"CAST(i - {total // 2} AS BIGINT) * {2**64 // (total + 2)}",
            f"{first} + i % {count}",
        )
        marks = f"{numbers.format(total)} INSERT INTO marks SELECT {mark}, {case}, {case} FROM n"
        connection.execute(sql.text(marks))
        index.create(connection)
    with store.database.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # What each database does by itself when it is filled at a usual pace.
        connection.exec_driver_sql(
            "PRAGMA wal_checkpoint(TRUNCATE)" if on_sqlite else "VACUUM ANALYZE"
        )


def add_candidates(store, stored):
    """Whole cases that each share one mark with a stored photograph, as others would by chance."""
    for case in stored:
        (document,) = case.result.fingerprints
        shared = itertools.cycle(sorted(document.photo.signature.query_marks() - document.marks()))
        others = itertools.cycle(each for each in stored if each is not case)
        for _, mark, model in zip(range(CANDIDATES), shared, others, strict=False):
            request = msgspec.structs.replace(model.request, merchant=os.urandom(8).hex())
            copy = accept(store, request, [b""], "benchmark", None)
            outcome = work_queue.Outcome(
                *(getattr(model.row, e) for e in work_queue.Outcome._fields)
            )
            with store.locked() as connection:
                assert work_queue.complete(connection, copy, model.result, outcome)
                reuse_marks.add(connection, store, copy, [mark])


def scale(folder, database, count):
    """Each look-up also finds five copies of its photograph, and so compares as many as it may."""
    rows = sorted(realdata.licences(False), key=lambda row: row["path"].stat().st_size)[:13]
    with Server(folder, database=database) as server, ThreadPoolExecutor(4) as clients:
        sent = [(row["path"], f"{row['file']} {thief}") for thief in range(5) for row in rows]
        answers = list(
            clients.map(lambda each: server.submit(each[0], merchant=each[1]).json(), sent)
        )
    stored = [find(server.store, schema.cases.c.token == each["id"]) for each in answers[:13]]
    # A flat page has so few marks that the index would not give all the candidates.
    stored = [each for each in stored if len(each.result.fingerprints[0].query_marks()) > 60]
    fingerprints = [each.result.fingerprints[0] for each in stored]
    # The service is stopped for this, or it would assess the new cases.
    add_candidates(server.store, stored)
    began = time.perf_counter()
    fill(server, count, max(len(each.marks()) for each in fingerprints))
    show("filling", seconds=round(time.perf_counter() - began))
    real = schema.cases.update().where(schema.cases.c.id <= len(sent))
    server.store.rows(real.values(review="pending"))
    with server:
        console, merchant = server.console("ann"), server.store.keys.merchant_hash("new")

        def milliseconds(actions):
            seconds = []
            for action in actions:
                began = time.perf_counter()
                assert action()
                seconds.append(time.perf_counter() - began)
            return [round(1000 * each(seconds), 1) for each in (statistics.median, max)]

        def look_up(fingerprint):
            with server.store.database.connect() as connection:
                return reuse_index.reuse_in_store(
                    connection, server.store, merchant, [fingerprint]
                ).links

        def candidates(fingerprint):
            with server.store.database.connect() as connection:
                marks = fingerprint.query_marks()
                return len(reuse_marks.cases_sharing(connection, server.store, merchant, marks))

        def page(query):
            return milliseconds([lambda: console.get(f"/console?{query}").is_success] * 13)

        show(
            f"{count:,} documents in {server.store.database.dialect.name}: median and worst ms",
            marks=server.store.count(schema.marks),
            reuse=milliseconds([lambda each=each: look_up(each) for each in fingerprints]),
            look_ups=len(fingerprints),
            fewest_candidates=min(map(candidates, fingerprints)),
            queue=page(""),
            queue_with_a_rare_filter=page("finding=expired&kind=passport"),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["throughput", "reuse", "sqlite", "postgresql"])
    parser.add_argument("--model", type=Path, help="by default, one is trained for two rounds")
    parser.add_argument("--count", type=int, default=1_000_000, help="documents in the large store")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KANHE_HOME"] = str((folder := Path(scratch)) / "home")
        if "throughput" in options.parts:
            throughput(folder, options.model or small_model(folder))
        if "reuse" in options.parts:
            reuse(folder)
        if "sqlite" in options.parts:
            scale(folder / "sqlite", None, options.count)
        if "postgresql" in options.parts:
            with postgres.running() as new_database:
                scale(folder / "postgresql", new_database(), options.count)


if __name__ == "__main__":
    main()
