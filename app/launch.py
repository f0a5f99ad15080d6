"""Starts Qt and shows the window."""

import signal
import sys
from collections.abc import Callable
from importlib.resources import files

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from scenewright.app.window import MainWindow
from scenewright.widgets.viewport.surfaces import request_core_profile


def run_window(begin: Callable[[MainWindow], None]) -> None:
    """`begin` is called once the window is up. This returns when it closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # safe at any moment, and Qt would swallow KeyboardInterrupt
    sys.setswitchinterval(0.001)  # a busy background thread hands the GIL to the UI thread this soon
    request_core_profile()
    application = QApplication(["scenewright"])
    application.setDesktopFileName("scenewright")  # by which Wayland finds its icon and its entry in the menu
    application.setWindowIcon(QIcon(str(files("scenewright.resources") / "icon.svg")))
    window = MainWindow()
    window.show()
    QTimer.singleShot(0, lambda: begin(window))
    application.exec()
