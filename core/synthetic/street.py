"""A made-up street of any length along x, which winds, climbs and falls. It has kerbs, houses and traffic."""

import math
from functools import cache

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import rotation_about
from scenewright.core.geometry.trajectory import rigid
from scenewright.core.kernels.jit import claimed, inlined, kernel, on_all_cores
from scenewright.core.scene.camera import View
from scenewright.core.synthetic import furniture, palette, plants
from scenewright.core.synthetic.buildings import house
from scenewright.core.synthetic.facades import Style
from scenewright.core.synthetic.mesh import Material, Mesh, Model, joined, polar, rectangle
from scenewright.core.synthetic.raster import NO_FACE, rasterise
from scenewright.core.synthetic.sky import Sky

KERB_Y_M, KERB_M, PAVEMENT_Y_M = 5.5, 0.15, 8.5
LANE_Y_M, PARKING_Y_M = 1.6, 4.4
CAR_SIZE_M = np.array([4.2, 1.8, 1.5])
_BLOCK_M, _SIGHT_BLOCKS, _END_BLOCKS = 16, 8, 2
_ONCOMING_EVERY_M, _ONCOMING_M_PER_S = 120.0, 6.0
_WALLS = (palette.OCHRE, palette.CREAM, palette.ROSE, palette.IVORY, palette.BRICK, palette.SAGE)
_PAINTS = (palette.NAVY, palette.VERDIGRIS, palette.IVORY, palette.GOLD)
_ASPHALT = (112, 112, 118)
_TO_SUN = polar(0.75, -120, 0.66)
_SAMPLES = 3
_GRAINS_M, _GRAIN = (1.1, 0.37, 0.13), 0.3


def road_middle(x: Array | float) -> Array:
    """(..., 3) of the centre line. Slopes reach 7%."""
    return np.stack([np.asarray(x), 6 * np.sin(x * 2 * np.pi / 150), 1.2 * np.sin(x * 2 * np.pi / 110)], axis=-1)


def road_pose(x: float, y: float) -> Array:
    """`world_from_body` of what stands on the road, `y` left of its middle, facing along it."""
    ahead = road_middle(x + 0.5) - road_middle(x - 0.5)
    yaw, climb = math.atan2(ahead[1], ahead[0]), math.atan2(ahead[2], math.hypot(*ahead[:2]))
    turn = rotation_about(np.array([0, 0, yaw])) @ rotation_about(np.array([0, -climb, 0]))
    return rigid(turn, road_middle(x) + np.array([0, y, 0]))


class Street:
    def __init__(self, length_m: float, seed: int = 0, traffic: bool = True) -> None:
        self._seed, self._traffic, self._sky = seed, traffic, Sky(np.random.default_rng(seed))
        self._blocks = range(-_END_BLOCKS, math.ceil(length_m / _BLOCK_M) + _END_BLOCKS)
        self._block = cache(self._build_block)
        self._oncoming = _lit(_car(np.random.default_rng(seed), palette.CRIMSON))
        self._near: tuple[int, Array, Array] | None = None

    def cars(self, time_s: float) -> dict[str, Array]:
        """`world_from_car`, from the middle of its floor, by a name that starts with `parked` or `moving`."""
        poses = {f"parked{block}": _parked(block) for block in self._blocks if block % 2 == 0}
        start, end = self._blocks[0] * _BLOCK_M, self._blocks[-1] * _BLOCK_M
        for number in range(math.ceil(2 * end / _ONCOMING_EVERY_M) if self._traffic else 0):
            if start < (x := 16 + number * _ONCOMING_EVERY_M - _ONCOMING_M_PER_S * time_s) < end:
                poses[f"moving{number}"] = road_pose(x, LANE_Y_M) @ np.diag([-1.0, -1.0, 1.0, 1.0])
        return poses

    def render(self, view: View, time_s: float | None = None) -> tuple[Array, Array]:
        """(H, W, 3) uint8 RGB and (H, W) depth, inf for sky. Without a time nothing drives by."""
        corners, colours, still = self._faces(view, time_s)
        faces, nearness = rasterise(corners, View(view.camera.scaled(_SAMPLES), view.cam_from_world))
        image, rays = self._sky.render(view), np.linalg.inv(view.camera.matrix).T @ view.rotation
        on_all_cores(_shade, faces, nearness, np.vstack([rays, view.centre]), colours, still, image)
        with np.errstate(divide="ignore"):
            return image, 1 / nearness[_SAMPLES // 2 :: _SAMPLES, _SAMPLES // 2 :: _SAMPLES]

    def depths(self, views: list[View], time_s: float | None) -> list[Array]:
        """As `render` gives them, for views near each other."""
        corners = self._faces(views[0], time_s)[0]
        with np.errstate(divide="ignore"):
            return [1 / rasterise(corners, view)[1] for view in views]

    def _faces(self, view: View, time_s: float | None) -> tuple[Array, Array, int]:
        """Corners and lit colours of what is in sight, and how many of them, the first, stand still."""
        here = math.floor(view.centre[0] / _BLOCK_M)
        if not self._near or self._near[0] != here:
            blocks = [self._block(block) for block in self._blocks if abs(block - here) <= _SIGHT_BLOCKS]
            self._near = (
                here,
                np.concatenate([each[0] for each in blocks]),
                np.concatenate([each[1] for each in blocks]),
            )
        _, corners, colours = self._near
        cars = {} if time_s is None else self.cars(time_s)
        poses = [pose for name, pose in cars.items() if name.startswith("moving")]
        moving = [self._oncoming[0] @ pose[:3, :3].T + pose[:3, 3] for pose in poses]
        painted = [self._oncoming[1]] * len(poses)
        return np.concatenate([corners, *moving]), np.concatenate([colours, *painted]), len(corners)

    def _build_block(self, block: int) -> tuple[Array, Array]:
        rng, start = np.random.default_rng([self._seed, block + _END_BLOCKS]), block * _BLOCK_M
        parts = [_ground(rng, start)]
        for side in -1, 1:
            style = Style(rng.choice(_WALLS), Material.PLAIN, palette.TERRACOTTA, rng.choice(_PAINTS))
            home = house(rng, rng.uniform(11, 14), 8.0, int(rng.integers(2, 4)), style)
            parts.append(_beside(home, start + 7, side * rng.uniform(14, 16), 90 - 90 * side, sunk=0.5))
            tree = plants.tree(rng, rng.uniform(5, 8), rng.choice(palette.FOLIAGE), 300)
            parts.append(_beside(tree, start + 15, side * 11.0))
            parts.append(_beside(furniture.lamp(rng), start + rng.uniform(2, 12), side * (KERB_Y_M + 0.6)))
        if block % 2 == 0:
            car, pose = _car(rng, rng.choice(_PAINTS)), _parked(block)
            parts.append(car._replace(corners=car.corners @ pose[:3, :3].T + pose[:3, 3]))
        if block in (self._blocks[0], self._blocks[-1]):
            closing = house(rng, 40.0, 8.0, 2, Style(palette.LIMESTONE, Material.PLAIN, palette.SLATE))
            parts.append(_beside(closing, start + (_BLOCK_M if block > 0 else 0), 0, -90 if block > 0 else 90, 0.5))
        return _lit(joined(parts))


def _parked(block: int) -> Array:
    return road_pose(block * _BLOCK_M + 9.0, -PARKING_Y_M)


def _beside(mesh: Mesh, x: float, y: float, heading_deg: float = 0.0, sunk: float = 0.0) -> Mesh:
    yaw = math.degrees(math.asin(road_pose(x, 0)[1, 0]))
    return mesh.placed(road_middle(x) + np.array([0, y, -sunk]), heading_deg + yaw)


def _ground(rng: np.random.Generator, start: int) -> Mesh:
    """Laid out straight and level, a metre at a time, then sheared to follow the road."""
    model = Model(rng)
    for x in range(start, start + _BLOCK_M):
        span = x, x + 1
        for low, high in (-KERB_Y_M, -0.08), (0.08, KERB_Y_M):
            model.quads(rectangle(span, (low, high), 0), _ASPHALT)
        model.quads(rectangle(span, (-0.08, 0.08), 0), palette.IVORY if x % 4 < 2 else _ASPHALT)
        for side in -1, 1:
            bands = (KERB_Y_M, KERB_Y_M + 0.3), (KERB_Y_M + 0.3, PAVEMENT_Y_M), (PAVEMENT_Y_M, 70.0)
            for (near, far), colour in zip(bands, (palette.LIMESTONE, palette.PAVING, palette.LAWN), strict=True):
                across = min(side * near, side * far), max(side * near, side * far)
                shade = 1 if colour is palette.LAWN else rng.uniform(0.88, 1.04)
                model.quads(rectangle(span, across, KERB_M), np.multiply(colour, shade))
            model.panel(span, side * KERB_Y_M, (0, KERB_M), palette.KERB)
    mesh = model.mesh()
    return mesh._replace(corners=mesh.corners + road_middle(mesh.corners[..., 0]) * (0, 1, 1))


def _car(rng: np.random.Generator, paint: Array | tuple[int, int, int]) -> Mesh:
    model, (x, y, top) = Model(rng), CAR_SIZE_M * (0.5, 0.5, 1)
    model.box((-x, x), (-y + 0.03, y - 0.03), (0.3, 0.95), paint)
    model.box((-1.4, 0.8), (-y + 0.1, y - 0.1), (0.95, top - 0.08), palette.GLASS)
    model.box((-1.45, 0.85), (-y + 0.07, y - 0.07), (top - 0.08, top), paint)
    for along in -1.3, 1.3:
        model.box((along - 0.33, along + 0.33), (-y, y), (0, 0.64), palette.IRON)
    for across in -0.75, 0.4:
        model.box((-x - 0.02, x + 0.02), (across, across + 0.35), (0.65, 0.82), palette.CLOUD)
    return model.mesh()


def _lit(mesh: Mesh) -> tuple[Array, Array]:
    return mesh.corners, mesh.colours * (0.68 + 0.3 * np.maximum(mesh.normals @ _TO_SUN, 0))[:, None]


@inlined
def _noise(x: float, y: float, z: float) -> float:
    """Smooth, from -0.5 to 0.5, with cells of size 1."""
    i, j, k, total = math.floor(x), math.floor(y), math.floor(z), 0.0
    for corner in range(8):
        a, b, c = corner & 1, (corner >> 1) & 1, corner >> 2
        mixed = ((i + a) * 73856093 ^ (j + b) * 19349663 ^ (k + c) * 83492791) & 0xFFFFFF
        level = (mixed * (mixed * 15731 % 0xFFFFFF + 789221) >> 12) & 1023
        total += abs(1 - a - (x - i)) * abs(1 - b - (y - j)) * abs(1 - c - (z - k)) * level
    return total / 1023 - 0.5


@kernel
def _shade(ticket: Array, faces: Array, nearness: Array, rays: Array, colours: Array, still: int, image: Array) -> None:
    """Flat colours, times a grain that is fixed in the world and fades where a pixel would span it."""
    pixel_angle = math.sqrt(rays[0, 0] ** 2 + rays[0, 1] ** 2 + rays[0, 2] ** 2)
    for row in claimed(ticket, image.shape[0]):
        for column in range(image.shape[1]):
            top, left, grain = row * _SAMPLES, column * _SAMPLES, 1.0
            if 0 <= faces[top + 1, left + 1] < still:
                depth = 1 / nearness[top + 1, left + 1]
                x = rays[3, 0] + depth * (rays[2, 0] + (column + 0.5) * rays[0, 0] + (row + 0.5) * rays[1, 0])
                y = rays[3, 1] + depth * (rays[2, 1] + (column + 0.5) * rays[0, 1] + (row + 0.5) * rays[1, 1])
                z = rays[3, 2] + depth * (rays[2, 2] + (column + 0.5) * rays[0, 2] + (row + 0.5) * rays[1, 2])
                down = abs(nearness[top + 2, left + 1] - nearness[top + 1, left + 1])
                across = abs(nearness[top + 1, left + 2] - nearness[top + 1, left + 1])
                footprint = depth * (pixel_angle + _SAMPLES * depth * max(down, across))
                for size in _GRAINS_M:
                    grain += _GRAIN * _noise(x / size, y / size, z / size) / (1 + (footprint / size) ** 2)
            for channel in range(3):
                total = 0.0
                for sample in range(_SAMPLES**2):
                    face = faces[top + sample // _SAMPLES, left + sample % _SAMPLES]
                    total += image[row, column, channel] if face == NO_FACE else grain * colours[face, channel]
                image[row, column, channel] = int(min(total / _SAMPLES**2 + 0.5, 255.0))
