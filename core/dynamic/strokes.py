"""Strokes: the paths of a clip's moving corners over a moment. Two clips are synced by pairing them up."""

from collections.abc import Callable
from functools import cache

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners
from scenewright.core.dynamic.offsets import Agreement, least_shared_s

COST_OF_DISTANCE = 0.1
"""Two cameras seldom choose the same corner, but a neighbour moves much the same. So place counts less than shape."""
_MOMENT_S = np.linspace(0, 0.35, 8)
_MOMENTS = 16
_REACH_S = 2.0
_MIN_CORNERS, _MIN_MOVE_PX = 6, 0.5


class Strokes:
    """`values` has a row for each row of `corners`, with NaN where it is not known. A moment starts each 1/rate."""

    def __init__(self, corners: Corners, values: Array, times_s: Array, rate_hz: float, most: int) -> None:
        self._corners, self._values, self._times_s, self._most = corners, values, times_s, most
        self.rate_hz, self.start_s, self.length_s = rate_hz, float(times_s[0]), float(times_s[-1] - times_s[0])
        self.count = int((self.length_s - _MOMENT_S[-1]) * rate_hz + 1)
        self.at = cache(self._at)

    def _at(self, moment: int) -> Array | None:
        """(time, corner, value), or None if too few corners move."""
        if not 0 <= moment < self.count:
            return None
        corners, frames = self._corners, np.arange(len(self._times_s))
        at = np.interp(self.start_s + moment / self.rate_hz + _MOMENT_S, self._times_s, frames)
        before = np.minimum(at.astype(int), len(frames) - 2)
        ids = corners.between(before[0], before[-1] + 1)[0]
        ids, share = ids[corners.moving[ids]], (at - before)[:, None, None]
        rows, next_rows = (
            np.array([corners.starts[frame] + np.searchsorted(corners.at(frame)[0], ids) for frame in each])
            for each in (before, before + 1)
        )
        moves = np.sqrt(corners.pixels[rows].var(axis=0).sum(axis=1)) > _MIN_MOVE_PX * corners.grain_px
        values = ((1 - share) * self._values[rows] + share * self._values[next_rows])[:, moves]
        return spread_out(values, self._most) if moves.sum() >= _MIN_CORNERS and np.isfinite(values).all() else None


def spread_out(strokes: Array, most: int) -> Array:
    return strokes[:, np.linspace(0, strokes.shape[1] - 1, min(most, strokes.shape[1])).astype(int)]


def mean_misfit(costs: Array) -> float:
    """From each stroke's squared distance to each of the other clip's: the mean logarithm of that to the nearest."""
    return float(np.log(costs.min(axis=0)).mean() + np.log(costs.min(axis=1)).mean()) / 4


class Lags:
    """The lags to try between two clips, as steps: moment `m` of the first goes with `m - step` of the second."""

    def __init__(self, first: Strokes, second: Strokes, near_s: float) -> None:
        self.first, self.second, rate_hz = first, second, first.rate_hz
        near, reach = round((near_s - first.start_s + second.start_s) * rate_hz), round(_REACH_S * rate_hz)
        self.steps = np.arange(max(near - reach, 1 - second.count), min(near + reach + 1, first.count))
        usable = range(max(0, near - reach), min(first.count, second.count + near + reach))
        stride = max(round(_MOMENT_S[-1] * rate_hz / 3), len(usable) // _MOMENTS, 1)
        self._moments = [moment for moment in usable[::stride] if first.at(moment) is not None]
        self.shared_s = np.array([len(self.moments(step)) for step in self.steps]) * min(
            stride / rate_hz, _MOMENT_S[-1]
        )
        self.enough = self.shared_s > least_shared_s(first.length_s, second.length_s) - _MOMENT_S[-1]

    def moments(self, step: int) -> list[int]:
        return [moment for moment in self._moments if self.second.at(moment - step) is not None]

    def pairs(self, step: int) -> list[tuple[Array, Array]]:
        both = ((self.first.at(moment), self.second.at(moment - step)) for moment in self.moments(step))
        return [(here, there) for here, there in both if here is not None and there is not None]

    def gains(self, misfit: Callable[[int, int], Array | float], every: int = 1) -> Array:
        """For every so many steps, how much less the misfit of two moments is than at the usual step, on average."""
        steps, totals = self.steps[::every].tolist(), dict[int, list[Array]]()
        for moment in self._moments:
            tried = {step: misfit(moment, moment - step) for step in steps if self.second.at(moment - step) is not None}
            usual = np.median(np.array(list(tried.values())), axis=0) if tried else 0.0
            for step, value in tried.items():
                totals.setdefault(step, []).append(np.asarray(usual - value))
        return np.array(np.broadcast_arrays(*(np.mean(totals.get(step, [0.0]), axis=0) for step in steps)))

    def agreement(self, likeness: Array) -> Agreement:
        kept = slice(*np.flatnonzero(self.enough)[[0, -1]] + (0, 1))
        lags_s = self.first.start_s - self.second.start_s + self.steps / self.first.rate_hz
        return Agreement(lags_s[kept], likeness[kept], self.shared_s[kept])

    def __bool__(self) -> bool:
        return bool(self.enough.sum() >= 4)
