"""How far the view has moved since a chosen frame, by following corners in thumbnails."""

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.capture.quality import white_of

_VIEW_PX, _PANORAMA_VIEW_PX = 192, 128
_CORNERS, _MIN_CORNERS = 48, 8
_MOVED_SHARE = 0.7  # the near part of a scene counts, but not one passer-by
_MAX_RESIDUAL = 20  # grey levels
_LEVELS_PER_VIEW = 100
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


class ViewTracker:
    """Movement is a share of the picture's longer side, or in a panorama of a quarter turn."""

    def __init__(self, panorama: bool) -> None:
        self._panorama, self._view_px = panorama, _PANORAMA_VIEW_PX if panorama else _VIEW_PX
        self._first = self._last = np.zeros((0, 0), np.uint8)
        self._from: Array = np.zeros((0, 2), np.float32)
        self._now = self._from
        self._corners = 0

    def moved(self, luma: Array) -> float:
        """Since `restart`. It is not summed along the way, so a shaking hand adds nothing."""
        before, self._last = self._last, self._thumbnail(luma)
        if before.shape != self._last.shape:
            return np.inf
        if len(self._now):
            now, found, residual = cv2.calcOpticalFlowPyrLK(
                before, self._last, self._now, self._now.copy(), winSize=(8, 8), maxLevel=3, criteria=_STOP
            )
            followed = (found.ravel() > 0) & (residual.ravel() < _MAX_RESIDUAL)
            self._from, self._now = self._from[followed], now[followed]
        if len(self._now) < max(_MIN_CORNERS, self._corners / 2):  # a bare wall, or a cut
            return float(cv2.mean(cv2.absdiff(self._first, self._last))[0]) / _LEVELS_PER_VIEW
        distances = np.sort(np.hypot(*(self._now - self._from).T))
        return float(distances[int(_MOVED_SHARE * len(distances))]) / self._view_px

    def restart(self) -> None:
        """Measure from the frame that `moved` saw last."""
        corners = cv2.goodFeaturesToTrack(self._last, _CORNERS, 0.01, self._view_px / 16)
        self._from = self._now = np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        self._first, self._corners = self._last, len(self._now)

    def _thumbnail(self, luma: Array) -> Array:
        if self._panorama:  # the sky and the operator move with the camera
            luma = luma[len(luma) // 4 : -len(luma) // 4]
        scale = self._view_px * (4 if self._panorama else 1) / max(luma.shape)
        width, height = (max(8, round(side * scale)) for side in luma.shape[::-1])
        # Averaging a grid of samples reads a fraction of the frame, and aliases little.
        samples = cv2.resize(luma, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
        small = cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA)
        return cv2.convertScaleAbs(cv2.blur(small, (3, 3)), alpha=255 / white_of(luma))
