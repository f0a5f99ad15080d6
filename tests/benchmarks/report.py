"""The report's verdicts on sound, folded and sabotaged models, and its cost on a large one.

Stock COLMAP's models take minutes to make, so they are kept under build/stock-colmap.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pycolmap

from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.report import report
from tests import planted
from tests.conftest import SHARED

LOOKALIKES = ("lookalike-street", "lookalike-books", "lookalike-cup")
STOCK = Path(__file__).resolve().parents[2] / "build" / "stock-colmap"


def _outcome(source):
    began = time.perf_counter()
    made = report(source)
    failed = [check.key for check in made.findings if check.result == "fail"]
    return {"passed": made.passed, "failed": failed, "seconds": round(time.perf_counter() - began, 1)}


def _stock(name, folder):
    if not (folder / name / "global" / "images.bin").exists():
        tool = SHARED / "tools" / "colmap_baseline.py"
        subprocess.run(
            [sys.executable, tool, SHARED / "data" / name / "images", folder / name], check=True, capture_output=True
        )
    return folder / name


def _planted(sound, scratch):
    faults = {
        "focal_5%": lambda model: planted.scale_focal(model, 1.05),
        "focal_5%_one_camera": lambda model: planted.scale_focal(model, 1.05, [planted.by_name(model)[4].camera_id]),
        "focal_5%_locked_and_adjusted": lambda model: planted.scale_focal(model, 1.05, hidden=True),
        "swapped_poses": lambda model: planted.swap_poses(*planted.by_name(model)[3:5]),
        "swapped_names": lambda model: planted.swap_names(*planted.by_name(model)[2:8:5]),
    }
    for name, plant in faults.items():
        plant(model := pycolmap.Reconstruction(sound))
        model.write(scratch)
        yield name, _outcome(scratch)
    for name, model in ("stored", planted.colmap_rig()), ("named", planted.street(cameras=3)):
        planted.slip(model, [image for image in planted.by_name(model) if image.camera_id == 2][-6:], 0.5)
        model.write(scratch)
        yield f"slip_0.5deg_{name}_rig", _outcome(scratch)


def _large(scratch):
    planted.street(frames=40_000, points_per_frame=15).write(scratch)
    began, cpu = time.perf_counter(), time.process_time()
    made = report(scratch, scratch / "report.html", against=scratch)
    return {
        "passed": made.passed,
        "observations": made.figures["observations"],
        "seconds": round(time.perf_counter() - began, 1),
        "cpu_seconds": round(time.process_time() - cpu, 1),
        "html_kb": (scratch / "report.html").stat().st_size // 1000,
    }


def run(stock: Path = STOCK) -> dict:
    figures = {}
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for name in "fountain", *LOOKALIKES:
            for mapper in "incremental", "global":
                figures[f"colmap_{mapper}_{name}"] = _outcome(_stock(name, stock) / mapper)
            model_alone = shutil.copytree(stock / name / "incremental", scratch / "alone" / name)
            figures[f"colmap_model_alone_{name}"] = _outcome(model_alone)
        for name in "fountain", "castle", "drone-beach", *LOOKALIKES:
            import_inputs(scratch / name, [SHARED / "data" / name / "images"])
            calibrate(scratch / name)
            figures[f"own_{name}"] = _outcome(scratch / name)
        for name in "street-rig", "basketball":  # posed, with no tie points
            import_inputs(scratch / name, [SHARED / "data" / name])
            figures[f"posed_{name}"] = _outcome(scratch / name)
        figures |= _planted(stock / "fountain" / "incremental", scratch)
        figures["40000_cameras"] = _large(scratch)
    return figures


if __name__ == "__main__":
    print(json.dumps(run(*map(Path, sys.argv[1:])), indent=1))
