"""The open project's labels, and the one way in which the panel's parts edit them."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from scenewright.core.graph.suggestions import Suggestions
from scenewright.core.project.decisions import Decisions
from scenewright.core.project.project import Project
from scenewright.core.stages.sequences import Labels
from scenewright.widgets.common.background import Background
from scenewright.widgets.panels.buckets.survey import GraphState, Survey
from scenewright.widgets.state.session import Session


class LabelEditor(QObject):
    """An edit shows at once; the figures follow it, and then the suggestions."""

    labels_changed = Signal()
    surveyed = Signal(object)
    """With a `GraphState`."""
    suggested = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._loader, self._surveyor = session.document, Background(self), Background(self)
        self._after_painting = QTimer(self, singleShot=True, interval=5)
        self._after_painting.timeout.connect(self._start_survey)
        self.labels: Labels | None = None
        self.suggestions: Suggestions | None = None
        """None while they are behind the labels."""
        self._project: Project | None = None
        self._survey: Survey | None = None
        self._active = False
        self._loader.failed.connect(session.failed)
        self._surveyor.failed.connect(session.failed)
        self._document.opened.connect(self._forget)
        self._document.decisions_changed.connect(self._catch_up)

    def set_active(self, active: bool) -> None:
        self._active = active
        self._catch_up()

    def edit(self, change: Callable[[Labels], object]) -> bool:
        """Returns whether it was saved; if not, the user has been told why."""

        def decide(decisions: Decisions) -> None:
            if self.labels:
                change(self.labels)
                decisions.refresh()  # just after a job, the labels still write through the project as it was

        if not (saved := self._document.decide(decide)):
            self.labels_changed.emit()  # puts back the control that was refused
        return saved

    def _forget(self) -> None:
        self._loader.cancel()
        self._surveyor.cancel()
        self.labels = self.suggestions = self._project = self._survey = None
        self.labels_changed.emit()

    def _catch_up(self) -> None:
        project, self.suggestions = self._document.project, None
        self._surveyor.cancel()
        if not self._active or not project:
            return
        if project is not self._project:
            self._project, self._survey = project, Survey(project)
            self._loader.request(lambda: Labels(project), self._take_labels)
        elif self.labels:
            self._take_labels(self.labels)

    def _take_labels(self, labels: Labels) -> None:
        self.labels = labels
        self.labels_changed.emit()
        self._after_painting.start()

    def _start_survey(self) -> None:
        def go_on(state: GraphState) -> None:
            self.surveyed.emit(state)
            if self._survey:
                self._surveyor.request(self._survey.suggestions, self._take_suggestions)

        if self._survey and self.labels and self.labels.project is self._project:
            self._surveyor.request(self._survey.graph_state, go_on)

    def _take_suggestions(self, suggestions: Suggestions) -> None:
        self.suggestions = suggestions
        self.suggested.emit()
