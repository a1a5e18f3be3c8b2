"""Traces of an earlier JPEG compression, which an edit destroys in the area that it changes.

Compression rounds each DCT coefficient of a block to a multiple of a quantisation step. If the file
was then saved at a higher quality, unedited blocks keep those multiples (Lukas and Fridrich 2003;
Farid 2009).
"""

import cv2
import numpy as np

from kanhe.documents.geometry import Pixels

_REACH = 160
_FREQUENCIES = [(down, across) for down in range(7) for across in range(7 - down)][1:]
_WAVES = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T
_BASIS = np.stack([np.outer(_WAVES[v], _WAVES[u]).ravel() for v, u in _FREQUENCIES], 1)
_STEPS, _SIZES = np.arange(2, 33)[:, None], np.arange(_REACH + 1)
_COUNTED = ((_SIZES > _STEPS / 2) & (_SIZES < _REACH)).astype(np.float32)
# By step and coefficient size: 1 at a multiple of the step, and -1 halfway between two. `_COUNTED`
# leaves out the sizes that tell nothing: those that round to zero, and those that were clipped.
_FIT = (np.cos(2 * np.pi * _SIZES / _STEPS) * _COUNTED).astype(np.float32)


def jpeg_ghosts(light: Pixels, places: np.ndarray) -> tuple[np.ndarray, float]:
    """For each of `places` (x + iy), how badly its 8 x 8 block fits the page's quantisation steps.

    Also returns how clearly the page shows such steps at all, from 0 to 1.
    """
    rows, columns = (side // 8 for side in light.shape)
    if not rows * columns:
        return np.zeros(places.shape, np.float32), 0.0
    down = np.clip(((places.imag + 0.5) / 8).astype(np.int32), 0, rows - 1)
    across = np.clip(((places.real + 0.5) / 8).astype(np.int32), 0, columns - 1)
    wanted = np.zeros((rows, columns), bool)
    wanted[down, across] = True
    grid = light[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).swapaxes(1, 2)
    # Clipping at black or white destroys the multiples without any edit, so skip such blocks.
    wanted[wanted] = ((grid[wanted] + np.uint8(1)) < 2).sum((1, 2)) < 4
    blocks = grid[wanted].reshape(-1, 64).astype(np.float32)
    sizes = np.minimum(np.abs(blocks @ _BASIS) + 0.5, _REACH).astype(np.intp)
    # Estimate each frequency's step from a histogram of its coefficient sizes over all blocks.
    cells = sizes + np.arange(len(_FREQUENCIES)) * (_REACH + 1)
    counts = np.bincount(cells.ravel(), minlength=len(_FREQUENCIES) * (_REACH + 1))
    histograms = counts.reshape(len(_FREQUENCIES), -1).astype(np.float32)
    fits = histograms @ _FIT.T / (histograms @ _COUNTED.T + 30)
    best = (fits * np.log(_STEPS.T)).argmax(1)  # Prefer large steps: their divisors fit too.
    fit = np.maximum(0, fits[np.arange(len(best)), best])[:, None]
    # A block's score is how far it fits worse than the page does. Clearer frequencies weigh more.
    misfit = (fit * (fit * _COUNTED[best] - _FIT[best])).ravel()[cells].sum(1)
    evidence = (fit * _COUNTED[best]).ravel()[cells].sum(1)
    scores = np.zeros((rows, columns), np.float32)
    scores[wanted] = misfit / (evidence + 2)
    return scores[down, across], float(fit.mean())
