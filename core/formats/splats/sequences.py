"""A moving scene as other viewers take it: a folder with one numbered splat file for each frame."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.formats.splats.files import read_splats
from scenewright.core.formats.splats.suffixes import frame_files
from scenewright.core.scene.splat_scene import SplatScene

_TIMES = "times.json"
_USUAL_RATE_HZ = 30.0
_KEPT_BYTES = 600e6


class SplatSequence:
    """Frames are read when they are asked for, and only so many are kept."""

    def __init__(self, folder: Path) -> None:
        self.files = frame_files(folder)
        self.times_s = _read_times(folder / _TIMES, len(self.files))
        self.first = read_splats(self.files[0])
        self._read = lru_cache(int(_KEPT_BYTES / self.first.splats.table.nbytes))(read_splats)

    def frame(self, number: int) -> SplatScene:
        return self._read(self.files[number]) if number else self.first


def write_times(folder: Path, times_s: Array) -> Path:
    write_atomically(folder / _TIMES, json.dumps({"times_s": times_s.tolist()}).encode())
    return folder / _TIMES


def _read_times(path: Path, count: int) -> Array:
    if not path.exists():
        return np.arange(count) / _USUAL_RATE_HZ
    try:
        times_s = np.array(json.loads(path.read_bytes())["times_s"], float)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f'{path}: is not of the form {{"times_s": [0.0, 0.04, ...]}}') from None
    if times_s.ndim == 1 and len(times_s) > count:
        raise InputError(f"{path}: lists {len(times_s)} frames, and only {count} are there; export or copy them again")
    if times_s.shape != (count,) or not np.isfinite(times_s).all() or not (np.diff(times_s) > 0).all():
        raise InputError(f"{path}: must list {count} rising times, one for each frame; delete it to play at 30 fps")
    return times_s
