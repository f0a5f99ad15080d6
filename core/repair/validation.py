"""Judges a round by the real photos."""

from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.repair.drawing import Drawer, opaque, resized, shrunk
from scenewright.core.repair.targets import SURVEY_PIXELS
from scenewright.core.repair.witnesses import Witnesses, sampled, support_of
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.training.training_set import TrainingSet

_MAX_VIEWS, _BLUR_PX = 12, 3
_LEAST_SUPPORT = 0.02  # of a view, on average


class Validation:
    """Splats can fit the photos from where they were taken and still show anything a step away. So there are two tests:
    the `nearest` photos, and photos warped into the round's `views` through the scene `before` it.
    """

    def __init__(self, real: TrainingSet, nearest: list[int], views: list[View], before: Drawer) -> None:
        self._before, self._photos = before, [_photo(real, index, before.pixels) for index in nearest]
        witnesses = Witnesses(real.views, before, SURVEY_PIXELS)
        views = views[:: 1 + len(views) // _MAX_VIEWS]
        warped = (_warped(shrunk(view, SURVEY_PIXELS), real, witnesses, before) for view in views)
        self._warped = [(view, rgba) for view, rgba in warped if rgba[..., 3].mean() > _LEAST_SUPPORT]

    def scores_db(self, scene: SplatScene) -> list[float]:
        """Photos are drawn at the scene's own poses, which its training may have refined."""
        draw = Drawer(scene, self._before.pixels, self._before.gsplat)
        poses = {view.name: view.cam_from_world for view in scene.views}
        photos = [(replace(view, cam_from_world=poses[view.name]), rgba) for view, rgba in self._photos]
        tests = [
            [_psnr(opaque(draw(view)) - rgba[..., :3], rgba[..., 3:]) for view, rgba in photos],
            [_coarse_psnr(opaque(draw(view)) - rgba[..., :3], rgba[..., 3:]) for view, rgba in self._warped],
        ]
        return [round(float(np.mean(test)), 2) for test in tests if test]


def _photo(real: TrainingSet, index: int, pixels: float) -> tuple[View, Array]:
    view = shrunk(real.views[index], pixels)
    return view, resized(real.photos[index], view) / np.float32(255)


def _warped(view: View, real: TrainingSet, witnesses: Witnesses, draw: Drawer) -> tuple[View, Array]:
    sightings = witnesses.sightings(view, draw(view))
    photos = np.array([sampled(_photo(real, each.witness, SURVEY_PIXELS)[1], each.places) for each in sightings])
    weights = np.array([each.weight for each in sightings])[..., None] * photos[..., 3:]
    rgb = (weights * photos[..., :3]).sum(axis=0) / (weights.sum(axis=0) + 1e-9)
    return view, np.dstack([rgb, np.square(support_of(sightings)) * (weights.sum(axis=(0, 3)) > 0)])


def _psnr(error: Array, weight: Array) -> float:
    return float(-10 * np.log10((np.square(error) * weight).sum() / (3 * weight.sum() + 1e-9) + 1e-10))


def _coarse_psnr(error: Array, weight: Array) -> float:
    """Warps are blurred by their own errors, so in detail they would favour a blurred scene."""
    summed, total = (cv2.GaussianBlur(each.astype(np.float32), (0, 0), _BLUR_PX) for each in (error * weight, weight))
    return _psnr(summed / (total[..., None] + 1e-6), weight)
