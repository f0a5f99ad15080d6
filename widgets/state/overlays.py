"""What panels draw in the viewport, and what they hear back from it, without knowing it."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene


@dataclass(frozen=True, eq=False)
class Marks:
    """Lines or points of one colour, in the world's frame."""

    colour: str
    lines: Array = field(default_factory=lambda: np.zeros((0, 2, 3)))
    """(N, 2, 3)"""
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    point_colours: Array | None = None
    """RGB bytes per point, in place of `colour`."""
    width_px: int = 1


@dataclass(frozen=True)
class Drag:
    handle: str
    distance: float
    """In the world's units, along the line that was grabbed, since it was grabbed."""
    finished: bool


@dataclass(frozen=True, eq=False)
class Pointer:
    """The mouse over the viewport. A stroke is a press, any number of drags, and a release."""

    phase: Literal["hover", "press", "drag", "release"]
    pixel: Array
    """In the picture of `view`."""
    view: View
    modifiers: Qt.KeyboardModifier


class Tool(Protocol):
    """Takes the left button from the camera, which keeps the other buttons, the wheel and the keys."""

    def point(self, pointer: Pointer) -> None: ...

    def paint(self, painter: QPainter) -> None:
        """In the same pixels. It is called after every `point`."""


class Overlays(QObject):
    changed = Signal()
    flat_changed = Signal()
    """What lies flat over the picture: the tool, the tint or the text."""
    scene_changed = Signal()
    point_picked = Signal(object)
    """A point in the world was clicked while `picking`."""
    dragged = Signal(object)
    """A `Drag` of one of the `handles`."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: dict[str, list[Marks]] = {}
        self.camera_colours: dict[str, str] = {}
        """By photo name, in place of the usual colour."""
        self.handles: dict[str, Array] = {}
        """By name, lines (N, 2, 3) that can be dragged. The panel draws them in a layer."""
        self.picking = False
        self.replaces_scene = False
        """Only the layers are drawn."""
        self.tool: Tool | None = None
        self.tint: QImage | None = None
        self.text = ""
        self.scene: SplatScene | None = None

    def show(self, layer: str, marks: list[Marks]) -> None:
        """Replace a layer. A panel empties its layers when it is hidden."""
        self.layers[layer] = marks
        self.changed.emit()

    def colour_cameras(self, colours: dict[str, str]) -> None:
        self.camera_colours = colours
        self.changed.emit()

    def set_tool(self, tool: Tool | None) -> None:
        self.tool = tool
        self.flat_changed.emit()

    def set_tint(self, tint: QImage | None) -> None:
        """A picture of any size, usually with alpha, that is stretched over the viewport."""
        self.tint = tint
        self.flat_changed.emit()

    def set_text(self, text: str) -> None:
        """One line of plain text, in the viewport's top left corner."""
        self.text = text
        self.flat_changed.emit()

    def set_scene(self, scene: SplatScene | None) -> None:
        """Show this in place of the document's scene. The camera stays where it is."""
        if scene is not self.scene:
            self.scene = scene
            self.scene_changed.emit()
