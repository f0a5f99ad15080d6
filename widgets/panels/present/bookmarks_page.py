"""Viewpoints to come back to, to step through in full screen, and to save as stills."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QFormLayout, QListWidget, QListWidgetItem

from scenewright.core.presenting.flight import Flight
from scenewright.core.scene.camera_path import CameraPath
from scenewright.widgets.common.controls import button, column, label, row
from scenewright.widgets.panels.present.autopilot import Autopilot
from scenewright.widgets.panels.present.desk import Desk, Page, file_to_save, keyed
from scenewright.widgets.panels.present.size_box import SizeBox

_GLIDE_S = 0.8


class BookmarksPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.pilot, self.marks = Autopilot(self._session, self), QListWidget()
        self._names: list[str] = []
        self.marks.itemClicked.connect(self._glide)
        self.marks.currentRowChanged.connect(self._glide)
        self.marks.itemChanged.connect(self._rename)
        self.add = keyed(button("Add", self._add, "bookmark-plus-outline"), "N", "Bookmark this viewpoint")
        self.drop = keyed(button("Remove", self._drop), "Del", "Remove the chosen bookmark")
        self.full_screen = button("Full screen", lambda: self._session.present(True), "fullscreen")
        self.size_box = SizeBox(self._session, 3)
        self.still = button("Save this view…", self._choose_still, "image-outline", primary=True)
        self._hint, form = label(role="muted", wrap=True), QFormLayout()
        form.addRow("Size", self.size_box)
        buttons = row(self.add, self.drop, self.full_screen)
        layout = column(self._hint, self.marks, buttons, label("Still", "heading"), form, self.still, margin=12)
        layout.setStretchFactor(self.marks, 1)
        self.setLayout(layout)
        self._steppers: list[QShortcut] = []
        self._session.presenting_changed.connect(self._offer_keys)

    def refresh(self) -> None:
        self._list()
        self._hint.setText(
            "Page Up and Page Down step through them, in full screen too. Double-click to rename."
            if self._names
            else "Fly to a viewpoint and press N to bookmark it."
        )
        self.drop.setEnabled(bool(self._names))
        self.still.setEnabled(not self._session.jobs.running)
        self._offer_keys()

    def leave(self) -> None:
        self._offer_keys()

    def save_still(self, out: Path) -> None:
        if here := self._desk.viewpoint():
            self.size_box.render_path("Rendering the still", out, CameraPath((here,)))

    def _list(self, chosen: str = "") -> None:
        names, line = list(self._desk.studio.bookmarks()) if self._desk.studio else [], self.marks.currentRow()
        with QSignalBlocker(self.marks):
            if names != [self.marks.item(each).text() for each in range(self.marks.count())]:
                self.marks.clear()
                for name in names:
                    item = QListWidgetItem(name, self.marks)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.marks.setCurrentRow(names.index(chosen) if chosen in names else min(line, len(names) - 1))
        self._names = names

    def _offer_keys(self) -> None:
        """They belong to the window, since this page is hidden in full screen."""
        if not self._steppers:
            keys = {"PgUp": -1, "PgDown": 1}
            self._steppers = [QShortcut(key, self.window(), partial(self._step, step)) for key, step in keys.items()]
        for stepper in self._steppers:
            stepper.setEnabled(self.isVisible() or self._session.presenting)

    def _step(self, step: int) -> None:
        self._list()
        if self._names:
            self.marks.setCurrentRow((max(self.marks.currentRow(), -step) + step) % len(self._names))
            self._glide()

    def _glide(self) -> None:
        studio, here, line = self._desk.studio, self._desk.viewpoint(), self.marks.currentRow()
        if studio and here and line >= 0:
            there = replace(studio.bookmarks()[self._names[line]], at_s=_GLIDE_S)
            self.pilot.flight, self.pilot.at_s = Flight(CameraPath((here, there)), studio.scene), 0.0
            self.pilot.start()

    def _add(self) -> None:
        name, here = self._desk.free_name("View"), self._desk.viewpoint()
        if here and self._desk.change(lambda studio: studio.set_bookmark(name, here)):
            self._list(name)

    def _drop(self) -> None:
        if (line := self.marks.currentRow()) >= 0:
            self._desk.change(lambda studio: studio.remove(self._names[line]))

    def _rename(self, item: QListWidgetItem) -> None:
        old = self._names[self.marks.row(item)]
        if not self._desk.change(lambda studio: studio.rename(old, item.text())):
            with QSignalBlocker(self.marks):
                item.setText(old)

    def _choose_still(self) -> None:
        if out := file_to_save(self, self._desk.document.path, "Save the still", "still.png", "Picture (*.png *.jpg)"):
            self.save_still(out)
