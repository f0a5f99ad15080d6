"""Turns correspondences that lie anywhere into matches between keypoints, which chain into tracks across pairs."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph, Pair

_NEIGHBOURS = 6
_REACH, _SNAP = 0.02, 0.003  # of a picture's diagonal
_HAND_GREY = 128


def anchored(pixels: Array, first_px: Array, second_px: Array, diagonals_px: tuple[float, float]) -> Array:
    """Index pairs (M, 2) of the keypoints that the correspondences `pixels` (N, 4) carry onto each other."""
    if min(len(pixels), len(first_px), len(second_px)) < _NEIGHBOURS:
        return np.zeros((0, 2), np.int64)
    forward = _carried(pixels[:, :2], pixels[:, 2:], first_px, second_px, diagonals_px)
    backward = _carried(pixels[:, 2:], pixels[:, :2], second_px, first_px, diagonals_px[::-1])
    rows = np.flatnonzero(forward >= 0)
    rows = rows[backward[forward[rows]] == rows]
    return np.column_stack([rows, forward[rows]])


def _carried(starts: Array, ends: Array, own_px: Array, other_px: Array, diagonals_px: tuple[float, float]) -> Array:
    """For each own keypoint, the other photo's keypoint at the place where an affine fit around it lands, or -1."""
    from scipy.spatial import KDTree

    distances, near = KDTree(starts).query(own_px, _NEIGHBOURS)
    offsets = np.dstack([starts[near] - own_px[:, None], np.ones(near.shape)])
    landed = (np.linalg.pinv(offsets) @ ends[near])[:, 2]
    misses, found = KDTree(other_px).query(landed)
    return np.where((distances[:, 0] < _REACH * diagonals_px[0]) & (misses < _SNAP * diagonals_px[1]), found, -1)


def with_tie_points(graph: MatchGraph, ties: dict[Pair, Array]) -> MatchGraph:
    """Each pair's (N, 4) pixels become new keypoints and its only inliers: a person outranks the matcher."""
    import cv2

    keypoints, matches = list(graph.keypoints), dict(graph.matches)
    for pair, pixels in ties.items():
        indices = np.arange(len(pixels))[:, None] + [len(keypoints[photo].pixels) for photo in pair]
        for photo, placed in zip(pair, np.hsplit(pixels.astype(np.float32), 2), strict=True):
            grey = np.full((len(placed), 3), _HAND_GREY, np.uint8)
            own = keypoints[photo]
            keypoints[photo] = Keypoints(np.vstack([own.pixels, placed]), np.vstack([own.colours, grey]))
        fitted = cv2.findFundamentalMat(pixels[:, :2], pixels[:, 2:], cv2.FM_8POINT)[0]
        fundamental = np.zeros((3, 3)) if fitted is None else fitted
        matches[pair] = Matches(indices.astype(np.uint32), np.ones(len(indices), bool), fundamental)
    return MatchGraph(keypoints, matches)
