"""Carries splats to a moment in time, by dual-quaternion blending of their nodes (Kavan et al. 2007)."""

import math

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, kernel, on_all_cores
from scenewright.core.scene.motion import BOUND_NODES, Motion
from scenewright.core.scene.splats import HARMONICS, LOGIT_OPACITY, QUATERNION, Splats

ABSENT_LOGIT = -20.0
"""The opacity of a splat whose time it is not. Every renderer culls it."""
_ROWS_PER_TASK = 4096


def carried(splats: Splats, motion: Motion, time_s: float) -> Splats:
    """A copy of the table, row for row, as it is at that time."""
    table = splats.table.copy()
    table[motion.moving, :HARMONICS] = moving_geometry(splats, motion, time_s)
    return Splats(table)


def moving_geometry(splats: Splats, motion: Motion, time_s: float) -> Array:
    """The columns before the harmonics, (K, 11), of the rows `motion.moving`. Nothing else changes with time."""
    positions, rotations, presence = motion.nodes_at(time_s)
    nodes = np.column_stack([rotations, _dual_parts(motion.anchors, positions, rotations), presence])
    geometry = np.empty((len(motion.moving), HARMONICS), np.float32)
    on_all_cores(_carry, splats.table, motion.moving, motion.bindings, motion.weights, nodes, geometry)
    return geometry


def _dual_parts(anchors: Array, positions: Array, rotations: Array) -> Array:
    """Half of `position * rotation - rotation * anchor`, as quaternions."""
    scalar, axis, shift = rotations[:, :1], rotations[:, 1:], positions - anchors
    twice: Array = np.column_stack([-(shift * axis).sum(axis=1), scalar * shift + np.cross(positions + anchors, axis)])
    return twice / 2


@kernel
def _carry(
    ticket: Array, table: Array, moving: Array, bindings: Array, weights: Array, nodes: Array, geometry: Array
) -> None:
    for task in claimed(ticket, -(-len(moving) // _ROWS_PER_TASK)):
        for item in range(task * _ROWS_PER_TASK, min((task + 1) * _ROWS_PER_TASK, len(moving))):
            row, first = moving[item], bindings[item, 0]
            for column in range(HARMONICS):
                geometry[item, column] = table[row, column]
            w = x = y = z = dw = dx = dy = dz = presence = np.float32(0)
            for slot in range(BOUND_NODES):
                presence += weights[item, slot] * nodes[bindings[item, slot], 8]
            if presence < 1e-4:
                geometry[item, LOGIT_OPACITY] = ABSENT_LOGIT
                continue
            if presence < 0.9999:
                odds_against = math.exp(-table[row, LOGIT_OPACITY])
                geometry[item, LOGIT_OPACITY] = math.log(presence / (1 - presence + odds_against))
            for slot in range(BOUND_NODES):
                node, weight, agreement = bindings[item, slot], weights[item, slot], np.float32(0)
                for column in range(4):
                    agreement += nodes[node, column] * nodes[first, column]
                weight = weight if agreement >= 0 else -weight
                w, x = w + weight * nodes[node, 0], x + weight * nodes[node, 1]
                y, z = y + weight * nodes[node, 2], z + weight * nodes[node, 3]
                dw, dx = dw + weight * nodes[node, 4], dx + weight * nodes[node, 5]
                dy, dz = dy + weight * nodes[node, 6], dz + weight * nodes[node, 7]
            twice = np.float32(2) / (w * w + x * x + y * y + z * z)
            px, py, pz = table[row, 0], table[row, 1], table[row, 2]
            cx, cy, cz = y * pz - z * py + dx, z * px - x * pz + dy, x * py - y * px + dz
            geometry[item, 0] = px + twice * (w * cx + y * cz - z * cy - dw * x)
            geometry[item, 1] = py + twice * (w * cy + z * cx - x * cz - dw * y)
            geometry[item, 2] = pz + twice * (w * cz + x * cy - y * cx - dw * z)
            qw, qx = table[row, QUATERNION], table[row, QUATERNION + 1]
            qy, qz = table[row, QUATERNION + 2], table[row, QUATERNION + 3]
            geometry[item, QUATERNION] = w * qw - x * qx - y * qy - z * qz
            geometry[item, QUATERNION + 1] = w * qx + x * qw + y * qz - z * qy
            geometry[item, QUATERNION + 2] = w * qy - x * qz + y * qw + z * qx
            geometry[item, QUATERNION + 3] = w * qz + x * qy - y * qx + z * qw
