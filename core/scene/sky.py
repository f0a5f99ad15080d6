"""The sky: a colour for each direction, behind every splat."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity


@dataclass(frozen=True, eq=False)
class Sky:
    panorama: Array
    """The network, baked: float32 RGB (H, 2H, 3) from 0 to 1. Rows run from the sky frame's +z to its -z."""
    sky_from_world: Array
    """A rotation, (3, 3). The sky frame's z is up."""
    weights: Array
    """The network's, flat, for when the scene is trained on."""

    def rows(self, indices: Array) -> "Sky":
        return self

    def moved(self, similarity: Similarity) -> "Sky":
        return replace(self, sky_from_world=self.sky_from_world @ similarity.rotation.T)


@dataclass(frozen=True, eq=False)
class SkyEvidence:
    """Where one photo shows sky, as two small pictures of booleans."""

    sure: Array
    possible: Array
    colour: Array | None
    """The mean RGB of what is sure, from 0 to 1."""


def panorama_directions(height: int) -> Array:
    """Unit vectors (H, 2H, 3) in the sky's frame, through the centres of a panorama's pixels."""
    polar, around = (np.mgrid[:height, : 2 * height] + 0.5) * np.pi / height
    return np.dstack([-np.sin(polar) * np.cos(around), -np.sin(polar) * np.sin(around), np.cos(polar)])


def panorama_places(directions: Array, height: int) -> tuple[Array, Array]:
    """The inverse, for vectors (..., 3) of any length: column and row, with pixel centres at whole numbers."""
    x, y, z = np.moveaxis(directions, -1, 0)
    column, row = np.arctan2(y, x) + np.pi, np.arctan2(np.hypot(x, y), z)
    return column * (height / np.pi) - 0.5, (row * (height / np.pi) - 0.5).clip(0, height - 1)
