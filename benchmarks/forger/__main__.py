"""Writes one split of genuine and edited pictures, and then its manifest.csv."""

import argparse
import csv
import json
import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.forger.blanking import blanked
from benchmarks.forger.edits import PLANS, forge
from benchmarks.forger.layout import layout
from benchmarks.forger.lettering import fonts
from benchmarks.forger.sources import sources
from benchmarks.forger.upload import upload

_COLUMNS = "submission,file,label,merchant,source,set,edit,care,field,saving,box"


def _row(path, source, **columns):
    row = {"submission": path.stem, "file": path.name, "merchant": source.name}
    return row | {"source": source.kind, "label": 0, "edit": "none"} | columns


def _write_manifest(folder, rows):
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        (writer := csv.DictWriter(file, _COLUMNS.split(","))).writeheader()
        writer.writerows(rows)
    print(f"{folder}: {len(rows)} pictures", file=sys.stderr)


def _write_originals(folder, chosen):
    folder.mkdir(parents=True, exist_ok=True)
    paths = {source: folder / f"{source.name}-original.jpg" for source in chosen}
    for source, path in paths.items():
        if not path.exists():
            path.write_bytes(blanked(source))
    _write_manifest(folder, [_row(path, each, saving="original") for each, path in paths.items()])
    return paths


def _edited(page, pages, typefaces, plans, used, rng):
    """Makes the least used edit that this page allows, which keeps the kinds in balance."""
    for plan in sorted(plans, key=lambda plan: (used[plan], rng.random())):
        if made := forge(page, pages, typefaces, plan, rng):
            used[plan] += 1
            pixels, field, box = made
            care = "careful" if plan.careful else "careless"
            columns = {"label": 1, "set": plan.set, "edit": plan.edit, "care": care, "field": field}
            return pixels, box, columns
    return None


def _write_copies(pages, typefaces, options):
    used, donors = Counter(), list(pages.values())
    for index, (source, page) in enumerate(pages.items()):
        for repeat in range(options.repeats):
            for name in ("genuine", "names", "short", *["other"] * ((index + repeat) % 2)):
                path = options.out / f"{source.name}-{name}{repeat}.jpg"
                made = np.rot90(page.pixels, -page.turns), None, {}
                if name in PLANS:
                    rng = random.Random(f"edit {options.seed} {path.stem}")
                    made = _edited(page, donors, typefaces, PLANS[name], used, rng)
                if not made:
                    print(f"{path.stem}: skipped, no text to edit this way", file=sys.stderr)
                    continue
                pixels, box, columns = made
                # A stream of its own, so that the saving says nothing about the label.
                rng = random.Random(f"upload {options.seed} {path.stem}")
                saving, box = upload(Image.fromarray(pixels), box, path, rng)
                yield _row(path, source, saving=saving, box=box and json.dumps(box), **columns)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forger", description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=1, help="copies of each kind for a licence")
    parser.add_argument("--limit", type=int, help="use only about this many licences")
    options = parser.parse_args()
    typefaces, chosen = fonts(options.split), sources(options.split)
    if options.limit:
        chosen = chosen[:: max(1, len(chosen) // options.limit)]
    (options.out / "manifest.csv").unlink(missing_ok=True)  # Its presence means a finished set.
    paths = _write_originals(options.out / "originals", chosen)
    pages = {source: layout(source, path) for source, path in paths.items()}
    _write_manifest(options.out, list(_write_copies(pages, typefaces, options)))


if __name__ == "__main__":
    main()
