"""What moves through a drive: from labelled boxes, or else followed from scan to scan. Parked things are not listed."""

import numpy as np
from scipy.spatial import KDTree

from scenewright.core.arrays import Array
from scenewright.core.drives.free_space import LOWEST_M, clusters_of, standing, suspects
from scenewright.core.drives.scans import Scan
from scenewright.core.geometry.terrain import cell_keys, local_planes
from scenewright.core.geometry.trajectory import Trajectory, applied, rigid, turns_about_z
from scenewright.core.scene.drive import Drive, Mover

_MIN_TRAVEL_M, _MIN_M_PER_S, _MAX_M_PER_S = 1.0, 0.8, 40.0
_MIN_SIGHTINGS, _MIN_POINTS, _MAX_POINTS, _TRIED_POINTS = 3, 15, 600, 100
_MIN_APART_S, _LOST_AFTER_S = 0.03, 0.45
_REMEMBERED = 3  # sightings
_GATES_M = (0.8, 0.5, 0.35, 0.25, 0.25)
_SLIDES_M = np.mgrid[-2.5:2.6:0.25, -2.5:2.6:0.25, :1].reshape(3, -1).T
_STIFFNESS = 6.0  # the prediction counts as this many points, which decides along a vehicle's flat side
_MIN_OVERLAP, _ROUGH = 0.4, 0.6
_SMOOTH_S, _SMOOTH_HEADING_S = 0.2, 0.6
_LANE_M, _GAP_SHARE = 0.15, 0.002
_MAX_SIZE_M = (20.0, 4.0, 4.6)


def labelled_movers(drive: Drive, span_s: tuple[float, float] = (-np.inf, np.inf)) -> list[Mover]:
    """Labels and poses jitter, so a box must get somewhere to count."""
    assert drive.boxes
    boxes, movers = drive.boxes, []
    wanted = np.flatnonzero(
        (boxes.times_s >= span_s[0]) & (boxes.times_s <= span_s[1]) & drive.ego.covers(boxes.times_s)
    )
    for track in np.unique(boxes.tracks[wanted]):
        rows = wanted[boxes.tracks[wanted] == track]
        times_s, first = np.unique(boxes.times_s[rows], return_index=True)
        poses = drive.ego.at(times_s) @ boxes.ego_from_box[rows[first]]
        if len(times_s) > 1 and _travels(times_s, poses[:, :3, 3]):
            movers.append(Mover(Trajectory(times_s, poses), np.median(boxes.sizes[rows], axis=0)))
    return movers


def tracked_movers(scans: list[Scan]) -> list[Mover]:
    """`scans` are in order of time."""
    found: dict[Scan, list[Scan]] = {}
    for lidar in dict.fromkeys(scan.lidar for scan in scans):
        own = [scan for scan in scans if scan.lidar == lidar]
        found |= zip(own, suspects(own), strict=True)
    clusters = [(index, cluster) for index, scan in enumerate(scans) for cluster in found[scan]]
    movers: list[Mover] = []
    for index, cluster in sorted(clusters, key=lambda each: -_fullness(each[1])):
        if sum(mover.holds(cluster.points, cluster.time_s, 0.5).mean() for mover in movers) > 0.3:
            continue
        nearby = [other for scan in scans[max(0, index - 4) : index + 5] for other in found[scan]]
        if (velocity := _velocity(cluster, nearby)) is None:
            continue
        before, after = (_followed(cluster, velocity, side) for side in (scans[:index][::-1], scans[index + 1 :]))
        if mover := _mover_of([*before[:0:-1], *after]):
            movers.append(mover)
    return movers


Sighting = tuple[float, Array, Array]
"""A time, how far the thing has moved since it was first noticed, and its points moved back by that."""


class _Shape:
    def __init__(self, points: Array) -> None:
        self.points = points[np.unique(cell_keys(points, 0.08), return_index=True)[1]]
        _, normals, spreads = local_planes(self.points, 16)
        flatness = (1 - spreads[:, :1] / (_ROUGH * spreads[:, 1:2] + 1e-9)).clip(0) ** 0.5  # other normals are noise
        self._tree, self._normals = KDTree(self.points), normals * flatness

    def fitted(self, points: Array, guess: Array) -> tuple[Array, float]:
        """The shift that lays the shape on `points` (point-to-plane ICP), and the share of them that it explains."""
        points, shift = points[:: 1 + len(points) // _MAX_POINTS], guess
        for gate_m in _GATES_M:
            distances, nearest = self._tree.query(points - shift, distance_upper_bound=gate_m)
            near = np.isfinite(distances)
            normals = self._normals[nearest[near]]
            errors = ((points[near] - guess - self.points[nearest[near]]) * normals).sum(axis=1)
            shift = guess + np.linalg.solve(normals.T @ normals + _STIFFNESS * np.eye(3), normals.T @ errors)
        return shift, float(near.mean())

    def slid(self, points: Array, guess: Array) -> Array:
        """The best shift on a grid around a guess. Centroids mislead when a different part of a vehicle shows."""
        shifts = guess + _SLIDES_M
        distances = self._tree.query(
            points[:: 1 + len(points) // _TRIED_POINTS] - shifts[:, None], distance_upper_bound=_GATES_M[-1]
        )[0]
        best: Array = shifts[distances.clip(0, _GATES_M[-1]).mean(axis=1).argmin()]
        return best

    def touches(self, points: Array) -> Array:
        near: Array = np.isfinite(self._tree.query(points, distance_upper_bound=_GATES_M[1])[0])
        return near


def _at_one_time(scan: Scan, velocity: Array) -> Array:
    points: Array = scan.points - scan.delays_s[:, None] * velocity
    return points


def _fullness(cluster: Scan) -> float:
    """Highest for a close view of two sides, which is the best shape to follow."""
    return float(len(cluster.points) * np.linalg.eigvalsh(np.cov(cluster.points[:, :2].T))[0])


def _velocity(cluster: Scan, others: list[Scan]) -> Array | None:
    """From the suspect in a nearby scan that it explains best."""
    shape, best, best_score = _Shape(cluster.points), None, 0.0
    for other in others:
        apart_s = other.time_s - cluster.time_s
        guess = (other.points.mean(axis=0) - cluster.points.mean(axis=0)) * (1, 1, 0)
        if _MIN_APART_S < abs(apart_s) < _LOST_AFTER_S and np.linalg.norm(guess) < _MAX_M_PER_S * abs(apart_s):
            shift, overlap = shape.fitted(other.points, shape.slid(other.points, guess))
            score = overlap**2 * _fullness(other) ** 0.25
            if overlap > _MIN_OVERLAP and score > best_score:
                best, best_score = shift / apart_s, score
    return best


def _followed(cluster: Scan, velocity: Array, scans: list[Scan]) -> list[Sighting]:
    """The cluster's own sighting, then those in `scans`, which lead away from it in time."""
    sightings: list[Sighting] = [(cluster.time_s, np.zeros(3), _at_one_time(cluster, velocity))]
    for scan in scans:
        last_s, last_shift, _ = sightings[-1]
        if abs(scan.time_s - last_s) > _LOST_AFTER_S:
            break
        shape = _Shape(np.concatenate([each[2] for each in (sightings[0], *sightings[1:][-_REMEMBERED:])]))
        guess, points = last_shift + velocity * (scan.time_s - last_s), _at_one_time(standing(scan), velocity)
        labels = clusters_of(points)
        mostly = np.bincount(labels, shape.touches(points - guess)) > _MIN_OVERLAP * np.bincount(labels)
        if len(points := points[mostly[labels]]) < _MIN_POINTS or abs(scan.time_s - last_s) < _MIN_APART_S:
            continue
        shift, overlap = shape.fitted(points, guess)
        if overlap > _MIN_OVERLAP:
            sightings.append((scan.time_s, shift, points - shift))
            earlier_s, earlier_shift, _ = sightings[-_REMEMBERED:][0]
            velocity = (shift - earlier_shift) / (scan.time_s - earlier_s)
    return sightings


def _mover_of(sightings: list[Sighting]) -> Mover | None:
    times_s, shifts = np.array([each[0] for each in sightings]), np.array([each[1] for each in sightings])
    if len(sightings) < _MIN_SIGHTINGS or not _travels(times_s, shifts):
        return None
    velocities = _local_lines(times_s, shifts, _SMOOTH_HEADING_S)[1]
    speeds = np.linalg.norm(velocities[:, :2], axis=1)
    fast = speeds >= min(2 * _MIN_M_PER_S, speeds.max())
    headings = np.interp(times_s, times_s[fast], np.unwrap(np.arctan2(velocities[fast, 1], velocities[fast, 0])))
    middle = np.concatenate([each[2] for each in sightings]).mean(axis=0)
    poses = rigid(turns_about_z(headings), middle + _local_lines(times_s, shifts, _SMOOTH_S)[0])
    body = [applied(np.linalg.inv(pose), own + shift) for pose, (_, shift, own) in zip(poses, sightings, strict=True)]
    low, high = np.quantile(_one_abreast(np.concatenate(body)), [0.002, 0.998], axis=0)
    low[2] -= LOWEST_M
    if (high - low > _MAX_SIZE_M).any():
        return None
    return Mover(Trajectory(times_s, poses @ rigid(np.eye(3), (low + high) / 2)), high - low)


def _one_abreast(points: Array) -> Array:
    """Without a parked car that it brushed past. Seen from the front, a gap lies between them."""
    lanes = ((points[:, 1] - points[:, 1].min()) / _LANE_M).astype(int)
    counts = np.bincount(lanes)
    runs = np.cumsum(counts <= _GAP_SHARE * len(points))
    kept: Array = points[runs[lanes] == np.bincount(runs, counts).argmax()]
    return kept


def _travels(times_s: Array, places: Array) -> bool:
    """Whether it gets anywhere, and at some time is faster than drift in the poses."""
    places, velocities = _local_lines(times_s, places, _SMOOTH_HEADING_S)
    far = np.linalg.norm(np.ptp(places[:, :2], axis=0)) > _MIN_TRAVEL_M
    return bool(far and np.linalg.norm(velocities[:, :2], axis=1).max() > _MIN_M_PER_S)


def _local_lines(times_s: Array, values: Array, width_s: float) -> tuple[Array, Array]:
    """Smoothed values and their rates of change."""
    lines = []
    for time_s in times_s:
        weights = np.exp(-np.square((times_s - time_s) / width_s) / 4) + 1e-6
        lines.append(np.polyfit(times_s - time_s, values, 1, w=weights))
    return np.array(lines)[:, 1], np.array(lines)[:, 0]
