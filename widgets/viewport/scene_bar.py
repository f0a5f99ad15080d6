"""The look and the splat budget, each for the scenes that have one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from scenewright.widgets.common.controls import column, label, row
from scenewright.widgets.state.detail import BUDGETS
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.sliders import ShareSlider, Stops


class SceneBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, playback, levels = session, session.playback, session.document.levels
        self.look, self.stops, self.budget = ShareSlider("Look"), Stops(), QComboBox()
        self.budget.addItems([f"Draw up to {budget / 1e6:g} million splats" for budget in BUDGETS])
        self.budget.setCurrentIndex(BUDGETS.index(levels.budget))
        self.budget.setToolTip("More are sharper, and take more memory. Fewer are drawn while the camera moves.")
        self.budget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._looks, scale = QWidget(), column(self.look, self.stops)
        scale.setSpacing(0)
        self._looks.setLayout(row(label("Look", "muted"), scale))
        layout = row(self._looks, self.budget)
        layout.setContentsMargins(12, 4, 12, 4)
        layout.setSpacing(16)
        layout.insertStretch(1)
        layout.setStretchFactor(self._looks, 1)
        self.setLayout(layout)

        self.look.slid.connect(lambda share: playback.set_look(share * (len(playback.look_names) - 1)))
        self.stops.chosen.connect(playback.set_look)
        self.budget.activated.connect(lambda index: levels.set_budget(BUDGETS[index]))
        playback.changed.connect(self._show_look)

    def arrange(self) -> bool:
        """Show the controls that the scene calls for. Returns whether there are any."""
        wanted = len(self._session.playback.look_names) > 1, self._session.document.levels.detail is not None
        for control, shown in zip((self._looks, self.budget), wanted, strict=True):
            control.setVisible(shown)
        return any(wanted)

    def _show_look(self) -> None:
        look, names = self._session.playback.look, self._session.playback.look_names
        if look is not None:
            self.look.show_share(look / max(len(names) - 1, 1))
            self.stops.show_names(names, round(look))
