"""Strokes: the paths of a clip's moving corners over a moment. Two clips are synced by pairing them up."""

from collections.abc import Callable
from functools import cache

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners
from scenewright.core.dynamic.offsets import Agreement, least_shared_s

_MOMENT_S = np.linspace(0, 0.35, 8)
_MOMENTS, _STROKES = 16, 120
_REACH_S = 2.0
_MIN_CORNERS, _MIN_MOVE_PX = 6, 0.5


class Strokes:
    """`values` has a row for each row of `corners`, with NaN where it is not known. A moment starts each 1/rate."""

    def __init__(self, corners: Corners, values: Array, times_s: Array, rate_hz: float) -> None:
        self._corners, self._values, self._times_s = corners, values, times_s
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
        return (
            values[:, :: moves.sum() // _STROKES + 1]
            if moves.sum() >= _MIN_CORNERS and np.isfinite(values).all()
            else None
        )


def compare_strokes(
    first: Strokes, second: Strokes, near_s: float, misfit: Callable[[Array, Array], float]
) -> Agreement | None:
    """For lags within seconds of `near_s`: how much less their moments misfit than usual. None if too little moves."""
    rate_hz, origin_s = first.rate_hz, first.start_s - second.start_s
    near, reach = round((near_s - origin_s) * rate_hz), round(_REACH_S * rate_hz)
    steps, usable = (
        np.arange(near - reach, near + reach + 1),
        range(max(0, near - reach), min(first.count, second.count + near + reach)),
    )
    stride = max(round(_MOMENT_S[-1] * rate_hz / 3), len(usable) // _MOMENTS, 1)
    total, seen = np.zeros((2, len(steps)))
    for moment in usable[::stride]:
        if (here := first.at(moment)) is not None:
            others = map(second.at, (moment - steps).tolist())
            misfits = np.array([np.nan if there is None else misfit(here, there) for there in others])
            if (known := np.isfinite(misfits)).any():
                total[known] += np.median(misfits[known]) - misfits[known]
                seen += known
    shared_s = seen * min(stride / rate_hz, _MOMENT_S[-1])
    if len(enough := np.flatnonzero(shared_s > least_shared_s(first.length_s, second.length_s) - _MOMENT_S[-1])) < 4:
        return None
    kept = slice(enough[0], enough[-1] + 1)
    return Agreement(origin_s + steps[kept] / rate_hz, (total / np.maximum(seen, 1))[kept], shared_s[kept])
