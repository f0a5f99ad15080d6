"""An hour of seeded random use of the real window, to find what it leaks and what it raises.

It works in rounds: open something, use it, undo, close it, take a sample. `python -m tests.benchmarks.soak MINUTES
SHARE PATH...` uses the projects given, which it edits, with at most that share of a core, and prints each sample.
"""

import gc
import json
import random
import sys
import threading
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication

from scenewright.app.launch import run_window
from scenewright.core.options import TrainingOptions
from scenewright.core.stages.deferred import deferred
from tests.benchmarks import using
from tests.benchmarks.harness import scratch, timed

DEEDS_PER_ROUND, DEEDS_PER_WORKSPACE, ROUNDS_PER_JOB = 40, 6, 3
_FLYING_KEYS = Qt.Key.Key_W, Qt.Key.Key_A, Qt.Key.Key_S, Qt.Key.Key_D


def sample(window):
    process = psutil.Process()
    return {
        "window_mb": process.memory_info().rss >> 20,
        "python_threads": threading.active_count(),
        "threads": process.num_threads(),
        "open_files": process.num_fds(),
        "children": len(process.children(recursive=True)),
        "qobjects": kinds_of_qobject(window).total(),
        "widgets": len(QApplication.allWidgets()),
        "python_objects": len(gc.get_objects()),
    }


def kinds_of_qobject(window):
    every = {*window.findChildren(QObject), *window.session.findChildren(QObject), *QApplication.allWidgets()}
    return Counter(f"{type(each).__name__} in {type(QObject.parent(each)).__name__}" for each in every)


class User:
    def __init__(self, window, share=1.0, seed=0):
        self._window, self._session, self._share = window, window.session, share
        self._random, self._began_s = random.Random(seed), time.monotonic()
        self.deeds = self.jobs = self.worker_mb = 0

    def do(self, deed):
        """Then think, for long enough to keep within the share of a core."""
        self.deeds += 1
        self._window.collector.put_off()  # as real input would
        try:
            deed()
        except Exception:
            sys.excepthook(*sys.exc_info())
        using.pause(self._random.choice([0.02, 0.1, 0.3]))
        using.hold_still(self._session)
        owed_s = sum(psutil.Process().cpu_times()[:4]) / self._share - (time.monotonic() - self._began_s)
        using.pause(min(max(owed_s, 0), 15))

    def use(self, path, deeds=DEEDS_PER_ROUND, with_job=False):
        window, document = self._window, self._session.document
        self.do(partial(window.files.open_paths, [path]))
        using.rest(window)
        edits = len(document.decisions.done) if document.decisions else 0
        for number in range(deeds):
            self.do(self._choose() if number % DEEDS_PER_WORKSPACE else self._any(using.workspaces(window)))
        self._session.present(False)
        using.rest(window)
        while document.decisions and len(document.decisions.done) > edits:
            self.do(document.undo)
        if with_job and document.project:
            self.do(self._start_and_cancel_a_job)
        self.do(window.files.close)
        using.rest(window)

    def _any(self, deeds):
        return self._random.choice(deeds)[1] if deeds else lambda: None

    def _choose(self):
        window, pick = self._window, self._random
        flying = [
            ("fly", partial(using.fly, window, pick.choice(_FLYING_KEYS))),
            ("orbit", partial(using.drag, window.viewport)),
            ("play", lambda: (self._session.playback.set_playing(True), using.pause(0.4))),
            ("resize", partial(window.resize, pick.randint(1280, 1600), pick.randint(800, 1000))),
        ]
        kinds = using.controls(window), using.tabs(window), using.commands(window), flying
        return self._any(pick.choices(kinds, (6, 1, 1.5, 1.5))[0])

    def _start_and_cancel_a_job(self):
        jobs, document = self._session.jobs, self._session.document
        if document.scene and not document.scene.motion:
            job = deferred("train:train", document.path, TrainingOptions(seconds=600), redo=True)
        else:
            job = deferred("train:estimate", document.path)
        jobs.start("Working", job)
        self.jobs += 1
        using.pause(self._random.uniform(0.5, 6))
        sizes = [child.memory_info().rss >> 20 for child in psutil.Process().children()]
        self.worker_mb = max(sizes, default=0)
        jobs.cancel()
        using.rest(self._window)


def growth(samples):
    """Medians of the second quarter and of the last. The first is for what is loaded once."""
    quarter = max(1, len(samples) // 4)
    parts = samples[quarter : 2 * quarter] or samples, samples[-quarter:]
    return {name: [median(each[name] for each in part) for part in parts] for name in samples[0]}


def soak(minutes, share, paths):
    samples, kinds, raised, result = [], [], [], {}

    def note(*error):
        raised.append("".join(traceback.format_exception(*error)))
        print(raised[-1], file=sys.stderr, flush=True)

    def begin(window):
        try:
            using.closing_dialogs(window)
            user, began_s = User(window, share), time.monotonic()
            while (used_s := time.monotonic() - began_s) < 60 * minutes:
                user.use(paths[len(samples) % len(paths)], with_job=len(samples) % ROUNDS_PER_JOB == 0)
                samples.append(sample(window) | {"worker_mb": user.worker_mb})
                kinds.append(kinds_of_qobject(window))
                print(json.dumps({"minute": round(used_s / 60, 1), **samples[-1]}), file=sys.stderr, flush=True)
            result.update(minutes=round(used_s / 60, 1), deeds=user.deeds, jobs=user.jobs, rounds=len(samples))
        finally:
            window.close()

    sys.excepthook = note
    run_window(begin)
    gained = dict((kinds[-1] - kinds[len(kinds) // 2]).most_common(8))
    return result | {"exceptions": len(raised), "gained_in_second_half": gained, "early_and_late": growth(samples)}


def run(minutes=60):
    from tests.benchmarks import large_projects

    with scratch() as folder:
        campus, dance = large_projects.demo_projects(folder / "demo")
        paths = campus, dance, large_projects.large_file(folder / "a.ply", campus, 300_000)
        paths += (large_projects.large_site(folder / "site"),)
        return timed(sys.executable, "-m", __spec__.name, minutes, 0.2, *paths, **large_projects.apart(folder)).result


if __name__ == "__main__":
    print(json.dumps(soak(float(sys.argv[1]), float(sys.argv[2]), [Path(each) for each in sys.argv[3:]])))
