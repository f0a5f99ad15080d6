"""Bundle adjustment with priors on position (GPS), on which way is up, and on the lens.

COLMAP's has position priors only, and first fits the model to them, which fails on a straight flight line.
Points are eliminated a chunk at a time, so memory follows the cameras and not the sightings.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.progress import Reporter
from scenewright.core.rendering.lens import slopes_of
from scenewright.core.survey.block import Block
from scenewright.core.survey.projecting import SHIFT, TERMS, linearise

ROUGH, FINE = (16.0, 8.0, 4.0, 2.0, 1.0, 0.0), (3.0, 1.5, 0.0, 0.0, 0.0)
"""For each iteration, the least error in pixels that the loss still takes seriously."""
FINAL = (*FINE, *[0.0] * 10)
"""In a flight that looks straight down, the lens and the heights settle slowly."""

MIN_SIGHTINGS = 12
_CHUNK = 15_000
_REFERENCE_PX = 1500  # errors in larger photos are larger in pixels
_MAX_ERROR_PX, _MIN_ANGLE_DEG = 3.0, 1.5
_MIN_NOISE_PX, _NOISE_PER_MEDIAN = 0.1, 1.2
_UP_DEVIATION, _UP_READINGS = math.radians(2), 3  # a gimbal errs alike in all frames, so they count as only a few
_GPS_FLOOR = np.array([0.5, 0.5, 0.2])  # of the receiver's nominal deviation
_NO_ALTITUDE_M = 30.0
_DAMPING = 1e-9


def adjust(block: Block, frames: list[int], scales_px: Sequence[float], reporter: Reporter) -> None:
    """Move these frames and the points that they see, then drop the sightings that do not fit.

    Other frames that see those points hold still. If there are none, the lenses are refined too.
    """
    rows = block.rows_tied_to(frames)
    rows = rows[np.argsort(block.sightings["track"][rows], kind="stable")]
    tracks = block.sightings["track"][rows]
    cuts = np.searchsorted(tracks, tracks[_CHUNK::_CHUNK])
    chunks = [_Chunk(block, part) for part in np.split(rows, cuts) if len(part)]
    pixel = max(1.0, float(block.lenses["size"].max()) / _REFERENCE_PX)
    free = (np.array(frames, int)[:, None] * 6 + np.arange(6)).ravel()
    if len(frames) == len(block.placed):
        lenses = np.flatnonzero(block.lenses["terms"][:, 0])
        free = np.append(free, 6 * len(block.frames) + lenses[:, None] * 9 + np.arange(9))
    scale_px = scales_px[0] * pixel
    for done, least_px in enumerate(scales_px if chunks else ()):
        reporter.progress("Adjusting", done / len(scales_px), f"{len(frames):,} frames")
        errors = np.concatenate([chunk.settle(scale_px, 1 if done else 3) for chunk in chunks])
        noise_px = max(_NOISE_PER_MEDIAN * float(np.median(errors)), _MIN_NOISE_PX)
        scale_px = max(least_px * pixel, 2.5 * noise_px)
        hessian, gradient = _priors(block, frames)
        for chunk in chunks:
            own_hessian, own_gradient = chunk.reduced(scale_px)
            hessian, gradient = hessian + own_hessian / noise_px**2, gradient + own_gradient / noise_px**2
        step = np.zeros(len(gradient))
        step[free] = _solve(hessian[free][:, free], -gradient[free])
        poses, terms = step[: 6 * len(block.frames)].reshape(-1, 6), step[6 * len(block.frames) :].reshape(-1, 9)
        block.frames["rotation"] = Rotation.from_rotvec(poses[:, :3]).as_matrix() @ block.frames["rotation"]
        block.frames["centre"] += poses[:, 3:]
        block.lenses["terms"] += terms
    keep = np.ones(len(block.sightings), bool)
    for chunk in chunks:
        errors = chunk.settle(scale_px, 2)
        block.sightings["point"][chunk.rows], block.sightings["error"][chunk.rows] = chunk.points[chunk.track], errors
        keep[chunk.rows] = chunk.well_seen(errors < _MAX_ERROR_PX * pixel)
    seen_by = block.sightings["frame"]
    block.frames["placed"] &= np.bincount(seen_by[keep], minlength=len(block.frames)) >= MIN_SIGHTINGS
    block.sightings = block.sightings[keep & block.frames["placed"][seen_by]]


class _Chunk:
    """Whole tracks, with their sightings side by side."""

    def __init__(self, block: Block, rows: Array) -> None:
        self._block, self.rows, sightings = block, rows, block.sightings[rows]
        self._frame, self._pixels = sightings["frame"].copy(), sightings["pixel"].copy()
        self._lens = block.frames["lens"][self._frame]
        _, self._starts, self.track = np.unique(sightings["track"], return_index=True, return_inverse=True)
        self._weights = np.ones(len(rows))
        rays = np.ones((len(rows), 3))
        for lens, first in zip(*np.unique(self._lens, return_index=True), strict=True):
            rays[self._lens == lens, :2] = slopes_of(block.camera(self._frame[first]), self._pixels[self._lens == lens])
        rays = unit(np.einsum("nij,ni->nj", block.frames["rotation"][self._frame], rays))
        across = np.eye(3) - rays[:, :, None] * rays[:, None]
        self.points = self._per_point(across, across @ block.frames["centre"][self._frame, :, None])

    def settle(self, scale_px: float, steps: int) -> Array:
        """Fit the points to the cameras as they are now, and return the errors in pixels."""
        residuals, jacobians = self._linearised()
        for _ in range(steps):
            weighted = jacobians[..., SHIFT].mT * self._weights[:, None, None]
            self.points += self._per_point(weighted @ jacobians[..., SHIFT], weighted @ residuals[..., None])
            residuals, jacobians = self._linearised()
            self._weigh(residuals, scale_px)
        return np.asarray(np.hypot(*residuals.T))

    def reduced(self, scale_px: float) -> tuple[Any, Array]:
        """Its share of the normal equations of all poses and then all lenses, with the points eliminated."""
        residuals, jacobians = self._linearised()
        self._weigh(residuals, scale_px)
        residuals *= np.sqrt(self._weights)[:, None]
        jacobians *= np.sqrt(self._weights)[:, None, None]
        by_point = jacobians[..., SHIFT]
        whitening = np.linalg.inv(np.linalg.cholesky(self._damped_sums(by_point.mT @ by_point))).mT
        points = _blocks(by_point @ whitening[self.track], self.track, len(self.points))
        poses = _blocks(jacobians[..., :6], self._frame, len(self._block.frames))
        lenses = _blocks(jacobians[..., TERMS], self._lens, len(self._block.lenses))
        left = residuals.ravel() - points @ (points.T @ residuals.ravel())
        poses_t, lenses_t = poses.T, lenses.T
        pose_links, lens_links = poses_t @ points, lenses_t @ points
        mixed = poses_t @ lenses - pose_links @ lens_links.T
        parts = [
            [poses_t @ poses - pose_links @ pose_links.T, mixed],
            [mixed.T, lenses_t @ lenses - lens_links @ lens_links.T],
        ]
        return sparse.block_array(parts, format="csr"), np.append(poses_t @ left, lenses_t @ left)

    def well_seen(self, fitting: Array) -> Array:
        """Those of the fitting sightings whose rays meet at a usable angle."""
        rays = unit(self.points[self.track] - self._block.frames["centre"][self._frame]) * fitting[:, None]
        counts = np.add.reduceat(fitting.astype(int), self._starts)
        agreement = np.linalg.norm(np.add.reduceat(rays, self._starts), axis=1) / np.maximum(counts, 1)
        return np.asarray(fitting & (agreement < math.cos(math.radians(_MIN_ANGLE_DEG / 2)))[self.track])

    def _linearised(self) -> tuple[Array, Array]:
        frames = self._block.frames
        rotations = frames["rotation"][self._frame]
        in_cam = np.einsum("nij,nj->ni", rotations, self.points[self.track] - frames["centre"][self._frame])
        pixels, jacobians = np.empty((len(in_cam), 2)), np.empty((len(in_cam), 2, 15))
        linearise(in_cam, rotations, self._block.lenses["terms"][self._lens], pixels, jacobians)
        lost = (in_cam[:, 2] <= 0) | (np.abs(pixels - self._pixels).max(axis=1) > 1e3)
        pixels[lost], jacobians[lost] = self._pixels[lost] + 1e3, 0
        return pixels - self._pixels, jacobians

    def _weigh(self, residuals: Array, scale_px: float) -> None:
        self._weights = 1 / (1 + np.square(residuals).sum(axis=1) / scale_px**2)  # Cauchy's loss

    def _damped_sums(self, matrices: Array) -> Array:
        sums = np.add.reduceat(matrices, self._starts)
        return np.asarray(sums + (1e-8 * np.trace(sums, axis1=1, axis2=2) + 1e-20)[:, None, None] * np.eye(3))

    def _per_point(self, matrices: Array, sides: Array) -> Array:
        return np.linalg.solve(self._damped_sums(matrices), np.add.reduceat(sides, self._starts))[..., 0]


def _blocks(values: Array, columns: Array, count: int) -> Any:
    """A matrix with one block in each row of blocks."""
    shape = len(values) * values.shape[1], count * values.shape[2]
    return sparse.bsr_array((np.ascontiguousarray(values), columns, np.arange(len(values) + 1)), shape)


def _priors(block: Block, frames: list[int]) -> tuple[Any, Array]:
    own, count = block.frames[frames], len(block.frames)
    hessians, gradients = np.zeros((count, 6, 6)), np.zeros((count, 6))
    ups, weight = own["rotation"][:, :, 2], _UP_READINGS / len(frames) / _UP_DEVIATION**2
    hessians[frames, :3, :3] = weight * (np.eye(3) - ups[:, :, None] * ups[:, None])
    gradients[frames, :3] = -weight * np.cross(ups, own["up"])
    errors = own["centre"] - own["gps"]
    if block.on_earth and block.datum and (known := np.isfinite(errors[:, 0])).any():
        # The receiver's noise is read off its errors. Barometric heights are often much better than its positions.
        deviations = np.maximum(1.4826 * np.median(np.abs(errors[known]), axis=0), _GPS_FLOOR * block.datum.deviation_m)
        deviations[:2], deviations[2] = (
            deviations[:2].mean(),
            deviations[2] if block.datum.has_altitudes else _NO_ALTITUDE_M,
        )
        errors[~known] = 0
        weights = known[:, None] / deviations**2 / (1 + np.square(errors / deviations / 5).sum(axis=1, keepdims=True))
        hessians[frames, 3:, 3:], gradients[frames, 3:] = weights[:, None] * np.eye(3), weights * errors
    lens_weights = 1 / np.maximum(block.lenses["deviation"], 1e-9).ravel() ** 2
    hessian = sparse.block_diag([_blocks(hessians, np.arange(count), count), sparse.diags_array(lens_weights)], "csr")
    return hessian, np.append(gradients, lens_weights * (block.lenses["terms"] - block.lenses["prior"]).ravel())


def _solve(hessian: Any, side: Array) -> Array:
    """The damping only settles what nothing else does, such as place and scale without GPS."""
    scales = sparse.diags_array(1 / np.sqrt(hessian.diagonal().clip(1e-9)))
    balanced = (scales @ hessian @ scales + _DAMPING * sparse.eye_array(len(side))).tocsc()
    factors = splu(balanced, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return np.asarray(scales @ factors.solve(scales @ side))
