"""Each photo's exposure and white balance. The scene keeps their mean, which any other view then gets."""

from collections.abc import Set

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.training.moments import adam_direction, new_moments
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Drawing

_FIRST_RATE, _LAST_RATE = 0.02, 0.003
_SKY_KNOTS = 4
_DRIFT_SPRING = 30.0


class Exposure(LossPart):
    name = "exposure"

    def __init__(
        self,
        names: list[str],
        log_gains: Array,
        groups: Array | None,
        device: str,
        own_skies: Set[str] = frozenset(),
        surroundings: csr_array | None = None,
    ) -> None:
        """Each of `groups` has its mean held at no change. Without them the gains are known, and stay as they are.

        The photos in `own_skies` share their weather with no other, and may also shade the sky from top to bottom.
        With `surroundings`, which averages over the photos around each, a slow drift is left to the splats: a new view
        then matches the photos near it.
        """
        self._rows, self._groups, self._device = {name: row for row, name in enumerate(names)}, groups, device
        self._surroundings = surroundings
        log_gains = log_gains if surroundings is None else log_gains - surroundings @ log_gains
        self._values = np.hstack([log_gains, np.zeros((len(names), 3 * _SKY_KNOTS))])
        self._moments, self._own_skies = new_moments(*self._values.shape), own_skies
        self._leaf: Tensor | None = None

    def finish(self, drawing: Drawing, shot: Shot) -> Tensor:
        if (row := self._rows.get(shot.view.name)) is None:
            return drawing.colour
        self._leaf = torch.tensor(
            self._values[row], dtype=torch.float32, device=self._device, requires_grad=self._groups is not None
        )
        colour = drawing.colour * self._leaf[:3, None, None].exp()
        if shot.view.name not in self._own_skies:
            return colour
        knots = self._leaf[3:].view(1, 3, _SKY_KNOTS)
        shades = torch.nn.functional.interpolate(knots, len(drawing.alpha), mode="linear", align_corners=True)
        return torch.addcmul(colour, shades[0, :, :, None], 1 - drawing.alpha)

    def update(self, shot: Shot, d_pose: Array) -> None:
        if self._groups is not None and self._leaf is not None and self._leaf.grad is not None:
            row, rate = self._rows[shot.view.name], _FIRST_RATE ** (1 - shot.progress) * _LAST_RATE**shot.progress
            self._values[row] += rate * adam_direction(self._moments[row], self._leaf.grad.cpu().numpy())
            if self._surroundings is not None:
                self._values[row, :3] -= _DRIFT_SPRING * rate * (self._surroundings[[row]] @ self._values[:, :3])[0]
            fellows = self._groups == self._groups[row]
            self._values[fellows] -= self._values[fellows].mean(axis=0)
        self._leaf = None

    def state(self) -> dict[str, Array]:
        return {"values": self._values.copy(), "moments": self._moments.copy()}

    def restore(self, state: dict[str, Array]) -> None:
        self._values, self._moments = state["values"].copy(), state["moments"].copy()
