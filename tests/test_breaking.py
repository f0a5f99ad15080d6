"""Kills, full and read-only disks, damaged files, moves and a second user of one project. See tests/benchmarks."""

import json
import os
import random
import resource
import shutil
import sys
from contextlib import contextmanager

import h5py
import numpy as np
import pycolmap
import pytest

from scenewright.core import api
from scenewright.core.formats.atomic import replacing, write_atomically
from scenewright.core.formats.colmap import read_reconstruction
from scenewright.core.formats.control_tables import read_control
from scenewright.core.formats.images import write_image
from scenewright.core.project.decisions import Decisions, Topic
from scenewright.core.project.drives import read_drives
from scenewright.core.project.project import Project, Status
from scenewright.core.project.slots import Slot
from scenewright.core.stages.clips import clips_of, video_of
from scenewright.core.stages.loading import load_photo
from tests import stored
from tests.benchmarks import damage, full_disk, kills, limits, small_jobs
from tests.curated import listed_project
from tests.test_cli import cli  # noqa: F401

NUMBER = Topic("test/number", int)
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, limits and users")


@pytest.fixture(scope="module")
def starts(tmp_path_factory):
    return tmp_path_factory.mktemp("starts")


@pytest.fixture
def trained(starts, tmp_path):
    return small_jobs.fresh_copy("render", starts, tmp_path / "work") / "project"


@pytest.fixture
def counted(tmp_path):
    project = listed_project(tmp_path / "project", a=2)
    for number in range(4):
        project.decisions.record("Set", NUMBER.changes({f"n{number}": number}))
    return project


def numbers(project):
    return sorted(Project.open(project.path).decisions.of(NUMBER).values())


def versions(project, suffix):
    return [file.read_bytes() for file in project.path.rglob(f"*.{suffix}")]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(folder):
    """Root may write anywhere, so it acts as another user meanwhile."""
    "".encode("utf-8-sig")  # loads the codec, from a Python that the other user may be unable to read
    paths, is_root = [folder, *folder.rglob("*")], not os.getuid()
    shut = [parent for parent in folder.parents if is_root and not parent.stat().st_mode & 0o001]
    modes = {path: path.stat().st_mode for path in (*paths, *shut)}
    for path in paths:
        path.chmod(0o555)
    for path in shut:
        path.chmod(modes[path] | 0o055)
    try:
        if is_root:
            os.setresuid(65534, 65534, 0)
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)
        for path in modes:
            path.chmod(modes[path])


def open_in(qtbot, window, path):
    window.files.open_paths([path])
    qtbot.waitUntil(lambda: not window.session.document.loading, timeout=60_000)
    return window.session.document


@posix_only
@pytest.mark.parametrize("name", ["import video", "import drive"])
def test_a_killed_command_loses_nothing_and_resumes(starts, name):
    assert kills.kill_and_resume(name, [kills.COMMAND] * 2, starts, random.Random(0))[kills.COMMAND] == 2


@posix_only
def test_a_killed_window_loses_nothing_and_leaves_no_worker(qapp, starts):
    assert kills.kill_and_resume("blur", [kills.WINDOW], starts, random.Random(0))[kills.WINDOW] == 1


@posix_only
@pytest.mark.parametrize("name", ["import photos", "export"])
def test_a_write_that_fails_is_named_and_leaves_nothing_half_done(starts, tmp_path, name):
    reference, folder = (small_jobs.fresh_copy(name, starts, tmp_path / each) for each in ("reference", "work"))
    small_jobs.do(name, reference, api.Reporter())
    for size in 100, 2000:
        message = full_disk.refusal(name, folder, size)
        assert message
        full_disk.check_refusal(name, message, folder, reference)
    small_jobs.do(name, folder, api.Reporter())
    small_jobs.check_finished(name, folder, reference)


@posix_only
def test_a_decision_that_does_not_fit_the_disk_is_refused_in_the_window(qtbot, window, counted):
    document, before = open_in(qtbot, window, counted.path), counted.decisions.path.read_bytes()
    with files_limited_to(len(before) + 20):
        saved = document.edit("Set", NUMBER.changes({"late": 9}))
    assert not saved and window.messages.messages[-1].startswith(f"Not saved. {counted.decisions.path}")
    assert counted.decisions.path.read_bytes() == before and "late" not in document.decisions.of(NUMBER)
    assert document.edit("Set", NUMBER.changes({"late": 9})) and numbers(counted) == [0, 1, 2, 3, 9]


@posix_only
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_picture_whose_last_bytes_do_not_fit_is_not_kept(tmp_path, name):
    write_image(tmp_path / name, pixels := np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8))
    size = (tmp_path / name).stat().st_size
    with pytest.raises(OSError, match="too large"), files_limited_to(size - 1):
        write_image(tmp_path / name, pixels)
    assert [path.stat().st_size for path in tmp_path.iterdir()] == [size]


def test_of_two_writers_of_one_file_the_later_wins_whole(tmp_path):
    with pytest.raises(OSError, match="busy"), replacing(tmp_path / "a") as first:
        first.write(b"first")
        write_atomically(tmp_path / "a", b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"second"]


@pytest.mark.parametrize("kind", ["calibrated", "drive", "video"])
def test_no_damaged_file_is_misread_and_its_result_is_made_again(tmp_path, kind):
    def rebuilt(name):
        return name.endswith(("current.json", "origin.json", "matches.h5", "drives.h5", ".jpg"))

    counts = damage.sweep(kind, tmp_path, random.Random(0), [damage.flipped], rebuilt)
    assert counts["named"] >= 3 and counts["made again at once"] == counts["made again"] >= 2


def test_damaged_splats_are_named_everywhere_and_trained_again(qtbot, window, cli, trained, tmp_path):  # noqa: F811
    damage.flipped(file := next(trained.rglob("splats.h5")), random.Random(0))
    assert f"{file}: damaged" in cli("render", trained, "-o", tmp_path / "out", code=2)
    document = open_in(qtbot, window, trained)
    assert f"{file}: damaged" in window.messages.messages[-1] and document.model and not document.scene
    api.train(trained, document.project.training_options())
    assert len(api.load_scene(trained).splats)


@pytest.mark.parametrize("harm", damage.HARMS)
def test_a_damaged_log_is_restored_and_kept(counted, harm, caplog):
    log, rng = counted.decisions.path, random.Random(0)
    whole = log.read_bytes()
    for _ in range(40):
        harm(log, rng)
        harmed = log.read_bytes() if log.exists() else b""
        is_earlier_log = whole.startswith(harmed) and harmed.rstrip().endswith(b'"}')
        assert numbers(counted) == [0, 1, 2, 3][: len(harmed.splitlines()) if is_earlier_log else 4]
        assert not harmed or harmed in versions(counted, "jsonl")
        for copy in log, counted.path / ".spare" / log.name:
            copy.write_bytes(whole)
    assert "restored" in caplog.text


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        (lambda lines: lines[:2], [0, 1]),
        (lambda lines: [lines[0], lines[2].replace(b"\n", b"\r\n")], [0, 2]),
        (lambda lines: [*lines[:3], lines[3].partition(b',"check"')[0].replace(b":3}", b":7}") + b"}\n"], [0, 1, 2, 7]),
    ],
    ids=["an earlier version", "lines deleted on Windows", "a value changed"],
)
def test_a_log_that_its_user_changed_stands_and_what_it_held_is_kept(counted, caplog, edit, left):
    before = (log := counted.decisions.path).read_bytes()
    log.write_bytes(edited := b"".join(edit(before.splitlines(True))))
    assert counted.decisions.refresh() and sorted(counted.decisions.of(NUMBER).values()) == numbers(counted) == left
    assert log.read_bytes() == edited and before in versions(counted, "jsonl")
    assert caplog.text.count("the log as it was") == 1
    log.unlink()
    assert numbers(counted) == left


@posix_only
def test_a_read_only_project_with_a_damaged_log_opens_from_its_spare_copy(counted):
    damage.zeroed(counted.decisions.path, None)
    with read_only(counted.path):
        assert numbers(counted) == [0, 1, 2, 3]


def test_a_photo_list_that_was_changed_by_hand_is_kept(counted):
    manifest = counted.path / "scenewright.json"
    manifest.write_bytes(edited := manifest.read_bytes().replace(b"0001.jpg", b"door.jpg"))
    with Project.writing(counted.path) as project:
        assert project.photos == counted.photos and edited in versions(counted, "json")


def test_a_folder_that_was_emptied_starts_afresh(counted):
    for file in counted.path.glob("[!.]*"):
        file.unlink()
    with Project.writing(counted.path, create=True) as project:
        assert not project.photos and not project.decisions.history and not (counted.path / ".spare").exists()


def test_what_copying_adds_to_a_project_is_no_damage(trained, caplog):
    for file in list(trained.rglob("*.h5")):
        file.with_name(f"._{file.name}").write_bytes(b"\0\5\26\7Mac OS X")
    with Slot(trained / "results" / "other").publishing("", None, None) as other:
        (other / "a.json").write_bytes(b"{\n}")
        (other / ".DS_Store").touch()
    (other / "a.json").write_bytes(b"{\r\n}")
    (other / ".DS_Store").unlink()
    with Project.writing(trained) as project:
        assert project.training_status() is Status.CURRENT and Slot(other.parent).receipt()
    assert not caplog.text


def test_a_pointer_from_another_time_costs_no_result(trained):
    pointer = trained / "results" / "trained" / "current.json"
    own = pointer.read_bytes()
    pointer.write_text(json.dumps({"inputs": "", "options": {}, "summary": {}, "folder": "elsewhere"}))
    with Project.writing(trained):
        pointer.write_bytes(own)
    assert len(api.load_scene(trained).splats)


def test_without_a_spare_copy_a_damaged_line_is_named_and_never_overwritten(counted):
    shutil.rmtree(counted.path / ".spare")
    lines = (log := counted.decisions.path).read_bytes().splitlines(True)
    for damaged in [*lines[:2], lines[2].replace(b'"n2":2', b'"n2":7'), lines[3]], [*lines[:2], bytes(300)]:
        log.write_bytes(b"".join(damaged))
        with pytest.raises(api.InputError, match="line 3 is damaged"):
            Project.open(counted.path).decisions.record("Set", NUMBER.changes({"late": 9}))
        assert log.read_bytes() == b"".join(damaged)
    log.write_bytes(b"".join([*lines[:2], lines[3]]))
    assert numbers(counted) == [0, 1, 3]


def test_a_log_that_an_editor_or_another_program_saved_loses_nothing(counted):
    added = json.dumps({"id": "x", "time": "", "author": "", "label": "", "changes": NUMBER.changes({"x": 4})})
    counted.decisions.path.write_bytes(counted.decisions.path.read_bytes().replace(b"\n", b"\r\n") + added.encode())
    counted.decisions.record("Set", NUMBER.changes({"late": 9}))  # it had read the log as it was before
    assert numbers(counted) == sorted(counted.decisions.of(NUMBER).values()) == [0, 1, 2, 3, 4, 9]


def test_a_project_that_lost_both_photo_lists_keeps_its_decisions(trained):
    before = api.open_studio(trained).paths()
    for manifest in list(trained.rglob("scenewright.json")):
        manifest.unlink()
    api.import_inputs(trained, [trained.with_name("data")])
    assert api.open_studio(trained).paths() == before and Project.open(trained).training_status() is Status.CURRENT


@pytest.mark.parametrize("part", ["cameras", "images", "points3D", "frames", "rigs"])
def test_a_colmap_model_that_is_cut_off_anywhere_is_refused(tmp_path, part):
    sizes = {"num_rigs": 2, "num_cameras_per_rig": 2, "num_frames_per_rig": 2, "num_points3D": 10}
    pycolmap.synthesize_dataset(pycolmap.SyntheticDatasetOptions(**sizes)).write(tmp_path)
    assert read_reconstruction(tmp_path).num_reg_images() == 8
    whole = (file := tmp_path / f"{part}.bin").read_bytes()
    for end in *range(0, len(whole), 1 + len(whole) // 25), len(whole) - 1:
        file.write_bytes(whole[:end])
        with pytest.raises(api.InputError, match=r"damaged|no posed"):
            read_reconstruction(tmp_path)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_colmap_text_model_reads_the_same_however_an_editor_saved_it(tmp_path, encoding, end):
    pycolmap.synthesize_dataset(pycolmap.SyntheticDatasetOptions(num_points3D=10)).write_text(tmp_path)
    before = read_reconstruction(tmp_path).summary()
    for file in sorted(tmp_path.iterdir(), key=lambda file: file.stem != "points3D"):
        file.write_text(file.read_text(), encoding, newline=end)
        assert read_reconstruction(tmp_path).summary() == before


@posix_only
@pytest.mark.parametrize("name", ["points in a COLMAP model", "images in a COLMAP database", "bytes of a log to merge"])
def test_input_past_a_limit_is_refused_under_a_cap(tmp_path, name):
    assert "limit of" in limits.tried(name, tmp_path)["refusal"]


def test_a_merge_takes_no_decision_that_would_spoil_the_log(counted, tmp_path):
    Decisions(tmp_path / "theirs.jsonl").record("Odd", {"training/blur-drawn": {"a": "nonsense"}})
    with pytest.raises(api.InputError, match=r"theirs\.jsonl"):
        api.merge_decisions(api.Curation.open(counted.path), tmp_path / "theirs.jsonl")


def test_a_refused_import_or_export_leaves_nothing(trained, tmp_path):
    (tmp_path / "a.jpg").write_text("no picture")
    with pytest.raises(api.InputError, match="not a picture"):
        api.import_inputs(tmp_path / "new", [tmp_path / "a.jpg"])
    with pytest.raises(api.InputError, match="is a project"):
        api.export(trained, colmap=trained)
    assert not (tmp_path / "new").exists() and not list(trained.glob("*.bin"))


def test_a_row_of_totals_is_no_control_point(tmp_path):
    (tmp_path / "a.csv").write_text("name,x,y,z\na,1,2,3\nb,2,3,4\nTotal,3,5,7\n")
    with pytest.raises(api.InputError, match="line 4: Total is no point"):
        read_control(tmp_path / "a.csv")


def test_files_of_a_newer_format_are_refused_untouched(qtbot, window, cli, trained, tmp_path):  # noqa: F811
    for name in "a.4d.h5", "a.lod.h5":
        api.export(trained, splats=tmp_path / name)
        with h5py.File(tmp_path / name, "r+") as file:
            file.attrs["version"] = 2
    manifest = trained / "scenewright.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    (trained / "results" / "trained" / "unknown").mkdir()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("[aw]*/**/*")}
    for source in trained, tmp_path / "a.4d.h5", tmp_path / "a.lod.h5":
        assert "newer Scenewright" in cli("render", source, "-o", tmp_path / "out", code=2)
        window.messages.messages.clear()
        open_in(qtbot, window, source)
        assert "newer Scenewright" in window.messages.messages[-1]
    assert "newer Scenewright" in cli("import", trained, trained.with_name("data"), code=2)
    assert {path: path.stat().st_mtime_ns for path in before} == before


@posix_only
def test_a_read_only_project_shows_renders_and_exports_but_takes_no_edit(qtbot, window, cli, trained):  # noqa: F811
    def use(out):
        cli("render", trained, "-o", out / "pictures")
        cli("export", trained, "--colmap", out / "model", "--dataset", out / "set", "--splats", out / "a.ply")
        cli("report", trained, "-o", out / "a.html")
        cli("review", trained)
        window.files.close()
        return open_in(qtbot, window, trained)

    use(trained.with_name("first"))  # which also loads the libraries, while they can be read
    (out := trained.with_name("out")).mkdir()
    out.chmod(0o777)
    with read_only(trained):
        document = use(out)
        assert document.scene and not document.edit("Set", NUMBER.changes({"a": 1}))
        refusals = window.messages.messages[-1], cli("train", trained, code=2), cli("clean", trained, "--level", code=2)
    assert all(f"{trained}: is read-only" in each for each in refusals)
    assert (out / "a.ply").read_bytes() == (trained.with_name("first") / "a.ply").read_bytes()


@posix_only
def test_a_read_only_project_gives_its_finished_survey(tmp_path):
    api.survey(project := stored.survey(tmp_path), tmp_path / "first")
    (out := tmp_path / "out").mkdir()
    out.chmod(0o777)
    with read_only(project):
        api.survey(project, out)
        with pytest.raises(api.InputError, match="is read-only"):
            api.survey(project, out, redo=True)
    first, second = ({file.name: file.read_bytes() for file in each.glob("*.*")} for each in (tmp_path / "first", out))
    assert first and first == second


def test_only_a_file_for_other_viewers_is_said_to_be_tilted(trained, tmp_path):
    def notices(name):
        events = []
        api.export(trained, splats=tmp_path / name, reporter=api.Reporter(events.append))
        return str(events)

    assert "--upright" in notices("a.ply") and "--upright" not in notices("a.4d.h5")


def test_a_window_keeps_up_with_another_user_of_its_project(qtbot, window, cli, trained):  # noqa: F811
    document, other = open_in(qtbot, window, trained), Project.open(trained)
    for number, record in enumerate([document.edit, other.decisions.record] * 2):
        record("Set", NUMBER.changes({f"n{number}": number}))
    document.undo()
    assert numbers(other) == sorted(document.decisions.of(NUMBER).values()) == [0, 1, 2]
    with Project.writing(trained):
        assert document.edit("Set", NUMBER.changes({"n": 5}))
        assert "another job" in cli("train", trained, code=2)
    cli("train", trained, "--steps", 2, "--max-splats", 200)
    document.reload()
    qtbot.waitUntil(lambda: len(document.scene.splats) <= 200)


@pytest.mark.parametrize("act", ["catch_up", "undo"])
def test_a_window_tells_of_a_log_that_was_replaced_while_it_was_open(qtbot, window, counted, act):
    document, log = open_in(qtbot, window, counted.path), counted.decisions.path
    log.write_bytes(log.read_bytes().splitlines(True)[0])
    getattr(document, act)()
    assert "3 of its lines are gone" in window.messages.messages[-1]


def test_a_project_that_is_moved_while_open_refuses_edits_and_leaves_no_ghost(qtbot, window, counted, tmp_path):
    document = open_in(qtbot, window, counted.path)
    counted.path.rename(tmp_path / "moved")
    assert not document.edit("Set", NUMBER.changes({"late": 9}))
    assert "has been moved" in window.messages.messages[-1] and not counted.path.exists()


@pytest.mark.parametrize("moving", [("project",), ("data",), ("project", "data")], ids=" and ".join)
@pytest.mark.parametrize("name", ["import photos", "import video", "import event", "import drive"])
def test_a_project_and_its_media_may_move(starts, tmp_path, name, moving):
    small_jobs.do(name, here := small_jobs.fresh_copy(name, starts, tmp_path / "here"), api.Reporter())
    before, there = Project.open(here / "project"), tmp_path / "thère" / "deeper"
    inputs, lens = before.training_inputs(), stored.Camera.from_fov(8, 8, 50)
    pixels = load_photo(before, before.photos[0].name, lens)
    there.mkdir(parents=True)
    for each in moving:
        (here / each).rename(there / each)
    path = (there if "project" in moving else here) / "project"
    if moving == ("data",):
        assert api.import_inputs(path, [there / "data"]).added == 0
    project = Project.open(path)
    assert [photo.id for photo in project.photos] == [photo.id for photo in before.photos]
    assert project.training_inputs() == inputs
    assert np.array_equal(load_photo(project, project.photos[0].name, lens), pixels)
    if name == "import drive":
        assert (read_drives(project)[0].folder(project) / "drive.json").exists()
    elif name != "import photos":
        assert all(video_of(project, clip) for clip in clips_of(project)) and clips_of(project)
