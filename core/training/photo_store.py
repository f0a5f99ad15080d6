"""The training photos: in memory, or in a scratch file if they are many."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenewright.core.arrays import Array


class PhotoStore(Sequence[Array]):
    """Read photos, never change them in place. The file has no name, so even a killed run leaves nothing behind."""

    def __init__(self, folder: Path | None) -> None:
        """`folder` is where to put the file, if there is to be one."""
        self._photos: list[Array | tuple[int, tuple[int, ...]]] = []
        self._file: Any = folder and tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        if self._file:
            weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()

    def append(self, photo: Array) -> None:
        if not self._file:
            self._photos.append(photo)
            return
        with self._lock:
            self._photos.append((self._file.seek(0, 2), photo.shape))
            self._file.write(np.ascontiguousarray(photo))

    def __len__(self) -> int:
        return len(self._photos)

    def __getitem__(self, index: Any) -> Any:
        photo = self._photos[index]
        if not isinstance(photo, tuple):
            return photo
        pixels = np.empty(photo[1], np.uint8)
        with self._lock:
            self._file.seek(photo[0])
            self._file.readinto(pixels)
        return pixels
