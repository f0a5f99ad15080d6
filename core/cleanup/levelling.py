"""Finds which way is up, from the ground or from three points on something level."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.cleanup.steps import Level
from scenewright.core.errors import InputError
from scenewright.core.geometry.poses import unit
from scenewright.core.geometry.similarity import is_line
from scenewright.core.scene.camera_path import vector
from scenewright.core.scene.framing import bounding_sphere
from scenewright.core.scene.splat_scene import SplatScene

_SAMPLED, _GUESSES = 4000, 4000
_MAX_TILT_DEG = 40
_THICKNESS = 0.01  # of the scene's radius
_MIN_ON_GROUND, _MAX_BELOW = 0.05, 0.2


def level_by_points(points: Array, above: Array) -> Level:
    """Square to the plane through `points`, and on the side of the point `above`."""
    if is_line(points):
        raise InputError("the points lie on a line; pick three that are spread over something level")
    normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    return Level(vector(normal if normal @ (above - points.mean(axis=0)) > 0 else -normal))


def level_by_ground(scene: SplatScene) -> Level:
    """By the plane that holds the most splats, of those that are roughly level and have little beneath them."""
    random, (centre, radius) = np.random.default_rng(0), bounding_sphere(scene.splats.positions)
    points = scene.splats.positions[random.integers(len(scene.splats), size=_SAMPLED)] - centre
    points = points[np.linalg.norm(points, axis=1) < 2 * radius]
    first, second, third = points[random.integers(len(points), size=(3, _GUESSES))]
    normals = unit(np.cross(second - first, third - first))
    rises = normals @ unit(scene.up)
    roughly_level = np.abs(rises) > np.cos(np.radians(_MAX_TILT_DEG))
    normals, first = (normals * np.sign(rises)[:, None])[roughly_level], first[roughly_level]
    heights = (normals @ points.T - (normals * first).sum(axis=1, keepdims=True)).astype(np.float32) / radius
    shares = (np.abs(heights) < _THICKNESS).mean(axis=1) * ((heights < -3 * _THICKNESS).mean(axis=1) < _MAX_BELOW)
    if shares.max(initial=0) < _MIN_ON_GROUND:
        raise InputError(f"found no flat ground within {_MAX_TILT_DEG} degrees of level; give the up direction instead")
    up, ground = normals[shares.argmax()], points[np.abs(heights[shares.argmax()]) < _THICKNESS]
    for _ in range(3):
        up = np.array(level_by_points(ground, ground.mean(axis=0) + up).up)
        ground = points[np.abs((points - ground.mean(axis=0)) @ up) < _THICKNESS * radius]
    return Level(vector(up))
