"""The viewport's renderer when there is no GPU: exact at rest, and as coarse as it must be while moving."""

import time
from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.splats.tree.reader import SplatTree
from scenewright.core.rendering.cpu.display import to_screen
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.rasteriser import Rasteriser
from scenewright.core.rendering.picture import DILATION_PX2, MIN_ALPHA
from scenewright.core.rendering.recent_stages import RecentStages
from scenewright.core.rendering.sky import sky_colours
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene

_FRAME_S = 0.040
_BRISK_FRAME_S = 0.027  # for what plays, and for a tree, which loses little by it
_SMOOTHING_PX2 = 0.05
# Image scale and thinning, from exact to coarsest.
_LEVELS = ((1.0, MIN_ALPHA), (0.75, 0.05), (0.6, 0.1), (0.5, 0.15), (0.4, 0.25), (0.3, 0.4), (0.2, 0.5))
# A tree has twice as many levels, and sheds splats before it sheds pixels.
_SHARE_PER_LEVEL, _LEAST_SHARE, _FIRST_TREE_LEVEL = 0.7, 0.04, 3.5


class FlyingRenderer:
    def __init__(self) -> None:
        self._rasteriser, self._stages = Rasteriser(), RecentStages()
        self._level, self._tree_level = 0.0, _FIRST_TREE_LEVEL

    def show(self, scene: SplatScene, tree: SplatTree | None = None, budget: int = 0) -> None:
        """With a `tree`, at most `budget` of its splats are drawn in place of the scene's."""
        self._scene, self._tree, self._budget = scene, tree, budget

    def draw(self, view: View, moving: bool, depth_unit: float = 0.0) -> tuple[Array, bool]:
        """BGRA pixels, as `to_screen` makes them, and whether they are the best that it can draw."""
        began, level, share = time.perf_counter(), round(self._level) if moving else 0, 1.0
        if self._tree and moving:
            level, share = int(self._tree_level / 2), max(_SHARE_PER_LEVEL**self._tree_level, _LEAST_SHARE)
        # Moving and resting views keep their own pages, or each start and stop would read them all again.
        stage = self._stages.of(self._scene, self._tree, self._budget, pool=moving)
        pixels = self._pixels(stage.at(view, share).blocks, stage.degree, view, level, depth_unit)
        if moving:
            allowed_s = _BRISK_FRAME_S if self._scene.motion or self._tree else _FRAME_S
            lateness = min((time.perf_counter() - began) / allowed_s - 1, 1.0)
            if self._tree:  # gently, since a change of budget has a cost of its own
                self._tree_level = min(max(self._tree_level + lateness / 2, 0), 2 * len(_LEVELS) - 2)
            else:
                self._level = min(max(self._level + lateness, 0), len(_LEVELS) - 1)
        return pixels, not level and share == 1

    def _pixels(self, blocks: Array, degree: int, view: View, level: int, depth_unit: float) -> Array:
        scale, thinning = _LEVELS[level]
        drawn = replace(view, camera=view.camera.scaled(scale))
        projector, width, height = Projector.of(drawn), drawn.camera.width, drawn.camera.height
        if level:
            # Keep the full-size picture's dilation, or small splats would grow and thin things would thicken.
            projector = projector._replace(
                dilation_px2=DILATION_PX2 * scale**2, smoothing_px2=_SMOOTHING_PX2, thinning=thinning
            )
        planes = self._rasteriser.forward(blocks, degree, projector)
        if self._scene.sky and not depth_unit:
            sky = sky_colours(self._scene.sky, drawn)
            planes[:3, :height, :width] += np.multiply(sky, 1 - planes[4, :height, :width], out=sky)
        pixels = to_screen(planes, width, height, depth_unit)
        if level:
            pixels = cv2.resize(pixels, (view.camera.width, view.camera.height), interpolation=cv2.INTER_CUBIC)
        return pixels
