"""The open project's alignment, loaded in the background and refitted at each decision."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from scenewright.core.alignment.site import Site
from scenewright.core.errors import InputError, describe
from scenewright.core.project.alignment_topics import BLOCKS, Method
from scenewright.core.stages.alignment import Alignment
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.background import Background
from scenewright.widgets.state.session import Session

_AFTER_SHOWING_MS = 30


def other_method(alignment: Alignment) -> Site:
    """The fit by the method that is not chosen, for comparison."""
    method = next(each for each in Method if each is not alignment.settings.method)
    return alignment.site(settings=replace(alignment.settings, method=method))


class AlignmentState(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self.document = session, session.document
        self.alignment: Alignment | None = None
        self.site = Site({}, [], {})
        self._active, self._accepted = False, False
        self._made_from: object = None
        self.loader = Background(self)
        self.loader.failed.connect(session.failed)
        for signal in self.document.opened, self.document.decisions_changed:
            signal.connect(self._follow)

    def set_active(self, active: bool) -> None:
        self._active = active
        if self.alignment:
            QTimer.singleShot(_AFTER_SHOWING_MS, self, self._follow)  # what it had shows first
        else:
            self._follow()

    def edit(self, change: Callable[[Alignment], object]) -> None:
        if self.alignment:
            try:
                change(self.alignment)
            except (InputError, OSError) as error:
                self.session.failed.emit(describe(error))
                self.changed.emit()

    def start(self, title: str, stage: str, *arguments: Any) -> None:
        self.session.jobs.start(title, deferred(f"align:{stage}", self.document.path, *arguments))

    def _follow(self) -> None:
        project, was_accepted = self.document.project, self._accepted
        self._accepted = bool(project and project.alignment_accepted)
        if self._accepted != was_accepted:  # undoing an acceptance changes which calibration is the project's
            self.document.reload()
        if not self._active and project:
            return
        made_from = project, project and dict(project.decisions.of(BLOCKS))
        if made_from == self._made_from:
            if self.alignment:
                self._take(self.alignment)
            return
        self._made_from, self.alignment, self.site = made_from, None, Site({}, [], {})

        def load() -> Alignment:
            assert project
            alignment = Alignment(project, self.document.edit)
            alignment.site()
            other_method(alignment)
            return alignment

        if project:
            self.loader.request(load, self._take)
        else:
            self.loader.cancel()
        self.changed.emit()

    def _take(self, alignment: Alignment) -> None:
        self.alignment, self.site = alignment, alignment.site()
        self.changed.emit()
