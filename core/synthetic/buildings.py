"""Whole buildings, centred on the origin with their fronts to -y."""

import numpy as np

from scenewright.core.synthetic import palette
from scenewright.core.synthetic.facades import PLINTH_M, Style, clock, facade, lettering, wall_height, window
from scenewright.core.synthetic.mesh import Material, Mesh, Model, Triple, arc, joined, rectangle

HALL_WIDTH_M, HALL_DEPTH_M = 26.0, 14.0
_HALL_STYLE = Style(palette.BRICK, Material.BRICK, palette.SLATE)
_HALL_EAVES_M = wall_height(2)
_PORCH_M = 1.2
_BAY_M = 3.3
_ROOF_SLOPE = 0.62


def hall(rng: np.random.Generator) -> Mesh:
    """The doppelganger: one facade serves as front and back, and only the name and banners tell them apart."""
    face = _hall_face(rng)
    front = joined([face, _signs(rng, "ARTS", palette.CRIMSON)]).placed((0, -HALL_DEPTH_M / 2, 0))
    back = joined([face, _signs(rng, "SCIENCE", palette.NAVY)]).placed((0, HALL_DEPTH_M / 2, 0), 180)
    west = Model(rng)
    facade(west, HALL_DEPTH_M, 2, 3, Style(palette.BRICK, Material.BRICK, palette.SLATE, palette.SAGE), entrance=True)
    _gable(west, 3.4, _HALL_EAVES_M + 0.4, -0.55, palette.SLATE)
    east = Model(rng)
    facade(east, HALL_DEPTH_M, 2, 4, _HALL_STYLE)
    sides = [
        west.mesh().placed((-HALL_WIDTH_M / 2, 0, 0), -90),
        joined([east.mesh(), _conservatory(rng)]).placed((HALL_WIDTH_M / 2, 0, 0), 90),
    ]
    roof = _roof(rng, HALL_WIDTH_M, HALL_DEPTH_M, _HALL_EAVES_M, palette.SLATE)
    return joined([front, back, *sides, roof, _clock_tower(rng).placed((0, 0, 0.9))])


def house(rng: np.random.Generator, width: float, depth: float, storeys: int, style: Style) -> Mesh:
    parts = [_roof(rng, width, depth, wall_height(storeys), style.roof)]
    for heading, length, setback in (0, width, depth), (90, depth, width), (180, width, depth), (270, depth, width):
        side = Model(rng)
        facade(side, length, storeys, int(length / _BAY_M - 1) // 2 * 2 + 1, style, entrance=heading == 0)
        if heading == 0:
            _gable(side, rng.uniform(3, 4.2), wall_height(storeys) + 0.4, -0.55, style.roof)
            for x in -0.3 * width, 0.3 * width:
                _dormer(side, x, wall_height(storeys), style.roof)
        parts.append(side.mesh().placed((0, -setback / 2, 0)).placed((0, 0, 0), heading))
    return joined(parts)


def _hall_face(rng: np.random.Generator) -> Mesh:
    wall, porch, eaves = Model(rng), Model(rng), _HALL_EAVES_M
    facade(wall, HALL_WIDTH_M, 2, 9, _HALL_STYLE)
    for x in -7.4, 7.4:
        _dormer(wall, x, eaves, palette.VERDIGRIS)
    facade(porch, 9.0, 2, 1, Style(palette.LIMESTONE, Material.STONE, palette.SLATE), entrance=True)
    porch.box((-4.5, 4.5), (0.01, _PORCH_M), (0, eaves), palette.LIMESTONE, Material.STONE)
    column = [(0.5, 0), (0.5, 0.2), (0.38, 0.35), (0.32, 6.9), (0.5, 7.2), (0.5, 7.4)]
    for x in -4.0, -1.85, 1.85, 4.0:
        porch.box((x - 0.55, x + 0.55), (-1.05, 0), (0, PLINTH_M + 0.05), palette.SANDSTONE, Material.STONE)
        porch.lathe((x, -0.5, PLINTH_M + 0.05), column, palette.IVORY, Material.PLASTER)
    porch.box((-4.65, 4.65), (-1.0, _PORCH_M), (eaves - 0.95, eaves + 0.15), palette.LIMESTONE, Material.PLASTER)
    porch.box((-5.0, 5.0), (-1.3, _PORCH_M), (eaves + 0.15, eaves + 0.42), palette.IVORY, Material.STONE)
    _gable(porch, 5.0, eaves + 0.42, -1.05, palette.SLATE)
    return joined([wall.mesh(), porch.mesh().placed((0, -_PORCH_M, 0))])


def _signs(rng: np.random.Generator, name: str, colour: Triple) -> Mesh:
    model = Model(rng)
    lettering(model, name, -1.02, _HALL_EAVES_M - 0.4, 0.6, palette.OAK)
    for x in -2.92, 2.92:
        banner = np.array([(x - 0.55, 7.9), (x - 0.55, 4.5), (x, 4.0), (x + 0.55, 4.5), (x + 0.55, 7.9)])
        model.relief(banner, (-0.42, -0.4), colour, Material.PLASTER)
        model.relief(arc(x, 6.6, 0.36, points=5), (-0.44, -0.4), palette.GOLD)
        model.panel((x - 0.55, x + 0.55), -0.44, (4.9, 5.05), palette.GOLD)
    return model.mesh().placed((0, -_PORCH_M, 0))


def _roof(rng: np.random.Generator, width: float, depth: float, eaves: float, colour: Triple) -> Mesh:
    """A hipped roof on a cornice, with chimneys."""
    model, x, y = Model(rng), width / 2, depth / 2
    ridge = eaves + 0.4 + (y + 0.6) * _ROOF_SLOPE
    for reach, z in (0.35, eaves), (0.52, eaves + 0.2):
        model.box((-x - reach, x + reach), (-y - reach, y + reach), (z, z + 0.2), palette.IVORY, Material.STONE)
    skirt = rectangle((-x - 0.6, x + 0.6), (-y - 0.6, y + 0.6), eaves + 0.4)
    model.loft([skirt, rectangle((y - x, x - y), (0, 0), ridge)], colour, Material.TILES)
    model.box((y - x, x - y), (-0.14, 0.14), (ridge - 0.1, ridge + 0.1), np.multiply(colour, 1.2), Material.STONE)
    for at in y - x, x - y:
        model.box((at - 0.45, at + 0.45), (-0.8, 0.8), (ridge - 1, ridge + 1.3), palette.BRICK, Material.BRICK)
        model.box((at - 0.58, at + 0.58), (-0.93, 0.93), (ridge + 1.3, ridge + 1.5), palette.LIMESTONE)
        for pot in -0.4, 0.4:
            model.lathe((at, pot, ridge + 1.5), [(0.2, 0), (0.15, 0.55), (0, 0.55)], palette.TERRACOTTA, sides=6)
    return model.mesh()


def _gable(model: Model, half: float, z: float, y: float, roof: Triple) -> None:
    """A pediment with a round window, whose own roof runs back into the main one."""
    rise = half * 0.48
    model.relief(np.array([(-half, z), (half, z), (0, z + rise)]), (y, 0.5), palette.LIMESTONE, Material.STONE)
    for start, end in ((-half - 0.2, z), (0, z + rise + 0.1)), ((0, z + rise + 0.1), (half + 0.2, z)):
        for lift, thickness, front, colour, material in (
            (0.0, 0.28, y - 0.3, palette.IVORY, Material.PLASTER),
            (0.28, 0.08, y - 0.38, roof, Material.TILES),
        ):
            slab = np.array([start, end, end, start]) + np.outer([0, 0, 1, 1], (0, thickness)) + (0, lift)
            model.relief(slab, (front, 6.0 if half > 4.5 else 4.0), colour, material)
    model.relief(arc(0, z + 0.42 * rise, 0.3 * rise), (y - 0.1, y), palette.IVORY)
    model.relief(arc(0, z + 0.42 * rise, 0.21 * rise), (y - 0.12, y), palette.GLASS)


def _dormer(model: Model, x: float, eaves: float, roof: Triple) -> None:
    top = eaves + 2.5
    model.box((x - 0.75, x + 0.75), (0.6, 3.4), (eaves + 0.5, top), palette.IVORY, Material.PLASTER)
    for left in x - 0.5, x + 0.05:
        model.panel((left, left + 0.45), 0.58, (top - 1.1, top - 0.15), palette.GLASS)
    model.relief(np.array([(x - 1, top), (x + 1, top), (x, top + 0.7)]), (0.4, 4.2), roof, Material.TILES)


def _conservatory(rng: np.random.Generator) -> Mesh:
    """A glazed half-rotunda under a copper dome."""
    model, radius, sides = Model(rng), 3.6, 12
    model.lathe(
        (0, 0, 0), [(radius, 0), (radius, 4.0), (radius + 0.3, 4.2), (radius + 0.3, 4.4)], palette.CREAM, Material.STONE
    )
    dome = [(radius + 0.3, 4.4), (3.2, 5.0), (2.0, 5.6), (0, 5.9)]
    model.lathe((0, 0, 0), dome, palette.VERDIGRIS, Material.STONE)
    parts = [model.mesh()]
    for heading in range(-60, 61, 360 // sides):
        pane = Model(rng)
        window(pane, 0, 1.0, arched=True, shutters=None)
        parts.append(pane.mesh().placed((0, -radius * np.cos(np.pi / sides), 0)).placed((0, 0, 0), heading))
    return joined(parts)


def _clock_tower(rng: np.random.Generator) -> Mesh:
    face, top, half = Model(rng), Model(rng), 2.1
    face.panel((-half, half), -half, (11, 18), palette.LIMESTONE, Material.STONE)
    face.box((-half - 0.12, -half + 0.45), (-half - 0.12, -half + 0.45), (11, 18), palette.BRICK, Material.BRICK)
    clock(face, -half, 16.3, 1.15)
    face.lathe((-half, -half, 18.4), [(0.28, 0), (0.28, 0.5), (0.36, 0.6), (0, 1.5)], palette.IVORY, sides=6)
    face.panel((-0.42, 0.42), -1.5, (18.8, 20.1), palette.IRON)
    face.relief(arc(0, 20.1, 0.42, 180, 9), (-1.5, -1.4), palette.IRON)
    for reach, z in (0.22, 14.4), (0.25, 18.0), (0.48, 18.2):
        span = (-half - reach, half + reach)
        top.box(span, span, (z, z + 0.2), palette.IVORY, Material.STONE)
    lantern = [(1.6, 18.4), (1.6, 20.7), (1.95, 20.9), (1.95, 21.05)]
    top.lathe((0, 0, 0), lantern, palette.IVORY, Material.PLASTER, sides=8)
    cupola = [(1.95, 21.05), (1.6, 21.3), (1.45, 21.9), (1.0, 22.5), (0.35, 22.9), (0.1, 23.5)]
    top.lathe((0, 0, 0), cupola, palette.VERDIGRIS, Material.STONE, sides=8)
    top.lathe((0, 0, 23.4), [(0.08, 0), (0.26, 0.22), (0.08, 0.45), (0, 1.1)], palette.GOLD, sides=8)
    quarter = face.mesh()
    return joined([top.mesh(), *(quarter.placed((0, 0, 0), heading) for heading in range(0, 360, 90))])
