"""The report's measurements, against planted faults, simulation and COLMAP's own figures."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pycolmap
import pytest
from scipy.spatial.transform import Rotation

from scenewright.core.calibration.refinement import adjust
from scenewright.core.scene.georeference import Basis, Georeference, Residual
from scenewright.core.stages.report import report
from scenewright.core.verification.bundle import gather
from scenewright.core.verification.comparison import compare
from scenewright.core.verification.covariance import estimate_covariance
from scenewright.core.verification.free_poses import free_poses
from scenewright.core.verification.ground import georeference_parts
from scenewright.core.verification.report import Check
from scenewright.core.verification.reprojection import triangulation_angles
from scenewright.core.verification.tying import add_points, pairs_to_match
from tests import planted


@pytest.fixture
def verify(tmp_path):
    def verify(model, **options):
        model.write(tmp_path)
        return report(tmp_path, **options)

    return verify


def failed(made):
    return [check.key for check in made.checks if check.result == "fail"]


def test_a_sound_model_passes_with_colmaps_figures(verify):
    model = planted.street(14)
    made = verify(model)
    assert made.passed
    assert made.check("error").value == pytest.approx(0.4 * np.sqrt(np.pi / 2), rel=0.05)
    assert made.check("track-length").value == pytest.approx(model.compute_mean_track_length())
    assert made.check("pattern").value < 0.08
    assert made.check("rig-rotation").result == "skipped"


@pytest.mark.parametrize("hidden", [False, True])
def test_a_focal_error_ranks_first(verify, hidden):
    model = planted.street(14)
    planted.scale_focal(model, 1.05, hidden=hidden)
    first = verify(model).checks[0]
    assert (first.key, first.result) == ("focal", "fail")
    assert 3 < first.value < 5.5


@pytest.mark.parametrize(("swap", "pair"), [(planted.swap_poses, (4, 5)), (planted.swap_names, (3, 9))])
def test_swapped_cameras_are_named(verify, swap, pair):
    model = planted.street(14)
    images = [planted.by_name(model)[index] for index in pair]
    swap(*images)
    first = verify(model).checks[0]
    assert (first.key, first.result) == ("swapped", "fail")
    assert sorted(first.photos) == sorted(image.name for image in images)


def test_shuffled_names_are_not_swaps(verify):
    model = planted.street(20, points_per_frame=25)
    for image, number in zip(planted.by_name(model), np.random.default_rng(0).permutation(20), strict=True):
        image.name = f"{number}.jpg"
    assert verify(model).passed


@pytest.mark.parametrize("camera_id", [1, 2])
@pytest.mark.parametrize("stored", [False, True])
def test_a_slipped_camera_is_named_even_if_it_is_the_reference(verify, stored, camera_id):
    model = planted.colmap_rig(10) if stored else planted.street(10, cameras=3, points_per_frame=40)
    slipped = [image for image in planted.by_name(model) if image.camera_id == camera_id][-3:]
    planted.slip(model, slipped, 0.5)
    check = verify(model).check("rig-rotation")
    assert check.result == "fail"
    assert set(check.photos) == {image.name for image in slipped}


def test_poses_that_leave_a_stereo_rig_are_named(verify):
    model = planted.street(10, cameras=2, points_per_frame=25)
    strays = planted.by_name(model)[-3:]
    turn = pycolmap.Rigid3d(pycolmap.Rotation3d([0, 0.02, 0]), np.zeros(3))
    for image in strays:
        image.frame.rig_from_world = turn * image.frame.rig_from_world
    first = verify(model).checks[0]
    assert (first.key, set(first.photos)) == ("rig-rotation", {image.name for image in strays})


def test_a_sound_rig_passes_and_two_walks_are_no_rig(verify):
    assert verify(planted.colmap_rig(6)).check("rig-rotation").result == "pass"
    model = planted.street(16, points_per_frame=25)
    for index, image in enumerate(planted.by_name(model)):
        image.name = f"walk{index // 8}/{index % 8}.jpg"
    assert verify(model).check("rig-rotation").result == "skipped"


def _two_passes(shared_below_x):
    """Two walks along one path, which share only the points on the left of a line."""
    bundle = gather(planted.street(10, cameras=2, points_per_frame=150), 10**6)
    apart = (bundle.camera_of[bundle.photo] == 1) & (bundle.points[bundle.point, 0] > shared_below_x)
    points = np.vstack([bundle.points] * 2)
    return replace(bundle, points=points, point=bundle.point + apart * len(bundle.points)).reconstruction()


def test_neighbours_that_share_only_a_part_of_their_view_conflict(verify):
    assert failed(verify(_two_passes(0.0))) == ["conflicts"]
    assert verify(_two_passes(99.0)).check("conflicts").value == 0


def test_pieces_that_share_no_point_fail(verify):
    assert failed(verify(_two_passes(-99.0))) == ["pieces"]


def test_a_lens_model_that_does_not_fit_leaves_a_pattern(verify):
    model = planted.street(14)
    for keypoint in (each for image in model.images.values() for each in image.points2D):
        keypoint.xy = keypoint.xy + np.sin(keypoint.xy[::-1] / 100) * 0.6
    assert verify(model).check("pattern").result == "warn"


@pytest.mark.parametrize(
    ("lens", "params"),
    [
        ("FOV", [1000, 1000, 600, 400, 0.5]),
        ("OPENCV_FISHEYE", [900, 900, 600, 400, 0.01, 0, 0, 0]),
        ("EQUIRECTANGULAR", [1200, 800]),
    ],
)
def test_any_colmap_lens(verify, lens, params):
    made = verify(planted.street(8, points_per_frame=30, camera=planted.CAMERA | {"model": lens, "params": params}))
    assert made.passed
    assert made.check("error").value == pytest.approx(0.5, abs=0.05)


def test_the_uncertainty_is_the_scatter_of_repeated_solves():
    focals, turns = [], []
    true = gather(planted.street(6, points_per_frame=40, noise_px=0), 10**6)
    for seed in range(60):
        noise = np.random.default_rng(seed).normal(0, 0.2, true.pixels.shape)
        adjust(model := replace(true, pixels=true.pixels + noise).reconstruction(), 20)
        solved = gather(model, 10**6)
        focals.append(solved.focals[0])
        errors = Rotation.from_matrix(solved.rotations.transpose(0, 2, 1) @ true.rotations).as_rotvec()
        turns.append(errors - errors.mean(axis=0))
    covariance = estimate_covariance(solved, [[0, 3]])
    assert np.sqrt(covariance.lenses[0][0, 0]) == pytest.approx(np.std(focals), rel=0.25)
    assert covariance.poses[:, 0] == pytest.approx(np.linalg.norm(np.std(turns, axis=0), axis=1), rel=0.35)


def test_free_poses_recover_the_truth():
    true = gather(planted.street(8, noise_px=0), 10**6)
    random = np.random.default_rng(1)
    turned = Rotation.from_rotvec(random.normal(0, 0.002, (8, 3))).as_matrix() @ true.rotations
    found = free_poses(replace(true, rotations=turned, centres=true.centres + random.normal(0, 0.02, (8, 3))))
    assert found.centres == pytest.approx(true.centres, abs=1e-6)
    assert found.rotations == pytest.approx(true.rotations, abs=1e-6)


def test_triangulation_angles_are_the_widest():
    bundle = gather(planted.street(10), 10**6)
    rays = bundle.offsets / np.linalg.norm(bundle.offsets, axis=1, keepdims=True)
    tracks = (rays[bundle.point == point] for point in range(len(bundle.points)))
    widest = [np.degrees(np.arccos((track @ track.T).min())) for track in tracks]
    assert triangulation_angles(bundle) == pytest.approx(widest, rel=0.05)


def test_a_draw_keeps_to_its_budget_and_covers_every_photo():
    model = planted.street(60)
    drawn = gather(model, 1500)
    assert len(drawn.photo) < 2500 < model.compute_num_observations() / 5
    assert np.bincount(drawn.photo, minlength=60).min() >= 12


def test_comparison_ignores_the_frame_and_counts_missing_photos():
    model = planted.street(10, points_per_frame=10)
    reference = gather(model, 0)
    model.transform(pycolmap.Sim3d(3.0, pycolmap.Rotation3d([0.3, 1.0, -2.0]), [5e6, 1, 2]))
    roles = {name: "ground" if index < 4 else "aerial" for index, name in enumerate(reference.names)}
    assert compare(gather(model, 0), reference, roles, "").figures["auc1"] == pytest.approx(1, abs=1e-3)
    model.deregister_frame(10)
    figures = compare(gather(model, 0), reference, roles, "").figures
    assert figures["auc3"] == pytest.approx(36 / 45, abs=1e-3)


def test_ground_aerial_pairs_are_scored_alone():
    reference = gather(planted.street(10, points_per_frame=10), 0)
    turn = Rotation.from_rotvec([0, 0, 5], degrees=True).as_matrix()
    rotations, centres = reference.rotations.copy(), reference.centres.copy()
    rotations[5:], centres[5:] = rotations[5:] @ turn.T, centres[5:] @ turn.T
    roles = {name: "ground" if index < 5 else "aerial" for index, name in enumerate(reference.names)}
    figures = compare(replace(reference, rotations=rotations, centres=centres), reference, roles, "").figures
    assert figures["ground_aerial_auc3"] == 0
    assert figures["auc3"] == pytest.approx(20 / 45, abs=1e-3)


def test_comparison_agrees_with_the_independent_scorer(shared, tmp_path):
    reference = shared / "data" / "castle" / "reference"
    model = pycolmap.Reconstruction(reference)
    pycolmap.synthesize_noise(pycolmap.SyntheticNoiseOptions(rig_from_world_rotation_stddev=1.0), model)
    model.write(tmp_path)
    expected = json.loads(
        subprocess.check_output([sys.executable, shared / "tools" / "score_poses.py", tmp_path, reference])
    )
    figures = report(tmp_path, against=reference).figures
    assert 0.1 < expected["auc3"] < 0.9
    assert [figures[f"auc{limit}"] for limit in (1, 3, 10)] == pytest.approx(
        [expected[f"auc{limit}"] for limit in (1, 3, 10)], abs=2e-4
    )


def test_gps_outliers_are_set_aside_and_check_points_never():
    gps = [Residual("a.jpg", (3, 0, 0)), Residual("b.jpg", (0, 3, 0)), Residual("c.jpg", (0, 0, 900), outlier=True)]
    parts = georeference_parts(Georeference(Basis.GPS, gps=gps, check=[Residual("P1", (0.3, 0.4, 0), outlier=True)]))
    checks = {part.key: part.against(part.limit) for part in parts if isinstance(part, Check)}
    assert (checks["gps"].value, checks["gps"].result, checks["gps"].photos) == (3, "pass", ["c.jpg"])
    assert (checks["check-points"].value, checks["check-points"].result) == (0.5, "fail")


def test_a_rig_holds_together_cameras_that_share_no_point_and_its_frame_is_one_step(verify):
    options = pycolmap.SyntheticDatasetOptions(num_rigs=1, num_cameras_per_rig=3, num_frames_per_rig=3)
    model = pycolmap.synthesize_dataset(options)
    for point_id, point in list(model.points3D.items()):
        for seen in [(each.image_id, each.point2D_idx) for each in point.track.elements]:
            if model.image(seen[0]).camera_id != 1 + point_id % 3:
                model.delete_observation(*seen)
    for image in model.images.values():
        image.name = f"{3 * image.frame_id + image.camera_id:04}.jpg"
    made = verify(model)
    assert made.check("pieces").value == 1 and made.check("jump").result == "skipped"
    loose = verify(gather(model, 10_000).reconstruction())
    assert loose.check("pieces").value == 3 and loose.check("jump").result != "skipped"


def tied_anew(model):
    """Its points are dropped and made again from its tracks, of which one match in twenty is made false."""
    bundle, random = gather(model, 10**9), np.random.default_rng(0)
    rows = {photo: bundle.rows_of(photo) for photo in range(len(bundle.names))}
    matches = {}
    for a, b in pairs_to_match(bundle):
        shared = np.intersect1d(bundle.point[rows[a]], bundle.point[rows[b]], return_indices=True)[1:]
        matches[a, b] = np.column_stack(shared)
    pixels = bundle.pixels + random.normal(0, 40, bundle.pixels.shape) * (random.random((len(bundle.photo), 1)) < 0.05)
    add_points(model, bundle, {photo: pixels[own] for photo, own in rows.items()}, matches)
    return model


def test_points_made_with_the_poses_held_drop_false_matches_and_keep_a_wrong_pose(verify):
    assert verify(tied_anew(planted.street(14))).check("error").value == pytest.approx(0.45, abs=0.15)
    model = planted.street(14)
    frame, turn = planted.by_name(model)[6].frame, pycolmap.Rotation3d(np.radians([0.3, 0, 0]))
    frame.rig_from_world = pycolmap.Rigid3d(turn, np.zeros(3)) * frame.rig_from_world
    worst = verify(tied_anew(model)).check("photo-error")
    assert (worst.result, worst.photos) == ("fail", ["cam0/00006.jpg"])
