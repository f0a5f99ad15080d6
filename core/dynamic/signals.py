"""What two cameras have in common when they film one event: the onsets in its sound, and how its movers move."""

import numpy as np
from scipy.fft import rfft
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from scenewright.core.arrays import Array
from scenewright.core.dynamic.offsets import Signal

SOUND_RATE_HZ = 8000
_WINDOW, _HOP, _BLOCK = 256, 40, 4096
_BAND_EDGES = np.unique(np.geomspace(4, _WINDOW // 2, 25).astype(int))
_SILENCE = 1e-4
_JITTER_S, _TREND_S = 0.015, 0.12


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


def motion_signal(gestures: Array, times_s: Array, rate_hz: float) -> Signal | None:
    """From a clip's `gestures`, sampled evenly. None if nothing moves."""
    if len(gestures) < 4 or not gestures.any():
        return None
    middles_s = times_s[(len(times_s) - len(gestures)) // 2 :][: len(gestures)]
    even_s = np.arange(middles_s[0], middles_s[-1], 1 / rate_hz)
    even = make_interp_spline(middles_s, np.moveaxis(gestures, 0, -1), k=1, axis=-1)(even_s)
    return Signal(_without_trend(gaussian_filter1d(even, _JITTER_S * rate_hz), rate_hz), rate_hz, float(even_s[0]))


def _without_trend(values: Array, rate_hz: float) -> Array:
    detail: Array = (values - gaussian_filter1d(values, _TREND_S * rate_hz, mode="nearest")).astype(np.float32)
    return detail
