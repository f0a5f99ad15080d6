"""What each camera shows at one moment, side by side."""

import math
from collections.abc import Sequence

from PySide6.QtGui import QImage, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from scenewright.core.dynamic.clips import Clip
from scenewright.core.project.project import Project
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import column, label
from scenewright.widgets.common.picture_view import PictureView
from scenewright.widgets.common.pictures import read_qimage

_PICTURE_PX = 1280
_CAPTION_PX = 24


class FrameRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tiles: list[tuple[QWidget, PictureView, QLabel]] = []
        self._grid, self._reader, self._aspect = QGridLayout(self), Background(self, every_result=True), 1.0
        self._grid.setContentsMargins(8, 8, 8, 0)
        self._reader.failed.connect(self._show_words)

    def show_moment(self, project: Project, clips: Sequence[Clip], time_s: float) -> None:
        if len(clips) != len(self.tiles):
            self._make_tiles(clips)
        frames = [clip.frame_at(time_s) for clip in clips]
        photos = [None if at is None else clip.frames[at] for clip, at in zip(clips, frames, strict=True)]

        def show(pictures: list[QImage | None]) -> None:
            for (_, loupe, caption), clip, at, picture in zip(self.tiles, clips, frames, pictures, strict=False):
                if at is None or picture is None:
                    caption.setText(clip.name)
                    loupe.show_words("Not filming at this time")
                else:
                    caption.setText(
                        f"{clip.name}  ·  frame {at + 1:,} of {len(clip.frames):,}  ·  {clip.times_s[at]:.3f} s"
                    )
                    loupe.show_picture(picture)

        self._reader.request(
            lambda: [read_qimage(project.path_of(each), each, _PICTURE_PX) if each else None for each in photos], show
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show_words(self, words: str) -> None:
        for _, loupe, _ in self.tiles:
            loupe.show_words(words)

    def _make_tiles(self, clips: Sequence[Clip]) -> None:
        for tile, _, _ in self.tiles:
            self._grid.removeWidget(tile)
            tile.deleteLater()
        self.tiles = [(QWidget(), PictureView(), label(role="muted")) for _ in clips]
        for tile, loupe, caption in self.tiles:
            loupe.setToolTip("Scroll to zoom in")
            caption.setMinimumWidth(1)
            tile.setLayout(layout := column(caption, loupe))
            layout.setSpacing(2)
            layout.setStretchFactor(loupe, 1)
        self._aspect = clips[0].frames[0].width / clips[0].frames[0].height
        self._arrange()

    def _arrange(self) -> None:
        """In as many columns as make the pictures largest."""

        def width(columns: int) -> float:
            return min(
                self.width() / columns, (self.height() / math.ceil(count / columns) - _CAPTION_PX) * self._aspect
            )

        count = len(self.tiles)
        columns = max(range(1, count + 1), key=width, default=1)
        for at, (tile, _, _) in enumerate(self.tiles):
            self._grid.addWidget(tile, *divmod(at, columns))
        for at in range(self._grid.columnCount()):
            self._grid.setColumnStretch(at, int(at < columns))
