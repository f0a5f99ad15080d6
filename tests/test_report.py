"""The report as its users meet it: the command, the page in a browser, and the panel."""

import json
import os
import re
import shutil
import subprocess

import pycolmap
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from scenewright.app.cli import main
from scenewright.core.options import CalibrationOptions
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.report import report
from tests import planted
from tests.drives import small_log

HOSTILE = "<script>alert(1)<script>&\"'.jpg"


@pytest.fixture(scope="module")
def swapped(tmp_path_factory):
    """A COLMAP data set in which the fifth and sixth photos have each other's pose."""
    folder, model = tmp_path_factory.mktemp("walk"), planted.street(10, points_per_frame=30, name="{1}.jpg")
    planted.swap_poses(*planted.by_name(model)[4:6])
    for each in "sparse/0", "images":
        (folder / each).mkdir(parents=True)
    model.write(folder / "sparse" / "0")
    for number in range(10):
        Image.new("L", (1200, 800), 20 * number).save(folder / "images" / f"{number}.jpg")
    return folder


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["report", *map(str, arguments)])
    return stop.value.code or 0, *capsys.readouterr()


def test_strict_exits_1_and_the_source_is_untouched(swapped, tmp_path, capsys):
    before = {path: path.stat().st_mtime_ns for path in swapped.rglob("*")}
    code, out, _ = command(capsys, swapped, "-o", tmp_path / "r.json", "--strict", "--json")
    assert code == 1
    assert json.loads(out, parse_constant=pytest.fail) == json.loads((tmp_path / "r.json").read_text())
    assert json.loads(out)["checks"][0]["items"][0]["photos"] == ["4.jpg", "5.jpg"]
    assert command(capsys, swapped)[0] == 0
    loose = ["--limit", "swapped=1", "--limit", "error=500", "--limit", "Photo_Error=500"]
    assert command(capsys, swapped, "--strict", *loose)[0] == 0
    assert before == {path: path.stat().st_mtime_ns for path in swapped.rglob("*")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--limit", "eror=1"], "no check named 'eror'"),
        (["--limit", "error=nan"], "must be a number"),
        (["--limit", "error"], "give a check and a number"),
        (["-o", "r.pdf"], ".html or a .json"),
        (["--against", "nowhere"], "nowhere: not found"),
        (["--model", "3"], "has no model 3"),
    ],
)
def test_bad_input_names_its_cause(swapped, capsys, arguments, cause):
    code, _, error = command(capsys, swapped, *arguments)
    assert code == 2
    assert cause in error.splitlines()[-1]


def test_unrelated_damaged_and_foreign_files_are_refused(swapped, tmp_path, capsys):
    planted.street(6, name="other{1}.jpg").write(tmp_path)
    assert "shares 0" in command(capsys, swapped, "--against", tmp_path)[2]
    (tmp_path / "images.bin").write_bytes((tmp_path / "images.bin").read_bytes()[:30])
    assert command(capsys, tmp_path)[0] == 2
    (tmp_path / "transforms.json").write_text("{}")
    assert "is not a report" in command(capsys, swapped, "-o", tmp_path / "transforms.json")[2]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda model: setattr(model.point3D(3), "xyz", [float("nan"), 0, 0]), "not a number"),
        (lambda model: setattr(model.camera(1), "params", [0, 600, 400, 0]), "focal length"),
        (lambda model: setattr(model.image(2), "name", model.image(1).name), "2 images are named"),
    ],
)
def test_a_model_that_would_crash_the_solver_is_refused(tmp_path, capsys, damage, cause):
    damage(model := planted.street(6))
    model.write(tmp_path)
    code, _, error = command(capsys, tmp_path)
    assert code == 2
    assert cause in error


@pytest.mark.parametrize("photos", [1, 2, 3])
def test_the_smallest_models_get_a_report(tmp_path, photos):
    model = planted.street(6)
    for frame_id in range(photos + 1, 7):
        model.deregister_frame(frame_id)
    model.write(tmp_path)
    assert report(tmp_path, tmp_path / "r.html").passed == (photos > 1)


def test_a_colmap_projects_database_is_reviewed_only_if_the_model_came_from_it(tmp_path):
    pycolmap.set_random_seed(0)
    with pycolmap.Database.open(tmp_path / "database.db") as database:
        model = pycolmap.synthesize_dataset(
            pycolmap.SyntheticDatasetOptions(num_rigs=1, num_frames_per_rig=8), database
        )
    (folder := tmp_path / "sparse" / "0").mkdir(parents=True)
    model.deregister_frame(8)
    model.write(folder)
    made = report(tmp_path)
    assert (made.check("fold").result, made.check("placed").value) == ("pass", 87.5)
    planted.street(6).write(folder)
    assert report(folder).check("fold").result == "skipped"


def test_poses_with_neither_points_nor_photos_neither_pass_nor_fail(tmp_path):
    (model := planted.street(8)).delete_all_points2D_and_points3D()
    model.write(tmp_path)
    made = report(tmp_path, tmp_path / "r.html")
    assert (made.verdict, made.passed, made.findings) == ("Cannot be tested", False, [])
    assert "Import it with its photos" in str(made)
    assert report(tmp_path, against=tmp_path).verdict == "Passes"


def test_a_drive_is_tested_against_its_photos_and_left_as_it_was(tmp_path, tmp_path_factory):
    import_inputs(tmp_path, [small_log(tmp_path_factory.getbasetemp())])
    before = set(tmp_path.rglob("*"))
    made = report(tmp_path)
    assert made.check("points").result == "pass"
    assert made.check("error").value > 0
    assert "poses held" in made.facts["Tie points"]
    assert set(tmp_path.rglob("*")) == before


def test_a_real_fold_fails(shared, tmp_path):
    import_inputs(tmp_path, [shared / "data" / "lookalike-street" / "images"])
    calibrate(tmp_path, CalibrationOptions(unordered=True, auto_reject=False))
    made = report(tmp_path, against=shared / "data" / "lookalike-street" / "reference")
    assert {"fold", "conflicts", "agreement"} <= {check.key for check in made.findings}


def test_the_page_keeps_names_as_text_and_fetches_nothing(tmp_path):
    model = planted.street(6)
    model.image(3).name = HOSTILE
    model.write(tmp_path)
    report(tmp_path, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert page.count("<script>") == 1
    assert not re.findall(r'(?:src|href)="(?!#|data:)', page)
    assert set(re.findall(r'href="#([^"]+)', page)) <= set(re.findall(r'id="([^"]+)', page))


def test_editing_limits_in_a_browser_gives_the_commands_verdict(swapped, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium")
    page, limits = tmp_path / "r.html", {"swapped": 1, "error": 500, "photo-error": 500, "support": 9999}
    made = report(swapped, page)
    typing = f"""<script>for (const [key, limit] of Object.entries({json.dumps(limits)})) {{
        const input = document.querySelector(`input[data-key="${{key}}"]`);
        input.value = limit; input.dispatchEvent(new Event("input", {{bubbles: true}})); }}</script>"""
    page.write_text(page.read_text() + typing)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update" + " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    arguments = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", page.as_uri()]
    shown = subprocess.run(arguments, capture_output=True, text=True, timeout=120, check=True).stdout
    assert not made.passed
    assert made.judged(limits).passed
    assert re.search(r'id="verdict"[^>]*>([^<]*)', shown)[1] == made.judged(limits).verdict
    assert "--limit support=9999" in shown


def test_the_panel_finds_clicks_through_edits_and_saves(window, qtbot, swapped, tmp_path):
    project, session = tmp_path / "project", window.session
    import_inputs(project, [swapped])
    session.document.open(project)
    qtbot.waitUntil(lambda: session.document.calibration is not None, timeout=30_000)
    window.show_workspace("Verify")
    panel = window.panels["verify.panel:VerifyPanel"]
    qtbot.waitUntil(lambda: not panel.verify_button.visibleRegion().isEmpty())
    with qtbot.waitSignal(session.jobs.finished, timeout=60_000) as job:
        qtbot.mouseClick(panel.verify_button, Qt.MouseButton.LeftButton)
        assert session.jobs.running
    assert panel.report, job.args
    assert panel.evidence.check.key == "swapped"
    assert set(session.overlays.camera_colours) == {"4.jpg", "5.jpg"}

    items = panel.evidence.items
    qtbot.waitUntil(items.isVisible)
    qtbot.mouseClick(
        items.viewport(), Qt.MouseButton.LeftButton, pos=items.visualItemRect(items.topLevelItem(0)).center()
    )
    assert session.selection.pair == ("4.jpg", "5.jpg")
    plot = panel.evidence.plots[0]
    qtbot.mouseClick(plot, Qt.MouseButton.LeftButton, pos=plot.place_of("8.jpg").toPoint())
    assert session.selection.photo == "8.jpg"

    panel.evidence.limit.selectAll()
    qtbot.keyClicks(panel.evidence.limit, "1\r")
    assert panel.report.check("swapped").result == "pass"
    assert report(project).check("swapped").limit == 1
    with qtbot.waitSignal(session.noticed, timeout=30_000):
        panel.save(tmp_path / "saved.html")
    assert "--limit swapped=1" in (tmp_path / "saved.html").read_text()
    session.document.undo()
    assert panel.report.check("swapped").result == "fail"
    window.show_workspace("Scene")
    assert not session.overlays.camera_colours
