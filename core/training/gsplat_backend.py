"""Training on an NVIDIA GPU: gsplat draws, and torch does the loss and the optimiser."""

from typing import Any, cast

import numpy as np
import torch
from gsplat.cuda._wrapper import adam as selective_adam
from torch import Tensor
from torch.nn.functional import conv2d

from scenewright.core.arrays import Array
from scenewright.core.rendering.gsplat_renderer import Layout, blend, project, uploaded
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import OptimiserState
from scenewright.core.scene.splats import column_count, degree_of
from scenewright.core.training.backend import SSIM_C1, SSIM_C2, SSIM_WEIGHT, SSIM_WINDOW, Adam, StepResult
from scenewright.core.training.cuda_graphs import Graphed
from scenewright.core.training.steering import COLUMNS, Attributes, Drawing, Steering


class GsplatBackend:
    name = "gsplat"
    speed = 15.0

    def __init__(self, device: str = "cuda") -> None:
        self.device, self._device = device, torch.device(device)
        self.free_bytes: float | None = torch.cuda.mem_get_info(device)[0] if self._device.type == "cuda" else None
        self._window = self._tensor(SSIM_WINDOW)

    def load(self, state: OptimiserState) -> None:
        self._hold([self._tensor(table) for table in (state.values, state.first, state.second)])

    def state(self) -> OptimiserState:
        return OptimiserState(*(_copied_out(table) for table in self._tables))

    def values(self, columns: int) -> Array:
        return _copied_out(self._tables[0][:, :columns])

    def prepare(self, rgba: Array) -> Tensor:
        return torch.tensor(rgba).to(self._device, non_blocking=True).permute(2, 0, 1)

    def step(
        self, view: View, photo: object, adam: Adam, steering: Steering | None = None, for_pose: bool = True
    ) -> StepResult:
        """It waits for the GPU once, for the number of tiles, and once more only for the pose's gradient."""
        leaf, pose = self._tables[0].detach().requires_grad_(), self._tensor(view.cam_from_world)
        splats, table = _posed(leaf, steering)
        layout = Layout(view.camera.width, view.camera.height, degree_of(len(adam.rates)), bool(steering))
        colour, alpha, centres = self._draw(
            table, pose.requires_grad_(for_pose), self._tensor(view.camera.matrix), layout
        )
        penalties: list[Tensor] = []
        if steering:
            colour, penalties = steering.judge(splats, Drawing(colour[:3], colour[3], alpha))
        loss = self._loss(colour, photo, splats)
        torch.autograd.backward([loss, *penalties])
        self._update(cast(Tensor, leaf.grad), self._pull(centres), adam)
        d_matrix = _copied_out(pose.grad[:3]) if pose.grad is not None else np.zeros((3, 4))
        turn = np.cross(view.cam_from_world[:3], d_matrix, axis=0).sum(axis=1)
        return StepResult(loss.detach().clone(), np.concatenate([turn, d_matrix[:, 3]]))

    def take_statistics(self) -> Array:
        statistics = _copied_out(self._statistics)
        self._statistics.zero_()
        return statistics

    def rebuild(self, parents: Array, geometry: Array) -> None:
        rows = torch.tensor(parents, device=self._device)
        self._hold([table[rows] for table in self._tables])
        self._tables[0][:, : geometry.shape[1]] = self._tensor(geometry)

    def _hold(self, tables: list[Tensor]) -> None:
        self._tables, self._statistics = [each.contiguous() for each in tables], tables[0].new_zeros(len(tables[0]), 2)
        self._project, self._compare = Graphed(project), Graphed(_compare)

    def _tensor(self, array: Array) -> Tensor:
        return uploaded(array, self._device)

    def _draw(self, table: Tensor, pose: Tensor, intrinsics: Tensor, layout: Layout) -> tuple[Tensor, Tensor, Tensor]:
        ellipses = self._project([table, pose, intrinsics], layout)
        return *blend(ellipses, layout), ellipses[0]

    def _loss(self, colour: Tensor, photo: object, splats: Attributes) -> Tensor:
        return self._compare([colour, cast(Tensor, photo), self._window])[0]

    def _pull(self, centres: Any) -> Tensor:
        return cast(Tensor, centres.absgrad)

    def _update(self, slope: Tensor, pull: Tensor, adam: Adam) -> None:
        values, first, second = self._tables
        pull = pull[0].norm(dim=1)
        seen, active = pull > 0, len(adam.rates)
        self._statistics += torch.stack([pull, seen], dim=1)
        direction = torch.zeros_like(values)  # gsplat's Adam has one rate for all columns
        selective_adam(direction, slope.contiguous(), first, second, seen, 1.0, adam.beta1, adam.beta2, adam.epsilon)
        values[:, :active].addcmul_(direction[:, :active], self._tensor(adam.rates))


def _posed(leaf: Tensor, steering: Steering | None) -> tuple[Attributes, Tensor]:
    """The attributes that the parts see, and the table to draw."""
    starts = [*(columns.start for columns in COLUMNS.values()), column_count(0)]
    pieces = torch.split(leaf, np.diff([*starts, leaf.shape[1]]).tolist(), dim=1)  # each slice would cost a table
    splats = Attributes(lambda columns: pieces[starts.index(columns.start)])
    if steering:
        steering.pose(splats)
    return splats, torch.cat([*(splats[name] for name in COLUMNS), pieces[-1]], dim=1) if splats.posed else leaf


def _compare(render: Tensor, rgba: Tensor, window: Tensor) -> tuple[Tensor]:
    covered = rgba[3] > 0
    a, b = render * covered, rgba[:3] / 255 * covered
    planes = torch.cat([a, b, a * a + b * b, a * b])
    across = window.expand(len(planes), 1, 1, -1)
    for kernel in across, across.mT:
        planes = conv2d(planes, kernel, padding="same", groups=len(planes))
    mean_a, mean_b, mean_squares, mean_product = torch.split(planes, 3)
    product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    ssim = (2 * product + SSIM_C1) * (2 * (mean_product - product) + SSIM_C2)
    ssim = ssim / ((squares + SSIM_C1) * (mean_squares - squares + SSIM_C2))
    errors: Tensor = (1 - SSIM_WEIGHT) * (a - b).abs() + SSIM_WEIGHT * (1 - ssim)
    return ((errors * (rgba[3] / 255)).sum() / (3 * covered.sum()).clamp_min(1),)


def _copied_out(tensor: Tensor) -> Array:
    return tensor.contiguous().to("cpu", copy=True).numpy()
