"""What two blocks have in common, and the similarity that it gives."""

from dataclasses import dataclass

import numpy as np

from scenewright.core.alignment.blocks import Block
from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import (
    DegenerateFit,
    Similarity,
    robust_similarity,
    spread,
    with_rotation_points,
)
from scenewright.core.project.alignment_topics import Evidence, Method

WORDS = {Evidence.IMAGES: "shared cameras", Evidence.POINTS: "picked points", Evidence.MATCHES: "matched points"}
MIN_MATCHED_POINTS = 12
_MAX_MISFIT, _MAX_MISFIT_DEG = 0.2, 5.0  # RMS; the first is a share of the spread
_BEST_PRECISION = 1e-3  # of the spread, so that no link outweighs the rest without bound


@dataclass(frozen=True, eq=False)
class Common:
    """The same cameras or points, in the frames of two blocks."""

    evidence: Evidence
    first: Array
    second: Array
    rotations: tuple[Array, Array] | None = None
    photos: Array | None = None
    """Of cameras."""
    names: tuple[str, ...] = ()
    """Of picked points."""


@dataclass(frozen=True, eq=False)
class Link:
    common: Common
    used: Array
    second_from_first: Similarity
    stand_ins: Array
    """Six points in the first frame with the mean and covariance of all that were fitted. They hold it as firmly."""
    weight: float
    """The inverse variance of each, in the first frame."""


def shared_cameras(first: Block, second: Block) -> Common | None:
    photos, a, b = np.intersect1d(first.photos, second.photos, assume_unique=True, return_indices=True)
    rotations = first.rotations[a], second.rotations[b]
    return Common(Evidence.IMAGES, first.centres[a], second.centres[b], rotations, photos) if len(photos) else None


def shared_points(first: dict[str, Array], second: dict[str, Array]) -> Common | None:
    names = tuple(sorted(first.keys() & second.keys()))
    ends = (np.array([points[name] for name in names]) for points in (first, second))
    return Common(Evidence.POINTS, next(ends), next(ends), names=names) if names else None


def fit_link(common: Common, method: Method, choices: Array) -> Link:
    """`choices` is, for each pair, 1 to use it, -1 to leave it out, or 0 to let the fit say. Raises `DegenerateFit`."""
    rows = np.flatnonzero(choices >= 0)
    first, second, turns = common.first[rows], common.second[rows], None
    if common.rotations and method is Method.ROTATION_POINTS:
        turns = common.rotations[0][rows], common.rotations[1][rows]
    fit = robust_similarity(first, second, turns, trusted=choices[rows] > 0)
    inliers, size = fit.inliers, spread(second[fit.inliers])
    misfit, misfit_deg = (np.sqrt(np.square(each[inliers]).mean()) for each in (fit.distances / size, fit.angles_deg))
    if not (misfit <= _MAX_MISFIT and misfit_deg <= _MAX_MISFIT_DEG):
        turned = f" and {misfit_deg:.1f}°" if turns else ""
        raise DegenerateFit(f"disagree: the best fit leaves {misfit:.0%} of their spread{turned}")
    points = with_rotation_points(first[inliers], turns[0][inliers]) if turns else first[inliers]
    variances, axes = np.linalg.eigh(np.cov(points.T, bias=True))
    arms = (axes * np.sqrt(3 * variances.clip(0))).T
    used = np.zeros(len(choices), bool)
    used[rows[inliers]] = True
    deviation = max(misfit, np.radians(misfit_deg), _BEST_PRECISION) * size / fit.target_from_source.scale
    stand_ins = points.mean(axis=0) + np.concatenate([arms, -arms])
    return Link(common, used, fit.target_from_source, stand_ins, inliers.sum() / deviation**2)
