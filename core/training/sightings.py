"""Which sparse points a view shows, for planners that must know the scene before there are splats."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View

_MAX_POINTS = 20_000
_CELLS_ACROSS = 16
_SURFACE_DEPTH = 1.25  # times that of the nearest point in a cell


def thinned(points: Array) -> Array:
    return points[:: 1 + len(points) // _MAX_POINTS]


def sighted(view: View, points: Array) -> tuple[Array, Array]:
    """The rows of the points that lie in the picture and behind no others, and their depths."""
    pixels, depths = view.project(points)
    rows = np.flatnonzero(view.contains(pixels, depths))
    cells = (pixels[rows] * _CELLS_ACROSS / max(view.camera.width, view.camera.height)).astype(int) @ (1, _CELLS_ACROSS)
    nearest = np.full(_CELLS_ACROSS**2, np.inf)
    np.minimum.at(nearest, cells, depths[rows])
    rows = rows[depths[rows] <= _SURFACE_DEPTH * nearest[cells]]
    return rows, depths[rows]
