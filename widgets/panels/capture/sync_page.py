"""An event's clips on one clock: their offsets, how sure those are, and the keys to correct them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QDoubleSpinBox, QSplitter, QTreeWidgetItem, QWidget

from scenewright.core.arrays import Array
from scenewright.core.dynamic.clips import Clip, shared_span
from scenewright.core.project.decisions import Changes
from scenewright.core.project.project import Project, Status
from scenewright.core.stages import sync
from scenewright.core.stages.clips import clips_of, is_event
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, flat_list, label, row
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.capture.frame_row import FrameRow
from scenewright.widgets.panels.capture.lanes import Lanes
from scenewright.widgets.state.session import Session

_KEYS = "Left and Right step through time. [ and ] nudge the chosen clip by a frame, { and } by a tenth."
_ADVICE = {
    Status.MISSING: "If these clips show one event, choose Find offsets to put them on one clock.",
    Status.STALE: "The clips or their poses have changed since these offsets were found.",
}
_MAX_PROBLEMS = 3


@dataclass(frozen=True)
class _Loaded:
    project: Project
    clips: list[Clip]
    summary: sync.SyncSummary
    traces: dict[str, Array]
    status: Status
    is_calibrated: bool


def _load(shared: Project) -> _Loaded:
    # With decisions of its own, which the window cannot change meanwhile.
    project = Project(shared.path, shared.manifest)
    is_calibrated = project.calibration_status() is Status.CURRENT and (
        is_event(project) or not project.solved.receipt()
    )
    found = sync.sync_report(project), sync.traces_of(project), sync.sync_status(project)
    return _Loaded(project, clips_of(project), *found, is_calibrated)


class SyncPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document, self._loader = session, session.document, Background(self)
        self.loaded: _Loaded | None = None
        self.time_s = 0.0
        self.frames, self.lanes, self.advice = FrameRow(), Lanes(), label(wrap=True)
        self.table = flat_list(["Clip", "Offset", "In frames", "Found by"])
        self.find_button = button("Find offsets", partial(self._start, "Syncing", "sync:sync", redo=True), "waveform")
        calibrate = partial(self._start, "Calibrating", "calibrate:calibrate", dynamic=True)
        self.calibrate_button = button("Calibrate as one event", calibrate, "camera-control")
        self.earlier_button = button("Earlier", partial(self._nudge, -1), "chevron-left")
        self.later_button = button("Later", partial(self._nudge, 1), "chevron-right")
        self.reset_button = button("Reset", partial(self._set_offset, None), "restore")
        self.offset_box = QDoubleSpinBox(decimals=3, singleStep=0.01, suffix=" s")
        self.rate_box = QDoubleSpinBox(decimals=3, suffix=" fps")
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self.offset_box.setRange(-sync.MAX_OFFSET_S, sync.MAX_OFFSET_S)
        self.rate_box.setRange(*sync.RATES_HZ)
        for box in self.offset_box, self.rate_box:
            box.setKeyboardTracking(False)
        tips: dict[QWidget, str] = {
            self.find_button: "By sound, else by motion. It keeps every frame of each video.",
            self.calibrate_button: "Place every frame by what stands still. Poses make offsets by motion exact.",
            self.earlier_button: "Move the chosen clip a frame earlier ([)",
            self.later_button: "Move the chosen clip a frame later (])",
            self.reset_button: "Go back to the offset that was found (Backspace)",
            self.offset_box: "When the chosen clip starts",
            self.rate_box: "The frame rate of this folder of frames",
        }
        for control, tip in tips.items():
            control.setToolTip(tip)
        self._editing = [self.earlier_button, self.later_button, self.offset_box, self.rate_box, self.reset_button]
        beside, below = QSplitter(childrenCollapsible=False), QWidget()
        beside.addWidget(self.table)
        beside.addWidget(self.lanes)
        beside.setSizes([3800, 6200])
        bar = row(*self._editing, STRETCH, self.find_button, self.calibrate_button)
        below.setLayout(layout := column(bar, self.advice, beside, label(_KEYS, "muted", wrap=True), margin=8))
        layout.setStretchFactor(beside, 1)
        whole = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        whole.addWidget(self.frames)
        whole.addWidget(below)
        whole.setSizes([5800, 4200])
        self.setLayout(column(whole))
        self.setFocusProxy(self.table)
        self.lanes.setFocusProxy(self.table)

    def _connect(self) -> None:
        keys = {key: partial(self._nudge, by) for key, by in (("[", -1), ("]", 1), ("{", -0.1), ("}", 0.1))}
        keys |= {
            "Left": partial(self._step, -1),
            "Right": partial(self._step, 1),
            "Backspace": partial(self._set_offset, None),
        }
        for key, action in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(action)
        self._loader.failed.connect(self.advice.setText)
        self._document.decisions_changed.connect(self._catch_up)
        for signal in self._session.jobs.started, self._session.jobs.finished:
            signal.connect(self._show_chosen)
        self.table.itemSelectionChanged.connect(self._show_chosen)
        self.lanes.time_chosen.connect(self._seek)
        self.lanes.clip_chosen.connect(self._choose)
        self.offset_box.valueChanged.connect(self._set_offset)
        self.rate_box.valueChanged.connect(
            lambda hz: self._edit("Set the rate of", lambda clip: sync.rate_changes({clip: hz}))
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    @property
    def _chosen(self) -> int:
        return max(0, self.table.currentIndex().row())

    def _choose(self, at: int) -> None:
        self.table.setCurrentIndex(self.table.model().index(at, 0))

    def _catch_up(self) -> None:
        if self.isVisible() and self._document.project:
            self._loader.request(partial(_load, self._document.project), self._take)

    def _take(self, loaded: _Loaded) -> None:
        if not self.isVisible():
            return
        is_new, chosen = not self.loaded or self.loaded.project.path != loaded.project.path, self._chosen
        self.loaded = loaded if loaded.clips else None
        self.table.clear()
        for clip in loaded.summary.clips:
            in_frames = f"{clip.offset_s * clip.rate_hz:+.2f}"
            self.table.addTopLevelItem(
                item := QTreeWidgetItem([clip.name, f"{clip.offset_s:+.3f} s", in_frames, clip.basis])
            )
            item.setIcon(3, icon("alert-outline", "warning") if clip.is_doubtful else icon("check", "good"))
        words = [*filter(None, [_ADVICE.get(loaded.status)]), *loaded.summary.problems]
        more = [f"And {len(words) - _MAX_PROBLEMS} more, which `scenewright sync` lists."] * (
            len(words) > _MAX_PROBLEMS
        )
        self.advice.setText("\n".join(words[:_MAX_PROBLEMS] + more))
        self.advice.setVisible(bool(words))
        self.calibrate_button.setVisible(not loaded.is_calibrated)
        if loaded.clips:
            self._choose(min(1 if is_new else chosen, len(loaded.clips) - 1))
            self._seek(sum(shared_span(loaded.clips)) / 2 if is_new else self.time_s)

    def _show_chosen(self) -> None:
        if not (loaded := self.loaded) or self._chosen >= len(loaded.clips):
            return
        clip, idle = loaded.clips[self._chosen], not self._session.jobs.running
        for box, value in (self.offset_box, clip.offset_s), (self.rate_box, clip.rate_hz):
            box.blockSignals(True)
            box.setValue(value)
            box.blockSignals(False)
        self.rate_box.setVisible(not clip.is_video)
        self.reset_button.setEnabled(loaded.summary.clips[self._chosen].source is sync.Source.PERSON)
        for control in self.find_button, self.calibrate_button:
            control.setEnabled(idle)
        self.lanes.show_clips(loaded.clips, loaded.traces, self._chosen)

    def _seek(self, time_s: float) -> None:
        if loaded := self.loaded:
            first_s, last_s = (
                min(clip.times_s[0] for clip in loaded.clips),
                max(clip.times_s[-1] for clip in loaded.clips),
            )
            self.time_s = float(min(max(time_s, first_s), last_s))
            self.lanes.show_time(self.time_s)
            self.frames.show_moment(loaded.project, loaded.clips, self.time_s)

    def _step(self, frames: int) -> None:
        if self.loaded:
            self._seek(self.time_s + frames / max(clip.rate_hz for clip in self.loaded.clips))

    def _nudge(self, frames: float) -> None:
        if self.loaded:
            self._set_offset(sync.nudged_s(self.loaded.clips[self._chosen], frames))

    def _set_offset(self, offset_s: float | None) -> None:
        if not self.loaded or (offset_s is None and not self.reset_button.isEnabled()):
            return
        words, clips = "Reset the offset of" if offset_s is None else "Set the offset of", self.loaded.clips
        if self._edit(words, lambda clip: sync.offset_changes({clip: offset_s})) and offset_s is not None:
            # The next key may come before the reload.
            clips[self._chosen] = replace(clips[self._chosen], offset_s=offset_s)

    def _edit(self, words: str, changes_for: Callable[[Clip], Changes]) -> bool:
        if not self.loaded:
            return False
        clip = self.loaded.clips[self._chosen]
        return self._document.decide(lambda decisions: decisions.record(f"{words} {clip.name}", changes_for(clip)))

    def _start(self, title: str, stage: str, **options: bool) -> None:
        self._session.jobs.start(title, deferred(stage, self._document.path, **options))
