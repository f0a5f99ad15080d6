"""A z-buffer rasteriser for convex quads. Edges are tested in homogeneous pixel coordinates, so nothing is clipped."""

import math

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, inlined, kernel, on_all_cores
from scenewright.core.scene.camera import View

NO_FACE = -1
_BAND_ROWS = 32


def rasterise(corners: Array, view: View) -> tuple[Array, Array]:
    """Per pixel, the nearest of the (N, 4, 3) quads, and its inverse depth: `NO_FACE` and 0 where there is none."""
    camera = view.camera
    projected, spans = np.empty_like(corners), np.empty((len(corners), 3), np.int32)
    count = _project(corners, projection(view), camera.width, camera.height, projected, spans)
    faces = np.empty((camera.height, camera.width), np.int32)
    inverse_depth = np.empty(faces.shape, np.float32)
    on_all_cores(_draw_bands, projected, spans[:count], faces, inverse_depth)
    return faces, inverse_depth


def projection(view: View) -> Array:
    """The 3x4 matrix from world points to (column * depth, row * depth, depth)."""
    matrix: Array = view.camera.matrix @ view.cam_from_world[:3]
    return matrix


@kernel
def _project(corners: Array, matrix: Array, width: int, height: int, projected: Array, spans: Array) -> int:
    """List the quads that may show: their homogeneous corners, and (face, first row, end row)."""
    count = 0
    for face in range(len(corners)):
        top, bottom, outside = float(height), 0.0, 15
        for corner in range(4):
            x, y, z = corners[face, corner, 0], corners[face, corner, 1], corners[face, corner, 2]
            u = matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3]
            v = matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3]
            w = matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3]
            projected[count, corner, 0], projected[count, corner, 1], projected[count, corner, 2] = u, v, w
            outside &= (u < 0) + 2 * (u > width * w) + 4 * (v < 0) + 8 * (v > height * w)
            top = min(top, max(v / w, 0.0) if w > 0 else 0.0)
            bottom = max(bottom, min(v / w, float(height)) if w > 0 else float(height))
        first, end = int(top + 0.5), int(bottom + 0.5)
        if outside == 0 and first < end:
            spans[count, 0], spans[count, 1], spans[count, 2] = face, first, end
            count += 1
    return count


@inlined
def _edge(projected: Array, quad: int, start: int, end: int) -> tuple[float, float, float]:
    """The image line through two corners."""
    u, v, w = projected[quad, start, 0], projected[quad, start, 1], projected[quad, start, 2]
    du, dv, dw = projected[quad, end, 0] - u, projected[quad, end, 1] - v, projected[quad, end, 2] - w
    return v * dw - w * dv, w * du - u * dw, u * dv - v * du


@kernel
def _draw_bands(ticket: Array, projected: Array, spans: Array, faces: Array, inverse_depth: Array) -> None:
    height, width = faces.shape
    for band in claimed(ticket, -(-height // _BAND_ROWS)):
        top = band * _BAND_ROWS
        bottom = min(top + _BAND_ROWS, height)
        for row in range(top, bottom):
            for column in range(width):
                faces[row, column], inverse_depth[row, column] = NO_FACE, 0
        for quad in range(len(spans)):
            face, first, end = spans[quad, 0], max(spans[quad, 1], top), min(spans[quad, 2], bottom)
            if first >= end:
                continue
            edges = (
                _edge(projected, quad, 0, 1),
                _edge(projected, quad, 1, 2),
                _edge(projected, quad, 2, 3),
                _edge(projected, quad, 3, 0),
            )
            # The edges sum to the quad's normal, which gives inverse depth as a plane over the image.
            a = b = c = 0.0
            for edge in edges:
                a, b, c = a + edge[0], b + edge[1], c + edge[2]
            volume = a * projected[quad, 0, 0] + b * projected[quad, 0, 1] + c * projected[quad, 0, 2]
            if abs(volume) < 1e-9:
                continue
            side = math.copysign(1.0, volume)
            for row in range(first, end):
                left, right = 0.0, float(width)
                for edge in edges:
                    slope, level = side * edge[0], side * (edge[1] * (row + 0.5) + edge[2])
                    crossing = -level / slope
                    left = max(left, crossing if slope > 0 else 0.0)
                    right = min(right, crossing if slope < 0 else right)
                    right = 0.0 if slope == 0 and level < 0 else right
                if left >= right:
                    continue
                step, start = a / volume, (0.5 * a + b * (row + 0.5) + c) / volume
                # Unsigned indices spare numba's test for negative ones, so the loop vectorises.
                for at in range(np.uint64(left + 0.5), np.uint64(right + 0.5)):
                    nearness = np.float32(start + step * at)
                    if nearness > inverse_depth[row, at]:
                        faces[row, at], inverse_depth[row, at] = face, nearness
