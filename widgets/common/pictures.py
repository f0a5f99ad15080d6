"""Photos as Qt images, and thumbnails that load as they scroll into view."""

from collections import OrderedDict
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPixmap

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.scene.photo import Photo
from scenewright.widgets.common.background import Background

_KEPT_BYTES = 100e6
_QUEUED, _AT_ONCE = 200, 4


def to_qimage(pixels: Array) -> QImage:
    """A copy of RGB or RGBA bytes."""
    pixels = np.ascontiguousarray(pixels)
    kind = QImage.Format.Format_RGBA8888 if pixels.shape[2] == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind).copy()


def read_qimage(path: Path, photo: Photo, longest_px: int) -> QImage:
    """Upright and no larger than asked. Call it off the UI thread."""
    from scenewright.core.formats.images import read_image

    scale = min(1.0, longest_px / max(photo.width, photo.height))
    size = max(1, round(photo.width * scale)), max(1, round(photo.height * scale))
    return to_qimage(read_image(path, photo.orientation, size))


class Thumbnails(QObject):
    loaded = Signal()

    def __init__(self, parent: QObject, longest_px: int = 192) -> None:
        super().__init__(parent)
        self._longest_px, self._background = longest_px, Background(self)
        self._kept: OrderedDict[str, QPixmap] = OrderedDict()
        self._wanted: OrderedDict[str, tuple[Path, Photo]] = OrderedDict()

    def get(self, path: Path, photo: Photo) -> QPixmap | None:
        """None until `loaded` has fired for it, and a null pixmap if the photo cannot be read."""
        if photo.digest in self._kept:
            self._kept.move_to_end(photo.digest)
            return self._kept[photo.digest]
        self._wanted[photo.digest] = path, photo
        self._wanted.move_to_end(photo.digest)
        if len(self._wanted) > _QUEUED:
            self._wanted.popitem(last=False)
        self._load_newest()
        return None

    def _load_newest(self) -> None:
        if self._wanted and not self._background.busy:
            batch = list(self._wanted.values())[-_AT_ONCE:]
            self._background.request(
                lambda: {photo.digest: self._read(path, photo) for path, photo in batch}, self._keep
            )

    def _read(self, path: Path, photo: Photo) -> QImage:
        try:
            return read_qimage(path, photo, self._longest_px)
        except InputError:
            return QImage()

    def _keep(self, images: dict[str, QImage]) -> None:
        for digest, image in images.items():
            self._kept[digest] = QPixmap.fromImage(image)
            self._wanted.pop(digest, None)
        while len(self._kept) > _KEPT_BYTES / (4 * self._longest_px**2):
            self._kept.popitem(last=False)
        self.loaded.emit()
        self._load_newest()
