"""What to ask of the two photos that a model starts from. The mapper tries every pair before it settles for less."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.database import Problem
from scenewright.core.geometry.poses import unit

_AHEAD = 0.2  # of the longer side, from the middle of the picture
_PAIRS, _MATCHES = 100, 15
_QUARTER_TURN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])


def moves_forward(problem: Problem) -> bool:
    """In most pairs, each camera is near the middle of the other's picture."""
    if not problem.graph.matches:
        return False
    left, _, right = np.linalg.svd([matches.fundamental for matches in problem.graph.matches.values()])
    epipoles = np.stack([right[:, 2], left[:, :, 2]], axis=1)
    sizes = np.array([(photo.width, photo.height) for photo in problem.photos])[np.array(list(problem.graph.matches))]
    off_centre = np.linalg.norm(epipoles[..., :2] - sizes / 2 * epipoles[..., 2:], axis=2)
    return bool((off_centre < _AHEAD * sizes.max(axis=2) * np.abs(epipoles[..., 2])).all(axis=1).mean() > 0.5)


def wide_parallax_deg(problem: Problem) -> float:
    """What the widest tenth of the pairs have, by the first guess at their lenses."""
    pairs = [pair for pair, matches in problem.graph.matches.items() if matches.verified and matches.fundamental.any()]
    if not (pairs := pairs[:: 1 + len(pairs) // _PAIRS]):
        return 180.0
    lenses = np.array([[problem.camera_of(photo).calibration_matrix() for photo in pair] for pair in pairs])
    fundamentals = np.array([problem.graph.matches[pair].fundamental for pair in pairs])
    left, _, right = np.linalg.svd(lenses[:, 1].mT @ fundamentals @ lenses[:, 0])
    pixels = np.array([_some_matches(problem, pair) for pair in pairs])
    rays = unit(np.insert(pixels, 2, 1, axis=-1) @ np.linalg.inv(lenses).mT)
    turns = np.array([left @ quarter @ right for quarter in (_QUARTER_TURN, _QUARTER_TURN.T)])
    turns *= np.linalg.det(turns)[..., None, None]
    # Of the two rotations that an essential matrix allows, the false one is half a turn off.
    cosines = np.median(np.sum(rays[:, 0] @ turns.mT * rays[:, 1], axis=-1), axis=-1).max(axis=0)
    return float(np.degrees(np.arccos(np.quantile(cosines, 0.1).clip(-1, 1))))


def _some_matches(problem: Problem, pair: tuple[int, int]) -> list[Array]:
    inliers = problem.graph.matches[pair].inliers
    inliers = inliers[np.linspace(0, len(inliers) - 1, _MATCHES).astype(int)]
    return [problem.graph.keypoints[photo].pixels[own] for photo, own in zip(pair, inliers.T, strict=True)]
