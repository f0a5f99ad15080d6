"""Rigs, locked intrinsics and known baselines outlast merging and georeferencing."""

import numpy as np
import pytest
from PIL import Image

from scenewright.core.api import Notice, Reporter, calibrate, import_inputs, load_calibration
from scenewright.core.stages.align import align, calibrate_block
from scenewright.core.stages.rigs import Rigs
from tests.rigged import CAMERA, RIGHT_FROM_LEFT, against_truth, camchain_text, rights_from_lefts, write_stereo
from tests.shoot import campus
from tests.sites import gps_exif

GPS_STRETCH = 1.05


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stereo")
    truth = write_stereo(campus(), folder / "photos")
    for view in truth:
        with Image.open(path := folder / "photos" / view.name) as photo:
            photo.copy().save(path, quality=98, exif=gps_exif(GPS_STRETCH * view.centre + (0, 0, 100)))
    (folder / "chain.yaml").write_text(camchain_text())
    return folder, truth


def merged_views(project):
    calibrate_block(project, "start", ["*/0[0-3].jpg"])
    calibrate_block(project, "end", ["*/0[2-5].jpg"])
    assert align(project).calibration.models == [12]
    return load_calibration(project).models[0].views


def test_merging_holds_a_known_rig_and_locked_intrinsics(stereo, tmp_path):
    import_inputs(tmp_path, [stereo[0] / "photos"])
    Rigs.open(tmp_path).import_rig(stereo[0] / "chain.yaml", lock=True)
    views = merged_views(tmp_path)
    assert {view.camera for view in views} == {CAMERA}
    assert np.abs(rights_from_lefts(views) - RIGHT_FROM_LEFT).max() < 1e-6
    scale, error_m = against_truth(views, stereo[1])
    assert scale == pytest.approx(1, abs=0.01) and error_m < 0.05


def test_merging_keeps_a_defined_rig_rigid_at_its_baseline(stereo, tmp_path):
    import_inputs(tmp_path, [stereo[0] / "photos"])
    Rigs.open(tmp_path).define_rig("pair", ["cam0", "cam1"], 2.01)
    poses = rights_from_lefts(merged_views(tmp_path))
    assert np.ptp(poses, axis=0).max() < 1e-6
    assert np.linalg.norm(poses[0, :3, 3]) == pytest.approx(2.01)


def test_gps_places_a_metric_model_without_scaling_it(stereo, tmp_path):
    import_inputs(tmp_path, [stereo[0] / "photos"])
    Rigs.open(tmp_path).import_rig(stereo[0] / "chain.yaml", lock=True)
    events = []
    calibrate(tmp_path, reporter=Reporter(events.append))
    model = load_calibration(tmp_path).models[0]
    assert model.georeference.crs and np.abs(rights_from_lefts(model.views) - RIGHT_FROM_LEFT).max() < 1e-6
    assert any("GPS alone would change it by +" in event.text for event in events if isinstance(event, Notice))
