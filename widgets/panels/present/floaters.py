"""Finds floaters, and either hands them over to be marked or removes them and says how many went."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from scenewright.core.arrays import Array
from scenewright.core.cleanup.steps import RemoveFloaters, Strength, floater_finding
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.worker import Outcome, Succeeded
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import button, row
from scenewright.widgets.panels.present.desk import Desk, keyed


class Floaters(QWidget):
    drafted = Signal(object)
    """The step to preview, or None once there is nothing to."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._session, self._counter = desk, desk.session, Background(self)
        self.draft: RemoveFloaters | None = None
        self._awaited: tuple[Strength, bool] | None = None
        self.strength = QComboBox()
        self.strength.addItems([each.title() for each in Strength])
        self.strength.setCurrentText(Strength.NORMAL.title())
        self.strength.activated.connect(lambda: self._find(remove=False) if self.draft else None)
        self.preview = keyed(button("Preview", partial(self._find, False), "eye-outline"), "F", "Mark floaters")
        self.remove = button("Remove", partial(self._find, True), "auto-fix")
        self.setLayout(row(self.strength, self.preview, self.remove))
        self._counter.failed.connect(self._session.failed)
        self._session.jobs.finished.connect(self._take_job)
        desk.document.opened.connect(self._counter.cancel)

    def _find(self, remove: bool) -> None:
        strength, project = Strength(self.strength.currentText().lower()), self._desk.document.project
        if project and self.draft != RemoveFloaters(strength):
            self._awaited = strength, remove
            self._session.jobs.start("Finding floaters", deferred("clean:find_floaters", project.path, strength))
        else:
            self._count(strength, remove)

    def _take_job(self, outcome: Outcome) -> None:
        awaited, self._awaited = self._awaited, None
        if awaited and isinstance(outcome, Succeeded):
            self._count(*awaited)

    def _count(self, strength: Strength, remove: bool) -> None:
        if (cleaner := self._desk.document.cleaner) and (studio := self._desk.studio):
            find = partial(cleaner.floaters_after, list(studio.steps().values()), strength)
            self._counter.request(find, partial(self._take, RemoveFloaters(strength), remove))

    def _take(self, step: RemoveFloaters, remove: bool, floaters: Array) -> None:
        count = int(floaters.sum())
        if remove and count and not self._desk.change(lambda studio: studio.add_step(step)):
            return
        self._session.noticed.emit(floater_finding(count, len(floaters), step.strength, removed=remove))
        self.drafted.emit(step if count and not remove else None)
