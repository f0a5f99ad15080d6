"""What moves through a sequence, and what travels with its camera."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.epipolar_lines import off_line_px
from scenewright.core.masking.flow import flow_between, pixel_grid
from scenewright.core.masking.shapes import closed, grown, parts_touching, shrunk, texture

_CHANGED_LEVELS, _FAINT_LEVELS = 20, 9
_SPECK_PX = 11
_EDGE_LEVELS = 4
_OFF_EPIPOLAR_PX = 2.0
_SAMPLE_EVERY_PX = 8


class Backdrop:
    """What RGB frames from along a sequence have in common."""

    def __init__(self, frames: list[Array]) -> None:
        self._median = np.median(frames, axis=0).astype(np.uint8)
        changes = np.array([self._changed(frame) for frame in frames])
        self._steady = changes.mean(axis=0) < 0.15
        edges = np.array([texture(frame) > _EDGE_LEVELS for frame in frames])
        self._lasting_edges = (edges.mean(axis=0) > 0.85) & self._steady
        self.camera_is_fixed = bool((edges & ~changes & (texture(self._median) > _EDGE_LEVELS)).sum() > edges.sum() / 2)

    def movers(self, frame: Array) -> Array:
        """Before a fixed camera."""
        faint = shrunk(self._changed(frame, _FAINT_LEVELS), 1)  # it counts where it is joined to a clear change
        return _tidied(grown(parts_touching(faint, shrunk(self._changed(frame), 1)), 1))

    def operator(self) -> Array:
        """Before a moving camera: detail that keeps its place and reaches in from the side or the bottom."""
        border = np.ones(self._steady.shape, bool)
        border[:-3, 3:-3] = False
        detail = grown(shrunk(closed(self._lasting_edges, 12), 3), 3)
        return grown(parts_touching(closed(self._steady & grown(detail, 12), 3), detail & grown(border, 12)), 2)

    def _changed(self, frame: Array, levels: int = _CHANGED_LEVELS) -> Array:
        changed: Array = cv2.absdiff(frame, self._median).max(axis=2) > levels
        return changed


def movers_between(frame: Array, neighbours: list[Array]) -> Array:
    """Before a moving camera: what strays from its epipolar line towards every neighbour in which it is followed."""
    strays, keeps = np.zeros((2, *frame.shape[:2]), bool)
    detailed = cv2.blur(texture(frame), (7, 7)) > _EDGE_LEVELS / 2  # elsewhere flow is only a guess
    for neighbour in neighbours:
        flow = flow_between(frame, neighbour)
        known = flow.trusted & detailed
        here, there = pixel_grid(frame)[known], flow.places[known]
        some = slice(None, None, _SAMPLE_EVERY_PX**2)
        if flow.is_lost or len(here[some]) < 50:
            continue
        if (off_px := off_line_px(here, there, 0.5, some)) is not None:
            off = off_px > _OFF_EPIPOLAR_PX
            strays[known] |= off
            keeps[known] |= ~off
    return _tidied(shrunk(strays & ~keeps, 2))


def _tidied(mask: Array) -> Array:
    """Without specks and gaps, and with a margin."""
    whole = closed(mask, 6)
    return grown(parts_touching(whole, shrunk(whole, _SPECK_PX // 2)), 3)
