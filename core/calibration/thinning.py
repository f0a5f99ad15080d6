"""A few long tracks fix the cameras nearly as well as all of them, at a fraction of the bundle adjustment."""

import numpy as np

from scenewright.core.calibration.match_table import MatchTable
from scenewright.core.calibration.triangulation import Points
from scenewright.core.scene.matches import MatchGraph

_TRACKS_PER_PAIR = 60
_TRACKS_PER_PHOTO = 300
_SIGHTINGS_PER_PHOTO, _SIGHTINGS_PER_POINT = 1500, 10


def thinned(graph: MatchGraph) -> MatchGraph:
    """The longest tracks through each pair and each photo. Weak pairs keep every match, and keypoints their numbers."""
    table = MatchTable(graph)
    track_of, photos = table.tracks(), len(graph.keypoints)
    lengths = np.bincount(track_of, minlength=len(track_of))
    # A track that visits a photo twice has joined different points, and its length is no merit.
    visits = np.sort(track_of * photos + table.photo_of)
    lengths[visits[1:][visits[1:] == visits[:-1]] // photos] = 2
    merit = np.minimum(lengths, 6) + 2.5 * np.random.default_rng(0).random(len(lengths))

    kept, matched = np.zeros(len(lengths), bool), track_of[table.ends[:, 0]]
    groups = [(matched[table.matches_of(link)], _TRACKS_PER_PAIR) for link in range(len(table))]
    groups += [(own[lengths[own] > 1], _TRACKS_PER_PHOTO) for own in np.split(track_of, table.first_keypoint[1:-1])]
    for tracks, count in groups:
        kept[tracks[np.argsort(-merit[tracks])[:count]]] = True
    return table.narrowed(kept[matched])


def sampled(points: Points, table: MatchTable) -> Points:
    """A bounded number for each photo, long tracks likeliest, and all those of weak pairs.

    A point costs the square of its sightings, so of a long track only some are kept, spread along it.
    """
    lengths, random = np.diff(points.starts), np.random.default_rng(0)
    point_of = np.repeat(np.arange(len(lengths)), lengths)
    rate = np.minimum(_SIGHTINGS_PER_POINT / lengths, 1)[point_of]
    place = np.arange(len(point_of)) - points.starts[point_of] + random.random(len(lengths))[point_of] / rate
    spread = np.floor(place * rate) != np.floor((place - 1) * rate)

    photos, merit = table.photo_of[points.keypoints], np.minimum(lengths, 5)[point_of] - 1
    chance = merit * _SIGHTINGS_PER_PHOTO / np.maximum(np.bincount(photos, merit * spread), 1)[photos]
    for_pairs = np.zeros(len(table.photo_of))
    weak = table.inliers < _SIGHTINGS_PER_PHOTO / 2
    for link in np.flatnonzero(weak)[np.argsort(-table.inliers[weak])].tolist():
        for_pairs[table.ends_of(link)] = _TRACKS_PER_PAIR / max(table.inliers[link], 1)
    draw = random.random(len(lengths))[point_of]
    needed = draw < for_pairs[points.keypoints]
    chosen = np.bincount(point_of, needed | (draw < chance), len(lengths)) > 0
    kept = chosen[point_of] & (spread | needed)
    starts = np.cumsum(np.append(0, np.bincount(point_of, kept, len(lengths))[chosen]), dtype=np.int64)
    return Points(points.positions[chosen], starts, points.keypoints[kept])
