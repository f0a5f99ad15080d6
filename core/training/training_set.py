"""What the trainer learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import Camera, View


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Pinhole views with their RGBA photos. Alpha is each pixel's weight. Held-out photos never get here."""

    views: list[View]
    photos: Sequence[Array]

    def photo_for(self, index: int, camera: Camera) -> Array:
        """At that camera's size. A pixel that takes in any with no weight has none."""
        photo, size = self.photos[index], (camera.width, camera.height)
        if photo.shape[1::-1] == size:
            return photo
        resized = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        if (unseen := photo[..., 3] == 0).any():
            resized[cv2.resize(unseen * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 0, 3] = 0
        return resized
