"""What panels draw in the viewport, and what they hear back from it, without knowing it."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QObject, Signal

from scenewright.core.arrays import Array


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


class Overlays(QObject):
    changed = Signal()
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

    def show(self, layer: str, marks: list[Marks]) -> None:
        """Replace a layer. A panel empties its layers when it is hidden."""
        self.layers[layer] = marks
        self.changed.emit()

    def colour_cameras(self, colours: dict[str, str]) -> None:
        self.camera_colours = colours
        self.changed.emit()
