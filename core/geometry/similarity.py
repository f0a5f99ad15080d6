"""Scale, rotation and translation between two frames, from points or from cameras, in spite of wrong ones."""

from dataclasses import dataclass, field
from itertools import combinations
from math import comb

import numpy as np

from scenewright.core.arrays import Array

_GUESSES, _SCORED = 120, 200
_OUTLIER_MEDIANS = 3.5
_MIN_TOLERANCE, _MIN_TOLERANCE_DEG = 0.005, 0.5  # the first is a share of the spread
_THIN = 0.02  # width over length, below which points are a line


class DegenerateFit(ValueError):
    """The message gives the cause, as the rest of a sentence about the points or cameras."""


@dataclass(frozen=True, eq=False)
class Similarity:
    scale: float = 1.0
    rotation: Array = field(default_factory=lambda: np.eye(3))
    translation: Array = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Similarity":
        scale = float(np.cbrt(np.linalg.det(matrix[:, :3])))
        return cls(scale, matrix[:, :3] / scale, matrix[:, 3])

    @classmethod
    def about(cls, pivot: Array, turn: Array, scale: float = 1.0) -> "Similarity":
        """It leaves `pivot` where it is. `turn` is a rotation vector."""
        rotation = rotation_about(turn)
        return cls(scale, rotation, pivot - scale * rotation @ pivot)

    @property
    def matrix(self) -> Array:
        """(3, 4)"""
        return np.column_stack([self.scale * self.rotation, self.translation])

    def apply(self, points: Array) -> Array:
        moved: Array = points @ (self.scale * self.rotation.T) + self.translation
        return moved

    def turn(self, cameras: Array) -> Array:
        """World-to-camera rotations (N, 3, 3), in the new frame."""
        turned: Array = (cameras.reshape(-1, 3) @ self.rotation.T).reshape(cameras.shape)
        return turned

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.scale, self.rotation.T, -self.rotation.T @ self.translation / self.scale)

    def __matmul__(self, first: "Similarity") -> "Similarity":
        return Similarity(self.scale * first.scale, self.rotation @ first.rotation, self.apply(first.translation))


@dataclass(frozen=True, eq=False)
class Fit:
    target_from_source: Similarity
    inliers: Array
    distances: Array
    """Left between each pair, in the target's units."""
    angles_deg: Array
    """Left between each pair of cameras; zeros for points."""


def spread(points: Array) -> float:
    """The standard deviation of points: their RMS distance from their mean."""
    return float(np.sqrt(points.var(axis=0).sum()))


def is_line(points: Array) -> bool:
    variances = np.linalg.eigvalsh(np.cov(points.T, bias=True))
    return bool(variances[1] <= _THIN**2 * variances[2])


def rotation_about(vector: Array) -> Array:
    """By the vector's length, in radians."""
    angle, cross = np.linalg.norm(vector), np.cross(np.eye(3), vector)
    matrix: Array = np.eye(3) + np.sinc(angle / np.pi) * cross + np.sinc(angle / 2 / np.pi) ** 2 / 2 * cross @ cross
    return matrix


def nearest_rotation(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    rotations: Array = left @ right
    return rotations


def angles_between_deg(first: Array, second: Array) -> Array:
    """Of rotation matrices, pair by pair."""
    chords = np.sqrt(np.square(first - second).sum(axis=(-2, -1)) / 8)
    angles: Array = np.degrees(2 * np.arcsin(np.minimum(chords, 1)))
    return angles


def with_rotation_points(centres: Array, rotations: Array) -> Array:
    """(..., 4N, 3): each centre, and a point along each of its camera's axes, as far off as the centres' spread."""
    reach = np.sqrt(centres.var(axis=-2).sum(axis=-1))[..., None, None, None]
    points = np.concatenate([centres[..., None, :], centres[..., None, :] + reach * rotations], axis=-2)
    return points.reshape(*centres.shape[:-2], -1, 3)


def fit_similarity(source: Array, target: Array) -> Similarity:
    """Least squares over points (N, 3)."""
    scale, rotation, translation = _fit(source, target)
    return Similarity(float(scale), rotation, translation)


def robust_similarity(
    source: Array,
    target: Array,
    rotations: tuple[Array, Array] | None = None,
    *,
    tolerance: float | None = None,
    trusted: Array | None = None,
    allow_line: bool = False,
) -> Fit:
    """Fit points (N, 3), of which nearly half may be wrong. Raises `DegenerateFit` if they do not fix a frame.

    With the world-to-camera `rotations` in both frames, the points are camera centres and get rotation points: then
    two cameras, or a straight path, are enough. No pair that is `trusted`, or within `tolerance`, is an outlier.
    """
    count, needed = len(source), 2 if rotations else 3
    if count < needed:
        raise DegenerateFit(f"are too few: {count}, where {needed} are needed")
    if not all(np.isfinite(each).all() for each in (source, target, *(rotations or ()))):
        raise DegenerateFit("hold numbers that are not finite")
    pairs, rank = _Pairs(source, target, rotations), _median_rank(count, needed)
    # A median of few residuals is too small, since the fit has bent to them (Rousseeuw and Leroy).
    widening = _OUTLIER_MEDIANS * (1 + 5 / max(count - needed, 1))
    similarity, inliers = pairs.best_guess(needed), np.zeros(count, bool)
    for _ in range(4):
        distances, angles = pairs.residuals(similarity)
        usual, usual_deg = np.partition(distances, rank)[rank], np.partition(angles, rank)[rank]
        floor = _MIN_TOLERANCE * _robust_spread(target) if tolerance is None else tolerance
        agree = (distances <= max(widening * usual, floor)) & (angles <= max(widening * usual_deg, _MIN_TOLERANCE_DEG))
        agree |= False if trusted is None else trusted
        if np.array_equal(agree, inliers) or not agree.any():
            break
        inliers = agree
        _check_shape(source[inliers], target[inliers], allow_line or bool(rotations))
        similarity = fit_similarity(*pairs.points(inliers))
    return Fit(similarity, inliers, *pairs.residuals(similarity))


@dataclass(frozen=True, eq=False)
class _Pairs:
    source: Array
    target: Array
    rotations: tuple[Array, Array] | None

    def points(self, rows: Array) -> tuple[Array, Array]:
        if not self.rotations:
            return self.source[rows], self.target[rows]
        return (
            with_rotation_points(self.source[rows], self.rotations[0][rows]),
            with_rotation_points(self.target[rows], self.rotations[1][rows]),
        )

    def residuals(self, similarity: Similarity) -> tuple[Array, Array]:
        distances = np.linalg.norm(similarity.apply(self.source) - self.target, axis=1)
        if not self.rotations:
            return distances, np.zeros(len(distances))
        return distances, angles_between_deg(similarity.turn(self.rotations[0]), self.rotations[1])

    def best_guess(self, size: int) -> Similarity:
        """Of the fits to a few pairs each, the one with the least median error."""
        count, random = len(self.source), np.random.default_rng(0)
        few = comb(count, size) <= _GUESSES
        samples = np.array([*combinations(range(count), size)]) if few else random.integers(0, count, (_GUESSES, size))
        scales, turns, shifts = _fit(*self.points(samples))
        rows = random.choice(count, min(count, _SCORED), replace=False)
        moved = self.source[rows] @ (scales[:, None, None] * turns.mT) + shifts[:, None]
        errors = np.square(moved - self.target[rows]).sum(axis=2)
        if self.rotations:
            own_turns = self.rotations[1][rows].mT @ self.rotations[0][rows]
            errors += _robust_spread(self.target) ** 2 * (1.5 - turns.reshape(-1, 9) @ own_turns.reshape(-1, 9).T / 2)
        medians = np.sort(errors, axis=1)[:, _median_rank(len(rows), size)]
        best = np.where(scales > 0, medians, np.inf).argmin()
        return Similarity(float(scales[best]), turns[best], shifts[best])


def _fit(source: Array, target: Array) -> tuple[Array, Array, Array]:
    """Umeyama's solution, for any number of sets (..., N, 3) at once."""
    source_mean, target_mean = source.mean(axis=-2, keepdims=True), target.mean(axis=-2, keepdims=True)
    covariance = (target - target_mean).mT @ (source - source_mean)
    rotation = nearest_rotation(covariance)
    scale = (rotation * covariance).sum(axis=(-2, -1)) / np.square(source - source_mean).sum(axis=(-2, -1)).clip(1e-200)
    return scale, rotation, (target_mean - scale[..., None, None] * source_mean @ rotation.mT)[..., 0, :]


def _median_rank(count: int, needed: int) -> int:
    """Three points can fit closely by chance, so theirs must lie beyond them. Two cameras cannot."""
    return min(count - 1, count // 2 + needed - 2)


def _robust_spread(points: Array) -> float:
    sample = points[:: 1 + len(points) // _SCORED]
    return float(np.median(np.linalg.norm(sample - np.median(sample, axis=0), axis=1)))


def _check_shape(source: Array, target: Array, allow_line: bool) -> None:
    for points in source, target:
        if spread(points) <= 1e-10 * np.abs(points).max():
            raise DegenerateFit("are all at one spot, which leaves the scale open")
        if not allow_line and is_line(points):
            raise DegenerateFit("lie on a line, which leaves the turn about it open")
