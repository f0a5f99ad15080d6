"""The verified pairs of a match graph with the photos that they join."""

from collections.abc import Container
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.match_table import MatchTable
from scenewright.core.scene.matches import MatchGraph, Pair
from scenewright.core.scene.photo import Photo

FIRM_INLIERS = 60
"""A pair with fewer may be wrong by chance, with no look-alike behind it."""
_SAME_PLACE = 0.01


class Links(MatchTable):
    def __init__(self, photos: list[Photo], graph: MatchGraph) -> None:
        super().__init__(graph)
        self.photos = photos

    def among(self, pairs: Container[Pair]) -> Array:
        return np.array([pair in pairs for pair in self.keys], bool)

    @cached_property
    def places(self) -> Array:
        """For each keypoint, as shares of its photo's width and height."""
        sizes = np.array([(photo.width, photo.height) for photo in self.photos])
        places: Array = np.concatenate([each.pixels for each in self.graph.keypoints]) / sizes[self.photo_of]
        return places

    @cached_property
    def best_inliers(self) -> Array:
        """For each photo, those of its best link."""
        best = np.zeros(len(self.photos))
        np.maximum.at(best, self.pairs.ravel(), self.inliers.repeat(2))
        return best

    def chained_by(self, tracks: Array) -> Array:
        """A mask of the matches that lie within one track, unless it has merged twins: two places in one photo."""
        visits = tracks.astype(np.int64) * len(self.photos) + self.photo_of
        order = np.argsort(visits)
        again = np.flatnonzero(np.diff(visits[order]) == 0)
        apart = np.abs(self.places[order[again]] - self.places[order[again + 1]]).max(axis=1) > _SAME_PLACE
        merged = np.zeros(len(tracks), bool)
        merged[tracks[order[again[apart]]]] = True
        first, second = tracks[self.ends.T]
        chained: Array = (first == second) & ~merged[first]
        return chained

    def sum_by_link(self, values: Array) -> Array:
        """`values` has one entry per match."""
        return np.bincount(self.link_of, values, len(self))

    def subgraph(self, chosen: Array) -> MatchGraph:
        pairs = (self.keys[link] for link in np.flatnonzero(chosen))
        return MatchGraph(self.graph.keypoints, {pair: self.graph.matches[pair] for pair in pairs})
