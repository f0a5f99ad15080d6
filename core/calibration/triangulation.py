"""Points from the rays of matched keypoints, numbered as in a `MatchTable`."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.calibration.match_table import MatchTable
from scenewright.core.geometry.poses import unit
from scenewright.core.kernels.jit import inlined, kernel

MIN_PARALLAX_RAD = math.radians(1.5)
_STARTS = 3
_ROBUST_SHARE = 0.3  # of the tolerance: the error at which a ray counts half

_Point = tuple[float, float, float]
_Sums = tuple[float, float, float, float, float, float, float, float, float]
"""The normal equations of the point nearest to some rays: xx, xy, xz, yy, yz, zz, then the right-hand side."""


class Rays(NamedTuple):
    directions: Array
    """For each keypoint, a unit vector in the model's frame; zero if its photo has no pose."""
    photo_of: Array
    centres: Array
    tolerance_rad: Array
    """For each photo."""


class Points(NamedTuple):
    positions: Array
    starts: Array
    keypoints: Array
    """Point n is seen at `keypoints[starts[n] : starts[n + 1]]`."""


def rays_of(table: MatchTable, images: Mapping[int, Any], tolerances_px: Mapping[int, float]) -> Rays:
    """`images` are COLMAP's, by place in the photo list."""
    count = len(table.graph.keypoints)
    rays = Rays(np.zeros((len(table.photo_of), 3)), table.photo_of, np.zeros((count, 3)), np.zeros(count))
    for photo, image in images.items():
        flat = np.nan_to_num(image.camera.cam_from_img(table.graph.keypoints[photo].pixels.astype(float)))
        in_cam = unit(np.column_stack([flat, np.ones(len(flat))]))
        rays.directions[table.keypoints_of(photo)] = in_cam @ image.cam_from_world().rotation.matrix()
        rays.centres[photo] = image.projection_center()
        rays.tolerance_rad[photo] = image.camera.cam_from_img_threshold(tolerances_px[photo])
    return rays


def track_points(rays: Rays, tracks: Array) -> Array:
    """For each keypoint, the point nearest to all the rays of its track; NaN if they are parallel or it misses it."""
    sizes = np.bincount(tracks, minlength=len(tracks))
    rows = np.cumsum(sizes > 1) * (sizes > 1)
    points = np.full((len(tracks), 3), np.nan)
    _track_points(rays, rows[tracks], sizes[tracks], np.zeros((rows.max(initial=0) + 1, 9)), points)
    return points


def triangulate(rays: Rays, ends: Array) -> Points:
    """Each point gathers, match by match, the keypoints that see it. So a false match merges no two tracks."""
    count = len(rays.photo_of)
    first_partner = np.append(0, np.cumsum(np.bincount(ends.ravel(), minlength=count)))
    partners = np.empty(ends.size, np.int64)
    _list_partners(ends, first_partner[:-1].copy(), partners)
    points = Points(np.empty((count // 2, 3)), np.zeros(count // 2 + 1, np.int64), np.empty(count, np.int64))
    found = _triangulate(
        rays, first_partner, partners, np.zeros(count, bool), np.zeros(len(rays.centres), bool), points
    )
    return Points(points.positions[:found], points.starts[: found + 1], points.keypoints[: points.starts[found]])


@inlined
def _with_ray(sums: _Sums, rays: Rays, keypoint: int, weight: float) -> _Sums:
    x, y, z = rays.directions[keypoint, 0], rays.directions[keypoint, 1], rays.directions[keypoint, 2]
    photo = rays.photo_of[keypoint]
    cx, cy, cz = rays.centres[photo, 0], rays.centres[photo, 1], rays.centres[photo, 2]
    along = x * cx + y * cy + z * cz
    return (
        sums[0] + weight * (1 - x * x),
        sums[1] - weight * x * y,
        sums[2] - weight * x * z,
        sums[3] + weight * (1 - y * y),
        sums[4] - weight * y * z,
        sums[5] + weight * (1 - z * z),
        sums[6] + weight * (cx - x * along),
        sums[7] + weight * (cy - y * along),
        sums[8] + weight * (cz - z * along),
    )


@inlined
def _solved(sums: _Sums) -> tuple[_Point, float]:
    """The point, and the determinant."""
    xx, xy, xz, yy, yz, zz, x, y, z = sums
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    det = xx * a + xy * b + xz * c
    return ((a * x + b * y + c * z) / det, (b * x + d * y + e * z) / det, (c * x + e * y + f * z) / det), det


@inlined
def _miss(rays: Rays, keypoint: int, point: _Point) -> tuple[float, float]:
    """The squares of the angle by which the ray misses the point, in tolerances, and of the tolerance out there."""
    photo = rays.photo_of[keypoint]
    x, y, z = point[0] - rays.centres[photo, 0], point[1] - rays.centres[photo, 1], point[2] - rays.centres[photo, 2]
    along = x * rays.directions[keypoint, 0] + y * rays.directions[keypoint, 1] + z * rays.directions[keypoint, 2]
    distance2, tolerance2 = x * x + y * y + z * z, rays.tolerance_rad[photo] ** 2
    return (2 - 2 * along / math.sqrt(distance2)) / tolerance2, distance2 * tolerance2


_NO_RAYS = (0.0,) * 9


@kernel
def _track_points(rays: Rays, rows: Array, sizes: Array, sums: Array, points: Array) -> None:
    for keypoint, row in enumerate(rows):
        for term, value in enumerate(_with_ray(_NO_RAYS, rays, keypoint, 1 / sizes[keypoint])):
            sums[row, term] += value
    for keypoint, row in enumerate(rows):
        s = sums[row]
        point, determinant = _solved((s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8]))
        if row and determinant > (MIN_PARALLAX_RAD / 2) ** 2 and _miss(rays, keypoint, point)[0] < 1:
            points[keypoint, 0], points[keypoint, 1], points[keypoint, 2] = point


@kernel
def _list_partners(ends: Array, free: Array, partners: Array) -> None:
    for match in range(len(ends)):
        for side in range(2):
            partners[free[ends[match, side]]] = ends[match, 1 - side]
            free[ends[match, side]] += 1


@inlined
def _gather(
    rays: Rays, first_partner: Array, partners: Array, taken: Array, in_track: Array, track: Array, skipped: int
) -> tuple[int, _Point]:
    """Fill `track` from its first keypoint, passing over that many of its partners. Returns its length and point."""
    length, sums, point = 1, _with_ray(_NO_RAYS, rays, track[0], 1.0), (0.0, 0.0, 0.0)
    in_track[rays.photo_of[track[0]]] = True
    done = 0
    while done < length:
        for at in range(first_partner[track[done]] + (skipped if done == 0 else 0), first_partner[track[done] + 1]):
            other = partners[at]
            if not (taken[other] or in_track[rays.photo_of[other]]):
                more = _with_ray(sums, rays, other, 1.0)
                moved = _solved(more)[0]
                if _miss(rays, other, moved)[0] < 1 and _miss(rays, track[0], moved)[0] < 1:
                    track[length], in_track[rays.photo_of[other]] = other, True
                    length, sums, point = length + 1, more, moved
        done += 1
    for at in range(length):
        in_track[rays.photo_of[track[at]]] = False
    return length, point


@inlined
def _has_parallax(rays: Rays, track: Array, length: int) -> bool:
    way = rays.directions
    for first in range(length):
        for second in range(length - 1, first, -1):
            a, b = track[first], track[second]
            if way[a, 0] * way[b, 0] + way[a, 1] * way[b, 1] + way[a, 2] * way[b, 2] < math.cos(MIN_PARALLAX_RAD):
                return True
    return False


@kernel
def _triangulate(rays: Rays, first_partner: Array, partners: Array, taken: Array, in_track: Array, out: Points) -> int:
    found = 0
    for seed in range(len(taken)):
        if taken[seed] or first_partner[seed] == first_partner[seed + 1]:
            continue
        track, longest, best = out.keypoints[out.starts[found] :], 0, 0
        track[0] = seed
        # If the track comes out short, the first partner may have been the false one.
        for attempt in range(_STARTS + 1):
            skipped = best if attempt == _STARTS else attempt
            length, point = _gather(rays, first_partner, partners, taken, in_track, track, skipped)
            if length > longest:
                longest, best = length, skipped
            if length == longest > first_partner[seed + 1] - first_partner[seed]:
                break
        if length < 2:
            continue
        for _ in range(3):
            sums = _NO_RAYS
            for at in range(length):
                miss2, reach2 = _miss(rays, track[at], point)
                sums = _with_ray(sums, rays, track[at], 1 / (reach2 * (_ROBUST_SHARE**2 + miss2)))
            point = _solved(sums)[0]
        kept = 0
        for at in range(length):
            if _miss(rays, track[at], point)[0] < 1:
                track[kept], taken[track[at]] = track[at], True
                kept += 1
        if _has_parallax(rays, track, kept):
            out.positions[found, 0], out.positions[found, 1], out.positions[found, 2] = point
            out.starts[found + 1] = out.starts[found] + kept
            found += 1
    return found
