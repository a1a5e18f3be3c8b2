"""Photocopies and photos of screens."""

import cv2
import numpy as np
import pytest
from PIL import Image

import kanhe
from kanhe.documents.checks.recapture import screen_findings
from kanhe.documents.loading import load_pages
from tests import forms


def under_a_lamp(pixels):
    return pixels.mean(2, keepdims=True) * (1, 0.85, 0.6)


def on_a_screen(pixels):
    """Each pixel becomes three lit stripes over a dark gap, and a camera looks at them askew."""
    cell = np.vstack([np.eye(3)[None].repeat(2, 0), np.zeros((1, 3, 3))]).astype(np.float32)
    lit = pixels.repeat(3, 0).repeat(3, 1) * np.tile(cell, (*pixels.shape[:2], 1))
    seen = cv2.GaussianBlur(lit, (0, 0), 1.2) * 3.6
    size = (round(0.52 * seen.shape[1]), round(0.52 * seen.shape[0]))
    return cv2.warpAffine(seen, cv2.getRotationMatrix2D((0, 0), 1.5, 0.52), size)


@pytest.mark.parametrize(
    ("capture", "expected"),
    [(np.asarray, []), (under_a_lamp, ["photocopy"]), (on_a_screen, ["screen_photo"])],
)
def test_they_are_low_findings_that_a_policy_can_act_on(tmp_path, capture, expected):
    pixels = capture(np.asarray(forms.licence().image))
    picture = Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))
    picture.save(path := tmp_path / "a.jpg", quality=90)
    result = kanhe.assess(path, model=None)
    assert ([each.code for each in result.all_findings], result.decision) == (expected, "accept")
    effects = {"photocopy": "resubmit", "screen_photo": "resubmit"}
    strict = kanhe.Policy(effects=effects)
    assert kanhe.assess(path, model=None, policy=strict).decision == (
        "resubmit" if expected else "accept"
    )


def test_the_fine_lines_of_security_paper_are_not_a_screen():
    down, across = np.indices((400, 400))

    def codes(pattern):
        pixels = np.dstack([200 + 20 * pattern] * 3).astype(np.uint8)
        return [each.code for each in screen_findings(pixels)]

    lines = np.sin(2.1 * down + 0.2 * across)
    assert codes(lines) == []
    assert codes(lines + np.sin(2.1 * across - 0.2 * down)) == ["screen_photo"]


@pytest.mark.parametrize(
    ("folder", "least", "most"),
    [
        ("recapture/screen-laptop", 10, 12),
        ("recapture/screen-print", 0, 0),
        ("recapture/real", 0, 0),
        ("licences", 0, 0),
        ("uploads", 0, 0),
    ],
)
def test_real_photos_of_a_laptop_screen_are_found_and_no_others(real_data, folder, least, most):
    pages = [path.read_bytes() for path in (real_data / folder).glob("*.jpg")]
    found = [each for page in pages for each in screen_findings(next(load_pages(page)).pixels)]
    assert pages
    assert least <= len(found) <= most


def test_a_photo_of_a_screen_is_reported_even_if_it_shows_no_known_document(real_data):
    result = kanhe.assess(real_data / "recapture/screen-laptop/084.jpg", model=None)
    assert [each.kind for each in result.documents] == ["other"]
    assert "screen_photo" in [each.code for each in result.all_findings]
