"""Runs the parts that are inside the loss. Both back ends hand them the same tensors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from scenewright.core.scene.splats import HARMONICS, LOG_SCALE, LOGIT_OPACITY, POSITION, QUATERNION, column_count
from scenewright.core.training.parts import LossPart, Shot

Attribute = Literal["positions", "log_scales", "quaternions", "logit_opacities", "colours"]
COLUMNS: dict[Attribute, slice] = {
    "positions": slice(POSITION, LOG_SCALE),
    "log_scales": slice(LOG_SCALE, QUATERNION),
    "quaternions": slice(QUATERNION, LOGIT_OPACITY),
    "logit_opacities": slice(LOGIT_OPACITY, HARMONICS),
    "colours": slice(HARMONICS, column_count(0)),  # the constant harmonic
}


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Its idle threads would spin on the cores that the kernels need, and cost a quarter of the steps."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Attributes:
    """The splats' attributes as (N, k) tensors. Only those that a part asks for are fetched."""

    def __init__(self, fetch: Callable[[slice], Tensor]) -> None:
        self._fetch = fetch
        self.fetched: dict[Attribute, Tensor] = {}
        self.posed: dict[Attribute, Tensor] = {}

    def stored(self, name: Attribute) -> Tensor:
        """As it was before any part posed it."""
        if name not in self.fetched:
            self.fetched[name] = self._fetch(COLUMNS[name])
        return self.fetched[name]

    def __getitem__(self, name: Attribute) -> Tensor:
        return self.posed[name] if name in self.posed else self.stored(name)

    def __setitem__(self, name: Attribute, value: Tensor) -> None:
        self.stored(name)
        self.posed[name] = value


class Drawing(NamedTuple):
    colour: Tensor
    """(3, H, W), blended over black."""
    depth: Tensor
    """(H, W), blended over zero: divide by alpha for the mean depth."""
    alpha: Tensor


@dataclass(frozen=True)
class Steering:
    parts: list[LossPart]
    shot: Shot

    def pose(self, splats: Attributes) -> None:
        for part in self.parts:
            part.pose(splats, self.shot)

    def judge(self, splats: Attributes, drawing: Drawing) -> tuple[Tensor, list[Tensor]]:
        """The colour to compare with the photo, and the penalties."""
        for part in self.parts:
            drawing = drawing._replace(colour=part.finish(drawing, self.shot))
        penalties = [part.penalty(splats, drawing, self.shot) for part in self.parts]
        return drawing.colour, [penalty for penalty in penalties if penalty is not None and penalty.requires_grad]
