"""Trees and shrubs: clouds of leaves around solid cores, standing at the origin."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit
from scenewright.core.synthetic import palette
from scenewright.core.synthetic.mesh import UP, Material, Mesh, Model, Triple, joined

_BALL = [(0.0, -1.0), (0.8, -0.55), (1.0, 0.1), (0.65, 0.75), (0.0, 1.0)]


def tree(rng: np.random.Generator, height: float, colour: Triple, leaves: int) -> Mesh:
    """A broad crown of several boughs. Fewer leaves are made larger, which suits distant trees."""
    trunk = Model(rng)
    profile = [(0.04 * height, 0.0), (0.025 * height, 0.06 * height), (0.018 * height, 0.6 * height)]
    trunk.lathe((0, 0, 0), profile, palette.BARK, Material.PLASTER, sides=6)
    boughs = height * (unit(rng.normal(size=(9, 3))) * (0.2, 0.2, 0.22) + 0.6 * UP)
    boughs[0] = 0.62 * height * UP
    radii = height * np.array([0.25, *rng.uniform(0.13, 0.19, 8)])
    return joined([trunk.mesh(), _foliage(rng, boughs, radii, colour, leaves)])


def cypress(rng: np.random.Generator, height: float) -> Mesh:
    rise = np.linspace(0.1, 0.95, 12)
    radii = 0.13 * height * np.sqrt(1.02 - rise) * np.minimum(0.6 + 2 * rise, 1)
    return _foliage(rng, np.outer(rise * height, UP), radii, palette.HEDGE, 900)


def shrub(rng: np.random.Generator, radius: float, bloom: Triple | None = None) -> Mesh:
    colour = np.multiply(palette.HEDGE, rng.uniform(1.0, 1.35))
    mesh = _foliage(rng, np.array([0.6 * radius * UP]), np.array([radius]), colour, 170)
    if bloom is not None:
        mesh.colours[-80:] = np.outer(rng.uniform(0.85, 1.05, 80), bloom)
    return mesh


def _foliage(rng: np.random.Generator, centres: Array, radii: Array, colour: Triple, leaves: int) -> Mesh:
    """Balls of leaves. The leaves come last in the mesh."""
    model = Model(rng)
    for centre, radius in zip(centres, 0.85 * radii, strict=True):
        model.lathe(centre, [(radius * r, radius * z) for r, z in _BALL], np.multiply(colour, 0.8), sides=5)
    ball = rng.choice(len(radii), leaves, p=radii**2 / np.sum(radii**2))
    outward = unit(rng.normal(size=(leaves, 3)))
    positions = centres[ball] + outward * (radii[ball] * rng.uniform(0.85, 1.12, leaves))[:, None]
    facing = unit(outward + 0.45 * rng.normal(size=(leaves, 3)))
    along = unit(np.cross(facing, rng.normal(size=(leaves, 3))))
    across = 0.7 * np.cross(facing, along)
    size = 3.0 * np.sqrt(np.sum(radii**2) / leaves)
    model.quads(positions[:, None] + size * np.stack([along, across, -along, -across], axis=1), colour)
    mesh = model.mesh()
    # Lit as a rounded mass, a crown looks soft; lit leaf by leaf, it looks like noise.
    mesh.normals[-leaves:] = unit(outward + 0.3 * facing + 0.4 * UP)
    mesh.colours[-leaves:] *= rng.uniform(0.92, 1.1, (len(radii), 1))[ball] * rng.uniform(0.92, 1.08, (leaves, 1))
    return mesh
