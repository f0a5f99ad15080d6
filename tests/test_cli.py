"""The command line, as DESIGN fixes it: results, exit codes and one-line errors."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pycolmap
import pytest
from PIL import Image

from scenewright.app.cli import COMMANDS, main
from scenewright.core.project.project import Project, Status

PROGRAM = Path(sys.executable).with_name("scenewright")


@pytest.fixture
def cli(capsys):
    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == code, err
        if code == 2:
            assert not out
            assert sum(line.startswith("scenewright: ") for line in err.splitlines()) == 1
            return err.splitlines()[-1]
        return json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def photos(small_campus, tmp_path):
    return shutil.copytree(small_campus / "images", tmp_path / "фото")


def test_photos_to_splats_to_other_tools(cli, photos, tmp_path):
    project = tmp_path / "projet é"
    (photos / "cut.jpg").write_bytes((photos / "01.jpg").read_bytes()[:5000])
    built = cli("build", project, photos, "--seconds", 3, "--json")
    assert built["calibration"]["registered"] == 12
    assert ["cut.jpg" in problem and "truncated" in problem for problem in built["imported"]["skipped"]] == [True]
    assert cli("build", project, photos, "--seconds", 3, "--json")["training"] == built["training"]

    cli("export", project, "--colmap", tmp_path / "model", "--splats", tmp_path / "scene.ply")
    assert pycolmap.Reconstruction(tmp_path / "model").num_reg_images() == 12
    cli("render", project, "-o", tmp_path / "own", "--depth")
    cli("render", tmp_path / "scene.ply", "-o", tmp_path / "exported", "--cameras", tmp_path / "model")
    own, exported = (np.array(Image.open(tmp_path / folder / "05.jpg.png"), int) for folder in ("own", "exported"))
    assert np.abs(own - exported).max() <= 1
    assert np.abs(own - np.array(Image.open(photos / "05.jpg"))).mean() < 15
    assert np.load(tmp_path / "own/05.jpg.depth.npy").shape == own.shape[:2]


def test_an_edit_makes_only_what_follows_it_stale_and_a_move_nothing(cli, photos, tmp_path):
    last = (photos / "12.jpg").rename(tmp_path / "12.jpg")
    cli("build", tmp_path / "project", photos, "--seconds", 0.5)
    project = (tmp_path / "project").rename(tmp_path / "moved")
    cli("import", project, photos := photos.rename(tmp_path / "elsewhere"))
    assert Project.open(project).training_status() is Status.CURRENT

    features = set(project.glob("results/features/*"))
    last.rename(photos / "12.jpg")
    cli("import", project, photos)
    assert Project.open(project).calibration_status() is Project.open(project).training_status() is Status.STALE
    assert "calibrate" in cli("train", project, code=2)
    assert cli("calibrate", project, "--json")["registered"] == 12
    (new,) = set(project.glob("results/features/*")) - features
    assert new.stat().st_size < max(path.stat().st_size for path in features) / 5
    assert Project.open(project).training_status() is Status.STALE


def test_bad_input_is_named_and_the_project_stays_usable(cli, photos, tmp_path):
    project, folder = tmp_path / "project", tmp_path / "few"
    folder.mkdir()
    assert "few: holds no photos" in cli("import", project, folder, code=2)
    assert "absent: no such" in cli("import", project, tmp_path / "absent", code=2)
    assert "not a Scenewright project" in cli("calibrate", project, code=2)
    assert "is not empty" in cli("import", photos, photos, code=2)
    shutil.copy(photos / "01.jpg", folder)
    assert "at least two" in cli("build", project, folder, code=2)
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 320, 3), np.uint8)).save(folder / "noise.png")
    assert "overlap" in cli("build", project, folder, code=2)
    assert "no splats" in cli("render", project, "-o", tmp_path / "out", code=2)
    assert "seconds must be" in cli("train", project, "--seconds", "nan", code=2)
    assert "--secnods" in cli("train", project, "--secnods", code=2)

    cli("import", project, photos)
    assert list(cli("calibrate", project, "--json")["unregistered"]) == ["noise.png"]


def test_a_full_disk_at_any_write_is_named_and_loses_nothing(cli, photos, tmp_path, monkeypatch):
    for name in sorted(photos.iterdir())[5:]:
        name.unlink()
    build, sync, failures = ("build", tmp_path / "project", photos, "--seconds", 0.2), os.fsync, 0
    while True:
        writes = iter(range(failures + 1, 0, -1))

        def filling_up(descriptor, writes=writes):
            if next(writes, 1) == 1:
                raise OSError(errno.ENOSPC, "No space left on device")
            sync(descriptor)

        monkeypatch.setattr(os, "fsync", filling_up)
        shutil.rmtree(tmp_path / "project", ignore_errors=True)
        try:
            message = cli(*build, code=2)
        except AssertionError:
            break
        failures += 2
        assert str(tmp_path / "project") in message
        assert "No space left" in message
        assert not list(tmp_path.rglob("*.partial"))
        monkeypatch.undo()
        assert cli(*build, "--json")["calibration"]["registered"] == 5
    assert failures >= 14
    assert Project.open(tmp_path / "project").training_status() is Status.CURRENT


def test_a_second_job_is_refused_and_a_killed_one_resumes(cli, small_campus, tmp_path):
    project = tmp_path / "project"
    cli("import", project, small_campus)
    train = [PROGRAM, "train", project, "--steps", "600"]
    for stop, code in (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL):
        with subprocess.Popen(train, stderr=subprocess.PIPE, text=True) as running:
            next(line for line in running.stderr if line.startswith("Training"))
            running.send_signal(signal.SIGSTOP)
            assert "another job" in cli("calibrate", project, code=2)
            running.send_signal(stop)
            running.send_signal(signal.SIGCONT)
            assert running.wait() == code
        assert Project.open(project).training_status() is Status.MISSING
    assert "Resuming from step" in subprocess.run(train, capture_output=True, text=True, check=True).stderr


def test_a_newer_or_damaged_project_is_refused(cli, small_campus, tmp_path):
    project = tmp_path / "project"
    cli("import", project, small_campus)
    next(project.rglob("calibration.h5")).write_bytes(b"nonsense")
    assert "calibration.h5: damaged" in cli("train", project, code=2)
    (project / "scenewright.json").write_text('{"format": 99}')
    assert "newer Scenewright" in cli("train", project, code=2)
    for manifest in project.rglob("scenewright.json"):
        manifest.write_text('{"format": 1, "pho')
    assert "scenewright.json: damaged" in cli("train", project, code=2)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(cli, command):
    assert f"scenewright {command}" in cli(command, "--help")
    assert f"scenewright {command}" in (Path(__file__).parents[1] / "docs/commands.md").read_text()


def test_the_demo_runs_headless_and_reopens_without_recomputing(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert str(tmp_path / "pictures") in cli("demo", tmp_path, "--no-dance", "--seconds", 2)
    results = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.h5")}
    pictures = cli("demo", tmp_path, "--no-dance", "--seconds", 2, "--json")["files"]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.h5")} == results
    assert min(np.array(Image.open(picture)).std() for picture in pictures) > 20


def test_real_photos_are_placed_as_surveyed_and_upright(cli, shared, tmp_path):
    cli("build", tmp_path / "project", shared / "data/fountain/images", "--seconds", 1)
    cli("export", tmp_path / "project", "--colmap", tmp_path / "model")
    scorer = [sys.executable, shared / "tools/score_poses.py", tmp_path / "model", shared / "data/fountain/reference"]
    score = json.loads(subprocess.check_output(scorer))
    assert score["registered"] == 11
    assert score["auc3"] > 0.91  # stock COLMAP's
