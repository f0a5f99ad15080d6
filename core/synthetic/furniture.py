"""Street furniture, standing at the origin and facing -y."""

import numpy as np

from scenewright.core.synthetic import palette
from scenewright.core.synthetic.mesh import Material, Mesh, Model, Triple


def lamp(rng: np.random.Generator) -> Mesh:
    model = Model(rng)
    model.lathe((0, 0, 0), [(0.2, 0), (0.17, 0.5), (0.07, 0.8), (0.05, 3.1), (0.16, 3.2)], palette.IRON, sides=8)
    model.lathe((0, 0, 3.2), [(0.15, 0), (0.27, 0.5)], palette.IVORY, sides=6)
    model.lathe((0, 0, 3.7), [(0.34, 0), (0.08, 0.22), (0, 0.45)], palette.IRON, sides=6)
    return model.mesh()


def bench(rng: np.random.Generator) -> Mesh:
    model = Model(rng)
    model.box((-0.95, 0.95), (-0.28, 0.22), (0.42, 0.48), palette.OAK, Material.PLASTER)
    for z in 0.56, 0.76:
        model.box((-0.95, 0.95), (0.22, 0.27), (z, z + 0.15), palette.OAK, Material.PLASTER)
    for x in -0.85, 0.78:
        model.box((x, x + 0.07), (-0.25, -0.18), (0, 0.42), palette.IRON)
        model.box((x, x + 0.07), (0.27, 0.33), (0, 0.9), palette.IRON)
    return model.mesh()


def fountain(rng: np.random.Generator) -> Mesh:
    model = Model(rng)
    basin = [(2.5, 0), (2.4, 0.42), (2.55, 0.55), (2.15, 0.55), (2.15, 0.35)]
    model.lathe((0, 0, 0), basin, palette.LIMESTONE, Material.STONE, sides=20)
    model.lathe((0, 0, 0), [(2.15, 0.38), (0, 0.38)], palette.WATER, Material.PLASTER, sides=20)
    bowl = [
        (0.5, 0.3),
        (0.22, 0.7),
        (0.25, 1.1),
        (1.0, 1.45),
        (1.0, 1.55),
        (0.15, 1.5),
        (0.12, 2.0),
        (0.3, 2.2),
        (0, 2.5),
    ]
    model.lathe((0, 0, 0), bowl, palette.LIMESTONE, Material.PLASTER)
    return model.mesh()


def obelisk(rng: np.random.Generator) -> Mesh:
    model = Model(rng)
    steps = [(1.9, 0), (1.9, 0.25), (1.4, 0.25), (1.4, 0.5), (0.8, 0.5), (0.8, 1.5), (0.95, 1.6), (0.55, 1.7)]
    model.lathe((0, 0, 0), [*steps, (0.34, 4.8), (0, 5.3)], palette.SANDSTONE, Material.STONE, sides=4)
    return model.mesh()


def cafe_table(rng: np.random.Generator, parasol: Triple) -> Mesh:
    model = Model(rng)
    model.lathe((0, 0, 0), [(0.3, 0), (0.04, 0.08), (0.04, 2.4)], palette.IRON, sides=6)
    model.lathe((0, 0, 0.7), [(0.55, 0), (0.55, 0.05), (0, 0.05)], palette.IVORY)
    model.lathe((0, 0, 2.05), [(1.45, 0), (1.45, 0.14), (0, 0.75)], parasol, Material.PLASTER, sides=8)
    for x in -0.95, 0.95:
        model.lathe((x, 0, 0), [(0.18, 0), (0.23, 0.45), (0, 0.45)], palette.OAK, sides=8)
    return model.mesh()
