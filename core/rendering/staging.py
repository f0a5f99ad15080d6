"""Keeps a scene in the rasteriser's blocks from frame to frame, and rewrites only what the view changes."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from scenewright.core.arrays import Array, aligned_zeros
from scenewright.core.formats.splats.tree.pages import PAGE, PAGE_BLOCKS
from scenewright.core.kernels.simd import LANES
from scenewright.core.rendering.cpu.blocks import to_blocks
from scenewright.core.rendering.looks import colours_in
from scenewright.core.rendering.motion import moving_geometry
from scenewright.core.scene.camera import View
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import HARMONICS

_ROWS_AT_ONCE = 16 * PAGE


class Staged(NamedTuple):
    blocks: Array
    """A whole number of pages. They hold until the next view is staged."""
    touched: Array
    """The pages whose geometry or constant colour has changed since the last view."""
    replaced: Array
    """Those among them that hold other splats."""


class Stage(Protocol):
    degree: int

    @property
    def capacity(self) -> int:
        """In pages."""

    def at(self, view: View, share: float = 1.0) -> Staged:
        """`share` of the splat budget, where there is one."""


def _pages(rows: int) -> int:
    return -(-rows // PAGE)


def _write_columns(blocks: Array, first: int, values: Array) -> None:
    for start in range(0, len(values), _ROWS_AT_ONCE):  # in parts that stay in the cache
        part = to_blocks(values[start : start + _ROWS_AT_ONCE])
        blocks[start // LANES : start // LANES + len(part), first : first + values.shape[1]] = part


@dataclass
class _Group:
    """Splats in a run of pages of their own."""

    scene: SplatScene
    first_page: int
    time_s: float | None = None
    look: float | None = None
    written: bool = False

    @property
    def pages(self) -> Array:
        return self.first_page + np.arange(_pages(len(self.scene.splats)))

    def pose(self, all_blocks: Array, time_s: float, look: float) -> bool:
        """Whether anything changed."""
        scene, changed = self.scene, not self.written
        blocks = all_blocks[self.first_page * PAGE_BLOCKS :][: len(self.pages) * PAGE_BLOCKS]
        if not self.written:
            blocks[-PAGE_BLOCKS:] = 0
            _write_columns(blocks, 0, scene.splats.table)
        if scene.motion and time_s != self.time_s:
            _write_columns(blocks, 0, moving_geometry(scene.splats, scene.motion, time_s))
            changed = True
        if scene.looks and look != self.look:
            _write_columns(blocks, HARMONICS, colours_in(scene.splats, scene.looks, look))
            changed = True
        self.time_s, self.look, self.written = time_s, look, True
        return changed


class SceneStage:
    """Static splats come first. After them come only those moving ones that live around the present time."""

    def __init__(self, scene: SplatScene) -> None:
        self._scene, self.degree, still = scene, scene.splats.degree, scene
        self._spells = _Spells(scene.motion) if scene.motion else None
        if scene.motion:
            still = replace(scene, motion=None).rows(np.delete(np.arange(len(scene.splats)), scene.motion.moving))
        self._groups, self._living = [_Group(still, 0)], np.zeros(0, np.int64)
        self.capacity = _pages(len(still.splats)) + _pages(self._spells.most if self._spells else 0)
        self._blocks = aligned_zeros(self.capacity * PAGE_BLOCKS, scene.splats.table.shape[1], LANES)

    def at(self, view: View, share: float = 1.0) -> Staged:
        time_s = -np.inf if view.time_s is None else view.time_s
        if self._spells and not np.array_equal(living := self._spells.living(time_s), self._living):
            self._groups[1:], self._living = [_Group(self._scene.rows(living), len(self._groups[0].pages))], living
        touched, replaced = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for group in self._groups:
            replaced += [] if group.written else [group.pages]
            touched += [group.pages] if group.pose(self._blocks, time_s, view.look or 0.0) else []
        used = sum(len(group.pages) for group in self._groups) * PAGE_BLOCKS
        return Staged(self._blocks[:used], np.concatenate(touched), np.concatenate(replaced))


class _Spells:
    """Cuts a clip into spells of half a node's life, so that a frame's cost does not grow with the clip."""

    def __init__(self, motion: Motion) -> None:
        life, births = motion.positions.shape[1], motion.first_frames[motion.bindings]
        self._motion, self._frames = motion, max(1, life // 2)
        self._first, self._last = births.min(axis=1) // self._frames, (births.max(axis=1) + life - 1) // self._frames
        count = len(motion.times_s) // self._frames + 2
        changes = np.bincount(self._first, minlength=count) - np.bincount(self._last + 1, minlength=count)
        self.most = int(np.cumsum(changes).max())
        self._present: tuple[int, Array] | None = None

    def living(self, time_s: float) -> Array:
        spell = int(self._motion.frame_at(time_s)) // self._frames
        if not self._present or self._present[0] != spell:
            self._present = spell, self._motion.moving[(self._first <= spell) & (spell <= self._last)]
        return self._present[1]
