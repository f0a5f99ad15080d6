"""An annotator's tasks from end to end, in the real window."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pycolmap
import pytest
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QAbstractButton, QLabel, QToolButton

from scenewright.app.workspaces import WORKSPACES
from scenewright.core.options import CalibrationOptions
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project, Status
from scenewright.core.scene.masks import MaskKind, Origin
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.curated_export import export_cautions, export_curation
from scenewright.core.stages.decision_lists import apply_list
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.reconcile import describe_conflict, merge_decisions
from scenewright.core.stages.review import Curation, Verdict
from tests.benchmarks.doppelgangers import NAIVE, unfolded
from tests.benchmarks.harness import scenewright
from tests.curated import listed_project
from tests.panels import open_panel, panel_of, settle
from tests.shoot import ARC, campus, errors_deg, models_of, shoot, solved_folder
from tests.test_curation_panels import LEFT, open_for_ties, point, press

ODD_NAMES = ["<b>a.jpg", "=cmd.jpg", "b c.jpg", "d1.jpg", "d[1].jpg", "e,f;g.jpg", "é'ü.jpg", "校园.jpg"]
VIEWS = [replace(view, name=name) for view, name in zip(ARC, ODD_NAMES, strict=True)]


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    calibrate(project := shoot(tmp_path_factory.mktemp("odd"), VIEWS))
    return project


@pytest.fixture
def project(solved, tmp_path):
    return shutil.copytree(solved.parent, tmp_path / "odd") / "project"


@pytest.fixture(scope="module")
def folded(shared, tmp_path_factory):
    """A COLMAP project of the books whose model is folded."""
    folder, photos = tmp_path_factory.mktemp("folded"), shared / "data/lookalike-books/images"
    import_inputs(own := folder / "own", [photos])
    calibrate(own, NAIVE)
    assert not unfolded(own, photos.parent / "reference")
    export_curation(Curation.open(own), folder / "export")
    shutil.copytree(photos, folder / "theirs/images")
    shutil.copytree(solved_folder(own) / "0", folder / "theirs/sparse/0")
    shutil.copy(folder / "export/curated.db", folder / "theirs/database.db")
    return folder / "theirs"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_dropped_colmap_project_shows_its_suspects_and_unfolds(window, qtbot, folded, shared):
    before = contents(folded)
    window.files.drop([folded])
    settle(window, 0.5)
    panel = panel_of(window, "Doppelgangers")
    assert panel.isVisible() and "May be folded" in panel.resolve_bar.status.text()
    project = window.session.document.path
    assert "may fold" in export_cautions(Curation.open(project))[0]
    press(qtbot, "r")
    qtbot.mouseClick(panel.resolve_bar.solve_button, LEFT)
    settle(window, 0.5)
    assert unfolded(project, shared / "data/lookalike-books/reference")
    assert contents(folded) == before


def test_review_checks_an_import_by_itself_and_keeps_its_poses(folded, tmp_path):
    import_inputs(tmp_path / "p", [source := shutil.copytree(folded, tmp_path / "theirs")])
    assert scenewright("review", tmp_path / "p").result["suspects"][0]["suspicion"] > 0.5
    assert not Project.open(tmp_path / "p").solved.receipt()
    with pycolmap.Database.open(source / "database.db") as database:
        database.delete_matches(1, 2)
    import_inputs(tmp_path / "p", [source])
    assert not Curation.open(tmp_path / "p").checked


def test_one_button_checks_an_import_that_was_made_elsewhere(window, qtbot, folded, tmp_path):
    import_inputs(tmp_path / "p", [folded])
    panel = open_panel(window, tmp_path / "p", "Doppelgangers")
    qtbot.waitUntil(lambda: panel.resolve_bar.solve_button.text() == "Check for folds")
    qtbot.mouseClick(panel.resolve_bar.solve_button, LEFT)
    settle(window, 0.4)
    assert panel.queue.rowCount() and not Project.open(tmp_path / "p").solved.receipt()


def test_a_role_proposed_by_the_gimbal_is_taken_with_one_click(window, qtbot, shared, tmp_path):
    import_inputs(tmp_path / "p", sorted((shared / "data/drone-beach/images").iterdir())[:4])
    control = open_panel(window, tmp_path / "p", "Buckets").sequence_bar.proposed_button
    qtbot.mouseClick(control, LEFT)
    settle(window)
    assert [each.role for each in Curation.open(tmp_path / "p").labels.sequences] == ["aerial"] and control.isHidden()


def test_tie_points_placed_with_the_mouse_join_two_components(window, qtbot, project):
    Curation.open(project).judge_pairs(product(range(4), range(4, 8)), Verdict.REJECT)
    assert calibrate(project).models == [4, 4]
    panel = open_for_ties(window, qtbot, project, 3, 4)
    canvas = panel.details.viewer.canvas
    spots = canvas.pictures.pixels[0, canvas.pictures.is_inlier]
    depths = campus().render(ARC[3])[1][*spots.astype(int).T[::-1]]
    truths = ARC[4].project(ARC[3].unproject(spots, np.nan_to_num(depths, posinf=1e3)))[0]
    seen = np.flatnonzero(np.linalg.norm(truths - canvas.pictures.pixels[1, canvas.pictures.is_inlier], axis=1) < 2)
    for at in np.random.default_rng(0).choice(seen, 10, replace=False):
        for side, place in enumerate((spots[at], truths[at])):
            qtbot.mouseClick(canvas, LEFT, pos=point(canvas.framings[side], place))
    qtbot.mouseClick(panel.resolve_bar.solve_button, LEFT)
    settle(window, 0.4)
    (model,) = models_of(project)
    assert len(model.views) == 8 and errors_deg(model, VIEWS).max() < 5


def test_an_excluded_photo_is_placed_again_once_it_is_re_registered(window, qtbot, project):
    Curation.open(project).exclude([0])
    assert calibrate(project).models == [7]
    Curation.open(project).judge_pairs([(0, 1)], Verdict.ACCEPT)
    panel = open_panel(window, project, "Graph")
    qtbot.waitUntil(lambda: "The exclusion wins" in panel.resolve_bar.contradiction.text())
    qtbot.mouseClick(panel.nodes, LEFT, pos=point(panel.nodes.framing, panel.nodes.places[0]))
    for control in panel.inspector.reregister_button, panel.resolve_bar.solve_button:
        qtbot.mouseClick(control, LEFT)
    settle(window, 0.4)
    (model,) = models_of(project)
    assert len(model.views) == 8 and errors_deg(model, VIEWS).max() < 2
    assert panel.resolve_bar.contradiction.isHidden()


def test_a_matcher_without_weights_says_so_and_changes_nothing(window, project, tmp_path):
    pytest.importorskip("transformers")
    calibrate(project, CalibrationOptions(loftr_model=str(tmp_path)))
    panel, before = open_panel(window, project, "Graph"), solved_folder(project)
    window.session.selection.select_pair((ODD_NAMES[0], ODD_NAMES[1]))
    menu = next(each.menu() for each in panel.resolve_bar.findChildren(QToolButton) if each.menu())
    menu.aboutToShow.emit()
    menu.actions()[0].menu().actions()[3].trigger()
    panel.resolve_bar.solve_button.click()
    settle(window, 0.4)
    assert str(tmp_path) in window.messages.messages[-1] and solved_folder(project) == before
    window.session.document.undo()
    assert Project.open(project).calibration_status() is Status.CURRENT


def test_odd_names_stay_text_and_survive_an_export(window, project, tmp_path):
    curation, copy = Curation.open(project), shutil.copytree(project, project.with_name("copy"))
    assert [curation.matching([name]) for name in ODD_NAMES] == [[photo] for photo in range(8)]
    curation.judge_pairs([(0, 1), (2, 5), (6, 7)], Verdict.REJECT, "=1+1")
    curation.labels.set_buckets([1, 4], ["<i>side"])
    export_curation(curation, tmp_path / "out")
    assert "names with spaces" in export_cautions(curation)[0]
    apply_list(other := Curation.open(copy), tmp_path / "out/decisions.csv")
    assert np.array_equal(other.states, curation.states) and other.labels.buckets_of(4) == ("<i>side",)
    with pycolmap.Database.open(tmp_path / "out/curated.db") as database:
        assert sorted(image.name for image in database.read_all_images()) == ODD_NAMES
        assert database.num_verified_image_pairs() == curation.in_use.sum()
    open_panel(window, project, "Buckets")
    window.show_history(True)
    window.show_workspace("Graph")
    window.session.selection.select_photo(ODD_NAMES[0])
    settle(window)
    naming = [each for each in window.findChildren(QLabel) if "<b>a" in each.text() or "<i>side" in each.text()]
    assert naming and all(each.textFormat() == each.textFormat().PlainText for each in naming)


def test_no_key_has_two_meanings_in_any_workspace(window, project):
    """Qt ignores a shortcut that two things claim."""
    open_panel(window, project, "Graph")
    window.show_history(True)
    for workspace in WORKSPACES:
        window.show_workspace(workspace.title)
        settle(window, 0.05)
        keys = [each.shortcut() for each in window.findChildren(QAction) if each.isEnabled()]
        keys += [each.key() for each in window.findChildren(QShortcut) if each.parent().isVisible()]
        keys += [each.shortcut() for each in window.findChildren(QAbstractButton) if each.isVisible()]
        counts = Counter(filter(None, (key.toString() for key in keys)))
        assert len(counts) > 10 and not [key for key, count in counts.items() if count > 1], workspace.title


def test_masks_come_along_with_a_merge_or_are_reported_missing(tmp_path):
    mine, theirs = (listed_project(tmp_path / name, a=2) for name in ("mine", "theirs"))
    kind, levels = next(iter(MaskKind)), np.eye(8, dtype=np.uint8) * 255
    for project, photo, picture in (theirs, 0, levels), (theirs, 1, levels), (mine, 1, 255 - levels):
        masks = Masks(project)
        mask = masks.store(picture, next(iter(Origin)))
        project.decisions.record("Mask", masks.changes({(project.photos[photo].id, kind): mask}))
    export_curation(Curation(theirs), tmp_path / "sent")
    curation = Curation(mine)
    alone = merge_decisions(curation, shutil.copy(theirs.decisions.path, tmp_path / "alone.jsonl"))
    assert "1 of their masks" in alone.warnings[0]
    assert describe_conflict(curation, alone.conflicts[0]).about == "mask of a/0001.jpg"
    assert not merge_decisions(curation, tmp_path / "sent").warnings
    assert np.array_equal(Masks(mine).read(Masks(mine).of(mine.photos[0], kind).picture), levels)


def test_a_default_bucket_keeps_its_key_when_renamed_and_can_be_removed(tmp_path):
    labels = Curation(listed_project(tmp_path / "p", a=3)).labels
    labels.set_buckets([0], ["front"])
    labels.rename_bucket("front", "North")
    labels.rename_bucket("north", "street")
    assert labels.buckets == ["street", "back"] and labels.buckets_of(0) == ("street",)
    labels.rename_bucket("back", None)
    labels.add_bucket("front")
    assert Curation.open(tmp_path / "p").labels.buckets == ["street", "front"]
