"""Trained splats follow their cameras into a later calibration's frame, so aligning a site costs no training."""

from dataclasses import replace

import numpy as np

from scenewright.core.scene.following import after_from_before
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.splat_scene import SplatScene

_MIN_AGREEING = 0.9


def carried_into(calibration: Calibration, scene: SplatScene) -> SplatScene:
    """If the cameras have moved among themselves, as when a fold is undone, the scene stays and fits no model."""
    old = {view.name: view for view in scene.views}
    shared = [[(old[view.name], view) for view in model.views if view.name in old] for model in calibration.models]
    number = int(np.argmax([len(pairs) for pairs in shared]))
    before, after = ([pair[side].cam_from_world for pair in shared[number]] for side in (0, 1))
    if not (similarity := after_from_before(before, after, _MIN_AGREEING)):
        return replace(scene, model=None)
    return replace(scene.moved(similarity), up=calibration.models[number].up, model=number)
