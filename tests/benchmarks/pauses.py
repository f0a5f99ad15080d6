"""The longest that the real window goes without answering, for every action, on the large projects.

Each project has a process of its own, so every first time counts. `python -m tests.benchmarks.pauses PROJECT
[WORKSPACE...]` lists each action's pause on one project, which it edits.
"""

import gc
import json
import shutil
import sys
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest

from scenewright.app.launch import run_window
from scenewright.app.workspaces import WORKSPACES
from scenewright.core.stages.deferred import deferred
from tests.benchmarks import using
from tests.benchmarks.harness import scratch, timed
from tests.panels import panel_of

LIMIT_MS, LISTED = 100, 5
EVERYWHERE = [workspace.title for workspace in WORKSPACES]
IDLE = "After eight seconds without input"


class Stopwatch:
    """A 5 ms timer finds the gaps. On a busy machine read their CPU time: the UI thread's, and the whole process's."""

    def __init__(self, window):
        self._window, self._last, self._longest = window, self._clocks(), (0, 0, 0)
        self.place, self.pauses_ms = "", {}
        timer = QTimer(window, interval=5, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self._tick)
        timer.start()

    @staticmethod
    def _clocks():
        return time.perf_counter(), time.thread_time(), time.process_time()

    def _tick(self):
        before, self._last = self._last, self._clocks()
        gap = (round(1000 * (now - then)) for now, then in zip(self._last, before, strict=True))
        self._longest = tuple(map(max, self._longest, gap))

    def time(self, name, deed, quiet_s=0.06):
        """With all that follows from it in the background."""
        name = f"{self.place}: {name}"
        self._last, self._longest = self._clocks(), self.pauses_ms.get(name, (0, 0, 0))
        self._window.collector.put_off()  # as real input would
        deed()
        using.rest(self._window, quiet_s)
        self.pauses_ms[name] = self._longest


def use_controls(window, watch, done):
    """An edit is undone at once, and what a press reveals is tried too."""
    decisions = window.session.document.decisions
    for name, deed in (each for _ in range(2) for each in using.controls(window)):
        if name not in done:
            done.add(name)
            place, edits = window.workspace, len(decisions.done) if decisions else 0
            watch.time(name, deed)
            if decisions and len(decisions.done) > edits:
                watch.time(f"{name}, undo", window.session.document.undo, 0.2)
            window.session.present(False)
            using.hold_still(window.session)
            if window.workspace is not place:
                window.show_workspace(place.title)


def label_nearly_all(window, watch):
    strip = panel_of(window, "Buckets").filmstrip
    for row in range(len(strip.strips) > 1, len(strip.strips)):
        strip.select_row(row, keep=True)
    for key in "12":
        watch.time(f"put nearly all in bucket {key}", partial(QTest.keyClick, strip, key), 0.2)
    watch.time("undo that", window.session.document.undo, 0.2)


def tour(window, watch, path, thorough):
    """Every control is used in the workspaces named in `thorough`."""
    session, done = window.session, set()
    watch.time("open", partial(window.files.open_paths, [path]), 0.3)
    for watch.place, go in using.workspaces(window):
        watch.time("first visit", go, 0.2)
        if watch.place == "Buckets":
            label_nearly_all(window, watch)
        for name, show in using.tabs(window) or [("", None)]:
            if show:
                watch.time(f"tab {name}", show)
            if watch.place in thorough:
                use_controls(window, watch, done)
    for watch.place, go in using.workspaces(window):
        watch.time("second visit", go, 0.2)
        watch.time("resize", partial(window.resize, 2780 - window.width(), 1720 - window.height()))
    window.show_workspace(place := "Scene")
    using.rest(window)
    watch.place = place
    watch.time("orbit", partial(using.drag, window.viewport))
    watch.time("fly", partial(using.fly, window))
    watch.time("double-click", partial(QTest.mouseDClick, window.viewport, using.LEFT))
    for name, trigger in using.commands(window):
        for _ in range(2):
            watch.time(name, trigger, 0.2 if name.endswith("…") else 0.06)
    if session.document.project:
        job = deferred("calibrate:calibrate", path, redo=True)
        watch.time("start and cancel a job", lambda: (session.jobs.start("Solving", job), session.jobs.cancel()))
    watch.time("close", window.files.close, 0.2)
    watch.time("open again", partial(window.files.open_paths, [path]), 0.3)
    watch.place = IDLE
    watch.time("garbage collection", gc.collect)


def measure(path, thorough=EVERYWHERE):
    pauses_ms = {}

    def begin(window):
        window.resize(1500, 920)
        window.activateWindow()
        using.closing_dialogs(window)
        try:
            using.pause(0.1)
            tour(window, watch := Stopwatch(window), path, thorough)
            pauses_ms.update(watch.pauses_ms)
        finally:
            window.close()

    run_window(begin)
    return dict(sorted(pauses_ms.items(), key=lambda item: -item[1][0]))


def run(splats=3_000_000):
    from tests.benchmarks import large_projects as large

    with scratch() as folder:
        campus, dance = large.demo_projects(folder / "demo")
        whole = large.multiply_splats(shutil.copytree(campus, campus.with_name("large")), splats)
        sources = {
            "40,000 photos": [large.large_site(folder / "site")],
            "most splats drawn whole": [whole, "Scene", "Repair", "Present"],
            "a file drawn through a tree": [large.large_file(folder / "large.ply", campus, splats * 4 // 3)],
            "4D": [dance, "Capture", "Scene"],
            "demo": [campus, "Doppelgangers"],
        }
        figures = {}
        for name, arguments in sources.items():
            pauses_ms = timed(sys.executable, "-m", __spec__.name, *arguments, **large.apart(folder)).result
            figures[name] = {
                "idle_collection_ms": pauses_ms.pop(f"{IDLE}: garbage collection")[0],
                "actions": len(pauses_ms),
                f"over_{LIMIT_MS}_ms": sum(wall > LIMIT_MS for wall, _, _ in pauses_ms.values()),
                "longest_ms": {action: wall for action, (wall, _, _) in list(pauses_ms.items())[:LISTED]},
            }
        return figures


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), sys.argv[2:] or EVERYWHERE)))
