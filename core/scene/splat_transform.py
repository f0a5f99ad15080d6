"""Moves splats to another frame, so that they look the same from cameras that move with them."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.harmonics import harmonic_rotation
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, POSITION, QUATERNION, Splats

_LEVEL_COSINE = np.cos(np.radians(1.0))


def transformed(splats: Splats, linear: Array, translation: Array | float = 0.0) -> Splats:
    """`linear` (3, 3) is a rotation or reflection times a scale."""
    determinant = np.linalg.det(linear)
    scale = np.cbrt(abs(determinant))
    turn = linear / scale
    rows = np.eye(splats.table.shape[1])  # but for two offsets, the new row is linear in the old
    rows[POSITION:LOG_SCALE, POSITION:LOG_SCALE] = linear
    # An ellipsoid is symmetric about its centre, so a reflection turns it as its negative does.
    rows[QUATERNION:LOGIT_OPACITY, QUATERNION:LOGIT_OPACITY] = _quaternion_product(turn * np.sign(determinant))
    rows[HARMONICS:, HARMONICS:] = np.kron(harmonic_rotation(turn, splats.degree).round(12), np.eye(3))
    moved = Splats(splats.table @ rows.T.astype(np.float32))
    moved.positions[:] += translation
    moved.log_scales[:] += np.log(scale)
    return moved


def _quaternion_product(rotation: Array) -> Array:
    """The matrix that turns the ellipsoids of wxyz quaternions by `rotation`."""
    if np.array_equal(rotation, np.diag(rotation.diagonal())):
        # Flipping the ellipsoid's own axes too leaves it the same, and gives the numbers that SPZ's library gives.
        return np.diag([1, *rotation.diagonal()])
    trace, axis = np.trace(rotation), (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    outer = np.block([[1 + trace, axis], [axis[:, None], rotation + rotation.T + (1 - trace) * np.eye(3)]])
    w, x, y, z = unit(outer[outer.diagonal().argmax()])  # each row is a multiple of the quaternion
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])


def is_upright(up: Array) -> bool:
    return bool(unit(up) @ DEFAULT_UP > _LEVEL_COSINE)


def uprighting(up: Array) -> Array:
    """The smallest rotation that takes `up` to `DEFAULT_UP`: two reflections."""
    between = unit(up) + DEFAULT_UP
    between = unit(between) if np.linalg.norm(between) > 1e-6 else np.array([0.0, 0.0, 1.0])
    rotation: Array = (np.eye(3) - 2 * np.outer(DEFAULT_UP, DEFAULT_UP)) @ (np.eye(3) - 2 * np.outer(between, between))
    return rotation
