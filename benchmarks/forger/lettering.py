"""Typed text, as the share of each pixel that ink covers."""

import subprocess
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_DEJAVU = dict.fromkeys(("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono"), "fonts-dejavu-core")
_LIBERATION = {f"Liberation {style}": "fonts-liberation" for style in ("Sans", "Serif", "Mono")}
_SONG = {
    "dev": {"AR PL SungtiL GB": "fonts-arphic-gbsn00lp"},
    "test": {"AR PL UMing CN": "fonts-arphic-uming", "BabelStone Han": "fonts-babelstone-han"},
}
_OTHER_CHINESE = {
    "dev": {"AR PL UKai CN": "fonts-arphic-ukai"},
    "test": {"WenQuanYi Zen Hei": "fonts-wqy-zenhei"},
}
_LATIN = {"dev": _DEJAVU, "test": _LIBERATION}


class Fonts(NamedTuple):
    song: list
    other_chinese: list
    latin: list

    def able_to_type(self, text):
        return self.song + self.other_chinese + self.latin * text.isascii()


def fonts(split):
    groups = (_SONG[split], _OTHER_CHINESE[split], _LATIN[split])
    return Fonts(*([_font(*each) for each in group.items()] for group in groups))


def _font(family, package):
    command = ["fc-match", "--format=%{family}\n%{file}\n%{index}", family]
    try:
        names, file, index = subprocess.check_output(command, text=True).split("\n")
    except FileNotFoundError:
        raise SystemExit("fc-match is missing: install the Debian package fontconfig") from None
    if family not in names.split(","):  # Fontconfig substitutes silently.
        raise SystemExit(f"the font {family} is missing: install the Debian package {package}")
    return ImageFont.truetype(file, 96, int(index))


@lru_cache(4096)
def drawn(text, font, weight):
    """The ink at the font's own size, and how far its centre is below the top of the line."""
    left, top, right, bottom = font.getbbox(text, stroke_width=weight)
    picture = Image.new("L", (right - left + 8, bottom - top + 8))
    ImageDraw.Draw(picture).text((4 - left, 4 - top), text, 255, font, stroke_width=weight)
    return np.asarray(picture.crop(picture.getbbox()), np.float32) / 255, (top + bottom) / 2


def scaled(ink, width, height):
    size = max(1, round(width)), max(1, round(height))
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
