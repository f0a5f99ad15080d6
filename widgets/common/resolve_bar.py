"""Whether the model reflects the decisions, a button to solve it again, and before and after in the viewport."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.graph.movement import Movement, movement_between
from scenewright.core.project.project import Status
from scenewright.core.project.review_files import read_previous_calibration
from scenewright.core.scene.model import Model
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.reconcile import contradictions
from scenewright.core.stages.review import has_only_imported_poses
from scenewright.core.stages.summaries import MatcherComparison
from scenewright.core.stages.worker import Outcome, Succeeded
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import button, column, label, row, tool_button
from scenewright.widgets.common.matcher_menu import matcher_button
from scenewright.widgets.common.pair_viewer import add_key
from scenewright.widgets.common.theme import THEMES, icon
from scenewright.widgets.common.zooming import dashed
from scenewright.widgets.state.overlays import Marks
from scenewright.widgets.state.review import SharedReview
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.frusta import Frusta

_LAYER, _MOVED, _STILL = "before and after", THEMES["dark"]["warning"], THEMES["dark"]["muted"]
_AFTER_EDIT_MS, _AFTER_SHOWING_MS = 150, 30


class ResolveBar(QWidget):
    def __init__(self, session: Session, panel: QWidget) -> None:
        super().__init__()
        self._session, self._document, self._review = session, session.document, SharedReview.of(session)
        self.movement: Movement | None = None
        self._before_marks: list[Marks] = []
        self._compared: object = None
        self._comparer = Background(self)
        self._icon, self.status = label(), label(wrap=True)
        self.before_button = tool_button("Before", "history", lambda _: self._draw(), checkable=True)
        self.before_button.setToolTip("Flip the 3D view to the model before the last solve (B)")
        self.solve_button = button("Re-solve", self._solve, "refresh", primary=True)
        self.solve_button.setToolTip("Solve again what the decisions have touched (Ctrl+R)")
        self.solve_button.setShortcut("Ctrl+R")
        self.solve_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        add_key(panel, "B", self.before_button.click)
        layout = row(self._icon, self.status, matcher_button(session), self.before_button, self.solve_button)
        layout.setStretchFactor(self.status, 1)
        self.contradiction = label(role="warning", wrap=True)
        self.contradiction.hide()
        self.setLayout(column(self.contradiction, layout))
        # Staleness hashes every decision, so it waits until the edit itself has been drawn.
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_EDIT_MS)
        self._soon.timeout.connect(self._refresh)
        self._review.changed.connect(self._soon.start)
        self._document.opened.connect(self._forget)
        session.jobs.started.connect(self._refresh)
        session.jobs.finished.connect(self._finish)

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(_AFTER_SHOWING_MS, self, self._refresh)
        self._draw()

    def hideEvent(self, event: QHideEvent) -> None:
        self.before_button.setChecked(False)
        self._draw()

    def _forget(self) -> None:
        self._comparer.cancel()
        self._compared = None
        self._take(None)

    def _solve(self) -> None:
        if not (project := self._document.project):
            return
        if self._awaits_check():
            self._session.jobs.start("Looking for look-alikes", deferred("checking:check_imported", project.path))
        else:
            job = deferred("calibrate:calibrate", project.path, redo=has_only_imported_poses(project))
            self._session.jobs.start("Solving", job)

    def _awaits_check(self) -> bool:
        if not (curation := self._review.curation) or curation.checked or not curation.folder:
            return False
        return has_only_imported_poses(curation.project) and not curation.project.is_curated

    def _finish(self, outcome: Outcome) -> None:
        if self.isVisible() and isinstance(outcome, Succeeded) and isinstance(outcome.result, MatcherComparison):
            placed = ", ".join(f"{name} {each.models[0]:,}" for name, each in outcome.result.results.items())
            self._session.noticed.emit(f"Kept {outcome.result.kept}. Photos in the largest model: {placed}.")
        self._refresh()

    def _refresh(self) -> None:
        project, curation, model = self._document.project, self._review.curation, self._document.model
        if not self.isVisible() or not project:
            return
        running, calibration = self._session.jobs.running, project.calibration()
        if not running and not self._document.loading and self._compared is not model:
            self._compared = model
            self._take(None)
            if calibration and model:
                self._comparer.request(partial(_compare, calibration[1], model), self._take)
        status, doubts = project.calibration_status(), len(curation.review.doubtful_claims()) if curation else 0
        if doubts or status is Status.STALE:
            self._session.jobs.expect("calibrate", "solving", "georeference")
        if running:
            look = "timer-sand", "muted", f"{self._session.jobs.title}…"
        elif self._review.before:
            look = "history", "warning", "The 3D view shows the model as it was before."
        elif status is Status.MISSING:
            look = "circle-outline", "muted", "The cameras have not been solved."
        elif status is Status.STALE:
            look = "alert-circle-outline", "warning", "The model does not reflect the latest decisions yet."
        elif doubts:
            look = (
                "alert-outline",
                "bad",
                f"May be folded: it relies on {doubts:,} doubtful claim{'s' * (doubts != 1)}.",
            )
        elif has_only_imported_poses(project):
            doubt = "They rely on no doubtful claim." if curation and curation.checked else "They may hide a fold."
            look = "information-outline", "muted", f"These are the imported poses. {doubt}"
        else:
            look = "check-circle", "good", "Up to date, and it relies on no doubtful claim."
        self._icon.setPixmap(icon(*look[:2]).pixmap(18, 18))
        self.status.setText(look[2] + (f" Last solve: {self.movement}." if self.movement and not running else ""))
        self.solve_button.setText(
            "Check for folds" if self._awaits_check() else "Re-solve" if calibration else "Solve cameras"
        )
        self.solve_button.setShortcut("Ctrl+R")  # setting the text clears it
        self.solve_button.setEnabled(not running)
        found = contradictions(curation) if curation else []
        self.contradiction.setText("".join(found[:1]) + f" And {len(found) - 1:,} more." * (len(found) > 1))
        self.contradiction.setVisible(bool(found))

    def _take(self, compared: tuple[Movement, list[Marks]] | None) -> None:
        self.movement, self._before_marks = compared or (None, [])
        self.before_button.setEnabled(bool(compared))
        self.before_button.setChecked(False)
        self._draw()
        if compared:
            self._refresh()

    def _draw(self) -> None:
        overlays, marks = self._session.overlays, []
        overlays.replaces_scene = self.before_button.isChecked()
        if self.movement and self.isVisible():
            paths = self.movement.paths
            trails = [Marks(_MOVED, dashed(paths)), Marks(_MOVED, points=paths[:, 0], width_px=5)]
            marks = self._before_marks if overlays.replaces_scene else trails
        self._review.show_before(self.movement.before if self.movement and overlays.replaces_scene else None)
        overlays.show(_LAYER, marks)


def _compare(folder: Path, model: Model) -> tuple[Movement, list[Marks]] | None:
    if not (previous := read_previous_calibration(folder)):
        return None
    names = {view.name for view in model.views}
    earlier = max(previous.models, key=lambda each: sum(view.name in names for view in each.views))
    if not (movement := movement_between(earlier, model)):
        return None
    frusta, before = Frusta(movement.before), movement.before
    frusta.recolour(dict.fromkeys(movement.moved, _MOVED), _STILL)
    points = Marks("", points=before.points, point_colours=before.colours, width_px=2)
    return movement, [points, *frusta.marks(1)]
