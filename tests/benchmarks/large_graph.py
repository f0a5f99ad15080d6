"""The window on a project of 40,000 photos and a million pairs: `python -m tests.benchmarks.large_graph`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PHOTOS, SEQUENCES, CLAIMS, POINTS = 40_000, 40, 2000, 500_000
PAN_S, EDITS = 2.0, 5


def generate(folder):
    """Forty walks round a site. Each photo pairs with the next 20 and with 6 anywhere, some of them suspect."""
    import numpy as np

    from scenewright.core.geometry.poses import pose_at
    from scenewright.core.options import CalibrationOptions
    from scenewright.core.project.hdf5 import writing
    from scenewright.core.project.scene_files import write_calibration
    from scenewright.core.scene.camera import Camera, View
    from scenewright.core.scene.model import DEFAULT_UP, Calibration, Model
    from scenewright.core.stages.publish import summarise
    from tests.curated import listed_project

    random = np.random.default_rng(0)
    project = listed_project(folder, **{f"s{each:02d}": PHOTOS // SEQUENCES for each in range(SEQUENCES)})
    first, steps = np.repeat(np.arange(PHOTOS), 26), np.tile(np.arange(1, 27), PHOTOS)
    second = np.where(steps <= 20, first + steps, random.integers(0, PHOTOS, len(first))) % PHOTOS
    pairs = np.unique(np.sort(np.column_stack([first, second])[first != second], axis=1), axis=0)
    suspect = random.choice(np.flatnonzero(np.diff(pairs)[:, 0] > 20), (CLAIMS, 20), replace=False)
    claim, suspicion, levels = np.full(len(pairs), -1), np.zeros(len(pairs), np.float32), np.linspace(1, 0, CLAIMS)
    claim[suspect], suspicion[suspect] = np.arange(CLAIMS)[:, None], levels[:, None]
    claims = [
        {"pair": pair, "suspicion": level, "impact": level, "evidence": ["Generated."], "consequence": "None."}
        for pair, level in zip(pairs[suspect[:, 0]].tolist(), levels.tolist(), strict=True)
    ]
    turns, camera = np.arange(PHOTOS) * 2 * np.pi * SEQUENCES / PHOTOS, Camera.from_fov(640, 400, 50)
    centres = (50 + turns[:, None] / 2) * np.column_stack([np.cos(turns), np.zeros(PHOTOS), np.sin(turns)])
    views = [View(camera, pose_at(at, np.eye(3)), each.name) for at, each in zip(centres, project.photos, strict=True)]
    points, colours = random.normal(0, (80, 5, 80), (POINTS, 3)), random.integers(0, 255, (POINTS, 3), np.uint8)
    calibration = Calibration([Model(views, points, colours, DEFAULT_UP)], {})
    inliers = random.integers(15, 600, len(pairs), np.int32)
    summary = summarise(project, calibration)
    with project.solved.publishing(project.calibration_inputs(), CalibrationOptions(), summary) as result:
        write_calibration(result, calibration)
        with writing(result / "review.h5") as file:
            file["photo_ids"], file["claims"] = [each.id for each in project.photos], json.dumps(claims)
            table = file.create_group("pairs")
            table.update(photos=pairs.astype(np.int32), matches=inliers + 30, inliers=inliers, claim=claim)
            table.update(state=np.ones(len(pairs), np.uint8), suspicion=suspicion)
    return len(pairs)


def measure(folder):
    """In a process of its own, so that its memory is the window's. Times run until the picture is painted."""
    from statistics import median

    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from scenewright.app.window import MainWindow
    from scenewright.widgets.state.review import SharedReview
    from tests.panels import panel_of, settle, wait_until

    application, window, results = QApplication([]), MainWindow(), {}
    window.resize(1500, 920)
    window.show()
    window.activateWindow()
    wait_until(window.isActiveWindow)

    def timed(action, shown):
        began, cpu_began = time.perf_counter(), time.process_time()
        action()
        wait_until(shown)
        application.processEvents()
        return 1000 * (time.perf_counter() - began), 1000 * (time.process_time() - cpu_began)

    def record(name, times):
        results[f"{name}_ms"], results[f"{name}_cpu_ms"] = (round(median(each)) for each in zip(*times, strict=True))

    def open_graph():
        window.session.document.open(folder)
        window.show_workspace("Graph")
        wait_until(lambda: window.session.document.project)

    record("open", [timed(open_graph, lambda: panel_of(window, "Graph").nodes.picture)])
    graph = panel_of(window, "Graph")
    curation = SharedReview.of(window.session).curation
    for number, (name, view) in enumerate({"nodes": graph.nodes, "matrix": graph.matrix}.items()):
        graph.arrangement.setCurrentText("Match matrix" if number else "Ring, in capture order")
        settle(window)
        edits = []
        for row in range(number * EDITS, (number + 1) * EDITS):
            window.session.selection.select_pair(tuple(map(curation.name_of, curation.pairs[row])))
            view.setFocus()
            settle(window)
            edits.append(
                timed(
                    lambda view=view: QTest.keyClick(view, "r"),
                    lambda view=view, row=row: view.picture.look.states[row] != curation.review.pairs.state[row],
                )
            )
        record(f"{name}_edit", edits)
        middle, frames = view.rect().center(), 0
        view.move_view(view.framing.to_screen(view.framing.centre), 0, 2.0)
        settle(window)
        QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=middle)
        began = time.perf_counter()
        while time.perf_counter() - began < PAN_S:
            frames += 1
            QTest.mouseMove(view, middle + QPoint(20 + frames % 100, frames % 60))
            view.repaint()
            application.processEvents()
        results[f"{name}_pan_fps"] = round(frames / (time.perf_counter() - began))
        QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=middle)
        view.fit()
    window.show_workspace("Doppelgangers")
    queue, verdicts = panel_of(window, "Doppelgangers"), []
    for _ in range(EDITS):
        settle(window)
        verdicts.append(timed(lambda: QTest.keyClick(queue.list, "r"), lambda: queue.claim > len(verdicts)))
    record("verdict", verdicts)
    settle(window)
    window.close()
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return results | {"peak_mb": int(status["VmHWM"].split()[0]) // 1024}


def run():
    with tempfile.TemporaryDirectory() as scratch:
        pairs = generate(folder := Path(scratch) / "project")
        command, environment = [sys.executable, "-m", __spec__.name, folder], os.environ | {"XDG_CONFIG_HOME": scratch}
        output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    return {"photos": PHOTOS, "pairs": pairs, **json.loads(output)}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])) if sys.argv[1:] else run()))
