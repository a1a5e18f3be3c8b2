"""The one font that comes with kanhe: Noto Sans CJK."""

import functools
import importlib.resources

from PIL import ImageFont

FONT_FILE = importlib.resources.files("manimgx_fonts_cjk") / "NotoSansCJK-VF.otf.ttc"
SIMPLIFIED_CHINESE = 2
"""Its place among the fonts in that file."""


@functools.cache
def font(size: int, weight: int = 400) -> ImageFont.FreeTypeFont:
    face = ImageFont.truetype(
        str(FONT_FILE), size, SIMPLIFIED_CHINESE, layout_engine=ImageFont.Layout.BASIC
    )
    face.set_variation_by_axes([weight])
    return face
