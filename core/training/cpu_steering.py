"""Puts the CPU kernels inside torch's autograd, for a step that parts steer. Planes are shared, not copied."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from scenewright.core.arrays import Array
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.scene.camera import View
from scenewright.core.training.backend import Adam, StepResult
from scenewright.core.training.cpu_loss import PlanarPhoto
from scenewright.core.training.cpu_update import read_columns, write_columns
from scenewright.core.training.steering import COLUMNS, Attribute, Attributes, Drawing, Steering

if TYPE_CHECKING:
    from scenewright.core.training.cpu_backend import CpuBackend


class SteeredStep:
    """Posed attributes stand in the table while it is drawn. Adam then waits for autograd on the leading columns."""

    def __init__(self, backend: "CpuBackend", view: View, adam: Adam) -> None:
        self._backend, self._projector, self._adam = backend, Projector.of(view), adam
        self._picture = np.s_[..., : view.camera.height, : view.camera.width]
        self._splats = Attributes(lambda columns: _read(backend.blocks, columns, backend.count).requires_grad_())

    def run(self, photo: PlanarPhoto, steering: Steering) -> StepResult:
        backend, splats = self._backend, self._splats
        steering.pose(splats)
        self._write(splats.posed)
        drawing = Drawing(*_Draw.apply(self, torch.zeros(0, requires_grad=True), *splats.posed.values()))  # type: ignore[no-untyped-call]
        colour, penalties = steering.judge(splats, drawing)
        planes = self._planes if colour is drawing.colour else self._padded("finished", [*colour.detach()])
        loss, d_planes = backend.compare(planes, photo)
        slopes = [torch.from_numpy(d_planes[self._picture]), *map(torch.ones_like, penalties)]
        torch.autograd.backward([colour, *penalties], slopes)

        self._write({name: splats.fetched[name] for name in splats.posed})
        for name, stored in splats.fetched.items():
            slope = stored.grad if stored.grad is not None else torch.zeros_like(stored)
            write_columns(self._held, COLUMNS[name], slope.numpy(), add=name not in splats.posed)
        if splats.fetched:
            backend.update_held(self._held, self._adam)
        return StepResult(loss, self._d_pose)

    def draw(self) -> tuple[Tensor, Tensor, Tensor]:
        self._planes = self._backend.draw(self._projector, self._adam)
        planes = self._planes[self._picture]
        return torch.from_numpy(planes[:3]), torch.from_numpy(planes[3]), torch.from_numpy(planes[4])

    def draw_backward(self, d_colour: Tensor, d_depth: Tensor | None, d_alpha: Tensor | None) -> list[Tensor]:
        d_planes = self._padded("d_drawing", [*d_colour, d_depth, d_alpha])
        self._held = self._backend.space_for_held(bool(self._splats.fetched))
        self._d_pose = self._backend.update(self._projector, d_planes, self._adam, self._held)
        return [_read(self._held, COLUMNS[name], self._backend.count) for name in self._splats.posed]

    def _padded(self, name: str, planes: list[Tensor | None]) -> Array:
        padded = self._backend.rasteriser.buffer(name, len(planes), *self._planes.shape[1:])
        padded[:, self._projector.height :] = padded[:, :, self._projector.width :] = 0
        for target, plane in zip(padded[self._picture], planes, strict=True):
            target[:] = 0 if plane is None else plane.numpy()
        return padded

    def _write(self, attributes: dict[Attribute, Tensor]) -> None:
        for name, values in attributes.items():
            write_columns(self._backend.blocks, COLUMNS[name], values.detach().numpy())


def _read(blocks: Array, columns: slice, count: int) -> Tensor:
    return torch.from_numpy(read_columns(blocks, columns, count))


class _Draw(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, step: SteeredStep, anchor: Tensor, *posed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`anchor` asks for a backward pass even if nothing is posed."""
        context.step = step
        context.set_materialize_grads(False)
        return step.draw()

    @staticmethod
    def backward(context: Any, *d_drawing: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *context.step.draw_backward(*d_drawing)
