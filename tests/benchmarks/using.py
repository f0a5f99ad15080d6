"""What a person can do in the window, found by looking at it, so that new controls are tried too.

A deed is a name and a function.
"""

from functools import partial
from unittest.mock import patch

from PySide6.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QSlider,
    QTabBar,
    QToolBar,
)
from shiboken6 import isValid

from scenewright.widgets.common.background import Background
from scenewright.widgets.common.filmstrip import Filmstrip
from scenewright.widgets.common.zooming import ZoomingWidget

LEFT = Qt.MouseButton.LeftButton
_TICK_S, _WATCHED_S = 0.02, 0.4
_LEFT_OUT = {"Close", "Quit", "Guided tour", "Check this computer…"}  # they leave, or start a long job


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as a return to the outer loop would


def rest(window, quiet_s=0.06, longest_s=60):
    """Until nothing has run in the background for a moment. Whatever plays or flies is stopped after a while."""
    session, calm_s = window.session, 0.0
    owners = window, session, session.document, session.document.levels
    workers = [each for owner in owners for each in owner.findChildren(Background)]
    for tick in range(round(longest_s / _TICK_S)):
        pause(_TICK_S)
        if tick * _TICK_S > _WATCHED_S:
            hold_still(session)
        busy = session.jobs.running or any(isValid(each) and each.busy for each in workers)
        calm_s = 0.0 if busy else calm_s + _TICK_S
        if calm_s >= quiet_s:
            return


def hold_still(session):
    session.playback.set_playing(False)
    if session.camera.moving:
        session.camera.steered.emit()


def closing_dialogs(window):
    """From now on, whatever pops up is shown and then dismissed."""

    def dismiss():
        dialogs = (each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each.isVisible())
        if shown := QApplication.activePopupWidget() or next(dialogs, None):
            shown.close()

    timer = QTimer(window, interval=150)
    timer.timeout.connect(dismiss)
    timer.start()


def without_job(window, deed):
    """The job that a button asks for is not run: it might take hours, or download a model."""
    with patch.object(window.session.jobs, "start", lambda _, job: None):
        deed()


def workspaces(window):
    tabs = window.findChild(QToolBar).actions()
    return [(tab.text(), tab.trigger) for tab in tabs if tab.actionGroup() and tab.isEnabled()]


def commands(window):
    return [(text, item.trigger) for text, (_, item) in window.commands.items() if text not in _LEFT_OUT]


def tabs(window):
    return [
        (bar.tabText(at), partial(bar.setCurrentIndex, at))
        for bar in _shown(window, QTabBar)
        for at in range(bar.count())
        if bar.isTabVisible(at) and bar.isTabEnabled(at)
    ]


def controls(window):
    """Those on show. One that has gone by its turn does nothing."""
    found = []
    for view in _shown(window, QAbstractItemView):
        if not isinstance(view, QHeaderView):
            found.append((view, "click a row", partial(_click, view.viewport(), QPoint(40, 10))))
    for strip in _shown(window, Filmstrip):
        found.append((strip, "click a frame", partial(_click, strip.viewport(), QPoint(150, 60))))
    for canvas in _shown(window, ZoomingWidget):
        found += [(canvas, "click", partial(_click, canvas)), (canvas, "drag", partial(drag, canvas))]
    for slider in _shown(window, QSlider):
        found.append((slider, "slide", partial(slider.triggerAction, QSlider.SliderAction.SliderPageStepAdd)))
    for box in _shown(window, QComboBox):
        order = [(box.currentIndex() + 1 + step) % box.count() for step in range(box.count())]
        found += [(box, f"choose {box.itemText(at)}", partial(_choose, box, at)) for at in order[-5:]]
    for button in _shown(window, QAbstractButton):
        found.append((button, f"press {button.text() or button.toolTip()}", button.click))
    return [
        (f"{type(widget.parent()).__name__} {name}", partial(_if_shown, window, widget, deed))
        for widget, name, deed in found
    ]


def drag(widget, steps=6):
    middle = widget.rect().center()
    QTest.mousePress(widget, LEFT, pos=middle)
    for step in range(steps):
        QTest.mouseMove(widget, middle + QPoint(8 * step, 2 * step))
        pause(0.02)
    QTest.mouseRelease(widget, LEFT, pos=middle + QPoint(8 * steps, 2 * steps))


def fly(window, key=Qt.Key.Key_S, seconds=0.2):
    QTest.keyPress(window.viewport, key)
    pause(seconds)
    QTest.keyRelease(window.viewport, key)


def _shown(window, kind):
    holders = window.player, *window.panels.made.values()
    return [each for holder in holders if holder.isVisible() for each in holder.findChildren(kind) if each.isVisible()]


def _if_shown(window, widget, deed):
    if isValid(widget) and widget.isVisible() and widget.isEnabled():
        without_job(window, deed)


def _click(widget, at=None):
    QTest.mouseClick(widget, LEFT, pos=at or widget.rect().center())


def _choose(box, at):
    if at < box.count():
        box.setCurrentIndex(at)
        box.activated.emit(at)
