"""The Buckets panel in the real window, on 40,000 photos and a million pairs. It needs a display."""

import resource
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from scenewright.app.window import MainWindow
from tests.curated import add_review, listed_project

PHOTOS, SEQUENCES, NEIGHBOURS, SCROLL_STEPS = 40_000, 40, 25, 50


def wait(ready):
    while not ready():
        loop = QEventLoop()
        QTimer.singleShot(2, loop.quit)
        loop.exec()


def since_ms(began):
    return round(1000 * (time.perf_counter() - began))


def measure(window, folder):
    began = time.perf_counter()
    window.session.document.open(folder)
    wait(lambda: window.session.document.project)
    window.show_workspace("Buckets")
    panel, surveys = window.panels["buckets.panel:BucketsPanel"], []
    wait(lambda: panel.editor.labels)
    strip, results = panel.filmstrip, {"open_ms": since_ms(began)}
    wait(lambda: panel.editor.suggestions)
    panel.editor.surveyed.connect(surveys.append)
    press = partial(QTest.keyClick, strip)

    def label_all_but_one_sequence():
        for row in range(1, SEQUENCES):
            strip.select_row(row, keep=row > 1)

    edits = {
        "one frame": (lambda: strip.select(7), lambda: press("1")),
        "1,000 frames": (lambda: strip.select_row(1), lambda: press("2")),
        "39,000 frames": (label_all_but_one_sequence, lambda: press("1")),
        "one frame, all labelled": (lambda: strip.select(1500), lambda: press("2")),
        "split": (lambda: strip.select(2500), lambda: press("s")),
        "rule": (strip.setFocus, panel.rules.switches["loop_closures"].click),
        "undo": (strip.setFocus, lambda: press("z", Qt.KeyboardModifier.ControlModifier)),
    }
    for name, (prepare, edit) in edits.items():
        prepare()
        surveys.clear()
        began, cpu_began = time.perf_counter(), time.thread_time()
        edit()
        window.repaint()
        results[name] = {"shown_ms": since_ms(began), "cpu_ms": round(1000 * (time.thread_time() - cpu_began))}
        wait(lambda: surveys)
        results[name]["figures_ms"] = since_ms(began)
        wait(lambda: panel.editor.suggestions)
    began = time.perf_counter()
    for step in range(SCROLL_STEPS):
        strip.verticalScrollBar().setValue(40 * step)
        strip.viewport().repaint()
    results["scroll_fps"] = round(SCROLL_STEPS / (time.perf_counter() - began))
    return results | {"peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}


def run() -> dict:
    _application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        project = listed_project(Path(scratch, "large"), **{f"s{n:02d}": PHOTOS // SEQUENCES for n in range(SEQUENCES)})
        first = np.repeat(np.arange(PHOTOS), NEIGHBOURS)
        pairs = np.column_stack([first, first + np.tile(np.arange(1, NEIGHBOURS + 1), PHOTOS)])
        add_review(project, pairs[pairs[:, 1] < PHOTOS])
        window = MainWindow()
        window.show()
        window.activateWindow()
        wait(window.isActiveWindow)
        results = measure(window, project.path)
        window.close()
        return results
