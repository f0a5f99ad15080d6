"""Works out, off the UI thread, which rows of the splats' textures a frame changes, and the order to draw them in."""

from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.splats.tree.pages import PAGE, PAGE_BLOCKS
from scenewright.core.kernels.simd import LANES
from scenewright.core.rendering.recent_stages import RecentStages
from scenewright.core.rendering.staging import Stage
from scenewright.core.scene.camera import View
from scenewright.core.scene.splats import column_count
from scenewright.widgets.viewport.frame import Frame

_BODY_COLUMNS, _BODY_TEXELS = column_count(0), 4
_MOST_ROWS = 13_000  # with five pages in a row, this fills the 16,384 texels that GPUs allow either way

Strips = list[tuple[int, Array]]
"""Runs of a texture's rows: where each starts, and its RGBA floats."""


class Upload(NamedTuple):
    """Splats lie in two textures: the columns that time and look change, and the other harmonics."""

    stage: Stage
    kept: list[Stage]
    shapes: list[tuple[int, int, int]]
    strips: list[Strips]
    harmonic_texels: int
    order: Array


class Uploader:
    def __init__(self) -> None:
        self._stages = RecentStages()

    def prepare(self, frame: Frame) -> Upload:
        assert frame.scene
        stage = self._stages.of(frame.scene, frame.tree, frame.budget)
        blocks, touched, replaced = stage.at(frame.view)
        blocks = blocks[:, : column_count(stage.degree)]
        across, texels = -(-stage.capacity // _MOST_ROWS), 3 * -(-(blocks.shape[1] - _BODY_COLUMNS) // 12)
        shapes = [(-(-stage.capacity // across), max(1, across * PAGE * each), 4) for each in (_BODY_TEXELS, texels)]
        strips = [
            _strips(blocks[:, :_BODY_COLUMNS], touched, across, _BODY_TEXELS),
            _strips(blocks[:, _BODY_COLUMNS:], replaced, across, texels) if texels else [],
        ]
        return Upload(stage, self._stages.kept, shapes, strips, texels, _back_to_front(blocks, frame.view))


def _strips(blocks: Array, pages: Array, across: int, texels: int) -> Strips:
    rows, strips, row_blocks = np.unique(pages // across), [], across * PAGE_BLOCKS
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []:
        source = blocks[run[0] * row_blocks : (run[-1] + 1) * row_blocks]
        strip = np.zeros((len(run) * row_blocks, LANES, 4 * texels), np.float32)
        strip[: len(source), :, : blocks.shape[1]] = source.transpose(0, 2, 1)
        strips.append((int(run[0]), strip.reshape(len(run), -1, 4)))
    return strips


def _back_to_front(blocks: Array, view: View) -> Array:
    return np.argsort((-view.rotation[2].astype(np.float32) @ blocks[:, :3]).ravel()).astype(np.float32)
