"""What a scene can need besides splats and photos, such as a sky or motion, joins the one trainer as a part."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.training.backend import Adam

if TYPE_CHECKING:
    from torch import Tensor

    from scenewright.core.training.steering import Attributes, Drawing


@dataclass(frozen=True, eq=False)
class Shot:
    """One step's view, at the size that is drawn. A view that repair made up has a name that no photo has."""

    view: View
    progress: float
    step: int


class Part:
    """Every hook is optional. Parts are called in the order of their list."""

    name: str

    def seed(self, splats: Splats) -> Splats:
        """Change the splats that a new run starts from."""
        return splats

    def begin(self, splats: Splats) -> None:
        """A new run starts from these. A resumed one calls `restore` instead of this and `seed`."""

    def order(self, indices: list[int], views: list[View], progress: float) -> list[int]:
        """The views to train on next, first to last, given a shuffle of them all."""
        return indices

    def place(self, view: View) -> View:
        return view

    def tune(self, adam: Adam, shot: Shot) -> Adam:
        """The splats' learning rates for this step."""
        return adam

    def update(self, shot: Shot, d_pose: Array) -> None:
        """After each step. `d_pose` is the gradient for a small turn and shift of the world in the camera's frame."""

    def weigh(self, geometry: Array, statistics: Array) -> None:
        """Before splats are split and dropped: change in place their leading columns, or their pull and steps seen."""

    def follow(self, parents: Array, geometry: Array) -> None:
        """Row n of the splats is now a child of row `parents[n]`, with these leading columns, which it may change."""

    def state(self) -> dict[str, Array]:
        return {}

    def restore(self, state: dict[str, Array]) -> None:
        pass

    def attach(self, scene: SplatScene) -> SplatScene:
        """The scene with what this part has learnt. A preview's scene has no views."""
        return scene


class LossPart(Part):
    """A part inside the loss, written in torch. `update` finds gradients on its parameters, and must clear them.

    No hook may change a tensor in place.
    """

    def pose(self, splats: "Attributes", shot: Shot) -> None:
        """Replace attributes for this step only."""

    def finish(self, drawing: "Drawing", shot: Shot) -> "Tensor":
        """The colour to compare with the photo."""
        return drawing.colour

    def penalty(self, splats: "Attributes", drawing: "Drawing", shot: Shot) -> "Tensor | None":
        """Added to the loss. It moves only the splats that this view shows."""
        return None
