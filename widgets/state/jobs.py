"""The one job that may be running, as Qt signals."""

import threading

from PySide6.QtCore import QObject, Signal

from scenewright.core.progress import Event
from scenewright.core.stages.worker import Job, Outcome, Worker


class Jobs(QObject):
    started = Signal()
    reported = Signal(object)
    """Every event of the job. By the time of its `Outcome`, `running` is false."""
    finished = Signal(object)
    _received = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self._current: tuple[Worker, threading.Thread] | None = None
        self._standby: Worker | None = None
        self._received.connect(self._pass_on)

    @property
    def running(self) -> bool:
        return self._current is not None

    def start(self, title: str, job: Job) -> None:
        """Run `job` in a worker process, unless one is running already."""
        if self._current:
            return
        self.title, worker, self._standby = title, self._standby or Worker(), None
        worker.run(job)
        self._current = worker, threading.Thread(target=self._relay, args=(worker,), name="job events")
        self._current[1].start()
        self.started.emit()

    def expect(self, *stages: str) -> None:
        """A job of these stages is likely soon: load their libraries now, while the user is still thinking."""
        if not self._standby and not self._current:
            self._standby = Worker(*stages)

    def expect_nothing(self) -> None:
        if self._standby:
            self._standby.dismiss()
            self._standby = None

    def cancel(self) -> None:
        if self._current:
            self._current[0].cancel()

    def shut_down(self) -> None:
        """Cancel, and wait the few seconds that the job may take to save."""
        self.cancel()
        self.expect_nothing()
        if self._current:
            self._current[1].join()

    def _relay(self, worker: Worker) -> None:
        for event in worker.events():
            self._received.emit(event)

    def _pass_on(self, event: Event) -> None:
        if isinstance(event, Outcome):
            self._current = None
        self.reported.emit(event)
        if isinstance(event, Outcome):
            self.finished.emit(event)
