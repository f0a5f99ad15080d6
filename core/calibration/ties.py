"""Joins models, and adds lone photos to them, by tie points that a person placed.

A tie point is seen in just two photos, so it has no depth of its own in either model. It borrows that of the points
around it, which is close enough for bundle adjustment to take over.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.calibration.refinement import complete
from scenewright.core.calibration.resection import resect
from scenewright.core.calibration.seeding import Posed, Seed, plant, poses_of
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.scene.matches import Pair

_TOLERANCE_RAD = 0.03
_NEIGHBOURS = 3


def joined_by_ties(models: list[Reconstruction], cache: Any, ties: Mapping[Pair, Array]) -> list[Reconstruction]:
    """`ties` holds, for a pair, (N, 4) pixels in its first photo and its second. Models come largest first."""
    models, waiting = list(models), dict(ties)
    while pair := next((pair for pair in waiting if len(set(_homes(models, pair))) == 2), None):
        homes, pixels = _homes(models, pair), waiting.pop(pair).reshape(-1, 2, 2).astype(float)
        side = int(homes[1] < homes[0])
        host, guest = models[homes[side]], models[homes[1 - side]] if homes[1 - side] < len(models) else None
        points = _lifted(host, pair[side], pixels[:, side])
        if added := _placed(guest, cache, pair[1 - side], pixels[:, 1 - side], points):
            models[homes[side]] = merged = pycolmap.Reconstruction()
            plant(merged, cache, added | poses_of(host))
            complete(merged, cache, principal_point=False)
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


def _placed(guest: Reconstruction | None, cache: Any, photo: int, pixels: Array, points: Array) -> Seed:
    """The photo, and the model that holds it if any, in the frame of `points`. Empty if the ties agree on no pose."""
    camera = guest.image(photo + 1).camera if guest else cache.camera(cache.image(photo + 1).camera_id)
    pose = resect(camera.cam_from_img(pixels), points, _TOLERANCE_RAD) if len(points) else None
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
