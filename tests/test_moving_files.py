"""The 4D file, sequences, and moving scenes in plain formats."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData

from scenewright.core.errors import InputError
from scenewright.core.formats.splats.files import read_sound, read_splats, write_splats
from scenewright.core.formats.splats.sequences import SplatSequence
from scenewright.core.formats.splats.suffixes import frame_files, is_splat_source
from scenewright.core.geometry.similarity import Similarity, rotation_about
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.framing import overview
from scenewright.core.scene.model import moved_views
from scenewright.core.scene.sound import Sound
from scenewright.core.stages.convert import convert
from scenewright.core.stages.render import render
from scenewright.core.stages.splat_output import write_scene
from tests.reference import psnr
from tests.sliding import Sliding

TONE = Sound((0.5 * np.sin(np.arange(8000) / 9)).astype(np.float32), 16_000, -0.1)


@pytest.fixture(scope="module")
def sliding():
    return Sliding(count=300)


@pytest.fixture
def moving_file(sliding, tmp_path):
    views = [replace(sliding.view, name="cam/1.jpg", time_s=0.4, look=1.0)]
    return write_scene(tmp_path / "a.4d.h5", replace(sliding.scene, views=views), sound=TONE)[0]


def test_render_draws_a_4d_file_at_each_of_its_cameras_times(sliding, moving_file, tmp_path):
    render(moving_file, tmp_path / "out")
    assert psnr(np.array(Image.open(tmp_path / "out/cam/1.jpg.png")), sliding.picture(0.4, 1.0), 255) > 40


def test_a_converted_4d_file_keeps_motion_looks_sky_and_sound(sliding, moving_file, tmp_path):
    convert(moving_file, tmp_path / "b.4d.h5", scale=3, rotate_deg=(0, 0, 90), translate=(1, 2, 3))
    moved = Similarity(3, rotation_about(np.array([0, 0, np.pi / 2])), np.array([1.0, 2, 3]))
    view = replace(moved_views([sliding.view], moved)[0], time_s=0.61, look=1.7)
    scene, sound = read_splats(tmp_path / "b.4d.h5"), read_sound(tmp_path / "b.4d.h5")
    assert psnr(Renderer(scene).render(view).rgb, sliding.picture(0.61, 1.7), 255) > 38
    assert (scene.looks.names, sound.rate_hz, sound.start_s) == (sliding.scene.looks.names, 16_000, -0.1)
    np.testing.assert_allclose(sound.samples, TONE.samples, atol=2e-5)


@pytest.mark.parametrize("name", ["b.ply", "b.lod.h5"])
def test_a_file_without_motion_gets_one_time_and_look_and_the_sky(sliding, moving_file, tmp_path, name):
    convert(moving_file, tmp_path / name, time_s=0.35, look=2)
    scene = read_splats(tmp_path / name)
    assert not scene.motion and not scene.looks
    assert psnr(Renderer(scene).render(sliding.view).rgb, sliding.picture(0.35, 2), 255) > 37


@pytest.mark.parametrize("name", ["b.ply", "b.compressed.ply", "b.spz"])
def test_a_file_with_a_dome_is_first_seen_from_its_camera(sliding, moving_file, tmp_path, name):
    convert(moving_file, tmp_path / name)
    scene, photo = read_splats(tmp_path / name), sliding.view
    view = overview(scene.splats.positions, scene.up, photo.camera)
    distance = np.linalg.norm(np.median(sliding.scene.splats.positions, axis=0) - photo.centre)
    assert np.linalg.norm(view.centre - photo.centre) < 0.01 * distance
    seen, photographed = (each.contains(*each.project(sliding.scene.splats.positions)) for each in (view, photo))
    assert seen.sum() > 0.9 * photographed.sum()


def test_a_cut_file_and_a_file_in_place_of_a_folder_are_named_as_such(moving_file, tmp_path):
    with pytest.raises(NotADirectoryError):
        convert(moving_file, moving_file / "b.ply")
    moving_file.write_bytes(moving_file.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut off"):
        read_splats(moving_file)


def test_a_tree_keeps_every_look_unless_one_is_picked(sliding, moving_file, tmp_path):
    convert(moving_file, tmp_path / "b.lod.h5", time_s=0.35)
    convert(tmp_path / "b.lod.h5", tmp_path / "c.lod.h5")
    picture = Renderer(read_splats(tmp_path / "c.lod.h5")).render(replace(sliding.view, look=1.3))
    assert psnr(picture.rgb, sliding.picture(0.35, 1.3), 255) > 37


def test_a_sequence_has_each_frames_splats_in_order_of_number(tmp_path):
    sliding = Sliding(count=300, looks=False, sky=False)
    write_scene(tmp_path / "frames" / "take 1_%d.ply", sliding.scene)
    convert(tmp_path / "frames", tmp_path / "again" / "%03d.splat")
    sequence, times_s = SplatSequence(tmp_path / "again"), sliding.scene.motion.times_s
    np.testing.assert_array_equal(sequence.times_s, times_s)
    for frame in 2, 10, 23:
        true = sliding.splats(times_s[frame]).positions
        vertices = PlyData.read(tmp_path / "frames" / f"take 1_{frame}.ply")["vertex"]
        np.testing.assert_allclose(np.column_stack([vertices[axis] for axis in "xyz"]), true, atol=1e-5)
        np.testing.assert_allclose(np.sort(sequence.frame(frame).splats.positions, 0), np.sort(true, 0), atol=1e-5)
    with pytest.raises(InputError, match="another sequence"):
        write_scene(tmp_path / "frames" / "%04d.ply", sliding.scene)
    with pytest.raises(InputError, match="folder being read"):
        convert(tmp_path / "frames", tmp_path / "frames" / "take 1_%d.ply")
    with pytest.raises(InputError, match="is a sequence"):
        convert(tmp_path / "frames", tmp_path / "a.4d.h5")
    (tmp_path / "again" / "times.json").write_text(json.dumps({"times_s": [0, 1]}))
    with pytest.raises(InputError, match="25 rising times"):
        SplatSequence(tmp_path / "again")


def test_photos_with_a_few_clouds_among_them_are_no_sequence(tmp_path):
    for name in "F10.PLY", "f9.ply", "f100.ply", "._f9.ply", "notes.txt":
        (tmp_path / name).touch()
    assert [path.name for path in frame_files(tmp_path)] == ["f9.ply", "F10.PLY", "f100.ply"]
    for name in "1.jpg", "2.jpg":
        (tmp_path / name).touch()
    assert not is_splat_source(tmp_path)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [("b.ply", {"time_s": 9}), ("b.ply", {"look": 3}), ("b.ply", {"time_s": np.nan}), ("b.4d.h5", {"time_s": 0.1})],
)
def test_a_time_or_look_that_the_scene_lacks_is_refused(moving_file, tmp_path, name, keywords):
    with pytest.raises(InputError, match=name):
        convert(moving_file, tmp_path / name, **keywords)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("motion/bindings", lambda values: values + 1),
        ("motion/moving", lambda values: values + 5),
        ("motion/first_frames", lambda values: values + 1),
        ("motion/weights", lambda values: values[:-1]),
        ("motion/positions", lambda values: values * np.nan),
        ("motion/times_s", lambda values: values[::-1]),
        ("looks/features", lambda values: values[:-1]),
        ("splats", lambda values: values[:-1]),
        ("sky/panorama", lambda values: values[:, 1:]),
        ("views/names", lambda values: ["../outside"]),
        ("up", lambda values: h5py.SoftLink("/splats")),
    ],
)
def test_a_4d_file_that_contradicts_itself_is_refused(moving_file, name, change):
    with h5py.File(moving_file, "r+") as file:
        values = file[name][()]
        del file[name]
        file[name] = change(values)
    with pytest.raises(InputError, match=r"a\.4d\.h5: cannot be read"):
        read_splats(moving_file)


def test_cut_foreign_and_swollen_files_are_refused(sliding, moving_file, tmp_path):
    write_splats(tmp_path / "tree.lod.h5", sliding.scene)
    whole = moving_file.read_bytes()
    with h5py.File(moving_file, "r+") as file:
        file.create_dataset("more", (10**10,), "f4", chunks=True)
    for contents in moving_file.read_bytes(), whole[: len(whole) // 2], b"", (tmp_path / "tree.lod.h5").read_bytes():
        moving_file.write_bytes(contents)
        with pytest.raises(InputError, match=r"a\.4d\.h5: cannot be read"):
            read_splats(moving_file)
