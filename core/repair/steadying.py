"""Training that keeps splats from fitting the photos in ways that hold only from where the photos were taken."""

import numpy as np
import torch
from scipy.special import expit, logit
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.rendering.motion import ABSENT_LOGIT
from scenewright.core.scene.splats import LOGIT_OPACITY
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes, Drawing

_DROPPED, _DROP_UNTIL = 0.2, 0.9
_FADE = 0.85


class Steadying(LossPart):
    """Drops splats at random, so that none leans on another (DropoutGS), and fades them, so that idle ones go.

    Without a sky, a backdrop of random colour makes surfaces opaque.
    """

    name = "steadying"

    def __init__(self, real: frozenset[str], backdrop: bool) -> None:
        self._real, self._backdrop, self._random = real, backdrop, np.random.default_rng(0)

    def pose(self, splats: Attributes, shot: Shot) -> None:
        if shot.progress < _DROP_UNTIL and shot.view.name in self._real:
            logits = splats["logit_opacities"]
            dropped = torch.from_numpy(self._random.random(logits.shape, np.float32) < _DROPPED)
            splats["logit_opacities"] = logits.masked_fill(dropped.to(logits.device), ABSENT_LOGIT)

    def finish(self, drawing: Drawing, shot: Shot) -> Tensor:
        if not self._backdrop:
            return drawing.colour
        colour = torch.from_numpy(self._random.random((3, 1, 1), np.float32)).to(drawing.alpha.device)
        return torch.addcmul(drawing.colour, 1 - drawing.alpha, colour)

    def weigh(self, geometry: Array, statistics: Array) -> None:
        seen = statistics[:, 1] > 0
        geometry[seen, LOGIT_OPACITY] = logit(expit(geometry[seen, LOGIT_OPACITY]) * _FADE)
