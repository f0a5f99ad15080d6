import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from scenewright.core.project.alignment_topics import MARKS
from scenewright.widgets.panels.alignment.dialogs import BlockDialog, PointDialog
from scenewright.widgets.panels.alignment.marking import MarkingDialog
from tests.test_alignment import with_blocks
from tests.test_georeferencing import SURVEY, aligned, gcp_list, posed

LEFT = Qt.MouseButton.LeftButton


def opened(window, qtbot, project):
    window.session.document.open(project)
    qtbot.waitUntil(lambda: window.session.document.project is not None)
    window.show_workspace("Alignment")
    panel = window.panels["alignment.panel:AlignmentPanel"]
    qtbot.waitUntil(lambda: panel.state.alignment is not None and not window.session.document.loading)
    return panel


def on_screen(window, point):
    return QPoint(*np.rint(window.viewport.view().project(np.array([point]))[0][0]).astype(int).tolist())


def test_toggle_nudge_accept_and_undo(window, qtbot, tmp_path):
    panel, document = opened(window, qtbot, with_blocks(tmp_path, range(9), range(5, 14))), window.session.document
    table = panel.fit.table
    box = table.visualRect(table.rows.index(0, 0))
    qtbot.mouseClick(table.viewport(), LEFT, pos=QPoint(box.left() + 10, box.center().y()))
    assert "3 of 4 in use" in panel.fit.figures.text()
    assert panel.fit.histograms[0].counts.sum() == 3
    document.undo()
    assert "4 of 4 in use" in panel.fit.figures.text()

    tree = panel.blocks.tree
    qtbot.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(tree.topLevelItem(1)).center())
    tail, tip = window.session.overlays.handles["move 0"][0]
    start, end = (on_screen(window, tail + share * (tip - tail)) for share in (0.9, 1.4))
    qtbot.mousePress(window.viewport, LEFT, pos=start)
    qtbot.mouseMove(window.viewport, end)
    qtbot.mouseRelease(window.viewport, LEFT, pos=end)
    assert window.session.overlays.handles["move 0"][0, 0] - tail == pytest.approx(0.5 * (tip - tail), abs=0.02)
    assert panel.state.site.residuals[0].distances.min() > 0.1
    document.undo()

    qtbot.mouseClick(panel.accept, LEFT)
    qtbot.waitUntil(lambda: document.model is not None and "Accepted" in panel.status.text(), timeout=60_000)
    assert len(document.model.views) == 14
    document.undo()
    qtbot.waitUntil(lambda: document.model is None)
    window.show_workspace("Scene")
    assert not window.session.overlays.replaces_scene
    assert not any(window.session.overlays.layers.values())


def test_forms_stay_open_until_what_was_chosen_will_do(window, qtbot, tmp_path):
    panel, started = opened(window, qtbot, posed(tmp_path)), []
    project = window.session.document.project
    (dialog := BlockDialog(panel, project, "north", lambda *block: started.append(block))).open()
    dialog.buttons.accepted.emit()
    assert dialog.isVisible() and "at least 2" in dialog.problem.text()
    for row, keys in (2, Qt.KeyboardModifier.NoModifier), (4, Qt.KeyboardModifier.ShiftModifier):
        place = dialog.photos.visualRect(dialog.photos.model().index(row, 0)).center()
        qtbot.mouseClick(dialog.photos.viewport(), LEFT, keys, place)
    dialog.glob.setText(project.photos[9].name)
    dialog.buttons.accepted.emit()
    assert started == [("north", [project.photos[at].name for at in (2, 3, 4, 9)])]

    (dialog := PointDialog(panel, panel.state.alignment, "")).open()
    dialog.role.setCurrentIndex(1)
    dialog.crs.setText("EPSG:99999")
    dialog.buttons.accepted.emit()
    assert dialog.isVisible() and "EPSG:99999" in dialog.problem.text()
    dialog.reject()


def test_import_mark_and_measure(window, qtbot, tmp_path):
    project = posed(tmp_path, gps=SURVEY.centres)
    aligned(project)
    page, document = opened(window, qtbot, project).georeference, window.session.document
    page.import_table(gcp_list(tmp_path))
    qtbot.waitUntil(lambda: page.table.rows.rowCount() == 6 + 14)
    page.table.selectRow(0)
    qtbot.mouseClick(page.mark, LEFT)
    dialog = page.findChild(MarkingDialog)
    qtbot.waitUntil(lambda: not dialog.canvas.picture.isNull())
    true = SURVEY.pixel(0, (-8, -8, 0))
    assert dialog.canvas.expected == pytest.approx(true, abs=0.1)
    qtbot.mouseClick(dialog.canvas, LEFT, pos=QPointF(*dialog.canvas.framing.to_screen(np.array(true))).toPoint())
    assert document.project.decisions.of(MARKS)["t0"][document.project.photos[0].id] == pytest.approx(true, abs=0.5)
    dialog.accept()

    picked = []
    window.session.overlays.point_picked.connect(picked.append)
    qtbot.mouseClick(page.measure.switch, LEFT)
    for count, point in enumerate(document.model.points[:2], 1):
        qtbot.mouseClick(window.viewport, LEFT, pos=on_screen(window, point))
        qtbot.waitUntil(lambda count=count: len(picked) == count)
    ends = SURVEY.points[[np.linalg.norm(document.model.points - each, axis=1).argmin() for each in picked]]
    assert float(page.measure.reading.text().split()[0]) == pytest.approx(np.linalg.norm(ends[0] - ends[1]), abs=0.01)
