"""How well documents are read, on real files. `--held-out` takes those kept out of tuning."""

import json
import sys
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path

from PIL import Image

import kanhe
from benchmarks import realdata
from benchmarks.checks.fields import NOT_CURRENT
from benchmarks.realdata import DATA, encoded
from kanhe.documents.reading.mrz import failed_checks
from kanhe.documents.submission import Submission

FIELDS = ("credit_code", "name", "established", "representative")
FORGERIES_EACH = 3


def on_desk(picture):
    desk = Image.new("RGB", (picture.width * 3, picture.height * 3), (120, 92, 64))
    desk.paste(picture, (picture.width * 3 // 2, picture.height // 2))
    return encoded(desk, "JPEG", quality=92)


def in_perspective(picture):
    w, h = picture.size
    corners = (-0.1 * w, -0.03 * h, 0, 1.03 * h, 1.02 * w, 1.08 * h, 1.1 * w, -0.08 * h)
    return encoded(picture.transform((w, h), Image.QUAD, corners, Image.BICUBIC), "BMP")


SAME = {
    "turned 90": lambda p: encoded(p.rotate(90, expand=True), "BMP"),
    "turned 180": lambda p: encoded(p.rotate(180), "BMP"),
    "turned 270": lambda p: encoded(p.rotate(270, expand=True), "BMP"),
    "TIFF": lambda p: encoded(p, "TIFF"),
    "WebP": lambda p: encoded(p, "WEBP", quality=90, method=0),
    "CMYK JPEG": lambda p: encoded(p.convert("CMYK"), "JPEG", quality=92),
    "PDF": lambda p: encoded(p, "PDF", resolution=150, quality=92),
    "skewed 12": lambda p: encoded(p.rotate(12, Image.BICUBIC, True, fillcolor="grey"), "BMP"),
    "perspective": in_perspective,
    "on a desk": on_desk,
}


def assess(assessor, contents, folder):
    def submissions():
        for index, content in enumerate(contents):
            if isinstance(content, bytes):
                (path := folder / f"{index % 64}").write_bytes(content)
            yield Submission.of_files([path if isinstance(content, bytes) else content])

    return list(assessor.assess_all(submissions(), as_of=date(2025, 1, 1)))


def fields_of(result):
    return result.documents[0].fields if result.documents else {}


def accuracy(rows, results, log):
    counts = {name: Counter() for name in FIELDS}
    for row, result in zip(rows, results, strict=True):
        for name in filter(row.get, FIELDS):
            read, truth = (
                fields_of(result).get(name),
                row[name].replace("（", "(").replace("）", ")"),
            )
            outcome = "right" if read == truth else "wrong" if read else "absent"
            counts[name][outcome] += 1
            if outcome != "right":
                print(f"  {log}: {row['file']} {name}: {read} for {truth}", file=sys.stderr)
    return {name: dict(count) for name, count in counts.items()}


def is_accused(result, ignored=()):
    def inside(box):
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        return any(
            left <= x <= right and top <= y <= bottom for left, top, right, bottom in ignored
        )

    return any(f.severity == "high" and not (f.box and inside(f.box)) for f in result.all_findings)


def measure_licences(assessor, rows, folder):
    plain = assess(assessor, [row["path"] for row in rows], folder)
    current = [
        (row, each)
        for row, each in zip(rows, plain, strict=True)
        if NOT_CURRENT.isdisjoint(f.code for f in each.all_findings)
    ]
    yield (
        "as uploaded",
        accuracy(rows, plain, "as uploaded")
        | {
            "unexpired": len(current),
            "high": [
                row["file"] for row, each in current if is_accused(each, row["replaced_boxes"])
            ],
            "not accepted": [row["file"] for row, each in current if each.decision != "accept"],
        },
    )
    for name, change in SAME.items():
        results = assess(
            assessor, (change(realdata.picture_of(row["path"])) for row in rows), folder
        )
        same = sum(
            all(fields_of(a).get(field) == fields_of(b).get(field) for field in FIELDS)
            for a, b in zip(plain, results, strict=True)
        )
        high = sum(is_accused(b) and not is_accused(a) for a, b in zip(plain, results, strict=True))
        yield (
            name,
            {"same fields": same, "of": len(rows), "newly high": high}
            | accuracy(rows, results, name),
        )
    yield "one digit pasted", measure_forgeries(assessor, rows, folder, False)
    yield "one digit changed, code retyped", measure_forgeries(assessor, rows, folder, True)


def measure_forgeries(assessor, rows, folder, retyped):
    made = []

    def forgeries():
        for row in filter(lambda row: row["credit_code"], rows):
            picture, code = realdata.picture_of(row["path"]), row["credit_code"]
            strips = realdata.character_boxes(picture, code)
            for seed in range(FORGERIES_EACH if strips else 0):
                changed, new = realdata.with_changed_character(
                    picture, code, strips, f"{row['file']}{seed}", retyped
                )
                made.append((row["file"], new, round(strips[0].height)))
                yield encoded(changed, "JPEG", quality=95)

    results = assess(assessor, forgeries(), folder)
    missed = [
        (*what, fields_of(each).get("credit_code"))
        for what, each in zip(made, results, strict=True)
        if not is_accused(each)
    ]
    return {"made": len(made), "high": len(made) - len(missed), "missed": missed}


def measure_others(assessor, folder):
    receipts = assess(assessor, sorted((DATA / "receipts" / "img").iterdir()), folder)
    yield "receipts", Counter(document.kind for each in receipts for document in each.documents)
    passports = assess(assessor, sorted((DATA / "passports").iterdir()), folder)
    yield (
        "passports",
        {
            "zone read": sum("mrz" in fields_of(each) for each in passports),
            "all checks pass": sum(
                "mrz" in fields_of(each) and not failed_checks(fields_of(each)["mrz"])
                for each in passports
            ),
            "of": len(passports),
            "wrong check digits": [each.submission for each in passports if is_accused(each)],
        },
    )


def main():
    rows = realdata.licences(held_out="--held-out" in sys.argv)
    with kanhe.Assessor("none", cache=False) as assessor, tempfile.TemporaryDirectory() as scratch:
        for name, figures in measure_licences(assessor, rows, Path(scratch)):
            print(json.dumps({name: figures}, ensure_ascii=False), flush=True)
        for name, figures in (
            measure_others(assessor, Path(scratch)) if "--held-out" in sys.argv else ()
        ):
            print(json.dumps({name: figures}), flush=True)


if __name__ == "__main__":
    main()
