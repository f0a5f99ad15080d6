"""The Repair workspace: a column of steps, and beside it the chosen round's generated views."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from scenewright.core.project.rounds import State
from scenewright.widgets.common.controls import column, label, row
from scenewright.widgets.panels.repair.history import History
from scenewright.widgets.panels.repair.launcher import Launcher
from scenewright.widgets.panels.repair.review import Review
from scenewright.widgets.panels.repair.state import RepairState
from scenewright.widgets.panels.repair.targets import Targets
from scenewright.widgets.panels.repair.weakness import Weakness
from scenewright.widgets.state.session import Session

_COLUMN_PX, _MARGIN_PX, _ANY_PX = 270, 12, 1 << 20


class RepairPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._state = state = RepairState(session, self)
        self.weakness, self.targets, self.launcher = Weakness(state), Targets(state), Launcher(state)
        self.history, self.review, self._steps = History(state), Review(state), QWidget()
        self._announced = ""
        steps = column(self.weakness, self.targets, self.launcher, self.history)
        steps.setSpacing(10)
        steps.setStretchFactor(self.targets, 1)
        steps.setStretchFactor(self.history, 1)
        self._steps.setLayout(steps)
        self._empty = label(role="muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for each in self._steps, self._empty:
            each.setFixedWidth(_COLUMN_PX)
        layout = row(self._empty, self._steps, self.review, margin=_MARGIN_PX)
        layout.setSpacing(_MARGIN_PX)
        self.setLayout(layout)
        self.history.chosen.connect(self._arrange)
        self.history.compared.connect(self.weakness.set_note)

    def showEvent(self, event: QShowEvent) -> None:
        self._state.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.history.leave()
        self.weakness.leave()

    def _arrange(self) -> None:
        chosen, usable = self.history.round, self._state.rounds is not None
        reviewing = bool(chosen and chosen.generated and self.history.views.isChecked())
        self._empty.setText(self._state.problem)
        self._empty.setVisible(not usable)
        self._steps.setVisible(usable)
        self.review.show_round(chosen if reviewing else None)
        self.review.setVisible(reviewing)
        self.setMaximumWidth(_ANY_PX if reviewing else _COLUMN_PX + 2 * _MARGIN_PX)
        self.weakness.follow()
        idle = not self._state.session.jobs.running
        if idle and chosen and chosen.state is State.WAITING and chosen.id != self._announced:
            self._announced = chosen.id
            self.review.setFocus()
