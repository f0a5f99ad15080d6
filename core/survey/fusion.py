"""Depth maps into a surface and a cloud, one square tile of ground at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from rasterio.fill import fillnodata

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import inlined, kernel
from scenewright.core.scene.camera import View
from scenewright.core.survey.frame_depth import FrameDepth, rays_of

TILE, HALO = 512, 32
"""In cells. A tile is worked on with a halo around it, so that its edges do not show."""

_MAX_SAMPLES = 6_000_000
_LAYER = 2.0  # cells; samples this close in height are one surface
_FIRM = 300.0  # the weight that a layer needs to be a point, unless it is its cell's heaviest
_BRIDGED = 6  # the radius, in cells, of the largest hole that gets a height
_SAMPLED, _ROUGH, _DRAPED = 3000, 12, 9  # a rough cell in cells; the radius, in those, of a hole that gets colour


@dataclass(frozen=True, eq=False)
class Source:
    """A frame that has depth."""

    view: View
    """With its lens, at the size of its depth."""
    depth_file: Path
    photo: Callable[[], Array]
    points: Array
    """A few thousand of its points."""
    known_px: int
    gain: Array
    """For red, green and blue, to even out exposure."""

    @cached_property
    def bounds(self) -> Array:
        """(2, 2): the lowest x and y of its points, and the highest."""
        return np.array([self.points[:, :2].min(axis=0), self.points[:, :2].max(axis=0)], float)


@dataclass(frozen=True, eq=False)
class Fused:
    """A tile with its halo."""

    corner: Array
    cell: float
    heights: Array
    """NaN where nothing was measured, but for holes of a few cells."""
    drape: Array
    """Also across larger holes, to hang the orthophoto on."""
    points: Array
    """(N, 3), within the tile itself."""
    origins: Array
    """(N, 2): the source and the pixel, counted along rows, that saw each point best."""


def sample_points(view: View, depth: Array) -> Array:
    """See `Source.points`."""
    rows, columns = np.nonzero(depth)
    chosen = np.random.default_rng(0).integers(0, len(rows), _SAMPLED)
    rays = np.column_stack([rays_of(view.camera)[rows[chosen], columns[chosen]], np.ones(_SAMPLED)])
    return np.asarray((rays * depth[rows[chosen], columns[chosen], None]) @ view.rotation + view.centre, np.float32)


def fuse(corner: Array, cell: float, sources: list[Source]) -> Fused:
    """`corner` is the halo's north-west one."""
    side = TILE + 2 * HALO
    low, high = corner - (0, side * cell), corner + np.array([side * cell, 0])
    expected = 0.0
    for source in sources:
        overlap = (np.minimum(source.bounds[1], high) - np.maximum(source.bounds[0], low)).clip(0)
        expected += source.known_px * overlap.prod() / (np.ptp(source.bounds, axis=0) + cell).prod()
    stride = 1 + int(1.5 * expected / _MAX_SAMPLES)
    samples, origins, count = np.empty((_MAX_SAMPLES, 4), np.float32), np.empty((_MAX_SAMPLES, 2), np.int32), 0
    for number, source in enumerate(sources):
        found, view = FrameDepth.read(source.depth_file), source.view
        to_cells = np.column_stack([view.rotation.T, view.centre - np.append(corner, 0)]) / [[cell], [-cell], [cell]]
        arguments = found.depth, found.confidence, rays_of(view.camera), to_cells, side, stride, number
        count = _collect(*arguments, samples, origins, count)
    heights, merged, best = (
        np.full((side, side), np.nan, np.float32),
        np.empty((count, 4), np.float32),
        np.empty(count, np.int32),
    )
    count = _merge(samples[:count], heights, merged, best)
    points = merged[:count, :3] * np.array([cell, -cell, cell]) + np.append(corner, 0)
    heights *= cell
    known = np.isfinite(heights).view(np.uint8)
    bridged = _closed(known, _BRIDGED)
    heights = np.where(bridged, _filled(heights, known, _BRIDGED), np.nan)
    rough, draped = _rough_surface(corner, cell, sources)
    drape = cv2.medianBlur(np.where(bridged, heights, rough), 5)  # spikes among leaves would shred the picture
    return Fused(corner, cell, heights, np.where(bridged | draped, drape, np.nan), points, origins[best[:count]])


def _rough_surface(corner: Array, cell: float, sources: list[Source]) -> tuple[Array, Array]:
    """Smooth heights for the tile from the sources' few points, and where those points surround it closely enough."""
    margin, side = 2 * _DRAPED, (TILE + 2 * HALO) // _ROUGH
    points, size = np.concatenate([source.points for source in sources]), side + 2 * margin
    x, y = ((points[:, :2] - corner) / (cell, -cell) / _ROUGH + margin).T
    counts, sums = (np.histogram2d(y, x, size, [(0, size)] * 2, weights=w)[0] for w in (None, points[:, 2]))
    known = (counts > 0).view(np.uint8)
    heights = cv2.blur(_filled((sums / np.maximum(counts, 1)).astype(np.float32), known, 2 * _DRAPED), (3, 3))
    heights, draped = (
        cv2.resize(each[margin:-margin, margin:-margin], None, fx=_ROUGH, fy=_ROUGH)
        for each in (heights, _closed(known, _DRAPED).astype(np.float32))
    )
    return heights, draped > 0.5


def _filled(heights: Array, known: Array, radius: int) -> Array:
    return np.asarray(fillnodata(heights, known, 2 * radius))


def _closed(known: Array, radius: int) -> Array:
    """With the holes that no disc of this radius fits in."""
    open_ground = cv2.distanceTransform(1 - known, cv2.DIST_L2, 5) > radius
    return np.asarray((cv2.distanceTransform((~open_ground).view(np.uint8), cv2.DIST_L2, 5) > radius) | (known > 0))


@kernel
def _collect(
    depth: Array,
    confidence: Array,
    rays: Array,
    to_cells: Array,
    side: int,
    stride: int,
    source: int,
    samples: Array,
    origins: Array,
    count: int,
) -> int:
    """Append the pixels that fall in the tile, as column, row and height in cells, and weight."""
    height, width = depth.shape
    for y in range(height):
        for x in range((y + source) % stride, width, stride):
            z = depth[y, x]
            u, v = rays[y, x, 0] * z, rays[y, x, 1] * z
            column = to_cells[0, 0] * u + to_cells[0, 1] * v + to_cells[0, 2] * z + to_cells[0, 3]
            row = to_cells[1, 0] * u + to_cells[1, 1] * v + to_cells[1, 2] * z + to_cells[1, 3]
            if z > 0 and 0 <= column < side - 0.001 and 0 <= row < side - 0.001 and count < len(samples):
                samples[count, 0], samples[count, 1], samples[count, 3] = column, row, confidence[y, x] + 1.0
                samples[count, 2] = to_cells[2, 0] * u + to_cells[2, 1] * v + to_cells[2, 2] * z + to_cells[2, 3]
                origins[count, 0], origins[count, 1] = source, y * width + x
                count += 1
    return count


@inlined
def _by_cell_and_height(samples: Array, side: int) -> tuple[Array, Array]:
    """The samples' order, and where each cell starts in it."""
    starts, order = np.zeros(side * side + 1, np.int32), np.empty(len(samples), np.int32)
    for sample in range(len(samples)):
        starts[int(samples[sample, 1]) * side + int(samples[sample, 0]) + 1] += 1
    for cell in range(side * side):
        starts[cell + 1] += starts[cell]
    filled = np.zeros(side * side, np.int32)
    for sample in range(len(samples)):
        cell = int(samples[sample, 1]) * side + int(samples[sample, 0])
        at = starts[cell] + filled[cell]
        while at > starts[cell] and samples[order[at - 1], 2] > samples[sample, 2]:
            order[at], at = order[at - 1], at - 1
        order[at] = sample
        filled[cell] += 1
    return order, starts


@kernel
def _merge(samples: Array, heights: Array, points: Array, best: Array) -> int:
    """Average each layer of a cell into a point. The cell's height is that of the layer with the most weight."""
    side, count = len(heights), 0
    order, starts = _by_cell_and_height(samples, side)
    for row in range(side):
        for column in range(side):
            at, end, most = starts[row * side + column], starts[row * side + column + 1], 0.0
            own = count
            while at < end:
                first, strongest, x, y, z, total = at, order[at], 0.0, 0.0, 0.0, 0.0
                while at < end and (at == first or samples[order[at], 2] < z / total + _LAYER):
                    sample, at = order[at], at + 1
                    weight = samples[sample, 3]
                    x, y, z = (
                        x + weight * samples[sample, 0],
                        y + weight * samples[sample, 1],
                        z + weight * samples[sample, 2],
                    )
                    strongest, total = sample if weight > samples[strongest, 3] else strongest, total + weight
                if total > most:
                    heights[row, column], most = z / total, total
                if min(row, column) >= HALO and max(row, column) < side - HALO:
                    points[count, 0], points[count, 1], points[count, 2] = x / total, y / total, z / total
                    points[count, 3], best[count], count = total, strongest, count + 1
            kept = own
            for point in range(own, count):
                if points[point, 3] >= 0.999 * min(most, _FIRM):
                    for axis in range(3):
                        points[kept, axis] = points[point, axis]
                    best[kept], kept = best[point], kept + 1
            count = kept
    return count
