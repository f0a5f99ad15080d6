"""Sequences as filmstrips, with the current one's labels, quality strip and cutting options, and a plan of tracks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QPixmap, QShortcut, QShowEvent
from PySide6.QtWidgets import QScrollArea, QSplitter, QStackedLayout, QTabWidget, QWidget

from scenewright.core.graph.sequences import Role, Sequence
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.decisions import Changes
from scenewright.core.project.project import Project
from scenewright.core.stages.capture import Capture, SequenceReport
from scenewright.core.stages.clips import is_event, own_clips
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.sequences import ROLE, Labels
from scenewright.core.stages.sync import keeps_its_own_clock
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, row
from scenewright.widgets.common.filmstrip import Filmstrip, Strip, Tags
from scenewright.widgets.common.picture_view import PictureView
from scenewright.widgets.common.pictures import Thumbnails, read_qimage
from scenewright.widgets.common.theme import THEMES
from scenewright.widgets.panels.capture.forms import CutForm, LabelForm
from scenewright.widgets.panels.capture.plan import Plan, PlannedTrack
from scenewright.widgets.panels.capture.quality_strip import QualityStrip
from scenewright.widgets.panels.capture.series import Measurer
from scenewright.widgets.state.session import Session

_SIDE_WIDTH, _LOUPE_PX = 290, 2400
_EMPTY = "Nothing captured yet.\nDrop photos, videos or 360 panoramas on the window, or choose File, Add photos."
_TAGS = [("", ()), ("excluded", (THEMES["dark"]["bad"],))]


@dataclass(frozen=True)
class _Loaded:
    capture: Capture
    loose_tracks: list[PlannedTrack]
    clips: int


def _load(project: Project) -> _Loaded:
    capture = Capture(Labels(project))
    for origin in capture.origins(range(len(project.photos))):
        if origin.is_video:
            capture.frame_log(origin)
    tracks = capture.media.tracks().items()
    loose = [PlannedTrack(name, gps, np.zeros(0, np.int64)) for name, gps in tracks]
    return _Loaded(capture, loose, 0 if keeps_its_own_clock(project) else len(own_clips(project)))


class CapturePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document = session, session.document
        self._loader, self._reader, self._importer = Background(self), Background(self), Background(self)
        self._thumbnails, self._measurer = Thumbnails(self), Measurer(self)
        self.filmstrip, self.strip = Filmstrip(self._thumbnail), QualityStrip()
        self.loupe, self.plan = PictureView(), Plan()
        self.label_form, self.cut_form, self.caption = LabelForm(), CutForm(), label(role="muted")
        self.exclude_button = button("Exclude", partial(self._exclude, True), "eye-off-outline")
        self.include_button = button("Include", partial(self._exclude, False), "eye-outline")
        self.capture: Capture | None = None
        self._project: Project | None = None
        self._loose_tracks: list[PlannedTrack] = []
        self._reports: dict[Sequence, SequenceReport] = {}
        self._sequence: Sequence | None = None
        self._excluded = np.zeros(0, bool)
        self._dropped_frame: int | None = None
        """The one chosen in the quality strip, if it is no photo."""
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self.exclude_button.setToolTip("Leave the selected frames out of calibration and training (X)")
        self.include_button.setToolTip("Take the selected frames back, or the dropped frame chosen in the strip (I)")
        self.loupe.setToolTip("Scroll to zoom in and judge the sharpness")
        self.caption.setMinimumWidth(1)
        pictures = QSplitter(childrenCollapsible=False)
        pictures.addWidget(self.loupe)
        pictures.addWidget(self.plan)
        pictures.setSizes([6000, 4000])
        frames, self._controls = QWidget(), QWidget()
        bar = row(self.exclude_button, self.include_button, self.caption, margin=8)
        bar.setStretchFactor(self.caption, 1)
        frames.setLayout(below := column(bar, self.strip, self.filmstrip))
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(pictures)
        splitter.addWidget(frames)
        splitter.setSizes([4000, 6000])
        self._controls.setLayout(beside := column(self.label_form, self.cut_form, STRETCH, margin=12))
        beside.setSpacing(18)
        side, working = QScrollArea(widgetResizable=True), QWidget()
        side.setWidget(self._controls)
        side.setFixedWidth(_SIDE_WIDTH)
        working.setLayout(whole := row(side, splitter))
        below.setSpacing(0)
        whole.setSpacing(0)
        self._waiting = label(_EMPTY, "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._waiting)
        self.tabs, self._sync_tab = QTabWidget(documentMode=True), QWidget()
        self.tabs.addTab(working, "Frames")
        self.tabs.addTab(self._sync_tab, "Sync")
        self._pages.addWidget(self.tabs)
        self.setFocusProxy(self.filmstrip)

    def _connect(self) -> None:
        for key, pressed in ("X", self.exclude_button), ("Del", self.exclude_button), ("I", self.include_button):
            QShortcut(QKeySequence(key), self.filmstrip).activated.connect(pressed.click)
        self.tabs.currentChanged.connect(self._show_tab)
        self._loader.failed.connect(self._waiting.setText)
        self._reader.failed.connect(self.loupe.show_words)
        self._thumbnails.loaded.connect(self.filmstrip.viewport().update)
        self._measurer.measured.connect(self._show_strip)
        self._document.opened.connect(self._catch_up)
        self._document.decisions_changed.connect(self._catch_up)
        self._session.selection.photo_changed.connect(self._follow_selection)
        for signal in self._session.jobs.started, self._session.jobs.finished:
            signal.connect(self._show_buttons)
        self.filmstrip.selection_changed.connect(self._show_current)
        self.plan.photo_wanted.connect(self.filmstrip.select)
        self.strip.frame_chosen.connect(self._choose_frame)
        self.cut_form.applied.connect(self._cut_again)
        self.label_form.role_chosen.connect(self._set_role)
        self.label_form.time_typed.connect(partial(self._label, "Set capture time", Capture.time_changes))
        self.label_form.appearance_typed.connect(partial(self._label, "Set appearance", Capture.appearance_changes))

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def hideEvent(self, event: QHideEvent) -> None:
        self._measurer.stop()

    def _catch_up(self) -> None:
        if not self.isVisible() and self._document.project:  # a closed project is let go even while hidden
            return
        if (project := self._document.project) is not self._project:
            self._project = project
            self._loader.cancel()
            if project:
                self._waiting.setText("Reading the sequences…")
                self._loader.request(partial(_load, project), self._take)
            if not project or not self.capture or self.capture.project.path != project.path:
                self.capture, self._sequence, self._reports = None, None, {}
                self._pages.setCurrentIndex(0)
        elif not self._loader.busy:
            self._show_sequences()

    def _take(self, loaded: _Loaded) -> None:
        is_new, event = self.capture is None, is_event(loaded.capture.project)
        self.capture, self._loose_tracks, self._sequence = loaded.capture, loaded.loose_tracks, None
        self.tabs.tabBar().setVisible(can_sync := loaded.clips > (0 if event else 1))
        if is_new or not can_sync:
            self.tabs.setCurrentIndex(int(can_sync and event))
        self._waiting.setText(_EMPTY)
        self._show_sequences()

    def _show_tab(self, tab: int) -> None:
        if tab and not self._sync_tab.layout():  # importing its plots here would freeze the window for a moment
            self._importer.request(partial(resolve_name, f"{__package__}.sync_page:SyncPage"), self._add_sync_page)
        self.setFocusProxy(self._sync_tab if tab else self.filmstrip)
        self.setFocus()

    def _add_sync_page(self, page_class: Callable[[Session], QWidget]) -> None:
        self._sync_tab.setLayout(column(page := page_class(self._session)))
        self._sync_tab.setFocusProxy(page)
        self.setFocus()

    def _show_sequences(self) -> None:
        if not (capture := self.capture):
            return
        self._reports = {sequence: capture.report(sequence) for sequence in capture.labels.sequences}
        self._excluded = np.zeros(len(capture.labels.ids), bool)
        self._excluded[[at for at, out in capture.labels.anchors(EXCLUDED).items() if out]] = True
        reports = self._reports.items()
        self.filmstrip.show_strips([Strip(each.name, "  ·  ".join(of.facts), each.photos) for each, of in reports])
        self.filmstrip.show_tags(Tags(_TAGS, self._excluded.astype(int), np.full(len(self._excluded), np.nan)))
        tracks = (PlannedTrack(each.name, *capture.track(each)) for each, of in reports if of.with_gps)
        self.plan.show_tracks([*tracks, *self._loose_tracks])
        self._pages.setCurrentIndex(int(bool(self._reports or self._loose_tracks)))
        self._controls.setVisible(bool(self._reports))
        self._follow_selection()
        if self._reports and self.filmstrip.current is None:
            self.filmstrip.select(int(capture.labels.sequences[0].photos[0]))
        self._show_current(relabel=True)

    def _thumbnail(self, item: int) -> QPixmap | None:
        project = self.capture and self.capture.project
        return self._thumbnails.get(project.path_of(project.photos[item]), project.photos[item]) if project else None

    def _follow_selection(self) -> None:
        capture = self.capture if self.isVisible() else None
        photo = capture and capture.project.photos_by_name.get(self._session.selection.photo or "")
        if capture and photo and (at := capture.labels.index_of[photo.id]) != self.filmstrip.current:
            self.filmstrip.select(at)

    def _show_current(self, relabel: bool = False) -> None:
        capture, current, self._dropped_frame = self.capture, self.filmstrip.current, None
        self.plan.show_current(current)
        if not capture or current is None:
            self._sequence = None
            self.loupe.show_words(_EMPTY)
            self._show_strip()
            return
        photo, before, self._sequence = (
            capture.project.photos[current],
            self._sequence,
            capture.labels.sequence_of(current),
        )
        if relabel or before is not self._sequence:
            report = self._reports[self._sequence]
            self.label_form.show_report(report, sorted({each.appearance for each in self._reports} - {""}))
            self.cut_form.setVisible(report.options is not None)
            if report.options:
                self.cut_form.show_options(report.options, photo.time_s is not None, report.panoramas > 0)
        self._session.selection.select_photo(photo.name)
        self._reader.request(
            partial(read_qimage, capture.project.path_of(photo), photo, _LOUPE_PX), self.loupe.show_picture
        )
        self._show_strip()

    def _show_strip(self) -> None:
        capture, current = self.capture, self.filmstrip.current
        if capture and self._sequence and current is not None:
            series, photo = (
                self._measurer.series(capture, self._sequence, self._excluded),
                capture.project.photos[current],
            )
            frame = (
                np.searchsorted(series.along, photo.time_s or 0) if series.timed else np.argmax(series.photo == current)
            )
            self.strip.show_series(series, shown := int(frame) if self._dropped_frame is None else self._dropped_frame)
            self.caption.setText(f"{photo.name}  ·  " * (self._dropped_frame is None) + series.words(shown))
        else:
            self.strip.show_series(None, None)
            self.caption.clear()
        self._show_buttons()

    def _show_buttons(self) -> None:
        idle, dropped = not self._session.jobs.running, self._dropped_frame is not None
        out = self._excluded[self.filmstrip.selected]
        self.exclude_button.setEnabled(not dropped and not out.all())
        self.include_button.setEnabled(idle if dropped else bool(out.any()))
        self.cut_form.set_idle(idle)

    def _choose_frame(self, frame: int) -> None:
        if (series := self.strip.series) and series.photo[frame] >= 0:
            self.filmstrip.select(int(series.photo[frame]))
        else:
            self._dropped_frame = frame
            self._reader.cancel()
            self.loupe.show_words("This frame was not picked. Include brings it in from the video.")
            self._show_strip()

    def _exclude(self, excluded: bool) -> None:
        if not self.capture or not self._sequence:
            return
        if self._dropped_frame is None:
            photos = self.filmstrip.selected.tolist()
            changes = self.capture.exclusion_changes(photos, excluded)
            self._document.edit(f"{'Exclude' if excluded else 'Include'} photos ({len(photos):,})", changes)
        elif self.strip.series and (options := self._reports[self._sequence].options):
            self._cut_again({"keep_s": (*options.keep_s, float(self.strip.series.along[self._dropped_frame]))})
        self.filmstrip.setFocus()

    def _set_role(self, role: Role | None) -> None:
        if self.capture and self._sequence:
            changes = self.capture.labels.sequence_changes(ROLE, {self._sequence: role})
            self._document.edit(f"Set role: {role or 'none'}", changes)

    def _label(self, words: str, changes_for: Callable[[Capture, list[Sequence], str], Changes], typed: str) -> None:
        capture, sequence = self.capture, self._sequence
        if capture and sequence:
            self._document.decide(lambda decisions: decisions.record(words, changes_for(capture, [sequence], typed)))
            self._show_current(relabel=True)
            self.filmstrip.setFocus()

    def _cut_again(self, options: dict[str, Any]) -> None:
        if self.capture and self._sequence:
            project = self.capture.project
            names = [project.photos[at].name for at in self._sequence.photos.tolist()]
            self._session.jobs.start("Cutting again", deferred("capture:cut_again", project.path, names, **options))
