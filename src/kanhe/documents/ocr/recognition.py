"""Reading one strip of text, freely or within an alphabet."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kanhe.documents.geometry import Pixels, resized
from kanhe.documents.ocr.runtime import Network, openvino, read_network

_HEIGHT, _STEP = 48, 8
_WIDTHS = (48, 96, 144, 192, 256, 320, 400, 512, 640, 800, 1024, 1408)


class Glyph(NamedTuple):
    character: str
    confidence: float
    position: float
    """Along the strip, from 0 to 1."""


class Spelling(NamedTuple):
    """One character, as probabilities over an alphabet."""

    odds: dict[str, float]
    position: float

    @property
    def best(self) -> str:
        return max(self.odds, key=self.odds.__getitem__)


def read(crop: Pixels, stretch: float = 1.0) -> list[Glyph]:
    """Read a strip by greedy CTC decoding. `stretch` scales its width, and so the time taken.

    A character's confidence is its probability at the step where its logit is highest.
    """
    logits, span = _logits(crop, stretch)
    characters = _recogniser()[1]
    runs = _runs(best := logits.argmax(1))
    steps = [run[logits[run, best[run[0]]].argmax()] for run in runs]
    confidences = _softmax(logits[steps]).max(1, initial=0)
    return [
        Glyph(characters[best[step]], float(confidence), (float(run.mean()) + 0.5) / span)
        for run, step, confidence in zip(runs, steps, confidences, strict=True)
    ]


def text_of(glyphs: Iterable[Glyph]) -> str:
    return "".join(each.character for each in glyphs)


def spell(crop: Pixels, alphabet: Mapping[str, str], stretch: float = 1.0) -> list[Spelling]:
    """Read a strip within an alphabet, and keep the probabilities of the alternatives.

    `alphabet` maps each symbol to its look-alikes, whose probabilities are added to the symbol's
    before decoding. Characters outside the alphabet come out as "?".
    """
    logits, span = _logits(crop, stretch)
    odds, index = _softmax(logits), _character_index()
    groups = [[0, index[" "]]]  # The blank, and the space.
    groups += [
        [index[c] for c in {symbol, *others} if c in index] for symbol, others in alphabet.items()
    ]
    pooled = np.stack([odds[:, group].sum(1) for group in groups], 1)
    pooled = np.column_stack([pooled, np.maximum(0, 1 - pooled.sum(1))])
    symbols, best = ["", *alphabet, "?"], pooled.argmax(1)
    spelled = []
    for run in _runs(best):
        row = pooled[run[pooled[run, best[run[0]]].argmax()]]
        likely = {symbols[i]: float(row[i]) for i in np.flatnonzero(row > 1e-4) if i}
        spelled.append(Spelling(likely, (float(run.mean()) + 0.5) / span))
    return spelled


def likelihoods(crops: Sequence[Pixels], texts: Sequence[str], stretch: float) -> list[float]:
    """How well each text fits the crops, as log-likelihoods. Only their differences mean anything.

    This is CTC's best path (Graves et al. 2006): at each step the path stays in its state, or moves
    to the next character or blank. A character that the recogniser lacks fits any character.
    """
    logits, index = (
        np.concatenate([_logits(each, stretch)[0].copy() for each in crops]),
        _character_index(),
    )
    blank, unknown = logits[:, [0, index[" "]]].max(1), logits[:, 1:-1].max(1)

    def column(character: str) -> NDArray[np.float32]:
        wide = chr(ord(character) + 0xFEE0) if character.isascii() else character
        known = [index[each] for each in {character, wide} if each in index]
        return np.asarray(logits[:, known].max(1) if known else unknown)

    scores = []
    for text in texts:
        states = np.stack([blank, *(each for c in text for each in (column(c), blank))], 1)
        best = np.where(np.arange(states.shape[1]) < 2, states[0], -np.inf)
        for step in states[1:]:
            before = np.concatenate([[-np.inf] * 2, best])
            best = np.maximum(best, before[1:-1])
            best[1::2] = np.maximum(best[1::2], before[1:-2:2])  # From character to character.
            best += step
        scores.append(float(best[-2:].max()))
    return scores


def _logits(crop: Pixels, stretch: float) -> tuple[NDArray[np.float32], float]:
    """The logits at each step, and the text's width in steps of 8 pixels."""
    width = min(max(_STEP, round(crop.shape[1] * _HEIGHT / crop.shape[0] * stretch)), _WIDTHS[-1])
    # Use one of a few fixed widths. Squeezing by up to 7% is better than padding to the next.
    padded = next(each for each in _WIDTHS if each >= 0.93 * width)
    width = min(width, padded)
    canvas = np.full((_HEIGHT, padded, 3), 127, np.uint8)
    canvas[:, :width] = resized(crop, width, _HEIGHT)
    return _recogniser()[0](canvas)[: -(-width // _STEP) + 1], width / _STEP


def _runs(best: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """The steps of each character: repeats are merged and blanks dropped, as CTC defines."""
    runs = np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1)
    return [run for run in runs if best[run[0]]]


def _softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    odds: NDArray[np.float32] = np.exp(logits - logits.max(1, keepdims=True, initial=-np.inf))
    odds /= odds.sum(1, keepdims=True)
    return odds


@functools.cache
def _recogniser() -> tuple[Network, list[str]]:
    model = read_network("PP-OCRv6_rec_small.onnx")
    characters = model.get_rt_info(["framework", "character"]).astype(str).splitlines()
    # Rebuild the last layer as a 2-D product, without its softmax over 18,000 characters. `read`
    # needs that only at the few steps that hold a character, which saves a quarter of the time.
    nodes, operations = model.get_ordered_ops(), openvino().opset13
    product, bias = (
        next(node for node in reversed(nodes) if node.get_type_name() == kind)
        for kind in ("MatMul", "Add")
    )
    hidden, weights = product.input_values()
    rows = operations.reshape(hidden, [-1, weights.get_shape()[0]], False)
    logits = operations.add(operations.matmul(rows, weights, False, False), bias.input_value(1))
    return Network(openvino().Model([logits], model.get_parameters())), ["", *characters, " "]


@functools.cache
def _character_index() -> dict[str, int]:
    return {character: i for i, character in enumerate(_recogniser()[1])}
