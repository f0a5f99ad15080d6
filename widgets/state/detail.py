"""The level-of-detail tree of a scene that is too large to draw whole, built in the background if there is none."""

import threading
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QObject, Signal

from scenewright.core.progress import Event, Progress, Reporter
from scenewright.widgets.common.background import Background

if TYPE_CHECKING:
    from scenewright.core.stages.detail import Detail

BUDGETS = (500_000, 1_000_000, 2_000_000, 4_000_000, 8_000_000)


class DetailState(QObject):
    changed = Signal()
    progressed = Signal(str)
    """Words for the user, which are empty when there is no more to do."""
    failed = Signal(str)
    _reported = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.detail: Detail | None = None
        self._followed: Detail | None = None
        self.budget = 2_000_000
        self._stop, self._builder = threading.Event(), Background(self)
        self._builder.failed.connect(self._give_up)
        self._reported.connect(self._tell)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._cancel)

    def follow(self, detail: "Detail | None") -> None:
        if detail is not self._followed:
            self._followed = detail
            self._take(detail)

    def _take(self, detail: "Detail | None") -> None:
        self._cancel()
        self.detail, self._stop = detail, threading.Event()
        if detail and detail.build:
            self._builder.request(partial(detail.build, Reporter(self._reported.emit, self._stop.is_set)), self._take)
        self.progressed.emit("")
        self.changed.emit()

    def set_budget(self, budget: int) -> None:
        self.budget = budget
        self.changed.emit()

    def _cancel(self) -> None:
        self._builder.cancel()
        self._stop.set()

    def _tell(self, event: Event) -> None:
        if isinstance(event, Progress) and self.detail and self.detail.build:
            self.progressed.emit(f"Rough preview · {event.task}" + f" {event.fraction:.0%}" * (event.fraction > 0))

    def _give_up(self, cause: str) -> None:
        self._take(None)
        self.failed.emit(f"No levels of detail, so this scene is shown slowly or only in part. {cause}")
