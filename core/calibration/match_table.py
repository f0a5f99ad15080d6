"""The inliers of a match graph as flat arrays, with all photos' keypoints numbered in one series."""

from functools import cached_property

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.scene.matches import Matches, MatchGraph


class MatchTable:
    """A link is a row of `pairs`. `ends` (M, 2) holds every link's inliers, link after link."""

    def __init__(self, graph: MatchGraph) -> None:
        self.graph, self.keys = graph, sorted(graph.matches)
        self.pairs = np.array(self.keys, np.int64).reshape(-1, 2)
        self.first_keypoint = np.cumsum([0, *(len(keypoints.pixels) for keypoints in graph.keypoints)])
        ends = [graph.matches[pair].inliers + self.first_keypoint[list(pair)] for pair in self.keys]
        self.ends = np.concatenate([np.zeros((0, 2), np.int64), *ends])
        self.inliers = np.array([len(each) for each in ends], np.int64)
        self.link_of = np.repeat(np.arange(len(ends)), self.inliers)
        self._first_end = np.cumsum([0, *self.inliers])

    def __len__(self) -> int:
        return len(self.keys)

    def matches_of(self, link: int) -> slice:
        return slice(self._first_end[link], self._first_end[link + 1])

    def ends_of(self, link: int) -> Array:
        return self.ends[self.matches_of(link)]

    def keypoints_of(self, photo: int) -> slice:
        return slice(self.first_keypoint[photo], self.first_keypoint[photo + 1])

    @cached_property
    def photo_of(self) -> Array:
        """For each keypoint."""
        return np.repeat(np.arange(len(self.graph.keypoints)), np.diff(self.first_keypoint))

    def tracks(self, chosen: Array | None = None) -> Array:
        """For each keypoint, a number that it shares with all that the links, or a mask of them, chain it to."""
        ends = self.ends if chosen is None else self.ends.compress(chosen.repeat(self.inliers), axis=0)
        return component_labels(self.first_keypoint[-1], ends)

    def narrowed(self, kept: Array) -> MatchGraph:
        """Only the matches that the mask `kept` marks."""
        matches = {}
        for link, pair in enumerate(self.keys):
            indices = self.ends_of(link).compress(kept[self.matches_of(link)], axis=0) - self.first_keypoint[list(pair)]
            if len(indices):
                matches[pair] = Matches(indices, np.ones(len(indices), bool), self.graph.matches[pair].fundamental)
        return MatchGraph(self.graph.keypoints, matches)
