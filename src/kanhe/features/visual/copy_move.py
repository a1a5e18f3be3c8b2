"""Copy-move features: characters that are copies of others on the page.

A printer also repeats characters, so similarity alone says little. Each character is aligned with
the most similar ones to a fraction of a pixel, and the model learns from the difference that
remains.
"""

import cv2
import numpy as np

from kanhe.documents.geometry import Pixels
from kanhe.features.visual.glyph_consistency import SHIFTS, TALL, WIDE, WINDOW, GlyphSimilarities
from kanhe.features.visual.line_strip import LineStrip, sampled

COPY_MOVE_FEATURES = 25
_CANDIDATES, _LEAST_SIMILARITY = 3, 0.78
# Saving a file again disturbs the fine detail of a copy, but hardly its coarse shape. So the
# difference is measured in five bands of DCT frequencies, from coarse to fine.
_WAVES = np.kron(*(cv2.dct(np.eye(side, dtype="f4"), flags=cv2.DCT_ROWS) for side in (TALL, WIDE)))
_FINENESS = np.hypot(np.arange(TALL)[:, None] / TALL, np.arange(WIDE) / WIDE).ravel()
_IN_BAND = np.digitize(_FINENESS, [0.01, 0.15, 0.27, 0.4, 0.6])[:, None] == np.arange(1, 6)
_BANDS = (_IN_BAND / _IN_BAND.sum(0)).astype(np.float32)


def copy_move_features(
    light: Pixels, found: GlyphSimilarities, line_strip: LineStrip
) -> np.ndarray:
    """A row for each column, which compares the character there with its closest match.

    The first feature is 1 if there is a match. Otherwise the whole row is 0.
    """
    features = np.zeros((len(line_strip.owners), COPY_MOVE_FEATURES), np.float32)
    if len(found.columns) < 2:
        return features
    columns, places, steps = found.columns, found.places, line_strip.steps[found.columns]
    first, second, pre_shifts = _most_similar(found)
    if not len(first):
        return features
    windows = (places[first, None] + steps[first, None] * WINDOW.ravel()).astype(np.complex64)
    shifts = places[second] + pre_shifts * steps[second] - places[first]
    ours, left_over, shifts = _aligned(light, windows.round(), shifts, steps[first])
    # A pair's residual is its difference in the three coarse bands, relative to the character's
    # contrast, on a log scale. A copy has a low residual.
    spread = np.log(ours.std(1) + 2)
    bands = np.log(np.square(left_over @ _WAVES) @ _BANDS + 0.1) / 2
    residuals = bands[:, :3].mean(1) - spread

    # For each character, find the pair with the lowest residual, and the next lowest.
    order = np.lexsort((residuals, first))
    starts = np.flatnonzero(np.diff(first[order], prepend=-1))
    best, after = order[starts], order[np.minimum(starts + 1, len(order) - 1)]
    runner_up = np.where((first[after] == first[best]) & (after != best), residuals[after], 0.5)
    residual, shift, own = residuals[best], shifts[best], columns[first[best]]
    relative = bands[best] - spread[best, None]
    # The page's closest matches show how alike its printer and camera make repeated characters.
    likely = residual <= np.percentile(residual, 30)
    # A copied word moves all its characters by the same amount.
    together = (np.abs(shift[:, None] - shift) < 0.5) & (np.abs(own[:, None] - own) <= 4)
    rows = np.column_stack(
        [
            np.ones(len(best)),
            residual - np.median(residual[likely]),
            residual + 1,
            residual - runner_up,
            runner_up == 0.5,
            bands[best] - 2,
            relative - np.median(relative[likely], 0),
            spread[best] - 3,
            *_paper_similarity(ours[best], left_over[best]),
            # An editor usually moves a copy by whole pixels, and often exactly sideways.
            *(np.log(np.abs(each - each.round()) + 0.02) + 2 for each in (shift.real, shift.imag)),
            np.abs(shift.imag) < 0.15,
            line_strip.owners[own] == line_strip.owners[columns[second[best]]],
            np.log(together.sum(1)),
            np.full(len(best), np.median(residual[likely]) + 1),
        ]
    )
    # If two characters share a column, the one that is written last is kept.
    most_similar_last = np.argsort(-residual)
    features[own[most_similar_last]] = rows[most_similar_last]
    return features


def _most_similar(found: GlyphSimilarities) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each character paired with up to `_CANDIDATES` of the most similar others.

    Returns the indexes of the first and of the second characters, and the best of `SHIFTS` for each
    pair.
    """
    similarity, count = found.best, min(_CANDIDATES, len(found.best) - 1)
    second = np.argpartition(-similarity, count, 1)[:, :count].ravel()
    first = np.repeat(np.arange(len(similarity)), count)
    alike = similarity[first, second] > np.maximum(
        _LEAST_SIMILARITY, similarity.max(1)[first] - 0.06
    )
    first, second = first[alike], second[alike]
    return first, second, SHIFTS[found.by_shift[:, first, second].argmax(0)]


def _aligned(
    light: np.ndarray, windows: np.ndarray, shifts: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Align each pair to a fraction of a pixel (Lucas and Kanade 1981).

    Returns the first patch, its difference from the aligned second patch, and the refined shift.
    """
    levels = light.astype(np.float32)
    ours = sampled(levels, windows, cv2.INTER_NEAREST)
    across, down = (
        _centred(sampled(cv2.Sobel(levels, -1, *order, ksize=1), windows, cv2.INTER_NEAREST)) / 2
        for order in ((1, 0), (0, 1))
    )
    xx, yy = (1.001 * _dot(each, each) + 1 for each in (across, down))
    xy = _dot(across, down)
    shifts, (xs, ys) = shifts.astype(np.complex64), (windows.real.copy(), windows.imag.copy())
    # Each pass solves the 2 x 2 least-squares system for the shift, and takes a damped step.
    for method in (*[cv2.INTER_LINEAR] * 3, cv2.INTER_CUBIC):
        x, y = xs + shifts.real[:, None], ys + shifts.imag[:, None]
        error = ours - cv2.remap(levels, x, y, method, borderMode=cv2.BORDER_REPLICATE)
        x, y = _dot(across, error), _dot(down, error)
        move = (yy * x - xy * y + 1j * (xx * y - xy * x)) / (xx * yy - xy * xy)
        shifts += 0.8 * move / np.maximum(1, np.abs(move / steps))
    return ours, error - move.real[:, None] * across - move.imag[:, None] * down, shifts


def _paper_similarity(ours: np.ndarray, left_over: np.ndarray) -> list[np.ndarray]:
    """A printer repeats the strokes. Only a copy also repeats the paper around them."""
    paper = (ours > ours.mean(1, keepdims=True) + 0.2 * ours.std(1, keepdims=True)).astype("f4")
    share = paper / (paper.sum(1, keepdims=True) + 1e-6)
    texture, rest = (
        np.log(_dot(share, each * each) - _dot(share, each) ** 2 + 0.2) / 2
        for each in (_centred(ours), left_over)
    )
    return [rest - 1, rest - texture, np.log(np.abs(left_over.mean(1)) + 0.2)]


def _centred(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows - rows.mean(1, keepdims=True))


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", first, second))
