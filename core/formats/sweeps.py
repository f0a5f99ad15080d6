"""LiDAR sweeps: tables of float32 in .bin files, or of any numbers in .npy files."""

from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.scene.drive import LidarStream

MAX_BYTES = 200_000_000
_MIN_RANGE_M, _MAX_RANGE_M = 1.0, 300.0
_MAX_DELAY_S = 1.0


def read_sweep(path: Path, lidar: LidarStream) -> tuple[Array, Array]:
    """Points (N, 3) in the sensor's frame as each was measured, and how long after the sweep's time that was."""
    table = _table(path, lidar.columns)
    points = table[:, [lidar.columns.index(axis) for axis in "xyz"]].astype(float)
    if "time" in lidar.columns:
        delays_s = table[:, lidar.columns.index("time")].astype(float)
    else:
        delays_s = np.arctan2(points[:, 1], points[:, 0]) * (lidar.spin_s / (2 * np.pi))
    ranges = np.linalg.norm(points, axis=1)
    kept = (ranges > _MIN_RANGE_M) & (ranges < _MAX_RANGE_M)
    if not kept.any():
        raise InputError(f"{path}: has no points from {_MIN_RANGE_M:g} to {_MAX_RANGE_M:g} m away")
    if not (np.abs(delays_s[kept]) <= _MAX_DELAY_S).all():
        raise InputError(f"{path}: its points' times must be in seconds after the sweep's, and within one of it")
    return points[kept], delays_s[kept]


def _table(path: Path, columns: tuple[str, ...]) -> Array:
    if not path.is_file():
        raise InputError(f"{path}: the sweep is missing")
    if path.suffix.lower() not in (".bin", ".npy") or path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a sweep must be a .bin or .npy file of at most {MAX_BYTES // 10**6} MB")
    try:
        if path.suffix.lower() == ".bin":
            return np.frombuffer(path.read_bytes(), "<f4").reshape(-1, len(columns))
        table: Array = np.load(path, mmap_mode="r")
        return np.asarray(table, float).reshape(len(table), len(columns))
    except (ValueError, TypeError, EOFError):
        raise InputError(f"{path}: is cut short, or is not a table of {', '.join(columns)}") from None
