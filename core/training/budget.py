"""Turns time and memory into a picture size and a splat count."""

from dataclasses import dataclass

import psutil

from scenewright.core.options import TrainingOptions

_BYTES_PER_SPLAT = 2400  # values and moments, a second copy while rebuilding or saving, and a frame's entries
_MAX_PHOTO_BYTES = 0.3e9
_MAX_PIXELS_ON_DISK = 2e9
_PROGRAM_BYTES = 0.35e9
_MAX_PIXELS = 1600 * 1200
_STEPS_PER_CORE_SECOND = 40
# More splats and pixels make slower steps, so the best amounts grow with the square root of the work.
_SPLATS_PER_ROOT_SECOND, _COARSEST_PIXELS_PER_ROOT_SECOND = 15_000, 4_000


@dataclass(frozen=True)
class Budget:
    seconds: float
    pixels_per_photo: int
    coarsest_pixels: int
    splats: int
    photo_bytes: float = _MAX_PHOTO_BYTES
    """Memory for the photos at full size, and as much again at the current size. More than that stream from disk."""

    @property
    def peak_bytes(self) -> float:
        """An upper estimate."""
        return _PROGRAM_BYTES + 2 * self.photo_bytes + _BYTES_PER_SPLAT * self.splats


def plan_budget(options: TrainingOptions, photo_count: int, speed: float, device_bytes: float | None) -> Budget:
    """`speed` is the back end's in CPU cores, and `device_bytes` its free memory if it has its own."""
    seconds = options.seconds or min(max(60.0, 1.5 * photo_count), 1800.0)
    core_seconds = options.steps / _STEPS_PER_CORE_SECOND if options.steps else seconds * speed
    memory = (options.memory_gb * 1e9 if options.memory_gb else psutil.virtual_memory().total / 2) - _PROGRAM_BYTES
    memory = min(memory, 0.8 * device_bytes) if device_bytes else memory
    splats = options.max_splats or _SPLATS_PER_ROOT_SECOND * core_seconds**0.5
    pixels = min(_MAX_PIXELS, _MAX_PIXELS_ON_DISK / photo_count)
    coarsest = _COARSEST_PIXELS_PER_ROOT_SECOND * max(core_seconds, 10) ** 0.5
    photo_bytes = min(memory / 6, _MAX_PHOTO_BYTES * max(1.0, speed / 2))
    splats = min(splats, (memory - 2 * photo_bytes) / _BYTES_PER_SPLAT)
    return Budget(seconds, int(pixels), int(coarsest), int(splats), photo_bytes)
