"""Kills the command, the window and the window's worker at random while they work, and checks what is left."""

import multiprocessing
import os
import random
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle

import psutil

from scenewright.core.progress import Reporter
from scenewright.core.project.decisions import Topic
from scenewright.core.project.layout import is_project
from scenewright.core.project.project import Project
from tests.benchmarks.harness import scratch
from tests.benchmarks.small_jobs import JOBS, check_finished, check_nothing_is_half_done, do, fresh_copy

COMMAND, WINDOW, WORKER = "command", "window", "worker"
_COUNTED = Topic("kills/counted", bool)
_WRITES = {"open", "os.rename", "os.remove", "os.mkdir", "shutil.rmtree"}
_PRELOADED = ("core.stages.solving", "core.stages.match", "core.stages.training_run", "core.stages.surveying")


@dataclass(frozen=True)
class Aim:
    """The kill comes `delay_s` after the job's write of that number has begun, or its progress event."""

    moment: str
    number: int
    delay_s: float


@dataclass
class Moments:
    write: int = 0
    progress: int = 0


def aimed(name, folder, aim, victim=None, *, reporter):
    """The job, in the process that does the work."""
    seen, kill = Moments(), partial(os.kill, victim or os.getpid(), signal.SIGKILL)

    def note(moment):
        setattr(seen, moment, getattr(seen, moment) + 1)
        if aim and (aim.moment, aim.number) == (moment, getattr(seen, moment)):
            threading.Timer(aim.delay_s, kill).start() if aim.delay_s else kill()

    def audit(event, arguments):
        path = str(arguments[0]) if event in _WRITES else ""
        is_write = event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if path.startswith(str(folder)) and is_write and threading.current_thread().name != "deciding":
            note("write")

    def should_stop():
        note("progress")
        return reporter.should_stop()

    sys.addaudithook(audit)
    do(name, folder, Reporter(reporter.emit, should_stop, reporter.previews))
    aim = None
    (folder / "moments").write_text(f"{seen.write} {seen.progress}")
    return seen


def _decide(folder, record):
    """`record` makes a decision, and says whether it was saved."""
    key = f"{os.getpid()}-{time.monotonic_ns()}"
    if record("Count", _COUNTED.changes({key: True})):
        with (folder / "acknowledged").open("a") as stream:
            stream.write(f"{key}\n")


def _command(name, folder, aim):
    """As every command runs its stage, while a thread makes decisions."""
    from scenewright.app import terminal

    def decide():
        while not is_project(folder / "project"):
            time.sleep(0.005)
        decisions = Project.open(folder / "project").decisions
        while True:
            with deciding:
                _decide(folder, decisions.record)
            time.sleep(0.02)

    os.setsid()
    deciding = threading.Lock()
    sys.stdout = sys.stderr = (folder / "log").open("w")
    threading.Thread(target=decide, name="deciding", daemon=True).start()
    terminal.run(lambda reporter: aimed(name, folder, aim, reporter=reporter), as_json=True)
    deciding.acquire()


def _window(name, folder, aim, victim):
    """The real window makes decisions while its worker does the job. It must outlive the worker, and say so."""
    os.setsid()
    os.environ |= {f"XDG_{kind}_HOME": str(folder.parent / "home") for kind in ("CONFIG", "STATE", "DATA")}
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from scenewright.app.launch import run_window
    from scenewright.core.stages.worker import Failed

    def begin(window):
        document, jobs, timer = window.session.document, window.session.jobs, QTimer(window, interval=100)
        document.open(folder / "project")
        timer.timeout.connect(lambda: _decide(folder, document.edit))
        timer.start()
        jobs.finished.connect(lambda outcome: (outcomes.append(outcome), QApplication.quit()))
        jobs.start(name, partial(aimed, name, folder, aim, os.getpid() if victim == WINDOW else None))

    outcomes = []
    run_window(begin)
    if isinstance(outcomes[0], Failed):
        assert "Run it again to resume" in outcomes[0].message, outcomes[0].message
        os._exit(signal.SIGKILL)
    os._exit(0)


def context():
    """Its processes start with the libraries loaded, so the time goes to the work."""
    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload([__name__, *(f"scenewright.{each}" for each in _PRELOADED)])
    return forking


def _was_killed(name, folder, aim, victim):
    target = _command if victim == COMMAND else partial(_window, victim=victim)
    (process := context().Process(target=target, args=(name, folder, aim))).start()
    process.join()
    assert abs(process.exitcode) in (0, signal.SIGKILL), f"{name} failed: {(folder / 'log').read_text()[-2000:]}"
    deadline = time.monotonic() + 30
    while orphans := _in_session(process.pid):
        assert time.monotonic() < deadline, f"{name}: {orphans} outlived the {victim}"
        time.sleep(0.1)
    if (acknowledged := folder / "acknowledged").exists():
        lost = set(acknowledged.read_text().split()) - Project.open(folder / "project").decisions.of(_COUNTED).keys()
        assert not lost, f"{name}: lost {lost}"
    return bool(process.exitcode)


def _in_session(leader):
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            found += [pid] * (os.getsid(pid) == leader and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return found


def kill_and_resume(name, victims, root, rng, in_a_row=4):
    """A kill for each of the `victims`. After every few the job runs to its end, and then starts afresh."""
    reference, folder, figures = fresh_copy(name, root, root / "reference"), root / "work", Counter()
    _was_killed(name, reference, None, COMMAND)
    moments = dict(zip(("write", "progress"), map(int, (reference / "moments").read_text().split()), strict=True))
    waiting = list(victims)
    while waiting:
        fresh_copy(name, root, folder)
        for turn in count(1):
            moment = "progress" if moments["progress"] and rng.random() < 0.3 else "write"
            aim = Aim(moment, rng.randint(1, moments[moment]), rng.choice([0, rng.uniform(0, 0.003)]))
            if not _was_killed(name, folder, aim, waiting[0]):
                break  # it had less left to do than the aim allowed for
            figures[waiting.pop(0)] += 1
            check_nothing_is_half_done(name, folder, reference)
            if not waiting or turn == in_a_row:
                assert not _was_killed(name, folder, None, COMMAND)
                break
        check_finished(name, folder, reference)
        figures["jobs finished"] += 1
        figures["decisions kept"] += (
            len(Project.open(folder / "project").decisions.of(_COUNTED)) if name != "convert" else 0
        )
    return figures


def run(kills=200, seed=0, names=tuple(JOBS)):
    """It needs a display. Every job loses its window once and its worker once, and else its command."""
    rng, victims, figures = random.Random(seed), {name: [] for name in names}, Counter()
    for number, name in zip(range(kills), cycle(names)):
        victims[name].append((WINDOW, WORKER, COMMAND)[min(number // len(names), 2)])
    with scratch() as root:
        for name in names:
            figures += kill_and_resume(name, rng.sample(victims[name], len(victims[name])), root, rng)
    return {"kills": kills, **figures}
