"""Starts `serve` on the open scene, as the window's job."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QSpinBox, QWidget

from scenewright.core.serving.protocol import DEFAULT_HOST, DEFAULT_PORT
from scenewright.core.stages.deferred import deferred
from scenewright.widgets.common.controls import STRETCH, button, column, label, row
from scenewright.widgets.state.session import Session

_EVERY_ADDRESS = "0.0.0.0"
_ABOUT = (
    "Another program can then send a pose over HTTP, and gets the image and depth seen from there. "
    "You can go on flying. Cancel, in the status bar, stops the server."
)


class ServeDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle("Serve this scene")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(480)
        self.port = QSpinBox(maximum=65535, value=DEFAULT_PORT)
        self.port.setSpecialValueText("Any that is free")
        self.shared = QCheckBox("Let other computers connect")
        warning = label("There is no password: anyone on the network can see the scene.", "warning")
        warning.hide()
        self.shared.toggled.connect(warning.setVisible)
        self.confirm = button("Serve", self._start, primary=True)
        form = QFormLayout()
        form.addRow("Port", self.port)
        form.addRow("", self.shared)
        buttons = row(STRETCH, button("Cancel", self.reject), self.confirm)
        self.setLayout(column(label(_ABOUT, wrap=True), form, warning, STRETCH, buttons, margin=16))
        self.confirm.setDefault(True)
        session.jobs.expect("serve")

    def _start(self) -> None:
        host = _EVERY_ADDRESS if self.shared.isChecked() else DEFAULT_HOST
        job = deferred("serve:serve", self._session.document.path, host=host, port=self.port.value())
        self._session.jobs.start("Serving", job)
        self.accept()
