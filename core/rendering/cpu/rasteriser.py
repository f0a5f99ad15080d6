"""Runs the kernels in order and keeps their buffers from frame to frame."""

import math

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.kernels.jit import on_all_cores
from scenewright.core.kernels.simd import LANES
from scenewright.core.machine import CORES
from scenewright.core.rendering.cpu.binning import bin_splats, lay_out_entries
from scenewright.core.rendering.cpu.blending import blend, blend_backward
from scenewright.core.rendering.cpu.projection import TILE, Projector, project

_CHUNKS = min(6 * CORES, 48)  # laying out their entries is serial


def padded(pixels: int) -> int:
    """A picture's width or height rounded up to whole tiles."""
    return -(-pixels // TILE) * TILE


class Rasteriser:
    """What `forward` and `backward` return, and the attributes, hold until the next `forward`."""

    def __init__(self) -> None:
        self._buffers: dict[str, Array] = {}

    def forward(self, blocks: Array, degree: int, view: Projector) -> Array:
        """The planes of a `Picture`, padded to whole tiles."""
        rows, columns = padded(view.height) // TILE, padded(view.width) // TILE
        self.ellipses = self.buffer("ellipses", len(blocks) * LANES, LANES)
        self.visible = self.buffer("visible", len(blocks)).view(np.uint32)
        counts = np.zeros((_CHUNKS, rows + 1, columns + 1), np.uint32)
        on_all_cores(project, blocks, (degree + 1) ** 2, view, self.ellipses, self.visible, counts)

        tile_starts, chunk_starts = np.zeros(rows * columns + 1, np.int64), np.zeros(_CHUNKS + 1, np.int64)
        lay_out_entries(counts, tile_starts, chunk_starts)
        entries, traces = (self.buffer(name, 2 * tile_starts[-1]).view(np.int64) for name in ("entries", "traces"))
        self.slots = self.buffer("slots", len(self.ellipses)).view(np.uint32)
        on_all_cores(bin_splats, self.ellipses, self.visible, counts, chunk_starts, entries, self.slots)

        self._tiles = self.ellipses, tile_starts, entries, traces
        self._planes = self.buffer("planes", 5, rows * TILE, columns * TILE)
        on_all_cores(blend, *self._tiles, self._planes)
        return self._planes

    def backward(self, d_planes: Array) -> Array:
        """Gradients per entry, for `projection_backward`, from those of the planes, which are zero in the padding."""
        d_entries = self.buffer("d_entries", len(self._tiles[2]), LANES)
        on_all_cores(blend_backward, *self._tiles, self.slots, self._planes, d_planes, d_entries)
        return d_entries

    def buffer(self, name: str, *shape: int) -> Array:
        """Float32 scratch space. Fresh memory would cost a page fault every 4 kB, each frame."""
        size = math.prod(shape)
        if name not in self._buffers or self._buffers[name].size < size:
            self._buffers[name] = aligned_zeros(size + size // 4)
        return self._buffers[name][:size].reshape(shape)
