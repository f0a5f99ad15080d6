"""A first 4D scene, made from tracks and matches alone, and what training needs to know about it."""

from dataclasses import dataclass, replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.splats import Splats
from scenewright.core.scene.tracks import Tracks


@dataclass(frozen=True, eq=False)
class Guides:
    """What training holds the scaffold to. Node n follows track n."""

    targets: Array
    slack: Array
    """Both (M, W, 3): the tracks' pulls, as `triangulated` gives them."""
    spacings: Array
    """(M): how far apart the nodes of its generation are."""
    keys: Array
    """(G): the frames at which the generations are born."""
    hints: Array
    """(G, C, S, 3): pixels in those frames, as shares of the picture, and their depths, or 0."""
    gains: Array
    """(C, 3): each camera's colour."""
    distance: float
    """Roughly, from the cameras to their subject."""


@dataclass(frozen=True, eq=False)
class Sketch:
    """The static splats come first, then each generation's."""

    splats: Splats
    motion: Motion
    tracks: Tracks
    guides: Guides

    def thinned(self, limit: int) -> "Sketch":
        """With at most that many splats, grown to cover as much as they all did."""
        if len(self.splats) <= limit:
            return self
        kept = np.linspace(0, len(self.splats) - 1, limit).astype(int)
        splats = Splats(self.splats.table[kept])
        splats.log_scales[:] += np.log(len(self.splats) / limit) / 3
        return replace(self, splats=splats, motion=self.motion.rows(kept))
