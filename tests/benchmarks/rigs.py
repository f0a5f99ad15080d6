"""Panoramas as rigs, and a real stereo rig against its vehicle's own navigation."""

import tempfile
import time
from pathlib import Path

import numpy as np
from pyproj import Geod

from scenewright.core.options import TrainingOptions
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_calibration
from scenewright.core.stages.rigs import Rigs
from scenewright.core.stages.train import train
from tests.conftest import SHARED
from tests.rigged import write_kitti_rig


def run() -> dict:
    with tempfile.TemporaryDirectory() as folder:
        return {"panoramas": _panoramas(Path(folder, "panoramas")), "street-rig": _street(Path(folder, "street"))}


def _calibrated(project):
    start = time.perf_counter()
    summary = calibrate(project)
    figures = {"seconds": round(time.perf_counter() - start, 1), "photos": summary.photos, "models": summary.models}
    return load_calibration(project).models[0], figures | {"error_px": summary.error_px}


def _panoramas(project):
    import_inputs(project, [SHARED / "data/panoramas"])
    model, figures = _calibrated(project)
    tilt_deg = np.degrees(np.arccos(min(-view.rotation[1] @ model.up for view in model.views)))
    middle = model.views[len(model.views) // 2].name.rpartition("_")[0]
    trained = train(project, TrainingOptions(seconds=30, holdout=(f"{middle}*",)))
    return figures | {"worst_tilt_deg": round(float(tilt_deg), 2), "held_out_psnr_after_30_s": trained.psnr}


def _street(project):
    data = SHARED / "data/street-rig"
    import_inputs(project, [data])
    write_kitti_rig(next(data.rglob("calib_cam_to_cam.txt")), project / "rig.json")
    Rigs.open(project).import_rig(project / "rig.json", lock=True)
    model, figures = _calibrated(project)
    left = [view.centre for view in model.views if "image_02" in view.name]
    fixes = [np.loadtxt(path)[[1, 0]] for path in sorted(data.rglob("oxts/data/*.txt"))]
    return figures | {
        "travelled_m": round(float(np.linalg.norm(left[-1] - left[0])), 2),
        "travelled_by_oxts_m": round(Geod(ellps="WGS84").inv(*fixes[0], *fixes[-1])[2], 2),
    }
