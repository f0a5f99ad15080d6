"""Mutual nearest descriptors that pass Lowe's ratio test."""

from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.graph.description import DIMENSIONS, UNIT_LENGTH
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.kernels.simd import (
    LANES,
    Sums,
    Vec,
    add_pair_products,
    full,
    lane,
    load,
    load_bytes,
    maximum,
    no_sums,
    stack_floats,
    store,
    to_floats,
    totals,
    where,
)

_RATIO = 0.85

# A descriptor is 8 directions by 4x4 cells. These of its cosine waves carry three quarters of the variance in photos.
_WAVES = [48, 16, 17, 19, 32, 49, 64, 36, 18, 1, 52, 0, 33, 65, 68, 37, 50, 112, 80, 40, 2, 4, 81]
_SKETCH = len(_WAVES) + 1
_LENGTH_UNIT = 16
_AT_ONCE = 4
_FOUR_DESCRIPTORS, _BLOCK = _AT_ONCE * DIMENSIONS, LANES * _SKETCH


def _basis() -> Array:
    cells = np.cos(np.outer(np.arange(4), np.arange(4) + 0.5) * np.pi / 4)
    orders = np.arange(8)[:, None]
    directions = np.cos((orders + 1) // 2 * np.arange(8) * np.pi / 4 - np.isin(orders, (2, 4, 6)) * np.pi / 2)
    waves = np.kron(directions, np.kron(cells, cells))[_WAVES]
    basis = aligned_zeros(DIMENSIONS, 2 * LANES)
    basis[:, : len(_WAVES)] = waves.T / np.linalg.norm(waves, axis=1)
    return basis


_BASIS = _basis()


class Nearest(NamedTuple):
    """Dot products between two sets of descriptors, reduced to what the tests need."""

    best: Array
    second: Array
    partner: Array
    """For each descriptor of the first set: its two highest products, and who gave the highest."""
    best_of_partner: Array
    """For each of the second set: its highest product."""


def match_descriptors(first: Array, second: Array, gpu: bool = False) -> Array:
    """Index pairs (M, 2), the most distinctive first."""
    if min(len(first), len(second)) < 2:
        return np.zeros((0, 2), np.int64)
    return mutual_matches(nearest_with_torch(first, second, "cuda") if gpu else nearest_on_cpu(first, second))


def mutual_matches(nearest: Nearest) -> Array:
    distance, runner_up = (np.maximum(UNIT_LENGTH**2 - products, 0) + 200 for products in nearest[:2])
    ratio = np.sqrt(distance / runner_up)  # the 200 above is about what rounding to bytes can hide
    rows = np.flatnonzero((ratio < _RATIO) & (nearest.best >= nearest.best_of_partner[nearest.partner]))
    rows = rows[np.unique(nearest.partner[rows], return_index=True)[1]]
    rows = rows[np.argsort(ratio[rows], kind="stable")]
    return np.column_stack([rows, nearest.partner[rows]])


def nearest_with_torch(first: Array, second: Array, device: str) -> Nearest:
    import torch

    products = torch.tensor(first, device=device).float() @ torch.tensor(second, device=device).float().T
    top, partners = products.topk(2, dim=1)
    return Nearest(*(each.cpu().numpy() for each in (top[:, 0], top[:, 1], partners[:, 0], products.amax(dim=0))))


def nearest_on_cpu(first: Array, second: Array) -> Nearest:
    """Short sketches pick a candidate from each sixteenth of the second set, and only those get exact products."""
    first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
    rows, columns = _sketches(first, _AT_ONCE), _sketches(second, _AT_ONCE * LANES)
    rows[:, -1] = _LENGTH_UNIT  # so a product is a.b - b.b / 2, which is highest for the nearest
    packed = aligned_zeros(len(columns) // LANES, _SKETCH // 2, LANES).view(np.int32)
    packed[:] = columns.view(np.int32).reshape(-1, LANES, _SKETCH // 2).transpose(0, 2, 1)
    blocks = aligned_zeros(len(rows), LANES)
    _shortlist(rows, packed.view(np.int16), blocks)
    best, runner_up = np.zeros((2, len(first)))
    nearest = Nearest(best, runner_up, np.zeros(len(first), np.int64), np.zeros(len(second)))
    _rank(first, second, blocks, *nearest)
    return nearest


def _sketches(descriptors: Array, multiple: int) -> Array:
    """Each ends in minus half its squared length. Those that fill up the multiple are further off than any other."""
    sketches = np.zeros((-(-len(descriptors) // multiple) * multiple, _SKETCH), np.int16)
    _sketch(descriptors, _BASIS, sketches)
    sketches[len(descriptors) :, -1] = np.iinfo(np.int16).min
    return sketches


@inlined
def _add_wave(sums: tuple[Vec, Vec], basis: Array, dimension: int, value: float) -> tuple[Vec, Vec]:
    at = dimension * 2 * LANES
    return sums[0] + load(basis, at) * value, sums[1] + load(basis, at + LANES) * value


@kernel
def _sketch(descriptors: Array, basis: Array, sketches: Array) -> None:
    values = stack_floats(_FOUR_DESCRIPTORS)
    for start in range(0, len(descriptors), _AT_ONCE):
        count = min(_AT_ONCE, len(descriptors) - start)
        for at in range(0, count * DIMENSIONS, LANES):
            store(values, at, load_bytes(descriptors, start * DIMENSIONS + at))
        a = b = c = d = full(0), full(0)
        for at in range(DIMENSIONS):
            a, b = _add_wave(a, basis, at, values[at]), _add_wave(b, basis, at, values[at + DIMENSIONS])
            c = _add_wave(c, basis, at, values[at + 2 * DIMENSIONS])
            d = _add_wave(d, basis, at, values[at + 3 * DIMENSIONS])
        for row, (low, high) in enumerate((a, b, c, d)):
            if row < count:
                store(values, 0, low)
                store(values, LANES, high)
                values[_SKETCH - 1] = lane(totals((low * low + high * high,)), 0) / (-2 * _LENGTH_UNIT)
                for at in range(_SKETCH):
                    sketches[start + row, at] = values[at]


_Four = tuple[Sums, Sums, Sums, Sums]


@inlined
def _accumulate(sums: _Four, columns: Array, at: int, rows: Array, row_at: int) -> _Four:
    return (
        add_pair_products(sums[0], columns, at, rows, row_at),
        add_pair_products(sums[1], columns, at + _BLOCK, rows, row_at),
        add_pair_products(sums[2], columns, at + 2 * _BLOCK, rows, row_at),
        add_pair_products(sums[3], columns, at + 3 * _BLOCK, rows, row_at),
    )


@inlined
def _lead(leader: tuple[Vec, Vec], sums: Sums, block: int) -> tuple[Vec, Vec]:
    products = to_floats(sums)
    return maximum(leader[0], products), where(products > leader[0], full(block), leader[1])


@inlined
def _leading(leader: tuple[Vec, Vec], sums: _Four, block: int) -> tuple[Vec, Vec]:
    """In each lane, the highest product so far and the block that gave it."""
    leader = _lead(_lead(leader, sums[0], block), sums[1], block + 1)
    return _lead(_lead(leader, sums[2], block + 2), sums[3], block + 3)


@kernel
def _shortlist(rows: Array, columns: Array, blocks: Array) -> None:
    for row in range(0, len(rows), _AT_ONCE):
        first = second = third = fourth = full(-1e9), full(0)
        for block in range(0, len(columns), _AT_ONCE):
            a = b = c = d = no_sums(), no_sums(), no_sums(), no_sums()
            for pair in range(0, rows.shape[1], 2):
                at, row_at = block * _BLOCK + pair * LANES, row * _SKETCH + pair
                a = _accumulate(a, columns, at, rows, row_at)
                b = _accumulate(b, columns, at, rows, row_at + _SKETCH)
                c = _accumulate(c, columns, at, rows, row_at + 2 * _SKETCH)
                d = _accumulate(d, columns, at, rows, row_at + 3 * _SKETCH)
            first, second = _leading(first, a, block), _leading(second, b, block)
            third, fourth = _leading(third, c, block), _leading(fourth, d, block)
        for offset, leader in enumerate((first, second, third, fourth)):
            store(blocks, (row + offset) * LANES, leader[1])


@kernel
def _rank(
    first: Array, second: Array, blocks: Array, best: Array, runner_up: Array, partner: Array, best_of_partner: Array
) -> None:
    for row in range(len(first)):
        highest = next_highest = chosen = 0
        for place in range(min(LANES, len(second))):
            column = min(int(blocks[row, place]) * LANES + place, len(second) - 1)
            total = np.int32(0)  # numba would widen it, and halve the lanes
            for at in range(DIMENSIONS):
                total = np.int32(total + np.int32(first[row, at]) * np.int32(second[column, at]))
            product = int(total)
            chosen = column if product > highest else chosen
            highest, next_highest = max(highest, product), max(next_highest, min(highest, product))
            best_of_partner[column] = max(best_of_partner[column], product)
        best[row], runner_up[row], partner[row] = highest, next_highest, chosen
