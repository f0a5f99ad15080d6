"""What each frame and each cluster says about the map's quality."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHeaderView, QTabWidget, QTreeWidget, QTreeWidgetItem, QWidget

from scenewright.core.arrays import Array
from scenewright.core.survey.records import FrameRecord, SurveyRecord
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import column, label
from scenewright.widgets.common.theme import icon
from scenewright.widgets.common.zooming import points_of
from scenewright.widgets.panels.survey.layers import depth_picture

_FAR_OFF = 0.01  # of an anchor's depth


class _Table(QTreeWidget):
    def __init__(self, *headings: str) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHeaderLabels(headings)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setResizeContentsPrecision(20)

    def fill(self, rows: Sequence[Sequence[str]]) -> list[QTreeWidgetItem]:
        items, scrolled = [QTreeWidgetItem(cells) for cells in rows], self.verticalScrollBar().value()
        for item in items:
            for cell in range(1, self.columnCount()):
                item.setTextAlignment(cell, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.clear()
        self.addTopLevelItems(items)
        self.verticalScrollBar().setValue(scrolled)
        return items


class _DepthView(QWidget):
    def __init__(self) -> None:
        super().__init__(minimumHeight=190, visible=False)
        self.picture: tuple[QImage, Array, Array] = QImage(), np.zeros((0, 2)), np.zeros(0)

    def show_picture(self, picture: tuple[QImage, Array, Array]) -> None:
        self.picture = picture
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        image, places, residuals = self.picture
        size = image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        box = QRectF(QPointF((self.width() - size.width()) / 2, 0), size)
        pixels, far = places * size.toTuple() + (box.left(), 0), np.abs(residuals) > _FAR_OFF
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(box, QColor("#101216"))
            painter.drawImage(box, image)
            painter.setPen(QPen(QColor("#ffffff"), 1.8))
            painter.drawPoints(points_of(pixels[~far]))
            painter.setPen(QPen(QColor("#ff6050"), 1.5))
            painter.drawLines([QLineF(x - 3, y - side, x + 3, y + side) for x, y in pixels[far] for side in (3, -3)])


class Evidence(QTabWidget):
    frame_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(documentMode=True)
        self.frames = _Table("Frame", "Anchors", "Depth", "Residual")
        self.clusters, self.stages = _Table("Frames", "Seam", "Corrected", "Time"), _Table("Stage", "Time", "A frame")
        self.facts, self._depth, self._loader = label(wrap=True), _DepthView(), Background(self)
        explained = "A seam is the median difference in depth on the frames that a cluster shares with the one before."
        pages = {
            "Frames": column(self.frames, self._depth, self.facts),
            "Clusters and time": column(self.clusters, label(explained, "muted", wrap=True), self.stages),
        }
        for title, layout in pages.items():
            (page := QWidget()).setLayout(layout)
            self.addTab(page, title)
        pages["Frames"].setStretch(0, 1)
        self._record, self._results, self._items = SurveyRecord(), Path(), dict[str, QTreeWidgetItem]()
        self.frames.currentItemChanged.connect(lambda item, _: self.frame_chosen.emit(item.text(0)) if item else None)

    def show_record(self, record: SurveyRecord, results: Path) -> None:
        self._record, self._results = record, results
        self.frames.blockSignals(True)
        rows = [
            (frame.name, f"{frame.anchors:,}", f"{frame.coverage:.0%}", self._length(frame.residual_m))
            for frame in record.frames
        ]
        self._items = {item.text(0): item for item in self.frames.fill(rows)}
        self.frames.blockSignals(False)
        warning = icon("alert-outline", "warning")
        for name in record.problems:
            self._items[name].setIcon(0, warning)
        self.clusters.fill(
            [
                (
                    f"{each.cluster.start + 1:,} to {each.cluster.stop:,}",
                    *map(self._length, (each.seam_m, each.corrected_seam_m)),
                    f"{sum(each.seconds.values()):,.1f} s",
                )
                for each in record.clusters
            ]
        )
        seconds = record.seconds | {"all": sum(record.seconds.values())} if record.seconds else {}
        self.stages.fill(
            [(name.capitalize(), f"{s:,.1f} s", f"{s / len(record.frames):.2f} s") for name, s in seconds.items()]
        )

    def show_frame(self, name: str | None) -> None:
        frame = next((frame for frame in self._record.frames if frame.name == name), None)
        self.facts.setText(self._facts(frame) if frame else "Pick a frame, here or on the map." * bool(self._items))
        self._loader.cancel()
        if frame:
            self.frames.setCurrentItem(self._items[frame.name])
        if frame and frame.depth_file:
            path = self._results / frame.depth_file
            self._loader.request(lambda: depth_picture(path), self._depth.show_picture)
        else:
            self._depth.hide()

    def _facts(self, frame: FrameRecord) -> str:
        lines = [problem[0].upper() + problem[1:] + "."] if (problem := self._record.problems.get(frame.name)) else []
        if frame.placed:
            gps = f", {self._length(frame.gps_error_m)} from its GPS" * (frame.gps_error_m is not None)
            lines.append(f"Reprojection error {frame.error_px:.2f} px{gps}.")
        if frame.depth_file:
            lines.append(f"Dots are anchors; crosses miss the depth by over {_FAR_OFF:.0%}.")
        if (fit := frame.fit) and fit.inliers:
            lines.append(
                f"Model: {'1 / depth' if fit.inverse else 'depth'} = {fit.scale:.4g} × prediction {fit.shift:+.4g}, on "
                f"{fit.inliers:,} of {fit.anchors:,} anchors; rank correlation {fit.correlation:.2f}, residual "
                f"{fit.residual:.1%}."
            )
        return "\n".join(lines)

    def _length(self, length: float | None) -> str:
        return "" if length is None else f"{length:.3f} {self._record.unit}"
