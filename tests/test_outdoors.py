import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from scenewright.core.geometry.poses import look_at
from scenewright.core.geometry.rig_motion import adjoint, motion_of, split_corrections, twists_of
from scenewright.core.geometry.similarity import Similarity, rotation_about
from scenewright.core.geometry.terrain import Terrain
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import SILENT, Notice, Reporter
from scenewright.core.project.project import Project
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.rendering.sky import dome, sky_colours, view_rays
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import moved_views
from scenewright.core.scene.sky import Sky, panorama_directions
from scenewright.core.stages.drive_frames import rig_layouts
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_model, load_scene
from scenewright.core.stages.rig_corrections import rig_corrections
from scenewright.core.stages.train import train
from scenewright.core.stages.training_plan import plan_training
from scenewright.core.synthetic.street import KERB_M, KERB_Y_M, road_middle
from scenewright.core.training.starting import first_checkpoint
from tests.benchmarks.street import psnr, synthetic_scores
from tests.drives import SMALL, bare_project, pose_errors, small_log

CROOKED = replace(SMALL, error_deg=0.5, error_m=0.05)
HELD_OUT = TrainingOptions(steps=700, max_splats=10_000, degree=0, holdout=("*4.jpg",))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outdoors")
    CROOKED.write(folder / "log")
    import_inputs(folder / "project", [folder / "log"])
    summary = train(folder / "project", HELD_OUT)
    assert set(summary.parts) >= {"LiDAR depth", "traffic", "rig refinement", "ground", "sky"}
    return folder / "project"


def test_the_sky_follows_a_change_of_frame_and_its_dome_looks_the_same():
    rng = np.random.default_rng(0)
    sky = Sky((0.5 + 0.4 * panorama_directions(64)).astype(np.float32), np.eye(3), np.zeros(0))
    for _ in range(5):
        view = View(Camera.from_fov(96, 64, 70), look_at(np.zeros(3), rng.normal(size=3), np.eye(3)[2]))
        expected = 0.5 + 0.4 * view_rays(view, 96).transpose(2, 0, 1)
        frame = Similarity(2.0, rotation_about(rng.normal(size=3)), rng.normal(size=3))
        assert np.abs(sky_colours(sky.moved(frame), moved_views([view], frame)[0]) - expected).max() < 0.01
    assert np.abs(Renderer(dome(sky, np.zeros(3), 100, 0)).render(view).planes[:3] - expected).max() < 0.04


def test_terrain_keeps_slopes_and_leaves_kerbs_free():
    x, y = np.random.default_rng(0).uniform((0, -8), (40, 8), (40_000, 2)).T
    points = road_middle(x) + np.column_stack([0 * x, y, KERB_M * (np.abs(y) > KERB_Y_M)])
    terrain = Terrain.under(points)
    patches, from_kerb = terrain.patches_of(points), np.abs(np.abs(y) - KERB_Y_M)
    assert (patches[from_kerb > 1] >= 0).mean() > 0.99
    assert (patches[from_kerb < 0.1] >= 0).mean() < 0.1
    assert (terrain.patches_of(points + np.array([0, 0, 0.5])) < 0).all()
    on_road = (np.abs(y) < 4) & (patches >= 0)
    slopes = road_middle(x + 0.5)[:, 2] - road_middle(x - 0.5)[:, 2]
    assert np.abs(terrain.normals[patches[on_road], 0] + slopes[on_road]).max() < 0.005


def test_a_twist_changes_frames_as_its_motion_does():
    rng = np.random.default_rng(0)
    for frame, twist in zip(map(motion_of, rng.normal(size=(20, 6))), rng.normal(0, 1e-4, (20, 6)), strict=True):
        moved = frame @ motion_of(twist) @ np.linalg.inv(frame)
        assert np.allclose(twists_of(moved[None])[0], adjoint(frame) @ twist, atol=1e-6)


def test_held_out_sweeps_never_reach_training(tmp_path, tmp_path_factory):
    log = shutil.copytree(small_log(tmp_path_factory.getbasetemp()), tmp_path / "log")
    (log / "boxes.csv").unlink()
    project, notices = bare_project(tmp_path / "project", log), []

    def first_splats(options):
        job = plan_training(
            project, options, Reporter(lambda each: isinstance(each, Notice) and notices.append(each.text))
        )
        return first_checkpoint(job.model, job.data, job.budget, 0, job.parts, job.unseeded).optimiser.values

    one_photo = replace(HELD_OUT, holdout=("back/00004.jpg",))
    before = first_splats(one_photo)
    (log / "lidar/00004.bin").write_bytes(b"spoilt")
    assert np.array_equal(before, first_splats(one_photo))
    assert "00004.bin" not in "".join(notices)
    first_splats(replace(HELD_OUT, holdout=("back/*",)))
    assert "00004.bin: is cut short" in "".join(notices)


def test_masking_hides_the_moving_car_and_keeps_the_parked_one(tmp_path, tmp_path_factory):
    project = bare_project(tmp_path / "project", small_log(tmp_path_factory.getbasetemp()))
    job = plan_training(project, TrainingOptions(traffic=Use.OFF, sky=Use.OFF, ground=Use.OFF), SILENT)
    view, time_s = SMALL.shots()[6 * 3]
    weights = job.data.photos[[each.name for each in job.data.views].index(view.name)][..., 3]
    moving = SMALL.street.render(view, time_s)[1] != SMALL.street.render(view)[1]
    assert moving.any()
    assert not weights[moving].any()
    assert (weights == 0).sum() < 4 * moving.sum()
    for name, kept in ("parked0", True), ("moving0", False):
        in_car = View(view.camera, np.linalg.inv(SMALL.street.cars(time_s)[name])).to_cam(job.model.points)
        assert (np.abs(in_car - (0, 0, 1)) < (2.2, 1, 0.6)).all(axis=1).any() == kept


def test_the_rig_is_refined_as_a_rig(trained):
    scene, logged = load_scene(trained), load_model(project := Project.open(trained), 0).views
    before, after = (
        pose_errors([v for v in views if v.name not in scene.held_out], CROOKED) for views in (logged, scene.views)
    )
    assert after[0] < 0.65 * before[0]
    layout, poses = (
        rig_layouts(project, logged)[0],
        [{v.name: v.cam_from_world for v in each} for each in (logged, scene.views)],
    )
    mountings, frames = split_corrections(layout, *poses)
    assert np.allclose(frames[4], (frames[3] + frames[5]) / 2, atol=1e-3)  # the held-out frame
    for name, (sensor, frame) in layout.slots.items():
        composed = motion_of(mountings[sensor]) @ motion_of(adjoint(layout.cam_from_rig[sensor]) @ frames[frame])
        assert np.allclose(composed @ poses[0][name], poses[1][name], atol=0.01)
    assert np.mean([each.turn_deg for each in rig_corrections(trained).cameras]) == pytest.approx(0.5, abs=0.2)


def test_depth_kerbs_and_sky_are_learnt(trained):
    scene = load_scene(trained)
    scores = synthetic_scores(scene, CROOKED)
    assert scores["depth_error_m"] < 1.0
    assert 8 < scores["kerb_of_15_cm"] < 22
    view = next(view for view in scene.views if view.name == "front/00008.jpg")
    photo, depth = CROOKED.street.render(CROOKED.shots()[48][0])
    uncovered = Renderer(scene).render(view).alpha < 0.3
    assert np.isinf(depth)[uncovered].mean() > 0.95
    assert uncovered[np.isinf(depth)].mean() > 0.25
    learnt, plain = 255 * sky_colours(scene.sky, view).transpose(1, 2, 0), 0 * photo + photo[uncovered].mean(axis=0)
    assert psnr(learnt, photo, uncovered) > psnr(plain, photo, uncovered) + 3


def test_a_car_shows_at_its_time_and_not_in_the_street(trained):
    scene, (true, time_s) = load_scene(trained), CROOKED.shots()[6 * 5]
    view = next(view for view in scene.views if view.name == true.name)
    (busy, depth), (empty, empty_depth) = CROOKED.street.render(true, time_s), CROOKED.street.render(true)
    timed, untimed = (Renderer(scene).render(each).rgb for each in (view, replace(view, time_s=None)))
    car = depth != empty_depth
    assert psnr(timed, busy, car) > psnr(timed, empty, car) + 4
    assert psnr(untimed, empty, car) > psnr(untimed, busy, car) + 4


def test_nothing_switches_on_indoors(shared, tmp_path):
    import_inputs(tmp_path / "fox", [shared / "data/fox"])
    program = "import sys; from scenewright.core.stages.train import train, TrainingOptions as Options;"
    program += "print(train(sys.argv[1], Options(steps=2)).parts, 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "fox"], text=True).strip() == "[] False"


def test_the_window_shows_lidar_and_corrections(window, qtbot, trained):
    window.session.document.open(trained)
    qtbot.waitUntil(lambda: window.session.document.scene is not None)
    window.show_workspace("Alignment")
    panel = window.panels["alignment.panel:AlignmentPanel"]
    qtbot.waitUntil(lambda: not panel.lidar.canvas.picture.isNull(), timeout=30_000)
    first = panel.lidar.canvas.picture
    qtbot.keyClick(panel.lidar.frame, Qt.Key.Key_Right)
    assert window.session.selection.photo == "front/00001.jpg"
    qtbot.waitUntil(lambda: panel.lidar.canvas.picture != first)

    bar = panel.tabs.tabBar()
    qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(panel.tabs.indexOf(panel.rig)).center())
    qtbot.waitUntil(panel.rig.frames.isVisible)
    assert (panel.rig.cameras.rows.rowCount(), panel.rig.frames.rows.rowCount()) == (6, 9)
    assert window.session.overlays.layers["rig corrections"]
    window.show_workspace("Scene")
    assert not window.session.overlays.layers["rig corrections"]
