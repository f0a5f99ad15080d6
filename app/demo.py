"""The demo in the window: the campus, and then a dance in 4D, which is made meanwhile and never forced on anyone."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame

from scenewright.core.progress import Event, Progress
from scenewright.core.project.layout import demo_project
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.worker import Failed, Outcome, Succeeded
from scenewright.widgets.common.controls import button, label, row, tool_button
from scenewright.widgets.state.jobs import Jobs
from scenewright.widgets.state.session import Session

_DANCE = "a dance, filmed by three moving cameras and replayed in 4D"
_WAIT_S = 8
_INPUT = {QEvent.Type.MouseButtonPress, QEvent.Type.KeyPress, QEvent.Type.Wheel}


class DemoBar(QFrame):
    """The dance has a worker of its own, so the campus can be flown through, edited and trained meanwhile."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("messageBar")
        self.hide()
        self._session, self._document, self.jobs = session, session.document, Jobs()
        self._folder: Path | None = None
        self._dance: Path | None = None
        self._seconds, self._left_s, self._is_building, self._is_in_use = 0.0, 0, False, False
        self.words, self.switch_button = label(wrap=True), button("", self._switch, primary=True)
        self.setLayout(
            layout := row(self.words, self.switch_button, tool_button("Dismiss", "close", self._dismiss), margin=6)
        )
        layout.setStretchFactor(self.words, 1)
        self._countdown = QTimer(self, interval=1000)
        self._countdown.timeout.connect(self._count)
        self.jobs.reported.connect(self._follow)
        session.jobs.finished.connect(self._begin_dance)
        session.presenting_changed.connect(lambda presenting: self.setVisible(not presenting and bool(self._dance)))
        self._document.opened.connect(self._follow_document)

    def begin(self, folder: Path, seconds: float) -> None:
        self._dismiss()
        self._session.jobs.start("Building the demo", deferred("demo:build_demo", folder, seconds))
        self._document.open(demo_project(folder))
        self._folder, self._seconds, self._is_building = folder, seconds, True

    def shut_down(self) -> None:
        self._dismiss()
        self.jobs.shut_down()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT and not self._is_in_use:
            self._is_in_use = True
            if self._countdown.isActive():
                self._offer()
        return False

    def _begin_dance(self, outcome: Outcome) -> None:
        if self._is_building and self._folder and isinstance(outcome, Succeeded):
            self._is_in_use = False
            self.window().windowHandle().installEventFilter(self)
            self.jobs.start("", deferred("demo:build_dance_quietly", self._folder, self._seconds))
        self._is_building = False

    def _follow(self, event: Event) -> None:
        if not self._folder:
            return
        if isinstance(event, Progress):
            self._say(f"Coming next: {_DANCE}.  {event.task}, {event.fraction:.0%}")
        elif isinstance(event, Failed):
            self._session.failed.emit(event.message)
            self._dismiss()
        elif isinstance(event, Succeeded):
            assert isinstance(event.result, Path)
            self._dance, self._left_s = event.result, _WAIT_S + 1
            self._offer() if self._is_in_use else self._count()

    def _count(self) -> None:
        self._left_s -= 1
        self._countdown.start()
        self._say(f"In {self._left_s} s: {_DANCE}. Click anywhere else to stay.", "Play it now")
        if not self._left_s:
            self._switch()

    def _offer(self) -> None:
        self._countdown.stop()
        if self._document.path == self._dance:
            self._say(
                "Three hand-held videos, with no poses and no common clock. Drag to fly; Space freezes time.",
                "Back to the campus",
            )
        else:
            self._say(f"Ready: {_DANCE}.", "Play it now")

    def _switch(self) -> None:
        self._countdown.stop()
        if self._session.jobs.running:
            self._session.noticed.emit(f"{self._session.jobs.title} is still running. Wait for it, or cancel it first.")
        elif self._folder and self._dance:
            to_dance = self._document.path != self._dance
            self._document.open(self._dance if to_dance else demo_project(self._folder))
            self._session.playback.plays_when_ready = to_dance
            self._session.workspace_wanted.emit("Scene")
        self._offer()

    def _say(self, words: str, action: str = "") -> None:
        self.words.setText(words)
        self.switch_button.setText(action)
        self.switch_button.setVisible(bool(action))
        self.setVisible(not self._session.presenting)

    def _follow_document(self) -> None:
        if self._folder and (not self._document.path or self._document.path.parent != self._folder):
            self._dismiss()

    def _dismiss(self, *_: object) -> None:
        self._folder = self._dance = None
        self._countdown.stop()
        self.jobs.cancel()
        self.hide()
