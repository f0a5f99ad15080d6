"""Unfolding the look-alike sets with keys in the real Doppelganger panel."""

import shutil
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from scenewright.core.project.curation_topics import VERDICTS, Verdict, pair_key
from scenewright.core.project.project import Project
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from tests.benchmarks.doppelgangers import MAX_VERDICTS, NAIVE, SHARED, judge_top_claim, shuffled_copy, unfolded
from tests.panels import open_panel, settle, wait_until


def key_for_shown_pair(panel, project, reference):
    """The reference judges a copy of the project, so that only the panel edits the real one."""
    with tempfile.TemporaryDirectory() as scratch:
        judge_top_claim(copy := shutil.copytree(project, Path(scratch) / "copy"), reference)
        verdicts = Project.open(copy).decisions.of(VERDICTS)
        verdict = verdicts[pair_key(*(photo.id for photo in panel.viewer.canvas.pictures.photos))]
    return "a" if verdict is Verdict.ACCEPT else "r"


def unfold(window, data, folder):
    images, reference = shuffled_copy(data, folder / "copy")
    import_inputs(project := folder / "project", [images])
    calibrate(project, NAIVE)
    panel, keys, resolves_s = open_panel(window, project, "Doppelgangers"), "", []
    start = {"starts_folded": not unfolded(project, reference), "warned": "folded" in panel.resolve_bar.status.text()}
    while len(keys) < MAX_VERDICTS and not unfolded(project, reference):
        keys += key_for_shown_pair(panel, project, reference)
        QTest.keyClick(QApplication.focusWidget(), keys[-1])
        began = time.perf_counter()
        QTest.mouseClick(panel.resolve_bar.solve_button, Qt.MouseButton.LeftButton)
        wait_until(lambda: not window.session.jobs.running)
        resolves_s.append(round(time.perf_counter() - began, 2))
        settle(window, 0.4)
    return start | {"keys": keys, "resolves_s": resolves_s, "unfolded": unfolded(project, reference)}


def run():
    from scenewright.app.window import MainWindow

    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        _application, window = QApplication.instance() or QApplication([]), MainWindow()
        window.show()
        window.activateWindow()
        wait_until(window.isActiveWindow)
        names = "lookalike-street", "lookalike-books", "lookalike-cup"
        results = {name: unfold(window, SHARED / "data" / name, Path(scratch) / name) for name in names}
        window.close()
    return results
