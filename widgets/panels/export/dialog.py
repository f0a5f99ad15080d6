"""One dialog for every export of a project, and for converting an open splat file."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from scenewright.core.formats.splats.suffixes import FRAME_NUMBER, MOVING, SOG_INDEX, TREE, is_for_viewers, suffix_of
from scenewright.core.scene.splat_transform import is_upright
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.controls import STRETCH, button, column, label, row
from scenewright.widgets.panels.export.placement import Placement
from scenewright.widgets.panels.export.targets import CAMERA_TARGETS, SEQUENCE_TARGET, SPLAT_TARGETS, Target
from scenewright.widgets.state.session import Session


class ExportDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session, document = session, session.document
        self._converting = document.project is None and document.scene is not None
        self._targets = [*(SPLAT_TARGETS if document.scene else []), *(CAMERA_TARGETS if document.calibration else [])]
        if moves := session.playback.time_s is not None and document.scene:
            self._targets.insert(len(SPLAT_TARGETS), SEQUENCE_TARGET)
        if document.sequence:
            self._targets = [target for target in self._targets if target.ending != MOVING]
        self._source = document.path or Path()
        self.setWindowTitle("Convert splats" if self._converting else "Export")
        self.setMinimumWidth(600)
        cancel = button("Cancel", self.reject)
        if not self._targets:
            advice = label("There is nothing to export yet. Build the scene, or open a splat file.", "muted")
            self.setLayout(column(advice, row(STRETCH, cancel), margin=16))
            return

        self.kind, self.destination = QComboBox(), QLineEdit()
        self.kind.addItems([target.title for target in self._targets])
        self.upright = QCheckBox("Turn upright for other viewers")
        self.upright.setToolTip("Cameras and splats match each other when both are exported with the same choice.")
        self.metadata = QCheckBox("Keep the photos' metadata, with GPS and serial numbers")
        self._note, self.warning = label(role="muted"), label(role="warning")
        self.confirm = button("Export", self._start, primary=True)
        self._form = QFormLayout()
        self._form.addRow("Format", self.kind)
        self._form.addRow("", self._note)
        self._form.addRow("Save to", row(self.destination, button("Browse…", self._browse)))
        self._form.addRow("", self.upright)
        self._form.addRow("", self.metadata)
        self.placement = Placement(self._form) if self._converting else None
        self.setLayout(column(self._form, STRETCH, row(self.warning, STRETCH, cancel, self.confirm), margin=16))
        self.confirm.setDefault(True)

        if moves and not document.sequence:
            self.kind.setCurrentIndex([target.ending for target in self._targets].index(MOVING))
        self._shown = self._targets[self.kind.currentIndex()]
        self.destination.setText(self._suggestion())
        self.kind.currentIndexChanged.connect(self._show_target)
        self.destination.textChanged.connect(self._check)
        session.jobs.finished.connect(self._check)
        self._show_target()

    def _suggestion(self) -> str:
        source = self._source.parent if self._source.name == SOG_INDEX else self._source
        if not self._converting:
            return f"{source}{self._shown.ending}"
        stem = source.name[: len(source.name) - len(suffix_of(source) or "")]
        return str(source.with_name(f"{stem}-converted{self._shown.ending}"))

    def _show_target(self) -> None:
        document, typed = self._session.document, self.destination.text()
        before, self._shown = self._shown, self._targets[self.kind.currentIndex()]
        self.destination.setText(typed.removesuffix(before.ending) + self._shown.ending)
        self._note.setText(self._shown.note)
        subject = document.scene if self._shown.is_splats else document.model
        self._form.setRowVisible(self.upright, subject is not None and not is_upright(subject.up))
        self.upright.setChecked(self._shown.is_splats and (self._converting or is_for_viewers(self._path())))
        self._form.setRowVisible(self.metadata, self._shown.keyword == "dataset")
        self._check()

    def _path(self) -> Path:
        """A name typed without a folder goes beside the source, and one without a splat ending gets the format's."""
        path = self._source.parent / Path(self.destination.text().strip()).expanduser()
        return Path(f"{path}{self._shown.ending}") if self._shown.is_splats and not suffix_of(path) else path

    def _check(self) -> None:
        try:
            obstacle, caution = self._obstacle(), _overwriting(self._shown, self._path())
        except (OSError, RuntimeError):
            obstacle, caution = "That path cannot be used.", ""
        self.warning.setText(obstacle or caution)
        self.confirm.setEnabled(not obstacle)
        self.confirm.setText("Replace" if caution and not obstacle else "Export")

    def _obstacle(self) -> str:
        path = self._path()
        if self._session.jobs.running:
            return f"{self._session.jobs.title} is still running."
        if not self.destination.text().strip():
            return "Say where to save it."
        if path == self._source:
            return "That is what is open. Choose another name."
        if self._shown.is_splats and suffix_of(path) != (suffix := suffix_of(Path(f"name{self._shown.ending}"))):
            return f"This format's names end in {suffix}"
        if self._shown is SEQUENCE_TARGET and not FRAME_NUMBER.search(path.name):
            return "Put %04d in the name, where the frame's number goes."
        if path.exists() and path.is_dir() == self._shown.is_splats:
            return "That is a folder, not a file." if path.is_dir() else "That is a file, not a folder."
        return ""

    def _browse(self) -> None:
        start = self.destination.text()
        if self._shown.is_splats:
            unasked = QFileDialog.Option.DontConfirmOverwrite  # the Replace button does
            chosen = QFileDialog.getSaveFileName(self, "Save to", start, f"*{self._shown.ending}", options=unasked)[0]
        else:
            chosen = QFileDialog.getExistingDirectory(self, "Save into", start)
        if chosen:
            self.destination.setText(chosen)

    def _moment(self) -> dict[str, Any]:
        """The time, look and sound that are on show, as far as the format needs them picked."""
        playback, speaker = self._session.playback, self._session.speaker
        if self._shown.ending == MOVING:
            return (
                {"sound": "none" if speaker.muted else speaker.camera} if speaker.sound and not self._converting else {}
            )
        picked = {
            "time_s": None if self._shown is SEQUENCE_TARGET else playback.time_s,
            "look": None if self._shown.ending == TREE else playback.look,
        }
        return {key: value for key, value in picked.items() if value is not None and self._shown.is_splats}

    def _start(self) -> None:
        upright, target = self.upright.isChecked(), self._shown
        if self.placement:
            keywords = (
                self.placement.keywords() | self._moment() | {"edited": self._session.document.cleaner is not None}
            )
            job = deferred("convert:convert", self._source, self._path(), upright=upright, **keywords)
        else:
            job = deferred(
                "export:export",
                self._source,
                **{target.keyword: self._path()},
                model=self._session.document.model_number,
                text=target.text,
                upright=upright,
                metadata=target.keyword == "dataset" and self.metadata.isChecked(),
                **self._moment(),
            )
        self._session.jobs.start("Exporting", job)
        self.accept()


def _overwriting(target: Target, path: Path) -> str:
    if target.is_splats:
        first = (
            path.with_name(FRAME_NUMBER.sub(lambda field: field[0] % 0, path.name))
            if target is SEQUENCE_TARGET
            else path
        )
        return "A file of that name exists." if first.exists() else ""
    return "Files of the same names there will be replaced." if path.is_dir() and any(path.iterdir()) else ""
