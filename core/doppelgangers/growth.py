"""Places photos along the backbone, pair by pair, where the mapper stopped or strayed from it.

The mapper needs many points that three photos share, and takes them from whichever link offers most. One link is enough
to give a pose up to the length of the step, and a few depths give that length.
"""

from typing import Any

import numpy as np
import pycolmap

from scenewright.core.arrays import Array
from scenewright.core.calibration.seeding import Posed, Seed
from scenewright.core.doppelgangers.backbone import Backbone
from scenewright.core.doppelgangers.links import FIRM_INLIERS, Links
from scenewright.core.doppelgangers.placement import MIN_POINTS, Placement
from scenewright.core.geometry.components import component_labels
from scenewright.core.geometry.poses import unit

_TOLERANCE_PX = 2.0
_MIN_PARALLAX_RAD = np.radians(1.0)
_MAX_SPREAD = 0.05  # among the lengths that single points give a step
_NEAREST_SHARE = 0.2


def intact_photos(backbone: Backbone, placement: Placement) -> set[int]:
    """The most photos whose poses fit the backbone's links between them."""
    holding = [link for link in np.flatnonzero(backbone.is_member).tolist() if placement.fits(link)]
    labels = component_labels(len(placement.model), backbone.links.pairs[holding])
    return set(np.flatnonzero((labels == np.bincount(labels).argmax()) & (placement.model >= 0)).tolist())


def grown(seed: Seed, backbone: Backbone, groups: list[int], in_order: Array) -> tuple[Seed, list[int]]:
    """With every photo that firm links reach and whose camera, by its id in `groups`, the seed knows.

    Also the links, of those `in_order`, for which the length of the step had to be guessed.
    """
    links, placed, waiting = backbone.links, dict(seed), list(seed)
    cameras = {groups[photo]: posed.camera for photo, posed in seed.items()}
    firm, guessed = links.inliers >= np.where(in_order, FIRM_INLIERS / 2, FIRM_INLIERS), []
    for a in waiting:
        for b, link in backbone.neighbours[a]:
            if b in placed or groups[b] not in cameras or not firm[link]:
                continue
            step, own = _unit_step(links, link, a, placed[a].camera, cameras[groups[b]])
            known = _known_ranges(backbone, placed, a)
            ratios = (known / own)[np.isfinite(known / own)]
            if len(ratios) >= MIN_POINTS and np.log(np.divide(*np.quantile(ratios, (0.75, 0.25)))) < _MAX_SPREAD:
                length = float(np.median(ratios))
            elif in_order[link] and min(np.isfinite([own, known]).sum(axis=1)) >= MIN_POINTS:
                length = _guessed_length(links.graph.keypoints[a].pixels, own, known)
                guessed.append(link)
            else:
                continue
            pose = pycolmap.Rigid3d(step.rotation, length * step.translation) * placed[a].cam_from_world
            placed[b] = Posed(cameras[groups[b]], pose)
            waiting.append(b)
    return placed, guessed


def _unit_step(links: Links, link: int, a: int, *cameras: Any) -> tuple[Any, Array]:
    """The other photo's pose from that of `a`, and the range of each of its keypoints: all NaN if there is no pose."""
    keypoints, rays = _rays(links, link, a, *cameras)
    options = pycolmap.RANSACOptions(random_seed=0, min_num_trials=100, max_num_trials=500)
    options.max_error = cameras[0].cam_from_img_threshold(_TOLERANCE_PX)
    found, ranges = (
        pycolmap.estimate_relative_pose(*rays, options),
        np.full(len(links.graph.keypoints[a].pixels), np.nan),
    )
    if not found or found["num_inliers"] < len(keypoints) / 2:
        return None, ranges
    ranges[keypoints] = np.where(found["inlier_mask"], _ranges(rays, found["cam2_from_cam1"]), np.nan)
    return found["cam2_from_cam1"], ranges


def _rays(links: Links, link: int, a: int, *cameras: Any) -> tuple[Array, list[Array]]:
    """The link's keypoints in photo `a`, and its rays in that photo and in the other."""
    turned = slice(None, None, 1 if links.keys[link][0] == a else -1)
    indices = links.graph.matches[links.keys[link]].inliers.T[turned]
    pixels = (links.graph.keypoints[p].pixels[own] for p, own in zip(links.pairs[link, turned], indices, strict=True))
    flats = (camera.cam_from_img(each.astype(float)) for camera, each in zip(cameras, pixels, strict=True))
    return indices[0], [unit(np.column_stack([np.nan_to_num(flat), np.ones(len(flat))])) for flat in flats]


def _ranges(rays: list[Array], second_from_first: Any) -> Array:
    """How far along each first ray the second meets it; NaN where they are parallel or meet behind."""
    normals = np.cross(rays[0] @ second_from_first.rotation.matrix().T, rays[1])
    sines2 = np.sum(normals**2, axis=1)
    ranges = np.sum(np.cross(rays[1], second_from_first.translation) * normals, axis=1) / (sines2 + 1e-12)
    return np.where((ranges > 0) & (sines2 > _MIN_PARALLAX_RAD**2), ranges, np.nan)


def _known_ranges(backbone: Backbone, placed: Seed, a: int) -> Array:
    """For each keypoint of a photo, by its links to those already placed."""
    known = np.full(len(backbone.links.graph.keypoints[a].pixels), np.nan)
    for b, link in backbone.neighbours[a]:
        if b in placed:
            keypoints, rays = _rays(backbone.links, link, a, placed[a].camera, placed[b].camera)
            ranges = _ranges(rays, placed[b].cam_from_world * placed[a].cam_from_world.inverse())
            known[keypoints] = np.fmin(known[keypoints], ranges)
    return known


def _guessed_length(pixels: Array, own: Array, known: Array) -> float:
    """Points that are close in the picture are taken to be at one range."""
    from scipy.spatial import KDTree

    new, old = np.flatnonzero(np.isfinite(own)), np.flatnonzero(np.isfinite(known))
    gaps, nearest = KDTree(pixels[old]).query(pixels[new])
    return float(np.median((known[old[nearest]] / own[new])[gaps <= np.quantile(gaps, _NEAREST_SHARE)]))
