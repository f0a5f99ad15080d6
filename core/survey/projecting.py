"""Points through a block's lenses, with the derivatives that bundle adjustment needs."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.scene.camera import Camera

TURN, SHIFT, TERMS = slice(0, 3), slice(3, 6), slice(6, 15)
"""Columns of a Jacobian: the camera's turn in its own frame, its centre (the point's, negated), and the lens."""


def terms_of(camera: Camera) -> Array:
    return np.array([camera.fx, camera.fy / camera.fx, camera.cx, camera.cy, *(*camera.distortion, 0, 0, 0, 0, 0)[:5]])


@inlined
def distorted(terms: Array, x: float, y: float) -> tuple[float, float]:
    """Still on the plane z = 1."""
    r2 = x * x + y * y
    radial = 1 + r2 * (terms[4] + r2 * (terms[5] + r2 * terms[8]))
    return (
        x * radial + 2 * terms[6] * x * y + terms[7] * (r2 + 2 * x * x),
        y * radial + 2 * terms[7] * x * y + terms[6] * (r2 + 2 * y * y),
    )


@kernel
def linearise(in_cam: Array, rotations: Array, lenses: Array, pixels: Array, jacobians: Array) -> None:
    """One row of each argument per sighting. It fills `pixels` (N, 2) and `jacobians` (N, 2, 15)."""
    for row in range(len(in_cam)):
        terms, inverse = lenses[row], 1 / max(in_cam[row, 2], 1e-6)
        x, y = min(max(in_cam[row, 0] * inverse, -4), 4), min(max(in_cam[row, 1] * inverse, -4), 4)
        r2, (u, v) = x * x + y * y, distorted(terms, x, y)
        radial = 1 + r2 * (terms[4] + r2 * (terms[5] + r2 * terms[8]))
        slope = 2 * (terms[4] + r2 * (2 * terms[5] + 3 * r2 * terms[8]))
        mixed = slope * x * y + 2 * (terms[6] * x + terms[7] * y)
        for axis in range(2):
            out, focal = jacobians[row, axis], terms[0] * terms[1] if axis else terms[0]
            own, flat = (y, v) if axis else (x, u)
            straight = radial + slope * own * own + 6 * terms[7 - axis] * own + 2 * terms[6 + axis] * (x + y - own)
            by_x, by_y = (focal * mixed, focal * straight) if axis else (focal * straight, focal * mixed)
            by_z = -by_x * x - by_y * y
            pixels[row, axis] = focal * flat + terms[2 + axis]
            out[0], out[1], out[2] = y * by_z - by_y, by_x - x * by_z, x * by_y - y * by_x
            for column in range(3):
                turned = by_x * rotations[row, 0, column] + by_y * rotations[row, 1, column]
                out[3 + column] = -(turned + by_z * rotations[row, 2, column]) * inverse
            out[6], out[7], out[8], out[9] = flat * focal / terms[0], axis * terms[0] * v, 1 - axis, axis
            out[10], out[11], out[14] = focal * own * r2, focal * own * r2 * r2, focal * own * r2 * r2 * r2
            out[12 + axis], out[13 - axis] = 2 * focal * x * y, focal * (r2 + 2 * own * own)
