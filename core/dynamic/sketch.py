"""A first 4D scene, made from tracks and matches alone, and what training needs to know about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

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

    @property
    def static_count(self) -> int:
        return len(self.splats) - len(self.motion.moving)

    @cached_property
    def generations(self) -> Array:
        """Each node's. The nodes of one share their frames and their presence."""
        marks = np.column_stack([self.motion.first_frames, self.motion.presence])
        return np.append(0, np.cumsum((marks[1:] != marks[:-1]).any(axis=1)))

    def part(self, generations: Array, static: Splats | None = None) -> tuple["Sketch", Array]:
        """With only those generations, and perhaps other static splats; and which nodes it has kept."""
        motion, tracks, guides, is_kept = self.motion, self.tracks, self.guides, np.isin(self.generations, generations)
        nodes, numbers, rows = np.flatnonzero(is_kept), np.cumsum(is_kept) - 1, is_kept[motion.bindings[:, 0]]
        still = static.table if static else self.splats.table[: self.static_count]
        splats = Splats(np.concatenate([still, self.splats.table[motion.moving[rows]]]))

        def of_nodes(record: Any, *fields: str) -> Any:
            return replace(record, **{name: getattr(record, name)[nodes] for name in fields})

        motion = replace(
            of_nodes(motion, "first_frames", "anchors", "positions", "rotations", "presence"),
            edges=numbers[motion.edges[is_kept[motion.edges[:, 0]]]].astype(np.int32),
            moving=np.arange(len(still), len(splats), dtype=np.int32),
            bindings=numbers[motion.bindings[rows]].astype(np.int32),
            weights=motion.weights[rows],
        )
        guides = replace(guides, keys=guides.keys[generations], hints=guides.hints[generations])
        tracks = of_nodes(tracks, "first_frames", "pixels", "states", "points")
        return Sketch(splats, motion, tracks, of_nodes(guides, "targets", "slack", "spacings")), nodes

    def thinned(self, limit: int) -> "Sketch":
        """With at most that many splats, grown to cover as much as they all did. Static ones are in every frame."""
        static, moving = self.static_count, len(self.motion.moving)
        if static + moving <= limit:
            return self
        kept_static = min(static, max(limit // 3, limit - moving))
        counts = np.array([kept_static, limit - kept_static])
        spans = zip((0, static), (static, static + moving), counts, strict=True)
        kept = np.concatenate([np.linspace(start, stop - 1, count).astype(int) for start, stop, count in spans])
        splats = Splats(self.splats.table[kept])
        splats.log_scales[:] += np.repeat(np.log((static, moving) / counts) / 3, counts)[:, None]
        return replace(self, splats=splats, motion=self.motion.rows(kept))
