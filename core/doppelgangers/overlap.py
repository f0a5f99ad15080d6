"""What two matched photos should share and do not: missing correspondences and conflicting observations.

A keypoint that matched in some other photo is real, lasting structure. Where a pair's matches say that the photos
overlap, such keypoints should match here too. If both have their own at the same spot, they show different things.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers.links import FIRM_INLIERS, Links
from scenewright.core.scene.review import Box

_GRID = 12
_CELLS = _GRID * _GRID
_CENTRES = np.column_stack([(np.indices((_GRID, _GRID))[::-1].reshape(2, -1).T + 0.5) / _GRID, np.ones(_CELLS)])


class _Side(NamedTuple):
    """For each cell of one photo, the confidence that it..."""

    agrees: Array
    missing: Array
    conflicts: Array


@dataclass(frozen=True, eq=False)
class Overlaps:
    """One entry per link."""

    missing: Array
    conflict: Array
    """Shares of the overlap."""
    conflicting_cells: Array
    distinctive: Array
    """A count of matches, in which one that many other photos share, as repeated structure is, counts for little.

    It is relative to the best link of either photo, or bare stretches between twins would always lose to the twins.
    """

    @property
    def weight(self) -> Array:
        """How far to trust each link, on its own evidence. Only ratios have meaning."""
        weight: Array = self.distinctive * (1 - self.missing) ** 4.5 * (1 - self.conflict) ** 2
        return weight


class OverlapGrid:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._cell = _cell_of(links.places)
        self._partners = np.bincount(links.ends.ravel(), minlength=len(self._cell))
        matched = (links.photo_of * _CELLS + self._cell)[self._partners > 0]
        self._matchable = np.bincount(matched, minlength=len(links.photos) * _CELLS).reshape(-1, _CELLS)

    def measure(self) -> Overlaps:
        links = self._links
        sums = np.array([np.sum(self._sides(link), axis=(0, 2)) for link in range(len(links))]).reshape(-1, 3)
        agrees, missing, conflicts = sums.T
        distinctive = links.sum_by_link(np.maximum(*self._partners[links.ends.T]) ** -2.0)
        distinctive = distinctive / np.maximum(links.best_inliers, 2 * FIRM_INLIERS)[links.pairs].max(axis=1) ** 3
        return Overlaps(missing / (missing + agrees), conflicts / (conflicts + agrees), conflicts / 2, distinctive)

    def regions(self, link: int) -> tuple[tuple[Box, ...], tuple[Box, ...]]:
        """In each photo, runs of cells whose structure the other photo lacks."""
        boxes: list[tuple[Box, ...]] = []
        for index, side in zip(self._links.keys[link], self._sides(link), strict=True):
            width, height = self._links.photos[index].width / _GRID, self._links.photos[index].height / _GRID
            edges = np.argwhere(np.diff(side.missing.reshape(_GRID, _GRID) > 0.7, prepend=False, append=False))
            runs = edges.reshape(-1, 4).tolist()
            boxes.append(tuple((a * width, row * height, b * width, (row + 1) * height) for row, a, _, b in runs))
        return boxes[0], boxes[1]

    def _sides(self, link: int) -> list[_Side]:
        ends = self._links.ends_of(link).T
        agrees, missing, opposite, inside = [], [], [], []
        for photo, own, other in zip(self._links.keys[link], ends, ends[::-1], strict=True):
            hit = np.bincount(self._cell[own], minlength=_CELLS) > 0
            # The rate at which the pair matches where it matches at all says how surprising an empty cell is.
            expected = 1 - np.exp(-len(own) / self._matchable[photo][hit].sum() * self._matchable[photo])
            source = np.column_stack([self._links.places[own], np.ones(len(own))])
            moved = _CENTRES @ np.linalg.solve(
                source.T @ source + 1e-6 * np.eye(3), source.T @ self._links.places[other]
            )
            agrees.append(expected * hit)
            missing.append(expected * ~hit)
            opposite.append(_cell_of(moved))
            inside.append(((moved > 0) & (moved < 1)).all(axis=1))
        return [
            _Side(agrees[s], inside[s] * missing[s], inside[s] * np.minimum(missing[s], missing[1 - s][opposite[s]]))
            for s in (0, 1)
        ]


def _cell_of(places: Array) -> Array:
    cells: Array = (places * _GRID).astype(np.int64).clip(0, _GRID - 1) @ (1, _GRID)
    return cells
