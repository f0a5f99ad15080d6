"""What lies flat over the picture: a tint, the edges of a framed view, and a tool's drawing."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QSizeF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.scene.camera import Camera, View
from scenewright.widgets.state.overlays import Overlays, Pointer
from scenewright.widgets.viewport.wipe import fitted, shade_around

_LEFT = Qt.MouseButton.LeftButton


class Glass(QWidget):
    def __init__(self, overlays: Overlays, view: Callable[[], View]) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._overlays, self._view = overlays, view
        self.framed: Camera | None = None
        overlays.flat_changed.connect(self.update)

    def frame(self, camera: Camera | None) -> None:
        if camera != self.framed:
            self.framed = camera
            self.update()

    def takes(self, event: QMouseEvent) -> bool:
        """Whether the event belongs to the tool, and so not to the camera."""
        if not (tool := self._overlays.tool):
            return False
        pixel = np.array((event.position() * self.devicePixelRatioF()).toTuple())
        if event.button() == _LEFT:
            released = event.type() == QEvent.Type.MouseButtonRelease
            tool.point(Pointer("release" if released else "press", pixel, self._view(), event.modifiers()))
        else:
            tool.point(Pointer("drag" if event.buttons() & _LEFT else "hover", pixel, self._view(), event.modifiers()))
        self.update()
        return not (event.buttons() | event.button()) & ~_LEFT

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            if self._overlays.tint:
                painter.drawImage(self.rect(), self._overlays.tint)
            if self.framed:
                shade_around(painter, self, fitted(QSizeF(self.framed.width, self.framed.height), self))
            if self._overlays.tool:
                painter.scale(1 / self.devicePixelRatioF(), 1 / self.devicePixelRatioF())
                self._overlays.tool.paint(painter)
