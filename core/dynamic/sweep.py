"""Kernels of the dense matcher: costs along epipolar lines, then semi-global smoothing (Hirschmüller 2008)."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import kernel

UNSEEN = -1.0
"""In place of a cost, where the other camera cannot see the point. A match costs from 0 to 1."""
_UNSEEN_SHARE = 0.7  # of the mean cost along the line: with a fixed cost, blank surfaces would flee or seek the camera
_HIDDEN_COST, _IN_THE_WAY_COST = 0.55, 0.3
_STEP_COST, _SLOPE_COST = 0.06, 0.2  # for neighbours one depth apart, and two


@kernel
def add_costs(
    costs: Array, pixels: Array, features: Array, projection: Array, depths: Array, witness: Array, tolerance: float
) -> None:
    """Add one other camera's opinion to `costs` (P, L) of the (P, 2) `pixels` with (P, 4) `features` at L `depths`.

    `projection` (3, 4) takes (x z, y z, z, 1) to the witness's pixels. `witness` (H, W, 6) holds its four features,
    then a fixed cost or `UNSEEN` (else 0), then the depth that it is thought to see (else 0).
    """
    right, bottom = np.float32(witness.shape[1] - 1), np.float32(witness.shape[0] - 1)
    one, half = np.float32(1), np.float32(0.5)
    line = np.empty(len(depths), np.float32)
    for item in range(len(pixels)):
        column, row = np.float32(pixels[item, 0]), np.float32(pixels[item, 1])
        along_x = projection[0, 0] * column + projection[0, 1] * row + projection[0, 2]
        along_y = projection[1, 0] * column + projection[1, 1] * row + projection[1, 2]
        along_z = projection[2, 0] * column + projection[2, 1] * row + projection[2, 2]
        for label in range(len(depths)):
            z = along_z * depths[label] + projection[2, 3]
            x, y = (along_x * depths[label] + projection[0, 3]) / z, (along_y * depths[label] + projection[1, 3]) / z
            if not (z > 0 and 0 <= x < right and 0 <= y < bottom):
                line[label] = UNSEEN
                continue
            near_x, near_y = np.uint32(x + half), np.uint32(y + half)
            fixed, seen = witness[near_y, near_x, 4], witness[near_y, near_x, 5]
            if fixed != 0:
                line[label] = fixed
                continue
            if 0 < seen * (1 + tolerance) < z:
                line[label] = np.float32(_HIDDEN_COST)
                continue
            left, top = np.uint32(x), np.uint32(y)
            beside, below = left + np.uint32(1), top + np.uint32(1)
            across, down = x - np.float32(left), y - np.float32(top)
            colour = contrast = np.float32(0)
            for channel in range(4):
                upper = witness[top, left, channel] * (one - across) + witness[top, beside, channel] * across
                lower = witness[below, left, channel] * (one - across) + witness[below, beside, channel] * across
                colour += contrast
                contrast = abs(upper + (lower - upper) * down - features[item, channel])
            cost = half * (min(colour, one) + min(contrast, one))
            line[label] = cost + np.float32(_IN_THE_WAY_COST) if z < seen * (1 - tolerance) else cost
        total, count = np.float32(1e-3), np.float32(1e-3)
        for label in range(len(depths)):
            if line[label] >= 0:
                total, count = total + line[label], count + one
        unseen = np.float32(_UNSEEN_SHARE) * total / count
        for label in range(len(depths)):
            costs[item, label] += line[label] if line[label] >= 0 else unseen


@kernel
def add_path_costs(costs: Array, previous: Array, order: Array, jumps: Array, stiffness: float, totals: Array) -> None:
    """One direction of the smoothing. `order` runs along its paths, and `previous` (P) is -1 where one starts."""
    count = costs.shape[1]
    step, slope = np.float32(stiffness * _STEP_COST), np.float32(stiffness * _SLOPE_COST)
    before, now = np.full(count + 4, np.inf, np.float32), np.empty(count, np.float32)
    for item in order:
        if previous[item] < 0:
            before[2:-2] = 0
        jump, own, total = np.float32(stiffness * jumps[item]), costs[item], totals[item]
        for label in range(count):
            best = min(before[label + 2], jump)
            best = min(best, min(before[label + 1], before[label + 3]) + step)
            now[label] = own[label] + min(best, min(before[label], before[label + 4]) + slope)
            total[label] += now[label]
        # Floats that are not negative sort as their bits do, and a minimum of integers vectorises.
        bits, lowest_bits = now.view(np.int32), np.int32(2**31 - 1)
        for label in range(count):
            lowest_bits = min(lowest_bits, bits[label])
        lowest = np.int32(lowest_bits).view(np.float32)
        for label in range(count):
            before[label + 2] = now[label] - lowest
