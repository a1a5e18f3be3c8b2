"""Photographing or scanning a form, and saving the result. Genuine and forged share every step."""

import io
import random
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from kanhe.documents.geometry import Box, Pixels, resized
from kanhe.synth.drawing import Form


class Style(NamedTuple):
    """The ranges that one platform's uploads fall in."""

    tilt: float
    light: tuple[float, float]
    blur: tuple[float, float]
    noise: tuple[float, float]
    quality: tuple[int, int]


STYLES = {
    "phone": Style(0.035, (0.85, 1.0), (0.7, 1.1), (2.5, 5.0), (85, 95)),
    "scanner": Style(0.006, (0.95, 1.02), (0.6, 0.9), (2.0, 3.5), (88, 96)),
    "dim phone": Style(0.045, (0.62, 0.82), (0.8, 1.2), (3.5, 6.0), (80, 90)),
}


@dataclass
class Photo:
    pixels: Pixels
    form: Form
    projection: np.ndarray
    """From the form's coordinates to the photo's."""

    def project(self, picture: np.ndarray, box: Box) -> np.ndarray:
        """`picture`, which fills `box` on the form, as it would lie in the photo."""
        shift = np.array([[1, 0, box[0]], [0, 1, box[1]], [0, 0, 1]])
        return cv2.warpPerspective(picture, self.projection @ shift, self.pixels.shape[1::-1])


def photograph(form: Form, style: Style, rng: random.Random) -> Photo:
    noise = np.random.default_rng(rng.getrandbits(64))
    size = np.array(form.image.size)
    frame = (size * rng.uniform(1.0, 1.15)).astype(int)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    placed = (0.06 + 0.88 * corners + noise.uniform(-style.tilt, style.tilt, (4, 2))) * frame
    projection = cv2.getPerspectiveTransform(np.float32(corners * size), np.float32(placed))  # type: ignore[call-overload]
    desk = [rng.randint(70, 190) + rng.randint(-10, 10)] * 3
    scene = cv2.warpPerspective(np.asarray(form.image), projection, tuple(frame), borderValue=desk)
    light = rng.uniform(*style.light) * noise.uniform(0.92, 1.04, (3, 3, 1))
    light = light * noise.uniform(0.985, 1.015, 3)
    seen = cv2.GaussianBlur(scene, (0, 0), rng.uniform(*style.blur)).astype(np.float32)
    seen *= cv2.resize(light.astype(np.float32), tuple(frame), interpolation=cv2.INTER_LINEAR)
    seen += rng.uniform(*style.noise) * noise.standard_normal((*seen.shape[:2], 1), np.float32)
    return Photo(np.clip(seen, 0, 255).astype(np.uint8), form, projection)


def save(photo: Photo, style: Style, rng: random.Random) -> bytes:
    height, width = (
        round(side * scale) for scale in [rng.uniform(0.88, 1.0)] for side in photo.pixels.shape[:2]
    )
    file = io.BytesIO()
    picture = Image.fromarray(resized(photo.pixels, width, height))
    picture.save(file, "JPEG", quality=rng.randint(*style.quality))
    return file.getvalue()
