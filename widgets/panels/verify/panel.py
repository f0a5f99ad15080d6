"""The verdict, the checks in order of rank, and the evidence of the one that is chosen."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QHeaderView, QScrollArea, QSplitter, QTreeWidgetItem, QWidget

from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.worker import Succeeded
from scenewright.core.verification.limits import LIMITS, stored_limits
from scenewright.core.verification.report import Report, Result, quantity
from scenewright.widgets.common.background import Background
from scenewright.widgets.common.controls import STRETCH, button, column, flat_list, label, plain_tooltip, row
from scenewright.widgets.common.theme import colour, icon
from scenewright.widgets.panels.verify.evidence import Evidence
from scenewright.widgets.state.session import Session

_LOOKS = {
    Result.FAIL: ("close-circle", "bad", "Fail"),
    Result.WARN: ("alert", "warning", "Warn"),
    Result.PASS: ("check-circle-outline", "good", "Pass"),
    Result.SKIPPED: ("minus-circle-outline", "muted", "Not run"),
}
_SIDE_BY_SIDE_PX = 860  # in less, the plots would be too small beside the checks
_KEY = Qt.ItemDataRole.UserRole


class VerifyPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document, self._jobs = session, session.document, session.jobs
        self.report: Report | None = None
        self.evidence: Evidence | None = None
        self._measured: tuple[object, Report] | None = None
        self._asked: object = None
        self._saver = Background(self, every_result=True)
        self._saver.failed.connect(session.failed)

        self._icon, self.verdict, self._facts = label(), label(role="heading"), label(role="muted", wrap=True)
        self.verify_button = button("Verify", self.verify, "play", primary=True)
        self.compare_button = button("Compare with…", self._choose_reference, "compare-horizontal")
        self.save_button = button("Save report…", self._choose_file, "file-document-outline")
        self.verify_button.setShortcut("Ctrl+Return")
        self.verify_button.setToolTip("Run every check (Ctrl+Return)")
        self.compare_button.setToolTip("Verify, and compare with another project or COLMAP model of the same photos")
        self.checks = flat_list(["Result", "Check", "Measured"])
        self.checks.setMinimumWidth(380)
        self.checks.header().setStretchLastSection(False)
        self.checks.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.checks.currentItemChanged.connect(self._show_evidence)
        self._scroll = QScrollArea(widgetResizable=True)
        self._body, self._empty = QSplitter(childrenCollapsible=False), label(role="muted", wrap=True)
        self._body.addWidget(self.checks)
        self._body.addWidget(self._scroll)
        self._body.setSizes([3500, 6500])
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        heading = row(self._icon, self.verdict, STRETCH, self.compare_button, self.save_button, self.verify_button)
        layout = column(column(heading, self._facts, margin=12), self._body, self._empty)
        layout.setStretchFactor(self._body, 1)
        layout.setStretchFactor(self._empty, 1)
        self.setLayout(layout)

        self._jobs.finished.connect(self._take)
        for signal in self._document.model_changed, self._document.decisions_changed, self._jobs.started:
            signal.connect(self._refresh)

    def verify(self, against: Path | None = None) -> None:
        if self._document.calibration and not self._jobs.running:
            self._asked = self._subject()
            job = deferred("report:report", self._document.path, against=against, model=self._document.model_number)
            self._jobs.start("Verifying", job)

    def save(self, path: Path) -> None:
        report = self.report

        def write() -> None:
            from scenewright.core.verification.page import save_report

            assert report
            save_report(report, path)

        self._saver.request(write, lambda _: self._session.noticed.emit(f"Wrote {path}"))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self._colour_cameras()

    def resizeEvent(self, event: QResizeEvent) -> None:
        wanted = Qt.Orientation.Horizontal if self.width() >= _SIDE_BY_SIDE_PX else Qt.Orientation.Vertical
        if wanted != self._body.orientation():
            self._body.setOrientation(wanted)
            self._body.setSizes([3500, 6500])

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.overlays.colour_cameras({})

    def _choose_reference(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Compare with a project or a COLMAP model"):
            self.verify(Path(folder))

    def _choose_file(self) -> None:
        suggested = f"{self._document.path}-report.html"
        if name := QFileDialog.getSaveFileName(self, "Save the report", suggested, "Page (*.html);;JSON (*.json)")[0]:
            self.save(Path(name) if Path(name).suffix else Path(f"{name}.html"))

    def _subject(self) -> object:
        """A report holds for one model, and until a decision puts that out of date."""
        project = self._document.project
        return self._document.calibration, self._document.model_number, project and project.calibration_inputs()

    def _take(self, outcome: object) -> None:
        if isinstance(outcome, Succeeded) and isinstance(outcome.result, Report):
            self._measured = self._asked, outcome.result
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        project, report = self._document.project, None
        if project and self._measured and self._measured[0] == self._subject():
            report = self._measured[1].judged(stored_limits(project.decisions))
        for each in self.verify_button, self.compare_button:
            each.setEnabled(bool(self._document.calibration) and not self._jobs.running)
        self.save_button.setEnabled(bool(report))
        self._body.setVisible(bool(report))
        self._empty.setVisible(not report)
        self._empty.setText(self._next_step())
        if report != self.report or not report:
            self.report = report
            self._show_verdict(report)
            self._list_checks(report)

    def _next_step(self) -> str:
        if self._jobs.running:
            return f"{self._jobs.title}…"
        if not self._document.calibration:
            return "There are no cameras to check yet. Press Calibrate, under Rigs and lenses."
        return "Press Verify to check the cameras for folds, wrong lenses, swapped photos and slipped rigs."

    def _show_verdict(self, report: Report | None) -> None:
        result = report.result if report else Result.SKIPPED
        self._icon.setPixmap(icon(*_LOOKS[result][:2]).pixmap(24, 24))
        self.verdict.setText(report.verdict if report else "Not verified")
        self._facts.setText("  ·  ".join(f"{name}: {value}" for name, value in report.facts.items()) if report else "")

    def _list_checks(self, report: Report | None) -> None:
        chosen = self.evidence.check.key if self.evidence else "points" if report and not report.is_tested else ""
        self.checks.blockSignals(True)
        self.checks.clear()
        for check in report.checks if report else ():
            name, tone, word = _LOOKS[check.result]
            line = QTreeWidgetItem(self.checks, [word, check.rule.title, quantity(check.value, check.rule.unit)])
            line.setIcon(0, icon(name, tone))
            line.setData(0, _KEY, check.key)
            line.setToolTip(1, plain_tooltip(check.finding))
            line.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            if check.key == chosen or not self.checks.currentItem():
                self.checks.setCurrentItem(line)
        self.checks.blockSignals(False)
        self._show_evidence()

    def _show_evidence(self) -> None:
        if old := self._scroll.takeWidget():
            old.deleteLater()
        self.evidence, line = None, self.checks.currentItem()
        if self.report and line:
            key = line.data(0, _KEY)
            self.evidence = Evidence(self._session, self.report, self.report.check(key))
            self.evidence.limit_edited.connect(lambda limit: self._set_limit(key, limit))
            self._scroll.setWidget(self.evidence)
        self._colour_cameras()

    def _set_limit(self, key: str, limit: float | None) -> None:
        self._document.edit(f"Change the limit on {key}", LIMITS.changes({key: limit}))

    def _colour_cameras(self) -> None:
        check = self.evidence.check if self.evidence else None
        blamed = check.photos if check and self.report and check in self.report.findings else []
        self._session.overlays.colour_cameras(dict.fromkeys(blamed, colour("bad").name()))
