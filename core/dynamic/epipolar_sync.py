"""How well two posed clips agree at each lag. A point lies in the same epipolar plane for both cameras.

So at the right lag, each stroke of one clip has a stroke of the other whose plane turns about the baseline just as its
own does, even if they see opposite sides. Where they see the same side, matches by looks then make the lag exact.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners, carried
from scenewright.core.dynamic.offsets import Agreement
from scenewright.core.dynamic.resection import rays_of
from scenewright.core.dynamic.strokes import Strokes, compare_strokes
from scenewright.core.geometry.poses import unit
from scenewright.core.scene.camera import View

_COST_OF_DISTANCE = 0.1  # two cameras seldom choose the same corner, but a neighbour moves much the same
_STROKE_NOISE_PX, _MATCH_NOISE_PX = 0.12, 0.6
_INSTANTS, _RATIO, _MIN_MATCHES = 32, 0.8, 4
_FAST = 2.0  # times the noise, in a frame
_NEAR_FRAMES = np.linspace(-1.5, 1.5, 31)


@dataclass(eq=False)
class PosedClip:
    corners: Corners
    views: Sequence[View | None]
    times_s: Array
    rate_hz: float
    """At which it is compared with others."""
    picture_of: Callable[[int], Array]
    """RGB at the size in which its corners were followed."""
    mask_of: Callable[[int, tuple[int, int]], Array]

    def __post_init__(self) -> None:
        self.grain_rad = self.corners.grain_px / next(filter(None, self.views)).camera.fx
        self.features = cache(self._features)

    @cached_property
    def strokes(self) -> Strokes:
        rays = [self._rays(frame, self.corners.at(frame)[1]) for frame in range(self.corners.frames)]
        return Strokes(self.corners, np.concatenate(rays), self.times_s, self.rate_hz)

    def _rays(self, frame: int, pixels: Array) -> Array:
        """Rows of a direction and its origin."""
        if (view := self.views[frame]) is None:
            return np.full((len(pixels), 6), np.nan)
        return np.column_stack([rays_of(view.camera, pixels) @ view.rotation, np.tile(view.centre, (len(pixels), 1))])

    def _features(self, frame: int) -> tuple[Array, Array] | None:
        """On what moves: descriptors, and their rays (3, N, 6) in this frame and the two beside it."""
        greys = [cv2.cvtColor(self.picture_of(frame + step), cv2.COLOR_RGB2GRAY) for step in (-1, 0, 1)]
        mask = self.mask_of(frame, (greys[1].shape[1], greys[1].shape[0])).astype(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        if min(width, height) < 16:
            return None
        box = np.s_[top : top + height, left : left + width]
        sift = cv2.SIFT.create(600, 4, 0.015, 12, 1.6, enable_precise_upscale=True)
        keypoints, descriptors = sift.detectAndCompute(greys[1][box], mask[box])
        if len(keypoints) < 2:
            return None
        places = np.add([each.pt for each in keypoints], (left, top)).astype(np.float32)
        followed = [carried(greys[1], grey, places) for grey in greys]
        rays = np.array(
            [self._rays(at, (each + 0.5) * self.corners.grain_px) for at, (each, _) in enumerate(followed, frame - 1)]
        )
        kept = followed[0][1] & followed[2][1] & np.isfinite(rays).all(axis=(0, 2))
        return (descriptors[kept], rays[:, kept]) if kept.sum() > 1 else None


def stroke_agreement(first: PosedClip, second: PosedClip, near_s: float) -> Agreement | None:
    """For lags within seconds of `near_s`. None if too little moves in either."""
    noise_rad = _STROKE_NOISE_PX * max(first.grain_rad, second.grain_rad)

    def misfit(here: Array, there: Array) -> float:
        ours, theirs = _plane_angles(here, there)
        apart = ours.mean(axis=0)[:, None] - theirs.mean(axis=0)
        ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
        strays = ((ours**2).sum(axis=0)[:, None] + (theirs**2).sum(axis=0) - 2 * ours.T @ theirs) / len(ours)
        costs = strays + (_COST_OF_DISTANCE * apart) ** 2 + noise_rad**2
        return float(np.log(costs.min(axis=0)).mean() + np.log(costs.min(axis=1)).mean())

    return compare_strokes(first.strokes, second.strokes, near_s, misfit)


def match_agreement(first: PosedClip, second: PosedClip, near_s: float) -> Agreement | None:
    """For lags within a frame or so of `near_s`. None if too few fast features match."""
    lags_s, noise_rad = near_s + _NEAR_FRAMES / first.rate_hz, _MATCH_NOISE_PX * max(first.grain_rad, second.grain_rad)
    their_s, fitting = first.times_s - near_s, np.zeros(len(lags_s))
    shared = 1 + np.flatnonzero((their_s[1:-1] >= second.times_s[1]) & (their_s[1:-1] <= second.times_s[-2]))
    for frame in shared[:: len(shared) // _INSTANTS + 1].tolist():
        other = int(np.abs(second.times_s - their_s[frame]).argmin())
        if not ((here := first.features(frame)) and (there := second.features(other))):
            continue
        nearest = cv2.BFMatcher().knnMatch(here[0], there[0], 2)
        if pairs := [
            (best.queryIdx, best.trainIdx) for best, next_ in nearest if best.distance < _RATIO * next_.distance
        ]:
            rows, columns = np.array(pairs).T
            path = make_interp_spline(second.times_s[other - 1 : other + 2], there[1][:, columns], k=2)
            ours, theirs = _plane_angles(here[1][1:2, rows], path(first.times_s[frame] - lags_s))
            misses = (ours - theirs) / noise_rad
            # Poses come from the background, and are a little out at the subject. Slow features show by how much,
            # and only fast ones can tell the time.
            is_fast = np.ptp(misses, axis=0) > _FAST * np.ptp(_NEAR_FRAMES)
            slow = misses[len(misses) // 2, ~is_fast]
            misses -= np.median(slow) if len(slow) >= _MIN_MATCHES else 0
            fitting += (1 / (1 + misses[:, is_fast] ** 2)).sum(axis=1)
    return Agreement(lags_s, fitting, np.ones(len(lags_s))) if fitting.max() >= _MIN_MATCHES else None


def _plane_angles(here: Array, there: Array) -> tuple[Array, Array]:
    """How far about their baseline each of two cameras' rays (time, N, 6) is turned."""
    baselines = unit(there[:, 0, 3:] - here[:, 0, 3:])
    across = unit(np.cross(baselines, here[..., :3].mean(axis=(0, 1))))
    axes = np.stack([across, np.cross(across, baselines)], axis=2)
    ours, theirs = (np.arctan2(*np.moveaxis(rays[..., :3] @ axes, 2, 0)) for rays in (here, there))
    return ours, theirs
