"""Orders points so that neighbours in space are neighbours in memory."""

import numpy as np

from scenewright.core.arrays import Array

_BITS = 10
_SPREAD = sum(((np.arange(1 << _BITS, dtype=np.uint32) >> bit) & 1) << (3 * bit) for bit in range(_BITS))


def morton_order(points: Array) -> Array:
    """Indices along a Z-order curve. Cells hold equal shares of each axis, so far outliers cost no resolution."""
    if not len(points):
        return np.zeros(0, np.int64)
    sample = points[:: max(1, len(points) // 20_000)]
    edges = np.quantile(sample, np.linspace(0, 1, (1 << _BITS) + 1)[1:-1], axis=0)
    cells = (np.searchsorted(edges[:, axis], points[:, axis]) for axis in range(3))
    return np.argsort(sum(np.take(_SPREAD, cell) << axis for axis, cell in enumerate(cells)))
