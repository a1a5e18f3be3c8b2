"""Typed text, as the share of each pixel that ink covers."""

import subprocess
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_SERIF = {"Noto Serif CJK SC": "fonts-noto-cjk"}
_DEJAVU = dict.fromkeys(("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono"), "fonts-dejavu-core")
_LIBERATION = {f"Liberation {style}": "fonts-liberation" for style in ("Sans", "Serif", "Mono")}
_CHINESE = {
    "dev": {"AR PL UKai CN": "fonts-arphic-ukai", "AR PL SungtiL GB": "fonts-arphic-gbsn00lp"},
    "test": {"AR PL UMing CN": "fonts-arphic-uming", "WenQuanYi Zen Hei": "fonts-wqy-zenhei"},
}
_LATIN = {"dev": _DEJAVU, "test": _LIBERATION}


@cache
def fonts(split):
    """The Chinese fonts and the Latin ones."""
    groups = (_CHINESE[split] | _SERIF, _LATIN[split])
    return [[_font(*each) for each in group.items()] for group in groups]


def _font(family, package):
    command = ["fc-match", "--format=%{family}\n%{file}\n%{index}", family]
    try:
        names, file, index = subprocess.check_output(command, text=True).split("\n")
    except FileNotFoundError:
        raise SystemExit("fc-match is missing: install the Debian package fontconfig") from None
    if family not in names.split(","):  # Fontconfig substitutes silently.
        raise SystemExit(f"the font {family} is missing: install the Debian package {package}")
    return ImageFont.truetype(file, 96, int(index))


def typed(text, font, weight, height):
    """Cropped to its ink, and `height` pixels high."""
    left, top, right, bottom = font.getbbox(text, stroke_width=weight)
    picture = Image.new("L", (right - left + 8, bottom - top + 8))
    ImageDraw.Draw(picture).text((4 - left, 4 - top), text, 255, font, stroke_width=weight)
    ink = np.asarray(picture.crop(picture.getbbox()), np.float32) / 255
    size = max(1, round(ink.shape[1] * height / ink.shape[0])), max(1, round(height))
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
