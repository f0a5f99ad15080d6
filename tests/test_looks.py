"""Looks, exposure and altitudes, trained on the campus and scored against what it really looks like."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import read_splats
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import SILENT
from scenewright.core.project.project import Project, Status
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.planners import looks as planner
from scenewright.core.stages.sequences import APPEARANCE, Labels
from scenewright.core.stages.splat_output import write_scene
from scenewright.core.stages.train import train
from scenewright.core.stages.training_plan import plan_training
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.paths import aerial_path, ground_path, high_path
from scenewright.core.synthetic.seasons import OCCASIONS
from scenewright.core.training.parts import Part
from scenewright.core.training.starting import first_checkpoint
from scenewright.core.training.trainer import Trainer
from tests import reference
from tests.panels import wait_until
from tests.seasonal_campus import imported, marked_for_test, seasonal_shots
from tests.test_playback import pixels_of

CAMERA = Camera.from_fov(128, 80, 50)
ARC = marked_for_test(ground_path(CAMERA, 120)[:20], 7)
QUICK = TrainingOptions(steps=260, max_splats=4000, holdout=("*_test.jpg",))
SUMMER_AND_SUNSET = OCCASIONS[1:3]


@pytest.fixture(scope="module")
def campus():
    return Campus(1)


@pytest.fixture(scope="module")
def shots(campus):
    return list(seasonal_shots(ARC, campus, SUMMER_AND_SUNSET))


@pytest.fixture(scope="module")
def seasonal(tmp_path_factory, shots):
    project = imported(tmp_path_factory.mktemp("seasonal"), shots)
    train(project, QUICK)
    return project


def psnr(a, b):
    return reference.psnr(a, b, peak=255)


def undated(campus, views):
    return [(view, *campus.render(view), None) for view in views]


def trainer_of(job, start=None):
    start = start or first_checkpoint(job.model, job.data, job.budget, job.options.degree, job.parts, job.unseeded)
    return Trainer(job.backend, job.data, start, job.budget, job.options, job.parts)


def assert_shows_its_times(scene, shots):
    renderer, truth = Renderer(scene), {view.name: (rgb, np.isinf(depth)) for view, rgb, depth, _ in shots}
    held_out = [view for view in scene.views if view.name in scene.held_out]
    assert {view.look for view in held_out} == {0, 1}
    for view in held_out:
        photo, sky = truth[view.name]
        right, wrong = (renderer.render(replace(view, look=look)).rgb for look in (view.look, 1 - view.look))
        for region in sky, ~sky:
            assert psnr(right[region], photo[region]) > max(21, psnr(wrong[region], photo[region]) + 6)


def test_a_held_out_photo_gets_its_look_and_its_sky_from_its_time(seasonal, shots):
    scene = load_scene(seasonal)
    assert scene.looks.names == ("6 Jul 2024, 13:01", "19 Oct 2024, 17:46")
    assert_shows_its_times(scene, shots)


def test_a_fraction_blends_and_exports_show_the_same(seasonal, tmp_path):
    scene = load_scene(seasonal)
    first, between, last = (Renderer(scene).render(replace(scene.views[0], look=at)).rgb for at in (0, 0.75, 1))
    assert psnr(between, 0.25 * first + 0.75 * last) > 40
    write_scene(tmp_path / "all.4d.h5", scene)
    write_scene(tmp_path / "one.ply", scene, look=0.75)
    for name in "all.4d.h5", "one.ply":
        assert psnr(Renderer(read_splats(tmp_path / name)).render(replace(scene.views[0], look=0.75)).rgb, between) > 33


@pytest.fixture(params=["cpu", "opengl"])
def surface(request, monkeypatch):
    monkeypatch.setenv("SCENEWRIGHT_VIEWPORT", request.param)


def test_the_slider_changes_the_splats_and_the_sky(surface, qtbot, window, seasonal):
    scene, bar, frames = load_scene(seasonal), window.player.scene_bar, []
    window.files.open_paths([seasonal])
    wait_until(lambda: window.session.playback.look_names == scene.looks.names and bar.isVisible())
    window.session.present(True)
    window.viewport.setFixedSize(256, 160)
    window.viewport.frame_shown.connect(frames.append)
    window.session.camera.go_to(scene.views[0], framed=True)
    for look, x in (1, bar.stops.width() - 3), (0, 3):
        qtbot.mouseClick(bar.stops, Qt.MouseButton.LeftButton, pos=QPoint(x, 3))
        wait_until(lambda look=look: frames and not frames[-1].moving and frames[-1].view.look == look)
        assert psnr(pixels_of(window.viewport.surface.picture()), Renderer(scene).render(frames[-1].view).rgb) > 30


def test_chunks_keep_the_looks(seasonal, shots, tmp_path):
    project = shutil.copytree(seasonal, tmp_path / "project")
    train(project, replace(QUICK, chunks=2, steps=400))
    assert_shows_its_times(load_scene(project), shots)


def test_a_resumed_run_has_the_same_looks(seasonal):
    job, again = (plan_training(Project.open(seasonal), replace(QUICK, steps=30), SILENT) for _ in range(2))
    (trainer := trainer_of(job)).run(SILENT)
    before, after = trainer.scene(), trainer_of(again, trainer.checkpoint()).scene()
    assert np.abs(before.looks.features).mean() > 0.05
    assert np.array_equal(before.looks.features, after.looks.features)
    assert np.array_equal(before.sky.later_panoramas, after.sky.later_panoramas)


def test_labels_make_training_stale_and_name_the_looks(seasonal, tmp_path, monkeypatch):
    project = Project.open(shutil.copytree(seasonal, tmp_path / "project"))
    assert project.training_status() is Status.CURRENT
    labels = Labels(project)
    named = dict(zip(labels.sequences, ("winter", "spring"), strict=True))
    project.decisions.record("Set appearance", labels.sequence_changes(APPEARANCE, named))
    assert project.training_status() is Status.STALE
    looks = {view.name: view.look for view in plan_training(project, QUICK, SILENT).model.views}
    assert [looks[view.name] for view in ARC] == [1, 0] * 10
    monkeypatch.setattr(planner, "MAX_LOOKS", 1)
    with pytest.raises(InputError, match="has 2 looks"):
        parts_of(project.path)


def parts_of(project):
    return [part.name for part in plan_training(Project.open(project), TrainingOptions(), SILENT).parts]


def test_a_look_of_one_photo_only_tints(shots, tmp_path):
    project = imported(tmp_path, shots[:10] + shots[14:15])
    train(project, replace(QUICK, steps=120))
    scene = load_scene(project)
    base, change = scene.splats.harmonics[:, 0, 2], scene.looks.features[:, 1, 2]
    assert np.abs(np.polyval(np.polyfit(base, change, 1), base) - change).max() < 1e-3 < -change.mean()


def test_uneven_exposure_is_found_and_left_out_of_the_scene(campus, tmp_path):
    true, random = undated(campus, ARC), np.random.default_rng(0)
    gains = np.exp(random.normal(0, 0.17, (len(true), 1)) + random.normal(0, 0.04, (len(true), 3)))
    is_test = np.array(["test" in view.name for view in ARC])
    gains = 0.7 * np.where(is_test[:, None], 1, gains / np.exp(np.log(gains[~is_test]).mean(axis=0)))
    uneven = [
        (view, (rgb * gain).clip(0, 255).astype(np.uint8), *rest)
        for (view, rgb, *rest), gain in zip(true, gains, strict=True)
    ]
    project = imported(tmp_path, uneven)
    without, summary = train(project, replace(QUICK, exposure=Use.OFF)), train(project, QUICK)
    assert "exposure" in summary.parts and "looks" not in summary.parts
    assert summary.psnr > without.psnr + 1


def test_a_drift_in_exposure_stays_in_the_scene_unless_asked(campus, tmp_path):
    random, is_test = np.random.default_rng(0), np.array(["test" in view.name for view in ARC])
    gains = 0.6 * np.exp(np.linspace(-0.4, 0.4, len(ARC)) + random.normal(0, 0.12, len(ARC)) * ~is_test)
    shots = zip(undated(campus, ARC), gains, strict=True)
    project = imported(tmp_path, [(view, (rgb * gain).astype(np.uint8), *rest) for (view, rgb, *rest), gain in shots])
    evened, summary = train(project, replace(QUICK, exposure=Use.ON)), train(project, QUICK)
    assert "exposure" in summary.parts
    assert summary.psnr > evened.psnr + 0.5


def test_even_photos_switch_nothing_on(campus, tmp_path):
    project = imported(tmp_path, undated(campus, ground_path(CAMERA, 36) + aerial_path(CAMERA, 28)))
    assert {"looks", "exposure", "altitudes"}.isdisjoint(parts_of(project))


def test_fox_switches_nothing_on(shared, tmp_path):
    import_inputs(tmp_path / "fox", [shared / "data/fox"])
    assert {"looks", "exposure", "altitudes"}.isdisjoint(parts_of(tmp_path / "fox"))


@pytest.fixture(scope="module")
def two_heights(tmp_path_factory, campus):
    return imported(tmp_path_factory.mktemp("heights"), undated(campus, ground_path(CAMERA, 24) + high_path(CAMERA, 8)))


def test_a_few_photos_from_high_up_get_as_many_steps(two_heights):
    job = plan_training(Project.open(two_heights), TrainingOptions(), SILENT)
    part = next(part for part in job.parts if part.name == "altitudes")
    order = part.order(np.random.default_rng(0).permutation(32).tolist(), job.data.views, 0.0)
    assert np.bincount(order).tolist() == [1] * 24 + [3] * 8


def test_some_near_photos_are_trained_on_as_if_from_halfway_up(two_heights):
    job = plan_training(Project.open(two_heights), TrainingOptions(steps=100, max_splats=1000), SILENT)
    widths = {"ground": [], "high": []}

    class Watcher(Part):
        name = "watcher"

        def update(self, shot, d_pose):
            widths[shot.view.name.partition("/")[0]].append(shot.view.camera.width)

    job.parts.append(Watcher())
    trainer_of(job).run(SILENT)
    assert set(widths["high"]) == {CAMERA.width}
    assert 0.05 < np.mean(np.array(widths["ground"]) < 0.6 * CAMERA.width) < 0.2
