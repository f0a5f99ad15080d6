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
        """With at most that many splats, grown to cover as much as they all did. Static ones are in every frame."""
        moving = len(self.motion.moving)
        static = len(self.splats) - moving
        if static + moving <= limit:
            return self
        kept_static = min(static, max(limit // 3, limit - moving))
        counts = np.array([kept_static, limit - kept_static])
        spans = zip((0, static), (static, static + moving), counts, strict=True)
        kept = np.concatenate([np.linspace(start, stop - 1, count).astype(int) for start, stop, count in spans])
        splats = Splats(self.splats.table[kept])
        splats.log_scales[:] += np.repeat(np.log((static, moving) / counts) / 3, counts)[:, None]
        return replace(self, splats=splats, motion=self.motion.rows(kept))
