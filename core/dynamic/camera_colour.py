"""Each camera's white balance and exposure. The scene keeps the mean camera's, which any other view then gets."""

import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Drawing

_FIRST_RATE, _LAST_RATE = 2e-3, 1e-4


class CameraColour(LossPart):
    name = "camera colour"

    def __init__(self, cameras: dict[str, int], gains: Array, device: str) -> None:
        """`cameras` gives each view's row of `gains` (C, 3), by name."""
        self._cameras, self._log_gains = cameras, torch.tensor(np.log(gains), dtype=torch.float32, device=device)
        self._own: Tensor | None = None

    def finish(self, drawing: Drawing, shot: Shot) -> Tensor:
        if shot.view.name not in self._cameras:
            return drawing.colour
        self._own = self._log_gains[self._cameras[shot.view.name]].clone().requires_grad_()
        return drawing.colour * self._own.exp()[:, None, None]

    def update(self, shot: Shot, d_pose: Array) -> None:
        if self._own is not None and self._own.grad is not None:
            rate = _FIRST_RATE ** (1 - shot.progress) * _LAST_RATE**shot.progress
            self._log_gains[self._cameras[shot.view.name]] -= rate * self._own.grad.sign()
            self._log_gains -= self._log_gains.mean(0)
        self._own = None

    def state(self) -> dict[str, Array]:
        return {"log_gains": self._log_gains.cpu().numpy().copy()}

    def restore(self, state: dict[str, Array]) -> None:
        self._log_gains.copy_(torch.from_numpy(state["log_gains"]))
