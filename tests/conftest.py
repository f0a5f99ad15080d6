import gc
import os
import sys
import threading
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail, not skip, the tests that need an NVIDIA GPU")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A module stays in one process for its fixtures, and all windows in one, since they need the focus."""
    with_windows = {item.path for item in items if "qapp" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("windows" if item.path in with_windows else item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """What is left of a window is destroyed here, and not by some thread of a later test."""
    result = yield
    if "qapp" in item.fixturenames:
        gc.collect()
        gc.enable()
    return result


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and independent scorers."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture
def window(qtbot, tmp_path, monkeypatch):
    """The real main window, with settings and documents of its own. It must leave no thread or job behind."""
    from PySide6.QtCore import QSettings

    from scenewright.app import files
    from scenewright.app.window import MainWindow

    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr(files, "user_documents_path", lambda: tmp_path / "documents")
    main = MainWindow()
    qtbot.addWidget(main)
    main.show()
    main.activateWindow()
    qtbot.waitUntil(main.isActiveWindow)
    yield main
    main.close()
    qtbot.waitUntil(lambda: not {"background", "job events"} & {t.name for t in threading.enumerate()}, timeout=60_000)


@pytest.fixture(scope="session")
def small_campus(tmp_path_factory):
    """A posed data set of twelve photos. Copy it before changing it."""
    from tests.small_campus import write_small_campus

    return write_small_campus(tmp_path_factory.mktemp("campus") / "données 校园")


@pytest.fixture(scope="session")
def qapp_args():
    from scenewright.widgets.viewport.surfaces import request_core_profile

    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys():
        pytest.skip("needs a display; `make test` provides one")
    request_core_profile()  # as the program does before it makes its application
    return ["scenewright"]
