"""Turns a lit, textured mesh into a photo. Coverage is sampled 3x3 per pixel, and each face in a pixel shaded once."""

import math
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.kernels.jit import claimed, inlined, kernel, on_all_cores
from scenewright.core.scene.camera import View
from scenewright.core.synthetic.lighting import Lighting, Vector
from scenewright.core.synthetic.mesh import Mesh, face_normals
from scenewright.core.synthetic.raster import NO_FACE, rasterise
from scenewright.core.synthetic.textures import NEUTRAL, Atlas

_SAMPLES = 3  # odd, so that one sample gives the depth at the pixel's very centre
_MAX_TAPS = 6
_HAZE_START_M, _HAZE_HALF_M = 55.0, 260.0

# Everything about a face lies together, since faces are visited in no order.
_NORMAL, _COLOUR, _PLANE, _U_AXIS, _V_AXIS, _OFFSET, _MATERIAL = 0, 3, 6, 9, 12, 15, 17


class Surfaces(NamedTuple):
    """A mesh, packed for drawing."""

    corners: Array
    table: Array

    @classmethod
    def of(cls, mesh: Mesh) -> "Surfaces":
        planes, axes = face_normals(mesh.corners), mesh.texture_axes.reshape(-1, 6)
        table = np.column_stack([mesh.normals, mesh.colours, planes, axes, mesh.texture_offsets, mesh.materials])
        return cls(np.ascontiguousarray(mesh.corners), table.astype(np.float32))


def draw(surfaces: Surfaces, atlas: Atlas, lighting: Lighting, view: View, image: Array) -> Array:
    """Draw over `image`, which holds the sky, and return the depth."""
    faces, inverse_depth = rasterise(surfaces.corners, View(view.camera.scaled(_SAMPLES), view.cam_from_world))
    rays = np.vstack([np.linalg.inv(view.camera.matrix).T @ view.rotation, view.centre])
    on_all_cores(_shade_rows, faces, inverse_depth, rays, surfaces.table, atlas, lighting, image)
    with np.errstate(divide="ignore"):
        return 1 / inverse_depth[_SAMPLES // 2 :: _SAMPLES, _SAMPLES // 2 :: _SAMPLES]


@inlined
def _vector(table: Array, row: int, start: int) -> Vector:
    return table[row, start] + 0.0, table[row, start + 1] + 0.0, table[row, start + 2] + 0.0


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _plus(a: Vector, scale: float, b: Vector) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@inlined
def _texture(atlas: Atlas, material: int, u: float, v: float, du: float, dv: float, narrow: float) -> Vector:
    """The mean over a footprint `narrow` wide that stretches along (du, dv), all in metres."""
    density = atlas.texels_per_m[material]
    length = math.sqrt(du * du + dv * dv)
    width, level, size = max(narrow, length / _MAX_TAPS) * density, 0, atlas.sizes[material]
    while width > 1.6 and size > 1:
        width, density, level, size = width / 2, density / 2, level + 1, size >> 1
    taps = int(min(length * density + 1, _MAX_TAPS))
    start, wrap = atlas.starts[material, level], size - 1
    total = (0.0, 0.0, 0.0)
    for tap in range(taps):
        along = (tap + 0.5) / taps - 0.5
        x, y = (u + along * du) * density - 0.5, (v + along * dv) * density - 0.5
        column, row = math.floor(x), math.floor(y)
        for corner in range(4):
            right, down = corner & 1, corner >> 1
            weight = abs(1 - right - (x - column)) * abs(1 - down - (y - row)) / (taps * NEUTRAL)
            texel = start + ((row + down) & wrap) * size + ((column + right) & wrap)
            total = _plus(total, weight, _vector(atlas.texels, texel, 0))
    return total


@inlined
def _sunlit(lighting: Lighting, point: Vector) -> float:
    """The share of the sun that reaches a point, from 3x3 shadow texels."""
    matrix, shadow_map = lighting.shadow_from_world, lighting.shadow_map
    depth = _dot(_vector(matrix, 2, 0), point) + matrix[2, 3]
    x = (_dot(_vector(matrix, 0, 0), point) + matrix[0, 3]) / depth
    y = (_dot(_vector(matrix, 1, 0), point) + matrix[1, 3]) / depth
    if min(x, y) < 1 or max(x, y) >= len(shadow_map) - 1:
        return 1.0
    column, row, limit, lit = int(x), int(y), 1 / (depth - 0.06), 0.0
    for down in range(-1, 2):
        for right in range(-1, 2):
            weight = min(1.5 - abs(row + down + 0.5 - y), 1.0) * min(1.5 - abs(column + right + 0.5 - x), 1.0)
            lit += weight * (shadow_map[row + down, column + right] < limit)
    return lit / 4


@inlined
def _sky_seen(lighting: Lighting, point: Vector) -> float:
    grid = lighting.openness
    layers, rows, columns = grid.shape
    x = point[0] / lighting.cell_m + (columns - 1) / 2
    y = point[1] / lighting.cell_m + (rows - 1) / 2
    z = min(max(point[2] / lighting.cell_m - 0.5, 0.0), layers - 1.001)
    inside = min(min(min(x, columns - 1 - x), min(y, rows - 1 - y)) / 16, 1.0)  # fades out the grid's edge
    if inside <= 0:
        return 0.8
    column, row, layer, seen = int(x), int(y), int(z), 0.0
    for corner in range(8):
        i, j, k = corner & 1, (corner >> 1) & 1, corner >> 2
        weight = abs(1 - i - (x - column)) * abs(1 - j - (y - row)) * abs(1 - k - (z - layer))
        seen += weight * grid[layer + k, row + j, column + i]
    return inside * seen / lighting.sky_directions + (1 - inside) * 0.8


@inlined
def _lit(lighting: Lighting, point: Vector, normal: Vector, colour: Vector) -> Vector:
    sun = max(_dot(normal, (lighting.to_sun[0], lighting.to_sun[1], lighting.to_sun[2])), 0.0)
    if sun > 0:
        sun = math.sqrt(sun) * _sunlit(lighting, _plus(point, 0.1, normal))
    sky = 0.22 + 0.78 * _sky_seen(lighting, _plus(point, lighting.cell_m, normal))
    bounce = (1 - normal[2]) * sky * 1.1 if normal[2] >= 0 else (1.1 + 0.6 * normal[2]) * sky
    day = lighting.daylight
    light = _plus(_plus(_plus((0.0, 0.0, 0.0), sun, day.sun), sky, day.sky), bounce, day.bounce)
    # Haze grows with distance from the campus, not from the camera, so that every view agrees on it.
    far = max(math.sqrt(_dot(point, point)) - _HAZE_START_M, 0.0) / _HAZE_HALF_M
    clear = 1 / (1 + far * (0.7 + 0.3 * far))
    return (  # the root stands for gamma
        colour[0] * math.sqrt(light[0]) * clear + day.horizon[0] * (1 - clear),
        colour[1] * math.sqrt(light[1]) * clear + day.horizon[1] * (1 - clear),
        colour[2] * math.sqrt(light[2]) * clear + day.horizon[2] * (1 - clear),
    )


@kernel
def _shade_rows(
    ticket: Array,
    faces: Array,
    inverse_depth: Array,
    rays: Array,
    table: Array,
    atlas: Atlas,
    lighting: Lighting,
    image: Array,
) -> None:
    """`rays` holds a ray's change per column and per row, the ray through the image's corner, and their origin."""
    per_column, per_row = _vector(rays, 0, 0), _vector(rays, 1, 0)
    for row in claimed(ticket, image.shape[0]):
        for column in range(image.shape[1]):
            pixel, done = (0.0, 0.0, 0.0), 0
            for sample in range(_SAMPLES**2):
                if done >> sample & 1:
                    continue
                face = faces[row * _SAMPLES + sample // _SAMPLES, column * _SAMPLES + sample % _SAMPLES]
                count, x, y, nearness = 0, 0.0, 0.0, 0.0
                for down in range(_SAMPLES):
                    for right in range(_SAMPLES):
                        if faces[row * _SAMPLES + down, column * _SAMPLES + right] == face:
                            done |= 1 << (down * _SAMPLES + right)
                            count, x, y = count + 1, x + right + 0.5, y + down + 0.5
                            nearness += inverse_depth[row * _SAMPLES + down, column * _SAMPLES + right]
                if face == NO_FACE:
                    sky = (image[row, column, 0] + 0.0, image[row, column, 1] + 0.0, image[row, column, 2] + 0.0)
                    pixel = _plus(pixel, count / _SAMPLES**2, sky)
                    continue
                x, y, depth = column + x / (count * _SAMPLES), row + y / (count * _SAMPLES), count / nearness
                ray = _plus(_plus(_vector(rays, 2, 0), x, per_column), y, per_row)
                point = _plus(_vector(rays, 3, 0), depth, ray)
                colour, material = _vector(table, face, _COLOUR), int(table[face, _MATERIAL])
                if atlas.sizes[material] > 1:
                    plane = _vector(table, face, _PLANE)
                    wide = _plus(per_column, -_dot(plane, per_column) / _dot(plane, ray), ray)
                    narrow = _plus(per_row, -_dot(plane, per_row) / _dot(plane, ray), ray)
                    if _dot(wide, wide) < _dot(narrow, narrow):
                        wide, narrow = narrow, wide
                    u_axis, v_axis = _vector(table, face, _U_AXIS), _vector(table, face, _V_AXIS)
                    u, v = _dot(u_axis, point) + table[face, _OFFSET], _dot(v_axis, point) + table[face, _OFFSET + 1]
                    du, dv = depth * _dot(u_axis, wide), depth * _dot(v_axis, wide)
                    tint = _texture(atlas, material, u, v, du, dv, depth * math.sqrt(_dot(narrow, narrow)))
                    colour = (colour[0] * tint[0], colour[1] * tint[1], colour[2] * tint[2])
                pixel = _plus(pixel, count / _SAMPLES**2, _lit(lighting, point, _vector(table, face, _NORMAL), colour))
            for channel in range(3):
                image[row, column, channel] = int(min(pixel[channel] + 0.5, 255.0))
