"""Which pairs to match: a bounded number per photo, chosen in rounds that each learn from the last."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.components import component_labels
from scenewright.core.graph.policy import PairPolicy
from scenewright.core.scene.matches import MIN_INLIERS, Pair

SHORTLIST = 40
_IN_ORDER = 2
_RETRIEVED = 5
_THROUGH_NEIGHBOURS = 2
_STRONG = 60
_ENOUGH_NEIGHBOURS = 4


def explore_pairs(policy: PairPolicy, alike: Array, inliers_of: Callable[[list[Pair]], Iterable[int]]) -> None:
    """Call `inliers_of` on rounds of new pairs that the policy allows. `alike` ranks each photo's look-alikes."""
    inliers: dict[Pair, int] = {}

    def attempt(pairs: Iterable[Pair]) -> None:
        new = sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]} - inliers.keys())
        new = list(compress(new, policy.allows(np.array(new))))
        inliers.update(zip(new, inliers_of(new), strict=True))

    in_order = [(a, b) for run in policy.runs for at, a in enumerate(run) for b in run[at + 1 : at + 1 + _IN_ORDER]]
    allowed = policy.allows(np.stack(np.broadcast_arrays(np.arange(len(alike))[:, None], alike), axis=-1))
    retrieved = np.take_along_axis(alike, np.argsort(~allowed.reshape(alike.shape), kind="stable"), 1)[:, :_RETRIEVED]
    suggested = ((a, b) for a, b in policy.suggested(alike).tolist())
    attempt([*in_order, *suggested, *((a, b) for a, row in enumerate(retrieved.tolist()) for b in row)])
    unordered = np.setdiff1d(np.arange(len(alike)), [photo for run in policy.runs for photo in run])
    for depth in _RETRIEVED, 2 * _RETRIEVED:
        attempt(_behind_the_twins(inliers, alike, unordered, depth))
    for depth in 2 * _RETRIEVED, SHORTLIST:
        attempt(_neighbours_of_neighbours(inliers))
        attempt(_for_the_weakly_linked(inliers, alike[:, :depth]))


def _behind_the_twins(inliers: dict[Pair, int], alike: Array, photos: Array, depth: int) -> Iterable[Pair]:
    """Twins look more alike than true neighbours do, so a list that has matched well all the way down is read on."""
    for a, row in zip(photos.tolist(), alike[photos].tolist(), strict=True):
        if all(inliers.get((min(a, b), max(a, b)), 0) >= _STRONG for b in row[:depth]):
            yield from ((a, b) for b in row[depth : depth + _RETRIEVED])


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
