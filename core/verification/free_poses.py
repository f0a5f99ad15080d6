"""Each photo's pose from its own observations, whatever pose or rig the model gives it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.calibration.resection import resect
from scenewright.core.geometry.poses import unit
from scenewright.core.verification.bundle import Bundle

_LOST_PX = 8
_MAX_LOST = 500
_MIN_POINTS = 6
_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class FreePoses:
    rotations: Array
    centres: Array
    sigmas: Array
    """(N, 2): of rotation in radians, and of position. Zero where too few points leave the model's pose in place."""
    lost: Array
    """The photos whose pose in the model was so far off that they were placed from scratch."""


def skew(vectors: Array) -> Array:
    """The matrices that take the cross product with each vector."""
    matrices: Array = np.cross(np.eye(3), vectors[:, None])
    return matrices


def free_poses(bundle: Bundle) -> FreePoses:
    rays = np.nan_to_num(bundle.through_lenses("cam_ray_from_img", bundle.pixels, 3))
    rotations, centres, lost = _found_again(bundle, rays)
    counts, sigmas = np.bincount(bundle.photo, minlength=len(centres)), np.zeros((len(centres), 2))
    photos = np.flatnonzero(counts >= _MIN_POINTS)
    # Photos with about as many points are solved together, padded to one length.
    photos = photos[np.argsort(counts[photos])]
    batches = np.split(photos, np.flatnonzero(np.diff(np.cumsum(counts[photos]) // 20_000)) + 1) if len(photos) else []
    for batch in batches:
        places = np.arange(counts[batch].max())
        real = places < counts[batch, None]
        rows = np.searchsorted(bundle.photo, batch)[:, None] + places * real
        rotations[batch], centres[batch], sigmas[batch] = _refined(
            rotations[batch], centres[batch], bundle.points[bundle.point[rows]], rays[rows], real
        )
    return FreePoses(rotations, centres, sigmas, lost)


def _found_again(bundle: Bundle, rays: Array) -> tuple[Array, Array, Array]:
    rotations, centres, lost = bundle.rotations.copy(), bundle.centres.copy(), []
    errors, far = np.nan_to_num(bundle.mean_by_photo(bundle.errors)), _LOST_PX * bundle.pixel_scale
    worst = np.argsort(-errors)[:_MAX_LOST]
    for photo in worst[errors[worst] > far].tolist():
        own, points = rays[bundle.rows_of(photo)], bundle.points[bundle.point[bundle.rows_of(photo)]]
        ahead = own[:, 2] > 0.2
        if ahead.sum() >= _MIN_POINTS and (
            pose := resect(own[ahead, :2] / own[ahead, 2:], points[ahead], far / bundle.focals[photo])
        ):
            rotations[photo], centres[photo] = pose.rotation.matrix(), pose.inverse().translation
            lost.append(photo)
    return rotations, centres, np.array(lost, np.int64)


def _refined(rotations: Array, centres: Array, points: Array, rays: Array, real: Array) -> tuple[Array, Array, Array]:
    """Robust Gauss-Newton on the angles between rays and points, (photos, points, 3)."""
    count = len(centres)
    for _ in range(_ROUNDS):
        in_cam = (points - centres[:, None]) @ rotations.transpose(0, 2, 1)
        towards, distances = unit(in_cam), np.linalg.norm(in_cam, axis=2).clip(1e-12)
        errors = np.linalg.norm(towards - rays, axis=2)
        usual = (errors * real).sum(axis=1, keepdims=True) / real.sum(axis=1, keepdims=True)
        weights = real / np.sqrt(1 + (errors / (2 * usual + 1e-12)) ** 2)
        turning = -skew(towards.reshape(-1, 3)).reshape(count, -1, 3, 3)
        moving = (towards[..., None] * towards[..., None, :] - np.eye(3)) / distances[..., None, None]
        jacobian = (np.concatenate([turning, moving], axis=3) * weights[..., None, None]).reshape(count, -1, 6)
        residuals = ((rays - towards) * weights[..., None]).reshape(count, -1, 1)
        normal = jacobian.transpose(0, 2, 1) @ jacobian
        inverse = np.linalg.inv(normal + (1e-12 * normal + 1e-30) * np.eye(6))
        step = (inverse @ (jacobian.transpose(0, 2, 1) @ residuals))[..., 0]
        centres = centres + np.einsum("nji,nj->ni", rotations, step[:, 3:])
        rotations = Rotation.from_rotvec(step[:, :3]).as_matrix() @ rotations
    variance = np.square(residuals).sum(axis=(1, 2)) / (2 * real.sum(axis=1) - 6)
    spread = np.einsum("nii->ni", inverse).reshape(count, 2, 3).sum(axis=2)
    return rotations, centres, np.sqrt(np.abs(spread) * variance[:, None])
