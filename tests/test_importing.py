"""Importing photo folders and other people's COLMAP projects."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pycolmap
import pytest
from PIL import Image

from scenewright.core.errors import InputError
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_calibration
from scenewright.core.stages.curated_export import export_curation
from scenewright.core.stages.foreign_matches import imported_match_graph
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.review import Curation, Verdict

SIZE = 320, 240


def write_photo(path, seed, size=SIZE, orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[0x0112] = orientation
    noise = np.random.default_rng(seed).integers(0, 255, (size[1], size[0], 3), np.uint8)
    Image.fromarray(noise).save(path, "JPEG", exif=exif)


def write_colmap_project(folder, size=SIZE, orientation=1, seed=0):
    """Five photos that all match, from COLMAP's own generator."""
    (folder / "sparse/0").mkdir(parents=True)
    pycolmap.set_random_seed(seed)
    options = pycolmap.SyntheticDatasetOptions(num_rigs=1, num_frames_per_rig=5, num_points3D=80)
    options.camera_width, options.camera_height = SIZE
    options.camera_params = [300, 160, 120, 0]
    with pycolmap.Database.open(folder / "database.db") as database:
        model = pycolmap.synthesize_dataset(options, database)
    model.write(folder / "sparse/0")
    for image in model.images.values():
        write_photo(folder / "images" / image.name, [seed, image.image_id], size, orientation)
    return model


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in [folder, *folder.rglob("*")]
    }


def views(project):
    return {
        view.name: view
        for model in read_calibration(Project.open(project).calibration()[1]).models
        for view in model.views
    }


def worst_epipolar_px(graph):
    errors = []
    for (a, b), matches in graph.matches.items():
        if matches.verified:
            first, second = (
                graph.keypoints[photo].pixels[matches.inliers[:, side]] for side, photo in enumerate((a, b))
            )
            lines = np.c_[first, np.ones(len(first))] @ matches.fundamental.T
            errors.append(np.median(np.abs((lines[:, :2] * second).sum(1) + lines[:, 2]) / np.hypot(*lines[:, :2].T)))
    return max(errors)


@pytest.fixture
def theirs(tmp_path):
    write_colmap_project(tmp_path / "their #1 项目")
    return tmp_path / "their #1 项目"


@pytest.mark.parametrize(("size", "orientation"), [(SIZE, 1), ((160, 120), 1), (SIZE, 6), (SIZE, 3), ((240, 320), 6)])
def test_poses_and_matches_fit_the_photos_and_their_files_stay_as_they_were(tmp_path, size, orientation):
    model = write_colmap_project(tmp_path / "in", size, orientation)
    before = snapshot(tmp_path / "in")
    assert import_inputs(tmp_path / "p", [tmp_path / "in"]).posed == 5
    assert import_inputs(tmp_path / "p", [tmp_path / "in/images"]).added == 0
    project, posed = Project.open(tmp_path / "p"), views(tmp_path / "p")
    for image in model.images.values():
        view, photo = posed[image.name], project.photos_by_name[image.name]
        assert (view.camera.width, view.camera.height) == (photo.width, photo.height)
        assert view.camera.fx == pytest.approx(300 * max(size) / 320)
        assert view.centre == pytest.approx(image.projection_center())
    graph = imported_match_graph(project)
    assert len(graph.matches) == 10 and worst_epipolar_px(graph) < 0.01
    assert snapshot(tmp_path / "in") == before


def test_commits_that_wait_in_a_write_ahead_log_are_read(tmp_path, theirs):
    with closing(sqlite3.connect(theirs / "database.db")) as open_elsewhere:
        open_elsewhere.executescript(
            "PRAGMA journal_mode=WAL;"
            "DELETE FROM two_view_geometries WHERE pair_id IN (SELECT pair_id FROM matches LIMIT 3)"
        )
        before = snapshot(theirs)
        import_inputs(tmp_path / "p", [theirs / "database.db"])
        assert snapshot(theirs) == before
    assert len(imported_match_graph(Project.open(tmp_path / "p")).matches) == 7


def test_the_oldest_schema_gets_its_fundamental_matrices_fitted(tmp_path, theirs):
    with closing(sqlite3.connect(theirs / "database.db")) as database:
        database.executescript(
            "CREATE TABLE inlier_matches AS SELECT pair_id, rows, cols, data, config FROM two_view_geometries;"
            "DROP TABLE two_view_geometries"
        )
    import_inputs(tmp_path / "p", [theirs / "database.db"])
    assert worst_epipolar_px(imported_match_graph(Project.open(tmp_path / "p"))) < 0.01


def test_missing_and_renamed_images_are_named_and_come_back(tmp_path, theirs):
    first, second, *_ = sorted((theirs / "images").iterdir())
    lost = first.rename(first.with_name("zebra.jpg"))
    second.rename(second.with_suffix(".JPEG"))
    summary = import_inputs(tmp_path / "p", [theirs])
    assert summary.posed == 4 and len(summary.skipped) == 1
    assert str(first) in summary.skipped[0] and "zebra.jpg" in summary.skipped[0]
    lost.rename(first)
    assert import_inputs(tmp_path / "p", [theirs]).posed == 5
    assert len(imported_match_graph(Project.open(tmp_path / "p")).matches) == 10


def test_images_elsewhere_are_asked_for_and_relinked(tmp_path, theirs):
    import_inputs(tmp_path / "before", [theirs])
    elsewhere = (theirs / "images").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="--images"):
        import_inputs(tmp_path / "p", [theirs])
    assert import_inputs(tmp_path / "p", [theirs], images=elsewhere).posed == 5
    summary, project = import_inputs(tmp_path / "before", [elsewhere]), Project.open(tmp_path / "before")
    assert (summary.added, summary.posed) == (0, 5) and all(project.path_of(each).exists() for each in project.photos)


def test_two_projects_with_clashing_names_keep_their_own_poses_and_matches(tmp_path, theirs):
    write_colmap_project(tmp_path / "other", seed=1)
    import_inputs(tmp_path / "p", [theirs])
    assert import_inputs(tmp_path / "p", [tmp_path / "other"]).posed == 10
    graph = imported_match_graph(Project.open(tmp_path / "p"))
    assert len(graph.matches) == 20 and worst_epipolar_px(graph) < 0.01


def test_text_sub_models_are_all_imported(tmp_path, theirs):
    whole = pycolmap.Reconstruction(theirs / "sparse/0")
    shutil.rmtree(theirs / "sparse")
    for index, dropped in enumerate([(1, 2), (3, 4, 5)]):
        part = pycolmap.Reconstruction(whole)
        for frame in dropped:
            part.deregister_frame(frame)
        (theirs / f"sparse/{index}").mkdir(parents=True)
        part.write_text(theirs / f"sparse/{index}")
    import_inputs(tmp_path / "p", [theirs])
    assert Project.open(tmp_path / "p").calibration()[0].summary["models"] == [3, 2]


def test_a_damaged_database_is_refused_alone_and_skipped_beside_a_model(tmp_path, theirs):
    (theirs / "database.db").write_bytes((theirs / "database.db").read_bytes()[:9000])
    with pytest.raises(InputError, match="damaged"):
        import_inputs(tmp_path / "p", [theirs / "database.db"])
    summary = import_inputs(tmp_path / "p", [theirs])
    assert summary.posed == 5 and "database.db" in summary.skipped[0]


@pytest.mark.parametrize("original_is_gone", [False, True])
def test_colmap_reads_the_curated_database_without_the_rejected_pair(tmp_path, theirs, original_is_gone):
    import_inputs(tmp_path / "p", [theirs])
    curation = Curation.open(tmp_path / "p")
    curation.judge_pairs([(3, 1)], Verdict.REJECT)
    curation.exclude([0])
    if original_is_gone:
        (theirs / "database.db").unlink()
    export_curation(curation, tmp_path / "out")
    names = [photo.name for photo in curation.project.photos]
    expected = {(names[a], names[b]) for a, b in [(1, 2), (1, 4), (2, 3), (2, 4), (3, 4)]}
    with pycolmap.Database.open(tmp_path / "out/curated.db") as database:
        pair_ids, _ = database.read_two_view_geometry_num_inliers()
        pairs = [[database.read_image(each).name for each in pycolmap.pair_id_to_image_pair(id)] for id in pair_ids]
    assert {tuple(sorted(pair)) for pair in pairs} == expected
    assert {tuple(line.split()) for line in (tmp_path / "out/pairs.txt").read_text().splitlines()} == expected


@pytest.mark.parametrize(("name", "posed"), [("colmap-project", 6), ("fox", 50), ("basketball", 360)])
def test_real_posed_sets(tmp_path, shared, name, posed):
    summary = import_inputs(tmp_path / "p", [shared / "data" / name])
    assert (summary.photos, summary.skipped) == (posed, [])
    if name == "colmap-project":
        assert worst_epipolar_px(imported_match_graph(Project.open(tmp_path / "p"))) < 2
    else:
        assert summary.posed == posed


def test_a_folder_with_bad_files_keeps_the_good_ones(tmp_path):
    folder = tmp_path / "фото é"
    folder.mkdir()
    with pytest.raises(InputError, match="holds no photos"):
        import_inputs(tmp_path / "p", [folder])
    write_photo(folder / "cut.jpg", 0)
    (folder / "cut.jpg").write_bytes((folder / "cut.jpg").read_bytes()[:5000])
    (folder / "Thumbs.db").write_bytes(b"thumbnails")
    with pytest.raises(InputError, match=r"cut\.jpg"):
        import_inputs(tmp_path / "p", [folder])
    for orientation in range(1, 9):
        write_photo(folder / f"写真 {orientation}.JPG", orientation, orientation=orientation)
    assert len(import_inputs(tmp_path / "p", [folder]).skipped) == 1
    assert [photo.width for photo in Project.open(tmp_path / "p").photos] == [320] * 4 + [240] * 4


def test_a_photo_keeps_its_id_when_it_is_renamed_or_its_folder_moves(tmp_path):
    write_photo(tmp_path / "a/one.jpg", 0)
    import_inputs(tmp_path / "p", [tmp_path / "a/one.jpg"])
    (before,) = Project.open(tmp_path / "p").photos
    moved = (tmp_path / "a").rename(tmp_path / "b")
    (moved / "one.jpg").rename(moved / "two.jpg")
    import_inputs(tmp_path / "p", [moved])
    project = Project.open(tmp_path / "p")
    assert [(photo.id, project.path_of(photo)) for photo in project.photos] == [(before.id, moved / "two.jpg")]


def test_masks_and_smaller_copies_are_not_photos_but_a_second_shoot_is(tmp_path):
    files = "a.jpg", "b.jpg", "masks/a.jpg.png", "Masks_4/b.png", "images_2/a.jpg", "images_3/c.jpg", "masks of/a.jpg"
    for shade, file in enumerate(files):
        (path := tmp_path / "in" / file).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (64, 48), 30 * shade).save(path)
    import_inputs(tmp_path / "project", [tmp_path / "in"])
    names = list(Project.open(tmp_path / "project").photos_by_name)
    assert names == ["a.jpg", "b.jpg", "images_3/c.jpg", "masks of/a.jpg"]
    assert import_inputs(tmp_path / "project", [tmp_path / "in/images_2"]).added == 1


def test_a_model_with_a_pose_that_is_no_number_is_refused(tmp_path):
    (model := tmp_path / "in/sparse/0").mkdir(parents=True)
    (model / "cameras.txt").write_text("1 PINHOLE 64 48 50 50 32 24\n")
    (model / "images.txt").write_text("1 1 0 0 0 0 0 0 1 a.jpg\n\n")
    (model / "points3D.txt").touch()
    broken = pycolmap.Reconstruction(model)
    broken.frame(1).rig_from_world = pycolmap.Rigid3d(np.full((3, 4), np.nan))
    broken.write(model)
    with pytest.raises(InputError, match=r"the pose of a\.jpg is not a number"):
        import_inputs(tmp_path / "project", [tmp_path / "in"])
