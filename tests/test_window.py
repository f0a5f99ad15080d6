"""The main job in the real window, by mouse and keyboard."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage, QPalette
from PySide6.QtWidgets import QCheckBox, QFileDialog

from scenewright.app.workspaces import WORKSPACES
from scenewright.core import api
from scenewright.core.geometry.poses import pose_at, unit
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.privacy import DRAWN
from scenewright.core.project.project import Project, Status
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.framing import first_look
from scenewright.core.scene.model import DEFAULT_UP, Model
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.worker import Failed, Stopped, Succeeded
from scenewright.widgets.common.controls import label
from scenewright.widgets.common.theme import THEMES
from scenewright.widgets.viewport.frusta import Frusta
from tests import panels
from tests.curated import add_review, listed_project

LEFT, PATIENCE_MS = Qt.MouseButton.LeftButton, 180_000


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier))


def settle(qtbot, window):
    session = window.session
    qtbot.waitUntil(lambda: not session.jobs.running and not session.document.loading, timeout=PATIENCE_MS)
    window.show_workspace(window.workspace.title)


def outcome_of(qtbot, window, action):
    with qtbot.waitSignal(window.session.jobs.finished, timeout=PATIENCE_MS) as finished:
        action()
    settle(qtbot, window)
    return finished.args[0]


def build_panel(window, **training):
    panel = window.panels["build.panel:BuildPanel"]
    panel._training_form.show_options(api.TrainingOptions(**training))
    return panel


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory, small_campus):
    project = tmp_path_factory.mktemp("window") / "project"
    api.build(project, [small_campus], training=api.TrainingOptions(steps=200))
    return project


def test_drop_a_folder_press_one_button_and_watch(qtbot, window, small_campus):
    document, previews = window.session.document, []
    outcome_of(qtbot, window, lambda: drop(window, small_campus / "images"))
    assert len(document.project.photos) == 12
    assert small_campus not in document.path.parents

    document.model_changed.connect(lambda: previews.append("cameras" if window.session.jobs.running else ""))
    document.splats_changed.connect(lambda: previews.append("splats" if window.session.jobs.running else ""))
    button = build_panel(window, seconds=3).build_button
    assert isinstance(outcome_of(qtbot, window, lambda: qtbot.mouseClick(button, LEFT)), Succeeded)
    assert previews.index("cameras") < previews.index("splats")
    assert len(document.model.views) == 12
    assert document.losses[-1][1] < document.losses[0][1]
    assert not button.isEnabled()
    assert window.settings.recent() == [document.path]


@pytest.mark.parametrize("surface", ["cpu", "opengl"])
def test_fly_and_look_through_a_camera(qtbot, request, monkeypatch, finished_project, surface):
    monkeypatch.setenv("SCENEWRIGHT_VIEWPORT", surface)
    window = request.getfixturevalue("window")
    viewport, frames = window.viewport, []
    viewport.frame_shown.connect(frames.append)
    drop(window, finished_project)
    qtbot.waitUntil(lambda: bool(frames and frames[-1].splats and viewport.frusta), timeout=PATIENCE_MS)

    start, ahead = viewport.navigator.centre, viewport.navigator.rotation[2]
    qtbot.keyPress(viewport, Qt.Key.Key_S)
    qtbot.waitUntil(
        lambda: bool((start - viewport.navigator.centre) @ ahead > 0.6 * viewport.navigator.distance),
        timeout=PATIENCE_MS,
    )
    qtbot.keyRelease(viewport, Qt.Key.Key_S)
    qtbot.waitUntil(lambda: any(frame.moving for frame in frames) and not frames[-1].moving, timeout=PATIENCE_MS)

    view = window.session.document.model.views[5]
    pixel = viewport.view().project(view.centre[None])[0][0]
    qtbot.mouseClick(viewport, LEFT, pos=QPoint(*pixel.astype(int).tolist()))
    assert window.session.selection.photo == view.name
    qtbot.waitUntil(lambda: viewport.wipe.photo is not None, timeout=PATIENCE_MS)
    np.testing.assert_allclose(viewport.view().cam_from_world, view.cam_from_world, atol=1e-9)

    middle = viewport.rect().center()
    for offset, drag in (0, 100), (-200, 60):
        qtbot.mousePress(viewport, LEFT, pos=middle + QPoint(offset, 0))
        qtbot.mouseMove(viewport, middle + QPoint(offset + drag, 0))
        qtbot.mouseRelease(viewport, LEFT, pos=middle + QPoint(offset + drag, 0))
        assert viewport.wipe.share > 0.55
        assert (window.session.selection.photo is None) == bool(offset)  # the divider wipes; elsewhere orbits away


def test_cancel_and_a_crash_leave_the_window_working_and_the_job_resumable(qtbot, window, small_campus):
    document, jobs = window.session.document, window.session.jobs
    outcome_of(qtbot, window, lambda: drop(window, small_campus))
    button = build_panel(window, seconds=600).build_button
    for stop, kind in (
        (window.job_strip.cancel_button.click, Stopped),
        (lambda: jobs._current[0].process.kill(), Failed),
    ):
        qtbot.mouseClick(button, LEFT)
        qtbot.waitUntil(lambda: document.splats is not None, timeout=PATIENCE_MS)
        assert isinstance(outcome_of(qtbot, window, stop), kind)
        assert document.project.training_status() is Status.MISSING
        assert button.isEnabled()
    assert any(message.startswith("Resuming") for message in window.messages.messages)
    assert "crashed" in window.messages.messages[-1]


def test_bad_input_shows_as_text_in_the_message_bar(qtbot, window, tmp_path):
    (empty := tmp_path / "<b>empty").mkdir()
    assert isinstance(outcome_of(qtbot, window, lambda: drop(window, empty)), Failed)
    assert window.messages.isVisible()
    assert "<b>empty: holds no photos" in window.messages.messages[-1]
    assert window.windowTitle() == "Scenewright"


def test_every_workspace_opens_without_torch_gsplat_or_pycolmap(finished_project, tmp_path):
    script = f"""
import sys
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scenewright.app.window import MainWindow
application = QApplication([])
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[2])
window = MainWindow()
window.show()
window.files.open_paths([Path(sys.argv[1])])
while not window.session.document.project:
    QTest.qWait(20)
for title in {[workspace.title for workspace in WORKSPACES]}:
    window.show_workspace(title)
    QTest.qWait(500)
print(sorted({{"torch", "gsplat", "pycolmap"}} & set(sys.modules)))
"""
    ran = subprocess.run([sys.executable, "-c", script, finished_project, tmp_path], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.strip()) == (0, "[]"), ran.stderr
    assert "Traceback" not in ran.stderr


def test_splats_from_before_a_blur_leave_the_screen_until_it_is_undone(qtbot, window, finished_project, tmp_path):
    document = window.session.document
    drop(window, shutil.copytree(finished_project, tmp_path / "project"))
    qtbot.waitUntil(lambda: document.splats is not None, timeout=PATIENCE_MS)
    document.edit("Blur", DRAWN.changes({document.project.photos[0].id: ((0.1, 0.1, 0.4, 0.4),)}))
    qtbot.waitUntil(lambda: document.splats is None and document.scene is None, timeout=PATIENCE_MS)
    document.undo()
    qtbot.waitUntil(lambda: document.splats is not None, timeout=PATIENCE_MS)


def test_options_that_exclude_each_other_are_refused_and_put_back(qtbot, window, finished_project):
    drop(window, finished_project)
    settle(qtbot, window)
    panel = build_panel(window, gpus=2)
    moves = next(box for box in panel.findChildren(QCheckBox) if "moves" in box.text())
    with qtbot.waitSignal(window.session.failed) as failed:
        moves.click()
    assert "cannot be combined" in failed.args[0]
    assert not moves.isChecked()
    assert build_panel(window, dynamic=True)._training_form.options == api.TrainingOptions(dynamic=True)


def test_leaving_a_wide_workspace_does_not_widen_the_window(qtbot, window, finished_project):
    drop(window, finished_project)
    settle(qtbot, window)
    for title in "Present", "Graph":  # a dock that exists already is shown at once
        window.show_workspace(title)
        qtbot.wait(50)
    window.resize(width := window.minimumSizeHint().width() + 20, window.height())
    qtbot.waitUntil(lambda: window.width() == width)
    window.show_workspace("Present")
    qtbot.wait(50)
    assert window.width() == width


def test_estimate_says_what_training_would_do(qtbot, window, finished_project):
    drop(window, finished_project)
    settle(qtbot, window)
    panel = build_panel(window, max_splats=20_000)
    assert isinstance(outcome_of(qtbot, window, panel.estimate_button.click), Succeeded)
    assert panel.estimate_words.text().startswith("Up to 20,000 splats")


@pytest.mark.parametrize("step", [0, 1])
def test_frames_from_cameras_that_stand_still_are_taken_to_move(qtbot, window, tmp_path, step):
    project, camera = listed_project(tmp_path / "project", a=3, b=3), Camera.from_fov(640, 400, 50)
    places = [np.array([at // 3, step * at, 0.0]) for at in range(6)]
    views = [View(camera, pose_at(at, np.eye(3)), each.name) for at, each in zip(places, project.photos, strict=True)]
    add_review(project, [(0, 3)], views=views)
    drop(window, project.path)
    settle(qtbot, window)
    assert window.panels["build.panel:BuildPanel"]._training_form.options.dynamic == (not step)


def test_edits_from_elsewhere_show_when_the_window_catches_up(qtbot, window, tmp_path):
    project, document = listed_project(tmp_path / "project", a=3), window.session.document
    drop(window, project.path)
    settle(qtbot, window)
    document.catch_up()
    assert not document.loading
    Project.open(project.path).decisions.record("Exclude", EXCLUDED.changes({project.photos[0].id: True}))
    add_review(project, [(1, 2)])
    document.catch_up()
    settle(qtbot, window)
    assert document.model and document.project.excluded_names() == {"a/0000.jpg"}


def test_a_change_of_theme_reaches_hidden_widgets(window):
    warning = label("Mind", "warning")
    warning.setParent(window)
    warning.ensurePolished()
    for theme in "light", "dark":
        window.set_light_theme(theme == "light")
        wanted = THEMES[theme]["warning"]
        panels.wait_until(lambda: warning.palette().color(QPalette.ColorRole.WindowText).name() == wanted, 20)  # noqa: B023


def test_the_view_is_saved_whole_or_not_at_all(window, tmp_path, monkeypatch):
    (folder := tmp_path / "views").mkdir()
    for name in "plain", "photo.JPG", "odd.xyz":
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(folder / name), ""))
        window.files.save_picture(window.grab().toImage())
        panels.settle(window, 0.02)
    assert {each.name: QImage(each).width() > 0 for each in folder.iterdir()} == {"plain.png": True, "photo.JPG": True}
    assert "odd.xyz: could not be written" in window.messages.messages[-1]


def test_a_place_is_first_seen_from_within_and_an_object_from_outside():
    rays, camera = unit(np.random.default_rng(0).normal(size=(3000, 3))), Camera.from_fov(640, 400, 50)
    radii = np.where(np.arange(3000) % 4, 1.0, np.linspace(8, 12, 3000))
    place = Splats.spheres(rays * radii[:, None], 0.03 * radii, np.full((3000, 3), 0.5), 0.9)
    assert 1 < np.linalg.norm(first_look(place, DEFAULT_UP, camera).centre) < 8
    thing = Splats(place.table[radii == 1])
    view = first_look(thing, DEFAULT_UP, camera)
    assert view.contains(*view.project(thing.positions)).all()


def test_every_one_of_many_cameras_is_drawn_and_the_nearest_as_pyramids():
    camera, centres = Camera.from_fov(640, 400, 50), np.arange(1, 3001)[:, None] * np.array([0, 0, 1.0])
    views = [View(camera, pose_at(at, np.eye(3)), str(at[2])) for at in centres]
    frusta = Frusta(Model(views, centres, np.zeros((3000, 3), np.uint8), DEFAULT_UP))
    frusta.recolour({}, "white")
    dots, pyramids = frusta.marks_seen_from(View(camera, pose_at(np.array([0, 0, -900.0]), np.eye(3))), None, 1)
    assert sorted(dots.points[:, 2]) == list(range(2001, 3001))
    assert len(pyramids.lines) == 2000 * 10
