"""Splats together with what it takes to show and score them."""

from dataclasses import dataclass, field

from scenewright.core.arrays import Array
from scenewright.core.progress import Event, Preview
from scenewright.core.scene.camera import View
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


@dataclass(frozen=True)
class LossSample(Event):
    seconds: float
    loss: float


@dataclass(frozen=True)
class SplatPreview(Preview):
    splats: Splats
