"""Training that keeps splats from fitting the photos in ways that hold only from where the photos were taken."""

import numpy as np
import torch
from scipy.special import expit, logit
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.rendering.motion import ABSENT_LOGIT
from scenewright.core.scene.splats import LOG_SCALE, LOGIT_OPACITY, Splats, column_count
from scenewright.core.training.backend import Adam
from scenewright.core.training.parts import LossPart, Part, Shot
from scenewright.core.training.steering import Attributes, Drawing

_DROPPED, _DROP_UNTIL = 0.2, 0.9
_FADE = 0.85
_MATTE_FROM, _MATTE_UNTIL = 0.5, 0.7
_RESTLESS = 2.0  # meanwhile splats move this much faster


def steadying(splats: Splats, rewind: float) -> tuple[Splats, list[Part]]:
    """The start and the parts of a run from that progress. A short one has no time to learn harmonics again."""
    if rewind > _MATTE_FROM:
        return splats, [Dropout()]
    table = splats.table.copy()
    table[:, column_count(0) :] = 0
    return Splats(table), [Dropout(), Matte()]


class Dropout(LossPart):
    """Drops splats at random, so that none leans on another (DropoutGS), and fades them, so that idle ones go."""

    name = "dropout"

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def pose(self, splats: Attributes, shot: Shot) -> None:
        if shot.progress < _DROP_UNTIL:
            logits = splats["logit_opacities"]
            dropped = torch.from_numpy(self._random.random(logits.shape, np.float32) < _DROPPED)
            splats["logit_opacities"] = logits.masked_fill(dropped.to(logits.device), ABSENT_LOGIT)

    def weigh(self, geometry: Array, statistics: Array) -> None:
        seen = statistics[:, 1] > 0
        geometry[seen, LOGIT_OPACITY] = logit(expit(geometry[seen, LOGIT_OPACITY]) * _FADE)


class Matte(Part):
    """Takes view-dependent colour away until the splats have settled, so that it cannot hide a wrong shape."""

    name = "matte"

    def tune(self, adam: Adam, shot: Shot) -> Adam:
        if shot.progress >= _MATTE_UNTIL:
            return adam
        rates = adam.rates[: column_count(0)].copy()
        rates[:LOG_SCALE] *= _RESTLESS
        return adam._replace(rates=rates)


class Backdrop(LossPart):
    """A random colour behind the splats makes surfaces opaque. For scenes without a sky."""

    name = "backdrop"

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def finish(self, drawing: Drawing, shot: Shot) -> Tensor:
        colour = torch.from_numpy(self._random.random((3, 1, 1), np.float32)).to(drawing.alpha.device)
        return torch.addcmul(drawing.colour, 1 - drawing.alpha, colour)
