"""Adam on the cameras' poses, through the rendering loss."""

import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.training.moments import adam_direction

_RATE_RAD = 6e-4
_BETA1 = 0.7


def refined_pose(cam_from_world: Array, d_pose: Array, moments: Array, distance: float, progress: float) -> Array:
    """The pose after one step. `moments` (3, 6) holds this camera's two moments and step count, and is updated."""
    step = _RATE_RAD * (1 - progress) * adam_direction(moments, d_pose, _BETA1)
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = Rotation.from_rotvec(step[:3]).as_matrix(), distance * step[3:]
    return motion @ cam_from_world
