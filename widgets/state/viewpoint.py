"""The viewport's camera, for panels that follow it or drive it."""

from PySide6.QtCore import QObject, Signal

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import DEFAULT_UP


class Viewpoint(QObject):
    moved = Signal()
    """`view` or `moving` changed, for whatever reason."""
    steered = Signal()
    """The user moved the camera. Whoever drives it should let go."""
    wanted = Signal(object, bool, bool)
    """For the viewport: the arguments of `go_to`."""

    def __init__(self) -> None:
        super().__init__()
        self.view: View | None = None
        """A pinhole in device pixels, with the present time and look. None until the viewport has been shown."""
        self.moving = False
        self.up: Array = DEFAULT_UP
        self.distance = 1.0
        """To what is being looked at."""

    def go_to(self, view: View, moving: bool = False, framed: bool = False) -> None:
        """Take the view's pose and vertical field of view, and its time and look if it has them.

        `moving` lets frames be coarse until the calls stop. `framed` fits the view's whole picture and shades the rest.
        """
        self.wanted.emit(view, moving, framed)

    def report(self, view: View, moving: bool, up: Array, distance: float) -> None:
        """For the viewport."""
        changed = self.view is None or moving != self.moving or view_key(view) != view_key(self.view)
        self.view, self.moving, self.up, self.distance = view, moving, up, distance
        if changed:
            self.moved.emit()


def view_key(view: View) -> tuple[object, ...]:
    """Equal for views that give the same picture."""
    return view.camera, view.cam_from_world.tobytes(), view.time_s, view.look
