"""The running job's progress, time left and Cancel button, for the status bar."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from scenewright.core.progress import Event, Progress, time_left
from scenewright.core.stages.worker import Failed, Stopped, Succeeded
from scenewright.widgets.common.controls import button, label, row
from scenewright.widgets.state.jobs import Jobs

_STEPS = 1000


class JobStrip(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._task, self._detail, self._left = label("Ready", "heading"), label(role="muted"), label(role="muted")
        self._detail.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar = QProgressBar(textVisible=False, maximum=_STEPS)
        self._bar.setFixedWidth(260)
        self.cancel_button = button("Cancel", self._cancel)
        layout = row(self._task, self._detail, self._left, self._bar, self.cancel_button)
        layout.setStretchFactor(self._detail, 1)
        layout.setContentsMargins(10, 2, 4, 2)
        self.setLayout(layout)
        self.setMinimumHeight(self.sizeHint().height())
        jobs.started.connect(lambda: self._show(jobs.title))
        jobs.reported.connect(self._follow)
        self._show("Ready")

    def forget(self) -> None:
        if not self._jobs.running:
            self._show("Ready")

    def _cancel(self) -> None:
        self._jobs.cancel()
        self.cancel_button.setEnabled(False)

    def _follow(self, event: Event) -> None:
        match event:
            case Progress(task, fraction, seconds_left, detail):
                self._show(task, detail, fraction, time_left(seconds_left))
            case Succeeded(result):
                self._show("Done", _first_line(result) or self._jobs.title)
            case Stopped():
                self._show("Cancelled", "Start it again to go on from where it stopped")
            case Failed():
                self._show(f"{self._jobs.title} failed")

    def _show(self, task: str, detail: str = "", fraction: float = 0.0, left: str = "") -> None:
        for text, words in (self._task, task), (self._detail, detail), (self._left, left):
            text.setText(words)
        self._bar.setValue(round(fraction * _STEPS))
        self._bar.setVisible(self._jobs.running)
        self.cancel_button.setVisible(self._jobs.running)
        if not self._jobs.running:
            self.cancel_button.setEnabled(True)


def _first_line(result: object) -> str:
    """Of a result that has words of its own."""
    return "" if type(result).__str__ is object.__str__ else str(result).partition("\n")[0]
