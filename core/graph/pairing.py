"""Which pairs to match: a bounded number per photo, chosen in rounds that each learn from the last."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.scene.matches import MIN_INLIERS, Pair
from scenewright.core.scene.photo import Photo

SHORTLIST = 40
_IN_ORDER = 2
_RETRIEVED = 5
_THROUGH_NEIGHBOURS = 2
_STRONG = 60
_ENOUGH_NEIGHBOURS = 4


def natural_key(text: str) -> list[str]:
    """Sorts frame9 before frame10."""
    return [part.zfill(20) if part.isdigit() else part.casefold() for part in re.split(r"(\d+)", text)]


def capture_runs(photos: list[Photo]) -> list[list[int]]:
    """The photos of each folder and device, in the order that their times, or else their names, suggest."""
    runs = defaultdict(list)
    for index, photo in enumerate(photos):
        runs[photo.name.rpartition("/")[0], photo.device].append(index)
    return [
        sorted(run, key=lambda index: (photos[index].taken, natural_key(photos[index].name))) for run in runs.values()
    ]


def explore_pairs(runs: list[list[int]], alike: Array, inliers_of: Callable[[list[Pair]], Iterable[int]]) -> None:
    """Call `inliers_of` on rounds of new pairs. `alike` lists each photo's look-alikes, best first."""
    inliers: dict[Pair, int] = {}

    def attempt(pairs: Iterable[Pair]) -> None:
        new = sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]} - inliers.keys())
        inliers.update(zip(new, inliers_of(new), strict=True))

    in_order = [(a, b) for run in runs for at, a in enumerate(run) for b in run[at + 1 : at + 1 + _IN_ORDER]]
    attempt([*in_order, *((a, b) for a, row in enumerate(alike[:, :_RETRIEVED].tolist()) for b in row)])
    for depth in 2 * _RETRIEVED, SHORTLIST:
        attempt(_neighbours_of_neighbours(inliers))
        attempt(_for_the_weakly_linked(inliers, alike[:, :depth]))


def _strongest_neighbours(inliers: dict[Pair, int]) -> dict[int, list[tuple[int, int]]]:
    neighbours = defaultdict(list)
    for (a, b), count in sorted(inliers.items(), key=lambda item: -item[1]):
        if count >= MIN_INLIERS:
            neighbours[a].append((b, count))
            neighbours[b].append((a, count))
    return neighbours


def _neighbours_of_neighbours(inliers: dict[Pair, int]) -> Iterable[Pair]:
    neighbours = _strongest_neighbours(inliers)
    for a, near in neighbours.items():
        promise: dict[int, int] = defaultdict(int)
        for b, first in near[:8]:
            for c, second in neighbours[b][:8]:
                if c != a and (min(a, c), max(a, c)) not in inliers:
                    promise[c] += min(first, second)
        yield from ((a, c) for c in sorted(promise, key=lambda c: -promise[c])[:_THROUGH_NEIGHBOURS])


def _for_the_weakly_linked(inliers: dict[Pair, int], alike: Array) -> Iterable[Pair]:
    """Look further down the list for photos with few strong pairs, and for pairs that would join two groups."""
    strong = np.array([pair for pair, count in inliers.items() if count >= _STRONG], np.int64).reshape(-1, 2)
    labels, degrees = component_labels(len(alike), strong), np.bincount(strong.ravel(), minlength=len(alike))
    for a, row in enumerate(alike):
        yield from ((a, b) for b in row[(labels[row] != labels[a]) | (degrees[a] < _ENOUGH_NEIGHBOURS)].tolist())
