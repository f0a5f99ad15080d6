"""Joins models, and adds lone photos to them, by tie points that a person placed.

A tie point is seen in just two photos, so it has no depth of its own in either model. It borrows that of the points
around it, which is close enough for bundle adjustment to take over.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.calibration.completion import complete
from scenewright.core.calibration.database import Problem, database_cache
from scenewright.core.calibration.resection import resect
from scenewright.core.calibration.seeding import Posed, Seed, plant, poses_of
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.matches import Pair

_CLICK_RAD, _BORROWED_RAD = 0.003, 0.03  # the error of a click, and that which a borrowed depth causes
_NEIGHBOURS = 3
_WAYS = np.vstack([np.eye(3), -np.eye(3)])


def joined_by_ties(models: list[Reconstruction], problem: Problem, ties: Mapping[Pair, Array]) -> list[Reconstruction]:
    """`ties` holds, for a pair, (N, 4) pixels in its first photo and its second. Models come largest first."""
    models, waiting = list(models), dict(ties)
    while pair := next((pair for pair in waiting if len(set(_homes(models, pair))) == 2), None):
        homes, pixels = _homes(models, pair), waiting.pop(pair).reshape(-1, 2, 2).astype(float)
        side = int(homes[1] < homes[0])
        host, guest = models[homes[side]], models[homes[1 - side]] if homes[1 - side] < len(models) else None
        points, host_pose = _lifted(host, pair[side], pixels[:, side]), host.image(pair[side] + 1).cam_from_world()
        camera_id, knower = problem.groups[pair[1 - side]], guest or host
        camera = knower.camera(camera_id) if knower.exists_camera(camera_id) else problem.camera_of(pair[1 - side])
        if added := _placed(guest, camera, pair[1 - side], pixels[:, 1 - side], points, host_pose):
            plant(merged := pycolmap.Reconstruction(), database_cache(problem), added | poses_of(host), problem.held)
            models[homes[side]] = complete(merged, problem)
            models = [model for model in models if model is not guest]
    return models


def _homes(models: list[Reconstruction], pair: Pair) -> list[int]:
    """The model that holds each photo, or one past the last."""
    return [
        next((number for number, model in enumerate(models) if photo + 1 in model.reg_image_ids()), len(models))
        for photo in pair
    ]


def _lifted(model: Reconstruction, photo: int, pixels: Array) -> Array:
    """Points in the model's frame."""
    image = model.image(photo + 1)
    seen = image.get_observation_points2D()
    if not seen:
        return np.zeros((0, 3))
    depths = (image.cam_from_world() * np.array([model.point3D(each.point3D_id).xyz for each in seen]))[:, 2]
    distances = np.linalg.norm(pixels[:, None] - np.array([each.xy for each in seen]), axis=2)
    borrowed = np.median(depths[np.argsort(distances, axis=1)[:, :_NEIGHBOURS]], axis=1, keepdims=True)
    rays = np.column_stack([image.camera.cam_from_img(pixels), np.ones(len(pixels))])
    points: Array = image.cam_from_world().inverse() * (rays * borrowed)
    return points


def _fitted_pose(flat: Array, points: Array, host_pose: Any) -> Any | None:
    """The points' directions from the host camera are exact and their depths rough, so the two weigh differently."""
    from scipy.optimize import least_squares
    from scipy.spatial.transform import Rotation

    rays, host_centre = unit(np.column_stack([flat, np.ones(len(flat))])), host_pose.inverse().translation

    def pose_of(values: Array) -> Any:
        return pycolmap.Rigid3d(pycolmap.Rotation3d(values[:3]), values[3:])

    def residuals(values: Array) -> Array:
        directions = unit(pose_of(values) * points)
        planes = unit(np.cross(pose_of(values) * host_centre, directions))
        return np.append(np.sum(planes * rays, axis=1) / _CLICK_RAD, (directions - rays) / _BORROWED_RAD)

    starts = [pose for pose in (resect(flat, points, _BORROWED_RAD),) if pose is not None]
    step = 0.05 * np.median(np.linalg.norm(points - host_centre, axis=1))
    starts += [pycolmap.Rigid3d(host_pose.rotation, host_pose.translation + step * way) for way in _WAYS]
    vectors = (np.append(Rotation.from_quat(pose.rotation.quat).as_rotvec(), pose.translation) for pose in starts)
    best = min((least_squares(residuals, start, loss="soft_l1") for start in vectors), key=lambda fit: fit.cost)
    return pose_of(best.x) if np.quantile(np.abs(best.fun[: len(points)]), 0.8) < 3 else None


def _placed(
    guest: Reconstruction | None, camera: Any, photo: int, pixels: Array, points: Array, host_pose: Any
) -> Seed:
    """The photo, and the model that holds it if any, in the frame of `points`. Empty if the ties agree on no pose."""
    pose = _fitted_pose(camera.cam_from_img(pixels), points, host_pose) if len(points) else None
    if pose is None:
        return {}
    if guest is None:
        return {photo: Posed(camera, pose)}
    if not len(own_points := _lifted(guest, photo, pixels)):
        return {}
    own_pose = guest.image(photo + 1).cam_from_world()
    scale = np.median((pose * points)[:, 2] / (own_pose * own_points)[:, 2])
    placed = {}
    for other, (other_camera, other_pose) in poses_of(guest).items():
        relative = other_pose * own_pose.inverse()
        placed[other] = Posed(other_camera, pycolmap.Rigid3d(relative.rotation, scale * relative.translation) * pose)
    return placed
