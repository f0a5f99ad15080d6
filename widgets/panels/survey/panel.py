"""The Survey workspace: the map beside what starts it and what vouches for it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QSplitter, QWidget

from scenewright.core.errors import InputError
from scenewright.core.progress import Event
from scenewright.core.stages.deferred import deferred
from scenewright.core.survey.options import IDLE_S, SUGGESTED_MODELS, SurveyOptions
from scenewright.core.survey.records import SurveyPreview
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, label, row, tool_button
from scenewright.widgets.panels.survey.canvas import MapCanvas
from scenewright.widgets.panels.survey.evidence import Evidence
from scenewright.widgets.panels.survey.layers import Shown, load
from scenewright.widgets.panels.survey.ruler import Ruler
from scenewright.widgets.state.session import Session

_ROUTES = {"Stereo": (True, False), "Stereo, filled in by a model": (True, True), "A pretrained model": (False, True)}


class SurveyPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._loader = session, Background(self)
        self.canvas, self.evidence = MapCanvas(), Evidence()
        self.ruler, self.status = Ruler(self.canvas), label(role="muted", wrap=True)
        splitter = QSplitter(childrenCollapsible=False)
        for part in self._map_side(), self._control_side():
            splitter.addWidget(part)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([900, 380])
        self.setLayout(column(splitter))

        document, jobs, selection = session.document, session.jobs, session.selection
        self._loader.failed.connect(session.failed)
        document.opened.connect(lambda: self._take(Shown()))
        for signal in document.project_changed, document.decisions_changed:
            signal.connect(self._reload)
        jobs.reported.connect(self._follow)
        for changed in jobs.started, jobs.finished, self.route.currentIndexChanged, self.model.currentTextChanged:
            changed.connect(self._enable)
        for picked in self.canvas.frame_clicked, self.evidence.frame_chosen:
            picked.connect(selection.select_photo)
        selection.photo_changed.connect(self._show_selection)
        self._take(Shown())

    def _map_side(self) -> QWidget:
        def switch(text: str, icon_name: str, attribute: str) -> QWidget:
            def flip(on: bool) -> None:
                setattr(self.canvas, attribute, on)
                self.canvas.update()

            made = tool_button(text, icon_name, flip, checkable=True)
            made.setChecked(getattr(self.canvas, attribute))
            return made

        self.heights_button = switch("Heights", "terrain", "show_heights")
        switches = switch("Gaps", "texture-box", "show_gaps"), switch("Flight path", "map-marker-path", "show_path")
        layout = column(row(self.heights_button, *switches, STRETCH, margin=4), self.canvas, self.ruler)
        layout.setSpacing(0)
        layout.setStretchFactor(self.canvas, 1)
        (side := QWidget()).setLayout(layout)
        return side

    def _control_side(self) -> QWidget:
        self.survey_button = button("Survey", self._start, "play", primary=True)
        self.watch_button = button("Watch a folder…", self._watch, "folder-eye-outline")
        self.watch_button.setToolTip(f"Map photos as they arrive, until none has come for {IDLE_S / 60:g} minutes")
        self.export_button = button("Export…", self._export, "export-variant")
        self.export_button.setToolTip("The point cloud, surface model, orthophoto and depth maps")
        self.scale_button = button("Add a scale bar", lambda: self._session.workspace_wanted.emit("Alignment"), "ruler")
        self.route, self.model, self._form = QComboBox(), QComboBox(editable=True), QFormLayout()
        self.route.addItems(list(_ROUTES))
        self.model.addItems(SUGGESTED_MODELS)
        self.model.setToolTip("A hub name or a folder")
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._form.addRow("Depth", self.route)
        self._form.addRow("Model", self.model)
        actions = self.survey_button, row(self.watch_button, self.export_button), self._form
        layout = column(*actions, self.status, self.scale_button, self.evidence, margin=12)
        layout.setStretchFactor(self.evidence, 1)
        (side := QWidget(minimumWidth=340)).setLayout(layout)
        return side

    def _options(self) -> SurveyOptions | None:
        stereo, uses_model = _ROUTES[self.route.currentText()]
        try:
            return replace(
                self.canvas.shown.options, stereo=stereo, model=self.model.currentText().strip() * uses_model
            )
        except InputError:  # no model is named yet
            return None

    def _start(self, title: str = "Surveying", **how: Any) -> None:
        job = deferred("survey:survey", self._session.document.path, options=self._options(), **how)
        self._session.jobs.start(title, job)

    def _watch(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder that the photos arrive in"):
            self._start(inputs=[folder], watch=True)

    def _export(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A folder for the products"):
            self._start("Exporting the survey", output=folder)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload()

    def _follow(self, event: Event) -> None:
        if isinstance(event, SurveyPreview):
            self._reload()

    def _reload(self) -> None:
        if self.isVisible() and (project := self._session.document.project):
            path, before = project.path, self.canvas.shown
            self._loader.request(lambda: load(path, before), self._take)

    def _take(self, shown: Shown) -> None:
        project, before = self._session.document.project, self.canvas.shown
        if shown.options != before.options:
            self.route.setCurrentIndex([*_ROUTES.values()].index((shown.options.stereo, bool(shown.options.model))))
            self.model.setCurrentText(shown.options.model or SUGGESTED_MODELS[0])
        self.canvas.show_survey(shown)
        self.ruler.follow_survey()
        if shown.record != before.record:
            self.evidence.show_record(shown.record, project.results if project else Path())
        self._show_selection()
        self._enable()

    def _show_selection(self) -> None:
        if self.isVisible():
            self.canvas.selected = self._session.selection.photo
            self.canvas.update()
            self.evidence.show_frame(self.canvas.selected)

    def _enable(self) -> None:
        shown, options, running = self.canvas.shown, self._options(), self._session.jobs.running
        record, ready = shown.record, bool(options and self._session.document.project) and not running
        done = shown.is_current and options == shown.options
        verb = "Survey again" if shown.surface else "Resume the survey" if record.clusters else "Survey"
        self.survey_button.setText("Working…" if running else "Map is up to date" if done else verb)
        self.survey_button.setEnabled(ready and not done)
        self.watch_button.setEnabled(ready)
        self.export_button.setEnabled(ready and done)
        self._form.setRowVisible(self.model, _ROUTES[self.route.currentText()][1])
        self.scale_button.setVisible(bool(shown.surface) and not record.georeference)
        lines = [
            f"{sum(frame.placed for frame in record.frames):,} of {len(record.frames):,} frames placed"
            + " so far" * (not shown.surface),
            *str(record.georeference or "The scale is unknown: GPS gives none, and lengths are not metres.").split(
                "\n"
            ),
        ]
        self.status.setText("\n".join(lines) if record.frames else "")
