"""Fits a model to its cameras' GPS positions, with its own sense of up to settle what they leave open."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.geometry.similarity import (
    DegenerateFit,
    Similarity,
    fit_similarity,
    nearest_rotation,
    robust_similarity,
    spread,
)

UP = np.array([0.0, 0.0, 1.0])
_UP_DEVIATION = np.radians(2.0)
_MAX_TILT = np.radians(12.0)
_MAX_RMS_M, _MAX_RMS_SHARE = 15.0, 0.25
_MIN_EXTENT = 2.0  # the spread of the positions, in deviations
_DRIFTS = 3  # GPS errors drift slowly, so however many positions there are, they count as about this many


def fit_gps(
    centres: Array, positions: Array, ups: list[Array], deviation_m: float, trusted: Array, has_heights: bool = True
) -> tuple[Similarity, Array]:
    """The similarity to `positions` (east, north, up), and which of them agree with it. Raises `DegenerateFit`.

    `ups` are guesses at up in the model, best first. One that the positions contradict is passed over.
    """
    if not has_heights:
        centres = centres - np.outer((centres - centres.mean(axis=0)) @ ups[0], ups[0])
    free = robust_similarity(centres, positions, tolerance=3 * deviation_m, trusted=trusted, allow_line=True)
    source, target = centres[free.inliers], positions[free.inliers]
    rms, extent = _rms(free.target_from_source, source, target), spread(target)
    if extent < _MIN_EXTENT * deviation_m:
        raise DegenerateFit(f"lie within {2 * extent:.1f} m, too close together to give a scale")
    if rms > min(_MAX_RMS_M, _MAX_RMS_SHARE * extent):
        raise DegenerateFit(f"disagree with the cameras, by {rms:.1f} m RMS over a spread of {extent:.1f} m")
    noise_m = max(rms, deviation_m)
    for up in ups if has_heights else ups[:1]:
        levelled = _with_up(source, target, up, noise_m if has_heights else 1e3 * extent, free.target_from_source.scale)
        if levelled.rotation[2] @ up > np.cos(_MAX_TILT) and _rms(levelled, source, target) < rms + 2 * noise_m:
            return levelled, free.inliers
    if np.sqrt(np.linalg.eigvalsh(np.cov(target.T))[1].clip(0)) < 3 * noise_m:
        raise DegenerateFit("lie on a line, whose slope does not suit the way the cameras were held")
    if not has_heights or is_upside_down(free.target_from_source, ups[0]):
        raise DegenerateFit("are a mirror image of the cameras; latitude and longitude may be swapped")
    return free.target_from_source, free.inliers


def is_upside_down(earth_from_model: Similarity, up: Array) -> bool:
    """A mirror image of flat ground fits perfectly, from underneath."""
    return bool(earth_from_model.rotation[2] @ up < -0.5)


def with_scale(similarity: Similarity, scale: float, about: Array) -> Similarity:
    """The source's point `about` lands where it did."""
    return Similarity(scale, similarity.rotation, similarity.apply(about) - scale * similarity.rotation @ about)


def _with_up(source: Array, target: Array, up: Array, noise_m: float, scale: float) -> Similarity:
    from_middle, to_middle = source - source.mean(axis=0), target - target.mean(axis=0)
    pull = _DRIFTS * scale * to_middle.T @ from_middle / len(source) / (noise_m**2 / 3)
    rotation = nearest_rotation(pull + np.outer(UP, unit(up)) / _UP_DEVIATION**2)
    scale = fit_similarity(source, target).scale
    return Similarity(scale, rotation, target.mean(axis=0) - scale * rotation @ source.mean(axis=0))


def _rms(similarity: Similarity, source: Array, target: Array) -> float:
    return float(np.sqrt(np.square(similarity.apply(source) - target).sum(axis=1).mean()))
