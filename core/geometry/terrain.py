"""The ground under a cloud of points. z is up, and units are metres."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from scenewright.core.arrays import Array

_CELL_M, _WINDOW = 1.0, 5
_LOW_SHARE = 0.25  # not the lowest: a reflection can put a point under the road
_LOW_M = 0.3
_PATCH_M, _NEIGHBOURS = 0.3, 14
_ROUGH_M, _MAX_SLOPE_DEG, _MAX_PATCH_M = 0.022, 20.0, 3.0
_REACH_M, _BAND_M = 0.4, 0.2


def cell_keys(points: Array, size: Array | float) -> Array:
    """One integer for each cell of a grid in two or three dimensions."""
    cells = np.floor(points / size).astype(np.int64) + 2**19
    keys: Array = cells @ (1 << 20 * np.arange(points.shape[1]))
    return keys


def heights_above_ground(points: Array) -> Array:
    """Roughly: on a slope the ground itself comes out a little high."""
    cells = ((points[:, :2] - points[:, :2].min(axis=0)) / _CELL_M).astype(int)
    lowest = np.full(cells.max(axis=0) + 1, np.inf, np.float32)
    np.minimum.at(lowest, tuple(cells.T), points[:, 2].astype(np.float32))
    used = np.isfinite(lowest)
    windows = sliding_window_view(np.pad(lowest, _WINDOW // 2, constant_values=np.inf), (_WINDOW, _WINDOW))[used]
    around = np.sort(windows.reshape(len(windows), -1), axis=1)
    lowest[used] = around[np.arange(len(around)), (np.isfinite(around).sum(axis=1) * _LOW_SHARE).astype(int)]
    heights: Array = points[:, 2] - lowest[tuple(cells.T)]
    return heights


def local_planes(points: Array, neighbours: int) -> tuple[Array, Array, Array]:
    """Around each point: the middle, the unit normal, and the standard deviations from the smallest up."""
    around = points[KDTree(points).query(points, min(neighbours, len(points)))[1].reshape(len(points), -1)]
    middles = around.mean(axis=1)
    offsets = around - middles[:, None]
    variances, axes = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets / around.shape[1])
    return middles, axes[:, :, 0], np.sqrt(variances.clip(0))


@dataclass(frozen=True, eq=False)
class Terrain:
    """Small patches of ground, each with its own plane. Those at a kerb or a wall are not smooth."""

    places: KDTree
    middles: Array
    normals: Array
    smooth: Array

    @classmethod
    def under(cls, points: Array) -> "Terrain | None":
        low = points[np.abs(heights_above_ground(points)) < _LOW_M] if len(points) else points
        low = low[np.argsort(low[:, 2])]
        keys = cell_keys(low[:, :2], _PATCH_M)
        order = np.argsort(keys, kind="stable")
        _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        patches = low[order[starts + counts // 2]]  # the point of median height
        if len(patches) < 2 * _NEIGHBOURS:
            return None
        middles, normals, spreads = local_planes(patches, _NEIGHBOURS)
        normals *= np.sign(normals[:, 2:])
        level = normals[:, 2] > np.cos(np.radians(_MAX_SLOPE_DEG))
        smooth = level & (spreads[:, 0] < _ROUGH_M) & (spreads[:, 1] > _PATCH_M / 4) & (spreads[:, 2] < _MAX_PATCH_M)
        return cls(KDTree(patches[:, :2]), middles, normals, smooth) if smooth.any() else None

    def patches_of(self, points: Array) -> Array:
        """The smooth patch that each point lies on, or -1."""
        distances, patches = self.places.query(np.nan_to_num(points[:, :2]), distance_upper_bound=_REACH_M)
        patches = np.minimum(patches, len(self.smooth) - 1)
        heights = ((points - self.middles[patches]) * self.normals[patches]).sum(axis=1)
        return np.where(np.isfinite(distances) & self.smooth[patches] & (np.abs(heights) < _BAND_M), patches, -1)
