import json
import shutil
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from scenewright.app.cli import main
from scenewright.core import api
from scenewright.core.errors import InputError
from scenewright.core.masking.blur import blurred
from scenewright.core.masking.private import private_parts, private_things
from scenewright.core.options import TrainingOptions
from scenewright.core.project.project import Project
from scenewright.core.stages import privacy
from scenewright.core.stages.export import export
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.privacy import blur, blur_summary, draw_region, stop_blurring, toggle_region
from scenewright.core.stages.train import train
from tests.benchmarks.privacy import HEADS, detail_left
from tests.clip import FRAMES, clip_project, frame, loaded, mover_box, pattern


class RedFaces:
    """Finds what is red, except in the photos numbered in `blinks`."""

    labels: ClassVar = {0: "face"}
    blinks, seen = (), 0

    def __init__(self, source):
        pass

    def detect(self, image, min_score):
        RedFaces.seen += 1
        red = np.argwhere(image[..., 0] > 120)[:, ::-1] / image.shape[1::-1]
        return [] if self.seen - 1 in self.blinks else [("face", 0.9, np.r_[red.min(axis=0), red.max(axis=0)])]


@pytest.fixture
def red_faces(monkeypatch):
    monkeypatch.setattr(privacy, "Detector", RedFaces)
    monkeypatch.setattr(RedFaces, "seen", 0)


def face_left(project, index):
    left, top, right, bottom = mover_box(index)
    return detail_left(*(each[top:bottom, left:right] for each in (frame(index), loaded(project, index))))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 150), st.integers(0, 90), st.integers(40, 200), st.integers(12, 200))
def test_blurring_removes_detail_inside_and_touches_nothing_outside(left, top, width, height):
    image = np.random.default_rng(0).integers(0, 256, (128, 256, 4), np.uint8)
    right, bottom = min(left + width, 256), min(top + height, 128)
    result, box = (
        blurred(image, [(left / 256, top / 128, right / 256, bottom / 128)]),
        np.s_[top:bottom, left:right, :3],
    )
    assert detail_left(image[box], result[box]) < 0.02
    result[box] = image[box]
    assert np.array_equal(result, image)


@pytest.mark.parametrize(
    ("person", "face"),
    [
        ((0.4, 0.1, 0.55, 0.9), (0.45, 0.11, 0.5, 0.22)),  # standing
        ((0.4, 0.1, 0.55, 0.9), (0.45, 0.2, 0.5, 0.3)),  # with arms up
        ((0.3, 0.5, 0.55, 0.9), (0.3, 0.55, 0.37, 0.7)),  # crouching
        ((0.3, 0.2, 0.5, 0.8), (0.48, 0.28, 0.535, 0.38)),  # leaning out of the box that a detector gave
        ((0.1, 0.6, 0.8, 0.8), (0.7, 0.65, 0.8, 0.8)),  # lying
        ((0.25, 0.1, 0.75, 1.0), (0.41, 0.25, 0.59, 0.62)),  # at a webcam
        ((0.15, 0.05, 0.85, 1.0), (0.3, 0.3, 0.7, 0.95)),  # in close-up
        ((0.5, 0.75, 0.62, 1.0), (0.51, 0.8, 0.61, 1.0)),  # peeping in
    ],
)
def test_a_face_is_covered_in_any_posture(person, face):
    things = private_things([("person", 0.9, np.array(person)), ("kite", 0.9, np.array([0, 0, 1, 1]))])
    image = np.random.default_rng(0).integers(0, 256, (300, 450, 3), np.uint8)
    result = blurred(image, [region.box for region in private_parts(things, 1.5)])
    left, top, right, bottom = (np.array(face) * (450, 300, 450, 300)).astype(int)
    assert (result != image).any(axis=2)[top:bottom, left:right].all()
    assert np.array_equal(result[:, :20], image[:, :20])


def test_frames_that_the_detector_misses_are_blurred_from_their_neighbours(tmp_path, red_faces, monkeypatch):
    monkeypatch.setattr(RedFaces, "blinks", (0, 3, 4, 5, 6, 7))
    blur(project := clip_project(tmp_path))
    assert max(face_left(project, index) for index in range(FRAMES)) < 0.1
    assert (loaded(project, 1) != frame(1)).any(axis=2).mean() < 0.1


def test_later_and_changed_photos_are_refused_until_searched(tmp_path, red_faces):
    blur(project := clip_project(tmp_path, frames=3))
    clip_project(tmp_path, frames=4)
    with pytest.raises(InputError, match=r"f3\.png: not yet searched"):
        loaded(project, 3)
    assert blur(project).waiting == 0
    assert RedFaces.seen == 4
    assert face_left(project, 3) < 0.1
    Image.fromarray(frame(8)).save(tmp_path / "photos/f0.png")
    with pytest.raises(InputError, match="has changed since"):
        loaded(project, 0)
    shutil.rmtree(project / "results")
    with pytest.raises(InputError, match="not yet searched"):
        loaded(project, 1)


def test_a_detector_that_cannot_be_had_lets_nothing_out(tmp_path):
    project = clip_project(tmp_path, frames=1)
    with pytest.raises(InputError, match="detector"):
        blur(project, [str(tmp_path / "photos")])
    with pytest.raises(InputError, match="not yet searched"):
        loaded(project, 0)
    stop_blurring(project)
    assert np.array_equal(loaded(project, 0), frame(0))


def test_a_cleared_region_is_sharp_until_that_is_undone(tmp_path, red_faces):
    blur(project := clip_project(tmp_path, frames=2))
    before = Project.open(project).training_inputs()
    assert privacy.mark_reviewed(project, ["f1.png"]).reviewed == 1
    assert Project.open(project).training_inputs() == before
    toggle_region(project, "f0.png", 1)
    assert face_left(project, 0) == 1
    assert Project.open(project).training_inputs() != before
    Project.open(project).decisions.undo()
    assert face_left(project, 0) < 0.1


def test_a_drawn_region_is_tracked_with_no_detector(tmp_path):
    draw_region(project := clip_project(tmp_path), ["f4.png"], np.add(mover_box(4), (-3, -3, 3, 3)), track=True)
    assert max(face_left(project, index) for index in range(FRAMES)) < 0.1
    assert (loaded(project, 8) != frame(8)).any(axis=2).mean() < 0.07


def test_splats_from_before_blurring_are_not_exported(tmp_path, small_campus):
    import_inputs(project := tmp_path / "project", [small_campus])
    train(project, TrainingOptions(steps=2))
    draw_region(project, [], (100, 60, 220, 140))
    out = tmp_path / "leak"
    exits = [
        lambda: export(project, splats=out / "scene.ply"),
        lambda: api.render(project, out),
        lambda: api.render_path(project, out / "orbit.mp4", "orbit"),
        lambda: api.evaluate(project, out / "scores.html"),
        lambda: api.simulator(project),
        lambda: api.repair(project),
    ]
    for leave in exits:
        with pytest.raises(InputError, match="splats are out of date"):
            leave()
    assert not list(out.rglob("*.*"))
    train(project, TrainingOptions(steps=2))
    export(project, splats=tmp_path / "scene.ply", dataset=tmp_path / "out")
    before, after = (np.asarray(Image.open(at / "images/01.jpg"), float) for at in (small_campus, tmp_path / "out"))
    assert detail_left(before[60:140, 100:220], after[60:140, 100:220]) < 0.1
    assert detail_left(before[:50], after[:50]) > 0.8


def test_detr_finds_heads_with_its_real_weights(tmp_path, shared):
    pytest.importorskip("transformers")
    (tmp_path / "photos").mkdir()
    shutil.copy(shared / "data/basketball/images/cam12/000013.jpg", tmp_path / "photos/a.jpg")
    Image.fromarray(pattern(0, 64, 64) // 16).save(tmp_path / "photos/blank.png")
    import_inputs(project := tmp_path / "project", [tmp_path / "photos"])
    before = loaded(project, 0)
    blur(project)
    after = loaded(project, 0)
    for left, top, right, bottom in HEADS["cam12/000013"]:
        assert detail_left(before[top:bottom, left:right], after[top:bottom, left:right]) < 0.1
    assert (before != after).any(axis=2).mean() < 0.15
    assert blur_summary(project, ["blank.png"]).regions == {"blank.png": []}


def test_the_command_line(tmp_path, red_faces, capsys):
    def code(*words):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(["blur", str(project), *words])
        return stop.value.code or 0

    project = clip_project(tmp_path, frames=2)
    assert code() == code("f1.png", "--draw", "200", "10", "260", "50") == code("f1.png", "--list", "--json") == 0
    found, drawn = json.loads(capsys.readouterr().out)["regions"]["f1.png"]
    assert (found["what"], drawn["box"]) == ("face", [200, 10, 260, 50])
    assert code("f1.png") == code("--draw", "9", "9", "5", "5") == code("f1.png", "--toggle", "3") == 2
