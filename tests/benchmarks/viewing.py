"""A million splats at 1280x720 in the real window: flying, the exact frame, and the same frame through GLSL."""

import os
import time

import numpy as np
from OpenGL import GL
from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from scenewright.app.window import MainWindow
from scenewright.core.formats.splats.files import write_splats
from scenewright.core.rendering.flying import FlyingRenderer
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.synthetic.campus import UP
from scenewright.core.synthetic.paths import aerial_path
from scenewright.widgets.viewport.surfaces import request_core_profile
from tests.benchmarks.harness import scratch
from tests.benchmarks.large_scene import campus_splats

SIZE = 1280, 720


def next_frame(viewport, wanted=lambda frame: True):
    loop, frames = QEventLoop(), []

    def shown(frame):
        if wanted(frame):
            frames.append(frame)
            loop.quit()

    viewport.frame_shown.connect(shown)
    loop.exec()
    viewport.frame_shown.disconnect(shown)
    return frames[0]


def opened(path, surface):
    os.environ["SCENEWRIGHT_VIEWPORT"] = surface
    window = MainWindow()
    window.viewport.setFixedSize(*SIZE)
    window.show()
    began = time.perf_counter()
    window.files.open_paths([path])
    next_frame(window.viewport, lambda frame: frame.splats and not frame.moving)
    window.viewport.navigator.go_to(aerial_path(Camera.from_fov(*SIZE, 50), 1)[0], np.zeros((1, 3)))
    return window, time.perf_counter() - began


def exact_frame_ms(viewport):
    times = []
    for _ in range(7):
        viewport.navigator.orbit(0.3, 0)
        began = time.perf_counter()
        viewport.redraw()
        next_frame(viewport)
        if viewport.surface.name == "OpenGL":
            GL.glFinish()
        times.append(time.perf_counter() - began)
    return round(1000 * float(np.median(times)))


def orbited(viewport, seconds):
    """Orbit as a mouse would, and come to rest. Returns the frame rate, and some of the frames with their pixels."""
    mouse, samples, frames = QTimer(interval=8), [], 0
    mouse.timeout.connect(lambda: (viewport.navigator.orbit(0.006, 0), viewport.moved()))
    mouse.start()
    began = time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        frame = next_frame(viewport)
        frames += 1
        if frames % 10 == 1:
            samples.append((frame, viewport.surface._pixels))
    mouse.stop()
    next_frame(viewport, lambda frame: not frame.moving)
    return round(frames / elapsed, 1), samples


def fly(viewport, seconds=5):
    """Compare some of the frames shown with exact ones."""
    (fps, samples), renderer = orbited(viewport, seconds), FlyingRenderer()
    renderer.show(samples[0][0].scene)
    errors = [
        np.mean((renderer.draw(frame.view, False)[0][..., :3] - pixels[..., :3].astype(float)) ** 2)
        for frame, pixels in samples
    ]
    return {
        "fps": fps,
        "worst_moving_db": round(10 * np.log10(255**2 / max(errors)), 1) if any(errors) else "exact",
    }


def run():
    request_core_profile()
    application, rows = QApplication([]), {}
    with scratch() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
        for count in 100_000, 1_000_000, 3_000_000:
            write_splats(folder / f"{count}.ply", SplatScene(campus_splats(count), UP))
            window, open_s = opened(folder / f"{count}.ply", "cpu")
            rows[count] = {
                "open_s": round(open_s, 2),
                "exact_ms": exact_frame_ms(window.viewport),
                **fly(window.viewport),
            }
            window.close()
        window, _ = opened(folder / "1000000.ply", "opengl")
        rows[1_000_000]["glsl_ms"] = exact_frame_ms(window.viewport)
        window.close()
    application.shutdown()
    return rows
