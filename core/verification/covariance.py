"""The covariance of poses and intrinsics, as a free network.

COLMAP's own holds two cameras fixed, so its figures depend on which two, and it omits correlations with poses.
"""

import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from scenewright.core.arrays import Array
from scenewright.core.verification.bundle import Bundle
from scenewright.core.verification.free_poses import skew

_STEP = 1e-6
_OUTLIER = 4  # times the median error


@dataclass(frozen=True, eq=False)
class Covariance:
    poses: Array
    """(N, 2): the standard deviations of each rotation, in radians, and of each centre."""
    lenses: list[Array]
    """For each camera, the covariance of its free parameters."""


def estimate_covariance(bundle: Bundle, free: list[list[int]]) -> Covariance:
    """`free` lists, for each camera, the parameters that were estimated."""
    count = len(bundle.names)
    starts = 6 * count + np.cumsum([0, *map(len, free)])
    usable = bundle.errors <= _OUTLIER * np.median(bundle.errors) + 1e-9
    reduced = _reduced_normal_matrix(bundle, free, starts, usable)
    scale = 1 / np.sqrt(np.maximum(np.diag(reduced), 1e-12))

    gauge = np.zeros((len(reduced), 7))
    motions, centres = gauge[: 6 * count].reshape(count, 6, 7), bundle.centres - bundle.centres.mean(axis=0)
    motions[:, :3, :3], motions[:, 3:, :3] = np.eye(3), -skew(centres)
    motions[:, 3:, 3:6], motions[:, 3:, 6] = np.eye(3), centres
    datum = gauge.copy()
    datum[: 6 * count].reshape(count, 6, 7)[:, :3] *= np.median(bundle.depths) ** 2
    held = np.linalg.qr(datum * scale[:, None])[0]
    inverse = np.linalg.inv(reduced * np.outer(scale, scale) + held @ held.T + 1e-11 * np.eye(len(scale)))
    inverse *= np.outer(scale, scale)
    to_gauge = np.linalg.pinv(datum.T @ gauge) @ datum.T
    for _ in range(2):
        inverse = (inverse - gauge @ (to_gauge @ inverse)).T

    redundancy = max(2 * usable.sum() - 3 * len(bundle.points) - len(scale) + 7, 1)
    inverse *= np.square(bundle.errors[usable]).sum() / redundancy
    poses = np.sqrt(np.abs(np.diag(inverse)[: 6 * count]).reshape(count, 2, 3).sum(axis=2))
    return Covariance(poses, [inverse[a:b, a:b].copy() for a, b in pairwise(starts)])


def _reduced_normal_matrix(bundle: Bundle, free: list[list[int]], starts: Array, usable: Array) -> Array:
    """With the points eliminated."""
    steps = _STEP * np.linalg.norm(bundle.in_cam, axis=1, keepdims=True)
    projected = bundle.residuals + bundle.pixels
    moved = [bundle.through_lenses("img_from_cam", bundle.in_cam + steps * axis, 2) for axis in np.eye(3)]
    by_point = np.stack([(each - projected) / steps for each in moved], axis=2) @ bundle.rotations[bundle.photo]
    by_lens = np.zeros((len(steps), 2, max(map(len, free))))
    for camera, rows, parameters in zip(bundle.cameras, bundle.rows_by_camera, free, strict=True):
        for column, parameter in enumerate(parameters):
            nudged = copy.copy(camera)
            nudged.params = camera.params + _STEP * np.eye(len(camera.params))[parameter]
            by_lens[rows, :, column] = (nudged.img_from_cam(bundle.in_cam[rows]) - projected[rows]) / _STEP
    by_point, by_lens = (np.nan_to_num(each) * usable[:, None, None] for each in (by_point, by_lens))

    lens_columns = np.minimum(
        starts[bundle.camera_of[bundle.photo], None] + np.arange(by_lens.shape[2]), starts[-1] - 1
    )
    cameras = _matrix(
        np.concatenate([by_point @ skew(bundle.offsets), -by_point, by_lens], axis=2),
        np.hstack([6 * bundle.photo[:, None] + np.arange(6), lens_columns]),
        starts[-1],
    )
    blocks = np.zeros((len(bundle.points), 3, 3))
    np.add.at(blocks, bundle.point, by_point.transpose(0, 2, 1) @ by_point)
    blocks += (1e-10 * np.einsum("nii->n", blocks) + 1e-30)[:, None, None] * np.eye(3)
    whitened = by_point @ np.linalg.inv(np.linalg.cholesky(blocks)).transpose(0, 2, 1)[bundle.point]
    coupling = cameras.T @ _matrix(whitened, 3 * bundle.point[:, None] + np.arange(3), 3 * len(bundle.points))
    reduced: Array = (cameras.T @ cameras - coupling @ coupling.T).toarray()
    return reduced


def _matrix(values: Array, columns: Array, width: int) -> sparse.csr_array:
    """Two rows for each observation, from `values` (M, 2, K) at `columns` (M, K)."""
    starts = np.arange(2 * len(values) + 1) * values.shape[2]
    return sparse.csr_array((values.ravel(), columns.repeat(2, axis=0).ravel(), starts), (2 * len(values), width))
