"""Shows the doctor's findings as they come."""

import threading
from contextlib import suppress

from PySide6.QtCore import QCoreApplication, Qt, Signal
from PySide6.QtGui import QGuiApplication, QHideEvent
from PySide6.QtWidgets import QDialog, QGridLayout, QScrollArea, QWidget

from scenewright.core.errors import Cancelled
from scenewright.core.progress import Event, Progress, Reporter
from scenewright.core.stages.doctor.findings import Checkup, Finding, Health
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, row

_ROLES = {Health.OK: "good", Health.LIMITED: "warning", Health.BROKEN: "bad"}


class DoctorDialog(QDialog):
    _reported = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Check this computer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(860, 620)
        self.checkup: Checkup | None = None
        self._grid, self._status = QGridLayout(), label(role="muted")
        self._grid.setColumnStretch(2, 1)
        self._grid.setSpacing(14)
        page, scroller = QWidget(), QScrollArea(widgetResizable=True)
        page.setLayout(column(self._grid, STRETCH))
        scroller.setWidget(page)
        self.copy = button("Copy", lambda: QGuiApplication.clipboard().setText(str(self.checkup)), "content-copy")
        self.copy.setEnabled(False)
        self.setLayout(column(scroller, row(self._status, STRETCH, self.copy, button("Close", self.reject)), margin=16))

        self._closed, self._background = threading.Event(), Background(self)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.reject)
        self._reported.connect(self._show)
        self._background.failed.connect(self._status.setText)
        self._background.request(self._examine, self._finish)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # it is not merely minimised
            self._closed.set()

    def _examine(self) -> Checkup | None:
        from scenewright.core.stages.doctor.checkup import doctor

        def relay(event: Event) -> None:
            with suppress(RuntimeError):  # the dialog has gone
                self._reported.emit(event)

        with suppress(Cancelled):
            return doctor(reporter=Reporter(relay, self._closed.is_set))
        return None

    def _show(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._status.setText(": ".join(filter(None, [event.task, event.detail])) + "…")
        elif isinstance(event, Finding):
            words = [label(event.found, wrap=True), *([label(event.fix, "muted", wrap=True)] if event.fix else [])]
            for each in words:
                each.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            line, top = self._grid.rowCount(), Qt.AlignmentFlag.AlignTop
            self._grid.addWidget(label(event.name, "heading"), line, 0, top)
            self._grid.addWidget(label(event.health, _ROLES[event.health]), line, 1, top)
            self._grid.addLayout(column(*words), line, 2)

    def _finish(self, checkup: Checkup | None) -> None:
        if checkup:
            self.checkup = checkup
            self._status.setText(f"Scenewright {checkup.version}, {checkup.system}")
            self.copy.setEnabled(True)
