"""What the viewport asks of a surface: GLSL on a GPU, or the CPU rasteriser without one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.widgets.state.overlays import Marks

if TYPE_CHECKING:
    from scenewright.core.formats.splats.tree.reader import SplatTree

EMPTY_COLOUR = "#121419"


@dataclass(frozen=True, eq=False)
class Frame:
    view: View
    """A pinhole, in device pixels, with the time and the look."""
    scene: SplatScene | None
    marks: list[Marks]
    moving: bool = False
    depth_unit: float = 0.0
    """If set, the splats' depth is shown in place of their colour."""
    tree: "SplatTree | None" = None
    """If set, at most `budget` of its splats are drawn in place of the scene's."""
    budget: int = 0

    @property
    def splats(self) -> Splats | None:
        return self.scene.splats if self.scene else None


class Surface(Protocol):
    name: str

    @property
    def widget(self) -> QWidget: ...

    def picture(self) -> QImage: ...

    def show_frame(self, frame: Frame) -> None:
        """Returns at once. The surface's `on_shown` is called with each frame that has reached the screen."""
