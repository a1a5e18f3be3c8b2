"""The fonts that pages are printed in, and that their edits are typed in."""

import functools
from pathlib import Path

from numpy.random import Generator

from kanhe.features.practice.fonts import Face, Typeface

FOLDER = Path("build/fonts")
"""`make base-model` unpacks Debian's font packages here."""
_SIMPLIFIED = 2  # Its place in Noto's collections.
_CHINESE = {
    "song": (
        *("FandolSong-Regular.otf",) * 3,
        *("NotoSerifCJK-ExtraLight.ttc", "NotoSerifCJK-Light.ttc") * 2,
        *("NotoSerifCJK-Regular.ttc", "NotoSerifCJK-SemiBold.ttc"),
    ),
    "fangsong": ("FandolFang-Regular.otf",),
    "kai": (*("FandolKai-Regular.otf",) * 2, "LXGWWenKai-Light.ttf", "LXGWWenKai-Regular.ttf"),
    "hei": ("FandolHei-Regular.otf", "FandolHei-Bold.otf", 300, 400, 500),
}
_SERIF = (
    "NimbusRoman-Regular.otf",
    "C059-Roman.otf",
    "P052-Roman.otf",
    "URWBookman-Light.otf",
    "NimbusRoman-Regular.otf",
    "FandolSong-Regular.otf",
    "FandolFang-Regular.otf",
)
_SANS = ("NimbusSans-Regular.otf", "NimbusSansNarrow-Regular.otf", "NimbusMonoPS-Bold.otf")
VALUE_STYLES = {"song": 0.64, "fangsong": 0.1, "kai": 0.08, "hei": 0.18}
LABEL_STYLES = {"song": 0.2, "kai": 0.05, "hei": 0.75}


def style_from(odds: dict[str, float], rng: Generator) -> str:
    return str(rng.choice(list(odds), p=list(odds.values())))


def typeface_in(style: str, rng: Generator) -> Typeface:
    chinese = _face(_CHINESE[style][rng.integers(len(_CHINESE[style]))])
    latin = _face(str(rng.choice(_SANS if style == "hei" else _SERIF)))
    return Typeface(chinese, latin if rng.random() < 0.5 else chinese, rng.random() < 0.7)


@functools.cache
def _face(name: str | int) -> Face:
    if isinstance(name, int):
        return Face(weight=name)
    if not (file := next(FOLDER.rglob(name), None)):
        raise SystemExit(f"the font {name} is not in {FOLDER}; run `make base-model`")
    return Face(file, _SIMPLIFIED * name.endswith(".ttc"))
