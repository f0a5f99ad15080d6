"""python -m tests.screenshots DEMO_DIR OUT writes a picture of each workspace of a finished demo. Run it under Xvfb."""

import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from scenewright.app.window import MainWindow
from scenewright.app.workspaces import WORKSPACES
from scenewright.core.project.layout import demo_project
from scenewright.widgets.common.background import Background


def settle(window):
    quiet = 0
    while quiet < 8:
        loop = QEventLoop()  # QTest.qWait keeps the GIL from the threads that load
        QTimer.singleShot(100, loop.quit)
        loop.exec()
        busy = window.session.jobs.running or window.session.document.loading
        quiet = 0 if busy or any(each.busy for each in window.findChildren(Background)) else quiet + 1


def main(demo, out):
    application, settings = QApplication([]), tempfile.TemporaryDirectory()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings.name)
    window = MainWindow()
    window.resize(1366, 800)
    window.show()
    window.files.open_paths([demo_project(demo)])
    settle(window)
    out.mkdir(parents=True, exist_ok=True)
    for workspace in WORKSPACES:
        window.show_workspace(workspace.title)
        settle(window)
        assert window.width() == 1366, f"{workspace.title} does not fit"
        window.grab().save(str(out / f"{workspace.title.lower()}.jpg"), quality=88)
    window.close()
    application.shutdown()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
