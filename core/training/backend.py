"""What the trainer asks of the device that holds the splats."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import OptimiserState

if TYPE_CHECKING:
    from scenewright.core.training.steering import Steering

SSIM_WEIGHT = 0.2
"""The loss is (1 - this) L1 + this (1 - SSIM), times each pixel's weight, averaged over those that have any."""
_GAUSSIAN = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
SSIM_WINDOW = (_GAUSSIAN / _GAUSSIAN.sum()).astype(np.float32)
SSIM_C1, SSIM_C2 = 0.01**2, 0.03**2


class Adam(NamedTuple):
    """One step of Adam. Splats that no pixel shows keep their values and moments."""

    rates: Array
    """Float32, one per column to update; columns past its end, the higher harmonics, are not even drawn."""
    beta1: float
    beta2: float
    epsilon: float = 1e-15


class StepResult(NamedTuple):
    loss: float
    d_pose: Array
    """Gradient for a small turn (3) and shift (3) of the world in the camera's frame."""


class Backend(Protocol):
    name: str
    device: str
    """Where parts keep their tensors."""
    speed: float
    """Roughly how many CPU cores it is worth."""
    free_bytes: float | None
    """Its own memory, if it does not use the computer's."""

    def load(self, state: OptimiserState) -> None: ...

    def state(self) -> OptimiserState: ...

    def values(self, columns: int) -> Array:
        """A copy of the table's first columns."""

    def prepare(self, rgba: Array) -> object:
        """Put a photo (H, W, 4), whose alpha is the weight, in the form that `step` takes."""

    def step(
        self, view: View, photo: object, adam: Adam, steering: "Steering | None" = None, for_pose: bool = True
    ) -> StepResult:
        """Render, compare with the photo and update. The loss that it returns leaves out the parts' penalties.

        Without `for_pose`, the pose's gradient may be left at zero.
        """

    def take_statistics(self) -> Array:
        """Per splat, since the last call: the summed pull of the pixels on its centre, and the steps that saw it."""

    def rebuild(self, parents: Array, geometry: Array) -> None:
        """Make row n a copy of row `parents[n]`, moments included, and then replace the leading columns."""
