"""Splat tables in blocks of sixteen, (block, column, lane), so that one vector holds one attribute of a block."""

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.kernels.jit import claimed, kernel, on_all_cores
from scenewright.core.kernels.simd import LANES

_ROWS_PER_TASK = 1024


def to_blocks(table: Array) -> Array:
    """Spare lanes hold zeros. A zero quaternion is never drawn."""
    whole, rest = divmod(len(table), LANES)
    blocks = aligned_zeros(whole + (rest > 0), table.shape[1], LANES)
    blocks[:whole] = table[: whole * LANES].reshape(whole, LANES, table.shape[1]).transpose(0, 2, 1)
    blocks[whole:, :, :rest] = table[whole * LANES :].T
    return blocks


def from_blocks(blocks: Array, count: int) -> Array:
    return np.array(blocks.transpose(0, 2, 1), order="C").reshape(-1, blocks.shape[1])[:count]


def take_rows(blocks: Array, rows: Array) -> Array:
    """`to_blocks(table[rows])` without leaving the block layout."""
    taken = aligned_zeros(-(-len(rows) // LANES), blocks.shape[1], LANES)
    on_all_cores(_take_rows, blocks, rows.astype(np.int64), taken)
    return taken


@kernel
def _take_rows(ticket: Array, blocks: Array, rows: Array, taken: Array) -> None:
    for task in claimed(ticket, len(rows) // _ROWS_PER_TASK + 1):
        for row in range(task * _ROWS_PER_TASK, min((task + 1) * _ROWS_PER_TASK, len(rows))):
            source = rows[row]
            for column in range(blocks.shape[1]):
                taken[row // LANES, column, row % LANES] = blocks[source // LANES, column, source % LANES]
