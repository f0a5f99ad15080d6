"""Ten million splats at 1280x720 in the real window: the first opening of a plain PLY, and every later one.

Each opening is a process of its own, timed from its start, so that start-up and memory count in full.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from scenewright.core.scene.camera import Camera, View
from scenewright.core.synthetic.paths import aerial_path, ground_path
from tests.benchmarks.harness import scratch, timed

SIZE = 1280, 720


def write_scene(folder, count):
    from scenewright.core.formats.splats.files import write_splats
    from scenewright.core.scene.splat_scene import SplatScene
    from scenewright.core.synthetic.campus import UP
    from tests.benchmarks.large_scene import campus_splats

    write_splats(folder / "scene.ply", SplatScene(campus_splats(int(count)), UP))
    return {"ply_gb": round((folder / "scene.ply").stat().st_size / 1e9, 2)}


def open_and_fly(folder, started_s, seconds):
    """Around the hall from the air and on foot, at a mouse's pace. Some of the frames shown are kept for scoring."""
    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from scenewright.app.window import MainWindow
    from scenewright.widgets.viewport.surfaces import request_core_profile
    from tests.benchmarks.viewing import next_frame, orbited

    request_core_profile()
    application = QApplication([])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    window = MainWindow()
    viewport = window.viewport
    viewport.setFixedSize(*SIZE)
    window.show()
    window.files.open_paths([folder / "scene.ply"])
    first = next_frame(viewport, lambda frame: frame.scene)
    figures = {"first_picture_s": round(time.time() - float(started_s), 2)}
    if not first.tree:
        next_frame(viewport, lambda frame: frame.tree)
    figures["tree_shown_s"] = round(time.time() - float(started_s), 2)
    for name, path in (("air", aerial_path), ("ground", ground_path)) if float(seconds) else ():
        viewport.navigator.go_to(path(Camera.from_fov(*SIZE, 50), 1)[0], np.zeros((1, 3)))
        viewport.moved()
        pose = viewport.view().cam_from_world
        next_frame(viewport, lambda frame, pose=pose: not frame.moving and (frame.view.cam_from_world == pose).all())
        figures[f"{name}_fps"], samples = orbited(viewport, float(seconds))
        samples = [*samples[:: 1 + len(samples) // 4], (None, viewport.surface._pixels)]
        poses = [(frame.view if frame else viewport.view()).cam_from_world for frame, _ in samples]
        np.savez(folder / f"{name}.npz", poses=poses, pixels=[pixels[..., 2::-1] for _, pixels in samples])
    window.close()
    application.shutdown()
    return figures


def score(folder):
    """Against every splat of the PLY, drawn at full size. The last picture of each flight is the one at rest."""
    from scenewright.core.formats.splats.files import read_splats
    from scenewright.core.rendering.renderer import Renderer

    renderer, figures = Renderer(read_splats(folder / "scene.ply")), {}
    for name in "air", "ground":
        flight = np.load(folder / f"{name}.npz")
        exact = [renderer.render(View(Camera.from_fov(*SIZE, 50), pose)).rgb for pose in flight["poses"]]
        errors = np.square(flight["pixels"] - np.array(exact, np.float32)).mean(axis=(1, 2, 3))
        *moving, resting = (10 * np.log10(255**2 / errors.astype(float))).round(1).tolist()
        figures |= {f"{name}_worst_moving_db": min(moving), f"{name}_at_rest_db": resting}
    return figures


def run(count=10_000_000, seconds=6):
    """`count` must be large enough for the window to use a tree. Files are in the system's cache, as just written."""
    with scratch() as folder:
        environment = {
            "NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR") or str(user_cache_path("scenewright") / "kernels"),
            "XDG_CACHE_HOME": str(folder),
            "SCENEWRIGHT_VIEWPORT": "cpu",
        }

        def apart(function, *arguments):
            done = timed(sys.executable, "-m", __spec__.name, function.__name__, folder, *arguments, **environment)
            return done.result | ({"peak_gb": done.peak_gb} if function is open_and_fly else {})

        figures = {"splats": count, **apart(write_scene, count)}
        figures["first_opening"] = apart(open_and_fly, time.time(), 0)
        figures["tree_gb"] = round(sum(each.stat().st_size for each in folder.rglob("*.lod.h5")) / 1e9, 2)
        figures["later_opening"] = apart(open_and_fly, time.time(), seconds)
        return figures | apart(score)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])))
