"""Kalibr's other wide-angle models, as OpenCV's fisheye."""

from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.scene.camera import Camera

WIDE_MODELS = {"omni": 1, "eucm": 2, "ds": 2}
"""How many parameters give each its shape."""
_MAX_ERROR_PX = 0.25
_ANGLES = np.radians(np.linspace(0.25, 85, 340))


def as_fisheye(camera: Camera, model: str, shape: Array) -> Camera:
    """`camera` holds the model's focal lengths and principal point."""
    with np.errstate(all="ignore"):
        radii = _radii(model, shape)
    corner = np.hypot(camera.width / camera.fx, camera.height / camera.fy) / 2
    seen = np.logical_and.accumulate((radii > 0) & (radii < corner))
    powers = _ANGLES[seen, None] ** np.arange(1, 10, 2)
    terms = np.linalg.lstsq(powers, radii[seen])[0]
    if seen.sum() < 2 * len(terms) or np.abs(powers @ terms - radii[seen]).max() * camera.fx > _MAX_ERROR_PX:
        raise InputError(f"no fisheye is within {_MAX_ERROR_PX} px of this {model} lens; calibrate as pinhole-equi")
    zoom, distortion = float(terms[0]), tuple((terms[1:] / terms[0]).tolist())
    return replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom, distortion=distortion, fisheye=True)


def _radii(model: str, shape: Array) -> Array:
    """In focal lengths, for a ray at each of the angles."""
    across, along = np.sin(_ANGLES), np.cos(_ANGLES)
    if model == "fov":
        radii = np.arctan2(2 * across * np.tan(shape[0] / 2), along) / shape[0]
    elif model == "omni":
        radii = across / (along + shape[0])
    elif model == "eucm":
        alpha, beta = shape
        radii = across / (alpha * np.sqrt(beta * across**2 + along**2) + (1 - alpha) * along)
    else:
        xi, alpha = shape
        radii = across / (alpha * np.hypot(across, xi + along) + (1 - alpha) * (xi + along))
    return np.asarray(radii)
