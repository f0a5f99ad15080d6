"""Splats, cameras and pictures stay together when a project's frame or photo list changes."""

import shutil

import numpy as np
import pycolmap
import pytest
from PIL import Image

from scenewright.core import api
from scenewright.core.project.curation_topics import EXCLUDED, VERDICTS, pair_key
from scenewright.core.project.project import Project, Status
from tests.reference import psnr

QUICK = api.TrainingOptions(steps=150)


def moved_copy(data, folder, similarity):
    model = pycolmap.Reconstruction(shutil.copytree(data, folder) / "sparse/0")
    model.transform(similarity)
    model.write(folder / "sparse/0")
    return folder


def picture(source, out, **options):
    api.render(source, out, **options)
    return np.array(Image.open(out / "05.jpg.png"))


@pytest.fixture
def project(tmp_path, small_campus):
    api.build(tmp_path / "project", [small_campus], training=QUICK)
    return tmp_path / "project"


def test_splats_follow_their_cameras_into_a_new_frame(project, small_campus, tmp_path):
    before = picture(project, tmp_path / "before")
    turn = pycolmap.Sim3d(0.3, pycolmap.Rotation3d(np.array([0.4, -1.0, 2.0])), [5.0, 6, 7])
    api.import_inputs(project, [moved_copy(small_campus, tmp_path / "turned", turn)])
    api.export(project, colmap=tmp_path / "model", splats=tmp_path / "scene.ply")
    exported = pycolmap.Reconstruction(tmp_path / "model").image(5).projection_center()
    np.testing.assert_allclose(
        exported, turn * pycolmap.Reconstruction(small_campus / "sparse/0").image(5).projection_center()
    )
    assert psnr(picture(tmp_path / "scene.ply", tmp_path / "after", cameras=tmp_path / "model"), before, 255) > 45


def test_splats_are_not_exported_beside_cameras_that_they_do_not_fit(project, small_campus, tmp_path):
    model = pycolmap.Reconstruction(shutil.copytree(small_campus, tmp_path / "folded") / "sparse/0")
    for number in range(1, 6):
        model.frame(number).rig_from_world = model.frame(13 - number).rig_from_world
    model.write(tmp_path / "folded/sparse/0")
    api.import_inputs(project, [tmp_path / "folded"])
    with pytest.raises(api.InputError, match="do not fit the cameras"):
        api.export(project, colmap=tmp_path / "model", splats=tmp_path / "scene.ply")


def test_a_data_set_at_map_coordinates_trains_as_well_as_one_at_the_origin(project, small_campus, tmp_path):
    far = moved_copy(small_campus, tmp_path / "far", pycolmap.Sim3d(1, pycolmap.Rotation3d(), [5e5, 5e6, 100]))
    api.build(tmp_path / "mapped", [far], training=QUICK)
    api.import_inputs(tmp_path / "mapped", [far / "images"])
    photo = np.array(Image.open(far / "images/05.jpg"))
    mapped = psnr(picture(tmp_path / "mapped", tmp_path / "a", cameras=far / "sparse/0"), photo, 255)
    assert mapped > psnr(picture(project, tmp_path / "b"), photo, 255) - 0.5


def test_excluding_a_photo_keeps_imported_poses_and_a_verdict_does_not(project):
    opened = Project.open(project)
    opened.decisions.record("Exclude", EXCLUDED.changes({opened.photos[0].id: True}))
    assert (opened.calibration_status(), opened.training_status()) == (Status.CURRENT, Status.STALE)
    assert api.build(project, training=QUICK).training.photos == 11
    assert not opened.solved.receipt()
    opened.decisions.record("Reject", {VERDICTS.name: {pair_key(opened.photos[1].id, opened.photos[2].id): "reject"}})
    assert opened.calibration_status() is Status.STALE
