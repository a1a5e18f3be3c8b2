"""What happens to every picture, genuine or edited, on its way in."""

import json
from functools import cache

from PIL import Image

from benchmarks.realdata import DATA


@cache
def _tables(channel):
    """Stored row by row, not in zigzag order, which is also how Pillow takes them."""
    return json.loads((DATA / "jpeg-tables" / f"quantification_{channel}.json").read_text())


def upload(picture, box, path, rng):
    """Saves the picture. Returns how, and where `box` is now."""
    saving = rng.choice(["same_size", "resized"])
    if saving == "resized":
        scale, before = rng.uniform(0.6, 1), picture.size
        method = rng.choice([Image.BILINEAR, Image.BICUBIC, Image.LANCZOS])
        picture = picture.resize([round(side * scale) for side in before], method)
        box = box and [round(v * picture.size[i % 2] / before[i % 2]) for i, v in enumerate(box)]
    if rng.random() < 0.5:
        picture.save(path, quality=rng.randint(70, 95))
    else:
        tables = [rng.choice(_tables(channel)) for channel in ("luminance", "chrominance")]
        picture.save(path, qtables=tables)
    return saving, box
