"""Typing new text on a page. Each function gives a canvas and its new look."""

import itertools
from typing import NamedTuple

import numpy as np

from benchmarks.forger.canvas import Canvas, mixed, padded, softened
from benchmarks.forger.layout import Run
from benchmarks.forger.lettering import drawn, scaled
from kanhe.documents.geometry import Strip


class _Style(NamedTuple):
    font: object
    weight: int
    blur: float
    darkness: float


def retype_carelessly(page, target, text, fonts, rng):
    canvas, height = Canvas(page.pixels, target), target.height * rng.uniform(0.9, 1.1)
    ink, _ = drawn(text, rng.choice(fonts), rng.choice((0, 1)))
    ink = scaled(ink, ink.shape[1] * height / ink.shape[0], height)
    # Even a hurried forger turns the text once it would run out of the line.
    level = abs(target.angle) * target.width < 0.25 * target.height
    spot = target._replace(
        y=target.y + rng.uniform(-0.07, 0.07) * height,
        width=np.clip(ink.shape[1], 0.85 * target.width * (len(text) > 1), target.width + 1),
        height=height,
        angle=0 if level else target.angle,
    )
    wiped = mixed(canvas.before, canvas.paper, canvas.selection(padded(target)))
    colour = canvas.ink.mean() * rng.uniform(0.5, 1)
    return canvas, mixed(wiped, colour, canvas.stamped(ink, spot)[..., None])


def retype_carefully(page, value, old, text, fonts, rng):
    """Types `text` over `old`, a part of `value`, with size, ink, blur and paper matched."""
    canvas = Canvas(page.pixels, old.strip)
    style = _matched(canvas, value, old, fonts, rng)
    wiped = mixed(canvas.before, canvas.healed(rng), canvas.selection(padded(old.strip), 1.5))
    cover = _lettered(canvas, value, old, text, style.font, style.weight)
    cover = (softened(cover, style.blur) * style.darkness).clip(0, 1.15)
    return canvas, mixed(wiped, canvas.ink, cover[..., None])


def type_into_blank(page, value, text, fonts, rng):
    """Types a person's name where one was blanked, in the size and ink of `value`.

    Every representative in the data is painted over, so there is no real name to retype. This edit
    therefore erases nothing. It also adds a field that the genuine copies lack.
    """
    if len(value.text) < 6:
        return None
    sample = value.part(0, 6)
    model, line = Canvas(page.pixels, sample.strip), sample.strip
    style = _matched(model, value, sample, fonts, rng)
    columns = [line.locate(cell.x, cell.y)[0] for cell in sample.cells]
    pitch, (left, top, _, bottom) = np.median(np.diff(columns)), page.person
    along, across = line.locate(left + 0.7 * pitch, (top + bottom) / 2)
    if abs(along - columns[0]) < 0.5 * pitch:  # Values are printed one below the other.
        along = columns[0]
    side = np.median([cell.height for cell in sample.cells])
    centres = (line.at(along + i * pitch, across) for i in range(len(text)))
    new = Run("person", text, [Strip(*centre, side, side, line.angle) for centre in centres])
    canvas = Canvas(page.pixels, new.strip)
    cover = _lettered(canvas, value, new, text, style.font, style.weight)
    cover = (softened(cover, style.blur) * style.darkness).clip(0, 1.15)
    return canvas, mixed(canvas.before, model.ink * canvas.paper / model.paper, cover[..., None])


def _matched(canvas, value, old, fonts, rng):
    """The eye's choice: the style in which the old text would look most like itself."""
    inside = canvas.selection(padded(old.strip))[..., 0] > 0
    wanted, trials = _looks(canvas.print.clip(0), inside), []
    blurs = (0, 0.4, 0.55, 0.75, *(old.strip.height / share for share in (30, 20, 14)))
    for font, weight in itertools.product(fonts, (0, 1, 2, 3)):
        sharp = _lettered(canvas, value, old, old.text, font, weight)
        likeness = np.corrcoef(softened(sharp, 0.6)[inside], canvas.print[inside])[0, 1]
        for blur in blurs:
            # Strokes of two fonts never coincide, and an error by pixel would favour a blur.
            ratios = np.log(wanted / _looks(softened(sharp, blur), inside))
            error = np.ptp(ratios) - likeness + rng.uniform(0, 0.03)
            trials.append((error, _Style(font, weight, blur, np.exp(ratios.mean()))))
    return min(trials, key=lambda trial: trial[0])[1]


def _looks(cover, inside):
    """How much ink there is, how dark it gets, and how sharp its edges are."""
    values, slopes = cover[inside], np.hypot(*np.gradient(cover))[inside]
    return np.array([values.mean(), np.percentile(values, 97), np.percentile(slopes, 92)]) + 1e-3


def _lettered(canvas, value, old, text, font, weight):
    """`text` in the places of the characters of `old`, as large as those of `value`."""
    zooms = {kind: _zoom(value, font, weight, kind) for kind in set(map(str.isascii, text))}
    layer = 0
    for was, character, cell in zip(old.text, text, old.cells, strict=True):
        (ink, middle), zoom = drawn(character, font, weight), zooms[character.isascii()]
        height, width = ink.shape * zoom
        centre = cell.at(0, (middle - drawn(was, font, weight)[1]) * zoom[0])
        spot = Strip(*centre, max(width, 1), max(height, 1), cell.angle)
        # Twice the size, so that placing it between pixels does not blur it.
        ink = softened(scaled(ink, 2 * width, 2 * height), 0.55)
        layer = np.maximum(layer, canvas.stamped(ink, spot))
    return layer


def _zoom(value, font, weight, is_ascii):
    """From the font's size to the printed height and width, for Latin or Chinese characters."""
    pairs = list(zip(value.text, value.cells, strict=True))
    pairs = [(c, cell) for c, cell in pairs if c.isalnum() and c.isascii() == is_ascii] or pairs
    zooms = [
        np.divide((cell.height, cell.width), drawn(c, font, weight)[0].shape) for c, cell in pairs
    ]
    return np.median(zooms, 0)
