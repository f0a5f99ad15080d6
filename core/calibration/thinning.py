"""A few long tracks fix the cameras nearly as well as all of them, at a fraction of the bundle adjustment."""

import numpy as np

from scenewright.core.geometry.components import component_labels
from scenewright.core.scene.matches import Matches, MatchGraph

_TRACKS_PER_PAIR = 60
_TRACKS_PER_PHOTO = 300


def thinned(graph: MatchGraph) -> MatchGraph:
    """The longest tracks through each pair and each photo. Weak pairs keep every match, and keypoints their numbers."""
    starts = np.cumsum([0, *(len(keypoints.pixels) for keypoints in graph.keypoints)])
    edges = {pair: matches.inliers + starts[list(pair)] for pair, matches in graph.matches.items()}
    track_of = component_labels(starts[-1], np.concatenate(list(edges.values())))
    lengths = np.bincount(track_of, minlength=starts[-1])
    # A track that visits a photo twice has joined different points, and its length is no merit.
    photo_of = np.repeat(np.arange(len(graph.keypoints)), np.diff(starts))
    visits = np.sort(track_of * len(starts) + photo_of)
    lengths[visits[1:][visits[1:] == visits[:-1]] // len(starts)] = 2
    merit = np.minimum(lengths, 6) + 2.5 * np.random.default_rng(0).random(len(lengths))

    kept = np.zeros(len(lengths), bool)
    groups = [(track_of[ends[:, 0]], _TRACKS_PER_PAIR) for ends in edges.values()]
    groups += [(tracks[lengths[tracks] > 1], _TRACKS_PER_PHOTO) for tracks in np.split(track_of, starts[1:-1])]
    for tracks, count in groups:
        kept[tracks[np.argsort(-merit[tracks])[:count]]] = True
    matches = {}
    for pair, ends in edges.items():
        indices = graph.matches[pair].inliers[kept[track_of[ends[:, 0]]]]
        matches[pair] = Matches(indices, np.ones(len(indices), bool), graph.matches[pair].fundamental)
    return MatchGraph(graph.keypoints, matches)
