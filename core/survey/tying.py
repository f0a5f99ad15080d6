"""Which frames to match, and their matches."""

from collections.abc import Callable, Iterable

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.thinning import thinned
from scenewright.core.graph.matching import match_descriptors
from scenewright.core.graph.verification import verify_pair
from scenewright.core.progress import Reporter
from scenewright.core.scene.matches import Keypoints, Matches, MatchGraph, Pair
from scenewright.core.scene.photo import Photo
from scenewright.core.survey.block import Block

_IN_ORDER = (1, 2, 4)
_SECTORS, _AROUND = 10, 6


def pairs_in_order(frames: list[int]) -> set[Pair]:
    return {(frame - step, frame) for frame in frames for step in _IN_ORDER if frame - step >= frames[0]}


def pairs_around(block: Block, frames: Iterable[int]) -> set[Pair]:
    """Each frame with the nearest earlier one in several directions, which reaches the adjacent flight lines."""
    places = block.frames["gps"][:, :2].copy()
    if block.on_earth or not block.datum:
        places[block.placed] = block.frames["centre"][block.placed, :2]
    pairs = set[Pair]()
    for frame in frames:
        offsets = places[:frame] - places[frame]
        distances = np.hypot(*offsets.T)
        order = np.argsort(distances)[: np.isfinite(distances).sum()]
        sectors = (np.arctan2(*offsets[order].T) * _SECTORS / 2 / np.pi // 1).astype(int)
        nearest = order[np.sort(np.unique(sectors, return_index=True)[1])][:_AROUND]
        pairs |= {(other, frame) for other in nearest.tolist()}
    return pairs


def match_pairs(
    pairs: set[Pair],
    rejected: set[Pair],
    photos: list[Photo],
    features_of: Callable[[int], dict[str, Array]],
    reporter: Reporter,
) -> tuple[list[int], MatchGraph]:
    """The frames that the pairs name, and a graph over those of the longest tracks through the pairs that overlap."""
    frames = sorted({frame for pair in pairs for frame in pair})
    features = list(reporter.map("Finding features", features_of, frames))
    graph = MatchGraph([Keypoints(each["pixels"], each["colours"]) for each in features], {})
    own, local = (
        [photos[frame] for frame in frames],
        [(frames.index(a), frames.index(b)) for a, b in sorted(pairs - rejected)],
    )

    def match(pair: Pair) -> Matches:
        first, second = (features[photo]["descriptors"] for photo in pair)
        return verify_pair(match_descriptors(first, second), pair, own, graph)

    found = zip(local, reporter.map("Matching", match, local), strict=True)
    graph.matches.update((pair, matches) for pair, matches in found if matches.verified)
    return frames, thinned(graph) if graph.matches else graph
