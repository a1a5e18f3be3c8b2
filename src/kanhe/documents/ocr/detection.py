"""Finding lines of text: differentiable binarisation (Liao et al. 2020, arXiv:1911.08947)."""

import functools
import math
from typing import Any

import cv2
import numpy as np

from kanhe.documents.geometry import Box, Pixels, Strip, cut, resized
from kanhe.documents.ocr.runtime import Network, openvino, read_network

_CANVAS = (640, 896)
_INK, _LINE_SCORE, _UNCLIP = 0.25, 0.5, 1.6
_MAX_ZOOM = 2.5
MAX_LINES = 300


def detect(pixels: Pixels, region: Box | None = None, *, coarse: bool = False) -> list[Strip]:
    """The strips of text in `region`. Their angles lie within 45 degrees of the horizontal.

    A `coarse` look takes a quarter of the time, and finds only large text.
    """
    left, top, right, bottom = region or (0, 0, pixels.shape[1], pixels.shape[0])
    width, height = right - left, bottom - top
    rows, columns = (side >> coarse for side in (_CANVAS if width >= height else _CANVAS[::-1]))
    scale = min(rows / height, columns / width, _MAX_ZOOM)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    canvas = np.full((rows, columns, 3), 127, np.uint8)
    canvas[: size[1], : size[0]] = resized(pixels[top:bottom, left:right], *size)
    heat = _network()(canvas)[0, 0, : size[1], : size[0]]
    # `heat` is each pixel's probability of being text. Each connected region above the threshold
    # gives a rotated rectangle, unless it is too thin or its mean probability is too low.
    mask = (heat > _INK).view(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    strips = []
    for contour in contours:
        (x, y), (along, across), degrees = cv2.minAreaRect(contour)
        box_x, box_y, box_width, box_height = cv2.boundingRect(contour)
        patch = heat[box_y : box_y + box_height, box_x : box_x + box_width]
        if min(along, across) < 1.5 or patch[patch > _INK].mean() < _LINE_SCORE:
            continue
        turns = round(degrees / 90)
        along, across = (across + 1, along + 1) if turns % 2 else (along + 1, across + 1)
        # The network marks only a line's core, so grow it in proportion to area over perimeter.
        margin = _UNCLIP * along * across / (along + across)
        strips.append(
            Strip(
                left + (x + 0.5) * width / size[0] - 0.5,
                top + (y + 0.5) * height / size[1] - 0.5,
                (along + margin) / scale,
                (across + margin) / scale,
                math.radians(degrees - 90 * turns),
            )
        )
    return sorted(strips, key=lambda strip: -strip.width * strip.height)[:MAX_LINES]


def detect_within(pixels: Pixels, region: Strip) -> list[Strip]:
    """Like `detect`, for a tilted region, which is straightened for the network."""
    height, width = (crop := cut(pixels, region)).shape[:2]
    return [
        Strip(
            *region.at(x - (width - 1) / 2, y - (height - 1) / 2),
            along,
            across,
            angle + region.angle,
        )
        for x, y, along, across, angle in detect(crop)
    ]


@functools.cache
def _network() -> Network:
    """The detection network, with a faster but equivalent ending.

    The original ends with two transposed convolutions that each double the resolution, which is
    slow. Here they are 1 x 1 convolutions at the low resolution, with a channel for each of the 4 x
    4 output pixels.
    """
    model = read_network("PP-OCRv6_det_small.onnx")
    nodes, operations = model.get_ordered_ops(), openvino().opset13
    doublings = [node for node in nodes if node.get_type_name() == "ConvolutionBackpropData"]
    additions = [node for node in nodes if node.get_type_name() == "Add"][-2:]
    first, second, first_bias, second_bias = (
        node.input_value(1).get_node().data for node in (*doublings, *additions)
    )
    hidden = _pointwise(
        doublings[0].input_value(0), first.transpose(2, 3, 1, 0), np.tile(first_bias.ravel(), 4)
    )
    placed = np.einsum("aA,bB,kcd->acbdABk", np.eye(2), np.eye(2), second[:, 0])
    logits = _pointwise(operations.relu(hidden), placed, np.repeat(second_bias, 16))
    heat = operations.depth_to_space(operations.sigmoid(logits), "blocks_first", 4)
    return Network(openvino().Model([heat], model.get_parameters()))


def _pointwise(features: Any, weights: np.ndarray, bias: np.ndarray) -> Any:
    operations = openvino().opset13
    kernel = np.ascontiguousarray(weights.reshape(len(bias), -1, 1, 1), np.float32)
    product = operations.convolution(features, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    return operations.add(product, bias.reshape(1, -1, 1, 1))
