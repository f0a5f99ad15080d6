"""Tiling textures for walls and roofs, and the mip-mapped atlas that holds every texture."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.synthetic.mesh import Material

NEUTRAL = 160  # the texel value that leaves a face's colour as it is
_SIZE = 1024
_TILE_M = 40.0  # longer than any wall, so that no wall repeats itself


class Texture(NamedTuple):
    texels: Array  # (S, S, 3) uint8, with S a power of two
    side_m: float


class Atlas(NamedTuple):
    """Every mip level of every material, end to end."""

    texels: Array  # (T, 3) uint8
    starts: Array  # (material, level)
    sizes: Array
    texels_per_m: Array

    @classmethod
    def of(cls, textures: Mapping[Material, Texture]) -> "Atlas":
        ordered = [textures[material] for material in Material]
        levels: list[Array] = []
        starts = np.zeros((len(ordered), 16), np.int64)
        for material, (texels, _) in enumerate(ordered):
            for level in range(len(texels).bit_length()):
                if level:
                    texels = cv2.resize(texels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
                starts[material, level] = sum(map(len, levels))
                levels.append(texels.reshape(-1, 3))
        sizes = np.array([len(texture.texels) for texture in ordered])
        return cls(np.concatenate(levels), starts, sizes, sizes / [texture.side_m for texture in ordered])


def smooth_noise(rng: np.random.Generator, size: int, columns: int, rows: int) -> Array:
    """Tiling noise of about unit variance, with the given numbers of cells (powers of two)."""
    cells = np.pad(rng.standard_normal((rows, columns), np.float32), 2, mode="wrap")
    x, y = size // columns, size // rows
    return cv2.resize(cells, None, fx=x, fy=y, interpolation=cv2.INTER_CUBIC)[2 * y : -2 * y, 2 * x : -2 * x]


def mottle(rng: np.random.Generator, size: int, strengths: Mapping[int, float]) -> Array:
    """Noise at several scales, given as {cells across: strength}."""
    total = np.zeros((size, size), np.float32)
    for cells, strength in strengths.items():
        total += strength * smooth_noise(rng, size, cells, cells)
    return total


def building_textures(rng: np.random.Generator) -> dict[Material, Texture]:
    shades = {
        Material.STONE: _courses(rng, rows=12, columns=26, variation=0.055, joint=0.17),
        Material.BRICK: _courses(rng, rows=4, columns=9, variation=0.07, joint=-0.10),
        Material.PLASTER: mottle(rng, _SIZE, {64: 0.015, 256: 0.012}),
        Material.TILES: _courses(rng, rows=9, columns=9, variation=0.085, joint=0.26),
    }
    textures = {Material.PLAIN: Texture(np.full((1, 1, 3), NEUTRAL, np.uint8), 1.0)}
    for material, shade in shades.items():
        streaks = 0.018 * smooth_noise(rng, _SIZE, 128, 16)
        shade = shade + streaks + mottle(rng, _SIZE, {16: 0.025, 64: 0.022, 128: 0.015})
        warmth = mottle(rng, _SIZE, {32: 0.012})
        textures[material] = Texture(to_texels(1 + np.dstack([shade + warmth, shade, shade - warmth])), _TILE_M)
    return textures


def to_texels(factors: Array) -> Array:
    texels: Array = np.clip(factors * NEUTRAL + 0.5, 0, 255).astype(np.uint8)
    return texels


def _courses(rng: np.random.Generator, rows: int, columns: int, variation: float, joint: float) -> Array:
    """Staggered blocks of `rows` by `columns` texels, each of its own shade, with joints darker by `joint`."""
    y, x = np.ogrid[:_SIZE, :_SIZE]
    course = y // rows
    along = x + course % 2 * (columns // 2) + rng.integers(0, columns // 3, _SIZE)[course]
    blocks = variation * rng.standard_normal((_SIZE // rows + 1, _SIZE // columns + 2), np.float32)
    shade: Array = blocks[course, along // columns] - joint * np.maximum(y % rows == 0, 0.6 * (along % columns == 0))
    return shade.astype(np.float32)
