"""Rigid poses as 4x4 matrices."""

import numpy as np

from scenewright.core.arrays import Array


def unit(vectors: Array) -> Array:
    normalised: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return normalised


def pose_at(centre: Array, rotation: Array) -> Array:
    """`cam_from_world` of a camera at `centre` whose axes are the rows of `rotation`."""
    pose = np.eye(4)
    pose[:3, :3] = rotation
    pose[:3, 3] = -rotation @ centre
    return pose


def look_at(centre: Array, target: Array, up: Array) -> Array:
    """`cam_from_world` of a level camera at `centre` that faces `target`."""
    forward = unit(target - centre)
    right = np.cross(forward, up)
    if np.linalg.norm(right) < 1e-9:  # straight up or down: any heading will do
        right = np.cross(forward, np.eye(3)[np.argmin(np.abs(forward))])
    right = unit(right)
    return pose_at(centre, np.stack([right, np.cross(forward, right), forward]))
