"""The Present workspace, by mouse and keyboard in the real window."""

import av
import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from scenewright.core.formats.splats.files import read_splats
from scenewright.core.scene.camera_path import Key
from scenewright.core.stages.convert import convert
from scenewright.core.stages.film import open_studio
from scenewright.core.stages.loading import load_scene
from tests.panels import settle, wait_until
from tests.yard import UP, facing_the_wall, slab, store_splats, yard

pytest_plugins = ["tests.yard"]

LEFT, K, NONE = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier.NoModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
BLOB = slab((9, 1, 3), (9.2, 1.2, 3.2), 0.1, [1, 0, 1])


class Presenter:
    def __init__(self, window, qtbot, source):
        self.window, self.qtbot, self.session, self.document = window, qtbot, window.session, window.session.document
        self.document.open(source)
        wait_until(lambda: self.document.scene)
        window.show_workspace("Present")
        self.panel = window.panels["present.panel:PresentPanel"]
        self.stand(facing_the_wall(2))

    def wait(self):
        settle(self.window, 0.03)

    def stand(self, view):
        self.session.camera.go_to(view)
        self.wait()

    def press(self, key, modifier=NONE):
        self.qtbot.keyClick(self.window.viewport, key, modifier)
        self.wait()

    def click(self, button):
        self.qtbot.mouseClick(button, LEFT)
        self.wait()

    def on_screen(self, point):
        pixel = self.session.camera.view.project(np.array([point], float))[0][0] / self.window.devicePixelRatioF()
        return QPoint(*pixel.round().astype(int).tolist())

    def drag(self, *points, modifier=NONE):
        viewport, places = self.window.viewport, [self.on_screen(point) for point in points]
        self.qtbot.mousePress(viewport, LEFT, modifier, places[0])
        for place in places[1:]:
            self.qtbot.mouseMove(viewport, place)
        self.qtbot.mouseRelease(viewport, LEFT, modifier, places[-1])
        self.wait()


def test_lasso_brush_move_delete_and_undo(window, qtbot, yard_project):
    store_splats(yard_project, yard(BLOB))
    user = Presenter(window, qtbot, yard_project)
    page, whole = user.panel.clean, len(yard(BLOB))
    user.press(K.Key_O)
    user.drag((9, 0.6, 2.6), (9, 1.6, 2.6), (9, 1.6, 3.6), (9, 0.6, 3.6))
    assert page.outcome.count > len(BLOB)  # and the wall behind it
    page.reach.setValue(round(page.reach.maximum() * 10 / (10 + user.session.camera.distance)))
    user.wait()
    assert page.outcome.count == len(BLOB)
    assert user.session.shown_scene is not user.document.scene
    user.press(K.Key_B)
    page.brush_size.setValue(40)
    user.drag((9.1, 1.1, 3.1), modifier=CONTROL)
    assert page.outcome.count == 0
    user.drag((9.1, 1.1, 3.1))

    user.press(K.Key_T)
    start = user.session.overlays.handles["move 2"][0].mean(axis=0)
    user.drag(start, start + 0.5 * UP, start + UP)
    user.click(page.apply)
    assert load_scene(yard_project).splats.positions[-len(BLOB) :] == pytest.approx(BLOB[:, :3] + UP, abs=0.05)
    user.press(K.Key_B)
    user.drag((9.1, 1.1, 4.1))
    user.press(K.Key_Delete)
    assert len(user.session.shown_scene.splats) == len(load_scene(yard_project).splats) == len(yard())
    window.files.close()
    user = Presenter(window, qtbot, yard_project)
    user.press(K.Key_Z, CONTROL)
    assert (len(user.document.splats), page.steps.count()) == (whole, 1)
    window.show_workspace("Scene")
    assert not (user.session.overlays.tool or user.session.overlays.handles or user.session.overlays.text)


def test_floaters_are_previewed_then_removed(window, qtbot, yard_project):
    store_splats(yard_project, yard(BLOB))
    user = Presenter(window, qtbot, yard_project)
    user.press(K.Key_F)
    found = user.panel.clean.outcome.count
    assert found >= len(BLOB)
    assert not user.document.decisions.done
    user.click(user.panel.clean.floaters.remove)
    assert len(user.session.shown_scene.splats) == len(yard(BLOB)) - found
    assert window.messages.messages[-1].startswith(f"Removed {found} floaters")
    user.click(user.panel.clean.floaters.remove)
    assert window.messages.messages[-1].startswith("Found no floaters")
    assert len(user.document.decisions.done) == 1


def test_a_file_is_cropped_and_levelled_and_keeps_its_edits_without_changing(window, qtbot, yard_file):
    before, user = yard_file.read_bytes(), Presenter(window, qtbot, yard_file)
    page = user.panel.clean
    user.click(page.levelling.by_points)
    for point in (20, -3, 2), (20, 3, 2), (20, 0, 6):
        qtbot.mouseClick(window.viewport, LEFT, NONE, user.on_screen(point))
        user.wait()
    assert user.document.scene.up == pytest.approx([-1, 0, 0], abs=1e-3)
    user.press(K.Key_Z, CONTROL)
    user.stand(facing_the_wall(2))
    user.press(K.Key_X)
    boxed, (face, tip) = page.outcome.count, user.session.overlays.handles["1 0"][0]
    user.drag((face + tip) / 2, face, 2 * face - tip)
    assert 0 < (kept := page.outcome.count) < boxed
    user.click(page.crop)
    window.files.close()
    assert len(Presenter(window, qtbot, yard_file).document.splats) == kept
    convert(yard_file, yard_file.with_name("cropped.ply"), edited=True)
    assert len(read_splats(yard_file.with_name("cropped.ply")).splats) == kept
    assert yard_file.read_bytes() == before


def test_keys_make_a_path_that_previews_and_exports(window, qtbot, yard_project, tmp_path):
    user = Presenter(window, qtbot, yard_project)
    page = user.panel.paths
    user.panel.tabs.setCurrentIndex(1)
    for x in 0, 4, 8:
        user.stand(facing_the_wall(x))
        user.press(K.Key_K)
    assert not user.session.overlays.layers["camera path"]  # from on the last key, its outline would frame the picture
    window.viewport.moved()
    assert user.session.overlays.layers["camera path"]
    page.keys.item(1, 0).setText("2,5")
    page.keys.item(2, 1).setText("wide")
    page.length.setValue(0.6)
    keys = open_studio(yard_project).paths()["Path 1"].keys
    assert np.array([(key.at_s, key.position[0], key.fov_deg) for key in keys]) == pytest.approx(
        np.array([(0, 0, 60), (0.25, 4, 60), (0.6, 8, 60)])
    )
    user.stand(facing_the_wall(1, 2))
    user.press(K.Key_F5)
    assert user.session.presenting
    wait_until(lambda: not page.pilot.flying)
    assert user.session.camera.view.centre == pytest.approx([8, 0, 1.5])
    user.press(K.Key_Escape)
    page.size_box.setCurrentText("128 x 96")
    page.export_video(tmp_path / "walk.mp4")
    user.wait()
    with av.open(tmp_path / "walk.mp4") as container:
        frames = list(container.decode(video=0))
    assert len(frames) == 19
    photos = [cv2.imread(str(file)) for file in sorted(yard_project.parent.glob("data/images/left/*"))]
    pictures = (frames[number].to_ndarray(format="bgr24") for number in (0, -1))
    assert [np.argmax([cv2.PSNR(picture, photo) for photo in photos]) for picture in pictures] == [0, 8]


def test_bookmarks_are_stepped_through_in_full_screen_and_views_are_scored(window, qtbot, yard_project):
    user = Presenter(window, qtbot, yard_project)
    page = user.panel.bookmarks
    user.panel.tabs.setCurrentIndex(2)
    for x in 1, 7:
        user.stand(facing_the_wall(x))
        user.press(K.Key_N)
    page.marks.item(0).setText("<b>gate</b>")
    user.click(page.full_screen)
    user.press(K.Key_PageDown)
    wait_until(lambda: not page.pilot.flying)
    assert Key.of(user.session.camera.view).position == pytest.approx((1, 0, 1.5))
    assert set(open_studio(yard_project).bookmarks()) == {"<b>gate</b>", "View 2"}
    user.press(K.Key_Escape)

    user.panel.tabs.setCurrentIndex(3)
    page = user.panel.evaluate
    user.click(page.start)
    assert page.evaluation.scores.psnr > 50
    qtbot.mouseClick(page.worst.viewport(), LEFT, NONE, page.worst.visualItemRect(page.worst.item(0)).center())
    assert user.session.selection.photo == page.evaluation.views[0].name
