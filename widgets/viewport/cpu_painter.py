"""Draws a frame's splats, points and lines into pixels, off the UI thread."""

import cv2
import numpy as np
from PySide6.QtGui import QColor

from scenewright.core.arrays import Array
from scenewright.core.rendering.flying import FlyingRenderer
from scenewright.core.rendering.picture import NEAR
from scenewright.core.scene.camera import View
from scenewright.widgets.state.overlays import Marks
from scenewright.widgets.state.viewpoint import view_key
from scenewright.widgets.viewport.frame import EMPTY_COLOUR, Frame

_MAX_POINTS_MOVING, _MAX_LINES_MOVING = 150_000, 20_000
_FRACTION_BITS = 3
_LINES_PER_CALL = 10_000  # OpenCV holds the GIL while it unpacks them


class CpuPainter:
    def __init__(self) -> None:
        self._renderer = FlyingRenderer()
        self._exact: tuple[object, Array] | None = None

    def paint(self, frame: Frame) -> Array:
        """BGRA bytes."""
        if not frame.scene and not frame.marks:  # the document has gone, so its memory can too
            self._renderer, self._exact = FlyingRenderer(), None
        pixels = self._splat_pixels(frame)
        points, lines = (sum(len(getattr(marks, kind)) for marks in frame.marks) for kind in ("points", "lines"))
        for marks in frame.marks:
            _draw_points(pixels, frame.view, marks, 1 + frame.moving * points // _MAX_POINTS_MOVING)
            _draw_lines(pixels, frame.view, marks, 1 + frame.moving * lines // _MAX_LINES_MOVING)
        return pixels

    def _splat_pixels(self, frame: Frame) -> Array:
        camera = frame.view.camera
        if not (scene := frame.scene):
            flat = np.full((camera.height, camera.width), QColor(EMPTY_COLOUR).rgba(), np.uint32)
            return flat.view(np.uint8).reshape(camera.height, camera.width, 4)
        subject = scene.splats, scene.motion, scene.looks, scene.sky, frame.tree, frame.budget
        key = subject, view_key(frame.view), frame.depth_unit
        if not self._exact or self._exact[0] != key:
            self._renderer.show(scene, frame.tree, frame.budget)
            pixels, exact = self._renderer.draw(frame.view, frame.moving, frame.depth_unit)
            if not exact:
                return pixels
            self._exact = key, pixels
        return self._exact[1].copy()


def _draw_points(pixels: Array, view: View, marks: Marks, stride: int) -> None:
    places, depths = view.project(marks.points[::stride])
    places -= marks.width_px / 2
    room = np.array(pixels.shape[1::-1]) - marks.width_px
    shown = np.flatnonzero((depths > NEAR) & ((places >= 0) & (places < room)).all(axis=1))
    shown = shown[np.argsort(-depths[shown])]
    colours: Array | int = QColor(marks.colour).rgba()
    if marks.point_colours is not None:
        colours = marks.point_colours[::stride][shown] @ np.array([1 << 16, 1 << 8, 1]) + (0xFF << 24)
    x, y = np.rint(places[shown]).astype(int).T
    for down, right in np.ndindex(marks.width_px, marks.width_px):
        pixels.view(np.uint32)[y + down, x + right, 0] = colours


def _draw_lines(pixels: Array, view: View, marks: Marks, stride: int) -> None:
    ends = view.to_cam(marks.lines[::stride])
    ends = ends[ends[..., 2].max(axis=1) > NEAR]
    if not len(ends):
        return
    # Slide an end that is behind the camera along its line until it is in front.
    behind = np.maximum(NEAR - ends[..., 2:], 0)
    along = ends[:, ::-1] - ends
    ends = (ends + along * behind / np.maximum(np.abs(along[..., 2:]), 1e-12)) @ view.camera.matrix.T
    places = (ends[..., :2] / ends[..., 2:] - 0.5).clip(-1e6, 1e6) * (1 << _FRACTION_BITS)
    colour = QColor(marks.colour)
    bgra = colour.blue(), colour.green(), colour.red(), 255
    for first in range(0, len(places), _LINES_PER_CALL):
        batch = list(places[first : first + _LINES_PER_CALL].astype(np.int32))
        cv2.polylines(pixels, batch, False, bgra, marks.width_px, cv2.LINE_AA, _FRACTION_BITS)
