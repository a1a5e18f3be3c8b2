"""Which way up a page is, judged by where its text reads best."""

import numpy as np

from kanhe.documents.geometry import Pixels, Strip, cut
from kanhe.documents.ocr.recognition import Glyph, read

_SAMPLES, _SAMPLE_ASPECT, _CLEAR_LEAD = 6, 5.3, 4.0


def quarter_turns(pixels: Pixels, strips: list[Strip]) -> int:
    """How many quarter turns anticlockwise make the page upright."""
    wide = [strip for strip in strips if strip.width > 3 * strip.height]
    tall = [strip.turned(1) for strip in strips if strip.height > 3 * strip.width]
    sideways = sum(strip.width for strip in tall) > sum(strip.width for strip in wide)
    # How much better the tallest lines read as they are than upside down.
    lead = 0.0
    for strip in sorted(tall if sideways else wide, key=lambda each: -each.height)[:_SAMPLES]:
        crop = cut(pixels, strip.part(0, min(1, _SAMPLE_ASPECT * strip.height / strip.width)))
        glyphs = read(crop)
        # Upside down, Chinese never reads this well.
        if (
            lead >= 0
            and sum(g.confidence > 0.97 and not g.character.isascii() for g in glyphs) >= 4
        ):
            return int(sideways)
        lead += _legibility(glyphs) - _legibility(read(np.ascontiguousarray(crop[::-1, ::-1])))
        if abs(lead) > _CLEAR_LEAD:
            break
    return sideways + 2 * (lead < (0 if sideways else -1))


def _legibility(glyphs: list[Glyph]) -> float:
    """Roughly the number of confidently read characters. The fourth power discounts guesses."""
    # A passport's filler "<" reads well upside down too, as ">".
    weights = {" ": 0, ">": -1}
    return sum(weights.get(glyph.character, 1) * glyph.confidence**4 for glyph in glyphs)
