"""Calibration and training at the usual size and at ten times that, on flights over the synthetic campus."""

from scenewright.core.formats.images import write_image
from scenewright.core.scene.camera import Camera
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.paths import aerial_path
from tests.benchmarks.calibration import photos_to_poses
from tests.benchmarks.harness import scenewright, scratch


def run():
    campus, rows = Campus(), {}
    with scratch() as folder:
        for count in 40, 400:
            for view in aerial_path(Camera.from_fov(640, 400, 50), count):
                write_image(folder / f"photos-{count}" / view.name, campus.render(view)[0])
            calibration = photos_to_poses(folder / str(count), folder / f"photos-{count}")
            training = scenewright("train", folder / str(count), "--seconds", 5)
            rows[count] = {
                "calibration": calibration,
                "train_5_s": {"seconds": training.seconds, "peak_gb": training.peak_gb},
            }
    return rows
