"""Writes one split of genuine and edited pictures, and then its manifest.csv."""

import argparse
import csv
import json
import random
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.forger.edits import KINDS, forge
from benchmarks.forger.layout import layout
from benchmarks.forger.lettering import fonts
from benchmarks.forger.sources import sources, unedited
from benchmarks.forger.upload import upload

_COLUMNS = "submission,file,label,merchant,source,edit,care,field,saving,box"


def _row(path, source, saving, edit="none", care="", field="", box=None):
    label, box = int(edit != "none"), json.dumps(box) if box else ""
    return path.stem, path.name, label, source.name, source.kind, edit, care, field, saving, box


def _write_manifest(folder, rows):
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([_COLUMNS.split(","), *rows])
    print(f"{folder}: {len(rows)} pictures")


def _write_originals(folder, chosen):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{source.name}-original{source.path.suffix}" for source in chosen]
    for path, source in zip(paths, chosen, strict=True):
        path.write_bytes(unedited(source))
    _write_manifest(folder, [_row(*pair, "original") for pair in zip(paths, chosen, strict=True)])
    return paths


def _variants(page, pages, repeat, options):
    source = page.source
    for number, variant in enumerate(("genuine0", "genuine1", *KINDS)):
        path = options.out / f"{source.name}-{variant}_{repeat}.jpg"
        pixels, box, edit = np.rot90(page.pixels, -page.turns), None, ()
        if variant in KINDS:
            careful = (source.index + repeat + number) % 2
            rng = random.Random(f"edit {options.seed} {path.stem}")
            if not (made := forge(page, pages, fonts(options.split), variant, careful, rng)):
                print(f"{path.stem}: skipped, no text to edit this way", file=sys.stderr)
                continue
            pixels, field, box = made
            edit = variant, "careful" if careful else "careless", field
        # A stream of its own, so that the saving says nothing about the label.
        rng = random.Random(f"upload {options.seed} {path.stem}")
        saving, box = upload(Image.fromarray(pixels), box, path, rng)
        yield _row(path, source, saving, *edit, box=box)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forger", description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", choices=("train", "dev", "test"), required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    chosen = sources(options.split)
    (options.out / "manifest.csv").unlink(missing_ok=True)  # Its presence means a finished set.
    if options.split == "train":
        _write_originals(options.out, chosen)
        return
    fonts(options.split)  # A missing font is reported before the slow part.
    paths = _write_originals(options.out / "originals", chosen)
    pages = [layout(source, path.read_bytes()) for source, path in zip(chosen, paths, strict=True)]
    rows = []
    for page in pages:
        for repeat in range(options.repeats):
            rows += _variants(page, pages, repeat, options)
    _write_manifest(options.out, rows)


if __name__ == "__main__":
    main()
