"""Conflicting observations: cameras that a model puts side by side, yet which see different things in the same spot."""

from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.doppelgangers.placement import Placement
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.matches import Pair

_GRID = 10
_NEIGHBOURS = 6
_MAX_OFFSET = 0.3  # between two cameras, as a share of the distance to what they see
_MIN_SHARED = 25
_MIN_RATE = 0.25  # photos that match worse than this where they do match differ in light or season
_ENOUGH, _CHANCE = 3, 0.02  # among many pairs, one or two clash because something moved
_MIN_CELLS, _MIN_EXCESS = 5, 0.2
_ZOOM_SPREAD, _MIN_EXCESS_AMONG_MANY = 2.0, 0.45  # photos gathered from many people are often years apart


class Clash(NamedTuple):
    pair: Pair
    share: float
    """Of the part of the picture where both photos have structure."""
    excess: float
    """That share, less what the distance between the cameras may explain."""


def find_clashes(placement: Placement) -> list[Clash]:
    """Among each photo and its nearest neighbours in the model, the worst first."""
    located = [placement.located(photo) for photo in range(len(placement.model))]
    usable = np.array([len(keypoints) >= _MIN_SHARED for keypoints in located])
    pairs: dict[Pair, float] = {}
    for photo in np.flatnonzero(usable).tolist():
        centre = placement.centres[photo]
        distance = np.median(np.linalg.norm(placement.points[located[photo]] - centre, axis=1))
        offsets = np.linalg.norm(placement.centres - centre, axis=1) / distance
        facing = placement.rotations[:, 2] @ placement.rotations[photo, 2] > 0.7
        near = np.flatnonzero(usable & facing & (placement.model == placement.model[photo]) & (offsets < _MAX_OFFSET))
        nearest = near[np.argsort(offsets[near])[: _NEIGHBOURS + 1]].tolist()
        pairs |= {(min(photo, other), max(photo, other)): offsets[other] for other in nearest if other != photo}
    clashes = (_compare(placement, (a, b), offset, located[a], located[b]) for (a, b), offset in pairs.items())
    # The tolerance follows the field of view, and many fields of view mean many photographers.
    narrow, wide = np.quantile(placement.tolerance_rad[usable], (0.1, 0.9)) if pairs else (1, 1)
    least = _MIN_EXCESS if wide < _ZOOM_SPREAD * narrow else _MIN_EXCESS_AMONG_MANY
    found = sorted((clash for clash in clashes if clash and clash.excess >= least), key=lambda clash: -clash.excess)
    return found if len(found) >= min(_ENOUGH, _CHANCE * len(pairs)) else []


def _compare(placement: Placement, pair: Pair, offset: float, first: Array, second: Array) -> Clash | None:
    """Both photos' points, drawn into the second photo."""
    b, is_shared = pair[1], np.isin(placement.tracks[second], placement.tracks[first], kind="table")
    if is_shared.sum() < _MIN_SHARED:
        return None
    own = placement.rays[second] @ placement.rotations[b].T
    other = (placement.points[first] - placement.centres[b]) @ placement.rotations[b].T
    own, flat = own[:, :2] / own[:, 2:], other[:, :2] / np.maximum(other[:, 2:], 1e-9)
    low, high = np.array([(each.min(), each.max()) for each in own.T]).T
    size = high - low + 1e-9
    places = (flat - low) / size
    alike = np.einsum("ij,ij->i", unit(other), placement.rays[first] @ placement.rotations[b].T) > np.cos(_MAX_OFFSET)
    inside = alike & ((places >= 0) & (places < 1)).all(axis=1)
    if not inside.any():
        return None
    own_places = (own - low) / size
    shared, theirs, ours = _counts(own_places[is_shared]), _counts(places[inside]), _counts(own_places)
    hit, both = shared > 0, np.minimum(theirs, ours)
    rate = min(1.0, shared.sum() / max(both[hit].sum(), 1))
    expected = (1 - np.exp(-rate * both)) ** 2
    conflicting = float(expected[~hit].sum())
    share = conflicting / max(float(expected.sum()), 1.0)
    clear = rate >= _MIN_RATE and conflicting >= _MIN_CELLS
    return Clash(pair, share, float(share - offset)) if clear else None


def _counts(places: Array) -> Array:
    return np.bincount((places * _GRID).astype(np.int64) @ (1, _GRID), minlength=_GRID**2)
