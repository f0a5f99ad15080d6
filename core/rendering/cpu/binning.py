"""Lists the splats that reach each tile, nearest first. One splat in one tile is an entry."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, inlined, kernel
from scenewright.core.kernels.simd import LANES, lowest_bit
from scenewright.core.rendering.cpu.projection import DEPTH, chunk_blocks, tiles_reached

SPLAT_BITS = 0xFFFFFFFF
"""An entry is an int64: the bits of its float32 depth, which sort like the depth, above the splat's number."""

_RADIX_BITS = 8
_RADIX = 1 << _RADIX_BITS


@kernel
def lay_out_entries(counts: Array, tile_starts: Array, chunk_starts: Array) -> None:
    """Turn the corner marks of `project` into the place where each chunk's entries go in each tile's list."""
    chunks, rows, columns = len(counts), counts.shape[1] - 1, counts.shape[2] - 1
    for chunk in range(chunks):
        total = chunk_starts[chunk]
        for row in range(rows):
            along_row = 0
            for column in range(columns):
                along_row += counts[chunk, row, column]
                counts[chunk, row, column] = along_row + (counts[chunk, row - 1, column] if row else 0)
                total += counts[chunk, row, column]
        chunk_starts[chunk + 1] = total
    start = 0
    for row in range(rows):
        for column in range(columns):
            for chunk in range(chunks):
                count = counts[chunk, row, column]
                counts[chunk, row, column] = start
                start += count
            tile_starts[row * columns + column + 1] = start


@kernel
def bin_splats(
    ticket: Array, ellipses: Array, visible: Array, cursors: Array, chunk_starts: Array, entries: Array, slots: Array
) -> None:
    """Fill `entries` tile by tile. Numbered splat by splat instead, a splat's entries start at its `slots` value."""
    depth_bits = ellipses.view(np.int32)
    for chunk in claimed(ticket, len(cursors)):
        slot = chunk_starts[chunk]
        for block in chunk_blocks(chunk, len(cursors), len(visible)):
            lanes = np.int64(visible[block])
            while lanes:
                splat = block * LANES + lowest_bit(int(lanes))
                lanes &= lanes - 1
                entry = np.int64(depth_bits[splat, DEPTH]) << 32 | splat
                first_x, end_x, row, end_y = tiles_reached(ellipses, splat)
                slots[splat] = slot
                column = first_x
                while row < end_y:  # one loop, not two, so that the processor mispredicts one exit
                    entries[cursors[chunk, row, column]] = entry
                    cursors[chunk, row, column] += 1
                    slot += 1
                    wraps = column + 1 == end_x
                    row, column = row + wraps, first_x if wraps else column + 1


@inlined
def sort_by_depth(entries: Array, spare: Array, histogram: Array) -> None:
    """A stable radix sort over only the bits in which this tile's depths differ."""
    nearest, farthest = 1 << 31, 0
    for entry in entries:
        nearest, farthest = min(nearest, entry >> 32), max(farthest, entry >> 32)
    source, target, shift = entries, spare[: len(entries)], 0
    while farthest - nearest >> shift > 0:
        histogram[:] = 0
        for entry in source:
            histogram[((entry >> 32) - nearest >> shift) & _RADIX - 1] += 1
        start = 0
        for digit in range(_RADIX):
            start, histogram[digit] = start + histogram[digit], start
        for entry in source:
            digit = ((entry >> 32) - nearest >> shift) & _RADIX - 1
            target[histogram[digit]] = entry
            histogram[digit] += 1
        source, target, shift = target, source, shift + _RADIX_BITS
    if shift // _RADIX_BITS % 2:
        for index in range(len(entries)):
            entries[index] = source[index]


@inlined
def sorting_space(tile_starts: Array) -> tuple[Array, Array]:
    longest = 0
    for tile in range(len(tile_starts) - 1):
        longest = max(longest, tile_starts[tile + 1] - tile_starts[tile])
    return np.empty(longest, np.int64), np.empty(_RADIX, np.uint32)
