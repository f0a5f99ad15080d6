"""How pages are numbered and stored."""

from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, kernel
from scenewright.core.kernels.simd import LANES

PAGE = 256
"""Splats in a page. One that has fewer is filled up with transparent ones."""
PAGE_BLOCKS = PAGE // LANES
FORMAT = "scenewright detail tree"

LOW, HIGH, REACH, ERROR, NODE_COLUMNS = 0, 3, 6, 7, 8
"""Columns of a page's node: the box of the centres under it, how far its splats reach past that, and the length
that measures what merging has lost."""

_LARGEST_CODE = 65535


def level_starts(count: int) -> list[int]:
    """The first page of each level from the leaves up, then the number of pages. The last page is the root."""
    starts = [0, pages := -(-count // PAGE)]
    while pages > 1:
        starts.append(starts[-1] + (pages := -(-pages // 2)))
    return starts


def children_of(count: int) -> Array:
    """(pages, 2): each page's first child and one past its last. They are equal for a leaf."""
    starts = level_starts(count)
    children = np.zeros((starts[-1], 2), np.int64)
    for below, start, end in zip(starts, starts[1:], starts[2:], strict=False):
        children[start:end] = np.minimum(below + 2 * np.arange(end - start)[:, None] + (0, 2), start)
    return children


def page_type(columns: int) -> Any:
    """Positions are exact. Each other column is `low + step * codes`."""
    coded = columns - 3
    return np.dtype(
        [
            ("positions", "<f4", (3, PAGE)),
            ("low", "<f4", coded),
            ("step", "<f4", coded),
            ("codes", "<u2", (coded, PAGE)),
        ]
    )


def packed(tables: Array) -> Array:
    """Records from splat tables (pages, PAGE, columns)."""
    records = np.empty(len(tables), page_type(tables.shape[2]))
    _pack(tables, records.view(np.float32).reshape(len(tables), -1))
    return records


@kernel
def _pack(tables: Array, words: Array) -> None:
    coded = tables.shape[2] - 3
    for page in range(len(tables)):
        table, low, step = tables[page], words[page, 3 * PAGE :], words[page, 3 * PAGE + coded :]
        codes = words[page, 3 * PAGE + 2 * coded :].view(np.uint16)
        for column in range(coded):
            low[column] = step[column] = table[0, 3 + column]
        for row in range(PAGE):
            for column in range(coded):
                low[column] = min(low[column], table[row, 3 + column])
                step[column] = max(step[column], table[row, 3 + column])
        for column in range(coded):
            step[column] = max((step[column] - low[column]) / _LARGEST_CODE, 1e-20)
            first, per_step = low[column], np.float32(1) / step[column]
            for row in range(PAGE):
                codes[column * PAGE + row] = np.int32((table[row, 3 + column] - first) * per_step + np.float32(0.5))
        for axis in range(3):
            for row in range(PAGE):
                words[page, axis * PAGE + row] = table[row, axis]


@kernel
def unpack(ticket: Array, words: Array, slots: Array, blocks: Array) -> None:
    """Records, as rows of float32, into their `slots` of `blocks` (block, column, lane)."""
    coded = blocks.shape[1] - 3
    for page in claimed(ticket, len(words)):
        low, step = words[page, 3 * PAGE :], words[page, 3 * PAGE + coded :]
        codes = words[page, 3 * PAGE + 2 * coded :].view(np.uint16)
        for part in range(PAGE_BLOCKS):
            block = blocks[slots[page] * PAGE_BLOCKS + part]
            for axis in range(3):
                for lane in range(LANES):
                    block[axis, lane] = words[page, axis * PAGE + part * LANES + lane]
            for column in range(coded):
                first, size, at = low[column], step[column], column * PAGE + part * LANES
                for lane in range(LANES):
                    block[3 + column, lane] = first + size * np.float32(codes[at + lane])
