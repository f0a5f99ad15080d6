"""Generated look-alike scenes of five kinds: `python -m tests.benchmarks.lookalikes [SEED...]`."""

import json
import shutil
import sys

import numpy as np

from scenewright.core.options import CalibrationOptions
from scenewright.core.scene.camera import View
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from tests.benchmarks.doppelgangers import NAIVE
from tests.benchmarks.harness import scratch
from tests.lookalikes import KINDS, photograph
from tests.shoot import errors_deg, models_of


def scored(project, views, options):
    """A pair with a photo outside the largest model counts as wrong."""
    summary = calibrate(project, options, redo=True)
    right = float((errors_deg(models_of(project)[0], views) < 15).sum()) / (len(views) * (len(views) - 1) // 2)
    return {"within_15_deg": round(right, 2), "unfolded": right >= 0.95, "warned": summary.may_be_folded}


def shuffled_project(photos, views, folder):
    numbers = np.random.default_rng(0).permutation(len(views))
    renamed = [View(view.camera, view.cam_from_world, f"{n:04d}.jpg") for view, n in zip(views, numbers, strict=True)]
    (folder / "copies").mkdir()
    for view, twin in zip(views, renamed, strict=True):
        shutil.copyfile(photos / view.name, folder / "copies" / twin.name)
    import_inputs(folder / "shuffled", [folder / "copies"])
    return folder / "shuffled", renamed


def measure(kind, seed):
    with scratch() as folder:
        views = photograph(folder / "photos", kind, seed, count=20 + 5 * seed % 16)
        import_inputs(folder / "ordered", [folder / "photos"])
        shuffled = shuffled_project(folder / "photos", views, folder)
        return {
            "photos": len(views),
            "ordered": scored(folder / "ordered", views, CalibrationOptions()),
            "shuffled": scored(*shuffled, CalibrationOptions(unordered=True)),
            "exhaustive": scored(*shuffled, NAIVE),
        }


def run(seeds=(7,)) -> dict:
    return {f"{kind}-{seed}": measure(kind, seed) for seed in seeds for kind in KINDS}


if __name__ == "__main__":
    print(json.dumps(run([int(seed) for seed in sys.argv[1:]]) if sys.argv[1:] else run()))
