"""Makes the samples that are not ready, one at a time."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from scenewright.core.options import DEMO_SECONDS
from scenewright.core.progress import Event, Progress
from scenewright.core.project.layout import default_demo_folder
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.samples import Sample, ready_mark
from scenewright.core.stages.worker import Failed, Outcome
from scenewright.widgets.state.jobs import Jobs
from scenewright.widgets.state.session import Session

_IN_BACKGROUND = Sample.FOOTAGE, Sample.FOLD, Sample.BLOCKS, Sample.WALK, Sample.FLIGHT, Sample.DANCE


class Preparer(QObject):
    """The campus is the window's own job, to be watched. The rest have another worker, so the window stays free."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self.jobs = session, Jobs()
        self.folder, self.seconds = default_demo_folder(), DEMO_SECONDS
        self.progress: Progress | None = None
        self.failed: set[Sample] = set()
        self._wanted: Sample | None = None
        self._making: Sample | None = None
        self.jobs.reported.connect(self._follow)
        session.document.project_changed.connect(self._go_on)  # also after each of the window's jobs

    def project(self, sample: Sample) -> Path:
        return self.folder / sample

    def is_ready(self, sample: Sample) -> bool:
        return ready_mark(self.folder, sample, self.seconds).exists()

    def build_campus(self) -> None:
        self._session.jobs.start(
            "Building the demo", deferred("demo:prepare", self.folder, Sample.CAMPUS, self.seconds)
        )

    def want(self, sample: Sample) -> None:
        """Make this one first, and then the others. What has to give way resumes later."""
        self._wanted = sample
        self.failed.discard(sample)
        if sample in self._missing() and sample is not self._making:
            self.progress = None
            self.jobs.cancel()
        self._go_on()

    def stop(self) -> None:
        self._wanted = None
        self.jobs.cancel()

    def _missing(self) -> list[Sample]:
        return [each for each in _IN_BACKGROUND if each not in self.failed and not self.is_ready(each)]

    def _go_on(self) -> None:
        if not self._wanted or self.jobs.running or not (missing := self._missing()):
            return
        # What nobody is waiting for takes no time from the window's job, or from the first sight of a scene.
        is_busy = self._session.jobs.running or not self._session.document.project
        if self._wanted in missing or not is_busy:
            self._making = self._wanted if self._wanted in missing else missing[0]
            self.jobs.start("", deferred("demo:prepare", self.folder, self._making, self.seconds))

    def _follow(self, event: Event) -> None:
        if isinstance(event, Failed) and self._making:
            self.failed.add(self._making)
            self._session.failed.emit(f"The demo’s {self._making} could not be made. {event.message}")
        if isinstance(event, Outcome):
            self._making = self.progress = None
            self._go_on()
            self.changed.emit()
        elif isinstance(event, Progress) and self._making is self._wanted:
            self.progress = event
            self.changed.emit()
