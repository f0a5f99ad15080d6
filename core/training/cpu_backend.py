"""Training on the CPU. torch is loaded only if a part needs it."""

from typing import TYPE_CHECKING, cast

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.kernels.jit import on_all_cores
from scenewright.core.kernels.simd import LANES
from scenewright.core.machine import CORES
from scenewright.core.rendering.cpu.blocks import from_blocks, take_rows, to_blocks
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.rasteriser import Rasteriser
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import OptimiserState
from scenewright.core.scene.splats import degree_of
from scenewright.core.training.backend import SSIM_WEIGHT, Adam, StepResult
from scenewright.core.training.cpu_loss import PlanarPhoto, compare
from scenewright.core.training.cpu_update import BLOCKS_PER_TASK, HELD_COLUMNS, update, update_held

if TYPE_CHECKING:
    from scenewright.core.training.steering import Steering


class CpuBackend:
    name = "cpu"
    device = "cpu"
    speed = CORES**0.9
    free_bytes: float | None = None

    def __init__(self) -> None:
        self.rasteriser = Rasteriser()

    def load(self, state: OptimiserState) -> None:
        self._hold([to_blocks(table) for table in (state.values, state.first, state.second)], len(state.values))

    def state(self) -> OptimiserState:
        return OptimiserState(*(from_blocks(blocks, self.count) for blocks in self._tables))

    def values(self, columns: int) -> Array:
        return from_blocks(self.blocks[:, :columns], self.count)

    def prepare(self, rgba: Array) -> PlanarPhoto:
        return PlanarPhoto.of(rgba)

    def step(
        self, view: View, photo: object, adam: Adam, steering: "Steering | None" = None, for_pose: bool = True
    ) -> StepResult:
        if steering:
            from scenewright.core.training.cpu_steering import SteeredStep

            return SteeredStep(self, view, adam).run(cast(PlanarPhoto, photo), steering)
        projector = Projector.of(view)
        loss, d_planes = self.compare(self.draw(projector, adam), cast(PlanarPhoto, photo))
        return StepResult(loss, self.update(projector, d_planes, adam, self.space_for_held(False)))

    def take_statistics(self) -> Array:
        statistics = from_blocks(self._statistics, self.count)
        self._statistics[:] = 0
        return statistics

    def rebuild(self, parents: Array, geometry: Array) -> None:
        self._hold([take_rows(blocks, parents) for blocks in self._tables], len(parents))
        self.blocks[:, : geometry.shape[1]] = to_blocks(geometry)

    def draw(self, projector: Projector, adam: Adam) -> Array:
        return self.rasteriser.forward(self.blocks, degree_of(len(adam.rates)), projector)

    def compare(self, planes: Array, photo: PlanarPhoto) -> tuple[float, Array]:
        """The loss and its gradient."""
        d_planes = self.rasteriser.buffer("d_planes", 3, *planes.shape[1:])
        l1, ssim = compare(planes, photo, SSIM_WEIGHT, d_planes)
        return (1 - SSIM_WEIGHT) * l1 + SSIM_WEIGHT * (photo.weight - ssim), d_planes

    def space_for_held(self, holding: bool) -> Array:
        return self.rasteriser.buffer("held", len(self.blocks) * holding, HELD_COLUMNS + 1, LANES)

    def update(self, projector: Projector, d_planes: Array, adam: Adam, held: Array) -> Array:
        """Returns the pose's gradient."""
        rasteriser = self.rasteriser
        frame = rasteriser.ellipses, rasteriser.visible, rasteriser.slots, rasteriser.backward(d_planes)
        d_poses = np.zeros((-(-len(self.blocks) // BLOCKS_PER_TASK), LANES), np.float32)
        on_all_cores(update, self._tables, projector, frame, adam, self._statistics, d_poses, held)
        d_pose: Array = d_poses[:, :6].sum(axis=0, dtype=float)
        return d_pose

    def update_held(self, held: Array, adam: Adam) -> None:
        on_all_cores(update_held, self._tables, adam, held)

    def _hold(self, tables: list[Array], count: int) -> None:
        self._tables, self.blocks, self.count = tuple(tables), tables[0], count
        self._statistics = aligned_zeros(len(self.blocks), 2, LANES)
