"""The real files that benchmarks and tests measure on, and changes made to them in memory."""

import csv
import datetime
import io
import itertools
import json
import os
import random
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from kanhe.documents.geometry import cut, enclosing
from kanhe.documents.kinds._company import CREDIT_CODE
from kanhe.documents.loading import load_pages
from kanhe.documents.loading.typeface import font
from kanhe.documents.ocr.recognition import spell
from kanhe.documents.reader import read_page

DATA = Path(os.environ.get("KANHE_DATA", Path(__file__).parents[2] / "shared" / "data"))
TODAY = datetime.date(2025, 6, 1)


def licences(held_out=None):
    """Rows of truth.csv. Every third licence is kept out of tuning."""
    return _rows("licences", held_out)


def uploads(held_out=None):
    return _rows("uploads", held_out)


def _rows(folder, held_out):
    if not DATA.is_dir():
        raise SystemExit(f"skipped: no real data at {DATA}; set KANHE_DATA")
    with (DATA / folder / "truth.csv").open(encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["file"])
    for row in rows:
        row["path"] = DATA / folder / row["file"]
        row["replaced_boxes"] = json.loads(row["replaced_boxes"])
    return [row for i, row in enumerate(rows) if held_out in (None, i % 3 == 2)]


def picture_of(path):
    with Image.open(path) as picture:
        return ImageOps.exif_transpose(picture).convert("RGB")


def encoded(picture, format="PNG", **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def character_boxes(picture, code):
    """Where each character of the credit code is printed, or None if that is not plain."""
    page_text = read_page(next(load_pages(encoded(picture, "BMP"))))[0].page_text
    for line in page_text.skimmed:
        if sum(map(str.isdigit, line.text)) < 8:
            continue
        spelled = spell(cut(page_text.pixels, line.strip), CREDIT_CODE.alphabet, 1.6)
        if (start := "".join(each.best for each in spelled).find(code)) >= 0:
            return _between_gaps(
                page_text.pixels, line.strip, [e.position for e in spelled[start:][:18]]
            )
    return None


def _between_gaps(pixels, strip, centres):
    """Cuts at the lightest column between each two characters."""
    crop = cut(pixels, strip).mean(2)
    light, width = np.sort(crop, 0)[: max(2, len(crop) // 5)].mean(0), crop.shape[1]
    pitch = (centres[-1] - centres[0]) / 17
    bounds = np.array([centres[0] - pitch, *centres, centres[-1] + pitch]) * width
    middles, reach = (bounds[:-1] + bounds[1:]) / 2, pitch * width
    # The recogniser places characters a little off centre, all in the same direction.
    shifts = np.linspace(-0.45, 0.45, 19) * reach
    middles += max(shifts, key=lambda shift: np.interp(middles + shift, range(width), light).mean())
    nearby = middles[:, None] + np.linspace(-0.3, 0.3, 13) * reach
    edges = (nearby[range(19), np.interp(nearby, range(width), light).argmax(1)] + 0.5) / width
    return [strip.part(*pair) for pair in itertools.pairwise(edges)]


def with_changed_character(picture, code, strips, seed, retyped=False):
    """The picture with one digit of its code changed, and the new code.

    The digit is covered with a copy of another, or else the whole code is typed again.
    """
    rng = random.Random(seed)
    digits = [i for i in range(18) if code[i].isdigit()]
    target = rng.choice([i for i in digits if i >= 2])
    others = [i for i in digits if code[i] != code[target]]
    source = min(others, key=lambda i: abs(strips[i].width - strips[target].width) + rng.random())
    new = code[:target] + code[source] + code[target + 1 :]
    if retyped:
        return _retyped(picture, new, strips), new
    glyph = Image.fromarray(cut(np.asarray(picture), strips[source].grown(0, -0.08)))
    left, top, right, bottom = strips[target].grown(0, -0.08)._replace(angle=0).box
    changed = picture.copy()
    changed.paste(glyph.resize((max(1, right - left), bottom - top), Image.LANCZOS), (left, top))
    return changed, new


def _retyped(picture, text, strips):
    box = enclosing(strip.grown(0.1).box for strip in strips)
    paper, ink = (
        tuple(map(int, each)) for each in np.percentile(picture.crop(box), (80, 1), (0, 1))
    )
    patch = Image.new("RGB", (round(font(64).getlength(text)) + 24, 84), paper)
    ImageDraw.Draw(patch).text((12, 42), text, ink, font(64), "lm")
    changed = picture.copy()
    changed.paste(patch.resize((box[2] - box[0], box[3] - box[1]), Image.LANCZOS), box[:2])
    return changed
