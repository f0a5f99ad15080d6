"""Geometry as flat convex quads, and the few solids that everything is modelled from. z is up; units are metres."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.poses import unit

UP = np.array([0.0, 0.0, 1.0])

Triple = Sequence[float] | Array
Span = tuple[float, float]


class Material(IntEnum):
    """Which texture multiplies a face's colour."""

    PLAIN = 0
    STONE = 1
    BRICK = 2
    PLASTER = 3
    TILES = 4
    MEADOW = 5
    GROUNDS = 6


class Mesh(NamedTuple):
    """One row per quad. A triangle repeats a corner."""

    corners: Array  # (N, 4, 3), anticlockwise seen from outside
    normals: Array  # (N, 3), for lighting only: leaves borrow their crown's
    colours: Array  # (N, 3), RGB from 0 to 255
    materials: Array  # (N,)
    texture_axes: Array  # (N, 2, 3), unit vectors in the face
    texture_offsets: Array  # (N, 2), metres

    def placed(self, position: Triple, heading_deg: float = 0.0) -> "Mesh":
        """Turned about z, then moved. Textures move along, so two copies weather alike."""
        cos, sin = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        axes = self.texture_axes @ turn
        return self._replace(
            corners=self.corners @ turn + position,
            normals=self.normals @ turn,
            texture_axes=axes,
            texture_offsets=self.texture_offsets - axes @ np.asarray(position),
        )


def joined(meshes: Sequence[Mesh]) -> Mesh:
    return Mesh(*(np.concatenate(column) for column in zip(*meshes, strict=True)))


def polar(radius: float, angle_deg: float, height: float = 0.0) -> Array:
    return np.array([radius * np.cos(np.radians(angle_deg)), radius * np.sin(np.radians(angle_deg)), height])


def rectangle(x: Span, y: Span, z: float) -> Array:
    return np.array([(x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z)])


_BOX_FACES = np.array([(0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7), (4, 5, 6, 7), (3, 2, 1, 0)])


class Model:
    """Collects solids. Upright things face -y."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self._parts: list[tuple[Array, Triple, Material]] = []

    def quads(self, corners: Array, colour: Triple, material: Material = Material.PLAIN) -> None:
        self._parts.append((corners.reshape(-1, 4, 3), colour, material))

    def box(self, x: Span, y: Span, z: Span, colour: Triple, material: Material = Material.PLAIN) -> None:
        self.quads(np.concatenate([rectangle(x, y, z[0]), rectangle(x, y, z[1])])[_BOX_FACES], colour, material)

    def panel(self, x: Span, y: float, z: Span, colour: Triple, material: Material = Material.PLAIN) -> None:
        self.quads(rectangle(x, z, y)[:, [0, 2, 1]], colour, material)

    def loft(self, rings: Sequence[Array] | Array, colour: Triple, material: Material = Material.PLAIN) -> None:
        """The skin over rings that run anticlockwise when the next ring is nearer the viewer."""
        here = np.asarray(rings)
        ahead = np.roll(here, -1, axis=1)
        self.quads(np.stack([here[:-1], ahead[:-1], ahead[1:], here[1:]], axis=2), colour, material)

    def lathe(
        self,
        base: Triple,
        profile: Sequence[Span],
        colour: Triple,
        material: Material = Material.PLAIN,
        sides: int = 12,
    ) -> None:
        """A solid of revolution from (radius, height) pairs, bottom first."""
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides)])
        self.loft([radius * circle + height * UP + base for radius, height in profile], colour, material)

    def relief(self, outline: Array, y: Span, colour: Triple, material: Material = Material.PLAIN) -> None:
        """A convex anticlockwise (x, z) outline that stands out from y[1] to y[0]."""
        back, front = np.insert(outline, 1, y[1], axis=1), np.insert(outline, 1, y[0], axis=1)
        self.loft([back, front, np.broadcast_to(front.mean(axis=0), front.shape)], colour, material)

    def mesh(self) -> Mesh:
        quads, colours, materials = zip(*self._parts, strict=True)
        counts = [len(part) for part in quads]
        corners = np.concatenate(quads).astype(float)
        normals = face_normals(corners)
        across = unit(np.cross(UP, normals) + np.array([1e-6, 0, 0]))  # level faces fall back on x
        return Mesh(
            corners,
            normals,
            np.repeat(np.array(colours, float), counts, axis=0),
            np.repeat(np.array(materials, np.int64), counts),
            np.stack([across, np.cross(normals, across)], axis=1),
            np.tile(self.rng.uniform(0, 100, 2), (len(corners), 1)),
        )


def face_normals(corners: Array) -> Array:
    return unit(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]))


def arc(x: float, z: float, radius: float, sweep_deg: float = 360, points: int = 21) -> Array:
    """An outline for `Model.relief`: a disc, or with a sweep of 180 the head of an arch."""
    angles = np.radians(np.linspace(0, sweep_deg, points))
    return np.column_stack([x + radius * np.cos(angles), z + radius * np.sin(angles)])
