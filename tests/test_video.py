"""Videos: which frames are picked, and that they come out upright, in colour and at their true times."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from scenewright.app.cli import main
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.formats.images import read_image
from scenewright.core.progress import Notice, Reporter
from scenewright.core.project.project import Project
from scenewright.core.stages.capture import Capture, cut_again
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.sequences import Labels
from tests.filming import film, pan, texture


def imported(folder, *inputs, **options):
    events = []
    import_inputs(folder / "project", inputs, reporter=Reporter(events.append), **options)
    return Project.open(folder / "project"), [event.text for event in events if isinstance(event, Notice)]


def numbers(project):
    return [int(photo.name[-10:-4]) for photo in project.photos]


def pixels_of(project, photo):
    return read_image(project.path_of(photo), photo.orientation).astype(float)


def command(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, words), "--json"])
    output = capsys.readouterr()
    return output.err if stop.value.code else json.loads(output.out)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return film(tmp_path_factory.mktemp("walk") / "walk.mp4", pan(4 * np.arange(90)), g="15")


def test_picks_follow_the_movement_and_not_the_clock(tmp_path):
    offsets = np.cumsum([3] * 60 + [0] * 90 + [9] * 20)
    picked = np.array(numbers(imported(tmp_path, film(tmp_path / "a.mp4", pan(offsets)))[0]))
    steps = np.diff(offsets[picked])
    assert 0.6 * 0.08 < steps.mean() / 320 < 1.3 * 0.08 and steps.max() / 320 < 2 * 0.08
    assert ((picked > 62) & (picked < 148)).sum() <= 2
    assert abs((picked < 60).sum() - (picked >= 150).sum()) <= 3


def test_a_shaking_hand_and_a_bare_wall_are_no_movement(tmp_path):
    rng = np.random.default_rng(0)
    wall = [rng.integers(148, 152, (180, 320, 3), np.uint8) for _ in range(60)]
    for name, pictures in ("shake", pan(rng.integers(0, 4, 60))), ("wall", wall):
        assert len(imported(tmp_path / name, film(tmp_path / f"{name}.mp4", pictures))[0].photos) <= 2


def test_blurred_and_black_frames_are_dropped_and_say_so(tmp_path):
    sharp = pan(3 * np.arange(90))
    pictures = [each if at % 3 == 1 else cv2.blur(each, (9, 3)) for at, each in enumerate(sharp)]
    pictures[:6] = [0 * sharp[0]] * 6
    project, notices = imported(tmp_path, film(tmp_path / "a.mp4", pictures))
    assert len(project.photos) >= 8 and {number % 3 for number in numbers(project)} == {1}
    capture = Capture(Labels(project))
    fates = [frame.fate for frame in capture.frames(capture.labels.sequences[0])]
    assert fates[:6] == ["too dark"] * 6 and len(fates) == 90 and "6 too dark" in notices[0]
    assert all((fate == "blurred") == (at % 3 != 1) for at, fate in enumerate(fates) if 6 <= at < 80)


def test_variable_frame_rate_keeps_true_times(tmp_path):
    times = [0, 0.04, 0.05, 0.5, 0.52, 2.0]
    tags = {"creation_time": "2024-06-21T14:30:00Z"}
    project, _ = imported(tmp_path, film(tmp_path / "a.mov", pan(range(6)), times, tags=tags), change=0)
    assert [photo.time_s for photo in project.photos] == pytest.approx(times, abs=1e-3)
    assert project.photos[4].taken == "2024:06:21 14:30:00.520"


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_is_applied_as_ffmpeg_defines_it(tmp_path, degrees):
    picture = cv2.blur(texture(160, 96), (5, 5))
    project, _ = imported(tmp_path, film(tmp_path / "a.mov", [picture], rotation=degrees))
    assert np.abs(pixels_of(project, project.photos[0]) - np.rot90(picture, degrees // 90)).mean() < 5


@pytest.mark.parametrize("transfer", ["bt709", "smpte2084", "arib-std-b67"])
def test_ten_bit_and_hdr_hevc_give_back_the_colours_that_went_in(tmp_path, transfer):
    srgb = np.array([[120, 120, 120], [170, 90, 70], [70, 130, 80], [80, 100, 170]])
    signal, red, blue = srgb / 255, 0.2126, 0.0722
    if transfer != "bt709":
        wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
        nits, red, blue = 203 * ((signal + 0.055) / 1.055) ** 2.4 @ np.transpose(wide), 0.2627, 0.0593
        if transfer == "smpte2084":
            power = (nits / 1e4) ** 0.1593
            signal = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438
        else:
            light = nits / 1000 * ((nits / 1000) @ [red, 1 - red - blue, blue])[:, None] ** (-0.2 / 1.2)
            upper = 0.17883 * np.log(np.maximum(12 * light - 0.28467, 1e-9)) + 0.55991
            signal = np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
    luma = signal @ [red, 1 - red - blue, blue]
    codes = (
        64 + 876 * luma,
        512 + 448 * (signal[:, 2] - luma) / (1 - blue),
        512 + 448 * (signal[:, 0] - luma) / (1 - red),
    )
    frame = av.VideoFrame(256, 64, "yuv420p10le")
    for plane, values in zip(frame.planes, codes, strict=True):
        rows = np.frombuffer(plane, np.uint16).reshape(plane.height, -1)
        rows[:, : plane.width] = values.round().repeat(plane.width // 4)
    space = {"colorspace": "bt709"} if transfer == "bt709" else {"colorspace": "bt2020nc", "color_primaries": "bt2020"}
    video = film(tmp_path / "a.mp4", [frame] * 4, None, "libx265", "yuv420p10le", color_trc=transfer, **space)
    project, _ = imported(tmp_path, video)
    assert np.abs(pixels_of(project, project.photos[0])[32, 32::64] - srgb).max() <= 5


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_cut_off_video_gives_the_frames_it_has_and_says_so(tmp_path, suffix):
    video = film(tmp_path / f"a{suffix}", pan(4 * np.arange(60)), g="10")
    assert not any("cut off" in text for text in imported(tmp_path / "whole", video)[1])
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    project, notices = imported(tmp_path, video, change=0)
    assert 20 <= len(project.photos) <= 31 and "cut off after" in notices[0]


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_recording_that_lost_its_index_is_rescued_with_a_whole_one(tmp_path, codec):
    pictures = [cv2.blur(each, (5, 5)) for each in pan(4 * np.arange(40))]
    video = film(tmp_path / "cut.mov", pictures, codec=codec, sound=True, g="10")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut\.mov: is cut off .* same camera"):
        imported(tmp_path, video)
    film(tmp_path / "whole.mov", pictures[-10:], codec=codec, g="10")
    project, notices = imported(tmp_path, video, change=0)
    assert len(project.photos) >= 12 and "rescued" in notices[0]
    assert all(
        np.abs(pixels_of(project, photo) - pictures[at]).mean() < 5 for at, photo in enumerate(project.photos[:10])
    )


def test_an_export_that_lost_its_index_is_rescued_alone(tmp_path):
    pictures = [cv2.blur(each, (5, 5)) for each in pan(4 * np.arange(20), (360, 640))]
    video = film(tmp_path / "cut.mov", pictures, preset="medium", crf="20")
    video.write_bytes(video.read_bytes()[:-1500])
    project, _ = imported(tmp_path, video, change=0)
    assert all(np.abs(pixels_of(project, project.photos[at]) - pictures[at]).mean() < 5 for at in range(8))


def test_damaged_videos_give_frames_or_one_line(tmp_path):
    rng, pictures = np.random.default_rng(1), pan(range(8), (96, 64))
    indexed, unindexed = (film(tmp_path / name, pictures).read_bytes() for name in ("a.mp4", "a.mov"))
    for attempt in range(45):
        data = np.frombuffer(indexed if attempt % 3 else unindexed[:-2000], np.uint8).copy()
        data[rng.integers(0, 1000 if attempt % 2 else len(data), 6)] = rng.integers(0, 256, 6)
        (tmp_path / "b.mp4").write_bytes(data.tobytes())
        with suppress(InputError):
            project, _ = imported(tmp_path / str(attempt), tmp_path / "b.mp4")
            assert pixels_of(project, project.photos[0]).shape[2] == 3


def test_what_is_no_video_is_refused_and_in_a_folder_skipped(tmp_path, walk):
    (folder := tmp_path / "card").mkdir()
    shutil.copy(walk, folder)
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile walk.mp4\n")
    (folder / "empty.mov").touch()
    with pytest.raises(InputError, match=r"list\.mp4: not a video"):
        imported(tmp_path, folder / "list.mp4")
    project, notices = imported(tmp_path, folder)
    assert project.photos and sum(text.startswith("Skipped") for text in notices) == 2


def test_telemetry_beside_a_video_places_its_frames(tmp_path, walk):
    cue = "{0}\n00:00:0{0},000 --> 00:00:0{1},000\n2022-08-07 13:40:4{0},000\n[latitude: 41.00{0}] [longitude: 2.5] "
    cue += "[rel_alt: 3 abs_alt: 10{0}.0] [gb_pitch: -60.0]\n\n"
    project, _ = imported(tmp_path, shutil.copy(walk, tmp_path))
    (tmp_path / "walk.SRT").write_text("".join(cue.format(second, second + 1) for second in range(4)))
    placed, _ = imported(tmp_path, tmp_path / "walk.SRT")
    assert [photo.id for photo in placed.photos] == [photo.id for photo in project.photos]
    for photo in placed.photos:
        assert photo.gps == pytest.approx((41 + photo.time_s / 1000, 2.5, 100 + photo.time_s))
        assert photo.taken.startswith(f"2022:08:07 13:40:4{int(photo.time_s)}")
    assert Labels(placed).sequences[0].proposed_role == "aerial"


def test_telemetry_inside_a_video_is_read(tmp_path, walk):
    (tmp_path / "cues.txt").write_text("1\n00:00:00,000 --> 00:00:03,000\nGPS (8.2, 47.5, 18), H 45m\n")
    with (
        av.open(str(walk)) as video,
        av.open(str(tmp_path / "cues.txt"), format="srt") as cues,
        av.open(str(tmp_path / "both.mkv"), "w") as both,
    ):
        copies = {source: both.add_stream_from_template(source.streams[0]) for source in (cues, video)}
        for packet, source in [(packet, each) for each in copies for packet in each.demux() if packet.size]:
            packet.stream = copies[source]
            both.mux(packet)
    assert {photo.gps for photo in imported(tmp_path, tmp_path / "both.mkv")[0].photos} == {(47.5, 8.2, 45)}


def test_commands_label_exclude_and_pick_again_keeping_decisions(tmp_path, walk, capsys):
    project = tmp_path / "project"
    assert command(capsys, "import", project, walk, "--change", 0, "--end", 1)["photos"] == 31
    words = "--time", "2024/06/21 14:30", "--appearance", "Winter  Night", "--exclude", "walk/000007.jpg"
    (sequence,) = command(capsys, "capture", project, "walk", *words)["sequences"]
    assert (sequence["captured"], sequence["appearance"]) == ("2024-06-21 14:30:00", "winter night")
    assert "year first" in command(capsys, "capture", project, "--time", "01/02/2024")
    listing = command(capsys, "capture", project, "--change", 0.2, "--start", 0.1, "--keep", 0.233, "--frames")
    frames, (sequence,) = listing["frames"]["walk"], listing["sequences"]
    assert len(frames) == 31 and frames[0]["fate"] == "before the start" and frames[7]["fate"] == "excluded"
    assert (sequence["captured"], sequence["appearance"]) == ("2024-06-21 14:30:00", "winter night")
    assert Project.open(project).excluded_names() == {"walk/000007.jpg"}
    assert len(list(project.rglob("*.jpg"))) == sequence["photos"] < 6


def test_a_moved_project_needs_no_video_and_a_moved_video_is_relinked(tmp_path, walk):
    before, _ = imported(tmp_path, shutil.copy(walk, tmp_path))
    (tmp_path / "walk.mp4").rename(tmp_path / "renamed.mp4")
    (moved := tmp_path / "elsewhere").mkdir()
    project = Project.open((tmp_path / "project").rename(moved / "project"))
    assert all(project.path_of(photo).is_file() for photo in project.photos)
    with pytest.raises(InputError, match=r"walk\.mp4: is missing"):
        cut_again(project.path, change=0.2)
    assert imported(moved, tmp_path / "renamed.mp4")[0].photos == before.photos
    assert cut_again(project.path, change=0.2).photos < len(before.photos)


def test_two_videos_of_one_name_stay_apart(tmp_path, walk):
    (other := tmp_path / "day2").mkdir()
    project, _ = imported(tmp_path, walk, film(other / "walk.mp4", pan(range(3))))
    assert {sequence.name for sequence in Labels(project).sequences} == {"walk", "day2/walk"}


def test_a_stopped_cut_leaves_the_project_as_it_was(tmp_path, walk):
    project, asked = imported(tmp_path, walk)[0], iter(range(1000))
    with pytest.raises(Cancelled):
        cut_again(project.path, change=0, reporter=Reporter(should_stop=lambda: next(asked) > 30))
    assert Project.open(project.path).photos == project.photos
    assert all(project.path_of(photo).is_file() for photo in project.photos)


def test_heic_alpha_and_deep_tiff(tmp_path):
    from pillow_heif import from_pillow

    picture, folder = cv2.blur(texture(96, 64), (7, 7)), tmp_path / "photos"
    folder.mkdir()
    from_pillow(Image.fromarray(picture)).save(folder / "a.HEIC", quality=95)
    Image.fromarray(np.dstack([picture, np.full((64, 96), 77, np.uint8)])).save(folder / "b.png")
    cv2.imwrite(str(folder / "c.tif"), picture[..., ::-1].astype(np.uint16) * 257)
    (folder / "cut.heic").write_bytes((folder / "a.HEIC").read_bytes()[:-500])
    project, notices = imported(tmp_path, folder)
    read = [pixels_of(project, photo) for photo in project.photos]
    assert len(read) == 3 and all(np.abs(each[..., :3] - picture).mean() < 3 for each in read)
    assert (read[1][..., 3] == 77).all() and "cut.heic" in notices[0]


def test_plain_photos_load_no_heavy_library(tmp_path):
    Image.fromarray(texture(96, 64)).save(tmp_path / "a.jpg")
    code = "import sys, scenewright.core.stages.importing as stage; stage.import_inputs(sys.argv[1], sys.argv[2:])\n"
    code += "assert not {'av', 'cv2', 'numba', 'scipy', 'pillow_heif'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code, tmp_path / "project", tmp_path / "a.jpg"], check=True)


def test_real_camera_files(tmp_path, shared):
    project, notices = imported(tmp_path, shared / "data/camera-files")
    assert not [text for text in notices if "Skipped" in text or "cut off" in text]
    first = {photo.name.partition("/")[0]: photo for photo in reversed(project.photos)}
    upright = [pixels_of(project, first[f"Landscape_{code}.jpg"]) for code in (1, 6, 8)]
    assert all(np.abs(each - upright[0]).mean() < 5 for each in upright)
    assert all(first[name].height > first[name].width for name in ("arrow.heic", "iphone_rotated", "fox"))
    skyline = pixels_of(project, first["dolbyVision-hdr"])
    assert skyline.shape == (1280, 720, 3) and 190 < skyline[:600].mean() < 250 and skyline[900:].mean() < 170
    starts = {name: gps[0].tolist() for name, gps in Capture(Labels(project)).media.tracks().items()}
    assert starts == {
        "air2s.srt": [41.424724, 2.234156, 117],
        "mavic_mini.SRT": [48.0771, -121.7458, 200.7],
        "p4_rtk.SRT": [-34.237922, -58.851745, 85.8],
        "p4p_sample.SRT": [47.4692, 8.209, 45.6],
    }


def test_options_typed_at_their_defaults_and_deleted_frames(tmp_path, walk):
    project = tmp_path / "project"
    import_inputs(project, [walk], max_gap_s=0.0, fov_deg=120.0)
    before = Project.open(project).photos

    def report():
        labels = Labels(Project.open(project))
        return Capture(labels).report(labels.sequences[0])

    assert report().dropped and not report().problems
    shutil.rmtree(project / "results/media")
    assert "import its video" in report().problems[0]
    with pytest.raises(InputError, match="were deleted"):
        cut_again(project, change=0.1)
    import_inputs(project, [walk])
    assert Project.open(project).photos == before and report().dropped
    with pytest.raises(InputError, match="frame to keep"):
        cut_again(project, keep_s=(float("nan"),))
