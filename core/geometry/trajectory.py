"""A rigid body's pose at any time, from poses at some times."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import nearest_rotation

_MAX_BRIDGED_S, _MAX_BRIDGED_STEPS = 0.35, 2.5


@dataclass(frozen=True, eq=False)
class Trajectory:
    times_s: Array
    """Ascending; at least two."""
    poses: Array
    """`world_from_body`, (N, 4, 4)."""

    def at(self, times_s: Array) -> Array:
        """(M, 4, 4), at constant velocity between poses and past the ends."""
        after = np.searchsorted(self.times_s, times_s).clip(1, len(self.times_s) - 1)
        share = ((times_s - self.times_s[after - 1]) / np.diff(self.times_s)[after - 1])[:, None, None]
        poses: Array = (1 - share) * self.poses[after - 1] + share * self.poses[after]
        poses[:, :3, :3] = nearest_rotation(poses[:, :3, :3])
        return poses

    def covers(self, times_s: Array) -> Array:
        """Which times have poses close on both sides, or one within half a usual step."""
        steps = np.diff(self.times_s)
        after = np.searchsorted(self.times_s, times_s).clip(1, len(steps))
        since, until = times_s - self.times_s[after - 1], self.times_s[after] - times_s
        usual = float(np.median(steps))
        bridged = (np.minimum(since, until) >= 0) & (since + until <= max(_MAX_BRIDGED_S, _MAX_BRIDGED_STEPS * usual))
        covered: Array = bridged | (np.minimum(np.abs(since), np.abs(until)) <= usual / 2)
        return covered


def rigid(rotations: Array, translations: Array) -> Array:
    """(..., 4, 4) from (..., 3, 3) and (..., 3)."""
    poses = np.zeros((*np.shape(translations)[:-1], 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = rotations, translations, 1
    return poses


def turns_about_z(angles: Array) -> Array:
    cos, sin, zero = np.cos(angles), np.sin(angles), np.zeros_like(angles)
    return np.stack([cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1], axis=-1).reshape(*np.shape(angles), 3, 3)


def applied(poses: Array, points: Array) -> Array:
    """Points (N, 3) through one pose, or each through its own."""
    turned = points @ poses[:3, :3].T if poses.ndim == 2 else np.einsum("nij,nj->ni", poses[:, :3, :3], points)
    moved: Array = turned + poses[..., :3, 3]
    return moved
