"""The sky: a colour for each direction, behind every splat."""

from dataclasses import dataclass, field, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.scene.looks import shares_of


@dataclass(frozen=True, eq=False)
class Sky:
    panorama: Array
    """The network, baked: float32 RGB (H, 2H, 3) from 0 to 1. Rows run from the sky frame's +z to its -z."""
    sky_from_world: Array
    """A rotation, (3, 3). The sky frame's z is up."""
    weights: Array
    """The network's, flat, for when the scene is trained on."""
    later_panoramas: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    """In a scene with looks, (looks - 1, H, 2H, 3) for those after the first. `weights` then holds all the networks."""

    @classmethod
    def joined(cls, skies: list["Sky"]) -> "Sky":
        """From one for each look."""
        later = np.array([sky.panorama for sky in skies[1:]], np.float32)
        return replace(skies[0], weights=np.concatenate([sky.weights for sky in skies]), later_panoramas=later)

    def in_look(self, look: float | None) -> "Sky":
        if not len(self.later_panoramas):
            return self
        panoramas = [self.panorama, *self.later_panoramas]
        shares = shares_of(look, len(panoramas))
        blend = np.sum([np.float32(share) * panoramas[index] for index, share in shares], axis=0)
        return Sky(blend, self.sky_from_world, np.array_split(self.weights, len(panoramas))[shares[0][0]])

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
