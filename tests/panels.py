"""Driving the curation panels as a person would, for tests and benchmarks."""

import time

from PySide6.QtCore import QEventLoop, QTimer

from scenewright.app.workspaces import WORKSPACES
from scenewright.widgets.common.background import Background


def wait_until(condition, timeout_s=120):
    """In a real event loop, which leaves the interpreter to other threads while it idles."""
    deadline, loop, timer = time.monotonic() + timeout_s, QEventLoop(), QTimer(interval=2)
    timer.timeout.connect(loop.quit)
    timer.start()
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        loop.exec()


def settle(window, quiet_s=0.2):
    """Until no job or background work has run for a moment."""
    workers, last_busy = [*window.findChildren(Background), *window.session.findChildren(Background)], time.monotonic()

    def quiet():
        nonlocal last_busy
        if window.session.jobs.running or window.session.document.loading or any(each.busy for each in workers):
            last_busy = time.monotonic()
        return time.monotonic() - last_busy > quiet_s

    wait_until(quiet)


def panel_of(window, title):
    return window.panels[next(each.centre for each in WORKSPACES if each.title == title)]


def open_panel(window, project, title):
    window.session.document.open(project)
    wait_until(lambda: window.session.document.project)
    window.show_workspace(title)
    settle(window)
    return panel_of(window, title)
