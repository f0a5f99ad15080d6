"""The motion of paths, and the videos made along them, read back by other means."""

import json
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from scenewright.core.errors import Cancelled, InputError
from scenewright.core.formats.mp4 import write_mp4
from scenewright.core.formats.path_files import read_path
from scenewright.core.formats.splats.moving_file import write_moving_file
from scenewright.core.geometry.poses import look_at
from scenewright.core.geometry.similarity import Similarity, rotation_about
from scenewright.core.presenting.flight import Flight
from scenewright.core.presenting.options import FilmOptions
from scenewright.core.presenting.ready_made import evenly_paced, orbit
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.scene.camera_path import CameraPath, Key
from scenewright.core.scene.sound import Sound
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.film import open_studio, render_path
from tests.test_cli import cli  # noqa: F401
from tests.yard import CAMERA, UP, facing_the_wall, shows, slab, sliding_last, yard

pytest_plugins = ["tests.yard"]

SCENE = SplatScene(yard(), UP)


def random_path(seed, **options):
    random = np.random.default_rng(seed)
    poses = [look_at(*random.normal(0, 5, (2, 3)), UP) for _ in range(6)]
    moments = np.cumsum(random.uniform(0.3, 4, 6))
    keys = [Key.of(View(CAMERA, pose), at_s) for pose, at_s in zip(poses, moments - moments[0], strict=True)]
    return CameraPath(tuple(replace(key, fov_deg=random.uniform(20, 90)) for key in keys), **options)


def state(flight, at_s):
    view = flight.view(at_s % flight.seconds if flight.closed else at_s, 64, 48)
    return np.array([*view.centre, *view.rotation.ravel(), np.log(view.camera.fy)])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("closing_s", [0, 2])
def test_a_flight_meets_its_keys_smoothly_and_level_and_overshoots_none(seed, closing_s):
    path = random_path(seed, closing_s=closing_s)
    flight, tick = Flight(path, SCENE), 1e-5
    for key in path.keys:
        view = flight.view(key.at_s, 64, 48)
        assert view.cam_from_world == pytest.approx(key.cam_from_world, abs=1e-9)
        assert Key.of(view).fov_deg == pytest.approx(key.fov_deg)
        before, after = np.diff([state(flight, key.at_s + step * tick) for step in (-1, 0, 1)], axis=0) / tick
        assert before == pytest.approx(after, abs=0.02)
        at_rest = not closing_s and key in (path.keys[0], path.keys[-1])
        assert (np.linalg.norm(after[:3]) < 0.02) == at_rest
    for first, second in zip(path.keys, path.keys[1:], strict=False):
        states = np.array([state(flight, at_s) for at_s in np.linspace(first.at_s, second.at_s, 20)])
        assert np.abs(states[:, 3:6] @ UP).max() < 1e-9
        assert (np.diff(states[:, -1]) * (first.fov_deg - second.fov_deg) >= 0).all()
        progress = (states[:, :3] - first.position) @ np.subtract(second.position, first.position)
        assert (np.diff(progress) > 0).all()


def test_a_flight_is_the_same_in_any_frame():
    change = Similarity(2.0, rotation_about(np.array([1.0, -0.5, 2.0])), np.array([3.0, 4, 5]))
    here, there = Flight(random_path(1), SCENE), Flight(random_path(1).moved(change), SCENE.moved(change))
    for at_s in np.linspace(0, here.seconds, 9):
        expected = Key.of(here.view(at_s, 64, 48)).moved(change)
        assert there.view(at_s, 64, 48).cam_from_world == pytest.approx(expected.cam_from_world, abs=1e-8)


def test_a_hold_is_still_an_even_pace_is_even_and_straight_down_is_no_trouble():
    keys = [Key.of(facing_the_wall(x), at_s) for at_s, x in enumerate((0, 1, 1, 9))]
    assert Flight(CameraPath(tuple(keys)), SCENE).positions(np.linspace(1, 2, 9))[:, 0] == pytest.approx(1)
    paced = evenly_paced(CameraPath((keys[0], keys[1], keys[3])))
    assert paced.seconds == pytest.approx(3)
    assert 0.3 < paced.keys[1].at_s < 0.6
    down = CameraPath((Key((0, 0, 9), (0, 0, -1), (1, 0, 0)), Key((0, 0, 9), (0, 0, -1), (0, 1, 0), at_s=2)))
    halfway = Flight(down, SCENE).view(1, 64, 48).rotation
    assert [*halfway[2], *-halfway[1]] == pytest.approx([0, 0, -1, 0.5**0.5, 0.5**0.5, 0])


def test_the_orbit_circles_what_the_photos_look_at():
    target, turns = np.array([3.0, 2, 1]), np.linspace(0, 5.5, 9)
    views = [View(CAMERA, look_at(np.array([3 + 4 * np.cos(a), 2 + 4 * np.sin(a), 3]), target, UP)) for a in turns]
    flight = Flight(orbit(replace(SCENE, views=views)), SCENE)
    flown = [flight.view(at_s, 64, 48) for at_s in flight.frame_times(5)]
    centres = np.array([view.centre for view in flown])
    assert np.linalg.norm(centres - (3, 2, 3), axis=1) == pytest.approx(4, abs=0.01)
    assert np.linalg.norm(centres - np.roll(centres, 1, axis=0), axis=1) == pytest.approx(8 * np.pi / 60, rel=0.02)
    assert max(np.abs(view.project(target[None])[0] - (32, 24)).max() for view in flown) < 0.2


@pytest.mark.parametrize("first", [0, 2.5, -1])
def test_the_orbit_keeps_to_the_side_that_was_photographed(first):
    turns = first + np.linspace(0, 2, 9)
    views = [View(CAMERA, look_at(np.array([4 * np.cos(a), 4 * np.sin(a), 1]), np.zeros(3), UP)) for a in turns]
    flight = Flight(orbit(replace(SCENE, views=views)), SCENE)
    x, y, _ = flight.positions(flight.frame_times(5)).T
    swung = (np.arctan2(y, x) - first) % (2 * np.pi)
    assert 0 < swung.min() < 0.3 and 1.7 < swung.max() < 2
    assert np.hypot(x, y) == pytest.approx(4, abs=0.02)


@pytest.mark.parametrize(("late_s", "start_s"), [(0.1, 0.1), (0.6, 0.0)])
def test_an_orbit_skips_the_moment_before_every_camera_films_but_not_most_of_a_clip(late_s, start_s):
    motion = replace(sliding_last(SCENE.splats.table, 1, (0, 1, 0)), times_s=np.array([0.0, 1.0]))
    takes = ("a/0", 0.0), ("a/1", 1.0), ("b/0", late_s), ("b/1", 1.0)
    scene = replace(SCENE, motion=motion, views=[replace(facing_the_wall(0), name=n, time_s=t) for n, t in takes])
    times_s = Flight(orbit(scene), scene).scene_times(np.arange(0, 5, 0.01))
    assert (times_s.min(), times_s.max()) == pytest.approx((start_s, 1), abs=0.011)


def test_a_path_goes_from_json_to_a_project_to_video_frames_and_stills(cli, yard_project, tmp_path):  # noqa: F811
    ahead = {"forward": [1, 0, 0], "up": [0, 0, 1], "fov_deg": 60}
    keys = [{"position": [0, 0, 1.5], **ahead}, {"position": [8, 0, 1.5], "at_s": 1, **ahead}]
    (tmp_path / "walk.json").write_text(json.dumps({"keys": keys}), "utf-16")
    assert cli("path", yard_project, "--import", tmp_path / "walk.json", "--json")["paths"]["walk"] == 1
    for out in "walk.mp4", "frames", "still.png":
        cli("render", yard_project, "-o", tmp_path / out, "--path", "walk", "--size", "128x96", "--fps", 8, "--at", 0.5)
    truth = {frame: cv2.imread(str(yard_project.parent / f"data/images/left/{frame:02}.png")) for frame in (0, 4, 8)}
    assert cv2.PSNR(cv2.imread(str(tmp_path / "still.png")), truth[4]) > 50
    assert cv2.PSNR(cv2.imread(str(tmp_path / "frames/000008.png")), truth[8]) > 50
    with av.open(tmp_path / "walk.mp4") as container:
        codec, frames = container.streams.video[0].codec_context, list(container.decode(video=0))
        assert (codec.name, codec.pix_fmt, container.streams.video[0].average_rate) == ("h264", "yuv420p", 8)
    assert len(frames) == 9
    assert all(shows(frames[frame], truth[frame]) for frame in truth)

    cli("path", yard_project, "walk", "--export", tmp_path / "again.json")
    assert read_path(tmp_path / "again.json") == read_path(tmp_path / "walk.json")
    open_studio(yard_project).set_bookmark("gate", Key.of(facing_the_wall(3)))
    marked = open_studio(yard_project).marked_views(64, 48, per_path=3)
    assert [view.centre[0] for view in marked] == pytest.approx([3, 0, 4, 8])
    assert "orbit, captured, walk, gate" in cli("render", yard_project, "-o", tmp_path / "x.mp4", "--path", "?", code=2)
    assert "even" in cli("render", yard_project, "-o", tmp_path / "x.mp4", "--path", "walk", "--size", "99x64", code=2)
    assert list(cli("path", yard_project, "walk", "--remove", "--json")["paths"]) == ["orbit", "captured"]


def test_colours_are_coded_and_tagged_as_bt709(tmp_path):
    write_mp4(tmp_path / "a:b.mp4", [np.full((32, 32, 3), (255, 0, 0), np.uint8)] * 2, (32, 32), 29.97, None)
    with (tmp_path / "a:b.mp4").open("rb") as stream, av.open(stream) as container:
        codec, frame = container.streams.video[0].codec_context, next(container.decode(video=0))
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
        assert [bytes(plane)[0] for plane in frame.planes] == pytest.approx([63, 102, 240], abs=1)
    contents = (tmp_path / "a:b.mp4").read_bytes()
    assert contents.index(b"moov") < contents.index(b"mdat")


def test_a_cancelled_export_leaves_the_old_video_and_nothing_else(yard_file):
    out, asked = yard_file.with_name("orbit.mp4"), iter(range(1000))
    out.write_bytes(b"old")
    with pytest.raises(Cancelled):
        render_path(
            yard_file, out, "orbit", FilmOptions(64, 48), reporter=Reporter(should_stop=lambda: next(asked) > 5)
        )
    assert out.read_bytes() == b"old"
    assert {file.name for file in out.parent.iterdir()} == {"yard.ply", "orbit.mp4"}


def test_sound_and_picture_keep_to_the_scenes_clock(tmp_path):
    """A white card crosses the picture's centre at 1 s, as a beep starts. The path holds, then plays at half speed."""
    card = slab((5, -2.1, 1.4), (5, -1.9, 1.6), 0.05, [1, 1, 1])
    scene = SplatScene(Splats(card), UP, motion=sliding_last(card, len(card), (0, 4, 0)))
    times_s = np.arange(-0.25, 2, 1 / 44100)
    beep = 0.5 * np.sin(2 * np.pi * 1000 * times_s) * ((times_s > 1) & (times_s < 1.2))
    write_moving_file(tmp_path / "a.4d.h5", scene, Sound(beep.astype(np.float32), 44100, -0.25))
    key = Key.of(facing_the_wall(0))
    keys = tuple(replace(key, at_s=at_s, time_s=time_s) for at_s, time_s in ((0, 0.6), (0.5, 0.6), (2.5, 1.6)))
    render_path(tmp_path / "a.4d.h5", tmp_path / "a.mp4", CameraPath(keys), FilmOptions(128, 96, 20))
    with av.open(tmp_path / "a.mp4") as container:
        frames = list(container.decode(video=0, audio=0))
    pictures = {frame.time: frame.to_ndarray(format="gray") for frame in frames if isinstance(frame, av.VideoFrame)}
    offsets = {
        at_s: abs(np.average(np.arange(128), weights=each.sum(axis=0)) - 63.5) for at_s, each in pictures.items()
    }
    assert min(offsets, key=offsets.get) == pytest.approx(1.3)
    sound = [frame for frame in frames if isinstance(frame, av.AudioFrame)]
    loud_s = sound[0].time + np.flatnonzero(np.hstack([frame.to_ndarray()[0] for frame in sound]) > 0.25) / 44100
    assert loud_s[[0, -1]] == pytest.approx([1.3, 1.7], abs=0.01)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("[]", "from 1 to"),
        ('[{"position": [0, 0], "forward": [1, 0, 0], "up": [0, 0, 1]}]', "keys.0.position"),
        ('[{"position": [0, 0, NaN], "forward": [1, 0, 0], "up": [0, 0, 1]}]', "finite"),
        ('[{"position": [0, 0, 0], "forward": [0, 0, 0], "up": [0, 0, 1]}]', "forward"),
        ('[{"position": [0, 0, 0], "forward": [1, 0, 0], "up": [0, 0, 1], "fov": 30}]', "keys.0.fov"),
        ('[{"position": [0, 0, 0], "forward": [1, 0, 0], "up": [0, 0, 1], "at_s": 1e9}]', "at most"),
        ("[", "JSON"),
    ],
)
def test_bad_path_files_are_named(tmp_path, keys, cause):
    (tmp_path / "bad.json").write_text(f'{{"keys": {keys}}}')
    with pytest.raises(InputError, match=f"bad.json: .*{cause}"):
        read_path(tmp_path / "bad.json")
