"""Calibration with known intrinsics, rigs, panoramas, fisheyes and masks, against the true cameras."""

import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

from scenewright.app.cli import main
from scenewright.core.calibration.rigging import is_in_metres
from scenewright.core.formats.colmap import read_reconstruction
from scenewright.core.formats.images import write_image
from scenewright.core.options import CalibrationOptions, Lens, Mapper
from scenewright.core.progress import SILENT, Notice, Reporter
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project, Status
from scenewright.core.rendering.lens import distort, pinhole_for, undistort, within_reach
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.masks import MaskKind, Origin
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.curate import gather_curation
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import calibration_folder, load_calibration
from scenewright.core.stages.rigs import Rigs
from scenewright.core.stages.setup import setup_of
from scenewright.core.synthetic.paths import ground_path
from scenewright.widgets.panels.rig.dialogs import DefineRigDialog, ImportRigDialog
from scenewright.widgets.panels.rig.panel import RigPanel
from tests.panels import wait_until
from tests.reference import psnr
from tests.rigged import (
    CAMERA,
    RIGHT_FROM_LEFT,
    against_truth,
    camchain_text,
    fisheye_photo,
    rights_from_lefts,
    write_stereo,
)
from tests.shoot import campus

BASELINE_M = float(np.linalg.norm(RIGHT_FROM_LEFT[:3, 3]))


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stereo")
    truth = write_stereo(campus(), folder / "photos")
    (folder / "chain.yaml").write_text(camchain_text())
    import_inputs(folder / "project", [folder / "photos"])
    calibrate(folder / "project")
    return folder, truth


@pytest.fixture
def project(stereo, tmp_path):
    """Calibrated without a rig."""
    return shutil.copytree(stereo[0] / "project", tmp_path / "project")


def views_of(project):
    return load_calibration(project).models[0].views


def stored_model(project):
    return read_reconstruction(calibration_folder(Project.open(project)) / "0")


@pytest.mark.parametrize(("mapper", "redo"), [(Mapper.INCREMENTAL, False), *((mapper, True) for mapper in Mapper)])
def test_a_known_rig_is_held_and_gives_metres(stereo, project, mapper, redo):
    Rigs.open(project).import_rig(stereo[0] / "chain.yaml", lock=True)
    assert Project.open(project).calibration_status() is Status.STALE
    assert not is_in_metres(stored_model(project), setup_of(Project.open(project)))
    assert calibrate(project, CalibrationOptions(mapper=mapper), redo=redo).models == [12]
    views = views_of(project)
    assert {view.camera for view in views} == {CAMERA}
    assert np.abs(rights_from_lefts(views) - RIGHT_FROM_LEFT).max() < 1e-9
    scale, error_m = against_truth(views, stereo[1])
    assert scale == pytest.approx(1, abs=0.01) and error_m < 0.05
    assert is_in_metres(stored_model(project), setup_of(Project.open(project)))
    assert stored_model(project).num_reg_frames() == 6


def test_a_defined_rig_is_solved_and_scaled_by_its_baseline(stereo, project):
    Rigs.open(project).define_rig("pair", ["cam0", "cam1"], BASELINE_M)
    calibrate(project, redo=True)
    poses = rights_from_lefts(views_of(project))
    assert np.ptp(poses, axis=0).max() < 1e-9
    assert np.linalg.norm(poses[0, :3, 3]) == pytest.approx(BASELINE_M)
    assert poses[0] == pytest.approx(RIGHT_FROM_LEFT, abs=0.08)
    assert against_truth(views_of(project), stereo[1])[0] == pytest.approx(1, abs=0.02)


def test_unlocked_intrinsics_are_refined_and_locked_ones_are_not(stereo, project, tmp_path):
    (wrong := tmp_path / "wrong.yaml").write_text(camchain_text().replace("330.0, 332.0", "350.0, 352.0"))
    Rigs.open(project).import_intrinsics(wrong, camera="cam0", lock=True, name="lens")
    calibrate(project)
    assert views_of(project)[0].camera.fx == 350
    Rigs.open(project).lock("lens", False)
    calibrate(project)
    assert views_of(project)[0].camera.fx == pytest.approx(330, rel=0.015)


def test_an_excluded_photo_gets_no_pose_from_its_frame(stereo, project):
    rigs = Rigs.open(project)
    rigs.import_rig(stereo[0] / "chain.yaml", lock=True)
    rigs.project.decisions.record("Exclude", EXCLUDED.changes({rigs.project.photos[2].id: True}))
    assert calibrate(project).unregistered == {"cam0/02.jpg": "excluded"}
    assert against_truth(views_of(project), stereo[1])[1] < 0.05


def test_cameras_that_are_no_rig_are_not_forced_into_one(stereo, tmp_path):
    photos, events = shutil.copytree(stereo[0] / "photos", tmp_path / "photos"), []
    for number in range(6):
        shutil.copy(stereo[0] / f"photos/cam1/{number:02}.jpg", photos / f"cam1/{5 - number:02}.jpg")
    import_inputs(tmp_path / "project", [photos])
    Rigs.open(tmp_path / "project").define_rig("pair", ["cam0", "cam1"], BASELINE_M)
    summary = calibrate(tmp_path / "project", reporter=Reporter(events.append))
    assert summary.models == [12] and summary.error_px < 0.5
    assert any("cam1/ does not move as one" in event.text for event in events if isinstance(event, Notice))


def test_a_baseline_that_nothing_is_seen_across_is_not_trusted(stereo, tmp_path):
    photos, events = shutil.copytree(stereo[0] / "photos", tmp_path / "photos"), []
    for number in range(6):
        write_image(photos / f"cam1/{number:02}.jpg", np.full((300, 480, 3), number, np.uint8))
    import_inputs(tmp_path / "project", [photos])
    Rigs.open(tmp_path / "project").import_rig(stereo[0] / "chain.yaml", lock=True)
    assert calibrate(tmp_path / "project", reporter=Reporter(events.append)).models == [12]
    assert any("far from metres" in event.text for event in events if isinstance(event, Notice))


def test_masked_pixels_give_no_features_and_other_photos_keep_theirs(project):
    def pixels():
        graph = gather_curation(Project.open(project), CalibrationOptions(), SILENT).graph
        return [keypoints.pixels for keypoints in graph.keypoints]

    before, opened = pixels(), Project.open(project)
    masks, left_half = Masks(opened), np.tile(np.arange(480) < 240, (300, 1))
    mask = masks.store(left_half, next(iter(Origin)))
    opened.decisions.record("Mask", masks.changes({(opened.photos[0].id, MaskKind.OPERATOR): mask}))
    after = pixels()
    assert before[0][:, 0].min() < 50 and after[0][:, 0].min() >= 240
    assert np.array_equal(before[1], after[1])


def test_a_fisheye_of_190_degrees_calibrates_from_a_guess(tmp_path):
    truth = ground_path(Camera(500, 400, 150.0, 150.0, 250.0, 200.0, fisheye=True), 50)[:6]
    for view in truth:
        write_image(tmp_path / "photos" / view.name, photo := fisheye_photo(campus(), view))
    import_inputs(tmp_path / "project", [tmp_path / "photos"])
    assert calibrate(tmp_path / "project", CalibrationOptions(lens=Lens.OPENCV_FISHEYE)).models == [6]
    views = views_of(tmp_path / "project")
    assert views[0].camera.fx == pytest.approx(150, rel=0.02) and against_truth(views, truth)[1] < 0.1

    pinhole = pinhole_for(view.camera)
    assert np.degrees(np.arctan(pinhole.cx / pinhole.fx)) == pytest.approx(68, abs=0.5)
    back = distort(undistort(photo, view.camera), view.camera)
    assert not back[:, :60].any() and back[200, 80:420, 3].all()
    assert np.array_equal(within_reach(photo, view.camera)[..., 3] > 0, back[..., 3] > 0)
    assert psnr(back[back[..., 3] == 255][:, :3], photo[back[..., 3] == 255], 255) > 30


def test_panoramas_register_as_one_upright_rig(shared, tmp_path):
    import_inputs(tmp_path, sorted((shared / "data/panoramas/images").iterdir())[:4])
    assert calibrate(tmp_path).models == [16]
    project, model = Project.open(tmp_path), load_calibration(tmp_path).models[0]
    stored = stored_model(tmp_path)
    assert (stored.num_rigs(), stored.num_reg_frames()) == (1, 4)
    assert {view.camera.fx for view in model.views} == {project.photos[0].rig_slot.focal_px}
    assert min(-view.rotation[1] @ model.up for view in model.views) > np.cos(np.radians(3))
    assert all(a // 4 != b // 4 for a, b in gather_curation(project, CalibrationOptions(), SILENT).graph.matches)


def test_the_command(stereo, project, capsys):
    def rig(*arguments):
        with pytest.raises(SystemExit) as end:
            main(["rig", str(project), *map(str, arguments), "--json"])
        out, error = capsys.readouterr()
        return error if end.value.code == 2 else json.loads(out)

    assert "absent.json: no such file" in rig("import", "absent.json")
    assert "does not take --baseline" in rig("import", stereo[0] / "chain.yaml", "--baseline", 1)
    listing = rig("import", stereo[0] / "chain.yaml", "--lock")
    assert listing["rigs"][0]["sensors"][1]["offset_m"] == pytest.approx(BASELINE_M)
    assert [each["locked"] for each in rig("unlock", "chain cam1")["intrinsics"]] == [True, False]
    assert rig("remove", "chain")["rigs"] == []


def test_the_panel(stereo, project, window, qtbot, monkeypatch):
    def press(widget):
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=widget.rect().adjusted(8, 8, 0, 0).topLeft())

    qtbot.addWidget(panel := RigPanel(window.session))
    panel.show()
    window.session.document.open(project)
    wait_until(panel.define.isEnabled)
    press(panel.define)
    dialog = panel.findChild(DefineRigDialog)
    press(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))
    assert dialog.isVisible() and "from 2" in dialog.problem.text()
    dialog.reject()

    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(stereo[0] / "chain.yaml"), ""))
    press(panel.add_rig)
    press(panel.findChild(ImportRigDialog).buttons.button(QDialogButtonBox.StandardButton.Ok))
    wait_until(lambda: panel.photos.model().rowCount() == 12)
    press(panel.locked)
    assert Rigs.open(project).listing().rigs[0].locked is False
    window.session.document.undo()
    wait_until(panel.locked.isChecked)
    press(panel.calibrate)
    wait_until(lambda: not window.session.jobs.running)
    assert np.abs(rights_from_lefts(views_of(project)) - RIGHT_FROM_LEFT).max() < 1e-9
