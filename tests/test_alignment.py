import json

import numpy as np
import pycolmap
import pytest

from scenewright.app.cli import main
from scenewright.core.api import InputError, calibrate, export, import_inputs, load_calibration
from scenewright.core.geometry.similarity import Similarity, fit_similarity
from scenewright.core.project.project import Project, Status
from scenewright.core.stages.align import align, calibrate_block, import_block, link_by_matches
from scenewright.core.stages.alignment import Alignment
from tests.benchmarks.alignment import castle
from tests.sites import Survey, any_frame

SURVEY = Survey.around()


def with_blocks(folder, *parts):
    import_inputs(folder / "site", [SURVEY.write_photos(folder / "photos")])
    for index, photos in enumerate(parts):
        model = SURVEY.write_block(folder / f"models/{index}", photos, any_frame(np.random.default_rng(index)), index)
        import_block(folder / "site", "abc"[index], model, folder / "photos")
    return folder / "site"


def shape_error_m(project):
    centres = np.array([view.centre for view in load_calibration(project).models[0].views])
    return np.abs(fit_similarity(centres, SURVEY.centres).apply(centres) - SURVEY.centres).max()


def run(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main(["align", *map(str, words)])
    return ended.value.code or 0, *capsys.readouterr()


def test_a_chain_of_blocks_merges_with_fused_tracks(tmp_path):
    project = with_blocks(tmp_path, range(6), range(4, 10), range(8, 14))
    assert align(project).calibration.models == [14]
    assert shape_error_m(project) < 0.1
    export(project, colmap=tmp_path / "out")
    merged = pycolmap.Reconstruction(tmp_path / "out")
    assert merged.num_points3D() == len(SURVEY.points)
    assert merged.compute_mean_track_length() > 13.5


def test_renamed_copies_are_shared_by_content(tmp_path):
    project = with_blocks(tmp_path, range(9))
    SURVEY.write_block(tmp_path / "other/sparse/0", range(6, 14), Similarity(2.0), rename=lambda name: f"x{name}")
    for photo in SURVEY.write_photos(tmp_path / "other/images").glob("*.jpg"):
        photo.rename(photo.with_name(f"x{photo.name}"))
    assert import_block(project, "other", tmp_path / "other").links[0].used == 3
    assert align(project).calibration.models == [14]
    assert shape_error_m(project) < 0.1


def test_one_shared_camera_is_refused_until_points_are_picked(tmp_path, capsys):
    project = with_blocks(tmp_path, range(8), range(7, 14))
    code, _, error = run(capsys, project)
    assert code == 2
    assert "shared cameras of a and b are too few: 1" in error
    assert Project.open(project).calibration() is None
    for number, photo in np.ndindex(4, 4):
        photo = (2, 6, 8, 12)[photo]
        run(capsys, project, "mark", f"p{number}", f"{photo:02d}", *SURVEY.pixel(photo, SURVEY.points[number]))
    summary = json.loads(run(capsys, project, "--json")[1])
    assert (summary["links"][0]["by"], summary["calibration"]["models"]) == ("points", [14])
    assert shape_error_m(project) < 0.15


def test_edits_make_the_site_stale_and_acceptance_can_be_undone(tmp_path):
    project = with_blocks(tmp_path, range(9), range(6, 14))
    before = Project.open(project).calibration_inputs()
    align(project)
    Project.open(project).decisions.undo()
    assert Project.open(project).calibration_status() is Status.MISSING
    Project.open(project).decisions.redo()
    assert Project.open(project).calibration_status() is Status.CURRENT
    Alignment.open(project).reject(1)
    assert Project.open(project).calibration_status() is Status.STALE
    assert Project.open(project).calibration_inputs() == before
    assert calibrate(project).models == [9]
    assert Project.open(project).calibration_status() is Status.CURRENT


def test_adjustment_pulls_a_small_nudge_back(tmp_path, capsys):
    project = with_blocks(tmp_path, range(9), range(6, 14))
    summary = json.loads(run(capsys, project, "nudge", "b", 0, 0, 0, 0.5, "--json")[1])
    assert summary["links"][0]["rms_deg"] == pytest.approx(0.5, abs=0.01)
    align(project)
    assert shape_error_m(project) < 0.1


def test_blocks_that_disagree_are_refused(tmp_path):
    project = with_blocks(tmp_path, range(9))
    swapped = {"06.jpg": "08.jpg", "08.jpg": "06.jpg"}
    model = SURVEY.write_block(tmp_path / "bad", range(6, 14), Similarity(), rename=lambda n: swapped.get(n, n))
    import_block(project, "bad", model, tmp_path / "photos")
    with pytest.raises(InputError, match="disagree"):
        align(project)


def test_castle_in_two_blocks_is_as_good_as_one_solve(tmp_path, shared):
    figures = castle(tmp_path)
    assert figures["merged_images"] == 19
    assert figures["blocks_auc3"] > figures["single_auc3"] - 0.02


def test_blocks_with_no_photo_in_common_align_by_matches(tmp_path, shared):
    project = tmp_path / "site"
    import_inputs(project, sorted((shared / "data/fountain/images").iterdir())[:8])
    calibrate_block(project, "left", ["000[0-3]*"])
    assert calibrate_block(project, "right", ["000[4-7]*"]).unplaced
    assert link_by_matches(project).links[0].by == "matches"
    found = align(project) and np.array([view.centre for view in load_calibration(project).models[0].views])
    reference = pycolmap.Reconstruction(shared / "data/fountain/reference").images.values()
    true = np.array([image.projection_center() for image in sorted(reference, key=lambda image: image.name)[:8]])
    assert np.abs(fit_similarity(found, true).apply(found) - true).max() < 0.02
