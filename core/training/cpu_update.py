"""Sparse Adam on blocks. A block's gradient goes from the projection straight into it and is never stored.

The exception is the leading columns in a step that parts steer. Their gradient is held, followed by a column that
says which splats were seen, until the parts have had their say.
"""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, inlined, kernel, on_all_cores
from scenewright.core.kernels.simd import LANES, Mask, Vec, bits, full, load, sqrt, stack_floats, store, where
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.projection_backward import project_backward, screen_pull, sum_entries
from scenewright.core.scene.splats import HARMONICS, MAX_DEGREE, column_count
from scenewright.core.training.backend import Adam

HELD_COLUMNS = column_count(0)
BLOCKS_PER_TASK = 64
_SQUARE = LANES * LANES
_WIDEST_BLOCK = column_count(MAX_DEGREE) * LANES

Tables = tuple[Array, Array, Array]


@inlined
def _blocks_of(task: int, blocks: Array) -> range:
    return range(task * BLOCKS_PER_TASK, min((task + 1) * BLOCKS_PER_TASK, len(blocks)))


@inlined
def _descend(tables: Tables, block: int, column: int, slope: Vec, seen: Mask, adam: Adam) -> None:
    values, firsts, seconds = tables
    at, slope = (block * values.shape[1] + column) * LANES, where(seen, slope, 0)
    first, second = load(firsts, at), load(seconds, at)
    first += where(seen, 1 - adam.beta1, 0) * (slope - first)
    second += where(seen, 1 - adam.beta2, 0) * (slope * slope - second)
    store(firsts, at, first)
    store(seconds, at, second)
    store(values, at, load(values, at) - where(seen, adam.rates[column] * first / (sqrt(second) + adam.epsilon), 0))


@kernel
def update(
    ticket: Array,
    tables: Tables,
    view: Projector,
    frame: tuple[Array, Array, Array, Array],
    adam: Adam,
    statistics: Array,
    d_poses: Array,
    held: Array,
) -> None:
    """`held` is (block, HELD_COLUMNS + 1, lane), or empty to hold nothing."""
    values, columns = tables[0], len(adam.rates)
    ellipses, visible, slots, d_entries = frame
    d_ellipses, gradient = stack_floats(_SQUARE), stack_floats(_WIDEST_BLOCK)
    holding = HELD_COLUMNS if len(held) else 0
    for task in claimed(ticket, len(d_poses)):
        d_pose = full(0)
        for block in _blocks_of(task, values):
            held_at = block * (HELD_COLUMNS + 1) * LANES
            for column in range(holding + (holding > 0)):
                store(held, held_at + column * LANES, 0)
            if not visible[block]:
                continue
            sum_entries(block, np.int64(visible[block]), ellipses, slots, d_entries, d_ellipses)  # type: ignore[arg-type]
            pull = screen_pull(d_ellipses)
            seen = pull > 0
            if not bits(seen):
                continue
            at = block * 2 * LANES
            store(statistics, at, load(statistics, at) + where(seen, pull, 0))
            store(statistics, at + LANES, load(statistics, at + LANES) + where(seen, 1, 0))

            at = block * values.shape[1] * LANES
            d_pose += project_backward(values, at, (columns - HARMONICS) // 3, view, d_ellipses, seen, gradient)
            for column in range(holding):
                store(held, held_at + column * LANES, where(seen, load(gradient, column * LANES), 0))
            if holding:
                store(held, held_at + holding * LANES, where(seen, 1, 0))
            for column in range(holding, columns):
                _descend(tables, block, column, load(gradient, column * LANES), seen, adam)
        store(d_poses, task * LANES, d_pose)


@kernel
def update_held(ticket: Array, tables: Tables, adam: Adam, held: Array) -> None:
    for task in claimed(ticket, len(held) // BLOCKS_PER_TASK + 1):
        for block in _blocks_of(task, held):
            at = block * (HELD_COLUMNS + 1) * LANES
            seen = load(held, at + HELD_COLUMNS * LANES) > 0
            if bits(seen):
                for column in range(HELD_COLUMNS):
                    _descend(tables, block, column, load(held, at + column * LANES), seen, adam)


def read_columns(blocks: Array, columns: slice, count: int) -> Array:
    rows = np.empty((count, columns.stop - columns.start), np.float32)
    on_all_cores(_copy_columns, blocks, columns.start, rows, _READ)
    return rows


def write_columns(blocks: Array, columns: slice, rows: Array, add: bool = False) -> None:
    on_all_cores(_copy_columns, blocks, columns.start, np.ascontiguousarray(rows, np.float32), _ADD if add else _WRITE)


_READ, _WRITE, _ADD = range(3)


@kernel
def _copy_columns(ticket: Array, blocks: Array, first: int, rows: Array, way: int) -> None:
    for task in claimed(ticket, len(blocks) // BLOCKS_PER_TASK + 1):
        for block in _blocks_of(task, blocks):
            some = rows[block * LANES : (block + 1) * LANES]
            for column in range(rows.shape[1]):
                lanes = blocks[block, first + column]
                for lane in range(len(some)):
                    if way == _READ:
                        some[lane, column] = lanes[lane]
                    else:
                        lanes[lane] = some[lane, column] + (lanes[lane] if way == _ADD else 0)
