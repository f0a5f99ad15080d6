"""The Sync page and the question about dropped videos, by clicks and keys."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from scenewright.core.project.project import Project
from scenewright.core.stages.clips import clips_of
from scenewright.core.synthetic.event import Event
from scenewright.widgets.panels.capture.sync_page import SyncPage
from tests.test_clips import blank_video

LEFT = Qt.MouseButton.LeftButton
SLOW = {"timeout": 60_000}


def test_dropped_videos_become_an_event_that_is_synced_and_nudged(window, qtbot, tmp_path):
    event, document = Event(), window.session.document
    window.files.drop([blank_video(tmp_path / f"{name}.mp4", event, at) for name, at in (("<b>a", 0), ("b", 0.4))])
    qtbot.mouseClick(next(each for each in window.findChild(QMessageBox).buttons() if "event" in each.text()), LEFT)
    qtbot.waitUntil(lambda: bool((page := window.findChild(SyncPage)) and page.loaded), **SLOW)
    page = window.findChild(SyncPage)
    assert "Find offsets" in page.advice.text()
    qtbot.mouseClick(page.find_button, LEFT)
    qtbot.waitUntil(lambda: page.table.topLevelItem(1).text(3).startswith("sound"), **SLOW)

    def stored_s():
        return clips_of(Project.open(document.path))[1].offset_s

    assert stored_s() == pytest.approx(0.4, abs=0.003)
    for key in Qt.Key.Key_BracketRight, Qt.Key.Key_BracketRight, Qt.Key.Key_BraceLeft:
        qtbot.keyClick(page.table, key)
    assert stored_s() == pytest.approx(0.59, abs=0.003)
    qtbot.waitUntil(lambda: page.table.topLevelItem(1).text(3) == "set by hand", **SLOW)
    page.lanes.time_chosen.emit(0.7)
    qtbot.keyClick(page.table, Qt.Key.Key_Right)
    qtbot.waitUntil(lambda: "frame 9 of" in page.frames.tiles[0][2].text(), **SLOW)
    assert "frame 3 of" in page.frames.tiles[1][2].text()
    qtbot.mouseClick(page.reset_button, LEFT)
    assert stored_s() == pytest.approx(0.4, abs=0.003)
    document.undo()
    assert stored_s() == pytest.approx(0.59, abs=0.003)
