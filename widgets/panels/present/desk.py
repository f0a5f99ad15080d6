"""What the pages share: the document's decisions in the scene's frame, and a few controls."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QDoubleSpinBox, QFileDialog, QSlider, QWidget

from scenewright.core.scene.camera import View
from scenewright.core.scene.camera_path import Key
from scenewright.core.stages.studio import Studio
from scenewright.widgets.state.session import Session


class Desk(QObject):
    changed = Signal()
    """Once for any burst of changes to the document."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self.document = session, session.document
        self._studio: Studio | None = None
        self._framed: View | None = None
        session.camera.wanted.connect(self._note_frame)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.changed)
        document, jobs = self.document, session.jobs
        for signal in document.splats_changed, document.decisions_changed, jobs.started, jobs.finished:
            signal.connect(self._announce)

    @property
    def studio(self) -> Studio | None:
        scene, decisions, known = self.document.scene, self.document.decisions, self._studio
        if not scene or not decisions:
            self._studio = None
        elif not known or known.scene is not scene or known.decisions is not decisions:
            self._studio = Studio(scene, decisions, self.document.project)
        return self._studio

    def change(self, action: Callable[[Studio], object]) -> bool:
        studio = self.studio
        return bool(studio and self.document.decide(lambda _: action(studio)))

    def viewpoint(self) -> Key | None:
        """The viewport's, with the field of view of the frame if it shows one."""
        view = self.session.camera.view
        if not view:
            return None
        is_framed = self._framed and np.allclose(self._framed.cam_from_world, view.cam_from_world)
        return Key.of(replace(view, camera=self._framed.camera) if self._framed and is_framed else view)

    def free_name(self, stem: str) -> str:
        taken = self.studio.names() if self.studio else set()
        return next(name for number in count(1) if (name := f"{stem} {number}") not in taken)

    def _note_frame(self, view: View, moving: bool, framed: bool) -> None:
        self._framed = view if framed else None

    def _announce(self) -> None:
        self._soon.start()


class Page(QWidget):
    """It keeps up with the document only while it shows."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._session = desk, desk.session
        desk.changed.connect(self._refresh_if_shown)

    def refresh(self) -> None:
        raise NotImplementedError

    def leave(self) -> None:
        """Take its marks out of the viewport."""

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.leave()

    def _refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()


def keyed(button: QAbstractButton, shortcut: str, tip: str) -> QAbstractButton:
    QShortcut(shortcut, button).activated.connect(button.click)  # the button's own would act a tenth of a second late
    button.setToolTip(f"{tip} ({shortcut})")
    return button


def number_box(low: float, high: float, value: float, suffix: str = "", decimals: int = 1) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, minimum=low, maximum=high, value=value, suffix=suffix)
    box.setKeyboardTracking(False)
    box.setMinimumWidth(60)
    return box


def slider(low: int, high: int, value: int) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(low, high)
    made.setValue(value)
    return made


def file_to_save(parent: QWidget, beside: Path | None, title: str, name: str, kinds: str) -> Path | None:
    """It suggests `name` after the document's own. A name typed without an ending gets that of `name`."""
    dialog = QFileDialog(parent, title, f"{beside.with_suffix('') if beside else ''}-{name.replace('/', '-')}", kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None
