"""Rigid poses as 4x4 matrices."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import nearest_rotation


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


def interpolate(start: Array, end: Array, share: float) -> Array:
    """The pose `share` of the way between two, along a straight line and the shortest turn."""
    centres = [-pose[:3, :3].T @ pose[:3, 3] for pose in (start, end)]
    rotation = nearest_rotation((1 - share) * start[:3, :3] + share * end[:3, :3])
    return pose_at((1 - share) * centres[0] + share * centres[1], rotation)


def face_one_way(directions: Array) -> bool:
    """Whether cameras' axes (N, 3) are within about 8° of their mean. They then cannot tell focal length from depth."""
    return bool(np.linalg.norm(np.mean(directions, axis=0)) > np.cos(np.radians(8)))
