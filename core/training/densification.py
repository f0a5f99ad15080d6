"""Where splats are added and removed. It works on a few columns and hands the back end a plan."""

import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.scene.splats import LOG_SCALE, LOGIT_OPACITY, QUATERNION

_MIN_OPACITY = 0.02
_MAX_SPLIT_SHARE = 0.4
_OFFSET = 1.0
_LONG = 0.6
_SHORT = 0.85
_CHILD_OPACITY = 0.8
_SEEN_POWER = 0.25
_FADE = 0.0


def densify(geometry: Array, statistics: Array, target: int) -> tuple[Array, Array]:
    """Drop what is transparent, then split what the pixels pull at most, until there are about `target` splats.

    Returns each new row's parent and its geometry. Children stay next to each other, and so in spatial order.
    """
    opacity = 1 / (1 + np.exp(-geometry[:, LOGIT_OPACITY].clip(-20, 20)))
    copies = ((opacity > _MIN_OPACITY) & np.isfinite(geometry.sum(axis=1))).astype(np.int64)
    if not copies.any():
        return np.arange(len(geometry)), geometry
    pull, seen = statistics.T
    need = copies * pull / np.maximum(seen, 1) ** _SEEN_POWER
    splits = min(target - int(copies.sum()), int(_MAX_SPLIT_SHARE * np.count_nonzero(need)))
    if splits > 0:
        copies[np.argpartition(need, -splits)[-splits:]] = 2

    parents = np.repeat(np.arange(len(geometry)), copies)
    halved = np.flatnonzero(copies == 2)
    first_children = np.cumsum(copies)[halved] - 2
    children, offsets = _halves(geometry[halved], opacity[halved])
    geometry = geometry[parents]
    if _FADE:
        geometry[:, LOGIT_OPACITY] = _logit((opacity[parents] * (1 - _FADE)).clip(0.005, 0.9999))
    for side, sign in enumerate((1, -1)):
        geometry[first_children + side] = children
        geometry[first_children + side, :LOG_SCALE] += sign * offsets
    return parents, geometry


def _halves(parents: Array, opacity: Array) -> tuple[Array, Array]:
    """Cut across the longest axis, which changes the picture least: a child's geometry and its offset either way."""
    rows, log_scales = np.arange(len(parents)), parents[:, LOG_SCALE:QUATERNION]
    longest = log_scales.argmax(axis=1)
    offsets = np.eye(3)[longest] * (_OFFSET * np.exp(log_scales[rows, longest]))[:, None]
    children = parents.copy()
    children[:, LOG_SCALE:QUATERNION] += np.log(np.where(offsets > 0, _LONG, _SHORT))
    children[:, LOGIT_OPACITY] = _logit(_CHILD_OPACITY * opacity)
    return children, Rotation.from_quat(parents[:, QUATERNION:LOGIT_OPACITY], scalar_first=True).apply(offsets)


def _logit(opacity: Array) -> Array:
    logit: Array = np.log(opacity / (1 - opacity))
    return logit
