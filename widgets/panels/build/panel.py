"""One button that does whatever is left to do, above the state and options of each step."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QScrollArea, QWidget

from scenewright.core.arrays import Array
from scenewright.core.options import TrainingOptions
from scenewright.core.project.project import Project, Status
from scenewright.core.scene.camera import View
from scenewright.core.stages.clips import is_event
from scenewright.core.stages.cluster import run_on
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.summaries import CalibrationSummary, TrainingEstimate, TrainingSummary
from scenewright.core.stages.worker import Job, Outcome, Succeeded
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.common.measure import MeasureTool
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.build.loss_plot import LossPlot
from scenewright.widgets.panels.build.option_forms import calibration_form, training_form
from scenewright.widgets.state.session import Session

_LOOKS = {
    Status.MISSING: ("circle-outline", "muted", ""),
    Status.STALE: ("alert-circle-outline", "warning", "out of date"),
    Status.CURRENT: ("check-circle", "good", ""),
}
_AFTER_EDIT_MS = 100


class _Step(QWidget):
    def __init__(self, title: str, form: QWidget | None = None, *buttons: QWidget) -> None:
        super().__init__()
        self._icon, self._state, self._text = label(), label(role="warning"), label(role="muted", wrap=True)
        heading, details = row(self._icon, label(title, "heading"), self._state, STRETCH), QWidget(visible=False)
        if form:
            details.setLayout(column(form, row(STRETCH, *buttons)))
            heading.addWidget(tool_button("Options", "tune-variant", details.setVisible, checkable=True))
        body = self.body = column(self._text, details)
        body.setContentsMargins(26, 0, 0, 6)
        self.setLayout(column(heading, body))

    def show_state(self, status: Status, text: str) -> None:
        icon_name, tone, words = _LOOKS[status]
        self._icon.setPixmap(icon(icon_name, tone).pixmap(18, 18))
        self._state.setText(words)
        self._text.setText(text)


class BuildPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(minimumWidth=280)
        self._document, self._jobs = session.document, session.jobs
        self._calibration_form, self._training_form, self._plot = calibration_form(), training_form(), LossPlot()
        self.build_button = button("Build scene", self.build, "play", primary=True)
        self.build_button.setShortcut("Ctrl+B")
        self.build_button.setToolTip("Calibrate and train, as far as needed (Ctrl+B)")
        self._calibrate_button, self._train_button = (
            button("Calibrate now", self.calibrate),
            button("Train afresh", self.train),
        )
        self.estimate_button = button("Estimate", self.estimate)
        self.estimate_button.setToolTip("Say what training would do with these options, and in how much memory")
        self.estimate_words, self.measure = label(wrap=True), MeasureTool(session)
        self.estimate_words.hide()
        self._photos = _Step("Photos")
        self._cameras = _Step("Cameras", self._calibration_form, self._calibrate_button)
        self._splats = _Step("Splats", self._training_form, self.estimate_button, self._train_button)
        self._cluster = QLineEdit(placeholderText="this computer")
        self._cluster.setToolTip("A Ray cluster's address, or “local” to start one")
        self._training_form.add_row("Cluster", self._cluster)
        self._training_form.add_row("", self.estimate_words)
        self.review_button = button("Review look-alikes", partial(session.workspace_wanted.emit, "Doppelgangers"))
        self._fold = QWidget(visible=False)
        self._fold.setLayout(column(label("The model may be folded.", "warning", wrap=True), self.review_button))
        self._cameras.body.insertWidget(1, self._fold)
        moves = self._training_form.flag("dynamic", "The scene moves (4D)")
        steps, scroller = QWidget(), QScrollArea(widgetResizable=True)
        steps.setLayout(
            column(self.build_button, moves, self._photos, self._cameras, self._splats, self._plot, STRETCH, margin=12)
        )
        scroller.setWidget(steps)
        scroller.setFrameShape(QScrollArea.Shape.NoFrame)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(scroller, row(self.measure, margin=8)))

        self._training_form.refused.connect(session.failed)
        self._shown_options: tuple[object, object] | None = None
        self._shown_event: tuple[object, bool] | None = None
        self._document.losses_changed.connect(lambda: self._plot.show_losses(self._document.losses))
        # Staleness hashes the decisions, so it waits until an edit has been drawn.
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_EDIT_MS)
        self._soon.timeout.connect(self._refresh)
        self._document.decisions_changed.connect(self._soon.start)
        self._jobs.finished.connect(self._show_estimate)
        for signal in self._training_form.changed, self._document.opened:
            signal.connect(self.estimate_words.hide)
        for signal in (
            self._document.project_changed,
            self._document.model_changed,
            self._jobs.started,
            self._jobs.finished,
            self._calibration_form.changed,
            self._training_form.changed,
        ):
            signal.connect(self._refresh)
        self._plot.show_losses(self._document.losses)

    def build(self) -> None:
        options = self._calibration_form.options, self._training_options()
        self._start("Building the scene", deferred("build:build", self._document.path, (), *options))

    def calibrate(self) -> None:
        self._start(
            "Calibrating",
            deferred("calibrate:calibrate", self._document.path, self._calibration_form.options, redo=True),
        )

    def train(self) -> None:
        self._start("Training", deferred("train:train", self._document.path, self._training_options(), redo=True))

    def estimate(self) -> None:
        self._jobs.start("Estimating", deferred("train:estimate", self._document.path, self._training_options()))

    def _show_estimate(self, outcome: Outcome) -> None:
        if isinstance(outcome, Succeeded) and isinstance(outcome.result, TrainingEstimate):
            self.estimate_words.setText(f"{outcome.result}.")
            self.estimate_words.show()

    def _start(self, title: str, job: Job) -> None:
        self._jobs.start(title, partial(run_on, self._cluster.text().strip(), job))

    def _training_options(self) -> TrainingOptions:
        options = self._training_form.options
        return replace(options, model=self._document.model_number, steps=None if options.seconds else options.steps)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        project, idle = self._document.project, not self._jobs.running
        cameras, splats = self._show_project(project) if project else self._show_no_project()
        done = cameras is splats is Status.CURRENT
        self.build_button.setText(
            ("Scene is up to date" if done else "Build scene") if idle else f"{self._jobs.title}…"
        )
        self.build_button.setShortcut("Ctrl+B")  # setting the text clears it
        self.build_button.setEnabled(bool(project) and idle and not done)
        self._calibrate_button.setEnabled(bool(project) and idle)
        for each in self._train_button, self.estimate_button:
            each.setEnabled(idle and cameras is Status.CURRENT)

    def _show_no_project(self) -> tuple[Status, Status]:
        self._fold.hide()
        for step in self._photos, self._cameras, self._splats:
            step.show_state(Status.MISSING, "")
        return Status.MISSING, Status.MISSING

    def _show_project(self, project: Project) -> tuple[Status, Status]:
        stored = project.calibration_options(), project.training_options()
        if (project.path, stored) != self._shown_options:
            before, self._shown_options = self._shown_options, (project.path, stored)
            self._calibration_form.show_options(stored[0])
            if project.trained.receipt() or not before or before[0] != project.path:
                self._training_form.show_options(stored[1])
        calibration = self._document.calibration
        moves = is_event(project) or bool(calibration and _stand_still(calibration.models[0].views))
        if (project.path, moves) != self._shown_event:
            self._shown_event, options = (project.path, moves), self._training_form.options
            if not project.trained.receipt():
                self._training_form.show_options(
                    replace(options, dynamic=True, gpus=1) if moves else replace(options, dynamic=False)
                )
        cameras, splats = project.calibration_status(), project.training_status()
        if project.solved.receipt() and self._calibration_form.options != stored[0]:
            cameras = Status.STALE
        if splats is Status.CURRENT and (cameras is Status.STALE or self._training_options() != stored[1]):
            splats = Status.STALE

        results = project.results.resolve()
        origins = ("/".join(folder.parts[-2:]) for folder in project.folders if not folder.is_relative_to(results))
        self._photos.show_state(Status.CURRENT, f"{len(project.photos):,} from {', '.join(origins) or 'videos'}")
        solved, trained = project.calibration(), project.trained.receipt()
        placed = replace(CalibrationSummary(**solved[0].summary), unregistered={}) if solved else None
        self._cameras.show_state(cameras, str(placed or "Not yet placed"))
        self._fold.setVisible(bool(placed and placed.may_be_folded))
        self._splats.show_state(splats, str(TrainingSummary(**trained.summary)) if trained else "Not yet trained")
        return cameras, splats


def _stand_still(views: list[View]) -> bool:
    """Whether these are folders of frames from fixed cameras, which are only worth taking of something that moves."""
    poses: dict[str, Array] = {}
    for view in views[:: 1 + len(views) // 1000]:
        if not np.allclose(poses.setdefault(view.name.rpartition("/")[0], view.cam_from_world), view.cam_from_world):
            return False
    return 1 < len(poses) <= len(views) / 2
