"""Training on the CPU. A block's gradient goes from the projection straight into Adam and is never stored."""

from typing import cast

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.kernels.jit import claimed, kernel, on_all_cores
from scenewright.core.kernels.simd import LANES, bits, full, load, sqrt, stack_floats, store, where
from scenewright.core.machine import CORES
from scenewright.core.rendering.cpu.blocks import from_blocks, take_rows, to_blocks
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.projection_backward import project_backward, screen_pull, sum_entries
from scenewright.core.rendering.cpu.rasteriser import Rasteriser
from scenewright.core.scene.camera import View
from scenewright.core.scene.checkpoint import OptimiserState
from scenewright.core.scene.splats import HARMONICS, MAX_DEGREE, column_count, degree_of
from scenewright.core.training.backend import SSIM_WEIGHT, Adam, StepResult
from scenewright.core.training.cpu_loss import PlanarPhoto, compare

_BLOCKS_PER_TASK = 64
_SQUARE = LANES * LANES
_WIDEST_BLOCK = column_count(MAX_DEGREE) * LANES


class CpuBackend:
    name = "cpu"
    speed = CORES**0.9
    free_bytes: float | None = None

    def __init__(self) -> None:
        self._rasteriser = Rasteriser()

    def load(self, state: OptimiserState) -> None:
        self._hold([to_blocks(table) for table in (state.values, state.first, state.second)], len(state.values))

    def state(self) -> OptimiserState:
        return OptimiserState(*(from_blocks(blocks, self._count) for blocks in self._tables))

    def values(self, columns: int) -> Array:
        return from_blocks(self._tables[0][:, :columns], self._count)

    def prepare(self, rgba: Array) -> PlanarPhoto:
        return PlanarPhoto.of(rgba)

    def step(self, view: View, photo: object, adam: Adam) -> StepResult:
        projector = Projector.of(view)
        planes = self._rasteriser.forward(self._tables[0], degree_of(len(adam.rates)), projector)
        d_planes = self._rasteriser.buffer("d_planes", 3, *planes.shape[1:])
        l1, ssim = compare(planes, cast(PlanarPhoto, photo), SSIM_WEIGHT, d_planes)
        return StepResult((1 - SSIM_WEIGHT) * l1 + SSIM_WEIGHT * (1 - ssim), self._update(projector, d_planes, adam))

    def take_statistics(self) -> Array:
        statistics = from_blocks(self._statistics, self._count)
        self._statistics[:] = 0
        return statistics

    def rebuild(self, parents: Array, geometry: Array) -> None:
        self._hold([take_rows(blocks, parents) for blocks in self._tables], len(parents))
        self._tables[0][:, : geometry.shape[1]] = to_blocks(geometry)

    def _hold(self, tables: list[Array], count: int) -> None:
        self._tables, self._count = tables, count
        self._statistics = aligned_zeros(len(tables[0]), 2, LANES)

    def _update(self, projector: Projector, d_planes: Array, adam: Adam) -> Array:
        rasteriser = self._rasteriser
        frame = rasteriser.ellipses, rasteriser.visible, rasteriser.slots, rasteriser.backward(d_planes)
        d_poses = np.zeros((-(-len(self._statistics) // _BLOCKS_PER_TASK), LANES), np.float32)
        on_all_cores(_update, tuple(self._tables), projector, frame, adam, self._statistics, d_poses)
        d_pose: Array = d_poses[:, :6].sum(axis=0, dtype=float)
        return d_pose


@kernel
def _update(
    ticket: Array,
    tables: tuple[Array, Array, Array],
    view: Projector,
    frame: tuple[Array, Array, Array, Array],
    adam: Adam,
    statistics: Array,
    d_poses: Array,
) -> None:
    values, firsts, seconds = tables
    ellipses, visible, slots, d_entries = frame
    rates, beta1, beta2, epsilon = adam
    d_ellipses, gradient = stack_floats(_SQUARE), stack_floats(_WIDEST_BLOCK)
    for task in claimed(ticket, len(d_poses)):
        d_pose = full(0)
        for block in range(task * _BLOCKS_PER_TASK, min((task + 1) * _BLOCKS_PER_TASK, len(values))):
            if not visible[block]:
                continue
            sum_entries(block, np.int64(visible[block]), ellipses, slots, d_entries, d_ellipses)  # type: ignore[arg-type]
            pull = screen_pull(d_ellipses)
            seen = pull > 0
            if not bits(seen):
                continue
            at = block * 2 * LANES
            store(statistics, at, load(statistics, at) + where(seen, pull, 0))
            store(statistics, at + LANES, load(statistics, at + LANES) + where(seen, 1, 0))

            at = block * values.shape[1] * LANES
            d_pose += project_backward(values, at, (len(rates) - HARMONICS) // 3, view, d_ellipses, seen, gradient)
            forget1, forget2 = where(seen, 1 - beta1, 0), where(seen, 1 - beta2, 0)
            for column in range(len(rates)):
                slope = where(seen, load(gradient, column * LANES), 0)
                first, second = load(firsts, at), load(seconds, at)
                first += forget1 * (slope - first)
                second += forget2 * (slope * slope - second)
                store(firsts, at, first)
                store(seconds, at, second)
                store(values, at, load(values, at) - where(seen, rates[column] * first / (sqrt(second) + epsilon), 0))
                at += LANES
        store(d_poses, task * LANES, d_pose)
