"""The viewport with the controls that its scene calls for."""

from PySide6.QtWidgets import QWidget

from scenewright.widgets.common.controls import column
from scenewright.widgets.state.session import Session
from scenewright.widgets.viewport.viewport import Viewport


class Player(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.viewport = Viewport(session)
        self.setLayout(column(self.viewport))
