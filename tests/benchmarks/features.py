"""Every feature through Python, the command line and the window, small and at ten times that, beside any peer.

Python is timed in an interpreter that has loaded the libraries, a command as a whole process, and the window from the
start of the job until its result is on show. Each interface has a project of its own.
"""

import json
import os
import sys
import time
import traceback
from pathlib import Path

from tests.benchmarks import feature_inputs
from tests.benchmarks.feature_table import KINDS, Case, features_of
from tests.benchmarks.harness import scenewright, scratch, timed

_QUIET_S = 0.15


def through_python(kind, case):
    for feature in features_of(kind, case):
        began = time.perf_counter()
        (feature.python or feature.job)()
        yield feature.name, {"python_s": round(time.perf_counter() - began, 2)}


def through_commands(kind, case):
    for feature in features_of(kind, case):
        run = scenewright(*(word.format(**vars(case)) for word in feature.command.split()))
        figures = {"command_s": run.seconds, "peak_gb": run.peak_gb}
        if peer := feature.peer and feature.peer():
            figures["peer"], figures["peer_s"] = peer
        yield feature.name, figures


def through_window(kind, case):
    """In a process of its own, since this one has loaded torch and pycolmap."""
    program = f"import sys, {__name__} as features; features.in_window(*sys.argv[1:])"  # workers would import a module
    return timed(sys.executable, "-c", program, kind, *vars(case).values(), XDG_CONFIG_HOME=str(case.out)).result


def _drive(window, kind, case):
    from tests.panels import settle

    session, failures = window.session, []
    session.failed.connect(failures.append)
    session.document.open(case.source if kind == "splats" else case.project)
    for feature in features_of(kind, case):
        settle(window, 1.0)  # as long as anyone takes to find the button
        began = time.perf_counter()
        window.show_workspace(feature.workspace)
        if feature.job:
            session.jobs.start(feature.name, feature.job)
        settle(window, _QUIET_S)
        if failures:
            raise RuntimeError(f"{feature.name}: {failures}")
        yield feature.name, {"window_s": round(time.perf_counter() - began - _QUIET_S, 2)}


def run(kinds=KINDS, scales=(1, 10), interfaces=(through_python, through_commands, through_window)):
    rows = {}
    for kind in kinds:
        for scale in scales:
            with scratch() as folder:
                (folder / "input").mkdir()
                source = getattr(feature_inputs, kind)(folder / "input", scale)
                warm_up = [through_python] if scale == scales[0] else []  # loads libraries and compiles kernels
                for number, interface in enumerate([*warm_up, *interfaces]):
                    (out := folder / f"out-{number}").mkdir()
                    for name, figures in interface(kind, Case(source, folder / f"project-{number}", out, scale)):
                        if number >= len(warm_up):
                            rows.setdefault(name, {}).setdefault(f"x{scale}", {}).update(figures)
    return rows


def in_window(kind, source, project, out, scale):
    from scenewright.app.launch import run_window

    def begin(window):
        try:
            print(json.dumps(list(_drive(window, kind, Case(Path(source), Path(project), Path(out), int(scale))))))
        except Exception:
            traceback.print_exc()
            os._exit(1)  # Qt would swallow the error, and stay open
        window.close()

    run_window(begin)
