"""How a frame has changed, judged by cameras that are known in both."""

from collections.abc import Sequence

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import DegenerateFit, Similarity, robust_similarity, spread

_MAX_MISFIT = 0.02  # of the cameras' spread


def after_from_before(before: Sequence[Array], after: Sequence[Array], min_agreeing: float) -> Similarity | None:
    """From `cam_from_world` matrices. None if more than a few of the cameras have moved among the others."""
    if len(before) < 2:
        return None
    poses = np.array(before), np.array(after)
    source, target = (-np.einsum("nij,ni->nj", each[:, :3, :3], each[:, :3, 3]) for each in poses)
    try:
        fit = robust_similarity(source, target, (poses[0][:, :3, :3], poses[1][:, :3, :3]))
    except DegenerateFit:
        return None
    return fit.target_from_source if np.mean(fit.distances < _MAX_MISFIT * spread(target)) >= min_agreeing else None
