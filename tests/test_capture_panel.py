"""The Capture workspace, by clicks and keys."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from scenewright.core.project.project import Project
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.sequences import Labels
from tests.filming import film, pan

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(window, qtbot, tmp_path):
    cue = "00:00:0{0},000 --> 00:00:0{0},999\nGPS (8.2, 47.00{0}, 18), H 45m\n\n"
    (tmp_path / "walk.srt").write_text("".join(map(cue.format, range(3))))
    import_inputs(tmp_path / "project", [film(tmp_path / "walk.mp4", pan(4 * np.arange(45)))])
    window.session.document.open(tmp_path / "project")
    qtbot.waitUntil(lambda: window.session.document.project is not None, timeout=20_000)
    window.show_workspace("Capture")
    shown = window.panels["capture.panel:CapturePanel"]
    qtbot.waitUntil(lambda: not shown.loupe.picture.isNull(), timeout=20_000)
    return shown


def stored(panel):
    return Project.open(panel.capture.project.path)


def test_excluding_and_labelling_are_saved_and_undone(window, panel, qtbot):
    qtbot.mouseClick(panel.filmstrip.viewport(), LEFT, pos=panel.filmstrip.frame_area(2).center())
    qtbot.mouseClick(panel.exclude_button, LEFT)
    assert stored(panel).excluded_names() == {stored(panel).photos[2].name} and "excluded" in panel.caption.text()
    qtbot.keyClick(panel.filmstrip, Qt.Key.Key_I)
    assert not stored(panel).excluded_names()
    qtbot.keyClick(panel.label_form.role, Qt.Key.Key_Down)
    for box, text in (panel.label_form.time, "2024-01-05 21:00"), (panel.label_form.appearance, "Winter night"):
        qtbot.keyClicks(box, text)
        qtbot.keyClick(box, Qt.Key.Key_Return)
    (sequence,) = Labels(stored(panel)).sequences
    assert (sequence.role, sequence.captured.hour, sequence.appearance) == ("ground", 21, "winter night")
    window.session.document.undo()
    assert panel.label_form.appearance.currentText() == ""
    with qtbot.waitSignal(window.session.failed):
        qtbot.keyClicks(panel.label_form.time, " or so")
        qtbot.keyClick(panel.label_form.time, Qt.Key.Key_Return)
    assert panel.label_form.time.text() == "2024-01-05 21:00:00"


def test_telemetry_alone_shows_its_track_and_says_what_to_add(window, panel, qtbot, tmp_path):
    import_inputs(tmp_path / "tracks", [tmp_path / "walk.srt"])
    window.session.document.open(tmp_path / "tracks")
    qtbot.waitUntil(lambda: bool(panel.capture and not panel.capture.project.photos), timeout=20_000)
    assert panel.plan.isVisible() and panel.loupe.picture.isNull() and not panel.exclude_button.isEnabled()


def test_the_plan_has_north_up_and_selects(window, panel, qtbot):
    (first,), (later,) = panel.plan.pixel_of(0), panel.plan.pixel_of(4)
    assert later[1] < first[1] - 20 and later[0] == pytest.approx(first[0])
    qtbot.mouseClick(panel.plan, LEFT, pos=QPoint(*later.round().astype(int).tolist()))
    assert window.session.selection.photo == stored(panel).photos[4].name


def test_a_dropped_frame_is_brought_in_and_the_video_is_picked_again(panel, qtbot):
    count = len(stored(panel).photos)
    frame = int(np.flatnonzero(panel.strip.series.photo < 0)[10])
    qtbot.mouseClick(panel.strip, LEFT, pos=QPoint(int(panel.strip.edges()[frame : frame + 2].mean()), 20))
    assert "same view" in panel.caption.text()
    qtbot.mouseClick(panel.include_button, LEFT)
    qtbot.waitUntil(lambda: len(panel.capture.project.photos) == count + 1, timeout=60_000)
    assert panel.strip.series.photo[frame] >= 0 and not panel.cut_form.apply_button.isEnabled()
    panel.cut_form.boxes["change"].setValue(0)
    qtbot.mouseClick(panel.cut_form.apply_button, LEFT)
    qtbot.waitUntil(lambda: len(panel.capture.project.photos) == 45, timeout=60_000)
