"""Clips of one event: their clock, what moves in them, and a pose for every frame."""

import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from scenewright.core.dynamic.clips import find_clips
from scenewright.core.dynamic.offsets import Signal, correlate, place
from scenewright.core.errors import InputError
from scenewright.core.formats.images import write_image
from scenewright.core.formats.mp4 import write_mp4
from scenewright.core.geometry.similarity import angles_between_deg, fit_similarity
from scenewright.core.progress import Notice, Reporter
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.clips import clips_of, sound_of, timed
from scenewright.core.stages.event import import_event, prepare_event
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_model
from scenewright.core.stages.movers import corners_of, movers_of
from scenewright.core.stages.report import report
from scenewright.core.stages.review import Curation
from scenewright.core.stages.sync import SURE, Source, sync
from scenewright.core.synthetic.event import CREW, Event, Operator
from scenewright.core.synthetic.event_files import write_posed, write_video

SMALL, TINY = Camera.from_fov(352, 198, 42), Camera.from_fov(256, 144, 42)
SILENT_CREW = [
    replace(CREW[0], camera=SMALL, frames=30, angle_deg=-112),
    replace(CREW[1], camera=SMALL, frames=24, rate_hz=25, start_s=0.113),
    replace(CREW[2], camera=Camera.from_fov(320, 240, 48), frames=33, start_s=-0.15, angle_deg=-68),
]


@pytest.fixture(scope="module")
def event():
    return Event()


@pytest.fixture(scope="module")
def filmed(event, tmp_path_factory):
    """Silent videos, imported as if of a still scene, and then made ready for training."""
    folder = tmp_path_factory.mktemp("filmed")
    kept = import_inputs(folder / "project", [write_video(folder, event, each, False) for each in SILENT_CREW]).photos
    assert kept < 20
    prepare_event(folder / "project")
    return Project.open(folder / "project")


def notices_of(job, *arguments):
    events = []
    job(*arguments, Reporter(events.append))
    return " ".join(each.text for each in events if isinstance(each, Notice))


def tripod(name, angle_deg, frames=8):
    return Operator(name, angle_deg, TINY, frames, rate_hz=10, restlessness=0)


def blank_video(path, event, start_s, seconds=2):
    heard = event.sound(start_s + np.arange(44100 * seconds) / 44100)
    heard = 0.5 * heard + np.random.default_rng(round(abs(start_s) * 1000)).normal(0, 0.02, len(heard))
    write_mp4(path, [np.full((64, 64, 3), 128, np.uint8)] * 10 * seconds, (64, 64), 10, heard.astype(np.float32))
    return path


def test_the_event_tells_the_truth_about_what_moves(event):
    first, later = (event.views(replace(each, camera=TINY))[at] for each, at in ((CREW[1], 0), (CREW[3], 4)))
    seen, seen_later = event.render(first), event.render(later)
    pixels = np.argwhere(seen.moving)[:, ::-1] + 0.5
    now, then = event.follow(first, pixels, [first.time_s, later.time_s])
    assert np.abs(now - first.unproject(pixels, seen.depth[seen.moving])).max() < 0.01
    assert np.median(np.linalg.norm(then - now, axis=1)) > 0.03
    columns, rows = later.project(then)[0].astype(int).T
    assert np.median(np.abs(seen_later.image[rows, columns].astype(int) - seen.image[seen.moving])) < 8


def test_every_frame_is_placed_and_timed_from_silent_videos(event, filmed):
    true = {view.name: view for operator in SILENT_CREW for view in event.views(operator)}
    views = timed(filmed, load_model(filmed, 0).views)
    assert [view.name for view in views] == list(true)
    found, wanted = (np.array([view.centre for view in each]) for each in (views, true.values()))
    assert np.linalg.norm(fit_similarity(found, wanted).apply(found) - wanted, axis=1).max() < 0.04
    turns = [np.array([view.rotation @ each[0].rotation.T for view in each]) for each in (views, list(true.values()))]
    assert angles_between_deg(*turns).max() < 1
    assert max(abs(view.time_s - true[view.name].time_s) for view in views) < 0.5 / 30
    assert not sync(filmed.path).problems


def test_the_graph_and_the_report_are_about_the_keyframes(filmed):
    curation = Curation(filmed)
    assert curation.checked and curation.figures().connected
    assert set(curation.pairs.ravel()) == set(np.flatnonzero(~curation.followed))
    assert curation.followed.mean() > 0.5
    assert next(check for check in report(filmed.path).checks if check.key == "support").value > 0


def test_what_moves_is_found_before_a_moving_camera(event, filmed):
    clip = clips_of(filmed)[1]
    true = np.array([event.render(view).moving for view in event.views(SILENT_CREW[1])[::6]])
    found = np.array([movers_of(filmed, clip).mask(at) for at in range(0, len(clip.frames), 6)])
    assert not corners_of(filmed, clip).camera_is_fixed
    assert found[true].mean() > 0.95
    assert found[~true].mean() < 0.05


def test_a_nudge_is_a_decision_that_makes_only_training_stale(filmed, tmp_path):
    project = shutil.copytree(filmed.path, tmp_path / "project")
    before, found_s = Project.open(project), sync(project).clips[1].offset_s
    inputs = before.calibration_inputs(), before.training_inputs()
    nudged = sync(project, nudges={"cam1": -1.5}, redo=True).clips[1]
    assert nudged.offset_s == pytest.approx(found_s - 1.5 / 25, abs=1e-5)
    assert nudged.source is Source.PERSON
    after = Project.open(project)
    assert after.calibration_inputs() == inputs[0]
    assert after.training_inputs() != inputs[1]
    assert sync(project, offsets_s={"cam1": None}).clips[1].offset_s == found_s
    assert "cam2 shares no time" in sync(project, offsets_s={"cam2": 60}).problems[0]
    sync(project, offsets_s={"cam1": 30})
    with pytest.raises(InputError, match="cam0, cam1 and cam2 share no time"):
        prepare_event(project)
    for wrong, words in (
        ({"nudges": {"cam9": 1}}, "no such clip"),
        ({"offsets_s": {"cam0": float("nan")}}, "within a day"),
        ({"rates_hz": {"cam0": 25}}, "is a video"),
    ):
        with pytest.raises(InputError, match=words):
            sync(project, **wrong)


def test_sound_gives_offsets_and_names_a_clip_of_another_time(event, tmp_path):
    starts_s = {"a": 0, "b": 0.6173, "c": -0.4049, "d": 40}
    import_event(tmp_path / "p", [blank_video(tmp_path / f"{name}.mp4", event, at) for name, at in starts_s.items()])
    summary = sync(tmp_path / "p")
    assert [clip.offset_s for clip in summary.clips[:3]] == pytest.approx([0, 0.6173, -0.4049], abs=0.003)
    assert [clip.source for clip in summary.clips] == [Source.REFERENCE, Source.SOUND, Source.SOUND, Source.NONE]
    assert len(summary.problems) == 1
    assert summary.problems[0].startswith("d may share no time")
    project = Project.open(tmp_path / "p")
    sound = sound_of(project, clips_of(project)[1])
    assert sound.start_s == pytest.approx(0.6173, abs=0.003)
    assert np.corrcoef(sound.samples, event.sound(0.6173 + np.arange(len(sound.samples)) / 44100))[0, 1] > 0.9


def test_posed_frames_are_simultaneous_and_useless_cameras_are_named(event, tmp_path):
    write_posed(tmp_path / "data", event, [tripod("left", -91), tripod("right", -90), tripod("side", -50)])
    import_inputs(tmp_path / "p", [tmp_path / "data"])
    held_out = Project.open(shutil.copytree(tmp_path / "p", tmp_path / "q"))
    (tmp_path / "data/images/left").rename(tmp_path / "unread")
    prepare_event(held_out.path, held_out=["left/*"])
    (tmp_path / "unread").rename(tmp_path / "data/images/left")
    assert (
        notices_of(prepare_event, tmp_path / "p") == "left and right are too close together to triangulate what moves."
    )
    project = Project.open(tmp_path / "p")
    assert not project.solved.receipt()
    assert {view.time_s for view in timed(project, load_model(project, 0).views) if "000003" in view.name} == {0.1}
    sync(project.path, rates_hz={"side": 10})
    assert clips_of(Project.open(project.path))[2].times_s[3] == pytest.approx(0.3)


def test_unposed_tripods_side_by_side_are_refused_and_one_alone_is_not(event, tmp_path):
    for operator in tripod("left", -90.2), tripod("right", -90):
        for view in event.views(operator):
            write_image(tmp_path / view.name, event.render(view).image)
    import_event(tmp_path / "p", [tmp_path / "left"])
    told = notices_of(prepare_event, tmp_path / "p")
    assert "left stays in one spot" in told
    assert "cannot tell how far away" in told
    assert len(load_model(Project.open(tmp_path / "p"), 0).views) == 8
    import_event(tmp_path / "p", [tmp_path / "right"])
    with pytest.raises(InputError, match="left and right are too close together"):
        calibrate(tmp_path / "p")


def test_clips_are_found_by_their_frames_names():
    names = [f"a/{n}.png" for n in (8, 10, 12)] + [f"take_cam{c}_{n:04}.JPG" for c in (1, 2) for n in (10, 14)]
    photos = [Photo(name, name, 0, name, name, 64, 64) for name in [*sorted(names), "notes.jpg", "b/1.png"]]
    clips = find_clips(photos, [Path("shoot")])
    assert {clip.name: (30 * clip.times_s).round(6).tolist() for clip in clips} == {
        "a": [0, 1, 2],
        "take_cam1": [1, 3],
        "take_cam2": [1, 3],
    }


@pytest.mark.parametrize("seed", range(5))
def test_lags_are_found_between_samples_through_a_chain_of_overlaps(seed):
    rng = np.random.default_rng(seed)
    rates, phases, starts_s = (
        rng.uniform(1, 5, (6, 30, 1)),
        rng.uniform(0, 7, (6, 30, 1)),
        np.cumsum(rng.uniform(3, 4, 3)),
    )
    times_s = [start_s + np.arange(180) / 30 for start_s in starts_s]
    signals = [Signal(np.sin(2 * np.pi * rates * each + phases).sum(axis=1)[None], 30, 0) for each in times_s]
    found = place({(a, b): correlate(signals[a], signals[b]) for a, b in ((0, 1), (0, 2), (1, 2))}, {0: starts_s[0]})
    assert [found[1].offset_s, found[2].offset_s] == pytest.approx(starts_s[1:], abs=0.2 / 30)


@pytest.mark.parametrize("seed", range(5))
def test_cameras_that_agree_among_themselves_are_not_sure_of_the_others(seed):
    rng = np.random.default_rng(seed)
    subjects = gaussian_filter1d(rng.normal(size=(2, 1, 6, 100)), 1)
    signals = [Signal(subjects[clip // 3][..., 4 * clip :][..., :70], 30, 0) for clip in range(5)]
    found = place({(a, b): correlate(signals[a], signals[b]) for a, b in combinations(range(5), 2)}, {0: 0.0})
    assert [30 * found[clip].offset_s for clip in (1, 2)] == pytest.approx([4, 8], abs=0.2)
    assert [found[clip].confidence >= SURE for clip in range(1, 5)] == [True, True, False, False]
