"""The verified pairs of a match graph as flat arrays, with all photos' keypoints numbered in one series."""

from collections.abc import Container
from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.scene.matches import Matches, MatchGraph, Pair
from scenewright.core.scene.photo import Photo

FIRM_INLIERS = 60
"""A pair with fewer may be wrong by chance, with no look-alike behind it."""
_SAME_PLACE = 0.01


class Links:
    """A link is a row of `pairs`. `ends` (M, 2) holds every link's inliers, link after link."""

    def __init__(self, photos: list[Photo], graph: MatchGraph) -> None:
        self.photos, self.graph = photos, graph
        self.keys = sorted(graph.matches)
        self.pairs = np.array(self.keys, np.int64).reshape(-1, 2)
        self.first_keypoint = np.cumsum([0, *(len(keypoints.pixels) for keypoints in graph.keypoints)])
        ends = [graph.matches[pair].inliers + self.first_keypoint[list(pair)] for pair in self.keys]
        self.ends = np.concatenate([np.zeros((0, 2), np.int64), *ends])
        self.inliers = np.array([len(each) for each in ends], np.int64)
        self.link_of = np.repeat(np.arange(len(ends)), self.inliers)
        self._first_end = np.cumsum([0, *self.inliers])

    def __len__(self) -> int:
        return len(self.keys)

    def among(self, pairs: Container[Pair]) -> Array:
        return np.array([pair in pairs for pair in self.keys], bool)

    def ends_of(self, link: int) -> Array:
        return self.ends[self._first_end[link] : self._first_end[link + 1]]

    def keypoints_of(self, photo: int) -> slice:
        return slice(self.first_keypoint[photo], self.first_keypoint[photo + 1])

    @cached_property
    def photo_of(self) -> Array:
        """For each keypoint."""
        return np.repeat(np.arange(len(self.photos)), np.diff(self.first_keypoint))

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

    def tracks(self, chosen: Array) -> Array:
        """For each keypoint, a number that it shares with all that the chosen links (a mask) chain it to."""
        return component_labels(self.first_keypoint[-1], self.ends[chosen[self.link_of]])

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

    def narrowed(self, kept: Array) -> MatchGraph:
        """Only the matches that the mask `kept` marks."""
        matches = {}
        for link in np.unique(self.link_of[kept]).tolist():
            whole = self.graph.matches[self.keys[link]]
            indices = whole.inliers[kept[self._first_end[link] : self._first_end[link + 1]]]
            matches[self.keys[link]] = Matches(indices, np.ones(len(indices), bool), whole.fundamental)
        return MatchGraph(self.graph.keypoints, matches)

    def subgraph(self, chosen: Array) -> MatchGraph:
        pairs = (self.keys[link] for link in np.flatnonzero(chosen))
        return MatchGraph(self.graph.keypoints, {pair: self.graph.matches[pair] for pair in pairs})
