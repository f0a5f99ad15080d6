"""Where everything stands. The paved ring and the air above it stay clear for the cameras."""

import numpy as np

from scenewright.core.synthetic import furniture, palette, plants
from scenewright.core.synthetic.buildings import hall, house
from scenewright.core.synthetic.facades import Style
from scenewright.core.synthetic.ground import TERRACE_M, WALK_M, ground_mesh
from scenewright.core.synthetic.mesh import Material, Mesh, joined, polar

_HOUSE_FRONT_M = 45.0
_HOUSE_DEPTH_M = 11.0
_HOUSES = {  # by angle around the hall: width, storeys, style
    8: (24.0, 2, Style(palette.OCHRE, Material.PLASTER, palette.TERRACOTTA, palette.SAGE)),
    56: (18.0, 3, Style(palette.CREAM, Material.STONE, palette.TERRACOTTA)),
    104: (26.0, 2, Style(palette.ROSE, Material.PLASTER, palette.TERRACOTTA, palette.IVORY)),
    152: (24.0, 2, Style(palette.CREAM, Material.PLASTER, palette.TERRACOTTA, palette.NAVY)),
    203: (18.0, 3, Style(palette.OCHRE, Material.STONE, palette.SLATE)),
    252: (24.0, 2, Style(palette.IVORY, Material.PLASTER, palette.TERRACOTTA, palette.CRIMSON)),
    312: (18.0, 2, Style(palette.ROSE, Material.BRICK, palette.TERRACOTTA, palette.SAGE)),
}
PATH_ANGLES_DEG = tuple(_HOUSES)
FLOWER_BEDS = tuple(
    (polar(distance, angle), radius)
    for distance, angle, radius in [
        (20, 246, 2.6), (20, 294, 2.6), (22.5, 226, 1.4), (22.8, 316, 1.4), (21.5, 55, 2.0), (19, 112, 2.2),
        (22.5, 131, 1.7), (22.5, 72, 1.3), (22.8, 197, 1.6), (23, 20, 1.4), (23, 340, 1.5),
    ]
)  # fmt: skip


def campus_mesh(rng: np.random.Generator) -> Mesh:
    houses = [
        house(rng, width, _HOUSE_DEPTH_M, storeys, style).placed(
            polar(_HOUSE_FRONT_M + _HOUSE_DEPTH_M / 2, angle), angle - 90
        )
        for angle, (width, storeys, style) in _HOUSES.items()
    ]
    # Near things come first and the ground last, so that most hidden pixels are never written.
    return joined([hall(rng), *_furniture(rng), *_garden(rng), *houses, *_trees(rng), ground_mesh(rng)])


def _furniture(rng: np.random.Generator) -> list[Mesh]:
    parts = [furniture.fountain(rng).placed((0, -18, 0)), furniture.obelisk(rng).placed((-21, 0, 0))]
    for x, y, colour in (6, 11, palette.IVORY), (11.5, 10.6, palette.OCHRE), (16, 8, palette.IVORY):
        parts.append(furniture.cafe_table(rng, colour).placed((x, y, 0), rng.uniform(0, 180)))
    for x, y in (-5, -12.4), (5, -12.4), (-4.5, 12.6), (-18.4, 4.4), (-18.4, -4.4), (18.4, -5):
        parts.append(furniture.lamp(rng).placed((x, y, 0)))
    for x, y, heading in (-9, -12.2, 0), (9, -12.2, 0), (-10, 12.2, 180), (18.2, -8, 90), (-18.2, 8, -90):
        parts.append(furniture.bench(rng).placed((x, y, 0), heading))
    for angle in PATH_ANGLES_DEG:
        parts.append(furniture.lamp(rng).placed(polar(WALK_M[1] + 1, angle + 5)))
        parts.append(furniture.bench(rng).placed(polar(WALK_M[1] + 0.6, angle - 10), angle - 100))
    return parts


def _garden(rng: np.random.Generator) -> list[Mesh]:
    parts = []
    for x in -12, -10.2, -8.4, -6.6, 6.6, 8.4, 10.2, 12:
        bush = plants.shrub(rng, rng.uniform(0.6, 0.85), rng.choice(palette.FLOWERS) if rng.random() < 0.4 else None)
        parts += [bush.placed((x, -8.2, 0)), bush.placed((-x, 8.2, 0), 180)]
    for centre, radius in FLOWER_BEDS:
        bloom = rng.choice(palette.FLOWERS)
        for angle in np.linspace(0, 360, round(3 * radius), endpoint=False):
            parts.append(plants.shrub(rng, rng.uniform(0.3, 0.5), bloom).placed(centre + polar(0.55 * radius, angle)))
    x, y = TERRACE_M[0] - 3, TERRACE_M[1] - 4
    parts += [plants.cypress(rng, height).placed(at) for height, at in [(7.5, (-x, -y, 0)), (7, (x, -y, 0))]]
    parts.append(plants.tree(rng, 6.5, palette.FOLIAGE[-2], 2600).placed((-x, y + 1, 0)))
    for angle, (width, _, _) in _HOUSES.items():
        for along in np.arange(4.5, width / 2, 1.9):
            for side in -90, 90:
                at = polar(_HOUSE_FRONT_M - 1.4, angle) + polar(along, angle + side)
                parts.append(plants.shrub(rng, rng.uniform(0.6, 1.1)).placed(at))
    return parts


def _trees(rng: np.random.Generator) -> list[Mesh]:
    parts = []
    angles = np.array([*PATH_ANGLES_DEG, PATH_ANGLES_DEG[0] + 360])
    for gap in (angles[1:] + angles[:-1]) / 2:
        for distance, offset, height in (42, -5, 8), (46, 4, 10), (55, -2, 13):
            tree = plants.tree(rng, height * rng.uniform(0.9, 1.1), rng.choice(palette.FOLIAGE), 2200)
            parts.append(tree.placed(polar(distance, gap + offset)))
    for distance, count, leaves in (67, 36, 800), (82, 38, 400), (104, 40, 200), (140, 44, 100):
        for angle in (np.arange(count) + rng.uniform(-0.4, 0.4, count)) * 360 / count:
            tree = plants.tree(rng, rng.uniform(11, 17), rng.choice(palette.FOLIAGE), leaves)
            parts.append(tree.placed(polar(distance * rng.uniform(0.95, 1.12), angle)))
    return parts
