"""Orders points as the leaves of a k-d tree, so that every aligned run of 2, 4, 8... groups is compact."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined, kernel


def kd_order(points: Array, group: int) -> Array:
    """Indices, down to groups of `group`, a power of two. The float32 `points` are put in that order too."""
    order = np.arange(len(points), dtype=np.int32)
    size = 1 << len(points).bit_length()
    while (size := size // 2) >= group:
        _split_runs(points, order, size)
    return order


@kernel
def _split_runs(points: Array, order: Array, half: int) -> None:
    for start in range(0, len(points) - half, 2 * half):
        end = min(start + 2 * half, len(points))
        sample = points[start : end : 1 + (half >> 6)]
        x, y, z = _spread(sample, 0), _spread(sample, 1), _spread(sample, 2)
        _select(points, order, 0 if x >= max(y, z) else 1 if y >= z else 2, start, end - 1, start + half)


@inlined
def _spread(points: Array, axis: int) -> float:
    total, squares = 0.0, 0.0
    for row in range(len(points)):
        offset = 1.0 * points[row, axis] - points[0, axis]
        total += offset
        squares += offset * offset
    return squares - total * total / len(points)


@inlined
def _select(points: Array, order: Array, axis: int, first: int, last: int, rank: int) -> None:
    """Hoare's quickselect."""
    while first < last:
        pivot, left, right = points[rank, axis], first, last
        while left <= right:
            while points[left, axis] < pivot:
                left += 1
            while pivot < points[right, axis]:
                right -= 1
            if left <= right:
                for column in range(3):
                    points[left, column], points[right, column] = points[right, column], points[left, column]
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        first, last = left if right < rank else first, right if rank < left else last
