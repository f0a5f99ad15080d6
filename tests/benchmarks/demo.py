"""The demo in the real window, from the start of its process: a first run that compiles every kernel, then a second.

Then the time that each of the tour's other samples takes to make.
"""

import json
import sys
import time

from tests.benchmarks.harness import scratch, timed


def watch(folder, began_s, seconds):
    """Runs in the child. A 5 ms timer measures how long the window goes without answering."""
    from PySide6.QtCore import QTimer

    from scenewright.app import launch
    from scenewright.app.cli import main

    figures, gaps, run_window = {}, [], launch.run_window

    def watched(begin):
        def begin_and_watch(window):
            window.repaint()
            figures["window_s"] = round(time.time() - began_s, 2)
            document, jobs, ticks = window.session.document, window.session.jobs, [time.perf_counter()]

            def tick():
                if window.isVisible():  # once it is closed, it waits for its jobs to save
                    gaps.append((time.perf_counter() - ticks[0], jobs.running and document.splats is not None))
                ticks[0] = time.perf_counter()

            def shown(frame):
                if document.scene and frame.splats is document.scene.splats and not frame.moving:
                    figures.setdefault("scene_s", round(time.time() - began_s, 1))
                    jobs.finished.connect(window.close) if jobs.running else window.close()

            timer = QTimer(window, interval=5)
            timer.timeout.connect(tick)
            timer.start()
            window.viewport.frame_shown.connect(shown)
            begin(window)

        run_window(begin_and_watch)

    launch.run_window = watched
    try:
        main(["demo", folder, "--seconds", seconds])
    finally:
        figures["longest_pause_ms"] = round(1000 * max(gap for gap, _ in gaps))
        figures["longest_pause_training_ms"] = round(1000 * max((gap for gap, training in gaps if training), default=0))
        print(json.dumps(figures))


def run(seconds=40):
    from scenewright.core.stages.demo import prepare
    from scenewright.core.stages.samples import Sample

    with scratch() as folder:
        fresh = {"NUMBA_CACHE_DIR": str(folder / "kernels"), "XDG_CONFIG_HOME": str(folder)}
        figures = {
            name: timed(sys.executable, "-m", __name__, folder, time.time(), seconds, **fresh).result
            for name in ("first", "again")
        }
        samples_s = {}
        for sample in (each for each in Sample if each is not Sample.CAMPUS):
            began_s = time.monotonic()
            prepare(folder, sample, seconds)
            samples_s[str(sample)] = round(time.monotonic() - began_s, 1)
    return figures | {"samples_s": samples_s}


if __name__ == "__main__":
    watch(sys.argv[1], float(sys.argv[2]), sys.argv[3])
