"""Keys, a preview and the video of a camera path."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QInputDialog, QMenu, QToolButton

from scenewright.core.errors import InputError, describe
from scenewright.core.formats.path_files import read_path, write_path
from scenewright.core.presenting.flight import Flight
from scenewright.core.presenting.options import MAX_FPS, SILENCE
from scenewright.core.presenting.ready_made import ORBIT, evenly_paced, ready_made
from scenewright.core.scene.camera_path import MAX_FOV_DEG, MAX_SECONDS, MIN_FOV_DEG, CameraPath, Key
from scenewright.core.stages.clips import clips_of
from scenewright.widgets.common.controls import button, column, label, row, tool_button
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.present.autopilot import Autopilot
from scenewright.widgets.panels.present.desk import Desk, Page, file_to_save, keyed, number_box, slider
from scenewright.widgets.panels.present.key_table import KeyTable
from scenewright.widgets.panels.present.path_marks import path_marks
from scenewright.widgets.panels.present.size_box import SizeBox

_LAYER = "camera path"
_STRETCH_S, _TICKS = 3.0, 1000


class PathsPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.name, self.pilot = ORBIT, Autopilot(self._session, self)
        self.path: CameraPath | None = None
        self._is_own = self._aboard = False
        self._ready_made_s: dict[str, float] = {}
        self._make_controls()
        self._lay_out()
        self.pilot.moved.connect(self._follow_pilot)
        self._session.camera.steered.connect(self._step_off)  # after the pilot has stopped
        self._session.camera.moved.connect(self._follow_camera)

    def _make_controls(self) -> None:
        self.names, self.keys = QComboBox(), KeyTable()
        self.names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.names.textActivated.connect(self._open)
        self.new = tool_button("New", "plus", lambda _: self._start_path())
        self.new.setToolTip("Start a path from this viewpoint")
        self.more, menu = tool_button("", "dots-horizontal", lambda _: None), QMenu(self)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.setMenu(menu)
        self.more.setStyleSheet("::menu-indicator { image: none; }")
        self.more.setToolTip("Copy, rename, import, export or remove")
        menu.addAction("Copy to edit", lambda: self._save_as(self._desk.free_name("Path"), self.path))
        self._own_actions = QActionGroup(self)
        self._own_actions.addAction(menu.addAction("Rename…", self._rename))
        self._own_actions.addAction(menu.addAction("Remove", self._remove))
        menu.addAction("Import…", self._import)
        menu.addAction("Export as JSON…", self._export)
        self.keys.edited.connect(self._replace_key)
        self.keys.refused.connect(self._session.failed)
        self.keys.itemSelectionChanged.connect(self._go_to_key)
        self.keys.cellClicked.connect(self._go_to_key)
        self.add = keyed(button("Add key", self._add_key, "key-plus"), "K", "Add this viewpoint after the chosen key")
        self.update_key = button("Update", self._update_key)
        self.update_key.setToolTip("Move the chosen key to this viewpoint")
        self.drop = keyed(button("Remove", self._drop_key), "Del", "Remove the chosen key")
        self.fov = number_box(MIN_FOV_DEG, MAX_FOV_DEG, 50, "°", 0)
        self.fov.valueChanged.connect(self._zoom)
        self.length = number_box(0.1, MAX_SECONDS, 1, " s")
        self.length.valueChanged.connect(self._set_length)
        self.pace = button("Even pace", lambda: self._edit(evenly_paced))
        self.loop, self.ease, self.plays = QCheckBox("Loop"), QCheckBox("Ease in and out"), QCheckBox("Real time")
        self.loop.clicked.connect(lambda on: self._edit(lambda path: replace(path, closing_s=_STRETCH_S * on)))
        self.ease.clicked.connect(lambda on: self._edit(lambda path: replace(path, eased=on)))
        self.plays.clicked.connect(lambda on: self._edit(lambda path: replace(path, real_time=on)))
        self.plays.setToolTip("The scene plays at its own speed from the first key's time")
        self.play = keyed(button("Play", self._toggle, "play"), "Ctrl+Return", "Play the path")
        self.full_screen = keyed(
            tool_button("", "fullscreen", lambda _: self._present()), "F5", "Play it in full screen"
        )
        self.scrubber, self._clock = slider(0, _TICKS, 0), label(role="muted")
        self.scrubber.valueChanged.connect(self._scrub)
        self.size_box, self.fps, self.sound = (
            SizeBox(self._session, 0),
            number_box(1, MAX_FPS, 30, " fps", 2),
            QComboBox(),
        )
        self.size_box.currentTextChanged.connect(self.refresh)
        self.video = button("Export video…", self._choose_video, "movie-outline", primary=True)
        self._hint = label("Fly to a viewpoint and press K for each key of a new path.", "muted", wrap=True)

    def _lay_out(self) -> None:
        settings, self._output = QFormLayout(), QFormLayout()
        settings.addRow("Field of view", self.fov)
        settings.addRow("Length", row(self.length, self.pace))
        self._output.addRow("Size", row(self.size_box, self.fps))
        self._output.addRow("Sound", self.sound)
        chooser = row(self.names, self.new, self.more)
        chooser.setStretch(0, 1)
        layout = column(
            chooser,
            self._hint,
            self.keys,
            row(self.add, self.update_key, self.drop),
            settings,
            row(self.loop, self.ease, self.plays),
            row(self.play, self.scrubber, self._clock, self.full_screen),
            label("Video", "heading"),
            self._output,
            self.video,
            margin=12,
        )
        layout.setStretchFactor(self.keys, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        if not (studio := self._desk.studio):
            return
        own = studio.paths()
        names = [*ready_made(studio.scene), *own]
        self.name = self.name if self.name in names else ORBIT
        path, self._is_own = studio.path_named(self.name), self.name in own
        self.path = path = path.lasting(self._ready_made_s[self.name]) if self.name in self._ready_made_s else path
        self.pilot.flight, self.pilot.frame = Flight(path, studio.scene), self.size_box.pixels
        self.names.clear()
        self.names.addItems(names)
        self.names.setCurrentText(self.name)
        self.keys.show_keys(path.keys, studio.scene, self._is_own)
        with QSignalBlocker(self.length):
            self.length.setValue(path.seconds)
        for box, on in (self.loop, path.closing_s > 0), (self.ease, path.eased), (self.plays, path.real_time):
            box.setChecked(on)
        for each in self.update_key, self.drop, self.pace, self.loop, self.plays:
            each.setEnabled(self._is_own)
        self._own_actions.setEnabled(self._is_own)
        self.ease.setEnabled(self._is_own and not path.closing_s)
        self.plays.setVisible(bool(studio.scene.motion))
        self._hint.setVisible(not self._is_own or len(path.keys) < 2)
        self.video.setEnabled(path.seconds > 0 and not self._session.jobs.running)
        self._list_sounds(bool(studio.scene.motion))
        self._follow_camera()
        self._show_progress()
        self._draw()

    def leave(self) -> None:
        if not self._session.presenting:
            self.pilot.stop()
        self._session.overlays.show(_LAYER, [])

    def export_video(self, out: Path) -> None:
        if self.path:
            self.pilot.stop()
            sound = self.sound.currentData() if self.sound.count() else None
            self.size_box.render_path("Exporting the video", out, self.path, fps=self.fps.value(), sound=sound)

    def _list_sounds(self, moves: bool) -> None:
        project, chosen = self._desk.document.project, self.sound.currentIndex()
        cameras = [clip.name for clip in clips_of(project) if clip.is_video] if project and moves else []
        self.sound.clear()
        for text, value in ("Automatic", None), *zip(cameras, cameras, strict=True), ("None", SILENCE):
            self.sound.addItem(text, value)
        self.sound.setCurrentIndex(max(0, min(chosen, self.sound.count() - 1)))
        self._output.setRowVisible(self.sound, bool(cameras) or (moves and not project))

    def _draw(self) -> None:
        """Not from on board, where it would only be in the way."""
        path, flight, size = self.path, self.pilot.flight, 0.04 * self._session.camera.distance
        if self.isVisible() and path and flight:
            marks = [] if self._aboard else path_marks(path, flight, self.keys.currentRow(), size)
            self._session.overlays.show(_LAYER, marks)

    def _step_off(self) -> None:
        if self._aboard:
            self._aboard = False
            self._draw()

    def _follow_pilot(self) -> None:
        if not self._aboard:
            self._aboard = True
            self._draw()
        self._show_progress()

    def _show_progress(self) -> None:
        seconds = self.path.seconds if self.path else 0.0
        with QSignalBlocker(self.scrubber):
            self.scrubber.setValue(round(_TICKS * self.pilot.at_s / seconds) if seconds else 0)
        self._clock.setText(f"{min(self.pilot.at_s, seconds):4.1f} s")
        if self.play.text() != (word := "Stop" if self.pilot.flying else "Play"):
            self.play.setText(word)
            self.play.setIcon(icon("pause" if self.pilot.flying else "play"))

    def _follow_camera(self) -> None:
        if self.isVisible() and (here := self._desk.viewpoint()):
            with QSignalBlocker(self.fov):
                self.fov.setValue(here.fov_deg)

    def _zoom(self, fov_deg: float) -> None:
        if here := self._desk.viewpoint():
            self._session.camera.go_to(replace(here, fov_deg=fov_deg).view(16, 9), moving=True)

    def _scrub(self, tick: int) -> None:
        if self.path:
            self.pilot.seek(self.path.seconds * tick / _TICKS)

    def _toggle(self) -> None:
        (self.pilot.stop if self.pilot.flying else self.pilot.start)()

    def _present(self) -> None:
        self._session.present(True)
        self.pilot.at_s = 0.0
        self.pilot.start()

    def _go_to_key(self) -> None:
        if self.path and 0 <= self.keys.currentRow() < len(self.path.keys):
            self.pilot.seek(self.path.keys[self.keys.currentRow()].at_s)

    def _open(self, name: str, chosen: int = -1) -> None:
        self.pilot.stop()
        self.name, self._aboard = name, False
        with QSignalBlocker(self.keys):
            self.refresh()
            self.keys.setCurrentCell(chosen, 0)
        if self.path and chosen >= 0 and (here := self._desk.viewpoint()):
            self._aboard = np.allclose(here.position, self.path.keys[chosen].position)
        self._draw()

    def _save_as(self, name: str, path: CameraPath | None, chosen: int = -1) -> None:
        if path and self._desk.change(lambda studio: studio.set_path(name, path)):
            self._open(name, chosen)

    def _edit(self, change: Callable[[CameraPath], CameraPath], chosen: int | None = None) -> None:
        try:
            self._save_as(
                self.name, self.path and change(self.path), self.keys.currentRow() if chosen is None else chosen
            )
        except InputError as error:
            self._session.failed.emit(f"Not changed: {error}")

    def _set_keys(self, keys: Sequence[Key], chosen: Key | None) -> None:
        ordered = tuple(sorted(keys, key=lambda key: key.at_s))
        self._edit(lambda path: replace(path, keys=ordered), ordered.index(chosen) if chosen else -1)

    def _start_path(self) -> None:
        if here := self._desk.viewpoint():
            self._save_as(self._desk.free_name("Path"), CameraPath((here,)), 0)

    def _add_key(self) -> None:
        if not self._is_own:
            self._start_path()
        elif self.path and (here := self._desk.viewpoint()):
            keys, place = self.path.keys, self.keys.currentRow() % len(self.path.keys) + 1
            added = replace(here, at_s=keys[place - 1].at_s + _STRETCH_S)
            later = [replace(key, at_s=key.at_s + _STRETCH_S) for key in keys[place:]]
            self._set_keys([*keys[:place], added, *later], added)

    def _replace_key(self, line: int, key: Key) -> None:
        if self.path:
            self._set_keys([*self.path.keys[:line], key, *self.path.keys[line + 1 :]], key)

    def _update_key(self) -> None:
        if self.path and (line := self.keys.currentRow()) >= 0 and (here := self._desk.viewpoint()):
            self._replace_key(line, replace(here, at_s=self.path.keys[line].at_s))

    def _drop_key(self) -> None:
        if self.path and (line := self.keys.currentRow()) >= 0:
            if kept := self.path.keys[:line] + self.path.keys[line + 1 :]:
                self._set_keys([replace(key, at_s=key.at_s - kept[0].at_s) for key in kept], None)
            else:
                self._remove()

    def _set_length(self, seconds: float) -> None:
        if self._is_own:
            self._edit(lambda path: path.lasting(seconds))
        else:
            self._ready_made_s[self.name] = seconds
            self.refresh()

    def _rename(self) -> None:
        name, accepted = QInputDialog.getText(self, "Rename the path", "Name", text=self.name)
        if accepted and name != self.name and self._desk.change(lambda studio: studio.rename(self.name, name)):
            self._open(name)

    def _remove(self) -> None:
        self._desk.change(lambda studio: studio.remove(self.name))

    def _import(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Import a camera path", "", "Camera path (*.json)")[0]:
            self._with_file(lambda: self._save_as(self._desk.free_name(Path(file).stem), read_path(Path(file))))

    def _export(self) -> None:
        file = file_to_save(self, self._desk.document.path, "Export", f"{self.name}.json", "Camera path (*.json)")
        if file and (path := self.path):
            self._with_file(lambda: write_path(file, path))

    def _with_file(self, action: Callable[[], None]) -> None:
        try:
            action()
        except (InputError, OSError) as error:
            self._session.failed.emit(describe(error))

    def _choose_video(self) -> None:
        if out := file_to_save(self, self._desk.document.path, "Export the video", f"{self.name}.mp4", "Video (*.mp4)"):
            self.export_video(out)
