"""The live figures of the rules, where they break the graph, and the button that solves again."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from scenewright.core.graph.rules import Rule
from scenewright.core.project.project import Status
from scenewright.core.stages.deferred import deferred
from scenewright.core.stages.review import has_only_imported_poses
from scenewright.widgets.common.controls import STRETCH, button, column, label, plain_tooltip, row, tool_button
from scenewright.widgets.common.theme import icon
from scenewright.widgets.panels.buckets.survey import GraphState
from scenewright.widgets.state.session import Session

_SOLVE_WORDS = {Status.MISSING: "Solve cameras", Status.STALE: "Re-solve", Status.CURRENT: "Cameras are up to date"}


class GraphStatus(QWidget):
    """A bar of its own, as the causes of breaks name photos and need the width."""

    photo_wanted = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._jobs = session.document, session.jobs
        self._state: GraphState | None = None
        self._break_number = 0
        self.pairs, self.connection, self.cause = label("Counting pairs…"), label(), label(role="warning", wrap=True)
        self._icon = label()
        self.next_button = tool_button("Show", "crosshairs", lambda _: self._go_to_break())
        self.next_button.setToolTip("Go to each part that is cut off, in turn")
        self.solve_button = button(_SOLVE_WORDS[Status.MISSING], self._solve, "play", primary=True)
        self.solve_button.setToolTip("Match and solve with these labels and rules (Ctrl+R)")
        words = column(row(self._icon, self.connection, label("·", "muted"), self.pairs, STRETCH), self.cause)
        words.setSpacing(2)
        layout = row(words, self.next_button, self.solve_button, margin=8)
        layout.setStretchFactor(words, 1)
        self.setLayout(layout)
        self.cause.hide()
        self.next_button.hide()
        self._jobs.started.connect(self._enable)
        self._jobs.finished.connect(self._enable)

    def show_state(self, state: GraphState) -> None:
        self._state, self._break_number, figures = state, 0, state.figures
        self.pairs.setText(f"{figures.allowed:,} of {figures.possible:,} pairs allowed")
        counts = [_count_line(rule, count) for rule, count in figures.by_rule.items() if count]
        counts += [f"Matched before, and now kept out: {figures.matched_kept_out:,}"] * state.matched
        self.pairs.setToolTip(plain_tooltip("\n".join(counts)))
        self.connection.setText("Connected" if figures.connected else f"In {figures.parts:,} parts")
        self.connection.setToolTip(f"Judged on {'the matches in use' if state.matched else 'the rules alone'}")
        looks = ("check-circle", "good") if figures.connected else ("alert", "warning")
        self._icon.setPixmap(icon(*looks).pixmap(18, 18))
        self.cause.setText(figures.breaks[0] if figures.breaks else "")
        for each in self.cause, self.next_button:
            each.setVisible(bool(figures.breaks))
        self._enable()

    def _go_to_break(self) -> None:
        if self._state:
            number = self._break_number % len(self._state.cut_off)
            self._break_number += 1
            self.cause.setText(self._state.figures.breaks[number])
            self.photo_wanted.emit(self._state.cut_off[number])

    def _has_only_imported_poses(self) -> bool:
        return bool(self._document.project and has_only_imported_poses(self._document.project))

    def _enable(self) -> None:
        status = self._state.calibration if self._state else Status.MISSING
        status = Status.STALE if self._has_only_imported_poses() else status
        self.solve_button.setText(_SOLVE_WORDS[status])
        self.solve_button.setEnabled(status is not Status.CURRENT and not self._jobs.running)

    def _solve(self) -> None:
        job = deferred("calibrate:calibrate", self._document.path, redo=self._has_only_imported_poses())
        self._jobs.start("Solving the cameras", job)


def _count_line(rule: Rule, count: int) -> str:
    return f"{'Let in' if rule.allows else 'Kept out'}, {rule.name.lower().replace('_', ' ')}: {count:,}"
