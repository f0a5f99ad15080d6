"""What several cameras' observations of one instant say together: whether they agree, and where the point is."""

from itertools import combinations

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.camera import View

_MIN_SPREAD = (np.radians(1.5) / 2) ** 2  # between the least and the greatest certainty, for rays 1.5° apart


def sampson_px(view: View, other: View, pixels: Array, other_pixels: Array) -> Array:
    """How far pairs of pixels (..., 2) would have to move to lie on each other's epipolar lines."""
    relative = other.cam_from_world @ np.linalg.inv(view.cam_from_world)
    essential = np.cross(relative[:3, 3], relative[:3, :3].T).T
    fundamental = np.linalg.inv(other.camera.matrix).T @ essential @ np.linalg.inv(view.camera.matrix)
    lines = pixels @ fundamental[:, :2].T + fundamental[:, 2]
    other_lines = other_pixels @ fundamental[:2, :2] + fundamental[2, :2]
    misfit = (lines[..., :2] * other_pixels).sum(axis=-1) + lines[..., 2]
    slope = np.square(lines[..., :2]).sum(axis=-1) + np.square(other_lines).sum(axis=-1)
    distances: Array = np.abs(misfit) / np.sqrt(slope + 1e-30)
    return distances


def agreeing(views: list[View], pixels: Array, seen: Array, limit_px: float) -> Array:
    """Which observations (N, C) to keep. One with no other to contradict it stays; two that disagree both go."""
    clashes = np.zeros((*seen.shape, len(views)), bool)
    for first, second in combinations(range(len(views)), 2):
        errors = sampson_px(views[first], views[second], pixels[:, first], pixels[:, second])
        clashes[:, first, second] = clashes[:, second, first] = errors > limit_px
    kept = seen.copy()
    for _ in views:
        counts = (clashes & kept[:, None] & kept[:, :, None]).sum(axis=2)
        kept &= (counts == 0) | (counts < counts.max(axis=1, keepdims=True))
    return kept


def triangulated(views: list[View], pixels: Array, kept: Array) -> tuple[Array, Array, Array]:
    """The points (N, 3) nearest to the rays through `pixels` (N, C, 2), or NaN; and what pulls on each.

    A pull is a target (N, 3) and a slack (N, 3): an offset d from the target counts as `d - slack * (slack . d)`. One
    ray alone pulls across itself only, and none leaves a target of NaN.
    """
    centres, ones = np.array([view.centre for view in views]), np.ones(len(pixels))
    rays = [view.unproject(np.nan_to_num(pixels[:, index]), ones) - view.centre for index, view in enumerate(views)]
    directions = unit(np.stack(rays, axis=1))
    across = (np.eye(3) - directions[..., None] * directions[..., None, :]) * kept[..., None, None]
    strengths, axes = np.linalg.eigh(across.sum(axis=1))
    placed = strengths[:, 0] > _MIN_SPREAD * np.maximum(strengths[:, 2], 1)
    along = np.einsum("nij,ni->nj", axes, np.einsum("ncij,cj->ni", across, centres))
    targets = np.einsum("nij,nj->ni", axes, along / np.maximum(strengths, _MIN_SPREAD))
    placed &= ~(kept & (np.einsum("nci,nci->nc", targets[:, None] - centres, directions) <= 0)).any(axis=1)
    slack = axes[..., 0] * np.sqrt(1 - np.sqrt(strengths[:, :1].clip(0) / np.maximum(strengths[:, 2:], 1)))
    first = kept.argmax(axis=1)
    targets[~placed], slack[~placed] = centres[first[~placed]], directions[~placed, first[~placed]]
    targets[~kept.any(axis=1)] = np.nan
    return np.where(placed[:, None], targets, np.nan), targets, slack
