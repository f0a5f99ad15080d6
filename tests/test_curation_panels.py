import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QToolButton

from scenewright.core.options import Matcher
from scenewright.core.project import curation_topics as topics
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_match_graph, read_review, write_review
from scenewright.core.scene.review import Claim, PairState
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.review import Curation
from tests.benchmarks.queue_panel import unfold
from tests.curated import add_review, listed_project
from tests.panels import open_panel, settle
from tests.shoot import ARC, campus, shoot, solved_folder

LEFT, RIGHT, SHIFT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """Eight photos. The pairs of the first, of the second and of the third are made into three claims."""
    calibrate(project := shoot(tmp_path_factory.mktemp("arc"), ARC))
    review = read_review(folder := solved_folder(project))
    table = review.pairs
    table.claim[:] = np.where(table.in_use & (table.photos[:, 0] < 3), table.photos[:, 0], -1)
    regions = ((0, 0, 50, 50),), ()
    claims = [Claim((n, n + 1), 0.9 - 0.3 * n, 0.5, (f"<b>why {n}</b>",), f"then {n}", regions) for n in range(3)]
    write_review(folder, replace(review, claims=claims), read_match_graph(folder))
    return project


@pytest.fixture
def project(solved, tmp_path):
    return shutil.copytree(solved.parent, tmp_path / "arc") / "project"


def point(framing, place):
    return QPoint(*np.rint(framing.to_screen(np.array(place))).astype(int).tolist())


def press(qtbot, keys):
    qtbot.keyClicks(QApplication.focusWidget(), keys)


def open_for_ties(window, qtbot, project, first, second):
    panel = open_panel(window, project, "Graph")
    nodes = panel.nodes
    qtbot.mouseClick(nodes, LEFT, pos=point(nodes.framing, nodes.places[first]))
    qtbot.mouseClick(nodes, LEFT, SHIFT, point(nodes.framing, nodes.places[second]))
    press(qtbot, "4")
    settle(window)
    return panel


def lines_in_3d(window):
    return sum(len(marks.lines) for layer in window.session.overlays.layers.values() for marks in layer)


def test_one_key_settles_a_claim_and_moves_to_the_next_unreviewed(window, qtbot, project):
    panel = open_panel(window, project, "Doppelgangers")
    assert (panel.claim, panel.consequence.text()) == (0, "then 0")
    assert "&lt;b&gt;why 0" in panel.evidence.text()
    assert panel.viewer.canvas.regions[0] == ((0, 0, 50, 50),)
    press(qtbot, "sn")
    press(qtbot, "a rear door")
    qtbot.keyClick(panel.note, Qt.Key.Key_Return)
    press(qtbot, "ra")
    assert (panel.claim, panel.progress.text()) == (0, "1 of 3 to review")
    stored = Curation.open(project)
    expected = PairState.KEPT, PairState.REJECTED_BY_PERSON, PairState.ACCEPTED_BY_PERSON
    assert [set(stored.states[stored.review.rows_of(claim)]) for claim in range(3)] == [{each} for each in expected]
    assert [edit.note for edit in stored.decisions.done] == ["a rear door", ""]
    qtbot.keyClick(panel.list, Qt.Key.Key_Right)
    assert window.session.selection.pair == (ARC[0].name, ARC[2].name)
    window.session.document.undo()
    assert panel.progress.text() == "2 of 3 to review"


def test_the_threshold_previews_and_then_cuts_only_what_nobody_judged(window, qtbot, project):
    Curation.open(project).judge_claims([1], topics.Verdict.ACCEPT)
    panel = open_panel(window, project, "Doppelgangers")
    panel.threshold.slider.setValue(50)
    settle(window)
    assert "falls into 2 parts; the largest has 7 of 8" in panel.threshold.preview.text()
    assert len(Project.open(project).decisions.done) == 1
    qtbot.mouseClick(panel.threshold.apply_button, LEFT)
    stored = Curation.open(project)
    assert np.array_equal(np.flatnonzero(stored.states == PairState.REJECTED_BY_PERSON), stored.review.rows_of(0))


def test_the_pair_viewer_agrees_with_the_true_geometry(window, qtbot, project):
    canvas = open_panel(window, project, "Doppelgangers").viewer.canvas
    pictures, (first, second) = canvas.pictures, canvas.framings
    inliers = pictures.pixels[:, pictures.is_inlier]
    x, y = inliers[0].astype(int).T
    depths = campus().render(ARC[0])[1][y, x]
    inliers, depths = inliers[:, np.isfinite(depths)], depths[np.isfinite(depths)]
    truths = ARC[1].project(ARC[0].unproject(inliers[0], depths))[0]
    lines = np.array([pictures.epipolar_line(0, place) for place in inliers[0]])
    along = lines[:, 1] - lines[:, 0]
    assert np.median(abs(np.linalg.det(np.stack([along, truths - lines[:, 0]], 1))) / np.hypot(*along.T)) < 1
    warped = np.array([pictures.warp.map(*place) for place in truths.tolist()])
    assert np.quantile(np.linalg.norm(warped - inliers[0], axis=1), 0.25) < 2

    middle = np.linalg.norm(inliers[0] - np.median(inliers[0], axis=0), axis=1).argmin()
    qtbot.mouseMove(canvas, point(first, inliers[0, middle]))
    qtbot.waitUntil(lambda: canvas.hovered is not None)
    assert np.linalg.norm(pictures.pixels[0, canvas.hovered] - inliers[0, middle]) < 3
    anchor = first.to_screen(inliers[0, middle])
    canvas.move_view(anchor, first.box.center().toTuple() - anchor, 6)
    assert second.zoom == 6
    assert np.linalg.norm(second.centre - truths[middle]) < 15
    looks = []
    for key in "123":
        press(qtbot, key)
        looks.append(canvas.grab().toImage())
    assert looks[0] != looks[1] != looks[2]


def test_clicks_in_the_graph_and_the_matrix_reach_3d_and_the_log(window, qtbot, project):
    panel, selection = open_panel(window, project, "Graph"), window.session.selection
    nodes, matrix = panel.nodes, panel.matrix
    assert lines_in_3d(window) >= Curation.open(project).in_use.sum()
    qtbot.mouseClick(nodes, LEFT, pos=point(nodes.framing, nodes.places[[4, 5]].mean(axis=0)))
    assert selection.pair == (ARC[4].name, ARC[5].name)
    assert "Let in:" in panel.details.words.text()
    press(qtbot, "rm")
    settle(window)
    assert "Rejected by person" in panel.details.words.text()
    qtbot.mouseClick(matrix, LEFT, pos=point(matrix.framing, (7.5 / 8, 7.5 / 8)))
    assert selection.photo == ARC[7].name
    press(qtbot, "x")
    settle(window)
    assert np.bincount(panel.structure.component_of).tolist() == [7, 1]
    qtbot.mouseClick(panel.resolve_bar.solve_button, LEFT)
    settle(window, 0.4)
    assert window.session.document.calibration.unregistered == {ARC[7].name: "excluded"}
    assert "1 camera dropped out" in panel.resolve_bar.status.text()
    qtbot.mouseClick(panel.inspector.reregister_button, LEFT)
    stored = Curation.open(project)
    assert not stored.excluded.any()
    assert stored.decisions.of(topics.REREGISTER) == {stored.labels.ids[7]: 1}
    window.show_workspace("Scene")
    settle(window)
    assert not lines_in_3d(window)
    assert not window.session.overlays.camera_colours


def test_tie_points_are_placed_and_removed_with_the_mouse(window, qtbot, project):
    canvas = open_for_ties(window, qtbot, project, 7, 0).details.viewer.canvas
    for side, place in (0, (100, 100)), (1, (300, 200)), (1, (500, 300)), (0, (400, 50)), (0, (50, 350)), (1, (9, 9)):
        qtbot.mouseClick(canvas, LEFT, pos=point(canvas.framings[side], place))
    qtbot.mouseClick(canvas, RIGHT, pos=point(canvas.framings[0], (50, 350)))
    stored = Project.open(project)
    ties = topics.tie_points_between(stored.decisions.of(topics.TIE_POINTS), stored.photos[0].id, stored.photos[7].id)
    assert np.allclose(ties, [(100, 100, 300, 200), (400, 50, 500, 300)], atol=2)


def test_matchers_and_outside_scores_are_chosen_from_the_menu(window, project, tmp_path, monkeypatch):
    panel = open_panel(window, project, "Doppelgangers")
    menu = next(each.menu() for each in panel.resolve_bar.findChildren(QToolButton) if each.menu())
    menu.aboutToShow.emit()
    items = {each.text(): each for each in menu.actions()}
    items["This pair"].menu().actions()[2].trigger()
    items["Ground with aerial"].menu().actions()[3].trigger()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "scores.txt"), ""))
    for score in "7", "0.1":
        (tmp_path / "scores.txt").write_text(f"{ARC[0].name} {ARC[1].name} {score}\n")
        items["Import scores or verdicts…"].trigger()
        settle(window)
    assert "not a probability" in window.messages.messages[0]
    stored = Curation.open(project)
    assert stored.decisions.of(topics.PAIR_MATCHERS) == {stored.key_of(0, 1): Matcher.LIGHTGLUE}
    assert stored.decisions.of(topics.ROLE_MATCHERS) == {"aerial+ground": Matcher.LOFTR}
    assert stored.decisions.of(topics.SCORES) == {stored.key_of(0, 1): 0.1}


def test_filters_search_and_every_view_of_a_graph_without_pictures(window, qtbot, tmp_path):
    listed = listed_project(tmp_path / "listed", east=3, west=4)
    assert not open_panel(window, listed.path, "Graph").nodes.isVisible()
    add_review(listed, [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5)])
    panel = open_panel(window, listed.path, "Graph")
    bridges = panel.inspector.structure.topLevelItem(1)
    assert (bridges.childCount(), bridges.child(0).text(1)) == (1, "holds 3")
    panel.inspector.structure.setCurrentItem(bridges.child(0))
    assert window.session.selection.pair == ("east/0002.jpg", "west/0000.jpg")
    for number in range(4):
        panel.arrangement.setCurrentIndex(3 - number)
        panel.colour_by.setCurrentIndex(number)
        settle(window)
    assert len(panel.nodes.picture.rows) == 7
    qtbot.keyClicks(panel.search, "WEST*2")
    qtbot.keyClick(panel.search, Qt.Key.Key_Return)
    settle(window)
    assert (window.session.selection.photo, sorted(panel.nodes.picture.rows)) == ("west/0002.jpg", [5, 6])
    panel.search.clear()
    for choice, rows in ("Bridges, weak links", [3]), ("Rejected", []):
        panel.filter.setCurrentText(choice)
        settle(window)
        assert panel.nodes.picture.rows.tolist() == rows


def test_verdicts_in_the_panel_unfold_a_real_scene_and_show_what_moved(window, qtbot, shared, tmp_path):
    result = unfold(window, shared / "data" / "lookalike-books", tmp_path)
    assert result["starts_folded"]
    assert result["warned"]
    assert result["unfolded"]
    overlays = window.session.overlays
    press(qtbot, "b")
    assert overlays.replaces_scene
    assert len(overlays.layers["before and after"][0].points) > 1000
    window.show_workspace("Scene")
    assert not overlays.replaces_scene
