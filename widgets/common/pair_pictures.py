"""Two photos with their matches, and the geometry that links them. Loading runs off the UI thread."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PySide6.QtGui import QImage, QTransform

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError, describe
from scenewright.core.project.review_files import read_pair
from scenewright.core.scene.matches import Pair
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.review import Curation
from scenewright.widgets.common.pictures import read_qimage

_LONGEST_PX = 3072
_GUIDES = 6


@dataclass(frozen=True, eq=False)
class PairPictures:
    photos: list[Photo]
    images: list[QImage | str]
    """Or why one could not be read."""
    pixels: Array
    """(2, M, 2): each match in the first photo and in the second."""
    is_inlier: Array
    fundamental: Array

    @cached_property
    def warp(self) -> QTransform | None:
        """Lays the second photo over the first, by the plane that most inliers lie on."""
        first, second = self.pixels[:, self.is_inlier]
        reach_px = 0.004 * np.hypot(self.photos[0].width, self.photos[0].height)
        homography = cv2.findHomography(second, first, cv2.USAC_MAGSAC, reach_px)[0] if len(first) >= 4 else None
        if homography is None:
            return None
        return QTransform(*(homography / (homography[2] @ [*second.mean(axis=0), 1])).T.ravel().tolist())

    def counterpart(self, side: int, place: Array, ties: Array) -> Array:
        """Roughly where a place in one photo is in the other, going by the inliers and tie points nearest it."""
        known = np.concatenate([self.pixels[:, self.is_inlier], ties], axis=1)
        here, there = (np.array([self.photos[each].width, self.photos[each].height]) for each in (side, 1 - side))
        found: Array = place * there / here
        if known.shape[1]:
            weights = 1 / (np.square((known[side] - place) / here).sum(axis=1) + 1e-4) ** _GUIDES
            found += np.average(known[1 - side] - known[side] * there / here, axis=0, weights=weights)
        return found

    def epipolar_line(self, side: int, place: Array) -> Array:
        """Two points, far apart, of the line in the other photo on which a place's match must lie."""
        line = (self.fundamental.T if side else self.fundamental) @ [*place, 1]
        line /= max(np.hypot(*line[:2]), 1e-30)
        reach = self.photos[1 - side].width + self.photos[1 - side].height
        ends: Array = -line[2] * line[:2] + np.outer([-reach, reach], [-line[1], line[0]])
        return ends

    def miss_px(self, match: int) -> float:
        """How far the match lies from its epipolar line in the second photo."""
        line = self.fundamental @ [*self.pixels[0, match], 1]
        return float(abs(line @ [*self.pixels[1, match], 1]) / max(np.hypot(*line[:2]), 1e-30))


def load_pair(curation: Curation, pair: Pair, row: int) -> PairPictures:
    """`row` is -1 for two photos that were never matched."""
    photos = [curation.project.photos[photo] for photo in pair]
    images = [_image(curation, photo) for photo in photos]
    if row < 0 or not curation.folder:
        return PairPictures(photos, images, np.zeros((2, 0, 2)), np.zeros(0, bool), np.zeros((3, 3)))
    first, second, matches = read_pair(curation.folder, row)
    pixels = np.array([first.pixels[matches.indices[:, 0]], second.pixels[matches.indices[:, 1]]], float)
    if curation.pairs[row, 0] != pair[0]:
        return PairPictures(photos, images, pixels[::-1], matches.is_inlier, matches.fundamental.T)
    return PairPictures(photos, images, pixels, matches.is_inlier, matches.fundamental)


def _image(curation: Curation, photo: Photo) -> QImage | str:
    try:
        image = read_qimage(curation.project.path_of(photo), photo, _LONGEST_PX)
    except (InputError, OSError) as error:
        return describe(error)
    return image.convertToFormat(QImage.Format.Format_RGB32)
