"""The project's reviewed pairs, loaded once in the background for all the panels that show them."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from scenewright.core.arrays import Array
from scenewright.core.project.curation_topics import Verdict, verdict_on_rows
from scenewright.core.project.project import Project
from scenewright.core.scene.matches import Pair
from scenewright.core.scene.model import Model
from scenewright.core.stages.review import Curation, verdict_label
from scenewright.widgets.common.background import Background
from scenewright.widgets.state.session import Session


class SharedReview(QObject):
    changed = Signal()
    """Another review, a decision or another model, or a panel that watches it came into view."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._document, self._selection = session.document, session.selection
        self.curation: Curation | None = None
        self.before: Model | None = None
        """The model before the last solve, while it is on show in place of the document's."""
        self._wanted: Project | None = None
        self._watchers: list[QWidget] = []
        self._centres: tuple[Model | None, Curation | None, Array] = None, None, np.zeros((0, 3))
        self._loader = Background(self)
        self._loader.failed.connect(session.failed)
        self._loader.failed.connect(lambda _: self._take(None))
        self._document.opened.connect(self._forget)
        for signal in self._document.project_changed, self._document.decisions_changed, self._document.model_changed:
            signal.connect(self._catch_up)

    @classmethod
    def of(cls, session: Session) -> "SharedReview":
        return session.findChild(cls) or cls(session)

    @property
    def loading(self) -> bool:
        return self._loader.busy

    def watch(self, panel: QWidget) -> None:
        """The review is kept current while any such panel is visible."""
        self._watchers.append(panel)
        panel.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._catch_up()
        return False

    @property
    def centres(self) -> Array:
        """For each photo, where its camera is in the model on show, or NaN."""
        model, curation = self.before or self._document.model, self.curation
        if curation and (self._centres[0] is not model or self._centres[1] is not curation):
            self._centres = model, curation, _centres_in(model, curation)
        return self._centres[2]

    def show_before(self, model: Model | None) -> None:
        if model is not self.before:
            self.before = model
            self.changed.emit()

    def lines(self, rows: Array) -> Array:
        """(N, 2, 3): between the cameras of those pairs whose photos are both in the model on show."""
        lines: Array = self.centres[self.curation.pairs[rows]] if self.curation else np.zeros((0, 2, 3))
        return lines.compress(np.isfinite(lines).all(axis=(1, 2)), axis=0)

    def photo_named(self, name: str | None) -> int | None:
        if self.curation and (photo := self.curation.project.photos_by_name.get(name or "")):
            return self.curation.labels.index_of[photo.id]
        return None

    @property
    def selected_pair(self) -> Pair | None:
        first, second = map(self.photo_named, self._selection.pair or (None, None))
        return None if first is None or second is None else (min(first, second), max(first, second))

    def select_pair(self, first: int, second: int) -> None:
        if self.curation and first != second:
            self._selection.select_pair((self.curation.name_of(first), self.curation.name_of(second)))

    def judge(self, rows: Array, verdict: Verdict | None, note: str = "") -> bool:
        """None withdraws the verdict. False if it could not be saved."""
        assert self.curation
        changes = verdict_on_rows(self.curation.review, rows, verdict)
        return self._document.edit(verdict_label(verdict, len(rows)), changes, note)

    def _catch_up(self) -> None:
        if not any(panel.isVisible() for panel in self._watchers):
            return
        project, model = self._document.project, self._document.model
        if project and project is not self._wanted:
            self._wanted = project
            self._loader.request(lambda: _load(project, model), self._take)
        self.changed.emit()

    def _take(self, loaded: tuple[Model | None, Curation, Array] | None) -> None:
        self.curation, self._centres = (loaded[1], loaded) if loaded else (None, self._centres)
        self.changed.emit()

    def _forget(self) -> None:
        self._loader.cancel()
        self._wanted, self._centres = None, (None, None, np.zeros((0, 3)))
        self._take(None)


def _load(project: Project, model: Model | None) -> tuple[Model | None, Curation, Array]:
    curation = Curation(project)
    _ = curation.states  # builds its indices here, not on the UI thread
    return model, curation, _centres_in(model, curation)


def _centres_in(model: Model | None, curation: Curation) -> Array:
    centres, photos = np.full((len(curation.labels.ids), 3), np.nan), curation.project.photos_by_name
    if views := [view for view in (model.views if model else []) if view.name in photos]:
        poses = np.array([view.cam_from_world for view in views])
        places = [curation.labels.index_of[photos[view.name].id] for view in views]
        centres[places] = -np.einsum("nji,nj->ni", poses[:, :3, :3], poses[:, :3, 3])
    return centres
