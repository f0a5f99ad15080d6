"""Whether two posed cameras can triangulate anything."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.resection import rays_of
from scenewright.core.scene.camera import View

MIN_PARALLAX_DEG = 2.0
_MIN_MATCHES = 12
_GRID = np.mgrid[:9, :9].reshape(2, -1).T / 8
_DEPTHS = np.geomspace(0.1, 1000, 40)  # in baselines


def share_a_view(first: View, second: View) -> bool:
    """Whether any place is in both pictures, were nothing in the way."""
    pixels = np.repeat(_GRID * (first.camera.width, first.camera.height), len(_DEPTHS), axis=0)
    depths = np.tile(_DEPTHS, len(_GRID)) * (np.linalg.norm(first.centre - second.centre) or 1)
    return bool(second.contains(*second.project(first.unproject(pixels, depths))).any())


def parallax_deg(views: tuple[View, View], pictures: list[Array], masks: list[Array]) -> float | None:
    """The usual angle between two cameras' rays to what the masks mark. None if it looks too unlike to be matched."""
    orb, found = cv2.ORB.create(1000, edgeThreshold=15, patchSize=15, fastThreshold=8), []
    for view, picture, mask in zip(views, pictures, masks, strict=True):
        keypoints, descriptors = orb.detectAndCompute(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), mask.astype(np.uint8))
        if len(keypoints) < _MIN_MATCHES:
            return None
        pixels = (np.array([each.pt for each in keypoints]) + 0.5) * view.camera.width / picture.shape[1]
        found.append((rays_of(view.camera, pixels) @ view.rotation, descriptors))
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(found[0][1], found[1][1], 2)
    pairs = np.array(
        [(best.queryIdx, best.trainIdx) for best, next_ in nearest if best.distance < 0.7 * next_.distance]
    )
    if len(pairs) < _MIN_MATCHES:
        return None
    cosines = (found[0][0][pairs[:, 0]] * found[1][0][pairs[:, 1]]).sum(axis=1)
    return float(np.degrees(np.arccos(min(1.0, np.median(cosines)))))
