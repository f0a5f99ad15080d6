"""Which way is up, from how the cameras were held."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit


def find_up(rotations: Array, centres: Array, pitches_deg: Array) -> Array:
    """`rotations` (N, 3, 3) take the world to each camera. `pitches_deg` are gimbal readings, NaN where unknown."""
    rights, tops, forwards = rotations[:, 0], -rotations[:, 1], rotations[:, 2]
    known = np.isfinite(pitches_deg) & (pitches_deg != 0)  # some drones write 0 whatever the gimbal does
    if known.any():
        pitch = np.radians(pitches_deg[known])[:, None]
        return unit(np.median(np.cos(pitch) * tops[known] + np.sin(pitch) * forwards[known], axis=0))

    top, forward = tops.mean(axis=0), forwards.mean(axis=0)
    if np.linalg.norm(top) < 0.5 < np.linalg.norm(forward):  # one direction at all headings: looking down
        return unit(-forward)
    # People keep the horizon level far better than the pitch, so up is square to the cameras' x axes. Where those are
    # all parallel, it is square to the path, and last of all it is where the tops of the pictures point.
    offsets = centres - centres.mean(axis=0)
    path = offsets.T @ offsets / max(float(np.square(offsets).sum()), 1e-30)
    up, weights = unit(top), np.ones(len(rights))
    for _ in range(5):
        tilt = (rights.T * weights) @ rights / weights.sum() + 0.002 * path - 0.004 * np.outer(unit(top), unit(top))
        up = np.linalg.eigh(tilt)[1][:, 0]
        weights = 1 / (1 + (rights @ up / 0.1) ** 2)
    return up if up @ top > 0 else -up
