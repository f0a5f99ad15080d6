"""Light that is worked out once per scene: the sun's shadow map, and how much sky each point in space sees."""

from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import look_at
from scenewright.core.kernels.jit import kernel
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.mesh import UP, polar
from scenewright.core.synthetic.palette import CLOUD, HORIZON, ZENITH
from scenewright.core.synthetic.raster import projection, rasterise

_LIGHT_DISTANCE_M = 3000.0  # far enough for parallel rays, near enough for float32 depth
_SHADOW_REACH_M = 130.0
_SHADOW_PIXELS = 3584
_SKY_DIRECTIONS = 28
_SKY_PIXELS = 512
_GRID_REACH_M = 76.0
_GRID_SHAPE = (40, 304, 304)
_CELL_M = 2 * _GRID_REACH_M / _GRID_SHAPE[2]


Vector = tuple[float, float, float]


class Daylight(NamedTuple):
    """Three lights, as shares of white, and the sky's colours."""

    sun: Vector = (0.72, 0.60, 0.40)
    sky: Vector = (0.58, 0.62, 0.72)
    bounce: Vector = (0.38, 0.32, 0.23)
    zenith: tuple[int, int, int] = ZENITH
    horizon: tuple[int, int, int] = HORIZON
    cloud: tuple[int, int, int] = CLOUD


class Lighting(NamedTuple):
    to_sun: Array  # unit vector
    shadow_from_world: Array  # 3x4 projection
    shadow_map: Array  # inverse depth seen from the sun
    openness: Array  # (z, y, x) uint8: how many of `sky_directions` are unblocked; the grid is centred on the z axis
    sky_directions: int
    cell_m: float
    daylight: Daylight = Daylight()


def bake_lighting(corners: Array, to_sun: Array) -> Lighting:
    openness = np.zeros(_GRID_SHAPE, np.uint8)
    for index in range(_SKY_DIRECTIONS):
        height = 0.15 + 0.85 * (index + 0.5) / _SKY_DIRECTIONS
        direction = polar(np.sqrt(1 - height**2), 137.5 * index, height)  # the golden angle spreads them evenly
        patch = _distant_view(direction, 1.2 * _GRID_REACH_M, _SKY_PIXELS)
        _count_unblocked(rasterise(corners, patch)[1], projection(patch), openness)
    return Lighting(*_shadows(corners, to_sun), openness, _SKY_DIRECTIONS, _CELL_M)


def relit(lighting: Lighting, corners: Array, to_sun: Array, daylight: Daylight) -> Lighting:
    return Lighting(*_shadows(corners, to_sun), lighting.openness, _SKY_DIRECTIONS, _CELL_M, daylight)


def _shadows(corners: Array, to_sun: Array) -> tuple[Array, Array, Array]:
    sun = _distant_view(to_sun, _SHADOW_REACH_M, _SHADOW_PIXELS)
    return to_sun, projection(sun), rasterise(corners, sun)[1]


def _distant_view(direction: Array, reach_m: float, pixels: int) -> View:
    focal = pixels / 2 * _LIGHT_DISTANCE_M / reach_m
    camera = Camera(pixels, pixels, focal, focal, pixels / 2, pixels / 2)
    return View(camera, look_at(direction * _LIGHT_DISTANCE_M, np.zeros(3), UP))


@kernel
def _count_unblocked(inverse_depth: Array, matrix: Array, openness: Array) -> None:
    last = len(inverse_depth) - 1
    for layer in range(openness.shape[0]):
        z = (layer + 0.5) * _CELL_M
        for row in range(openness.shape[1]):
            y = (row + 0.5) * _CELL_M - _GRID_REACH_M
            for column in range(openness.shape[2]):
                x = (column + 0.5) * _CELL_M - _GRID_REACH_M
                w = matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3]
                u = int((matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3]) / w)
                v = int((matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3]) / w)
                blocker = inverse_depth[min(max(v, 0), last), min(max(u, 0), last)]
                openness[layer, row, column] += blocker * (w - _CELL_M) < 1
