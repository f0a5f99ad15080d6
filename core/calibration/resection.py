"""The pose of one camera from points that it sees."""

from typing import Any

import pycolmap

from scenewright.core.arrays import Array


def resect(flat: Array, points: Array, tolerance_rad: float) -> Any | None:
    """`cam_from_world` from places (N, 2) on the plane z = 1, if at least half of them agree on one."""
    options = pycolmap.AbsolutePoseEstimationOptions()
    options.ransac.max_error, options.ransac.random_seed = tolerance_rad, 0
    options.ransac.min_num_trials, options.ransac.max_num_trials = 8, 60
    pinhole = pycolmap.Camera(model="SIMPLE_PINHOLE", width=1, height=1, params=[1, 0, 0])
    found = pycolmap.estimate_absolute_pose(flat, points, pinhole, options)
    return found["cam_from_world"] if found and found["num_inliers"] >= max(5, len(flat) / 2) else None
