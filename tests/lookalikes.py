"""Generated look-alike scenes of the classic kinds, photographed by hand. They are built at the campus's scale."""

from functools import cache

import cv2
import numpy as np
from PIL import Image

from scenewright.core.geometry.poses import look_at
from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic import furniture, palette, plants
from scenewright.core.synthetic.facades import Style, facade
from scenewright.core.synthetic.lighting import bake_lighting
from scenewright.core.synthetic.mesh import UP, Material, Model, joined, polar, rectangle
from scenewright.core.synthetic.shading import Surfaces, draw
from scenewright.core.synthetic.textures import NEUTRAL, Atlas, Texture, building_textures, mottle, to_texels

CAMERA = Camera.from_fov(1000, 750, 55)
PRINT, TABLE = Material.GROUNDS, Material.MEADOW
GRAINS = 0.025, 0.012, 0.006  # the table's contrast, by seed
WHITE = (NEUTRAL,) * 3


def boxes(rng, count):
    """Two equal boxes on a table, passed in a straight line."""
    gap = rng.uniform(11, 16)
    twin = _box(rng, 7, 3, 9)
    parts = [twin.placed((x, 0, 0), rng.uniform(-12, 12)) for x in (-gap, gap)]
    stops = [((x, -20, 9), (x, 0, 3)) for x in np.linspace(-gap - 5, gap + 5, count)]
    return [([*parts, *_clutter(rng, (-32, 32), (-6, 9), 16)], stops)]


def moved(rng, count):
    """One canister, carried to another place while the camera looks elsewhere."""
    gap, room = rng.uniform(14, 18), _clutter(rng, (-34, 34), (-5, 9), 20)
    canister = Model(rng)
    canister.lathe((0, 0, 0), [(3, 0), (3, 10), (0, 10)], WHITE, PRINT, sides=14)
    canister = canister.mesh()._replace(texture_offsets=rng.uniform(0, 100, (28, 2)))
    stops = [((0.8 * x, -19, 8), (x, 0, 3.5)) for x in np.linspace(-gap - 4, gap + 4, count)]
    halves = (-gap, stops[: count // 2]), (gap, stops[count // 2 :])
    return [([canister.placed((x, -2, 0)), *room], half) for x, half in halves]


def desk(rng, count):
    """A sweep along a curved desk with the same object at both ends."""
    sweep, twin = rng.uniform(50, 70), _box(rng, 9, 3, 8)
    parts = [twin.placed(polar(30, 90 + angle), angle) for angle in (-sweep, sweep)]
    for angle in np.linspace(-sweep - 25, sweep + 25, 9):
        parts += [part.placed((0, 0, 0), angle) for part in _clutter(rng, (-6, 6), (26, 38), 3)]
    return [(parts, [(polar(12, 90 + a, 9), polar(30, 90 + a, 3)) for a in np.linspace(sweep, -sweep, count)])]


def tower(rng, count):
    """Equal sides, a few marks, and a walk all the way round."""
    sides, wall = rng.choice([3, 4, 6]), Model(rng)
    half = 7 * np.sin(np.pi / sides)
    wall.panel((-half, half), -7 * np.cos(np.pi / sides), (0, 15), WHITE, PRINT)
    wall.box((-1, 1), (-7 * np.cos(np.pi / sides) - 1, 0), (3, 8), WHITE, PRINT)
    wall = wall.mesh()
    parts = [wall.placed((0, 0, 0), 360 * side / sides) for side in range(sides)]
    parts += [_box(rng, *rng.uniform(1, 3, 3)).placed(polar(9, angle), angle) for angle in rng.uniform(0, 360, 5)]
    angles = rng.uniform(0, 360) + np.linspace(0, 360, count, endpoint=False)
    return [(parts, [(polar(25, angle, 8), (0, 0, 5.5)) for angle in angles])]


def terrace(rng, count):
    """A row of equal house fronts, with different things before them."""
    width, house = rng.uniform(13, 17), Model(rng)
    facade(house, width, 3, 3, Style(palette.BRICK, Material.BRICK, palette.SLATE, palette.SAGE), entrance=True)
    house = house.mesh()
    parts = [house.placed((width * place, 0, 0)) for place in range(-3, 4)]
    for x in np.arange(-32, 32, 4.0):
        thing = [furniture.lamp, furniture.bench, lambda rng: plants.shrub(rng, 1.2, None), _poster][rng.integers(4)]
        parts.append(thing(rng).placed((x + rng.uniform(-1.5, 1.5), rng.uniform(-6, -2), 0)))
    return [(parts, [((x, -19, 2.5), (x, 0, 4.5)) for x in np.linspace(-1.5 * width, 1.5 * width, count)])]


KINDS = {kind.__name__: kind for kind in (boxes, moved, desk, tower, terrace)}


def photograph(folder, kind, seed, count, first=None):
    """Write the photos, or the `first` few of each part, and return their true views."""
    rng, views = np.random.default_rng([list(KINDS).index(kind), seed]), []
    folder.mkdir(parents=True)
    table = Model(rng)
    table.quads(rectangle((-64, 64), (-64, 64), 0), (175, 150, 120), TABLE)
    table, atlas = table.mesh(), _atlas(GRAINS[seed % len(GRAINS)])
    for parts, stops in KINDS[kind](rng, count):
        surfaces = Surfaces.of(joined([*parts, table]))
        lighting = bake_lighting(surfaces.corners, polar(0.4, -70, 0.917))
        for centre, target in stops[:first]:
            pose = look_at(centre + rng.normal(0, 0.3, 3), target + rng.normal(0, 0.4, 3), UP + rng.normal(0, 0.025, 3))
            views.append(View(CAMERA, pose, f"{len(views):04d}.jpg"))
            image = np.full((CAMERA.height, CAMERA.width, 3), 190, np.uint8)
            draw(surfaces, atlas, lighting, views[-1], image)
            image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.2)) * np.float32(rng.uniform(0.75, 1.15))
            image += 3 * rng.standard_normal((*image.shape[:2], 1), np.float32)
            Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(folder / views[-1].name, quality=90)
    return views


def _box(rng, width, depth, height, colour=WHITE, material=PRINT):
    """Each face has a print of its own."""
    model = Model(rng)
    model.box((-width / 2, width / 2), (-depth / 2, depth / 2), (0, height), colour, material)
    return model.mesh()._replace(texture_offsets=rng.uniform(0, 100, (6, 2)))


def _poster(rng):
    return _box(rng, 1.5, 0.5, 2.5)


def _clutter(rng, x, y, count):
    """Low things, of which one in three has a print."""
    places = zip(np.linspace(*x, count) + rng.normal(0, 1, count), rng.uniform(*y, count), strict=True)
    looks = [(rng.uniform(70, 190, 3), Material.PLASTER if index % 3 else PRINT) for index in range(count)]
    return [
        _box(rng, *rng.uniform(1, 3.2, 3), *look).placed((*place, 0), rng.uniform(0, 90))
        for place, look in zip(places, looks, strict=True)
    ]


@cache
def _atlas(grain):
    rng = np.random.default_rng(0)
    inks = np.dstack([mottle(rng, 2048, {64: 0.6, 256: 0.8, 512: 0.5}) for _ in range(3)])
    prints = Texture(to_texels(0.85 + 0.4 * np.tanh(3 * inks[..., :1]) + 0.2 * np.sign(inks)), 110.0)
    table = Texture(to_texels(1 + np.dstack([mottle(rng, 2048, {16: 0.03, 128: grain, 512: grain})] * 3)), 128.0)
    return Atlas.of(building_textures(rng) | {PRINT: prints, TABLE: table})
