"""Projects as each release stored them. 0.1.0: five photos, three decisions and splats. 0.2.0: see tests/stored.py."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scenewright.core import api
from scenewright.core.project.drives import read_drives
from scenewright.core.project.project import Status
from scenewright.core.stages.tracks import load_tracks
from scenewright.core.survey.store import SurveyStore
from tests import stored
from tests.sliding import Sliding


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("fixtures") / "release-0.1.0.zip", tmp_path)
    return tmp_path


@pytest.fixture
def second(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("fixtures") / "release-0.2.0.zip", tmp_path)
    return tmp_path


def test_it_opens_whole_and_looks_the_same(released):
    project = api.Project.open(released / "project")
    assert project.calibration_status() is Status.CURRENT
    assert project.excluded_names() == {"05.jpg"}
    assert [edit.label for edit in project.decisions.history][:2] == ["Label", "Exclude"]
    assert project.training_options().max_splats == 400
    [file] = api.render(project.path, released / "now", holdout=True).files
    now, then = (np.asarray(Image.open(each), int) for each in (file, released / "renders" / "03.jpg.png"))
    assert np.abs(now - then).max() <= 1


def test_it_trains_again(released):
    options = api.Project.open(released / "project").training_options()
    assert api.train(released / "project", options, redo=True).psnr > 18


def test_a_project_cannot_name_code_to_run(released):
    pointer = released / "project/results/trained/current.json"
    receipt = json.loads(pointer.read_text())
    receipt["options"]["tracker_model"] = "a/folder/of/code"
    pointer.write_text(json.dumps(receipt))
    assert api.Project.open(released / "project").training_options().tracker_model is None


@pytest.mark.parametrize("name", ["campus", "dance"])
def test_its_splats_are_current_and_look_the_same(second, name, caplog):
    project = api.Project.open(second / name / "project")
    assert project.calibration_status() is project.training_status() is Status.CURRENT
    first = api.render(project.path, second / "now").files[0]
    now, then = (np.asarray(Image.open(each), int) for each in (first, second / name / "render.png"))
    assert np.abs(now - then).max() <= 1
    assert not caplog.text


def test_all_else_that_the_campus_stored_is_there(second):
    path = second / "campus" / "project"
    assert [each.generated_views for each in api.list_rounds(path).rounds] == [0, 2]
    assert api.list_rounds(path).current == 2
    studio = api.open_studio(path)
    assert studio.names() == {"first", "across"} and list(studio.steps().values()) == [api.RemoveFloaters()]
    blurred = api.blur_summary(path)
    assert (blurred.waiting, blurred.blurred_regions) == (0, 5)
    assert [block.name for block in api.Alignment.open(path).blocks] == ["model 0", "all"]
    assert api.Curation.open(path).in_use.sum() == 6
    api.export(path, dataset=second / "out")
    mask = np.asarray(Image.open(second / "out" / "masks" / "01.jpg.png"))
    assert not mask[:15, -15:].any() and mask[30:].all()


def test_its_splats_are_trained_again_if_they_are_cut_off(second):
    path = second / "campus" / "project"
    file = next(path.glob("results/trained/*/splats.h5"))
    file.write_bytes(file.read_bytes()[:-1])
    api.train(path, stored.TRAINING)
    assert not file.exists() and len(api.load_scene(path).splats)


def test_every_decision_reads_as_it_was_made_and_the_log_goes_on(second):
    project = api.Project.open(second / "campus" / "decided")
    before = project.decisions.path.read_bytes()
    for topic, values in stored.decisions_of_every_other_topic(project).items():
        assert project.decisions.of(topic) == values
    assert project.decisions.undo().label == "Use"
    assert project.decisions.path.read_bytes().startswith(before)
    assert api.Project.open(project.path).decisions.done[-1].label == "Merge"


def test_its_matches_from_a_database_serve_and_its_stopped_training_resumes(second):
    path, events = second / "campus" / "with database", []
    assert api.Curation.open(path).in_use.sum() == 6
    api.train(path, stored.TRAINING, reporter=api.Reporter(events.append))
    assert any(isinstance(each, api.Notice) and each.text.startswith("Resuming") for each in events)


def test_its_event_drive_video_and_survey_open(second):
    assert load_tracks(second / "dance" / "project").cameras == ("cam0", "cam1", "cam2")
    assert [clip.frames for clip in api.sync(second / "dance" / "project").clips] == [4, 4, 4]
    [imported] = read_drives(api.Project.open(second / "drive" / "project"))
    assert len(imported.photos) == 18 and imported.drive.boxes and len(imported.drive.lidars[0].records) == 3
    assert api.import_inputs(second / "video" / "project", [second / "video" / "data"]).added == 0
    store = SurveyStore(api.Project.open(second / "survey" / "project"))
    assert len(store.shown().frames) == len(store.resume()[1].placed) == 3
    products = store.products()
    api.survey(second / "survey" / "project", second / "map")
    assert (second / "map" / "dsm.tif").read_bytes() == (products / "dsm.tif").read_bytes()


@pytest.mark.parametrize("name", ["project", "scene.4d.h5", "scene.lod.h5"])
def test_its_motion_looks_and_sky_draw_as_they_should(second, name):
    from scenewright.core.rendering.renderer import Renderer

    sliding, time_s = Sliding(count=60, size=(64, 40)), 0.0 if "lod" in name else 0.3
    if "lod" in name:  # it holds every generation at once
        sliding.generation[:] = 0
    picture = Renderer(api.load_scene(second / "files" / name)).render(replace(sliding.view, time_s=time_s, look=1.5))
    assert np.abs(picture.rgb - sliding.picture(time_s, 1.5).astype(int)).mean() < 8  # its sky has few pixels
