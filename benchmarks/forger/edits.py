"""The edits of each set. Each gives a canvas and its new look, or None if it finds no way."""

from typing import NamedTuple

import numpy as np

from benchmarks.forger.canvas import Canvas, mixed, padded, paper_and_ink, softened
from benchmarks.forger.retyping import retype_carefully, retype_carelessly, type_into_blank
from benchmarks.forger.wording import person, plausible, reworded, shape

_KINDS = ("retype", "copy_move", "splice")
_TRIES = 150
_ERASED = ("name", "address", "entity_type")


class Plan(NamedTuple):
    set: str
    edit: str
    careful: bool
    field: str = ""
    """Empty for any field but the name."""


PLANS = {
    "names": [Plan("names", edit, care, "name") for care in (True, False) for edit in _KINDS],
    "short": [Plan("short", "retype", True, f) for f in ("capital", "date", "address", "person")],
    "other": [Plan("other", edit, care) for care in (True, False) for edit in (*_KINDS, "erase")],
}


def forge(page, pages, fonts, plan, rng):
    """The edited pixels, the way up that the file has them, the field and the box; or None."""
    for field in _fields(page, plan, rng):
        # A person's name is typed in the style of the business name.
        runs = [run for run in page.runs if run.field == {"person": "name"}.get(field, field)]
        for run in rng.choices(runs, k=_TRIES) if runs else ():
            if made := _attempt(page, pages, fonts, plan, run, rng):
                canvas, after = made
                pixels = page.pixels.copy()
                pixels[canvas.window] = after.round().clip(0, 255)
                changed = np.zeros(pixels.shape[:2], bool)
                changed[canvas.window] = (abs(pixels[canvas.window] - canvas.before) > 3).any(2)
                ys, xs = np.nonzero(np.rot90(changed, -page.turns))
                if len(xs):
                    box = [int(v) for v in (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)]
                    return np.rot90(pixels, -page.turns), field, box
    return None


def _fields(page, plan, rng):
    if plan.field:
        return [plan.field]
    if plan.edit == "erase":
        return rng.sample(_ERASED, len(_ERASED))
    fields = sorted({run.field for run in page.runs} - {"name", "other"})
    rng.shuffle(fields)
    fields.insert(len(fields) if rng.random() < 0.85 else 0, "other")
    return fields


def _span(plan, run, rng):
    """The start and the end of the characters to change."""
    length = len(run.text)
    if plan.edit == "erase":
        return length - rng.randint(2, min(length - 2, 6)), length
    if plan.set == "short" or plan.edit == "copy_move":
        count = rng.randint(1 if plan.set == "other" else 2, 4)
    elif run.field != "other" and rng.random() < 0.3:
        count = length
    else:
        count = rng.randint(2 if plan.set == "names" else 1, 12)
    start = rng.randint(0, max(length - count, 0))
    return start, min(start + count, length)


def _attempt(page, pages, fonts, plan, run, rng):
    if plan.field == "person":
        return page.person and type_into_blank(page, run, person(rng), fonts.song, rng)
    start, end = _span(plan, run, rng)
    old, whole = run.part(start, end), end - start == len(run.text)
    if old.strip.height < 6 or not (old.text[0].isalnum() or whole):
        return None
    if plan.edit == "erase":
        return _erase(page, old.strip, plan.careful, rng)

    def fits(text):
        return text != old.text and plausible(run.field, run.text[:start] + text + run.text[end:])

    if plan.edit == "retype":
        text = reworded(old, rng)
        changes = sum(a != b for a, b in zip(text, old.text, strict=True))
        if not fits(text) or (plan.set != "other" and changes < 2):
            return None
        usable = fonts.song if plan.set == "short" else fonts.able_to_type(text)
        if plan.careful:
            return retype_carefully(page, run, old, text, usable, rng)
        return retype_carelessly(page, old.strip, text, usable, rng)
    # Parts of a set phrase, moved about, read as nonsense.
    fixed = run.field == "entity_type" or (run.field == "name" and set(old.text) & set("有限公司"))
    if fixed and (plan.edit == "copy_move" or not whole):
        return None
    moved = plan.edit == "copy_move"
    donor = page if moved else rng.choice([each for each in pages if each is not page])
    like = [each for each in donor.runs if moved or each.field == run.field]
    if moved or not whole:
        parts = (each.part(i, i + end - start) for each in like for i in range(len(each.text)))
        like = [each for each in parts if shape(each.text) == shape(old.text)]
    like = [each for each in like if fits(each.text) and _sized(each.strip, old.strip, plan.edit)]
    if not like:
        return None
    return _paste(page, old.strip, donor, rng.choice(like).strip, plan.careful, rng)


def _sized(origin, target, kind):
    zoom, stretch = target.height / origin.height, target.width / origin.width
    if kind == "copy_move":
        return 0.87 < zoom < 1.15 and abs(target.width - origin.width) < 0.2 * target.height
    return 0.4 < zoom < 1.7 and 0.75 < stretch / zoom < 1.3


def _erase(page, target, careful, rng):
    canvas = Canvas(page.pixels, target)
    paper, feather = (canvas.healed(rng), 1.5) if careful else (canvas.paper, 0)
    return canvas, mixed(canvas.before, paper, canvas.selection(padded(target), feather))


def _paste(page, target, donor, origin, careful, rng):
    canvas, area = Canvas(page.pixels, target), padded(target)
    (paper, ink), pixels, spot = paper_and_ink(donor.pixels, origin), donor.pixels, target
    alike = abs(origin.height - target.height) < 1.5 and abs(origin.angle - target.angle) < 0.02
    if donor is page and (alike or not careful):
        # A plain drag moves whole pixels, and resamples nothing.
        slip = 0 if careful else rng.uniform(-0.07, 0.07) * target.height
        dx, dy = round(target.x - origin.x), round(target.y - origin.y + slip)
        spot = origin._replace(x=origin.x + dx, y=origin.y + dy)
    elif (zoom := target.height / origin.height) < 0.8:
        pixels = softened(pixels, 0.35 / zoom)  # An editor averages as it shrinks.
    layer = canvas.placed(pixels, origin, spot)
    if careful:
        contrast = np.clip((canvas.paper - canvas.ink) / np.maximum(paper - ink, 1), 0.4, 2.5)
        layer = canvas.paper + (layer - paper) * contrast.mean() * rng.uniform(0.92, 1.08)
        if donor is not page:  # Only the ink is kept, as the other paper has its own pattern.
            share = (canvas.paper - layer).sum(2) / max((canvas.paper - canvas.ink).sum(), 1)
            cover = ((share - 0.1) / 0.9).clip(0, 1.15)[..., None]
            layer = mixed(canvas.healed(rng), canvas.ink, cover)
    elif donor is not page or abs(canvas.paper - paper).max() > 12:
        # One rough pull at the levels, without which anyone would see the patch.
        layer += (canvas.paper - paper) * rng.uniform(0.75, 1)
    feather = max(1.5, 0.08 * target.height) if careful else 0
    selection = np.maximum(*(canvas.selection(each, feather) for each in (area, padded(spot))))
    return canvas, mixed(canvas.before, layer, selection)
