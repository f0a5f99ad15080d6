"""Splits a panorama into pinhole faces round the horizon, which form a rig."""

import math
from functools import lru_cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.capture.options import CaptureOptions
from scenewright.core.capture.panoramas import Latitudes
from scenewright.core.errors import InputError
from scenewright.core.scene.photo import RigSlot

_MAX_FACE_PX = 4096
# A face's middle keeps this share of the panorama's detail. Its edges are stretched, and keep all of it.
_DETAIL = 0.85
_MIN_HEIGHT_DEG = 10


class Splitter:
    """Face 0 looks at the middle of the panorama, and the others follow to the right."""

    def __init__(self, width: int, height: int, latitudes: Latitudes, options: CaptureOptions) -> None:
        top, bottom = min(options.above_deg, latitudes[0]), max(-options.below_deg, latitudes[1])
        if top - bottom < _MIN_HEIGHT_DEG:
            raise InputError("the panorama shows next to nothing between the angles above and below that were chosen")
        half_width, half_height = (math.tan(math.radians(angle / 2)) for angle in (options.fov_deg, top - bottom))
        focal_px = min(_DETAIL * width / math.tau, _MAX_FACE_PX / 2 / max(half_width, half_height))
        self.size = 2 * max(16, round(focal_px * half_width)), 2 * max(16, round(focal_px * half_height))
        self._focal_px = self.size[0] / 2 / half_width
        self._panorama_size = min(width, round(math.tau * self._focal_px / _DETAIL) + 8), height
        if self._panorama_size[0] < width:
            self._panorama_size = self._panorama_size[0], round(height * self._panorama_size[0] / width)
        angles = [(360 * face / options.faces, (top + bottom) / 2) for face in range(options.faces)]
        self._panorama_from_face = Rotation.from_euler("YX", angles, degrees=True)
        self._rig = f"360 {options.faces}x{self.size[0]}x{self.size[1]} {options.fov_deg:g} {top:g} {bottom:g}"
        self._maps = [self._map(rotation, latitudes) for rotation in self._panorama_from_face.as_matrix()]

    def split(self, pixels: Array, frame: str) -> list[tuple[RigSlot, Array]]:
        if pixels.shape[1::-1] != self._panorama_size:
            pixels = cv2.resize(pixels, self._panorama_size, interpolation=cv2.INTER_AREA)
        face_from_rig = (self._panorama_from_face.inv() * self._panorama_from_face[0]).as_quat(canonical=True)
        digits = len(str(len(self._maps) - 1))
        return [
            (
                RigSlot(self._rig, f"face{face:0{digits}}", frame, (x, y, z, w), (0.0, 0.0, 0.0), self._focal_px),
                cv2.remap(pixels, *self._maps[face], cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP),
            )
            for face, (x, y, z, w) in enumerate(face_from_rig.round(15).tolist())
        ]

    def _map(self, panorama_from_face: Array, latitudes: Latitudes) -> tuple[Array, Array]:
        across, down = (((np.arange(side) + 0.5 - side / 2) / self._focal_px).astype(np.float32) for side in self.size)
        x, y, z = (a * across + b * down[:, None] + c for a, b, c in panorama_from_face.tolist())
        (width, height), (top, bottom) = self._panorama_size, latitudes
        columns = (np.arctan2(x, z) / math.tau + 0.5) * width - 0.5
        rows = (top + np.degrees(np.arctan2(y, np.hypot(x, z)))) / (top - bottom) * height - 0.5
        return columns, rows.clip(1, height - 2)


splitter_for = lru_cache(maxsize=2)(Splitter)
