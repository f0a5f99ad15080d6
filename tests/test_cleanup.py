"""Clean-up against known geometry, and how it outlasts retraining and re-alignment."""

from dataclasses import replace

import numpy as np
import pycolmap
import pytest
from scipy.spatial import Delaunay

from scenewright.core.cleanup.levelling import level_by_ground
from scenewright.core.cleanup.selecting import box_between, reaching, selected, stroke_in
from scenewright.core.cleanup.steps import Delete, Level, Mode, Move, RemoveFloaters, Selection, matrix
from scenewright.core.formats.splats.files import read_splats
from scenewright.core.geometry.similarity import Similarity, rotation_about
from scenewright.core.progress import Notice, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.scene.camera_path import CameraPath, Key
from scenewright.core.scene.model import moved_views
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.clean import clean
from scenewright.core.stages.cleaning import as_edited, cleaner_for
from scenewright.core.stages.export import export
from scenewright.core.stages.film import open_studio
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.studio import Studio, file_decisions
from tests.test_cli import cli  # noqa: F401
from tests.yard import UP, facing_the_wall, slab, sliding_last, store_splats, write_poses, yard, yard_views

pytest_plugins = ["tests.yard"]

BLOBS = np.vstack([slab((x, y, 3), (x + 0.2, y + 0.2, 3.2), 0.1, [1, 0, 1]) for x, y in ((9, 1), (15, -2))])


def cloud(seed, count=3000):
    points = np.random.default_rng(seed).uniform((-5, -6, -3), (12, 6, 6), (count, 3))
    return SplatScene(Splats.spheres(points, np.full(count, 0.1), np.ones(3), 0.5), UP)


@pytest.mark.parametrize("seed", range(4))
def test_strokes_hold_what_lies_behind_them(seed):
    scene, view, random = cloud(seed), facing_the_wall(0), np.random.default_rng(seed)
    pixels, depths = view.project(scene.splats.positions)
    seen, corners = view.contains(pixels, depths), random.integers(0, 96, (3, 2)) + 0.5
    lasso, brush = stroke_in(view, corners), stroke_in(view, corners[:1], 20)

    within = seen & (Delaunay(corners).find_simplex(pixels) >= 0)
    sides = np.roll(corners, 1, axis=0) - corners
    offsets = np.einsum("nsc,sc->ns", pixels[:, None] - corners, sides[:, ::-1] * (1, -1)) / np.hypot(*sides.T)
    misses = np.linalg.norm(pixels - corners[0], axis=1)
    clear, near = (np.abs(offsets).min(axis=1) > 1.5) & (np.abs(misses - 20) > 1.5), seen & (misses < 20)
    for shapes, expected in [
        ((lasso,), within),
        ((brush,), near),
        ((lasso, brush), within | near),
        ((brush, replace(lasso, mode=Mode.SUBTRACT)), near & ~within),
        ((lasso, replace(brush, mode=Mode.INTERSECT)), within & near),
        (reaching(Selection((brush,)), 7.0).shapes, near & (depths < 7)),
    ]:
        assert np.array_equal(selected(Selection(shapes), scene)[clear], expected[clear])
    assert near[clear].sum() > 20


def test_moving_splats_are_selected_where_they_are_then_and_their_motion_follows():
    splats = yard(BLOBS)
    scene = SplatScene(splats, UP, motion=sliding_last(splats, len(BLOBS), (0, 0, 10)))
    aloft = (box_between((0, -5, 12), (12, 5, 14)),)
    assert not selected(Selection(aloft, 0.0), scene).any()
    left = cleaner_for(scene, None).scene_after([Delete(Selection(aloft, 2.0))])
    assert np.array_equal(left.splats.table[left.motion.moving], BLOBS[len(BLOBS) // 2 :])


def test_floaters_go_and_the_yard_stays(yard_project):
    store_splats(yard_project, yard(BLOBS))
    for name in "1.png", "2.png":
        (yard_project.parent / "data/images/aside" / name).unlink()  # held out, so never read
    events = []
    clean(yard_project, [RemoveFloaters()], reporter=Reporter(events.append))
    assert not any(isinstance(event, Notice) for event in events)
    positions = load_scene(yard_project).splats.positions
    assert not (np.linalg.norm(positions[:, None] - BLOBS[::27, :3], axis=2) < 0.5).any()
    assert len(positions) > 0.995 * len(yard())


def test_a_thing_in_the_air_that_the_photos_show_is_no_floater(tmp_path, monkeypatch):
    from tests import yard as staging

    monkeypatch.setattr(staging, "yard", lambda: yard(BLOBS))
    project = staging.write_yard(tmp_path) / "project"
    clean(project, [RemoveFloaters()])
    assert np.array_equal(load_scene(project).splats.table[-len(BLOBS) :], BLOBS)


def test_level_finds_the_ground_among_walls():
    tilted = rotation_about(np.array([0.2, -0.15, 0.4])) @ UP
    assert level_by_ground(SplatScene(yard(), tilted)).up == pytest.approx(UP, abs=0.004)


def test_steps_are_undoable_and_make_nothing_stale(cli, yard_project):  # noqa: F811
    stored = load_scene(yard_project).splats
    cli("clean", yard_project, "--crop", "0.1,-9,-1, 30,9,3.1", "--dry-run")
    assert len(load_scene(yard_project).splats) == len(stored)
    result = cli("clean", yard_project, "--crop", "0.1,-9,-1,30,9,3.1", "--delete", "18.9,-9,-1,21,9,0.1", "--json")
    x, _, z = stored.positions.T
    kept = stored.table[(x > 0.1) & (z < 3.1) & ~((x > 18.9) & (z < 0.1))]
    assert np.array_equal(load_scene(yard_project).splats.table, kept)
    assert (result["steps"], result["stored"]) == (["Crop to a box", "Delete a selection"], len(stored))
    assert Project.open(yard_project).training_status() is Status.CURRENT
    assert cli("clean", yard_project, "--undo", "--json")["splats"] == ((x > 0.1) & (z < 3.1)).sum()
    assert "leave no splats" in cli("clean", yard_project, "--crop", "50,50,50,60,60,60", code=2)
    assert "belongs to its cameras" in cli("clean", yard_project, "--scale", 2, code=2)
    assert "6 numbers" in cli("clean", yard_project, "--crop", "1,2,nan,4,5,6", code=2)
    cli("clean", yard_project, "--reset")
    assert np.array_equal(load_scene(yard_project).splats.table, stored.table)


def test_a_file_is_cleaned_into_another_and_never_changed(cli, yard_file, tmp_path):  # noqa: F811
    before, out = yard_file.read_bytes(), tmp_path / "new.ply"
    cli("clean", yard_file, "-o", out, "--delete", "-9,-9,0.1,30,9,30", "--rotate", "0,0,90", "--translate", "0,0,2")
    ground = yard().positions[yard().positions[:, 2] < 0.1]
    assert read_splats(out).splats.positions == pytest.approx(ground[:, [1, 0, 2]] * (-1, 1, 1) + (0, 0, 2), abs=1e-4)
    assert "being read" in cli("clean", yard_file, "-o", yard_file, "--floaters", code=2)
    assert "-o" in cli("clean", yard_file, "--floaters", code=2)
    assert yard_file.read_bytes() == before


def test_a_files_bookmarks_go_with_it_when_all_of_it_is_moved(yard_file):
    scene, turn = read_splats(yard_file), Similarity(2.0, rotation_about(np.array([0.3, 0, 1])), np.ones(3))
    studio = Studio(scene, file_decisions(yard_file))
    for name in "View 10", "View 2":
        studio.set_bookmark(name, Key.of(facing_the_wall(2)))
    studio.add_step(Move(None, matrix(turn.matrix)))
    assert list(studio.bookmarks()) == ["View 2", "View 10"]
    seen = studio.bookmarks()["View 2"].view(64, 48).to_cam(as_edited(yard_file, scene).splats.positions)
    assert seen == pytest.approx(2 * facing_the_wall(2).to_cam(scene.splats.positions), abs=1e-4)


def realign(project, views):
    write_poses(project.parent / "data", views)
    import_inputs(project, [project.parent / "data"])


def test_decisions_follow_a_new_frame_and_new_splats(yard_project):
    view, lift = facing_the_wall(2), Similarity.about(np.array([5.0, 6, 0]), np.array([0, 0, 0.3]), 1.2)
    steps = [
        Delete(Selection((replace(stroke_in(view, np.array([[64, 70]]), 9), max_depth=6.1),))),
        Move(Selection((box_between((3.1, 5, 1.1), (7.1, 7, 3.1)),)), matrix(lift.matrix)),
        Level((0.0, 0.6, 0.8)),
    ]
    clean(yard_project, steps)
    open_studio(yard_project).set_path("walk", CameraPath((Key.of(view), Key.of(facing_the_wall(6), 2))))
    before = load_scene(yard_project)
    assert len(before.splats) < len(yard())

    change = Similarity(3.0, rotation_about(np.array([0.4, 1.0, -0.7])), np.array([40.0, -7, 3]))
    realign(yard_project, moved_views(yard_views(), change))
    for retrained in False, True:
        if retrained:
            store_splats(yard_project, SplatScene(yard(), UP).moved(change).splats)
        after = load_scene(yard_project)
        assert after.splats.positions == pytest.approx(change.apply(before.splats.positions), abs=1e-3)
        assert after.up == pytest.approx(change.rotation @ before.up, abs=1e-5)
        key = open_studio(yard_project).paths()["walk"].keys[0]
        assert key.cam_from_world == pytest.approx(moved_views([view], change)[0].cam_from_world, abs=1e-4)

    poses = np.random.default_rng(0).permutation([each.cam_from_world for each in yard_views()])
    realign(yard_project, [replace(each, cam_from_world=pose) for each, pose in zip(yard_views(), poses, strict=True)])
    store_splats(yard_project, yard())
    assert open_studio(yard_project).adrift() == 4
    assert np.array_equal(load_scene(yard_project).splats.table, yard().table)


def test_levelled_splats_and_cameras_are_exported_in_one_frame(yard_project, tmp_path):
    clean(yard_project, [Level((0.0, 0.6, 0.8))])
    export(yard_project, splats=tmp_path / "a.ply", colmap=tmp_path / "model", upright=True)
    pose = pycolmap.Reconstruction(tmp_path / "model").find_image_with_name("left/03.png").cam_from_world()
    exported = read_splats(tmp_path / "a.ply").splats.positions.astype(float)
    assert pose * exported == pytest.approx(facing_the_wall(3).to_cam(yard().positions), abs=1e-4)
    assert -exported[:, 1] == pytest.approx(yard().positions @ (0, 0.6, 0.8), abs=1e-4)
