"""Training on an NVIDIA GPU: gsplat draws, and torch does the loss and the optimiser."""

from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.rendering.gsplat_renderer import rasterise
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import OptimiserState
from scenewright.core.scene.splats import column_count
from scenewright.core.training.backend import SSIM_C1, SSIM_C2, SSIM_WEIGHT, SSIM_WINDOW, Adam, StepResult
from scenewright.core.training.steering import COLUMNS, Attributes, Drawing, Steering


class GsplatBackend:
    name = "gsplat"
    speed = 15.0

    def __init__(self, device: str = "cuda", sharded: bool = False) -> None:
        """A shard that is given no photo only serves the one that is."""
        self.device, self._device, self._sharded = device, torch.device(device), sharded
        self.free_bytes: float | None = torch.cuda.mem_get_info(device)[0] if self._device.type == "cuda" else None
        self._window = self._tensor(SSIM_WINDOW)

    def load(self, state: OptimiserState) -> None:
        self._hold([self._tensor(table) for table in (state.values, state.first, state.second)])

    def state(self) -> OptimiserState:
        return OptimiserState(*(_copied_out(table) for table in self._tables))

    def values(self, columns: int) -> Array:
        return _copied_out(self._tables[0][:, :columns])

    def prepare(self, rgba: Array) -> Tensor:
        return torch.tensor(rgba, device=self._device).permute(2, 0, 1)

    def step(
        self, view: View, photo: object, adam: Adam, steering: Steering | None = None, for_pose: bool = True
    ) -> StepResult:
        values, first, second = (table[:, : len(adam.rates)] for table in self._tables)
        leaf, pose = values.detach().requires_grad_(), self._tensor(view.cam_from_world).requires_grad_(for_pose)
        splats, table = Attributes(lambda columns: leaf[:, columns]), leaf
        if steering:
            steering.pose(splats)
        if splats.posed:
            table = torch.cat([*(splats[name] for name in COLUMNS), leaf[:, column_count(0) :]], dim=1)
        planes, intermediates = rasterise(table, view.camera, pose, self._sharded or bool(steering), self._sharded)
        centres = intermediates["means2d"]
        centres.retain_grad()
        colour, penalties = steering.judge(splats, Drawing(planes[:3], *planes[3:])) if steering else (planes[:3], [])
        if self._sharded and splats.fetched:
            raise InputError(
                "motion, looks and the ground prior need all splats on one GPU; turn them off, or use chunks"
            )
        loss = 0 * colour.sum() if photo is None else self._loss(colour, cast(Tensor, photo))
        torch.autograd.backward([loss, *penalties])

        d_centres = centres.grad if self._sharded else centres.absgrad  # shards have no absgrad
        pull = d_centres[0].norm(dim=1, keepdim=True)
        seen = pull > 0
        slope = torch.where(seen, cast(Tensor, leaf.grad), 0)
        self._statistics += torch.cat([pull, seen], dim=1)
        first.lerp_(slope, (1 - adam.beta1) * seen)
        second.lerp_(slope.square(), (1 - adam.beta2) * seen)
        values.addcdiv_(first * (seen * self._tensor(adam.rates)), second.sqrt() + adam.epsilon, value=-1)

        if (d_matrix := pose.grad) is None:
            return StepResult(loss.item(), np.zeros(6))
        turn = torch.linalg.cross(pose.detach()[:3], d_matrix[:3], dim=0).sum(dim=1)
        return StepResult(loss.item(), _copied_out(torch.cat([turn, d_matrix[:3, 3]])))

    def take_statistics(self) -> Array:
        statistics = _copied_out(self._statistics)
        self._statistics.zero_()
        return statistics

    def rebuild(self, parents: Array, geometry: Array) -> None:
        rows = torch.tensor(parents, device=self._device)
        self._hold([table[rows] for table in self._tables])
        self._tables[0][:, : geometry.shape[1]] = self._tensor(geometry)

    def _hold(self, tables: list[Tensor]) -> None:
        self._tables, self._statistics = tables, tables[0].new_zeros(len(tables[0]), 2)

    def _tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self._device)

    def _loss(self, render: Tensor, rgba: Tensor) -> Tensor:
        covered = rgba[3] > 0
        a, b = render * covered, rgba[:3] / 255 * covered
        mean_a, mean_b, mean_squares, mean_product = self._blur(torch.cat([a, b, a * a + b * b, a * b])).split(3)  # type: ignore[no-untyped-call]
        product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
        ssim = (2 * product + SSIM_C1) * (2 * (mean_product - product) + SSIM_C2)
        ssim = ssim / ((squares + SSIM_C1) * (mean_squares - squares + SSIM_C2))
        errors: Tensor = (1 - SSIM_WEIGHT) * (a - b).abs() + SSIM_WEIGHT * (1 - ssim)
        return (errors * (rgba[3] / 255)).sum() / (3 * covered.sum()).clamp_min(1)

    def _blur(self, planes: Tensor) -> Tensor:
        across = self._window.expand(len(planes), 1, 1, -1)
        planes = conv2d(planes, across, padding="same", groups=len(planes))
        return conv2d(planes, across.mT, padding="same", groups=len(planes))


def _copied_out(tensor: Tensor) -> Array:
    return tensor.to("cpu", copy=True).contiguous().numpy()
