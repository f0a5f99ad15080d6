"""The Buckets panel, driven with real clicks and keys."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QInputDialog

from scenewright.core.project.project import Project, Status
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.sequences import Labels
from scenewright.core.synthetic.paths import ground_path
from scenewright.widgets.common.filmstrip import DRAGGED_FRAMES, Filmstrip, Strip
from tests.curated import add_review, listed_project

LEFT = Qt.MouseButton.LeftButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
CTRL, ALT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier


class User:
    """Counts each click and each key as an action."""

    def __init__(self, qtbot, window, project):
        self.qtbot, self.path, self.actions = qtbot, project.path, 0
        window.resize(1500, 900)
        window.session.document.open(project.path)
        qtbot.waitUntil(lambda: window.session.document.project is not None, timeout=30_000)
        window.show_workspace("Buckets")
        self.panel = window.panels["buckets.panel:BucketsPanel"]
        self.strip = self.panel.filmstrip
        self.wait()

    def wait(self):
        self.qtbot.waitUntil(lambda: self.panel.editor.suggestions is not None, timeout=30_000)

    def click(self, point, modifier=PLAIN):
        self.actions += 1
        assert self.strip.viewport().rect().contains(point)
        self.qtbot.mouseClick(self.strip.viewport(), LEFT, modifier, point)

    def click_frame(self, item, modifier=PLAIN):
        self.click(self.strip.frame_area(item).center(), modifier)

    def click_title(self, row, modifier=PLAIN):
        self.click(self.strip.title_area(row).center(), modifier)

    def click_ribbon(self, place, modifier=PLAIN):
        area = self.strip.ribbon_area(0)
        along = (place + 0.5) / len(self.strip.strips[0].items)
        self.click(QPoint(area.x() + round(along * area.width()), area.center().y()), modifier)

    def press(self, key, modifier=PLAIN):
        self.actions += 1
        self.qtbot.keyClick(QApplication.focusWidget(), key, modifier)

    def saved(self):
        return Labels(Project.open(self.path))

    def buckets(self):
        labels = self.saved()
        return ["+".join(labels.buckets_of(photo)) for photo in range(len(labels.ids))]


@pytest.fixture
def user(qtbot, window, tmp_path):
    return User(qtbot, window, listed_project(tmp_path / "project", a=6, b=6))


@pytest.mark.parametrize("way", ["suggestions from poses", "suggestions from corners", "ranges"])
def test_500_frames_at_an_uneven_pace_are_labelled_in_ten_actions(qtbot, window, tmp_path, way):
    project = listed_project(tmp_path / "project", ground=500)
    pace = np.cumsum(1 + 0.7 * np.sin(np.linspace(0, 9, 500)))
    path, degrees = ground_path(Camera.from_fov(640, 400, 50), 2000), 359.9 * pace / pace[-1]
    views = [replace(path[int(at / 0.18)], name=each.name) for at, each in zip(degrees, project.photos, strict=True)]
    truth = np.array(["front" if view.centre[1] < 0 else "back" for view in views])
    first, second = np.flatnonzero(truth[1:] != truth[:-1]) + 1
    if way == "suggestions from poses":
        add_review(project, [], views=views)
    user, key = User(qtbot, window, project), {"front": "1", "back": "2"}
    if way == "ranges":
        user.click_title(0)
        user.press(key[truth[0]])
        user.click_ribbon(first + 2)
        user.click_ribbon(second + 2, SHIFT)
        user.press(key[truth[first]])
    else:
        by_corners = [first - 9, first + 6, second - 5, second + 8]
        for frame in by_corners if "corners" in way else [0, np.searchsorted(degrees, 181), 499]:
            user.click_ribbon(frame)
            user.press(key[truth[frame]])
        user.press("a")
        qtbot.waitUntil(lambda: all(user.buckets()), timeout=30_000)
    assert user.actions <= 10 and np.mean(user.buckets() == truth) >= 0.98


def test_ranges_keys_a_corner_frame_and_undo(user):
    user.click_frame(0)
    user.click_frame(2, SHIFT)
    user.press("1")
    user.click_frame(3)
    user.press(Qt.Key.Key_End, SHIFT)
    user.press("2")
    user.click_frame(2)
    user.press("2", ALT)
    user.click_frame(0)
    user.click_frame(5, CTRL)
    user.press("0")
    assert user.buckets()[:7] == ["", "front", "back+front", "back", "back", "", ""]
    assert [user.panel.buckets.list.topLevelItem(at).text(2) for at in range(3)] == ["2", "3", "8"]
    user.press("z", CTRL)
    assert user.buckets()[:6] == ["front", "front", "back+front", "back", "back", "back"]
    assert user.panel.preview.caption.text().startswith("a/0005.jpg  ·  back")


def test_named_buckets_take_drops_and_bad_names_are_refused(user, qtbot, window):
    buckets = user.panel.buckets
    for name in "a+b", "<b>Hall 2":
        buckets.new_name.clear()
        buckets.new_name.setFocus()
        qtbot.keyClicks(buckets.new_name, name)
        user.press(Qt.Key.Key_Return)
    assert "a bucket's name" in window.messages.messages[0] and user.saved().buckets[2:] == ["<b>hall 2"]
    user.click_title(1)
    dragged = QMimeData()
    dragged.setData(DRAGGED_FRAMES, b"")
    for at, modifier in (2, PLAIN), (0, ALT):
        point = buckets.list.visualItemRect(buckets.list.topLevelItem(at)).center()
        for kind in QDragEnterEvent, QDropEvent:
            event = kind(QPointF(point), Qt.DropAction.CopyAction, dragged, LEFT, modifier)
            QApplication.sendEvent(buckets.list.viewport(), event)
    assert user.buckets() == [""] * 6 + ["<b>hall 2+front"] * 6
    buckets.list.setCurrentItem(buckets.list.topLevelItem(2))
    qtbot.mouseClick(buckets.remove_button, LEFT)
    assert user.buckets()[6:] == ["front"] * 6 and user.saved().buckets == ["front", "back"]


def test_sequences_are_split_joined_and_described(user, qtbot):
    bar = user.panel.sequence_bar
    user.click_frame(4)
    user.press("s")
    assert [len(strip.items) for strip in user.strip.strips] == [4, 2, 6]
    user.click_title(2)
    user.click_title(1, CTRL)
    user.press("j")
    qtbot.keyClick(bar.role, Qt.Key.Key_End)
    bar.ordered.click()
    qtbot.mouseClick(bar.rename_button, LEFT)
    dialog = bar.findChild(QInputDialog)
    dialog.setTextValue("orbit")
    dialog.accept()
    joined = user.saved().sequence_of(4)
    assert joined.photos.tolist() == [*range(6, 12), 4, 5]
    assert (joined.name, joined.role, joined.ordered) == ("orbit", "aerial", False)
    assert "aerial" in user.strip.strips[1].detail and "unordered" in user.strip.strips[1].detail


def test_figures_follow_labels_and_rules_and_lead_to_the_break(user, qtbot):
    status = user.panel.status
    assert (status.pairs.text(), status.connection.text()) == ("66 of 66 pairs allowed", "Connected")
    for row in range(2):
        user.click_title(row)
        user.press(str(row + 1))
    user.click_frame(0)
    user.wait()
    assert (status.pairs.text(), status.connection.text()) == ("30 of 66 pairs allowed", "In 2 parts")
    assert "b/0000.jpg to b/0005.jpg" in status.cause.text() and "share no bucket" in status.cause.text()
    qtbot.mouseClick(status.next_button, LEFT)
    assert user.strip.current == 6
    user.panel.rules.switches["same_bucket"].click()
    user.panel.rules.switches["loop_closures"].click()
    user.panel.rules.frames_apart.setValue(1)
    user.wait()
    assert (status.pairs.text(), status.connection.text()) == ("46 of 66 pairs allowed", "Connected")
    assert status.cause.isHidden() and user.saved().rules.window == 1


def test_only_suggestions_that_are_sure_enough_are_accepted(user):
    for frame, key in (0, "1"), (5, "2"):
        user.click_frame(frame)
        user.press(key)
    user.wait()
    user.press("n")
    assert user.strip.current in (2, 3) and "60% sure" in user.panel.preview.caption.text()
    user.panel.suggestions.least.setValue(70)
    user.press("a")
    assert user.buckets()[:6] == ["front", "front", "", "", "back", "back"]


def test_the_preview_shows_the_photo_or_says_why_not(user, qtbot):
    (user.path / "a").mkdir()
    Image.new("RGB", (640, 400), (200, 0, 0)).save(user.path / "a/0001.jpg")
    user.click_frame(1)
    qtbot.waitUntil(lambda: user.panel.preview.picture.width() == 640)
    shot = user.panel.preview.grab().toImage()
    assert shot.pixelColor(shot.rect().center()).red() == pytest.approx(200, abs=3)
    user.press(Qt.Key.Key_Right)
    qtbot.waitUntil(lambda: "0002.jpg" in user.panel.preview.words)


def test_an_edit_offers_a_re_solve(qtbot, window, tmp_path, monkeypatch):
    project, started = listed_project(tmp_path / "project", a=4), []
    add_review(project, [(0, 1), (1, 2), (2, 3)])
    monkeypatch.setattr(window.session.jobs, "start", lambda title, job: started.append(job.args))
    user = User(qtbot, window, project)
    assert not user.panel.status.solve_button.isEnabled()
    user.click_frame(0)
    user.press("1")
    user.wait()
    user.press("r", CTRL)
    assert Project.open(project.path).calibration_status() is Status.STALE
    assert started == [("calibrate:calibrate", project.path)]


def test_a_filmstrip_asks_only_for_the_frames_in_view(qtbot):
    asked = set()
    strip = Filmstrip(asked.add)
    qtbot.addWidget(strip)
    strip.resize(800, 400)
    strip.show_strips([Strip("", "", items) for items in np.split(np.arange(40_000), 40)])
    strip.show()
    strip.select(30_500)
    strip.grab()
    assert 30_500 in asked and len(asked) < 60
