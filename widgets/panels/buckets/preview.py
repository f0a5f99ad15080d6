"""One photo, as large as there is room for."""

from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from scenewright.core.scene.photo import Photo
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, column, label, row
from scenewright.widgets.common.pictures import read_qimage
from scenewright.widgets.common.theme import colour

_LONGEST_PX = 2000


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__(minimumHeight=140)
        self._reader = Background(self)
        self._reader.failed.connect(self.show_words)
        self.caption = label(role="hud")
        self.caption.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.caption.setMinimumWidth(1)
        self.setLayout(column(STRETCH, row(self.caption, STRETCH), margin=8))
        self.clear()

    def clear(self) -> None:
        self._reader.cancel()
        self._photo: Photo | None = None
        self.caption.hide()
        self.show_words("")

    def show_words(self, words: str) -> None:
        self.picture, self.words = QPixmap(), words
        self.update()

    def show_photo(self, path: Path, photo: Photo, thumbnail: QPixmap | None, caption: str) -> None:
        """The thumbnail stands in until the photo has been read."""
        self.caption.setText(caption)
        self.caption.show()
        if photo != self._photo:
            self._photo, self.picture, self.words = photo, thumbnail or QPixmap(), ""
            self._reader.request(lambda: read_qimage(path, photo, _LONGEST_PX), self._take)
            self.update()

    def _take(self, image: QImage) -> None:
        self.picture = QPixmap.fromImage(image)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("base"))
            painter.setPen(colour("muted"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.words)
            area = QRect(
                self.rect().topLeft(), self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            area.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(area, self.picture)
