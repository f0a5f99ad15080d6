"""Small pictures of what each camera saw, with the tracks drawn on. This runs off the UI thread."""

from functools import lru_cache, partial

import cv2
import numpy as np
from PySide6.QtGui import QColor, QImage

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import View
from scenewright.core.scene.tracks import DROPPED, KEPT, Tracks
from scenewright.widgets.common.pictures import to_qimage
from scenewright.widgets.viewport.motion_marks import DROPPED_COLOUR, KEPT_COLOUR
from scenewright.widgets.viewport.photo_view import undistorted_photo

_KEPT_BYTES = 200e6
_SMALL_PX = 400  # in a smaller picture, larger dots would hide what moves
_STAMPS = {KEPT: np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), DROPPED: np.argwhere(np.eye(5) + np.eye(5)[::-1]) - 2}
_COLOURS = {KEPT: KEPT_COLOUR, DROPPED: DROPPED_COLOUR}


class SourcePictures:
    def __init__(self, project: Project, longest_px: int, edits: int) -> None:
        self.key = project, longest_px, edits
        self._read = lru_cache(int(_KEPT_BYTES / (2 * longest_px**2)))(partial(_read, project, longest_px))

    def pictures(self, views: dict[str, View | None], tracks: Tracks | None, time_s: float) -> dict[str, QImage]:
        """Those that can be read."""
        found = {}
        for camera, view in views.items():
            if view and (pixels := self._read(view)) is not None:
                if tracks and camera in tracks.cameras:
                    pixels = _marked(pixels, tracks, camera, time_s)
                found[camera] = to_qimage(pixels)
        return found


def _read(project: Project, longest_px: int, view: View) -> Array | None:
    if view.name not in project.photos_by_name:
        return None
    try:
        pixels = undistorted_photo(project, view, longest_px)[1]
    except (InputError, OSError):
        return None
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) if pixels.shape[2] == 4 else pixels


def _marked(pixels: Array, tracks: Tracks, camera: str, time_s: float) -> Array:
    pixels, size = pixels.copy(), np.array(pixels.shape[1::-1])
    observations = *tracks.at(time_s), tracks.cameras.index(camera)
    places, states = tracks.pixels[observations] * size, tracks.states[observations]
    for state, stamp in _STAMPS.items():
        stamp = stamp[:1] if state == KEPT and size.max() < _SMALL_PX else stamp
        x, y = (np.nan_to_num(places[states == state, None]).astype(int) + stamp).reshape(-1, 2).clip(0, size - 1).T
        colour = QColor(_COLOURS[state])
        pixels[y, x] = colour.red(), colour.green(), colour.blue()
    return pixels
