import itertools
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pycolmap
import pytest

from scenewright.core import api
from scenewright.core.api import TrainingOptions
from scenewright.core.project.scene_files import read_checkpoint
from scenewright.core.scene.camera import Camera, View
from scenewright.core.training.budget import plan_budget
from scenewright.core.training.scores import psnr_and_ssim
from scenewright.core.training.split import split_views
from tests import reference

QUICK = TrainingOptions(steps=400, holdout=("04.jpg", "09.jpg"), device=api.Device.CPU)


@pytest.fixture
def project(tmp_path, small_campus):
    api.import_inputs(tmp_path / "project", [small_campus])
    return tmp_path / "project"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, small_campus):
    project = tmp_path_factory.mktemp("trained") / "project"
    api.import_inputs(project, [small_campus])
    return project, api.train(project, QUICK)


def test_held_out_views_are_learnt_and_scored_as_opencv_scores_them(trained, small_campus, tmp_path):
    project, summary = trained
    api.render(project, tmp_path, holdout=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["04.jpg.png", "09.jpg.png"]

    def read(path):
        return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)

    scores = [cv2.PSNR(read(path), read(small_campus / "images" / path.stem)) for path in tmp_path.iterdir()]
    assert summary.psnr == pytest.approx(np.mean(scores), abs=0.05)
    assert summary.psnr > 25
    assert summary.ssim > 0.8


def test_held_out_photos_play_no_part_and_runs_repeat_exactly(trained, small_campus, tmp_path):
    data = shutil.copytree(small_campus, tmp_path / "data")
    api.import_inputs(tmp_path / "project", [data])
    for name in QUICK.holdout:
        (data / "images" / name).unlink()
    assert api.train(tmp_path / "project", QUICK).psnr is None
    np.testing.assert_array_equal(
        api.load_scene(tmp_path / "project").splats.table, api.load_scene(trained[0]).splats.table
    )


def test_a_cancelled_run_resumes_with_its_optimiser_state(project, trained):
    events = []
    polls = itertools.count()
    with pytest.raises(api.Cancelled):
        api.train(project, QUICK, reporter=api.Reporter(should_stop=lambda: next(polls) > 230))
    checkpoint = read_checkpoint(next(project.glob("results/checkpoint/*/*.h5")))
    assert 100 < checkpoint.step < 300
    assert checkpoint.optimiser.second.any()

    summary = api.train(project, QUICK, reporter=api.Reporter(events.append))
    first = next(event for event in events if getattr(event, "task", "") == "Training")
    assert first.fraction == checkpoint.progress
    assert summary.steps == 400
    assert summary.psnr == pytest.approx(trained[1].psnr, abs=0.5)
    assert not list(project.glob("results/checkpoint/*"))


def test_the_splat_budget_is_kept(project):
    assert 1500 < api.train(project, replace(QUICK, max_splats=2000, degree=1)).splats <= 2000
    assert api.load_scene(project).splats.degree == 1


def test_little_memory_limits_splats_and_photos():
    tight, roomy = (plan_budget(TrainingOptions(seconds=3600, memory_gb=gb), 500, 8, None) for gb in (1, 64))
    assert tight.splats * 59 * 4 * 3 + 2 * tight.photo_bytes < 1e9
    assert roomy.splats > 3 * tight.splats
    assert roomy.photo_bytes > 3 * tight.photo_bytes


def test_refining_poses_undoes_a_planted_error(small_campus, tmp_path):
    data = shutil.copytree(small_campus, tmp_path / "data")
    model = pycolmap.Reconstruction(data / "sparse/0")
    true = model.image(6).cam_from_world()
    model.frame(6).rig_from_world = pycolmap.Rigid3d(pycolmap.Rotation3d(np.radians([0.5, 0.5, 0])), np.zeros(3)) * true
    model.write(data / "sparse/0")
    api.import_inputs(tmp_path / "project", [data])
    api.train(tmp_path / "project", TrainingOptions(steps=900, refine_poses=True, max_splats=8000))
    refined = api.load_scene(tmp_path / "project").views[5]
    truth = View(refined.camera, np.vstack([true.matrix(), [0, 0, 0, 1]]))
    planted = View(refined.camera, np.vstack([model.image(6).cam_from_world().matrix(), [0, 0, 0, 1]]))
    points = api.load_calibration(tmp_path / "project").models[0].points
    points = points[truth.contains(*truth.project(points))]
    before, after = (np.abs(view.project(points)[0] - truth.project(points)[0]).mean() for view in (planted, refined))
    assert after < 0.4 * before


def test_a_model_without_points_trains(small_campus, tmp_path):
    data = shutil.copytree(small_campus, tmp_path / "data")
    model = pycolmap.Reconstruction(data / "sparse/0")
    model.delete_all_points2D_and_points3D()
    model.write(data / "sparse/0")
    api.import_inputs(tmp_path / "project", [data])
    assert api.train(tmp_path / "project", QUICK).psnr > 19


def test_training_loads_neither_pycolmap_nor_qt(project):
    script = "import sys; from scenewright.core import api; api.train(sys.argv[1], api.TrainingOptions(steps=2));"
    script += (
        "api.render(sys.argv[1], sys.argv[1] + '-out'); sys.exit(bool({'pycolmap', 'PySide6'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script, project], check=True)


def test_splits():
    views = [View(Camera.from_fov(4, 4, 50), np.eye(4), f"cam{n // 5}/{n:02}.jpg") for n in range(10)]

    def names(**options):
        return [[view.name[5:7] for view in part] for part in split_views(views, TrainingOptions(**options))]

    assert names(holdout_every=8)[1] == ["00", "08"]
    assert names(holdout=("*[26].jpg",), exclude=("cam0/*",)) == [["05", "07", "08", "09"], ["06"]]
    with pytest.raises(api.InputError, match="matches no posed photo"):
        names(holdout=("cam7/*",))
    with pytest.raises(api.InputError, match="leaves none"):
        names(holdout=("*",))


def test_ssim_matches_the_reference():
    random = np.random.default_rng(0)
    photo = cv2.GaussianBlur(random.integers(0, 256, (45, 70, 3), np.uint8), (0, 0), 1)
    render = (photo + random.normal(0, 9, photo.shape)).clip(0, 255).astype(np.uint8)
    planes = (reference.torch.tensor(image / 255).permute(2, 0, 1) for image in (render, photo))
    expected = cv2.PSNR(render, photo), reference.ssim_map(*planes).mean().item()
    assert psnr_and_ssim(render, photo) == pytest.approx(expected, rel=1e-4)
