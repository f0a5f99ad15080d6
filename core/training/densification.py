"""Where splats are added and removed. It works on a few columns and hands the back end a plan."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit, logit

from scenewright.core.arrays import Array
from scenewright.core.scene.splats import LOG_SCALE, LOGIT_OPACITY, QUATERNION

_MIN_OPACITY = 0.02
_FADE = 0.97  # each round, so that floaters that no photo asks for die out
_MAX_SPLIT_SHARE = 0.4
_SEEN_POWER = 0.25  # between a splat's total pull, which favours the much photographed, and its mean pull
# A child, relative to its parent: offset and length along the long axis, width across it, and opacity.
_OFFSET, _LENGTH, _WIDTH, _OPACITY = 1.0, 0.6, 0.85, 0.8


def densify(geometry: Array, statistics: Array, target: int) -> tuple[Array, Array]:
    """Drop what is transparent, then split what the pixels pull at most, until there are about `target` splats.

    Returns each new row's parent and its geometry. Children stay next to each other, and so in spatial order.
    """
    opacity = expit(geometry[:, LOGIT_OPACITY])
    copies = ((opacity > _MIN_OPACITY) & np.isfinite(geometry.sum(axis=1))).astype(np.int64)
    if not copies.any():
        return np.arange(len(geometry)), geometry
    pull, seen = statistics.T
    need = copies * pull / np.maximum(seen, 1) ** _SEEN_POWER
    splits = min(target - int(copies.sum()), int(_MAX_SPLIT_SHARE * np.count_nonzero(need)))
    if splits > 0:
        copies[np.argpartition(need, -splits)[-splits:]] = 2

    parents = np.repeat(np.arange(len(geometry)), copies)
    rows = geometry[parents]
    rows[:, LOGIT_OPACITY] = logit((opacity * np.where(copies == 2, _OPACITY, np.where(seen, _FADE, 0.999)))[parents])
    if splits > 0:
        first_children = np.cumsum(copies)[copies == 2] - 2
        rows[first_children], rows[first_children + 1] = _halves(rows[first_children])
    return parents, rows


def _halves(parents: Array) -> tuple[Array, Array]:
    """Cut across the longest axis, which changes the picture least."""
    log_scales = parents[:, LOG_SCALE:QUATERNION]
    is_longest = np.eye(3, dtype=bool)[log_scales.argmax(axis=1)]
    turn = Rotation.from_quat(parents[:, QUATERNION:LOGIT_OPACITY], scalar_first=True)
    offsets = turn.apply(is_longest * _OFFSET * np.exp(log_scales))
    log_scales += np.log(np.where(is_longest, _LENGTH, _WIDTH))
    first, second = parents, parents.copy()
    first[:, :LOG_SCALE] += offsets
    second[:, :LOG_SCALE] -= offsets
    return first, second
