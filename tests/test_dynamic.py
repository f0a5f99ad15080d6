"""Tracks and training on the synthetic event, against its ground truth."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from scenewright.core.dynamic.features import sparse_matches
from scenewright.core.dynamic.generations import Methods, sketched
from scenewright.core.dynamic.streams import Stream
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.options import Device, TrainingOptions
from scenewright.core.progress import SILENT, Progress, Reporter
from scenewright.core.project.scene_files import read_checkpoint, write_checkpoint
from scenewright.core.rendering.motion import ABSENT_LOGIT, carried
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.tracks import DROPPED, KEPT
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.tracks import load_tracks
from scenewright.core.stages.train import train
from scenewright.core.synthetic.event import CREW, Event
from scenewright.core.synthetic.event_files import write_posed
from tests.dancing import NO_POINTS, Dance
from tests.flights import tiny_depth_anything

SMALL = [replace(operator, camera=Camera.from_fov(192, 144, 38), frames=6) for operator in CREW]


@pytest.fixture(scope="module")
def dance():
    """One camera runs at another rate, off the others' beat, and stops early."""
    crew = [SMALL[0], SMALL[1], replace(SMALL[2], start_s=-0.013, rate_hz=24, frames=4), SMALL[3]]
    return Dance(Event(5), crew, true_masks=True)


@pytest.fixture(scope="module")
def sketch(dance):
    return dance.sketch()


def test_tracks_follow_the_true_surface(dance, sketch):
    tracks, view = sketch.tracks, dance.streams[1].views[0]
    born = np.flatnonzero((sketch.motion.presence[:, 0] == 1) & (tracks.states[:, 0, 1] == KEPT))
    true = dance.event.follow(view, tracks.pixels[born, 0, 1] * (192, 144), tracks.times_s).swapaxes(0, 1)
    errors = np.linalg.norm(tracks.points[born] - true, axis=2)[:, :3]
    assert np.isfinite(errors).sum() > 200
    assert np.nanmedian(errors) < 0.04  # the depth that one pixel is worth, between cameras 30° apart
    found, moved = (each[:, 2] - each[:, 0] for each in (tracks.points[born], true))
    assert np.nanmedian(np.linalg.norm(found - moved, axis=1)) < 0.5 * np.nanmedian(np.linalg.norm(moved, axis=1))
    assert 0 < (tracks.states == DROPPED).sum() < 0.25 * (tracks.states == KEPT).sum()
    assert not tracks.states[:, -1, 2].any()


def test_a_held_out_camera_sees_the_dancer_after_a_resumed_run(dance, sketch, tmp_path):
    first = dance.trainer(sketch, 160)
    first.run(SILENT, until=0.5)
    write_checkpoint(tmp_path / "half.h5", first.checkpoint())
    second = dance.trainer(sketch, 160, start=read_checkpoint(tmp_path / "half.h5"))
    np.testing.assert_array_equal(second.scene().motion.positions, first.scene().motion.positions)
    second.run(SILENT)
    scene = second.scene()
    frozen = replace(scene, splats=carried(scene.splats, scene.motion, 0.0), motion=None)
    assert not np.array_equal(scene.motion.positions, sketch.motion.positions)
    assert dance.scores(scene, every=2)["moving"] > max(24, dance.scores(frozen, every=2)["moving"] + 2)


def test_each_cameras_colour_is_found_around_the_mean(dance):
    tints = np.array([[1, 1, 1], [0.85, 1, 0.9], [0.9, 0.8, 1]])

    def tinted(stream, tint):
        return replace(stream, load=lambda n: (np.uint8(stream.load(n)[0] * [*tint, 1]), stream.load(n)[1]))

    streams = [replace(tinted(*each), views=each[0].views[:2]) for each in zip(dance.streams, tints, strict=True)]
    gains = sketched(streams, NO_POINTS, 0.0, Methods(), SILENT).guides.gains
    np.testing.assert_allclose(gains, tints / np.exp(np.log(tints).mean(axis=0)), atol=0.02)


def test_one_camera_stands_its_movers_on_the_ground(dance):
    view = dance.streams[1].views[0]
    alone = sketched([replace(dance.streams[1], views=dance.streams[1].views[:3])], NO_POINTS, 0.0, Methods(), SILENT)
    assert np.isnan(alone.tracks.points).all()
    splats = carried(alone.splats, alone.motion, 0.0)
    shown = alone.motion.moving[splats.logit_opacities[alone.motion.moving] > ABSENT_LOGIT]
    columns, rows = view.project(splats.positions[shown])[0].astype(int).T
    assert dance.event.render(view).moving[rows, columns].mean() > 0.85


def test_clips_in_which_nothing_moves_are_refused(dance):
    own = dance.streams[0]
    still = Stream("tripod", own.views[:2], lambda n: (own.load(n)[0], np.zeros((9, 16), bool)))
    with pytest.raises(InputError, match="tripod: nothing moves"):
        sketched([still], NO_POINTS, 0.0, Methods(), SILENT)


def test_a_project_keeps_its_tracks_and_never_reads_the_held_out_camera(tmp_path):
    write_posed(tmp_path / "event", Event(5), [replace(operator, restlessness=0) for operator in SMALL])
    shutil.rmtree(tmp_path / "event" / "masks")
    project, options = (
        tmp_path / "project",
        TrainingOptions(steps=20, dynamic=True, holdout=("cam3/*",), device=Device.CPU),
    )
    import_inputs(project, [tmp_path / "event"])
    assert load_tracks(project) is None
    for photo in (tmp_path / "event" / "images" / "cam3").iterdir():
        photo.write_bytes(b"unreadable")
    tasks = []
    reporter = Reporter(lambda event: tasks.append(event.task) if isinstance(event, Progress) else None)
    for steps in (20, 21):
        train(project, replace(options, steps=steps), reporter=reporter)
        assert ("Tracking" in tasks) == (steps == 20)
        tasks.clear()
    assert load_tracks(project).cameras == ("cam0", "cam1", "cam2")
    scene = load_scene(project)
    np.testing.assert_allclose(
        scene.motion.times_s, [view.time_s for view in scene.views if view.name in scene.held_out]
    )
    with pytest.raises(InputError, match="cannot load the tracker"):
        train(project, replace(options, tracker_model=str(tmp_path)))


def test_spans_of_a_clip_join_into_one_scene_and_are_not_redone(tmp_path):
    crew = [replace(operator, frames=10, restlessness=0) for operator in SMALL]
    write_posed(tmp_path / "event", event := Event(5), crew[:-1])
    shutil.rmtree(tmp_path / "event" / "masks")
    import_inputs(project := tmp_path / "project", [tmp_path / "event"])
    options, tasks = TrainingOptions(steps=120, dynamic=True, chunks=2, device=Device.CPU), []

    def listen(event):
        tasks.append(event.task if isinstance(event, Progress) else "")

    with pytest.raises(Cancelled):
        train(project, options, reporter=Reporter(listen, lambda: "Training: span 2 of 2" in tasks))
    tasks.clear()
    assert "2 spans" in train(project, options, reporter=Reporter(listen)).parts
    assert not any("span 1 of 2" in task for task in tasks)
    scene, dance = load_scene(project), Dance(event, crew)
    frozen = replace(scene, splats=carried(scene.splats, scene.motion, 0.0), motion=None)
    assert dance.scores(scene, every=3)["moving"] > dance.scores(frozen, every=3)["moving"] + 3


def test_one_camera_trains_with_relief_from_a_depth_model(tmp_path):
    pytest.importorskip("transformers")
    write_posed(tmp_path / "event", Event(5), [replace(SMALL[1], restlessness=0)])
    import_inputs(project := tmp_path / "project", [tmp_path / "event"])
    reliefs = []
    for model in (None, str(tiny_depth_anything(tmp_path / "model"))):
        train(project, TrainingOptions(steps=2, dynamic=True, depth_model=model, device=Device.CPU))
        scene = load_scene(project)
        reliefs.append(np.log(scene.views[0].project(scene.motion.anchors)[1]).std())
    assert reliefs[0] < 1e-3 < reliefs[1]


def test_another_matchers_pairs_must_lie_on_movers_and_on_their_epipolar_lines(dance):
    frames = [stream.frame(0) for stream in dance.streams[:2]]
    true = np.vstack([dance.event.points(0.0)[::50], [[1.2, 0.5, 0]]])
    pairs = np.hstack([frame.view.project(true)[0] for frame in frames])
    points, _ = sparse_matches(frames, 1.0, lambda *_: np.vstack([pairs, pairs + np.array([0, 0, 0, 6])]))
    assert 0.9 * len(true) < len(points) < len(true)
    assert np.linalg.norm(points[:, None] - true[:-1], axis=2).min(axis=1).max() < 1e-6
