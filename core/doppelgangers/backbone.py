"""The most trusted links that connect the photos, and the links that follow from them.

A true link between photos that are close along the backbone repeats matches that the backbone already chains together.
A link that does not is a shortcut: it closes a loop, or it joins two places that look alike.
"""

from collections import defaultdict

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers.links import FIRM_INLIERS, Links
from scenewright.core.doppelgangers.placement import Placement
from scenewright.core.geometry.components import component_labels
from scenewright.core.graph.structure import strongest_forest
from scenewright.core.scene.matches import MatchGraph

_MIN_CHAINED, _FOLLOWING_SHARE, _CORE_SHARE = 5, 0.12, 0.3
_HARMLESS = 0.15  # unchained matches, over those of the best link, that are too few to mislead the mapper
_STRONG = 0.05  # of the weight of a photo's best link


class Backbone:
    """A maximum spanning forest. `is_member`, `core` and `follows` are masks over the links, each within the next."""

    def __init__(self, links: Links, own_weight: Array, factor: Array, forced: Array, barred: Array) -> None:
        self.links, self.weight = links, (weight := own_weight * factor)
        order = np.lexsort((-weight, ~forced))
        order, self.is_member = order[~barred[order]], np.zeros(len(links), bool)
        forest = strongest_forest(len(links.photos), links.pairs[order], np.arange(len(order))[::-1])
        self.is_member[order[forest]] = True
        best = np.zeros(len(links.photos))
        np.maximum.at(best, links.pairs.ravel(), np.where(barred, 0, np.minimum(weight, own_weight)).repeat(2))
        # Weak links often mix true and false matches, so they must not vouch for others.
        strong = ~barred & (np.minimum(weight, own_weight) >= _STRONG * best[links.pairs].min(axis=1))
        self._trusted = self.is_member | forced
        self.core = self._trusted | (strong & self._chained(links.tracks(self._trusted), _CORE_SHARE))
        self.tracks = links.tracks(self.core)
        self.follows = self.core | (~barred & self._chained(self.tracks, _FOLLOWING_SHARE))
        self.component = component_labels(len(links.photos), links.pairs[self.is_member])
        self._root()

    def safe_graph(self, whole: Array | bool = False) -> MatchGraph:
        """The forest and any `whole` links. Of those that follow, only the chained matches: others may join twins."""
        links = self.links
        chained = self.follows[links.link_of] & links.chained_by(self.tracks)
        others = links.inliers - links.sum_by_link(chained)
        outvoted = (others <= links.inliers / 2) | (others <= _HARMLESS * links.best_inliers[links.pairs].min(axis=1))
        whole = whole | (self.follows & outvoted)
        return links.narrowed((self._trusted | whole)[links.link_of] | chained)

    def path(self, a: int, b: int) -> list[int]:
        """The backbone's links between two photos; none if it does not connect them."""
        path = []
        while a != b:
            a, b = (a, b) if self._entry[a] > self._entry[b] else (b, a)
            if a not in self._parent:
                return []
            a, step = self._parent[a]
            path.append(step)
        return path

    def beyond(self, member: int) -> Array:
        """A mask of the photos that would come away if this link of the backbone were cut."""
        child = max(self.links.keys[member], key=lambda photo: self._entry[photo])
        beyond: Array = (self._entry >= self._entry[child]) & (self._entry < self._entry[child] + self._size[child])
        return beyond

    def crossing(self, member: int) -> Array:
        """A mask of the links that follow from the backbone only by way of this one."""
        crossing: Array = self.follows & np.not_equal(*self.beyond(member)[self.links.pairs.T])
        return crossing

    def broken_in(self, placement: Placement) -> list[int]:
        """Its firm links that the poses do not fit: weaker links have overruled them."""
        firm = self.is_member & placement.together & (self.links.inliers >= FIRM_INLIERS)
        return [link for link in np.flatnonzero(firm).tolist() if not placement.fits(link)]

    def _chained(self, tracks: Array, share: float) -> Array:
        chained = self.links.sum_by_link(self.links.chained_by(tracks))
        enough: Array = chained >= np.maximum(_MIN_CHAINED, share * self.links.inliers)
        return enough

    def _root(self) -> None:
        """Number the photos depth first, so that each subtree is a range."""
        count = len(self.links.photos)
        neighbours: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.neighbours = neighbours
        for link in np.flatnonzero(self.is_member).tolist():
            a, b = self.links.keys[link]
            neighbours[a].append((b, link))
            neighbours[b].append((a, link))
        self._parent: dict[int, tuple[int, int]] = {}
        self._entry, self._size = np.full(count, -1), np.ones(count, np.int64)
        order: list[int] = []
        for root in range(count):
            stack = [root] if self._entry[root] < 0 else []
            while stack:
                self._entry[photo := stack.pop()] = len(order)
                order.append(photo)
                children = {other: (photo, link) for other, link in neighbours[photo] if self._entry[other] < 0}
                self._parent |= children
                stack += children
        for photo in reversed(order):
            if photo in self._parent:
                self._size[self._parent[photo][0]] += self._size[photo]
