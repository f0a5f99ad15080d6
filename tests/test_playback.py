"""The clock, the timeline, sound and the viewport's seams, by mouse and keyboard."""

from dataclasses import replace

import miniaudio
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QImage

from scenewright.core import api
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import read_sound, read_splats
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.sound import Sound
from scenewright.core.stages.clips import timed
from scenewright.core.stages.soundtrack import soundtrack
from scenewright.core.stages.splat_output import write_scene
from scenewright.core.synthetic.event import CREW, Event
from scenewright.core.synthetic.event_files import write_posed, write_video
from scenewright.widgets.panels.export.dialog import ExportDialog
from scenewright.widgets.state.filming import Footage
from scenewright.widgets.state.playback import Playback
from scenewright.widgets.state.speaker import Needle
from tests.panels import wait_until
from tests.reference import psnr
from tests.sliding import Sliding, publish

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key
CLOCK = Sound(np.arange(32_000, dtype=np.float32) / 32_000, 16_000, -0.5)
"""Each sample tells its own time."""


def time_of(samples):
    return 2 * samples - 0.5


def opened(window, path):
    window.files.open_paths([path])
    wait_until(lambda: window.session.playback.time_s is not None)
    window.viewport.setFocus()
    return window.session.playback


def at_rest(window):
    frames = []
    window.viewport.frame_shown.connect(frames.append)
    window.viewport.redraw()
    wait_until(lambda: frames and not frames[-1].moving and frames[-1].view.time_s == window.session.playback.time_s)
    return frames[-1]


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


@pytest.fixture
def small_file(tmp_path):
    return write_scene(tmp_path / "a.4d.h5", Sliding(count=200).scene)[0]


@pytest.fixture(scope="module")
def crew():
    return Event(), [replace(each, camera=each.camera.scaled(0.2), frames=9) for each in CREW[:2]]


def test_the_clock_loops_or_stops_at_the_end_and_keeps_its_place_for_a_new_preview(qapp):
    playback = Playback()
    playback.offer(np.array([-1.0, 0, 1]), ())
    playback.set_speed(2)
    playback.advance(1.25)
    assert playback.time_s == pytest.approx(-0.5)
    playback.seek(0)
    playback.offer(np.array([-2.0, 0, 2]), ())
    assert playback.time_s == 0
    playback.set_loops(False)
    playback.set_playing(True)
    playback.advance(5)
    assert (playback.time_s, playback.playing) == (2, False)


def test_a_4d_file_plays_and_its_controls_pick_the_picture(qtbot, window, tmp_path):
    sliding, timeline, bar = Sliding(count=200), window.player.timeline, window.player.scene_bar
    assert timeline.isHidden() and bar.isHidden()
    playback = opened(window, write_scene(tmp_path / "a.4d.h5", sliding.scene)[0])
    wait_until(lambda: playback.time_s > 0)
    qtbot.keyClick(window.viewport, Key.Key_Space)
    assert not playback.playing and timeline.isVisible()
    qtbot.mouseClick(timeline.slider, LEFT, pos=timeline.slider.rect().center())
    assert playback.time_s == pytest.approx(0.4, abs=0.005) and not playback.playing
    qtbot.keyClick(window.viewport, Key.Key_Right)
    qtbot.mouseClick(timeline.forward, LEFT)
    qtbot.mouseClick(bar.stops, LEFT, pos=QPoint(bar.stops.width() - 3, 3))
    assert (playback.time_s, playback.look, bar.stops.names[2]) == (14 / 30, 2, "winter")
    window.viewport.setFixedSize(320, 200)
    window.session.camera.go_to(sliding.view, framed=True)
    sliding.view = at_rest(window).view
    assert psnr(pixels_of(window.viewport.surface.picture()), sliding.picture(14 / 30, 2), 255) > 38
    window.commands["Sky"][1].trigger()
    at_rest(window)
    sliding.scene = replace(sliding.scene, sky=None)
    assert psnr(pixels_of(window.viewport.surface.picture()), sliding.picture(14 / 30, 2), 255) > 38


def test_a_folder_of_frames_plays_and_exports_the_frame_on_show(qtbot, window, tmp_path):
    sliding, document = Sliding(count=200, looks=False, sky=False), window.session.document
    write_scene(tmp_path / "frames" / "%d.ply", sliding.scene)
    playback = opened(window, tmp_path / "frames")
    playback.set_playing(False)
    playback.seek(11 / 30)
    true = sliding.splats(11 / 30).positions
    wait_until(lambda: len(true) == len(document.splats) and np.allclose(document.splats.positions, true, atol=1e-5))
    dialog = ExportDialog(window.session, window)
    with qtbot.waitSignal(window.session.jobs.finished, timeout=120_000):
        qtbot.mouseClick(dialog.confirm, LEFT)
    np.testing.assert_allclose(read_splats(tmp_path / "frames-converted.ply").splats.positions, true, atol=1e-5)


def test_a_project_shows_each_camera_once_and_its_video_in_step(qtbot, window, tmp_path, crew):
    write_posed(tmp_path / "event", *crew)
    api.import_inputs(tmp_path / "project", [tmp_path / "event"])
    project, sources = Project.open(tmp_path / "project"), window.player.sources
    model = api.load_calibration(project).models[0]
    scene = replace(Sliding(200, 1).scene, views=timed(project, model.views), up=model.up)
    publish(project, scene)
    playback = opened(window, project.path)
    playback.step(6)
    wait_until(lambda: len(sources.pictures) == 2 and sources.views["cam1"].name == "cam1/000006.jpg")
    event, operators = crew
    true = event.render(event.views(operators[1])[6]).image
    assert psnr(pixels_of(sources.pictures["cam1"]), true, 255) > 27
    window.viewport.navigator.centre = np.array([0, 0, 99.0])
    window.viewport.moved()
    window.viewport._solid = None
    assert sum(len(marks.lines) for marks in at_rest(window).marks) == 2 * 10
    window.player.timeline.layers["scaffold"].toggle()
    nodes = np.concatenate([marks.points for marks in at_rest(window).marks])
    np.testing.assert_allclose(nodes, scene.motion.positions[:, 6], atol=1e-6)
    qtbot.mouseClick(sources, LEFT, pos=sources.tiles()["cam1"].center().toPoint())
    assert window.session.selection.photo == "cam1/000006.jpg"
    playback.step(1)
    assert window.session.selection.photo is None

    api.export(project.path, splats=tmp_path / "a.4d.h5", upright=True)
    exported = read_splats(tmp_path / "a.4d.h5")
    assert exported.motion and exported.looks and exported.sky and not read_sound(tmp_path / "a.4d.h5")


def test_the_soundtrack_is_the_first_camera_that_has_one_unless_one_is_named(window, tmp_path, crew):
    event, (first, second) = crew
    videos = [write_video(tmp_path, event, first, with_sound=False), write_video(tmp_path, event, second)]
    api.import_event(tmp_path / "project", videos)
    project = Project.open(tmp_path / "project")
    sound = soundtrack(project)
    true = event.sound(second.start_s + sound.start_s + np.arange(len(sound.samples)) / sound.rate_hz)
    assert np.corrcoef(sound.samples, true)[0, 1] > 0.8
    assert soundtrack(project, "None") is None
    for camera, cause in (first.name, "no sound"), ("cam9", "choose from"):
        with pytest.raises(InputError, match=cause):
            soundtrack(project, camera)

    session, notices = window.session, []
    session.noticed.connect(notices.append)
    session.filming.footage = Footage(videos=[first.name, second.name])
    session.document.open(project.path)
    wait_until(lambda: session.speaker.camera == second.name)
    window.player.timeline.sound.menu().actions()[0].trigger()
    wait_until(lambda: notices)
    assert "no sound" in notices[0] and session.speaker.camera == second.name


def test_sound_runs_on_through_jitter_follows_a_jump_and_is_silent_outside_its_span():
    needle = Needle()
    heard = [needle.read(CLOCK, 0.2 + 0.02 * part + jitter, 2.0, 480) for part, jitter in enumerate([0, 0.03, -0.02])]
    np.testing.assert_allclose(time_of(np.concatenate(heard)), 0.2 + np.arange(1440) / 24_000, atol=1e-5)
    assert time_of(needle.read(CLOCK, 1.0, 1.0, 480)[0]) == pytest.approx(1.0)
    assert not needle.read(CLOCK, -3, 1.0, 480).any() and not needle.read(CLOCK, 3, 1.0, 480).any()


def test_the_device_is_fed_the_sound_of_the_present_time_until_muted(qtbot, window, tmp_path, monkeypatch):
    class Silent(miniaudio.PlaybackDevice):
        def __init__(self, *arguments, backends, **keywords):
            super().__init__(*arguments, **keywords, backends=[miniaudio.Backend.NULL])

    heard, read, speaker = [], Needle.read, window.session.speaker
    monkeypatch.setattr(miniaudio, "PlaybackDevice", Silent)
    monkeypatch.setattr(Needle, "read", lambda *arguments: heard.append(read(*arguments)) or heard[-1])
    window.session.playback.set_speed(0.01)
    playback = opened(window, write_scene(tmp_path / "a.4d.h5", Sliding(count=50).scene, sound=CLOCK)[0])
    wait_until(lambda: heard)
    playback.seek(0.5)
    wait_until(lambda: abs(time_of(heard[-1][0]) - playback.time_s) < 0.01)
    assert window.player.timeline.sound.isVisible()
    qtbot.keyClick(window.viewport, Key.Key_M)
    wait_until(lambda: speaker._device is None)


def test_playing_prints_nothing_and_export_holds_the_moment(window, tmp_path, capfd):
    playback = opened(window, write_scene(tmp_path / "a.4d.h5", Sliding(count=50).scene, sound=CLOCK)[0])
    wait_until(lambda: window.session.speaker._running and not window.session.speaker._switch.busy)
    assert "ALSA" not in capfd.readouterr().err
    window.commands["Export…"][1].trigger()
    wait_until(lambda: window.findChild(ExportDialog))
    assert not playback.playing
    window.findChild(ExportDialog).reject()


def test_a_panel_drives_the_camera_until_the_user_steers(qtbot, window, small_file):
    opened(window, small_file).set_playing(False)
    camera, wanted = window.session.camera, replace(Sliding().view, camera=Camera.from_fov(64, 48, 20), time_s=0.3)
    camera.go_to(replace(wanted, look=1.5))
    np.testing.assert_allclose(camera.view.cam_from_world, wanted.cam_from_world, atol=1e-9)
    assert camera.view.camera.fy / camera.view.camera.height == pytest.approx(wanted.camera.fy / 48)
    assert (camera.view.time_s, camera.view.look) == (0.3, 1.5)
    with qtbot.waitSignals([camera.steered, camera.moved]):
        qtbot.mousePress(window.viewport, LEFT, pos=QPoint(50, 50))
        qtbot.mouseMove(window.viewport, QPoint(90, 50))
    qtbot.mouseRelease(window.viewport, LEFT)


def test_a_tool_gets_the_left_button_and_paints_over_the_tint(qtbot, window, small_file):
    class Brush:
        def point(self, pointer):
            stroke.append((pointer.phase, *pointer.pixel))

        def paint(self, painter):
            painter.fillRect(80, 90, 20, 20, QColor("#00ff00"))

    opened(window, small_file).set_playing(False)
    stroke, viewport, tint = [], window.viewport, QImage(2, 2, QImage.Format.Format_RGB32)
    tint.fill(QColor("#ff0000"))
    window.session.overlays.set_tool(Brush())
    window.session.overlays.set_tint(tint)
    before = viewport.view().cam_from_world
    qtbot.mousePress(viewport, LEFT, pos=QPoint(50, 100))
    qtbot.mouseMove(viewport, QPoint(90, 100))
    qtbot.mouseRelease(viewport, LEFT, pos=QPoint(90, 100))
    assert [each for each in stroke if each[0] != "hover"] == [
        ("press", 50, 100),
        ("drag", 90, 100),
        ("release", 90, 100),
    ]
    np.testing.assert_array_equal(viewport.view().cam_from_world, before)
    assert pixels_of(viewport.grab().toImage())[100, [50, 90]].tolist() == [[255, 0, 0], [0, 255, 0]]
