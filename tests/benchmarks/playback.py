"""Basketball at 640x360 in the real window: playing while flying, seeking, and the 4D file beside the PLY sequence."""

import os
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from scenewright.app.window import MainWindow
from scenewright.core.formats.splats.files import read_splats
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.splat_output import write_scene
from scenewright.widgets.viewport.surfaces import request_core_profile
from tests.benchmarks.harness import DATA, scenewright, scratch
from tests.benchmarks.viewing import next_frame

SIZE = 640, 360


def sizes(scene, folder):
    """The file's loss is its pictures against the trained scene's, from eight of the cameras' frames."""
    file, frames = write_scene(folder / "scene.4d.h5", scene)[0], write_scene(folder / "frames" / "%04d.ply", scene)
    exact, packed, views = Renderer(scene), Renderer(read_splats(file)), scene.views[:: 1 + len(scene.views) // 8]
    error = np.mean([np.mean((exact.render(view).rgb - packed.render(view).rgb.astype(float)) ** 2) for view in views])
    file_mb, sequence_mb = file.stat().st_size / 1e6, sum(each.stat().st_size for each in frames) / 1e6
    return {
        "splats": len(scene.splats),
        "frames": len(scene.motion.times_s),
        "file_mb": round(file_mb, 2),
        "sequence_mb": round(sequence_mb, 1),
        "times_smaller": round(sequence_mb / file_mb, 1),
        "file_db": round(10 * float(np.log10(255**2 / error)), 1),
    }


def played(source, seconds):
    """Only frames of a new moment count. A project plays with its source videos beside it."""
    window = MainWindow()
    viewport, playback, document = window.viewport, window.session.playback, window.session.document
    viewport.setFixedSize(*SIZE)
    window.show()
    window.files.open_paths([source])
    next_frame(viewport, lambda frame: frame.scene)
    playback.set_playing(True)
    mouse = QTimer(interval=8)
    mouse.timeout.connect(lambda: (viewport.navigator.orbit(0.002, 0), viewport.moved()))
    mouse.start()
    began, last, count = time.perf_counter(), None, 0
    while (elapsed := time.perf_counter() - began) < seconds:
        frame = next_frame(viewport)
        moment = frame.splats if document.sequence else frame.view.time_s
        last, count = moment, count + (moment != last)
    mouse.stop()
    playback.set_playing(False)
    waits = [seek_s(window, time_s) for time_s in np.random.default_rng(0).uniform(*playback.span_s, 12)]
    window.close()
    return {
        "fps": round(count / elapsed, 1),
        "seek_ms": round(1000 * np.median(waits)),
        "worst_seek_ms": round(1000 * max(waits)),
    }


def seek_s(window, time_s):
    """From rest."""
    playback, sequence = window.session.playback, window.session.document.sequence
    window.viewport.redraw()
    next_frame(window.viewport, lambda frame: not frame.moving)
    began, before = time.perf_counter(), (playback.frame, window.session.document.splats)
    playback.seek(time_s)
    needs_reading = sequence and playback.frame != before[0]
    next_frame(
        window.viewport, lambda frame: frame.view.time_s == time_s and not (needs_reading and frame.splats is before[1])
    )
    return time.perf_counter() - began


def run(project=None, training_s=120, seconds=6):
    """Without a trained `project` it trains one. The number of splats, not their quality, sets the speed."""
    os.environ["SCENEWRIGHT_VIEWPORT"] = "cpu"
    request_core_profile()
    application = QApplication([])
    with scratch() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
        if not project:
            scenewright("import", project := folder / "project", DATA / "basketball")
            scenewright("train", project, "--dynamic", "--holdout", "cam22/*", "--seconds", training_s)
        figures = sizes(load_scene(project), folder)
        for name, source in (
            ("project", Path(project)),
            ("file", folder / "scene.4d.h5"),
            ("sequence", folder / "frames"),
        ):
            figures[name] = played(source, seconds)
    application.shutdown()
    return figures
