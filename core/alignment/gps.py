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
from scenewright.core.scene.model import Model

UP = np.array([0.0, 0.0, 1.0])
_UP_DEVIATION = np.radians(2.0)
_MAX_TILT = np.radians(12.0)
_MAX_RMS_M, _MAX_RMS_SHARE = 15.0, 0.25
_NARROW, _FLAT = 0.1, 0.3  # width over length, and depth over width
_MIN_EXTENT = 2.0  # the spread of the positions, in deviations
_DRIFTS = 3  # GPS errors drift slowly, so however many positions there are, they count as about this many


def fit_gps(
    model: Model, rows: list[int], positions: Array, deviation_m: float, trusted: Array, gimbal: bool
) -> tuple[Similarity, Array]:
    """The similarity from the views in `rows` to `positions` (east, north, up), and which of those agree with it.

    `gimbal` says that the model's up was measured. Raises `DegenerateFit`.
    """
    centres, has_heights = np.array([model.views[row].centre for row in rows]), bool(positions[:, 2].any())
    up = model.up if gimbal else _up_along_a_line(model)
    if not has_heights:
        centres = centres - np.outer((centres - centres.mean(axis=0)) @ up, up)
    free = robust_similarity(centres, positions, tolerance=3 * deviation_m, trusted=trusted, allow_line=True)
    source, target = centres[free.inliers], positions[free.inliers]
    rms, extent = _rms(free.target_from_source, source, target), spread(target)
    if extent < _MIN_EXTENT * deviation_m:
        raise DegenerateFit(f"lie within {2 * extent:.1f} m, too close together to give a scale")
    if rms > min(_MAX_RMS_M, _MAX_RMS_SHARE * extent):
        raise DegenerateFit(f"disagree with the cameras, by {rms:.1f} m RMS over a spread of {extent:.1f} m")
    noise_m = max(rms, deviation_m)
    levelled = _with_up(source, target, up, noise_m if has_heights else 1e3 * extent, free.target_from_source.scale)
    if levelled.rotation[2] @ up > np.cos(_MAX_TILT) and _rms(levelled, source, target) < rms + 2 * noise_m:
        return levelled, free.inliers
    if np.sqrt(np.linalg.eigvalsh(np.cov(target.T))[1].clip(0)) < 3 * noise_m:
        raise DegenerateFit("lie on a line, whose slope does not suit the way the cameras were held")
    if not has_heights or is_upside_down(free.target_from_source, model):
        raise DegenerateFit("are a mirror image of the cameras; latitude and longitude may be swapped")
    return free.target_from_source, free.inliers


def is_upside_down(earth_from_model: Similarity, model: Model) -> bool:
    """A mirror image of flat ground fits perfectly, from underneath."""
    backward = -np.mean([view.rotation[2] for view in model.views], axis=0)  # up, for cameras that look down
    return bool(earth_from_model.rotation[2] @ unit(model.up + backward) < -0.4)


def with_scale(similarity: Similarity, scale: float, about: Array) -> Similarity:
    """The source's point `about` lands where it did."""
    return Similarity(scale, similarity.rotation, similarity.apply(about) - scale * similarity.rotation @ about)


def _up_along_a_line(model: Model) -> Array:
    """Positions on a line leave the roll about it open. On any other path, this is just the model's up."""
    centres = np.array([view.centre for view in model.views])
    right, down, forward = np.mean([view.rotation for view in model.views], axis=0)
    variances, axes = np.linalg.eigh(np.cov(centres.T))
    if variances[1] > _NARROW**2 * variances[2]:
        return model.up
    if np.linalg.norm(across := np.cross(axes[:, 2], right)) > 0.4:  # horizons are level
        return unit(across * np.sign(across @ -(down + forward)))
    if len(model.points) > 3:  # the cameras look sideways, so only flat ground in view can tell their pitch
        variances, axes = np.linalg.eigh(np.cov(model.points.T))
        if variances[0] < _FLAT**2 * variances[1] and abs(tilt := axes[:, 0] @ model.up) > np.sqrt(0.5):
            return unit(axes[:, 0] * tilt)
    return model.up


def _with_up(source: Array, target: Array, up: Array, noise_m: float, scale: float) -> Similarity:
    from_middle, to_middle = source - source.mean(axis=0), target - target.mean(axis=0)
    pull = _DRIFTS * scale * to_middle.T @ from_middle / len(source) / (noise_m**2 / 3)
    rotation = nearest_rotation(pull + np.outer(UP, unit(up)) / _UP_DEVIATION**2)
    scale = fit_similarity(source, target).scale
    return Similarity(scale, rotation, target.mean(axis=0) - scale * rotation @ source.mean(axis=0))


def _rms(similarity: Similarity, source: Array, target: Array) -> float:
    return float(np.sqrt(np.square(similarity.apply(source) - target).sum(axis=1).mean()))
