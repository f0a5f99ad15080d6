"""The lasso, the brush and the box."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from scenewright.core.arrays import Array
from scenewright.core.cleanup.selecting import box_between, stroke_in
from scenewright.core.cleanup.steps import Box, Mode, Stroke
from scenewright.core.geometry.poses import look_at
from scenewright.core.geometry.similarity import rotation_about
from scenewright.core.scene.camera import View
from scenewright.widgets.state.overlays import Drag, Marks, Pointer

MARKED = "#ff2fd0"
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
_MODES = {_SHIFT: Mode.ADD, _CONTROL: Mode.SUBTRACT, _SHIFT | _CONTROL: Mode.INTERSECT}
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_EDGES = np.argwhere(np.triu(np.abs(_CORNERS[:, None] - _CORNERS).sum(axis=2) == 1))
_THINNEST = 0.01


class StrokeTool:
    """A lasso while the radius is 0. `finished` is told whether the stroke starts a new selection."""

    def __init__(self, finished: Callable[[Stroke, bool], None]) -> None:
        self.radius_px, self._finished = 0, finished
        self._pixels: list[Array] = []
        self._at: Array | None = None

    def point(self, pointer: Pointer) -> None:
        self._at = pointer.pixel
        if pointer.phase == "press":
            self._pixels = [pointer.pixel]
        elif self._pixels and pointer.phase != "hover":
            self._pixels.append(pointer.pixel)
        if pointer.phase == "release" and self._pixels:
            pixels, self._pixels = np.array(self._pixels), []
            mode = _MODES.get(pointer.modifiers & (_SHIFT | _CONTROL))
            self._finished(stroke_in(pointer.view, pixels, self.radius_px, mode or Mode.ADD), mode is None)

    def paint(self, painter: QPainter) -> None:
        outline, fill = QPolygonF([QPointF(*pixel) for pixel in self._pixels]), QColor(MARKED)
        fill.setAlpha(90)
        if not self.radius_px:
            painter.setPen(QPen(QColor("white"), 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(fill)
            painter.drawPolygon(outline)
            return
        round_ends = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
        painter.setPen(QPen(fill, 2 * self.radius_px, *round_ends))
        painter.drawPolyline(outline)
        if self._at is not None:
            for colour, width in ("black", 3), ("white", 1):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawEllipse(QPointF(*self._at), self.radius_px, self.radius_px)


@dataclass(frozen=True, eq=False)
class Cage:
    """An upright box, with a handle on each face and a ring to turn it."""

    axes: Array
    """Rows: right, down and ahead."""
    corners: Array
    """(2, 3) along those axes: low, then high."""

    @classmethod
    def before(cls, view: View, distance: float, up: Array) -> "Cage":
        """Around what is being looked at, and turned a little so that no handle points at the viewer."""
        ahead = np.cross(up, view.rotation[0])
        axes = look_at(np.zeros(3), rotation_about(0.5 * up) @ ahead, up)[:3, :3]
        half = 0.4 * distance * view.camera.height / 2 / view.camera.fy
        return cls(axes, axes @ (view.centre + 0.85 * distance * view.rotation[2]) + [[-half], [half]])

    @property
    def box(self) -> Box:
        return box_between(self.corners[0], self.corners[1], self.axes)

    @property
    def handles(self) -> dict[str, Array]:
        size = np.ptp(self.corners, axis=0)
        turn = np.linspace(0, 2 * np.pi, 49)
        ring = self.corners.mean(axis=0) + self._radius * np.column_stack([np.cos(turn), 0 * turn, np.sin(turn)])
        ring[:, 1] = self.corners[1, 1]
        paths = {"turn": ring}
        for side, axis in product(range(2), range(3)):
            outward = (2 * side - 1) * np.eye(3)[axis]
            face = self.corners.mean(axis=0) + outward * size / 2
            paths[f"{side} {axis}"] = np.array([face, face + 0.2 * size.mean() * outward])
        return {name: np.stack([path[:-1], path[1:]], axis=1) @ self.axes for name, path in paths.items()}

    def marks(self) -> list[Marks]:
        ring, *stalks = self.handles.values()
        edges, tips = (self.corners[_CORNERS, range(3)] @ self.axes)[_EDGES], np.concatenate(stalks)
        return [
            Marks("#ffffff", edges, width_px=2),
            Marks("#6fb1ff", np.concatenate([ring, tips]), width_px=2),
            Marks("#6fb1ff", points=tips[:, 1], width_px=10),
        ]

    def dragged(self, drag: Drag) -> "Cage":
        if drag.handle == "turn":
            axes = rotation_about(np.array([0, drag.distance / self._radius, 0])) @ self.axes
            middle = self.corners.mean(axis=0)
            return Cage(axes, self.corners - middle + axes @ (middle @ self.axes))
        side, axis = map(int, drag.handle.split())
        corners, size = self.corners.copy(), np.ptp(self.corners, axis=0)
        corners[side, axis] += (2 * side - 1) * max(drag.distance, _THINNEST * size.max() - size[axis])
        return replace(self, corners=corners)

    @property
    def _radius(self) -> float:
        return float(np.hypot(*np.ptp(self.corners, axis=0)[::2])) / 2
