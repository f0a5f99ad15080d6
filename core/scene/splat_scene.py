"""Splats together with what it takes to show and score them."""

from dataclasses import dataclass, field, replace

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.progress import Event, Preview
from scenewright.core.scene.camera import View
from scenewright.core.scene.looks import Looks
from scenewright.core.scene.model import moved_views
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.sky import Sky
from scenewright.core.scene.splat_transform import transformed
from scenewright.core.scene.splats import Splats


@dataclass(frozen=True, eq=False)
class SplatScene:
    splats: Splats
    up: Array
    views: list[View] = field(default_factory=list)
    """The calibration's views, with their poses as training left them."""
    held_out: frozenset[str] = frozenset()
    losses: list[tuple[float, float]] = field(default_factory=list)
    """Seconds into training, and the mean loss around then."""
    model: int | None = 0
    """The sub-model of the project's calibration whose frame the splats are in, if there is one."""
    motion: Motion | None = None
    looks: Looks | None = None
    sky: Sky | None = None

    def rows(self, indices: Array) -> "SplatScene":
        """With only those splats. `indices` is a mask or row numbers."""
        return replace(
            self,
            splats=Splats(self.splats.table[indices]),
            motion=self.motion and self.motion.rows(indices),
            looks=self.looks and self.looks.rows(indices),
        )

    def moved(self, similarity: Similarity) -> "SplatScene":
        """In another frame, cameras and up included."""
        return replace(
            self,
            splats=transformed(self.splats, similarity.matrix[:, :3], similarity.translation),
            up=similarity.rotation @ self.up,
            views=self.views and moved_views(self.views, similarity),
            motion=self.motion and self.motion.moved(similarity),
            looks=self.looks and self.looks.moved(similarity),
            sky=self.sky and self.sky.moved(similarity),
        )


@dataclass(frozen=True)
class LossSample(Event):
    seconds: float
    loss: float


@dataclass(frozen=True)
class SplatPreview(Preview):
    scene: SplatScene
    """It has no views."""

    @property
    def splats(self) -> Splats:
        return self.scene.splats
