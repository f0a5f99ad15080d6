"""A synthetic six-camera drive, and one ten times as long, at the same number of steps for each photo."""

from scenewright.core.synthetic.drive import SyntheticDrive
from tests.benchmarks.harness import scenewright, scratch

STEPS_PER_METRE = 40


def imported(folder, metres):
    SyntheticDrive(length_m=metres, width=192, height=112, seed=11, traffic=False).write(folder / f"log-{metres}")
    scenewright("import", folder / str(metres), folder / f"log-{metres}")
    return folder / str(metres)


def trained(project, metres, *options):
    steps = "--steps", STEPS_PER_METRE * metres
    run = scenewright("train", project, *steps, "--holdout", "*04.jpg", "--holdout", "*44.jpg", "--redo", *options)
    figures = {key: run.result[key] for key in ("photos", "splats", "psnr", "parts")}
    return {"seconds": run.seconds, "peak_gb": run.peak_gb, **figures}


def growth(metres=50):
    with scratch() as folder:
        short, long = (trained(imported(folder, length), length) for length in (metres, 10 * metres))
    ratios = {key: round(long[key] / short[key], 2) for key in ("seconds", "peak_gb")}
    return {"short": short, "long": long, "ratios": ratios}


def on_ray(metres=30):
    with scratch() as folder:
        project = imported(folder, metres)
        return {
            "here": trained(project, metres, "--chunks", 2),
            "ray": trained(project, metres, "--chunks", 2, "--cluster", "local"),
        }


def run():
    return {"growth": growth(), "ray": on_ray()}
