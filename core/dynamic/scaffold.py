"""Turns tracks into nodes that move as rigidly as their tracks allow, which carries those that were lost."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.scene.motion import BOUND_NODES

NEIGHBOURS = 8
_REACH = 3.0  # node spacings
_ROUNDS = 6
_STIFFNESS, _INERTIA, _TURN_INERTIA = 0.35, 0.01, 0.5
_OUTLIER = 0.4  # node spacings


def neighbours_of(anchors: Array, spacing: float) -> Array:
    """(M, NEIGHBOURS). A node stands in for those that it lacks."""
    found = KDTree(anchors).query(anchors, range(2, NEIGHBOURS + 2), distance_upper_bound=_REACH * spacing)[1]
    return np.where(found < len(anchors), found, np.arange(len(anchors))[:, None])


def bound(points: Array, anchors: Array, spacing: float) -> tuple[Array, Array]:
    """Each point's nearest nodes and their weights."""
    distances, nodes = KDTree(anchors).query(points, BOUND_NODES)
    weights = np.exp((distances[:, :1] ** 2 - distances**2) / spacing**2)
    return np.where(nodes < len(anchors), nodes, nodes[:, :1]), weights / weights.sum(axis=1, keepdims=True)


def fitted_paths(
    anchors: Array, neighbours: Array, targets: Array, slack: Array, key: int, spacing: float
) -> tuple[Array, Array]:
    """Positions (M, W, 3) and wxyz rotations (M, W, 4), solved outward from the key frame."""
    life = targets.shape[1]
    positions = np.repeat(anchors[:, None], life, axis=1) / spacing
    turns = np.tile(np.eye(3), (len(anchors), life, 1, 1))
    rest = (anchors[:, None] - anchors[neighbours]) / spacing
    for step, end in ((1, life), (-1, -1)):
        velocity = np.zeros_like(anchors)
        for frame in range(key + step, end, step):
            before, pulls = positions[:, frame - step], (targets[:, frame] / spacing, slack[:, frame])
            positions[:, frame], turns[:, frame] = _settled(
                before + velocity, turns[:, frame - step], rest, neighbours, *pulls
            )
            velocity = positions[:, frame] - before
    rotations = Rotation.from_matrix(turns.reshape(-1, 3, 3)).as_quat(canonical=True, scalar_first=True)
    return positions * spacing, rotations.reshape(len(anchors), life, 4)


def _settled(
    expected: Array, earlier_turns: Array, rest: Array, neighbours: Array, targets: Array, slack: Array
) -> tuple[Array, Array]:
    """As-rigid-as-possible (Sorkine and Alexa 2007), reweighted so that wrong tracks and torn edges let go."""
    count, seen = len(expected), np.isfinite(targets[:, 0])
    keep = np.eye(3) - slack[:, :, None] * slack[:, None]
    metric, targets = keep @ keep, np.where(seen[:, None], targets, expected)
    links = sparse.kron(sparse.eye(count), np.ones((NEIGHBOURS, 1))) - sparse.eye(count).tocsr()[neighbours.ravel()]
    positions, turns, trust, grip = expected, earlier_turns, seen * 1.0, np.ones(neighbours.shape)
    for _ in range(_ROUNDS):
        pulls, springs = trust[:, None, None] * metric, links.T @ sparse.diags(_STIFFNESS * grip.ravel())
        own = sparse.bsr_matrix((pulls + _INERTIA * np.eye(3), np.arange(count), np.arange(count + 1)))
        system = (own + sparse.kron(springs @ links, np.eye(3), format="bsr")).tocsr()
        wanted = springs @ (rest @ turns.mT).reshape(-1, 3) + (pulls @ targets[..., None])[..., 0] + _INERTIA * expected
        change = cg(system, wanted.ravel() - system @ positions.ravel(), rtol=1e-2, maxiter=50)[0]
        positions = positions + change.reshape(-1, 3)
        edges = positions[:, None] - positions[neighbours]
        left, _, right = np.linalg.svd((grip[..., None] * edges).mT @ rest + _TURN_INERTIA * earlier_turns)
        left[..., 2] *= np.linalg.det(left @ right)[:, None]
        turns = left @ right
        grip = 1 / (1 + np.square(edges - rest @ turns.mT).sum(axis=2) / _OUTLIER**2)
        trust = seen / (1 + np.square(keep @ (positions - targets)[..., None]).sum(axis=(1, 2)) / _OUTLIER**2)
    return positions, turns
