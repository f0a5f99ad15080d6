"""What two cameras have in common when they film one event: the onsets in its sound, and how its movers move."""

import cv2
import numpy as np
from scipy.fft import rfft
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from scenewright.core.arrays import Array
from scenewright.core.dynamic.corners import Corners
from scenewright.core.dynamic.offsets import Signal

SOUND_RATE_HZ = 8000
_WINDOW, _HOP, _BLOCK = 256, 40, 4096
_BAND_EDGES = np.unique(np.geomspace(4, _WINDOW // 2, 25).astype(int))
_SILENCE = 1e-4

_DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)
_QUANTILES = (0.05, 0.2, 0.5, 0.8, 0.95)
_STRIPS = 4
_MIN_CORNERS = 8
_JITTER_S, _TREND_S = 0.02, 0.15


def sound_signal(samples: Array, start_s: float) -> Signal | None:
    """How fast each band gets louder, which neither a microphone's tone nor its level changes. None for silence."""
    if len(samples) < 4 * _WINDOW or (level := samples.std()) < _SILENCE:
        return None
    windows, taper = np.lib.stride_tricks.sliding_window_view(samples / level, _WINDOW)[::_HOP], np.hanning(_WINDOW)
    blocks = (np.abs(rfft(windows[at : at + _BLOCK] * taper)) ** 2 for at in range(0, len(windows), _BLOCK))
    power = np.concatenate([np.add.reduceat(block, _BAND_EDGES[:-1], axis=1) for block in blocks]).T
    rises = np.maximum(np.diff(np.log(power + np.median(power, axis=1, keepdims=True) + 1e-3), axis=1), 0)
    rate_hz = SOUND_RATE_HZ / _HOP
    return Signal(_without_trend(rises, rate_hz)[None], rate_hz, start_s + (_WINDOW + _HOP) / 2 / SOUND_RATE_HZ)


def motion_signal(corners: Corners, times_s: Array, rate_hz: float) -> Signal | None:
    """The movers' speeds along each of several directions in the picture. None if nothing moves.

    Across its epipolar lines, a point moves alike in two cameras. So for some pair of directions these agree, however
    the cameras are turned.
    """
    steps = [_speeds(corners, frame) for frame in range(corners.frames - 1)]
    if len(steps) < 4 or not np.any(steps):
        return None
    middles_s = (times_s[1:] + times_s[:-1]) / 2
    even_s = np.arange(middles_s[0], middles_s[-1], 1 / rate_hz)
    speeds = make_interp_spline(middles_s, np.stack(steps, axis=-1) / np.diff(times_s), k=1, axis=-1)(even_s)
    return Signal(_without_trend(gaussian_filter1d(speeds, _JITTER_S * rate_hz), rate_hz), rate_hz, float(even_s[0]))


def _speeds(corners: Corners, frame: int) -> Array:
    """(directions, channels): quantiles of the movers' steps, and the mean step in each strip of them."""
    ids, here, there = corners.between(frame, frame + 1)
    still, moving = corners.still[ids], corners.moving[ids]
    if moving.sum() < _MIN_CORNERS:
        return np.zeros((len(_DIRECTIONS), len(_QUANTILES) + _STRIPS))
    if not corners.camera_is_fixed and still.sum() >= _MIN_CORNERS:
        plane = cv2.findHomography(here[still], there[still])[0]
        here = here if plane is None else cv2.perspectiveTransform(here[None], plane)[0]
    places, steps = (np.outer(_DIRECTIONS, each[moving] @ (1, 1j)).real for each in (here, there - here))
    strips = np.array_split(np.take_along_axis(steps, places.argsort(axis=1), axis=1), _STRIPS, axis=1)
    return np.column_stack([*np.quantile(steps, _QUANTILES, axis=1), *(strip.mean(axis=1) for strip in strips)])


def _without_trend(values: Array, rate_hz: float) -> Array:
    detail: Array = (values - gaussian_filter1d(values, _TREND_S * rate_hz, mode="nearest")).astype(np.float32)
    return detail
