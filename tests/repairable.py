"""A small trained project, for the tests of repair."""

import shutil

import pytest

from scenewright.core.options import TrainingOptions, Use
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.train import train
from tests.small_campus import write_small_campus


@pytest.fixture(scope="session")
def trained_for_repair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repairable")
    import_inputs(folder / "project", [write_small_campus(folder / "data", Camera.from_fov(128, 80, 50), 8)])
    train(folder / "project", TrainingOptions(steps=100, holdout_every=4, max_splats=3000, degree=1, sky=Use.OFF))
    return folder


@pytest.fixture
def repairable(trained_for_repair, tmp_path):
    """A copy, beside a copy of its photos in `data`."""
    shutil.copytree(trained_for_repair, tmp_path, dirs_exist_ok=True)
    return tmp_path / "project"
