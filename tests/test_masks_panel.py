import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from scenewright.widgets.panels.masks.panel import MasksPanel
from tests.clip import SIZE, clip_project, frame, loaded, mover, overlap

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


@pytest.fixture
def panel(window, qtbot, tmp_path):
    window.session.document.open(clip_project(tmp_path))
    qtbot.waitUntil(lambda: window.session.document.project is not None, timeout=20_000)
    window.session.workspace_wanted.emit("Masks")
    qtbot.waitUntil(lambda: window.findChild(MasksPanel) is not None, timeout=20_000)
    found = window.findChild(MasksPanel)
    qtbot.waitUntil(lambda: found.canvas.editable, timeout=20_000)
    return found


def drag(qtbot, canvas, start, end, button=LEFT):
    area = canvas.photo_area
    first, last = ((area.topLeft() + QPointF(*pixel) * area.width() / SIZE[0]).toPoint() for pixel in (start, end))
    qtbot.mousePress(canvas, button, pos=first)
    qtbot.mouseMove(canvas, last)
    qtbot.mouseRelease(canvas, button, pos=last)


def test_paint_erase_undo_and_grow(panel, window, qtbot, tmp_path):
    project = tmp_path / "project"
    drag(qtbot, panel.canvas, (42, 72), (66, 96))
    drag(qtbot, panel.canvas, (200, 50), (200, 150))
    assert loaded(project, 0)[[84, 100, 20], [54, 200, 20], 3].tolist() == [0, 0, 255]
    drag(qtbot, panel.canvas, (150, 100), (250, 100), RIGHT)
    assert loaded(project, 0)[[100, 60], 200, 3].tolist() == [255, 0]
    for _ in range(2):
        qtbot.keyClick(window, "Z", Qt.KeyboardModifier.ControlModifier)
    with qtbot.waitSignal(window.session.jobs.finished, timeout=60_000):
        qtbot.mouseClick(panel.masks.grow, LEFT)
    assert overlap(loaded(project, 0)[..., 3] == 0, mover(0)) > 0.85


def test_draw_review_and_delete_a_blurred_region(panel, window, qtbot, tmp_path):
    project = tmp_path / "project"
    panel.tabs.setCurrentWidget(panel.privacy)
    drag(qtbot, panel.canvas, (78, 108), (30, 60))
    assert overlap((loaded(project, 0) != frame(0)).any(axis=2), mover(0)) > 0.85
    qtbot.waitUntil(lambda: panel.canvas._regions != [])
    drag(qtbot, panel.canvas, (50, 80), (50, 80))
    assert np.array_equal(loaded(project, 0), frame(0))
    qtbot.mouseClick(panel.privacy.approve, LEFT)
    assert window.session.selection.photo == "f1.png"
