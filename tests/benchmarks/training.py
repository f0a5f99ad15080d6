"""`train` on fox, as a whole process, scored by the independent scorer. It uses gsplat where there is a GPU.

Set OPENSPLAT to that program's path to time it in the same run, which takes about ten minutes.
"""

import os

from tests.benchmarks.harness import DATA, scenewright, scratch, timed, tool

FOX, HELD_OUT = DATA / "fox", "0027.jpg"
OPENSPLAT_TUNED = "--cpu -n 1500 --num-downscales 2 --resolution-schedule 600 --warmup-length 200"


def train_and_score(project, *options, **environment):
    scenewright("import", project, FOX)
    trained = scenewright("train", project, *options, **environment)
    scenewright("render", project, "--holdout", "-o", project / "renders")
    score = tool("score_images", project / "renders", FOX / "images")
    figures = {key: trained.result[key] for key in ("backend", "splats", "steps", "ssim")}
    return {"process_seconds": trained.seconds, "peak_gb": trained.peak_gb, **score, **figures}


def opensplat(program, folder):
    """It must get the model and the photos in one folder."""
    folder.mkdir()
    for path in [*(FOX / "sparse/0").iterdir(), FOX / "images"]:
        (folder / path.name).symlink_to(path)
    options = "--val", "--val-image", HELD_OUT, "--val-render", folder / "steps", "-o", folder / "splat.ply"
    seconds = timed(program, folder, *OPENSPLAT_TUNED.split(), *options).seconds
    (folder / "last").mkdir()
    (folder / "steps/1500.png").rename(folder / "last" / f"{HELD_OUT}.png")
    return {"process_seconds": seconds, **tool("score_images", folder / "last", FOX / "images")}


def run():
    with scratch() as folder:
        quick, cache = ("--holdout", HELD_OUT, "--seconds", 3), str(folder / "kernels")
        rows = {"first_run": train_and_score(folder / "cold", *quick, NUMBA_CACHE_DIR=cache)}
        rows["one_held_out"] = train_and_score(folder / "warm", *quick, NUMBA_CACHE_DIR=cache)
        for seconds in 20, 30, 60:
            rows[f"{seconds}_s"] = train_and_score(folder / str(seconds), "--holdout-every", 8, "--seconds", seconds)
        if program := os.environ.get("OPENSPLAT"):
            rows["opensplat"] = opensplat(program, folder / "opensplat")
    return rows
