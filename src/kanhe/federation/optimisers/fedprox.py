"""FedProx (Li et al. 2020, arXiv:1812.06127): keeps local steps near the shared weights."""

import numpy as np

from kanhe.protocol.vectors import Vector


def proximal_gradient(strength: float, local: Vector, shared: Vector) -> Vector | np.float32:
    """The gradient of strength / 2 * |local - shared|^2."""
    return np.float32(strength) * (local - shared) if strength else np.float32(0)
