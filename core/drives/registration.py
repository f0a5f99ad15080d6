"""Lays a drive's sweeps on each other, as a start for refining its rig.

The rendering loss soon mends each frame's own error, but hardly a slow bend or stretch: the splats bend along with it.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.drives.scans import Scan
from scenewright.core.geometry.rig_motion import adjoint, motion_of, twists_of
from scenewright.core.geometry.terrain import cell_keys, local_planes
from scenewright.core.geometry.trajectory import Trajectory, applied, rigid
from scenewright.core.scene.drive import Drive

_EARLIER = (1, 3, 8)  # how many scans back each is compared
_VOXEL_M, _REACH_M, _NEIGHBOURS, _FLAT = 0.3, 40.0, 10, 0.12
_MAX_SAMPLES, _MIN_SAMPLES = 1500, 100
_SCALES_M = (0.3, 0.15, 0.06, 0.03, 0.02, 0.02)  # of the robust loss, round by round
_GATE_M, _MIN_COSINE, _MAX_APART_M = 0.7, 0.9, 15.0
_POINT_M = 0.08  # more than a point's noise, since neighbours err together
_PRIOR = np.repeat([np.radians(1.0), 0.1], 3) ** -2.0


class _Surfaces:
    """A scan's flat places, relative to its sensor."""

    def __init__(self, scan: Scan) -> None:
        self.time_s, self.origin = scan.time_s, scan.origin
        points = scan.points[np.unique(cell_keys(scan.points, _VOXEL_M), return_index=True)[1]] - scan.origin
        middles, normals, spreads = local_planes(points, _NEIGHBOURS)
        flat = (spreads[:, 0] < _FLAT * spreads[:, 1]) & (spreads[:, 1] > _VOXEL_M / 4)
        flat &= np.linalg.norm(points, axis=1) < _REACH_M
        self.points, self.normals, self.tree = middles[flat], normals[flat], KDTree(middles[flat])

    def onto(self, other: "_Surfaces") -> tuple[Array, Array]:
        """The twist that lays it on another (point-to-plane ICP), and the information in that."""
        some, motion = slice(None, None, 1 + len(self.points) // _MAX_SAMPLES), np.eye(4)
        offset, information = self.origin - other.origin, np.zeros((6, 6))
        for scale_m in _SCALES_M:
            points = applied(motion, self.points[some])
            distances, nearest = other.tree.query(points + offset, distance_upper_bound=_GATE_M)
            near = np.isfinite(distances)
            points, normals = points[near], other.normals[nearest[near]]
            errors = ((points + offset - other.points[nearest[near]]) * normals).sum(axis=1)
            alike = np.abs((normals * self.normals[some][near]).sum(axis=1)) > _MIN_COSINE
            jacobian = np.column_stack([np.cross(points, normals), normals])
            weighted = jacobian.T * (alike / (1 + (errors / scale_m) ** 2) ** 2 / _POINT_M**2)
            information = weighted @ jacobian
            motion = motion_of(-np.linalg.solve(information + np.diag(_PRIOR), weighted @ errors)) @ motion
        return twists_of(motion[None])[0], information


def registered(drive: Drive, scans: Iterable[Scan]) -> Drive:
    """`scans` are one sensor's, in order. Keyframes without one get their neighbours' corrections."""
    recent: deque[_Surfaces] = deque(maxlen=max(_EARLIER))
    times_s, origins, blocks, pulls = list[float](), [], [], []
    for surfaces in (each for each in map(_Surfaces, scans) if len(each.points) >= _MIN_SAMPLES):
        here = len(times_s)
        times_s.append(surfaces.time_s)
        origins.append(surfaces.origin)
        pulls.append(np.zeros(6))
        for back in (each for each in _EARLIER if each <= len(recent)):
            if np.linalg.norm(apart := recent[-back].origin - surfaces.origin) < _MAX_APART_M:
                twist, information = surfaces.onto(recent[-back])
                ends = (here, np.eye(6)), (here - back, -adjoint(rigid(np.eye(3), apart)))
                blocks += [(a, b, left.T @ information @ right) for a, left in ends for b, right in ends]
                for index, jacobian in ends:
                    pulls[index] += jacobian.T @ information @ twist
        recent.append(surfaces)
    if not blocks:
        return drive
    twists = _solved(blocks, np.concatenate(pulls))
    ego_from_scan = np.linalg.inv(drive.ego.at(np.array(times_s))) @ rigid(np.eye(3), np.array(origins))
    in_ego = np.array([adjoint(pose) @ twist for pose, twist in zip(ego_from_scan, twists, strict=True)])
    return replace(drive, ego=_corrected(drive, np.array(times_s), in_ego))


def _solved(blocks: list[tuple[int, int, Array]], pulls: Array) -> Array:
    """The pose graph, with every pose held loosely where the log has it."""
    rows, columns, values = map(np.array, zip(*blocks, strict=True))
    down, across = np.indices((6, 6))
    places = (6 * rows[:, None, None] + down).ravel(), (6 * columns[:, None, None] + across).ravel()
    matrix = coo_array((values.ravel(), places), (len(pulls),) * 2) + diags_array(np.resize(_PRIOR, len(pulls)))
    twists: Array = spsolve(matrix.tocsc(), pulls).reshape(-1, 6)
    return twists


def _corrected(drive: Drive, times_s: Array, twists: Array) -> Trajectory:
    """Each pose takes the correction of its nearest keyframe, so that a frame stays rigid."""
    keyframes = {each.frame: each.time_s for stream in drive.streams for each in stream.records}
    at_s = np.sort(list(keyframes.values()))
    motions = np.array([motion_of(each) for each in np.array([np.interp(at_s, times_s, each) for each in twists.T]).T])
    nearest = np.searchsorted((at_s[1:] + at_s[:-1]) / 2, drive.ego.times_s)
    return Trajectory(drive.ego.times_s, drive.ego.poses @ motions[nearest])
