"""Line charts as data for the reports' inline SVG."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np


class Curve(NamedTuple):
    name: str
    style: str
    """A CSS class of the report."""
    points: Sequence[tuple[float, float]]


class Chart(NamedTuple):
    title: str
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    x_max: float = 1.0
    y_max: float = 1.0

    def path(self, curve: Curve, width: int, height: int) -> str:
        scaled = (
            (x / self.x_max * width, (1 - min(y / self.y_max, 1)) * height) for x, y in curve.points
        )
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in scaled)


def curve(name: str, style: str, xs: Iterable[float], ys: Iterable[float]) -> Curve:
    return Curve(name, style, list(zip(xs, ys, strict=True)))


def round_ceiling(values: Iterable[float]) -> float:
    """An axis maximum that covers `values`. It is a multiple of 0.2, so its quarters are round."""
    return float(np.ceil(max(*values, 0.1) / 0.2) * 0.2)
