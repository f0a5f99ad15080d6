"""Trained splats follow their cameras into a later calibration's frame, so aligning a site costs no training."""

from dataclasses import replace

import numpy as np

from scenewright.core.geometry.similarity import DegenerateFit, robust_similarity, spread
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.splat_scene import SplatScene

_MAX_MISFIT = 0.02  # of the cameras' spread
_MIN_AGREEING = 0.9


def carried_into(calibration: Calibration, scene: SplatScene) -> SplatScene:
    """If the cameras have moved among themselves, as when a fold is undone, the scene stays and fits no model."""
    old = {view.name: view for view in scene.views}
    shared = [[(old[view.name], view) for view in model.views if view.name in old] for model in calibration.models]
    number = int(np.argmax([len(pairs) for pairs in shared]))
    if len(shared[number]) < 2:
        return replace(scene, model=None)
    before, after = (np.array([view.centre for view in side]) for side in zip(*shared[number], strict=True))
    turned_before, turned_after = (
        np.array([view.rotation for view in side]) for side in zip(*shared[number], strict=True)
    )
    try:
        fit = robust_similarity(before, after, (turned_before, turned_after))
    except DegenerateFit:
        return replace(scene, model=None)
    if np.mean(fit.distances < _MAX_MISFIT * spread(after)) < _MIN_AGREEING:
        return replace(scene, model=None)
    return replace(scene.moved(fit.target_from_source), up=calibration.models[number].up, model=number)
