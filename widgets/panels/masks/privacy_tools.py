"""The controls for blurring, and for its review."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from scenewright.core.project.privacy import DEFAULT_DETECTOR, Privacy, switching
from scenewright.core.scene.masks import Box, Private, Region
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.controls import STRETCH, button, column, label
from scenewright.widgets.panels.masks.canvas import Canvas
from scenewright.widgets.state.session import Session


class PrivacyTools(QWidget):
    changed = Signal()
    """Whether the original is shown."""

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__()
        self._session, self._document = session, session.document
        self._shown: tuple[Privacy, list[Photo], Photo] | None = None
        self.start = button("Blur faces and plates", self._start, "blur", primary=True)
        self.stop = button("Stop blurring", lambda: self._document.edit("Stop blurring", switching(())))
        self.state, self._warning = label(wrap=True), label(role="warning", wrap=True)
        self.detectors = QLineEdit(placeholderText=DEFAULT_DETECTOR)
        self.detectors.setToolTip("The detector: a hub name or a folder. Put commas between several.")
        self.original = QCheckBox("Show the original (O)")
        self.original.setShortcut("O")
        self.follow = button("Follow the last box drawn", self._follow, "transfer")
        self.follow.setToolTip("Track it through the rest of this photo's sequence")
        self.approve = button("Reviewed, next (R)", self._approve, "check")
        self.approve.setShortcut("R")
        advice = "Drag to blur something that was missed. Click a box to clear it, or to blur it again."
        self.setLayout(
            column(
                *(self.state, self._warning, self.detectors, self.start, label("Review", "heading")),
                *(label(advice, "muted", True), self.original, self.follow, self.approve, STRETCH, self.stop),
                margin=10,
            )
        )
        self.original.toggled.connect(lambda: self.changed.emit())
        canvas.box_drawn.connect(self._draw)
        canvas.region_clicked.connect(self._toggle)

    def refresh(self, privacy: Privacy, photos: list[Photo], photo: Photo) -> None:
        self._shown, idle, is_on = (privacy, photos, photo), not self._session.jobs.running, bool(privacy.detectors)
        waiting, reviewed = sum(map(privacy.is_waiting, photos)), sum(map(privacy.is_reviewed, photos))
        self.state.setText(
            f"Blurring is on. {reviewed:,} of {len(photos):,} photos reviewed; the rest are blurred as found."
            if is_on
            else "Faces and plates are not blurred. Finding them downloads a detector the first time."
        )
        self._warning.setText(f"{waiting:,} not searched yet: they can be neither exported nor trained on.")
        self._warning.setVisible(waiting > 0)
        self.start.setText("Search the rest" if is_on else "Blur faces and plates")
        self.start.setVisible(not is_on or waiting > 0)
        self.start.setEnabled(idle)
        self.detectors.setVisible(not is_on or waiting == len(photos))
        self.stop.setVisible(is_on)
        self.stop.setEnabled(idle)
        self.follow.setEnabled(idle and any(region.what is Private.DRAWN for region in privacy.regions(photo)))
        self.approve.setEnabled(not privacy.is_waiting(photo))

    def _start(self) -> None:
        named = list(filter(None, map(str.strip, self.detectors.text().split(","))))
        self._session.jobs.start("Finding faces and plates", deferred("privacy:blur", self._document.path, named))

    def _draw(self, box: Box) -> None:
        if self._shown:
            privacy, _, photo = self._shown
            self._document.edit("Blur a region", privacy.drawing({photo.id: [box]}))

    def _toggle(self, region: Region) -> None:
        if self._shown:
            privacy, _, photo = self._shown
            self._document.edit("Change a blurred region", privacy.toggling(photo, region))

    def _follow(self) -> None:
        if self._shown:
            privacy, _, photo = self._shown
            box, sizes = privacy.regions(photo)[-1].box, 2 * (photo.width, photo.height)
            box_px = tuple(edge * size for edge, size in zip(box, sizes, strict=True))
            job = deferred("privacy:draw_region", self._document.path, [photo.name], box_px, track=True)
            self._session.jobs.start("Following a region", job)

    def _approve(self) -> None:
        if self._shown:
            privacy, photos, photo = self._shown
            at = photos.index(photo)
            following = next((each for each in photos[at + 1 :] + photos[:at] if not privacy.is_reviewed(each)), photo)
            if self._document.edit("Review blurring", privacy.reviewing([photo])):
                self._session.selection.select_photo(following.name)
