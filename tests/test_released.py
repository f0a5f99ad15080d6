"""A project as release 0.1.0 stored it: five synthetic photos, a label, an exclusion, a blur, splats and a render."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scenewright.core import api
from scenewright.core.project.project import Status


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("fixtures") / "release-0.1.0.zip", tmp_path)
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
