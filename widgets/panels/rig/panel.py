"""Known intrinsics and rigs, the photos that each applies to, and the button that calibrates with them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QListView, QTreeWidget, QTreeWidgetItem, QWidget

from scenewright.core.errors import InputError, describe
from scenewright.core.project.project import Status
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.rig_listing import IntrinsicsEntry, RigEntry, RigListing, SensorEntry
from scenewright.core.stages.rigs import Rigs
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, plain_tooltip, row, tool_button
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.rig.dialogs import DefineRigDialog, ImportRigDialog, IntrinsicsDialog
from scenewright.widgets.state.session import Session

Entry = IntrinsicsEntry | RigEntry | SensorEntry

_EMPTY = (
    "Nothing is known about the cameras, so calibration solves everything.\n\nImport intrinsics from OpenCV or Kalibr. "
    "If several cameras were mounted together, define their rig or import it."
)
_FILES = "Calibration files (*.yaml *.yml *.json *.xml);;All files (*)"
_STATES = {Status.MISSING: "Not calibrated yet.", Status.STALE: "Changed since the last calibration."}


class RigPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document, self._loader = session, session.document, Background(self)
        self._listing = RigListing([], [])
        self._rows: list[tuple[QTreeWidgetItem, Entry]] = []
        self.add_intrinsics = tool_button("Import…", "import", lambda _: self._import(IntrinsicsDialog))
        self.define = tool_button("Define…", "plus", lambda _: self._open(lambda rigs: DefineRigDialog(self, rigs)))
        self.add_rig = tool_button("Import…", "import", lambda _: self._import(ImportRigDialog))
        self.add_intrinsics.setToolTip("From an OpenCV, ROS or Kalibr file")
        self.define.setToolTip("Say which folders are cameras that moved together")
        self.add_rig.setToolTip("From COLMAP’s rig configuration or a Kalibr camchain")
        self.tree, self.photos, self._names = QTreeWidget(), QListView(uniformItemSizes=True), QStringListModel(self)
        self.tree.setHeaderHidden(True)
        self.tree.itemSelectionChanged.connect(self._show_current)
        self.photos.setModel(self._names)
        self.photos.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.photos.selectionModel().currentChanged.connect(lambda now, _: self._select_photo(now.data()))
        for view in self.tree, self.photos:
            view.setTextElideMode(Qt.TextElideMode.ElideLeft)
            view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.facts, self.locked = label("", "muted", wrap=True), QCheckBox("Locked")
        self.locked.setToolTip("Calibration keeps what is locked exactly as it is given")
        self.locked.clicked.connect(lambda on: self._edit(lambda rigs, name: rigs.lock(name, on)))
        self.remove = tool_button("Remove", "delete-outline", lambda _: self._edit(Rigs.remove))
        self._details = QWidget()
        self._details.setLayout(column(self.tree, self.facts, row(self.locked, STRETCH, self.remove), self.photos))
        self.empty, self.problem = label(_EMPTY, "muted", wrap=True), label("", "bad", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.status = label("", "muted", wrap=True)
        self.calibrate = button("Calibrate", self._calibrate, "camera-outline")
        footer = row(self.status, self.calibrate)
        footer.setStretchFactor(self.status, 1)
        layout = column(
            row(label("Intrinsics", "heading"), STRETCH, self.add_intrinsics),
            row(label("Rigs", "heading"), STRETCH, self.define, self.add_rig),
            *(self._details, self.empty, self.problem, footer),
            margin=10,
        )
        for part in self._details, self.empty:
            layout.setStretchFactor(part, 1)
        self.setLayout(layout)
        self._loader.failed.connect(session.failed)
        for signal in self._document.project_changed, self._document.decisions_changed:
            signal.connect(self._reload)
        for signal in session.jobs.started, session.jobs.finished:
            signal.connect(self._enable)
        self._fill()

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _reload(self) -> None:
        if not self.isVisible():
            return
        if project := self._document.project:
            self._loader.request(lambda: Rigs.open(project.path).listing(), self._take)
        else:
            self._loader.cancel()
            self._take(RigListing([], []))

    def _take(self, listing: RigListing) -> None:
        if listing != self._listing:
            self._listing = listing
            self._fill()
        self._enable()

    def _fill(self) -> None:
        listing, before = self._listing, self._current()
        self._rows = []
        self.tree.clear()
        for rig in listing.rigs:
            item = self._add(self.tree.invisibleRootItem(), rig, "camera-switch-outline")
            for sensor in rig.sensors:
                self._add(item, sensor, "camera-outline")
        for intrinsics in listing.intrinsics:
            self._add(self.tree.invisibleRootItem(), intrinsics, "camera-iris")
        self.tree.expandAll()
        same = [item for item, entry in self._rows if before and entry.name == before.name]
        if self._rows:
            self.tree.setCurrentItem(same[0] if same else self._rows[0][0])
        self._details.setVisible(bool(self._rows))
        self.empty.setVisible(not self._rows)
        self.problem.setText(listing.problem)
        self.problem.setVisible(bool(listing.problem))
        self._enable()

    def _add(self, parent: QTreeWidgetItem, entry: Entry, icon_name: str) -> QTreeWidgetItem:
        locked = not isinstance(entry, SensorEntry) and entry.locked
        item = QTreeWidgetItem(parent, [entry.name + " · locked" * bool(locked)])
        item.setIcon(0, icon(icon_name))
        item.setToolTip(0, plain_tooltip(entry.name))
        self._rows.append((item, entry))
        return item

    def _current(self) -> Entry | None:
        return next((entry for item, entry in self._rows if item.isSelected()), None)

    def _show_current(self) -> None:
        entry = self._current()
        parts = entry.sensors if isinstance(entry, RigEntry) else [entry] if entry else []
        self._names.setStringList([name for part in parts for name in part.photos])
        self.facts.setText("\n".join(fact[0].upper() + fact[1:] for fact in (entry.facts if entry else ())))
        self._enable()

    def _enable(self) -> None:
        project, entry = self._document.project, self._current()
        idle = bool(project) and not self._session.jobs.running
        for control in self.add_intrinsics, self.define, self.add_rig:
            control.setEnabled(idle)
        own = isinstance(entry, IntrinsicsEntry) or (isinstance(entry, RigEntry) and not entry.from_panoramas)
        locked = entry.locked if isinstance(entry, IntrinsicsEntry | RigEntry) else None
        self.locked.setChecked(bool(locked))
        self.locked.setEnabled(idle and own and locked is not None)
        self.remove.setEnabled(idle and own)
        self.calibrate.setEnabled(idle and not self._listing.problem)
        status = project.unaligned_status() if project and self.isVisible() else None
        self.status.setText(_STATES.get(status, "") if status else "")
        self.calibrate.setText("Calibrate again" if status is Status.CURRENT else "Calibrate")

    def _select_photo(self, name: str | None) -> None:
        if name:
            self._session.selection.select_photo(name)

    def _edit(self, action: Callable[[Rigs, str], None]) -> None:
        project, entry = self._document.project, self._current()
        if project and entry and not self._document.decide(lambda _: action(Rigs(project), entry.name)):
            self._enable()

    def _import(self, dialog: Callable[[QWidget, Rigs, Path], QDialog]) -> None:
        if file := QFileDialog.getOpenFileName(self, "Choose a calibration file", "", _FILES)[0]:
            self._open(lambda rigs: dialog(self, rigs, Path(file)))

    def _open(self, make: Callable[[Rigs], QDialog]) -> None:
        assert self._document.project
        try:
            dialog = make(Rigs(self._document.project))
        except (InputError, OSError) as error:
            self._session.failed.emit(describe(error))
            return
        dialog.accepted.connect(self._document.decisions_changed)
        dialog.open()

    def _calibrate(self) -> None:
        self._session.jobs.start("Calibrating", deferred("calibrate:calibrate", self._document.path, redo=True))
