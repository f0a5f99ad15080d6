"""Blocks above, their fit, the georeference and a drive's checks below, and the button that accepts it all."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from scenewright.core.project.drives import drives_slot
from scenewright.core.project.project import Status
from scenewright.core.project.rig_topics import RIGS
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.controls import button, column, label, row
from scenewright.widgets.panels.alignment.block_list import BlockList
from scenewright.widgets.panels.alignment.fit_page import FitPage
from scenewright.widgets.panels.alignment.georeference_page import GeoreferencePage
from scenewright.widgets.panels.alignment.lidar_page import LidarPage
from scenewright.widgets.panels.alignment.rig_page import RigPage
from scenewright.widgets.panels.alignment.state import AlignmentState
from scenewright.widgets.state.session import Session

_EMPTY = (
    "There are no cameras yet.\n\nCalibrate all the photos at once, or press New to calibrate some as a block. "
    "A COLMAP model can be imported as a block too."
)


class AlignmentPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.state = session, AlignmentState(session, self)
        self.blocks = BlockList(self.state)
        self.state.changed.connect(self._refresh)
        self.fit, self.georeference = FitPage(self.state, self.blocks), GeoreferencePage(self.state)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.fit, "Fit")
        self.tabs.addTab(self.georeference, "Georeference")
        self.lidar, self.rig = LidarPage(session), RigPage(session)
        self.tabs.addTab(self.lidar, "LiDAR")
        self.tabs.addTab(self.rig, "Rig corrections")
        self.empty, self.status = label(_EMPTY, "muted", wrap=True), label("", "muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.withdraw = button("Withdraw", lambda: self.state.edit(Alignment.withdraw))
        self.withdraw.setToolTip("Go back to the calibration as it was before the alignment")
        self.accept = button("Accept", lambda: self.state.start("Aligning", "align"), "check", primary=True)
        self.accept.setShortcut("Ctrl+Return")
        self.accept.setToolTip("Merge, adjust and georeference, and use the result for the project (Ctrl+Return)")
        self.calibrate = button("Calibrate all photos", self._calibrate, "camera-outline", primary=True)
        footer = row(self.status, self.withdraw, self.accept, self.calibrate)
        footer.setStretchFactor(self.status, 1)
        layout = column(self.blocks, self.tabs, self.empty, footer, margin=10)
        for part in self.tabs, self.empty:
            layout.setStretchFactor(part, 1)
        self.setLayout(layout)
        self._shown: tuple[object, int] = None, 0
        session.jobs.started.connect(self._refresh)
        session.jobs.finished.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.state.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.state.set_active(False)

    def _calibrate(self) -> None:
        self._session.jobs.start("Calibrating", deferred("calibrate:calibrate", self._session.document.path))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        alignment, idle = self.state.alignment, not self._session.jobs.running
        self.blocks.refresh()
        has_blocks = bool(alignment and alignment.blocks)
        driven = bool(alignment and drives_slot(alignment.project).receipt())
        if alignment:
            self.tabs.setTabVisible(self.tabs.indexOf(self.lidar), driven)
            self.tabs.setTabVisible(self.tabs.indexOf(self.rig), driven or bool(alignment.project.decisions.of(RIGS)))
        if alignment and has_blocks:
            (path, count), self._shown = self._shown, (alignment.project.path, len(alignment.blocks))
            if path != alignment.project.path or count < len(alignment.blocks):
                page = self.lidar if driven else self.georeference
                self.tabs.setCurrentWidget(self.fit if len(alignment.blocks) > 1 else page)
        self.tabs.setVisible(has_blocks)
        self.empty.setVisible(not has_blocks)
        self.empty.setText(_EMPTY if alignment else "Loading…" * self.state.loader.busy)
        accepted = bool(alignment and alignment.project.alignment_accepted)
        current = bool(alignment and accepted and alignment.project.calibration_status() is Status.CURRENT)
        for each in self.withdraw, self.accept:
            each.setVisible(has_blocks)
        self.calibrate.setVisible(bool(alignment) and not has_blocks)
        self.calibrate.setEnabled(idle)
        self.withdraw.setEnabled(idle and accepted)
        self.accept.setEnabled(idle and has_blocks and not current)
        states = "Changed since it was accepted.", "Accepted: this is the project’s calibration."
        self.status.setText((states[current] if accepted else "Changes made here apply once accepted.") * has_blocks)
