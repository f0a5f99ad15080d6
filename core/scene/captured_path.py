"""Where the cameras went, and how far a viewpoint is from there."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View

_MAX_STRIDE = 3.0  # in usual gaps; a longer one is a cut, or photos that are in no order
_PAIRS_AT_ONCE = 1_000_000
_SAMPLED = 200


class CapturedPath:
    """The cameras' centres, joined where photos of one folder follow each other closely. Give it the training views."""

    def __init__(self, views: Sequence[View]) -> None:
        views = sorted(views, key=lambda view: view.name)
        folders = np.array([str(PurePosixPath(view.name).parent) for view in views])
        centres = np.array([view.centre for view in views])
        steps = np.diff(centres, axis=0, append=centres[-1:])
        steps[:-1][folders[:-1] != folders[1:]] = 0
        gaps = {folder: _usual_gap(centres[folders == folder]) for folder in set(folders)}
        own_gaps = np.array([gaps[folder] for folder in folders])
        steps[np.linalg.norm(steps, axis=1) > _MAX_STRIDE * own_gaps] = 0
        self._starts, self._steps = centres, steps
        self.usual_gap = float(np.median(own_gaps)) or _usual_gap(centres)
        """From one photo to its nearest neighbour: a yardstick where the scale is unknown."""

    def nearest(self, points: Array) -> Array:
        """For points (N, 3), the closest points on the path."""
        squares, found = np.square(self._steps).sum(axis=1).clip(1e-30), []
        for some in np.array_split(points, 1 + len(points) * len(squares) // _PAIRS_AT_ONCE):
            offsets = some[:, None] - self._starts
            offsets -= ((offsets * self._steps).sum(axis=2) / squares).clip(0, 1)[..., None] * self._steps
            found.append(some - offsets[np.arange(len(some)), np.square(offsets).sum(axis=2).argmin(axis=1)])
        return np.concatenate(found)

    def distances(self, points: Array) -> Array:
        distances: Array = np.linalg.norm(points - self.nearest(points), axis=1)
        return distances


def _usual_gap(centres: Array) -> float:
    """Cameras at one spot, as a panorama's faces are, count once."""
    apart = np.linalg.norm(centres[:: 1 + len(centres) // _SAMPLED, None] - centres, axis=2)
    gaps = np.where(apart > 1e-6 * apart.max() + 1e-12, apart, np.inf).min(axis=1)
    return float(np.median(gaps)) if np.isfinite(gaps).all() else 0.0
