"""Adam on the cameras' poses, through the rendering loss."""

import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array

_RATE_RAD = 6e-4
_BETA1, _BETA2 = 0.7, 0.99


def refined_pose(cam_from_world: Array, d_pose: Array, moments: Array, distance: float, progress: float) -> Array:
    """The pose after one step. `moments` (3, 6) holds this camera's two moments and step count, and is updated."""
    moments[0] += (1 - _BETA1) * (d_pose - moments[0])
    moments[1] += (1 - _BETA2) * (d_pose**2 - moments[1])
    moments[2] += 1
    direction = moments[0] / (1 - _BETA1 ** moments[2]) / (np.sqrt(moments[1] / (1 - _BETA2 ** moments[2])) + 1e-15)
    step = -_RATE_RAD * (1 - progress) * direction
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = Rotation.from_rotvec(step[:3]).as_matrix(), distance * step[3:]
    return motion @ cam_from_world
