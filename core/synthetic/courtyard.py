"""A small paved court between four unlike walls, with its middle left clear."""

import numpy as np

from scenewright.core.synthetic import furniture, palette, plants
from scenewright.core.synthetic.facades import Style, facade
from scenewright.core.synthetic.mesh import Material, Mesh, Model, joined, polar, rectangle

_HALF_M = 5.5
_SLAB_M = 0.34
_WALLS = (
    Style(palette.BRICK, Material.BRICK, palette.SLATE),
    Style(palette.OCHRE, Material.STONE, palette.SLATE, palette.SAGE),
    Style(palette.ROSE, Material.BRICK, palette.SLATE),
    Style(palette.CREAM, Material.STONE, palette.SLATE, palette.NAVY),
)


def courtyard_mesh(rng: np.random.Generator) -> Mesh:
    parts = [
        furniture.bench(rng).placed((-2.6, 4.6, 0)),
        furniture.bench(rng).placed((4.7, 1.2, 0), -90),
        furniture.lamp(rng).placed((2.2, 3.6, 0)),
        furniture.cafe_table(rng, palette.IVORY).placed((-4.0, 1.6, 0), 70),
    ]
    for angle, distance in (5, 4.6), (38, 5.2), (66, 4.9), (97, 3.9), (135, 5.4), (188, 4.7):
        pot = Model(rng)
        pot.lathe((0, 0, 0), [(0.22, 0), (0.34, 0.45), (0, 0.45)], palette.TERRACOTTA, Material.STONE)
        bush = plants.shrub(rng, rng.uniform(0.35, 0.5), rng.choice(palette.FLOWERS)).placed((0, 0, 0.4))
        parts.append(joined([pot.mesh(), bush]).placed(polar(distance, angle)))
    for index, style in enumerate(_WALLS):
        wall = Model(rng)
        facade(wall, 2 * _HALF_M, 2, 3 + index % 2, style)
        parts.append(wall.mesh().placed((0, _HALF_M, 0)).placed((0, 0, 0), 90 * index))
    return joined([*parts, _paving(rng)])


def _paving(rng: np.random.Generator) -> Mesh:
    model = Model(rng)
    for y in np.arange(-_HALF_M, _HALF_M, _SLAB_M):
        x = -_HALF_M
        while x < _HALF_M:
            length = _SLAB_M * rng.uniform(0.7, 1.8)
            colour = np.multiply(palette.KERB if rng.random() < 0.15 else palette.PAVING, rng.normal(0.92, 0.06))
            model.quads(rectangle((x, x + length), (y, y + _SLAB_M), 0), colour, Material.PLASTER)
            x += length
    return model.mesh()
