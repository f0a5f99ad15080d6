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
    load,
    maximum,
    minimum,
    no_sums,
    store,
    to_floats,
    where,
)

_RATIO = 0.85
_BLOCK = LANES * DIMENSIONS
_COLUMNS_AT_ONCE, _ROWS_AT_ONCE = 4 * LANES, 4
_PAIRS = DIMENSIONS // 2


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
    nearest = nearest_with_torch(first, second, "cuda") if gpu else nearest_on_cpu(first, second)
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
    """Exact int16 products, reduced as they are made, so that the matrix of them never exists."""
    columns, rows = _widened(first, _COLUMNS_AT_ONCE), _widened(second, _ROWS_AT_ONCE)
    packed = aligned_zeros(len(columns) // LANES, _PAIRS, LANES).view(np.int32)
    packed[:] = columns.view(np.int32).reshape(-1, LANES, _PAIRS).transpose(0, 2, 1)
    top, lane_bests = aligned_zeros(3, len(columns)), aligned_zeros(len(rows), LANES)
    _nearest(packed.view(np.int16), rows, top, lane_bests)
    best, runner_up, partner = top[:, : len(first)]
    return Nearest(best, runner_up, partner.astype(np.int64), np.maximum.reduce(lane_bests.T.copy())[: len(second)])


def _widened(descriptors: Array, multiple: int) -> Array:
    wide = np.zeros((-(-len(descriptors) // multiple) * multiple, DIMENSIONS), np.int16)
    wide[: len(descriptors)] = descriptors
    return wide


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
def _rank(products: Vec, row: int, top: Array, at: int) -> Vec:
    best, second_at, partner_at = load(top, at), at + top.shape[1], at + 2 * top.shape[1]
    store(top, partner_at, where(products > best, full(row), load(top, partner_at)))
    store(top, second_at, maximum(load(top, second_at), minimum(best, products)))
    store(top, at, maximum(best, products))
    return products


@inlined
def _reduce(sums: _Four, row: int, column: int, top: Array, lane_bests: Array) -> None:
    a, b = _rank(to_floats(sums[0]), row, top, column), _rank(to_floats(sums[1]), row, top, column + LANES)
    c = _rank(to_floats(sums[2]), row, top, column + 2 * LANES)
    d = _rank(to_floats(sums[3]), row, top, column + 3 * LANES)
    store(lane_bests, row * LANES, maximum(load(lane_bests, row * LANES), maximum(maximum(a, b), maximum(c, d))))


@kernel
def _nearest(columns: Array, rows: Array, top: Array, lane_bests: Array) -> None:
    for column in range(0, top.shape[1], _COLUMNS_AT_ONCE):
        for row in range(0, len(rows), _ROWS_AT_ONCE):
            a = b = c = d = no_sums(), no_sums(), no_sums(), no_sums()
            for pair in range(_PAIRS):
                at, row_at = column * DIMENSIONS + pair * 2 * LANES, row * DIMENSIONS + pair * 2
                a = _accumulate(a, columns, at, rows, row_at)
                b = _accumulate(b, columns, at, rows, row_at + DIMENSIONS)
                c = _accumulate(c, columns, at, rows, row_at + 2 * DIMENSIONS)
                d = _accumulate(d, columns, at, rows, row_at + 3 * DIMENSIONS)
            _reduce(a, row, column, top, lane_bests)
            _reduce(b, row + 1, column, top, lane_bests)
            _reduce(c, row + 2, column, top, lane_bests)
            _reduce(d, row + 3, column, top, lane_bests)
