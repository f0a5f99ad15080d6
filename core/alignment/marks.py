"""Places the points that people mark in photos."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.camera import View

Marks = Mapping[str, tuple[float, float]]
"""A point's pixel in each photo, by photo name."""

_MIN_ANGLE = np.radians(1.0)
_MAX_MISS = np.radians(1.0)
_MAX_PAIRED = 12


@dataclass(frozen=True, eq=False)
class Placed:
    position: Array
    error_px: float
    """RMS, over the marks that agree."""
    strays: tuple[str, ...]
    """Photos whose marks do not."""


def place_point(views: Mapping[str, View], marks: Marks) -> Placed | None:
    """None unless two marks, and most of them, meet at a usable angle."""
    seen = [views[name] for name in marks if name in views]
    if len(seen) < 2:
        return None
    origins, rays = np.array([view.centre for view in seen]), np.array([_ray(view, marks[view.name]) for view in seen])

    def misses(rows: list[int] | Array) -> tuple[Array, Array]:
        across = np.eye(3) - rays[rows, :, None] * rays[rows, None, :]
        shift = (across @ (origins[rows] - origins[0])[..., None]).sum(axis=0)[:, 0]
        point = origins[0] + np.linalg.lstsq(across.sum(axis=0), shift)[0]
        return point, np.linalg.norm(unit(point - origins) - rays, axis=1)

    guesses = (misses(list(pair))[1] for pair in combinations(range(min(len(seen), _MAX_PAIRED)), 2))
    agree = min(guesses, key=lambda each: np.minimum(each, _MAX_MISS).sum()) < _MAX_MISS
    if agree.sum() <= len(seen) / 2 or (rays[agree] @ rays[agree].T).min() > np.cos(_MIN_ANGLE):
        return None
    point, angles = misses(np.flatnonzero(agree))
    errors_px = angles * [view.camera.fx for view in seen]
    strays = tuple(view.name for view, agrees in zip(seen, agree, strict=True) if not agrees)
    return Placed(point, float(np.sqrt(np.square(errors_px[agree]).mean())), strays)


def pixel_of(view: View, point: Array) -> Array | None:
    """Where a photo shows a point, lens distortion included, if it does."""
    if not view.contains(*view.project(point[None]))[0]:
        return None
    project = cv2.fisheye.projectPoints if view.camera.fisheye else cv2.projectPoints
    pixels = project(view.to_cam(point[None])[None], np.zeros(3), np.zeros(3), view.camera.matrix, _lens(view))[0]
    return np.asarray(pixels).ravel()


def _ray(view: View, pixel: tuple[float, float]) -> Array:
    undistort = cv2.fisheye.undistortPoints if view.camera.fisheye else cv2.undistortPoints
    flat = undistort(np.array([[pixel]], float), view.camera.matrix, _lens(view)).ravel()
    return unit(np.append(flat, 1) @ view.rotation)


def _lens(view: View) -> Array:
    return np.array([*view.camera.distortion, *[0.0] * 8])[: 4 if view.camera.fisheye else 8]
