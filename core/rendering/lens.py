"""Splats are drawn through pinholes. This maps pictures between a real lens and a pinhole that covers it."""

from functools import lru_cache

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera

_MAX_SLOPE = 2.5  # 68 degrees to each side and 74 in the corners; a pinhole wastes its pixels beyond that
_MAX_GROWTH = 2.0  # in pixels
_FISHEYE_ANGLES = np.radians(np.linspace(0, 89, 4000))
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-6)


def _coefficients(camera: Camera) -> Array:
    return np.pad(np.array(camera.distortion, float), (0, (4 if camera.fisheye else 8) - len(camera.distortion)))


def _opencv_matrix(camera: Camera) -> Array:
    matrix: Array = camera.matrix - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    return matrix


def slopes_of(camera: Camera, pixels: Array) -> Array:
    """(x/z, y/z) of the rays that the lens sends to `pixels` (N, 2)."""
    if camera.fisheye:
        return _fisheye_slopes(camera, pixels)
    arguments = pixels.astype(float).reshape(-1, 1, 2), camera.matrix, _coefficients(camera)
    return cv2.undistortPoints(*arguments, criteria=_CRITERIA).reshape(-1, 2)


def _fisheye_slopes(camera: Camera, pixels: Array) -> Array:
    """Rays stop at 89 degrees. OpenCV's inverse sends those past a right angle to the opposite side."""
    radii = _FISHEYE_ANGLES * np.polynomial.polynomial.polyval(_FISHEYE_ANGLES**2, [1, *camera.distortion])
    flat = (pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    radius = np.linalg.norm(flat, axis=1, keepdims=True)
    angle = np.interp(radius, np.maximum.accumulate(radii), _FISHEYE_ANGLES)
    slopes: Array = flat * np.tan(angle) / np.maximum(radius, 1e-12)
    return slopes


def _pixel_centres(width: int, height: int) -> Array:
    return np.mgrid[:height, :width][::-1].reshape(2, -1).T + 0.5


@lru_cache(maxsize=4096)
def pinhole_for(camera: Camera) -> Camera:
    """A pinhole that sees all that `camera` sees, up to `_MAX_SLOPE`, at about the same sharpness."""
    if camera.is_pinhole:
        return camera
    grid = (_pixel_centres(33, 33) - 0.5) / 32 * (camera.width, camera.height)
    slopes = slopes_of(camera, grid).clip(-_MAX_SLOPE, _MAX_SLOPE)
    low, span = slopes.min(axis=0), np.ptp(slopes, axis=0)
    focal = np.array([camera.fx, camera.fy])
    focal *= min(1, np.sqrt(_MAX_GROWTH * camera.width * camera.height / np.prod(span * focal)))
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
    rgba = _with_alpha(photo)
    if camera.is_pinhole:
        return rgba
    x, y = _photo_positions(camera)
    rgba = cv2.remap(rgba, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    rgba[(x < -0.5) | (x > camera.width - 0.5) | (y < -0.5) | (y > camera.height - 0.5), 3] = 0
    return rgba


def within_reach(photo: Array, camera: Camera) -> Array:
    """The photo as RGBA, transparent where the lens sees past its pinhole, so that no render is judged there."""
    pinhole, rgba = pinhole_for(camera), _with_alpha(photo).copy()
    rgba[distort(np.ones((pinhole.height, pinhole.width), np.uint8), camera) == 0, 3] = 0
    return rgba


def _with_alpha(photo: Array) -> Array:
    return photo if photo.shape[2] == 4 else cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)


def distort(picture: Array, camera: Camera) -> Array:
    """The inverse of `undistort`, for a picture (H, W) or (H, W, C). Zero where the lens sees past the pinhole."""
    if camera.is_pinhole:
        return picture
    x, y = cv2.split(_pinhole_positions(camera))
    distorted = cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    distorted[(x < -1) | (x > picture.shape[1]) | (y < -1) | (y > picture.shape[0])] = 0
    return distorted
