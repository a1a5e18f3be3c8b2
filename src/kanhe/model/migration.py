"""Upgrading an older model's tensors. What was added gets zero weights, so scores do not change."""

import numpy as np

Tensors = dict[str, np.ndarray]


def _from_version_2(tensors: Tensors) -> Tensors:
    added = {
        "detector.page.0.weight": (128, 384),
        "detector.page.0.bias": (128,),
        "detector.page.2.weight": (96, 128),
        "detector.page.2.bias": (96,),
        "detector.page_along.weight": (96, 96, 5),
        "detector.page_along.bias": (96,),
        "findings.weight": (1, 28),
    }
    # For each layer with new inputs: where they begin, and how many they are.
    inputs = {
        "detector.compare.weight": (608, 128),
        "visual.0.weight": (8, 6),
        "structured.0.weight": (37, 16),
    }
    upgraded = tensors | {name: np.zeros(shape, np.float32) for name, shape in added.items()}
    for name, (start, count) in inputs.items():
        upgraded[name] = np.insert(tensors[name], [start] * count, 0, axis=1)
    return upgraded


MIGRATIONS = {2: _from_version_2}
"""By feature version, the step to the next version."""
