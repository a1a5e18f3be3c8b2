"""What a registry catches on real licences, and with `--rows`, how fast a large one is."""

import argparse
import contextlib
import csv
import json
import os
import random
import resource
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import kanhe
from benchmarks.realdata import uploads
from kanhe.documents.submission import Submission
from kanhe.registry import open_registry

COLUMNS = ("code", "name", "representative", "established")
LETTERS = "安宝昌达丰福光海恒华佳金康隆茂宁鹏瑞盛泰通伟祥兴永远正志"


def changed(text, count, seed):
    """With `count` of its letters replaced by other common characters."""
    letters, rng = list(text), random.Random(seed)
    places = [place for place, each in enumerate(letters) if each.isalpha()]
    for place in rng.sample(places, min(count, len(places))):
        letters[place] = rng.choice([each for each in LETTERS if each not in text])
    return "".join(letters)


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        (writer := csv.writer(file)).writerow(["credit_code", *COLUMNS[1:]])
        writer.writerows(rows)
    return path


def assessed(registry, rows):
    submissions = [Submission.of_files(row["path"]) for row in rows]
    with kanhe.Assessor("none", registry=registry) as assessor:
        return list(assessor.assess_all(submissions))


def registry_codes(result):
    return [each.code for each in result.all_findings if each.code.startswith("registry_")]


def unchecked(result):
    return [f"{e.check}: {e.reason}" for e in result.unchecked if e.check.startswith("registry")]


def accuracy(folder, held_out):
    everything, rows = uploads(), uploads(held_out)

    def registry(column=None, count=0):
        # The seed is the value, so that two uploads of one business get the same change.
        table = (
            [changed(row[c], count, row[c]) if c == column else row[c] for c in COLUMNS]
            for row in everything
        )
        return write(folder / "registry.csv", table)

    honest = assessed(registry(), rows)
    show(
        "honest",
        licences=len(rows),
        sent_to_review=share([bool(registry_codes(each)) for each in honest]),
        findings={each.submission: codes for each in honest if (codes := registry_codes(each))},
        unchecked=Counter(item for each in honest for item in unchecked(each)),
    )
    for column in ("name", "representative"):
        named = [row for row in rows if any(map(str.isalpha, row[column]))]
        for count in (1, 2, 3):
            results = assessed(registry(column, count), named)
            caught = [f"registry_{column}_mismatch" in registry_codes(each) for each in results]
            missed = [each for each, hit in zip(results, caught, strict=True) if not hit]
            show(
                f"{column}, {count} changed",
                licences=len(named),
                caught=share(caught),
                decisions_of_the_rest=Counter(each.decision for each in missed),
            )


def speed(folder, count):
    def code(number):
        return f"91{number * 7919:015}X"

    os.environ["KANHE_HOME"] = str(folder / "home")
    rows = (
        (
            code(n),
            f"示例市{n}号商贸有限公司",
            "李明华",
            f"{1990 + n % 35}-{1 + n % 12}-{1 + n % 28}",
        )
        for n in range(count)
    )
    path, seconds = write(folder / "large.csv", rows), []
    for _ in range(2):
        began = time.perf_counter()
        open_registry(path).close()
        seconds.append(time.perf_counter() - began)
    with contextlib.closing(open_registry(path)) as registry:
        for number in random.Random(0).choices(range(count), k=1000):
            began = time.perf_counter()
            assert registry.with_code(code(number))
            seconds.append(time.perf_counter() - began)
    show(
        f"{count:,} rows",
        first_import_s=round(seconds[0], 1),
        later_open_ms=round(1000 * seconds[1], 1),
        median_look_up_ms=round(1000 * statistics.median(seconds[2:]), 3),
        peak_memory_mib=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
        file_mib=path.stat().st_size >> 20,
        index_mib=sum(each.stat().st_size for each in folder.glob("home/**/*.sqlite")) >> 20,
    )


def share(flags):
    return round(statistics.mean(flags), 3)


def show(title, **figures):
    print(title, json.dumps(figures, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="use the files kept out of tuning")
    parser.add_argument("--rows", type=int, help="time a registry of this size, such as 10000000")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.rows:
            speed(Path(scratch), options.rows)
        else:
            accuracy(Path(scratch), options.held_out)
