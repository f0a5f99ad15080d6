"""Scores on the held-out photos, and the views that score worst."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHeaderView,
    QListWidget,
    QListWidgetItem,
    QTreeWidgetItem,
    QWidget,
)

from scenewright.core.evaluation.results import BUILT_IN_MEASURE, PRETRAINED_MEASURE, Evaluation, Gallery
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.worker import Succeeded
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, flat_list, label, plain_tooltip, row
from scenewright.widgets.panels.present.desk import Desk, Page, file_to_save, keyed

_STRIP_PX = 288


class EvaluatePage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.evaluation: Evaluation | None = None
        self._gallery = Gallery({})
        self._scored: object = None
        self._masks: Path | None = None
        self._saver = Background(self, every_result=True)
        self._saver.failed.connect(self._session.failed)
        self.measure = QComboBox()
        self.measure.addItem("HaarPSI, built in", BUILT_IN_MEASURE)
        self.measure.addItem("DINOv2, downloads 88 MB", PRETRAINED_MEASURE)
        self.masks = button("None", self._choose_masks, "folder-outline")
        self.masks.setToolTip("A folder of masks named like the photos, for scores within them. Cancel for none.")
        self.start = keyed(button("Evaluate", self._start, "play", primary=True), "Ctrl+Return", "Score the splats")
        self.save = button("Save page…", self._choose_file, "file-document-outline")
        self._advice, self.summary = label(role="muted", wrap=True), label(wrap=True)
        self.bands, self.worst = flat_list([""] * 5), QListWidget()
        self.bands.header().setStretchLastSection(False)
        self.bands.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.bands.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.bands.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.worst.setViewMode(QListWidget.ViewMode.IconMode)
        self.worst.setMovement(QListWidget.Movement.Static)
        self.worst.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.worst.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.worst.setSpacing(3)
        self.worst.itemClicked.connect(self._look_through)
        self.worst.itemActivated.connect(self._look_through)
        form, self._results = QFormLayout(), QWidget()
        form.addRow("Perceptual", self.measure)
        form.addRow("Masks", self.masks)
        worst = label("Worst views: render, photo, error", "heading")
        self._results.setLayout(
            column(self.summary, label("By distance from the path", "heading"), self.bands, worst, self.worst)
        )
        layout = column(form, row(self.start, self.save), self._advice, self._results, STRETCH, margin=12)
        layout.setStretchFactor(self._results, 1000)
        self.setLayout(layout)
        self._session.jobs.reported.connect(self._follow)
        desk.document.opened.connect(self._forget)

    def refresh(self) -> None:
        document = self._desk.document
        can_score = bool(document.project and document.scene and document.scene.held_out)
        advice = "" if self.evaluation else "Evaluate renders the photos that training held out, and scores them."
        if not document.project:
            advice = "A splat file has no photos to be scored against. Open its project."
        elif not can_score:
            advice = (
                "No photos were held out. In the Scene workspace, hold some out under the training options, and train."
            )
        elif self.evaluation and self._scored is not document.scene:
            advice = "The splats have changed since these scores."
        self._advice.setText(advice)
        self._advice.setVisible(bool(advice))
        self.start.setEnabled(can_score and not self._session.jobs.running)
        self.save.setEnabled(bool(self.evaluation))
        self._results.setVisible(bool(self.evaluation))

    def save_page(self, out: Path) -> None:
        from scenewright.core.evaluation.page import save_page

        if evaluation := self.evaluation:
            gallery, told = self._gallery, self._session.noticed
            self._saver.request(lambda: save_page(out, evaluation, gallery), lambda _: told.emit(f"Wrote {out}"))

    def _forget(self) -> None:
        self.evaluation = self._scored = None

    def _start(self) -> None:
        job = deferred(
            "evaluate:evaluate", self._desk.document.path, perceptual=self.measure.currentData(), masks=self._masks
        )
        self._session.jobs.start("Evaluating", job)

    def _follow(self, event: object) -> None:
        if isinstance(event, Gallery):
            self._gallery = event
        elif isinstance(event, Succeeded) and isinstance(event.result, Evaluation):
            self.evaluation, self._scored = event.result, self._desk.document.scene
            self._show(event.result)

    def _show(self, evaluation: Evaluation) -> None:
        scores = evaluation.scores
        lines = [f"{scores.psnr:.2f} dB PSNR and {scores.ssim:.3f} SSIM on {len(evaluation.views):,} photos"]
        lines.append(f"Perceptual distance {scores.perceptual:.3f} ({evaluation.measure})")
        self.summary.setText(
            "\n".join([*lines, *([f"In the masks: {evaluation.region}"] if evaluation.region else [])])
        )
        self.bands.clear()
        self.bands.setHeaderLabels([evaluation.unit.removeprefix("scene "), "Views", "PSNR", "SSIM", "Perc."])
        for band in evaluation.by_distance:
            figures = f"{band.scores.psnr:.1f}", f"{band.scores.ssim:.3f}", f"{band.scores.perceptual:.3f}"
            QTreeWidgetItem(self.bands, [band.span.replace(" to ", "–"), str(band.views), *figures])
        lines_px = self.bands.sizeHintForRow(0) * len(evaluation.by_distance)
        self.bands.setFixedHeight(self.bands.header().sizeHint().height() + lines_px + 4)
        self.worst.clear()
        self.worst.setIconSize(QSize(_STRIP_PX, _STRIP_PX))
        for view in evaluation.views:
            if pictures := self._gallery.pictures.get(view.name):
                caption = f"{view.name} · {view.scores.psnr:.1f} dB"
                caption = self.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideLeft, _STRIP_PX - 8)
                item = QListWidgetItem(QIcon(_strip(pictures)), caption, self.worst)
                item.setToolTip(plain_tooltip(view.name))
                item.setData(Qt.ItemDataRole.UserRole, view.name)

    def _look_through(self, item: QListWidgetItem) -> None:
        self._session.selection.select_photo(item.data(Qt.ItemDataRole.UserRole))

    def _choose_masks(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Masks for region scores")
        self._masks = Path(folder) if folder else None
        self.masks.setText(self._masks.name[:24].replace("&", "&&") if self._masks else "None")

    def _choose_file(self) -> None:
        if out := file_to_save(self, self._desk.document.path, "Save", "evaluation.html", "Page (*.html)"):
            self.save_page(out)


def _strip(pictures: tuple[bytes, ...]) -> QPixmap:
    images = [QImage.fromData(picture) for picture in pictures]
    strip = QPixmap(len(images) * images[0].width(), images[0].height())
    with QPainter(strip) as painter:
        for place, image in enumerate(images):
            painter.drawImage(place * image.width(), 0, image)
    return strip
