"""The decision history: signatures, undo across a restart, export, apply and merge."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from scenewright.core.project.project import Project
from scenewright.core.stages.sequences import BUCKETS, Labels
from scenewright.widgets.panels.history.panel import HistoryPanel
from scenewright.widgets.state.session import Session
from tests.curated import listed_project

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def reopen(qtbot, window, tmp_path, monkeypatch):
    """Opens the project from disk, with a new panel."""
    listed_project(tmp_path / "mine", a=5)

    def opened():
        monkeypatch.setenv("SCENEWRIGHT_AUTHOR", "")
        monkeypatch.delenv("SCENEWRIGHT_AUTHOR")
        Session()  # as a restart would make one
        window.session.document.open(tmp_path / "mine")
        qtbot.waitUntil(lambda: window.session.document.project is not None, timeout=30_000)
        panel = HistoryPanel(window.session)
        qtbot.addWidget(panel)
        panel.show()
        return panel

    return opened


def put(window, photo, bucket):
    window.session.document.edit(f"Put in {bucket}", BUCKETS.changes({f"id-a/{photo:04d}.jpg": (bucket,)}))


def listed(panel):
    return [panel.edits.index(at).data() for at in range(panel.edits.rowCount())]


def saved(path):
    return ["+".join(Labels(Project.open(path)).buckets_of(photo)) for photo in range(5)]


def merge(qtbot, monkeypatch, panel, path):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    qtbot.mouseClick(panel.merge_button, LEFT)
    qtbot.waitUntil(panel.merge_button.isEnabled, timeout=30_000)


def test_author_note_and_redo_outlast_a_restart(qtbot, window, reopen, tmp_path):
    panel = reopen()
    panel.signature.author.selectAll()
    qtbot.keyClicks(panel.signature.author, "night shift")
    qtbot.keyClicks(panel.signature.note, "<i>north door")
    put(window, 0, "front")
    put(window, 1, "back")
    qtbot.mouseClick(panel.undo_button, LEFT)
    assert saved(tmp_path / "mine")[:2] == ["front", ""]

    panel = reopen()
    undo, back, front = listed(panel)
    assert undo.startswith("Undo") and back.startswith("Put in back (undone)\nnight shift")
    assert front.startswith("Put in front “<i>north door”\nnight shift · 2")
    qtbot.mouseClick(panel.redo_button, LEFT)
    assert saved(tmp_path / "mine")[:2] == ["front", "back"] and not panel.redo_button.isEnabled()
    assert "night shift" in listed(panel)[0] and "undone" not in listed(panel)[2]


def test_conflicts_are_settled_one_by_one(qtbot, window, reopen, tmp_path, monkeypatch):
    theirs = listed_project(tmp_path / "theirs", a=5)
    changes = BUCKETS.changes({photo.id: ("back",) for photo in theirs.photos[:4]})
    theirs.decisions.record("Put in back", changes, "seen on site", "day shift")
    panel = reopen()
    for photo in range(3):
        put(window, photo, "front")
    merge(qtbot, monkeypatch, panel, theirs.decisions.path)
    box = panel.conflicts
    assert saved(tmp_path / "mine") == ["front"] * 3 + ["back", ""] and "day shift" in listed(panel)[1]
    assert box.heading.text() == "Conflict 1 of 3" and window.session.selection.photo == "a/0000.jpg"
    assert "Mine: front" in box.text.text() and "Theirs: back, by day shift" in box.text.text()
    qtbot.mouseClick(box.theirs_button, LEFT)
    qtbot.mouseClick(box.theirs_button, LEFT)
    qtbot.mouseClick(panel.undo_button, LEFT)
    assert box.heading.text() == "Conflict 1 of 2"
    box.for_all.click()
    qtbot.mouseClick(box.mine_button, LEFT)
    assert saved(tmp_path / "mine") == ["back", "front", "front", "back", ""] and box.isHidden()
    merge(qtbot, monkeypatch, panel, theirs.decisions.path)
    assert box.isHidden()


def test_an_export_applies_again_and_a_bad_table_changes_nothing(qtbot, window, reopen, tmp_path, monkeypatch):
    panel = reopen()
    put(window, 2, "back")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    with qtbot.waitSignal(window.session.jobs.finished, timeout=60_000):
        qtbot.mouseClick(panel.export_button, LEFT)
    qtbot.waitUntil(lambda: not window.session.document.loading, timeout=30_000)
    qtbot.mouseClick(panel.undo_button, LEFT)
    (tmp_path / "bad.csv").write_text("image,bucket\na/0000.jpg,front\nnowhere.jpg,back\n")
    merge(qtbot, monkeypatch, panel, tmp_path / "bad.csv")
    assert "bad.csv, line 3" in window.messages.messages[-1] and not any(saved(tmp_path / "mine"))
    merge(qtbot, monkeypatch, panel, tmp_path / "out" / "decisions.csv")
    assert saved(tmp_path / "mine") == ["", "", "back", "", ""]
