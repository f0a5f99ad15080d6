"""A block: cameras that were solved together, in a frame and at a scale of their own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.model import Model


@dataclass(frozen=True, eq=False)
class Block:
    name: str
    key: str
    """Changes whenever its frame may have."""
    model: Model
    photos: Array
    """For each view, its place in the project's photo list. Copies of a photo have one place in all blocks."""

    @cached_property
    def _poses(self) -> Array:
        return np.array([view.cam_from_world for view in self.model.views])

    @cached_property
    def rotations(self) -> Array:
        return np.ascontiguousarray(self._poses[:, :3, :3])

    @cached_property
    def centres(self) -> Array:
        centres: Array = -np.einsum("nji,nj->ni", self.rotations, self._poses[:, :3, 3])
        return centres
