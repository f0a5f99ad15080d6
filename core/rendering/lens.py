"""Splats are drawn through pinholes. This maps pictures between a real lens and a pinhole that covers it."""

from functools import lru_cache

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera

_MAX_SLOPE = 2.0  # 63 degrees off the axis; a pinhole wastes its pixels beyond that
_MAX_GROWTH = 1.3
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-6)


def _coefficients(camera: Camera) -> Array:
    return np.pad(np.array(camera.distortion, float), (0, (4 if camera.fisheye else 8) - len(camera.distortion)))


def _opencv_matrix(camera: Camera) -> Array:
    matrix: Array = camera.matrix - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    return matrix


def slopes_of(camera: Camera, pixels: Array) -> Array:
    """(x/z, y/z) of the rays that the lens sends to `pixels` (N, 2)."""
    arguments = pixels.astype(float).reshape(-1, 1, 2), camera.matrix, _coefficients(camera)
    undistort = cv2.fisheye.undistortPoints if camera.fisheye else cv2.undistortPoints
    return undistort(*arguments, criteria=_CRITERIA).reshape(-1, 2)


def _pixel_centres(width: int, height: int) -> Array:
    return np.mgrid[:height, :width][::-1].reshape(2, -1).T + 0.5


@lru_cache(maxsize=4096)
def pinhole_for(camera: Camera) -> Camera:
    """A pinhole that sees all that `camera` sees, at about the same sharpness."""
    if camera.is_pinhole:
        return camera
    grid = (_pixel_centres(33, 33) - 0.5) / 32 * (camera.width, camera.height)
    slopes = slopes_of(camera, grid).clip(-_MAX_SLOPE, _MAX_SLOPE)
    low, span = slopes.min(axis=0), np.ptp(slopes, axis=0)
    focal = np.array([camera.fx, camera.fy])
    focal *= min(1, *(_MAX_GROWTH * np.array([camera.width, camera.height]) / (span * focal)))
    width, height = np.ceil(span * focal).astype(int).tolist()
    return Camera(width, height, *focal.tolist(), *(-low * focal).tolist())


@lru_cache(maxsize=4)
def _photo_positions(camera: Camera) -> tuple[Array, Array]:
    pinhole = pinhole_for(camera)
    build = cv2.fisheye.initUndistortRectifyMap if camera.fisheye else cv2.initUndistortRectifyMap
    size = pinhole.width, pinhole.height
    x, y = build(_opencv_matrix(camera), _coefficients(camera), np.eye(3), _opencv_matrix(pinhole), size, cv2.CV_32FC1)
    return x, y


@lru_cache(maxsize=4)
def _pinhole_positions(camera: Camera) -> Array:
    matrix = _opencv_matrix(pinhole_for(camera))
    positions: Array = (
        slopes_of(camera, _pixel_centres(camera.width, camera.height)) * matrix.diagonal()[:2] + matrix[:2, 2]
    )
    return positions.reshape(camera.height, camera.width, 2).astype(np.float32)


def undistort(photo: Array, camera: Camera) -> Array:
    """The RGB or RGBA photo as `pinhole_for(camera)` would have taken it: RGBA, transparent where it shows nothing."""
    rgba = photo if photo.shape[2] == 4 else cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)
    if camera.is_pinhole:
        return rgba
    x, y = _photo_positions(camera)
    rgba = cv2.remap(rgba, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    rgba[(x < -0.5) | (x > camera.width - 0.5) | (y < -0.5) | (y > camera.height - 0.5), 3] = 0
    return rgba


def distort(picture: Array, camera: Camera) -> Array:
    """The inverse of `undistort`, for a picture (H, W) or (H, W, C)."""
    if camera.is_pinhole:
        return picture
    x, y = cv2.split(_pinhole_positions(camera))
    return cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
