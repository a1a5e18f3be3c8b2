"""The three kinds of edit. Each gives the new look of a canvas, or None if it finds no way."""

import itertools

import numpy as np

from benchmarks.forger.canvas import Canvas, paper_and_ink, softened
from benchmarks.forger.lettering import typed
from benchmarks.forger.wording import plausible, reworded, shape

KINDS = ("retype", "copy_move", "splice")
_TRIES = 150


def forge(page, pages, fonts, kind, careful, rng):
    """The edited pixels, the way up that the file has them, the field and the box; or None."""
    fields = sorted({run.field for run in page.runs} - {"other"})
    rng.shuffle(fields)
    fields.insert(len(fields) if rng.random() < 0.85 else 0, "other")
    for field in fields:
        runs = [run for run in page.runs if run.field == field]
        for run in rng.choices(runs, k=_TRIES) if runs else ():
            if made := _attempt(page, pages, fonts, kind, careful, run, rng):
                canvas, after = made
                pixels = page.pixels.copy()
                pixels[canvas.window] = after.round().clip(0, 255)
                changed = np.zeros(pixels.shape[:2], bool)
                changed[canvas.window] = (pixels[canvas.window] != canvas.before).any(2)
                ys, xs = np.nonzero(np.rot90(changed, -page.turns))
                if len(xs):
                    box = [int(v) for v in (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)]
                    return np.rot90(pixels, -page.turns), field, box
    return None


def _attempt(page, pages, fonts, kind, careful, run, rng):
    length = len(run.text)
    count = rng.randint(1, min(length, 4 if kind == "copy_move" else 12))
    if kind != "copy_move" and run.field != "other" and rng.random() < 0.3:
        count = length
    start = rng.randint(0, length - count)
    old = run.part(start, start + count)
    if old.strip.height < 6 or not (old.text[0].isalnum() or count == length):
        return None
    # Parts of a set phrase, moved about, read as nonsense.
    fixed = run.field == "entity_type" or (run.field == "name" and set(old.text) & set("有限公司"))
    if fixed and (kind == "copy_move" or (kind == "splice" and count < length)):
        return None

    def fits(text):
        whole = run.text[:start] + text + run.text[start + count :]
        return text != old.text and plausible(run.field, whole)

    if kind == "retype":
        text = reworded(old, rng)
        chinese, latin = fonts
        usable = latin if page.source.kind == "receipt" else chinese + latin * text.isascii()
        legible = text.isascii() or page.source.kind == "licence"
        return _retype(page, old, text, usable, careful, rng) if fits(text) and legible else None
    others = [each for each in pages if each is not page and each.source.kind == page.source.kind]
    donor = page if kind == "copy_move" else rng.choice(others)
    like = [each for each in donor.runs if kind == "copy_move" or each.field == run.field]
    if kind == "copy_move" or count < length:
        parts = (each.part(i, i + count) for each in like for i in range(len(each.text)))
        like = [each for each in parts if shape(each.text) == shape(old.text)]
    like = [each for each in like if fits(each.text) and _sized(each.strip, old.strip, kind)]
    if not like:
        return None
    return _paste(page, old.strip, donor, rng.choice(like).strip, careful, rng)


def _sized(origin, target, kind):
    zoom, stretch = target.height / origin.height, target.width / origin.width
    if kind == "copy_move":
        return 0.87 < zoom < 1.15 and abs(target.width - origin.width) < 0.2 * target.height
    return 0.4 < zoom < 1.7 and 0.75 < stretch / zoom < 1.3


def _padded(strip):
    """With the blurred rim of the ink, but little of the neighbours."""
    rim = 0.06 * strip.height
    return strip._replace(width=strip.width + 1.5 + 2 * rim, height=strip.height + 2 + 4 * rim)


def _retype(page, old, text, fonts, careful, rng):
    target = old.strip
    canvas, area = Canvas(page.pixels, target), _padded(target)
    if not careful:
        height = target.height * rng.uniform(0.9, 1.1)
        ink = typed(text, rng.choice(fonts), rng.choice((0, 1)), height)
        # Even a hurried forger turns the text once it would run out of the line.
        level = abs(target.angle) * target.width < 0.25 * target.height
        spot = target._replace(
            y=target.y + rng.uniform(-0.07, 0.07) * height,
            width=np.clip(ink.shape[1], 0.85 * target.width * (len(text) > 1), target.width + 1),
            height=height,
            angle=0 if level else target.angle,
        )
        cover = canvas.stamped(ink, spot)[..., None]
        wiped = _mixed(canvas.before, canvas.paper, canvas.selection(area))
        return canvas, _mixed(wiped, canvas.ink.mean() * rng.uniform(0.5, 1), cover)

    def lettered(text, font, weight):
        layer = 0
        for was, character, cell in zip(old.text, text, old.cells, strict=True):
            ink = typed(character, font, weight, cell.height)
            if character != was:
                width = min(ink.shape[1], max(1.1 * cell.width, 0.5 * cell.height))
                cell = cell._replace(width=width)
            layer = np.maximum(layer, canvas.stamped(ink, cell))
        return layer

    # The eye's choice: whatever looks most like the old text when typed over it.
    inside, trials = canvas.selection(area)[..., 0] > 0, []
    for font, weight in itertools.product(fonts, (0, 1, 3)):
        layer = lettered(old.text, font, weight)
        for sigma in (0.4, 0.4 + target.height / 60):
            error = np.abs(softened(layer, sigma) - canvas.print)[inside].mean()
            trials.append((error * rng.uniform(0.97, 1.03), font, weight, sigma))
    _, font, weight, sigma = min(trials, key=lambda trial: trial[0])
    cover = softened(lettered(text, font, weight), sigma)
    cover *= rng.uniform(0.9, 1.05) / max(np.percentile(cover[inside], 98), 0.4)
    wiped = _mixed(canvas.before, canvas.healed(rng), canvas.selection(area, 1.5))
    return canvas, _mixed(wiped, canvas.ink, cover.clip(0, 1.1)[..., None])


def _paste(page, target, donor, origin, careful, rng):
    canvas, area = Canvas(page.pixels, target), _padded(target)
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
            layer = _mixed(canvas.healed(rng), canvas.ink, cover)
    elif donor is not page or abs(canvas.paper - paper).max() > 12:
        # One rough pull at the levels, without which anyone would see the patch.
        layer += (canvas.paper - paper) * rng.uniform(0.75, 1)
    feather = max(1.5, 0.08 * target.height) if careful else 0
    selection = np.maximum(*(canvas.selection(each, feather) for each in (area, _padded(spot))))
    return canvas, _mixed(canvas.before, layer, selection)


def _mixed(under, over, share):
    return under + (over - under) * share
