import shutil
from dataclasses import replace

import numpy as np
import pycolmap
import pytest

from scenewright.core.calibration import cameras
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.options import CalibrationOptions, Lens, Mapper
from scenewright.core.progress import Progress, Reporter
from scenewright.core.project import curation_topics as topics
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_pair, read_previous_calibration, read_review
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.review import PairState
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_calibration
from scenewright.core.stages.report import report
from scenewright.core.synthetic.paths import aerial_path
from tests.lookalikes import photograph
from tests.shoot import ARC, CAMERA, campus, errors_deg, models_of, picture, shoot, solved_folder

QUICK = CalibrationOptions(max_features=1500)
BLANK = np.full((400, 640, 3), 120, np.uint8)


@pytest.fixture(scope="module")
def solved_arc(tmp_path_factory):
    project = shoot(tmp_path_factory.mktemp("arc"), ARC)
    calibrate(project, QUICK)
    return project


@pytest.fixture
def arc(solved_arc, tmp_path):
    return shutil.copytree(solved_arc, tmp_path / "project")


def decide(project, changes):
    opened = Project.open(project)
    opened.decisions.record("Edit", changes([photo.id for photo in opened.photos]))


def reject_across(project, first_of_rest):
    review = read_review(solved_folder(project))
    rows = np.flatnonzero(np.not_equal(*(review.pairs.photos >= first_of_rest).T))
    decide(project, lambda ids: topics.verdict_on_rows(review, rows, topics.Verdict.REJECT))


def test_poses_focal_length_and_up_are_true(arc):
    (model,) = models_of(arc)
    assert len(model.views) == len(ARC) and errors_deg(model, ARC).max() < 1
    assert model.views[0].camera.fx == pytest.approx(CAMERA.fx, rel=0.02)
    assert model.views[0].rotation @ model.up @ ARC[0].rotation[:, 2] > np.cos(np.radians(3))
    assert not calibrate(arc).may_be_folded


def test_a_stored_pair_satisfies_its_epipolar_geometry(arc):
    review = read_review(solved_folder(arc))
    first, second, matches = read_pair(solved_folder(arc), row := review.pairs.row_of((3, 2)))
    a, b = (
        np.insert(each.pixels[rows], 2, 1, 1) for each, rows in zip((first, second), matches.inliers.T, strict=True)
    )
    lines = a @ matches.fundamental.T
    assert len(a) == review.pairs.inliers[row] > 100
    assert np.median(np.abs(np.sum(lines * b, axis=1)) / np.hypot(*lines[:, :2].T)) < 0.5


@pytest.mark.parametrize("choice", [{"lens": Lens.OPENCV}, {"lens": Lens.SIMPLE_PINHOLE}, {"mapper": Mapper.GLOBAL}])
def test_other_lenses_and_the_global_mapper(arc, choice):
    options = replace(QUICK, **choice)
    assert calibrate(arc, options).models == [len(ARC)]
    # A level walk hardly fixes a separate vertical focal length.
    assert np.median(errors_deg(models_of(arc)[0], ARC)) < (2 if options.lens is Lens.OPENCV else 1)
    (camera,) = pycolmap.Reconstruction(solved_folder(arc) / "0").cameras.values()
    assert camera.model.name == options.lens.name


def test_zoomed_photos_get_their_own_intrinsics(tmp_path):
    views = [replace(view, camera=Camera.from_fov(640, 400, (50, 38)[n % 2])) for n, view in enumerate(ARC)]
    calibrate(project := shoot(tmp_path, views), QUICK)
    focals = [view.camera.fx for view in models_of(project)[0].views]
    assert focals == pytest.approx([view.camera.fx for view in views], rel=0.04)


def test_two_scenes_give_two_models_and_strays_get_reasons(tmp_path):
    mirrored = {f"other{n}": picture(view)[::-1].copy() for n, view in enumerate(aerial_path(CAMERA, 60)[10:14])}
    noise = np.random.default_rng(0).integers(0, 255, (50, 80, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    summary = calibrate(project := shoot(tmp_path, ARC[:6], blank=BLANK, noise=noise, **mirrored), QUICK)
    assert summary.models == [6, 4]
    assert "blank" in summary.unregistered["blank.jpg"] and "no other" in summary.unregistered["noise.jpg"]
    decide(project, lambda ids: topics.EXCLUDED.changes({ids[1]: True}))
    assert calibrate(project).models == [5, 4]


def test_a_scene_whose_best_pairs_are_flat_does_not_come_out_inside_out(tmp_path, monkeypatch):
    views = photograph(tmp_path / "photos", "desk", seed=7, count=23, first=8)
    import_inputs(project := tmp_path / "project", [tmp_path / "photos"])
    for guess in cameras._FOCAL_GUESS, 1.2:  # the second is so much too long that the first start goes wrong
        monkeypatch.setattr(cameras, "_FOCAL_GUESS", guess)
        assert calibrate(project, redo=True).models == [8]
        assert np.median(errors_deg(models_of(project)[0], views)) < 1
        assert models_of(project)[0].views[0].camera.fx == pytest.approx(views[0].camera.fx, rel=0.03)


def test_two_photos_are_enough(tmp_path):
    assert calibrate(project := shoot(tmp_path, ARC[0:3:2]), QUICK).models == [2]
    assert errors_deg(models_of(project)[0], ARC).max() < 15  # two views leave the focal length loose


def test_blank_photos_are_refused(tmp_path):
    with pytest.raises(InputError, match="no two of them overlap"):
        calibrate(shoot(tmp_path, [], a=BLANK, b=BLANK + 9, c=BLANK + 30))


@pytest.mark.parametrize("task", ["Placing cameras", "Refining"])
def test_cancelling_keeps_the_last_result(arc, task):
    before, events = solved_folder(arc), []

    def has_begun():
        return any(isinstance(event, Progress) and event.task == task for event in events)

    with pytest.raises(Cancelled):
        calibrate(arc, redo=True, reporter=Reporter(events.append, has_begun))
    assert solved_folder(arc) == before and len(models_of(arc)[0].views) == len(ARC)


def test_an_exclusion_is_solved_without_matching_and_can_be_undone(arc):
    decide(arc, lambda ids: topics.EXCLUDED.changes({ids[3]: True}))
    shutil.rmtree(arc / "results/features")
    assert calibrate(arc).unregistered == {ARC[3].name: "excluded"}
    assert not (arc / "results/features").exists()
    assert len(read_previous_calibration(solved_folder(arc)).models[0].views) == len(ARC)
    pairs = read_review(solved_folder(arc)).pairs
    assert np.array_equal(pairs.state == PairState.RULED_OUT, (pairs.photos == 3).any(axis=1))
    Project.open(arc).decisions.undo()
    assert calibrate(arc).models == [len(ARC)] and errors_deg(models_of(arc)[0], ARC).max() < 1


def test_a_photo_to_register_again_is_matched_with_all_others(tmp_path):
    views = aerial_path(CAMERA, 90)[:16]
    calibrate(project := shoot(tmp_path, views), replace(QUICK, max_features=600))
    assert (read_review(solved_folder(project)).pairs.photos == 0).sum() < 15
    decide(project, lambda ids: topics.REREGISTER.changes({ids[0]: 1}))
    assert calibrate(project).models == [16] and np.median(errors_deg(models_of(project)[0], views)) < 1
    assert (read_review(solved_folder(project)).pairs.photos == 0).sum() == 15


@pytest.mark.parametrize(("cut", "parts"), [(4, [4, 4]), (7, [7])])
def test_tie_points_join_what_verdicts_cut_apart(arc, cut, parts):
    reject_across(arc, cut)
    assert calibrate(arc).models == parts
    first, second = ARC[cut - 1], ARC[cut]
    matched, _, matches = read_pair(solved_folder(arc), read_review(solved_folder(arc)).pairs.row_of((cut - 1, cut)))
    pixels = np.floor(np.random.default_rng(0).permutation(matched.pixels[matches.inliers[:, 0]])[:12]) + 0.5
    depths = campus().render(first)[1][tuple(pixels.astype(int).T[::-1])]
    pixels, depths = pixels[np.isfinite(depths)], depths[np.isfinite(depths)]
    ties = [tuple(row) for row in np.hstack([pixels, second.project(first.unproject(pixels, depths))[0]]).tolist()]
    decide(arc, lambda ids: topics.tie_point_changes(ids[cut - 1], ids[cut], ties))
    decide(arc, lambda ids: topics.VERDICTS.changes({topics.pair_key(ids[cut - 1], ids[cut]): None}))
    assert calibrate(arc).models == [len(ARC)]
    assert errors_deg(models_of(arc)[0], ARC).max() < 2
    steps = np.linalg.norm(np.diff([view.centre for view in models_of(arc)[0].views], axis=0), axis=1)
    assert steps == pytest.approx(np.median(steps), rel=0.25)


def test_a_nadir_flight_puts_the_ground_at_the_height_that_the_drone_measured(shared, tmp_path):
    import_inputs(tmp_path / "project", [shared / "data/drone-beach/images"])
    calibrate(tmp_path / "project")
    model = load_calibration(tmp_path / "project").models[0]
    above_ground_m = model.views[0].centre[2] - np.median(model.points[:, 2])
    assert above_ground_m == pytest.approx(39.8, rel=0.1)  # the first photo's RelativeAltitude
    made = report(tmp_path / "project")
    assert made.passed
    assert "cannot test" in made.check("focal").finding
