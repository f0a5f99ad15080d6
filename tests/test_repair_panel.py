import numpy as np
from PySide6.QtCore import QPoint, Qt

from scenewright.core.project.project import Project
from scenewright.core.project.rounds import Rounds
from scenewright.core.repair.options import RepairOptions
from scenewright.core.stages.repair import repair
from tests.panels import open_panel, settle, wait_until
from tests.repairable import repairable, trained_for_repair  # noqa: F401

LEFT = Qt.MouseButton.LeftButton
QUICK = RepairOptions(steps=40, rounds=1, repairer="none", review=True, keep_worse=True)


def test_mark_review_compare_and_roll_back(window, qtbot, repairable, monkeypatch):  # noqa: F811
    session, started = window.session, []
    panel = open_panel(window, repairable, "Repair")
    trained = session.document.scene.splats.table
    assert "off the path" in session.overlays.text and not panel.review.isVisible()
    qtbot.mouseClick(panel.weakness.weak, LEFT)
    wait_until(lambda: session.overlays.tint)
    qtbot.mouseClick(panel.targets.suggest, LEFT)
    wait_until(panel.targets.list.count)
    panel.targets.list.setCurrentRow(0)
    settle(window)
    marked = session.camera.view.centre
    qtbot.keyClick(window.viewport, Qt.Key.Key_K)
    wait_until(lambda: panel.targets.list.item(0).text() == "Repair 1")

    monkeypatch.setattr(session.jobs, "start", lambda title, job: started.append(job.args))
    qtbot.mouseClick(panel.launcher.start, LEFT)
    assert started == [("repair:repair", repairable, RepairOptions(review=True))]
    repair(repairable, QUICK)
    session.document.reload()
    wait_until(panel.review.isVisible)
    settle(window)
    assert np.allclose(panel.review.generated.view.centre, marked, atol=1e-3)
    qtbot.keyClick(panel.review.strip, Qt.Key.Key_R)
    qtbot.keyClick(panel.review.strip, Qt.Key.Key_T)
    settle(window)
    middle = panel.review.canvas.framings[1].box.center().toPoint()
    qtbot.mousePress(panel.review.canvas, LEFT, pos=middle)
    qtbot.mouseRelease(panel.review.canvas, LEFT, pos=middle + QPoint(1, 0))
    settle(window)
    rounds = Rounds(Project.open(repairable))
    first, second, _ = map(rounds.verdict, rounds.waiting.generated)
    assert not first.accepted and second.accepted
    assert np.allclose(second.strokes[0].points[0], (0.5, 80 / 128 / 2), atol=0.02)
    assert panel.launcher.start.text() == "Train on 2 of 3 repairs"

    repair(repairable, QUICK)
    session.document.reload()
    settle(window)
    repaired = session.shown_scene.splats.table
    assert not np.array_equal(repaired, trained)
    qtbot.mouseClick(panel.weakness.invented, LEFT)
    wait_until(lambda: "Generated views changed" in panel.weakness.finding.text())
    qtbot.mouseClick(panel.history.compare, LEFT)
    wait_until(lambda: session.overlays.scene)
    assert np.array_equal(session.shown_scene.splats.table, trained) and "B: as trained" in session.overlays.text
    panel.history.list.setCurrentRow(panel.history.list.count() - 1)
    qtbot.mouseClick(panel.history.use, LEFT)
    settle(window)
    assert np.array_equal(session.document.scene.splats.table, trained) and not session.overlays.scene
    session.document.undo()
    settle(window)
    assert np.array_equal(session.document.scene.splats.table, repaired)
    panel.targets.list.setCurrentRow(0)
    qtbot.mouseClick(panel.targets.remove, LEFT)
    wait_until(lambda: panel.targets.list.item(0).text() != "Repair 1")
    window.show_workspace("Scene")
    assert not session.overlays.text and not session.overlays.tint
