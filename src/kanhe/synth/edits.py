"""Digital edits of a specimen's photo, from careless to roughly matched in blur and grain."""

import random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from kanhe.documents.geometry import Box
from kanhe.documents.loading.typeface import font
from kanhe.synth.capture import Photo


def retype(photo: Photo, part: str, text: str, rng: random.Random) -> None:
    left, top, right, bottom = photo.form.parts[part]
    size = round((bottom - top) * 0.75) + rng.randint(-1, 1)
    face = font(size, rng.choice([350, 400, 500, 600]))
    box = (left, top, max(right, left + round(face.getlength(text)) + 8), bottom)
    patch = _paper(photo, box)
    ink = (rng.randint(0, 45),) * 3
    ImageDraw.Draw(patch).text((4, patch.height // 2), text, ink, face, "lm")
    _paste(photo, patch, box, rng)


def replace_picture(photo: Photo, part: str, picture: Image.Image, rng: random.Random) -> None:
    """Cover a portrait or a seal with another."""
    patch = _paper(photo, box := photo.form.parts[part])
    patch.paste(picture, (0, 0), picture)
    _paste(photo, patch, box, rng)


def _paper(photo: Photo, box: Box) -> Image.Image:
    """A blank patch in the colour that the paper has there in the photo."""
    size = (box[2] - box[0], box[3] - box[1])
    inside = photo.project(np.ones(size[::-1], np.uint8), box).astype(bool)
    return Image.new("RGB", size, tuple(map(int, np.percentile(photo.pixels[inside], 70, 0))))


def _paste(photo: Photo, patch: Image.Image, box: Box, rng: random.Random) -> None:
    care = max(0, rng.uniform(-0.7, 1))
    softened = patch.filter(ImageFilter.GaussianBlur(0.9 * care))
    layer = photo.project(np.asarray(softened.convert("RGBA")), box)
    opaque = layer[:, :, 3] == 255
    grain = np.random.default_rng(rng.getrandbits(64)).normal(0, 3 * care, (opaque.sum(), 1))
    photo.pixels[opaque] = np.clip(layer[opaque][:, :3] + grain, 0, 255)
