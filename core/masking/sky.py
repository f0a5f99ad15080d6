"""Where a posed photo shows sky, quickly enough to ask of every photo before training."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.masking.regions import sky_coloured, sky_seeds
from scenewright.core.masking.shapes import grown, parts_touching, resized, shrunk, texture
from scenewright.core.rendering.sky import view_rays
from scenewright.core.scene.camera import View
from scenewright.core.scene.sky import SkyEvidence

_PIXELS = 30_000  # what counts as smooth depends on the size
_HORIZON_SLACK = 0.05
_CLOUD_LEVEL, _SOFT_LEVELS = 210, 5.0
_MIN_POINTS, _MIN_POINTS_SHARE = 6, 0.15
_BLUE_LEVELS, _MIN_BLUE_SHARE = 25, 0.01


def sky_evidence(rgba: Array, view: View, up: Array, points: Array, masked: Array | None = None) -> SkyEvidence:
    """By the photo's sky mask if it has one, else by colour. `view` is a pinhole's, and `points` are the scene's."""
    camera = view.camera.scaled(np.sqrt(_PIXELS / (view.camera.width * view.camera.height)))
    view, size = View(camera, view.cam_from_world), (camera.width, camera.height)
    step = max(1, rgba.shape[1] // (2 * size[0]))
    small = cv2.resize(
        rgba[::step, ::step], size, interpolation=cv2.INTER_AREA if rgba.shape[1] > size[0] else cv2.INTER_LINEAR
    )
    image, unknown = np.ascontiguousarray(small[..., :3]), small[..., 3] < 255
    if masked is None:
        above = view_rays(view, max(size)) @ up > -_HORIZON_SLACK
        coloured = above & (sky_coloured(image) | (image.min(axis=2) > _CLOUD_LEVEL))
        soft = parts_touching(coloured & (texture(image) < _SOFT_LEVELS), sky_seeds(image, ~above, 1))
        sure = _open_sky(image, soft, view, points)
        possible = grown(coloured, 1)
    else:
        share = resized(masked, size)
        sure, possible = shrunk(share > 0.9, 1), grown(share > 0.1, 1)
    sure &= ~unknown
    return SkyEvidence(sure, possible | unknown, image[sure].mean(axis=0) / 255 if sure.any() else None)


def is_blue_sky(evidence: SkyEvidence) -> bool:
    """White proves nothing: a ceiling is white too."""
    if evidence.colour is None or evidence.sure.mean() < _MIN_BLUE_SHARE:
        return False
    return bool(255 * (evidence.colour[2] - evidence.colour[0]) > _BLUE_LEVELS)


def _open_sky(image: Array, candidates: Array, view: View, points: Array) -> Array:
    """A sunlit wall looks like a white sky. So a region must hold few points, and be blue or else the largest."""
    pixels, depths = view.project(points)
    has_point = np.zeros(candidates.shape, bool)
    has_point[tuple(pixels[view.contains(pixels, depths)].astype(int).T[::-1])] = True
    labels = cv2.connectedComponents(candidates.astype(np.uint8))[1]
    areas, counts, blueness = (
        np.bincount(labels.ravel(), each.ravel())
        for each in (candidates, has_point, image[..., 2] - 1.0 * image[..., 0])
    )
    areas[(counts >= _MIN_POINTS) & (counts > _MIN_POINTS_SHARE * has_point.mean() * areas)] = 0
    kept: Array = ((areas > 0) & ((blueness > _BLUE_LEVELS * areas) | (areas == areas.max())))[labels]
    return kept
