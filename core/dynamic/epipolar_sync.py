"""How well two posed clips agree at each lag, without matching anything by its looks.

A point lies in the same epipolar plane for both cameras. So at the right lag, each moving corner of one clip has a
corner of the other whose plane turns about the baseline just as its own does, even if they see opposite sides.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners
from scenewright.core.dynamic.offsets import Agreement, least_shared_s
from scenewright.core.geometry.poses import unit

_WINDOW_S, _WINDOWS = 0.33, 16
_REACH_S = 2.0
_CORNERS, _MIN_CORNERS = 120, 6
_NOISE_PX = 0.12
_COST_OF_DISTANCE = 0.1  # two cameras seldom choose the same corner, but a neighbour moves much the same


@dataclass(frozen=True, eq=False)
class Sightings:
    corners: Corners
    rays: Array
    """For each row of `corners`, its direction in the world. NaN in a frame with no pose."""
    centres: Array
    times_s: Array
    grain_rad: float

    def window(self, even_s: Array, length: int, start: int) -> tuple[Array, Array] | None:
        """At `length` of these times: the camera's centres, and rays (time, corner, 3) of movers seen throughout."""
        at = np.interp(even_s[start : start + length], self.times_s, np.arange(len(self.times_s)))
        before = np.minimum(at.astype(int), len(self.times_s) - 2)
        ids = self.corners.between(before[0], before[-1] + 1)[0]
        ids = ids[self.corners.moving[ids]]
        if len(ids) < _MIN_CORNERS:
            return None
        ids, share = ids[:: -(-len(ids) // _CORNERS)], (at - before)[:, None]
        rows = [
            [self.corners.starts[frame] + np.searchsorted(self.corners.at(frame)[0], ids) for frame in frames]
            for frames in (before, before + 1)
        ]
        rays = (1 - share[..., None]) * self.rays[rows[0]] + share[..., None] * self.rays[rows[1]]
        centres = (1 - share) * self.centres[before] + share * self.centres[before + 1]
        return (centres, rays) if np.isfinite(rays).all() else None


def epipolar_agreement(first: Sightings, second: Sightings, rate_hz: float, near_s: float) -> Agreement | None:
    """For lags around `near_s`. None if too little moves in either."""
    length, pair = max(4, round(_WINDOW_S * rate_hz)), (first, second)
    evens_s = [np.arange(each.times_s[0], each.times_s[-1], 1 / rate_hz) for each in pair]
    counts = [len(even_s) - length + 1 for even_s in evens_s]
    if min(counts) < 2:
        return None
    ours, theirs = (cache(partial(each.window, even_s, length)) for each, even_s in zip(pair, evens_s, strict=True))
    origin_s, reach = evens_s[0][0] - evens_s[1][0], round(_REACH_S * rate_hz)
    near = round((near_s - origin_s) * rate_hz)
    steps = np.arange(near - reach, near + reach + 1)
    usable = np.arange(max(0, steps[0]), min(counts[0], counts[1] + steps[-1]))
    stride = max(length // 3, len(usable) // _WINDOWS, 1)
    noise_rad, total, seen = _NOISE_PX * max(first.grain_rad, second.grain_rad), *np.zeros((2, len(steps)))
    for start in usable[::stride].tolist():
        misfits = np.full(len(steps), np.nan)
        for at, other in enumerate((start - steps).tolist()):
            if 0 <= other < counts[1] and (here := ours(start)) and (there := theirs(other)):
                misfits[at] = _misfit(here, there, noise_rad)
        if (known := np.isfinite(misfits)).any():
            total[known] += np.median(misfits[known]) - misfits[known]
            seen += known
    shared_s = seen * min(stride, length) / rate_hz
    least_s = least_shared_s(*(len(even_s) / rate_hz for even_s in evens_s)) - _WINDOW_S
    if len(enough := np.flatnonzero(shared_s > least_s)) < 4:
        return None
    kept = slice(enough[0], enough[-1] + 1)
    return Agreement(origin_s + steps[kept] / rate_hz, (total / np.maximum(seen, 1))[kept], shared_s[kept])


def _misfit(here: tuple[Array, Array], there: tuple[Array, Array], noise_rad: float) -> float:
    """The mean logarithm of how far each corner's plane strays from that of its best partner."""
    baselines = unit(there[0] - here[0])
    across = unit(np.cross(baselines, here[1].mean(axis=(0, 1))))
    axes = np.stack([across, np.cross(across, baselines)], axis=2)
    first, second = (np.arctan2(*np.moveaxis(rays @ axes, 2, 0)) for _, rays in (here, there))
    apart = first.mean(axis=0)[:, None] - second.mean(axis=0)
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    strays = ((first**2).sum(axis=0)[:, None] + (second**2).sum(axis=0) - 2 * first.T @ second) / len(first)
    costs = strays + (_COST_OF_DISTANCE * apart) ** 2 + noise_rad**2
    return float(np.log(costs.min(axis=0)).mean() + np.log(costs.min(axis=1)).mean()) / 4
