"""Keeps what moves solid and within its outline, by drawing it alone now and then."""

import cv2
import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.dynamic.carrier import Carrier
from scenewright.core.dynamic.streams import Stream
from scenewright.core.masking.shapes import resized, shrunk
from scenewright.core.rendering.motion import ABSENT_LOGIT
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.steering import Attributes, Drawing

_EVERY = 3
_RIM = 0.008  # of the picture's width: how far within its mask an outline may lie
_SOLID, _CLEAR = 0.15, 0.15


class Silhouettes(LossPart):
    """Otherwise a shirt of the wall's colour turns to glass, and the wall behind it learns its folds."""

    name = "silhouettes"

    def __init__(self, streams: list[Stream], carrier: Carrier) -> None:
        self._frames = {view.name: (stream, index) for stream in streams for index, view in enumerate(stream.views)}
        self._carrier = carrier
        self._alone: tuple[Array, Array] | None = None

    def pose(self, splats: Attributes, shot: Shot) -> None:
        self._alone = None
        if shot.view.name in self._frames and np.random.default_rng(shot.step).integers(_EVERY) == 0:
            stream, index = self._frames[shot.view.name]
            self._alone, logits, rows = stream.load(index), splats["logit_opacities"], self._carrier.rows
            splats["logit_opacities"] = torch.full_like(logits, ABSENT_LOGIT).index_copy(0, rows, logits[rows])

    def finish(self, drawing: Drawing, shot: Shot) -> Tensor:
        """Over the photo itself."""
        if not self._alone:
            return drawing.colour
        rgba = cv2.resize(self._alone[0], tuple(drawing.alpha.shape[::-1]), interpolation=cv2.INTER_AREA)
        photo = torch.from_numpy(np.array(cv2.split(rgba)[:3])).to(drawing.alpha.device)
        return drawing.colour + (1 - drawing.alpha) / 255 * photo

    def penalty(self, splats: Attributes, drawing: Drawing, shot: Shot) -> Tensor | None:
        if not self._alone:
            return None
        height, width = drawing.alpha.shape
        moving = resized(self._alone[1], (width, height)) > 0.5
        weights = np.float32(_CLEAR) * ~moving - np.float32(_SOLID) * shrunk(moving, round(_RIM * width))
        return (drawing.alpha * torch.from_numpy(weights).to(drawing.alpha.device)).mean()
