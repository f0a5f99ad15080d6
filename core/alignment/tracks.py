"""The blocks' own tracks and a project's matches, joined where they meet the same spot of a photo."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.spatial import KDTree

from scenewright.core.alignment.links import MIN_MATCHED_POINTS, Common
from scenewright.core.arrays import Array
from scenewright.core.project.alignment_topics import Evidence
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph, Pair

_SAME_SPOT_PX, _NEAR_PX = 1.0, 2.0
_TRACK_REACH = 3  # each sighting is matched with this many of the next in its track
_MAX_LINK_POINTS = 2000


@dataclass(frozen=True, eq=False)
class Tracks:
    """One block's sparse points and where they were seen."""

    points: Array
    colours: Array
    seen: Mapping[int, tuple[Array, Array]]
    """By photo: pixels (N, 2), and their rows in `points`."""


def fused_graph(graph: MatchGraph, blocks: list[Tracks]) -> MatchGraph:
    """`graph`, with every track of the blocks added as matches."""
    keypoints, indices = list(graph.keypoints), defaultdict[Pair, list[Array]](list)
    for pair, matches in graph.matches.items():
        indices[pair].append(matches.inliers)
    for block in blocks:
        sightings = [np.zeros((0, 3), np.int64)]
        for photo, (pixels, rows) in block.seen.items():
            old = keypoints[photo]
            numbers = _nearest(old.pixels, pixels, _SAME_SPOT_PX)
            new = numbers < 0
            numbers[new] = len(old.pixels) + np.arange(new.sum())
            keypoints[photo] = Keypoints(
                np.concatenate([old.pixels, pixels[new]], dtype=np.float32),
                np.concatenate([old.colours, block.colours[rows[new]]]),
            )
            sightings.append(np.column_stack([rows, np.full(len(rows), photo), numbers]))
        for pair, links in _track_matches(np.concatenate(sightings)):
            indices[pair].append(links)
    joined = {pair: _distinct(np.concatenate(parts))[0] for pair, parts in indices.items()}
    return MatchGraph(
        keypoints, {pair: Matches(ends, np.ones(len(ends), bool), np.eye(3)) for pair, ends in joined.items()}
    )


def matched_points(graph: MatchGraph, blocks: list[Tracks]) -> dict[Pair, Common]:
    """For each pair of blocks, the sparse points that `graph` matches with each other."""
    point_of: dict[int, list[tuple[int, Array]]] = defaultdict(list)
    for number, block in enumerate(blocks):
        for photo, (pixels, rows) in block.seen.items():
            point_of[photo].append(
                (number, np.append(rows, -1)[_nearest(pixels, graph.keypoints[photo].pixels, _NEAR_PX)])
            )
    found = defaultdict[Pair, list[Array]](list)
    for (first, second), matches in graph.matches.items():
        for (a, of_first), (b, of_second) in product(point_of[first], point_of[second]):
            if a != b:
                ends = np.column_stack([of_first[matches.inliers[:, 0]], of_second[matches.inliers[:, 1]]])
                found[min(a, b), max(a, b)].append(ends[(ends >= 0).all(axis=1), :: 1 if a < b else -1])
    links = {}
    for a, b in filter(found.__contains__, combinations(range(len(blocks)), 2)):
        ends, votes = _distinct(np.concatenate(found[a, b]))
        if len(ends := ends[np.argsort(-votes, kind="stable")[:_MAX_LINK_POINTS]]) >= MIN_MATCHED_POINTS:
            links[a, b] = Common(Evidence.MATCHES, blocks[a].points[ends[:, 0]], blocks[b].points[ends[:, 1]])
    return links


def _distinct(ends: Array) -> tuple[Array, Array]:
    """Rows of two indices, in order, with their counts. `np.unique` along an axis takes five times as long."""
    packed, counts = np.unique(ends[:, 0].astype(np.int64) << 32 | ends[:, 1].astype(np.int64), return_counts=True)
    return np.column_stack(np.divmod(packed, 1 << 32)), counts


def _nearest(among: Array, pixels: Array, within_px: float) -> Array:
    """-1 where none is that near."""
    numbers = KDTree(among.reshape(-1, 2)).query(pixels, distance_upper_bound=within_px)[1].astype(np.int64)
    return np.where(numbers < len(among), numbers, -1)


def _track_matches(sightings: Array) -> list[tuple[Pair, Array]]:
    """`sightings` are rows of point, photo and keypoint."""
    sightings = sightings[np.lexsort(sightings.T[::-1])]
    steps = [np.hstack([sightings[:-step], sightings[step:]]) for step in range(1, _TRACK_REACH + 1)]
    links = np.concatenate(steps)
    links = links[(links[:, 0] == links[:, 3]) & (links[:, 1] != links[:, 4])]
    links = links[np.lexsort((links[:, 4], links[:, 1]))]
    groups = np.split(links, np.flatnonzero(np.diff(links[:, [1, 4]], axis=0).any(axis=1)) + 1)
    return [((int(group[0, 1]), int(group[0, 4])), group[:, [2, 5]]) for group in groups if len(group)]
