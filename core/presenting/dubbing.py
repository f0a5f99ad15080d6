"""A scene's sound, as heard along a path."""

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.presenting.flight import Flight
from scenewright.core.scene.sound import Sound

_AUDIBLE_SPEEDS = 0.2, 5.0
_FADE_S = 0.01


def dubbed(sound: Sound, flight: Flight, seconds: float, rate_hz: int) -> Array:
    """Like a tape: lower in slow motion, and silent while time stands still or runs back."""
    pieces, fade = [], round(_FADE_S * rate_hz)
    for first in range(0, round(seconds * rate_hz), rate_hz):
        numbers = np.arange(first - fade, min(first + rate_hz, round(seconds * rate_hz)) + fade)
        times_s = flight.scene_times(numbers / rate_hz)
        assert times_s is not None
        speeds = np.gradient(times_s) * rate_hz
        audible = (speeds > _AUDIBLE_SPEEDS[0]) & (speeds < _AUDIBLE_SPEEDS[1])
        counts = np.cumsum(audible)
        gain = ((counts[2 * fade :] - counts[: -2 * fade]) / fade - 1).clip(0, 1)
        places = (times_s[fade:-fade] - sound.start_s) * sound.rate_hz
        low, high = np.clip([places.min() - 1, places.max() + 2], 0, len(sound.samples)).astype(int)
        heard = np.interp(places, np.arange(low - 1, high + 1), np.pad(sound.samples[low:high], 1))
        pieces.append((gain * heard).astype(np.float32))
    return np.concatenate(pieces)
