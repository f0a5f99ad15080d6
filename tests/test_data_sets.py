import json
import shutil

import numpy as np
import pycolmap
import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import Qt

from scenewright.core.errors import InputError
from scenewright.core.formats.colmap import write_reconstruction
from scenewright.core.formats.colmap_building import reconstruction_of
from scenewright.core.formats.splats.files import read_splats
from scenewright.core.geometry.poses import look_at
from scenewright.core.progress import Notice, Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import write_splat_scene
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.export import export
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import calibration_folder, load_calibration
from scenewright.core.stages.summaries import TrainingSummary
from scenewright.widgets.panels.export.dialog import ExportDialog
from tests.test_splat_files import damaged, sample, written

UP = np.array([0.0, 0.0, 1.0])
POINTS = np.array([[1.2, 0.3, 0.9], [-0.9, 1.0, -0.8], [0.0, -1.2, 0.1]])
COLOURS = 255 * np.eye(3, dtype=np.uint8)
PINHOLE = Camera(200, 150, 180, 182, 101, 73)
BARREL = Camera(200, 150, 180, 182, 101, 73, (-0.25, 0.05, 0.004, -0.003))
FISHEYE = Camera(200, 150, 130, 130, 99, 76, (0.05, 0.01, 0, 0), fisheye=True)


def make_data_set(folder, cameras=(PINHOLE,), suffix=".png"):
    """Five photos of a red, a green and a blue dot, in a z-up world."""
    centres = [np.array([5 * np.cos(turn), 5 * np.sin(turn), 1.0]) for turn in range(5)]
    views = [
        View(cameras[index % len(cameras)], look_at(centre, np.zeros(3), UP), f"cam/{index}{suffix}")
        for index, centre in enumerate(centres)
    ]
    model = reconstruction_of(views, POINTS[:0], COLOURS[:0])
    (folder / "images" / "cam").mkdir(parents=True)
    for image in model.images.values():
        dots = np.array([image.project_point(point) for point in POINTS])
        image.points2D = pycolmap.Point2DList(map(pycolmap.Point2D, dots))
        y, x = np.mgrid[:150, :200, :1][:2] + 0.5
        pixels = 20 + 235 * np.exp(-((x - dots[:, 0]) ** 2 + (y - dots[:, 1]) ** 2) / 8)
        exif = Image.Exif()
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 1.0, 2.0), 3: "E", 4: (11.0, 1.0, 2.0)}
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.BodySerialNumber: "SERIAL-77"}
        Image.fromarray(pixels.astype(np.uint8)).save(folder / "images" / image.name, exif=exif)
    for index, point in enumerate(POINTS):
        track = pycolmap.Track([pycolmap.TrackElement(image_id, index) for image_id in model.images])
        model.add_point3D(point, track, COLOURS[index])
    write_reconstruction(folder / "sparse" / "0", model)
    return folder


def imported(project, source, **options):
    events = []
    import_inputs(project, [source], reporter=Reporter(events.append), **options)
    return load_calibration(project).models[0], [event.text for event in events if isinstance(event, Notice)]


def assert_same_poses(first, second):
    assert [view.name for view in first.views] == [view.name for view in second.views]
    poses = ([view.cam_from_world for view in model.views] for model in (first, second))
    assert np.allclose(*poses, atol=1e-9)


@pytest.fixture
def project(tmp_path):
    imported(tmp_path / "project", make_data_set(tmp_path / "source"))
    return tmp_path / "project"


@pytest.fixture
def nerf(tmp_path, project):
    """A folder with only a transforms.json to go by."""
    export(project, dataset=tmp_path / "nerf")
    shutil.rmtree(tmp_path / "nerf" / "sparse")
    return tmp_path / "nerf"


def edit(folder, change):
    stored = json.loads((folder / "transforms.json").read_text())
    change(stored)
    (folder / "transforms.json").write_text(json.dumps(stored))


@pytest.mark.parametrize("text", [False, True])
def test_poses_survive_colmap_and_what_lies_beside_them_is_copied(tmp_path, project, text):
    (calibration_folder(Project.open(project)) / "0" / "beside.json").write_text("{}")
    export(project, colmap=tmp_path / "out", text=text)
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".txt" if text else ".bin", ".json"}
    back = imported(tmp_path / "again", tmp_path / "out", images=tmp_path / "source" / "images")[0]
    assert_same_poses(back, load_calibration(project).models[0])


def test_poses_and_points_survive_transforms_json(tmp_path, project, nerf):
    back = imported(tmp_path / "again", nerf)[0]
    assert_same_poses(back, load_calibration(project).models[0])
    assert np.allclose(back.points, POINTS, atol=1e-6) and np.array_equal(back.colours, COLOURS)


def dot_centres(path):
    weights = (np.asarray(Image.open(path), float) - 60).clip(0)
    y, x = np.mgrid[: len(weights), : weights.shape[1], :1][:2] + 0.5
    return np.column_stack([(weights * axis).sum(axis=(0, 1)) for axis in (x, y)]) / weights.sum(axis=(0, 1))[:, None]


@pytest.mark.parametrize("cameras", [(BARREL,), (PINHOLE, FISHEYE)])
def test_both_descriptions_of_a_data_set_put_points_where_its_photos_show_them(tmp_path, cameras):
    out = tmp_path / "out"
    imported(tmp_path / "project", make_data_set(tmp_path / "source", cameras))
    export(tmp_path / "project", dataset=out)
    assert not (out / "masks").exists()  # no blank borders
    model = pycolmap.Reconstruction(out / "sparse" / "0")
    for image in model.images.values():
        seen = dot_centres(out / "images" / image.name)
        assert image.camera.model.name == "PINHOLE"
        assert Image.open(out / "images" / image.name).size == (image.camera.width, image.camera.height)
        assert np.abs(seen - [image.project_point(point) for point in POINTS]).max() < 0.15
        assert np.abs(seen - [point.xy for point in image.points2D]).max() < 0.15
    stored = json.loads((out / "transforms.json").read_text())
    points = read_splats(out / stored["ply_file_path"]).splats.positions
    for frame in (stored | frame for frame in stored["frames"]):
        pose = np.array(frame["transform_matrix"])
        x, y, z = ((points - pose[:3, 3]) @ pose[:3, :3]).T
        pixels = np.column_stack([frame["cx"] - frame["fl_x"] * x / z, frame["cy"] + frame["fl_y"] * y / z])
        assert (z < 0).all() and pose[2, 1] > 0.9
        assert np.abs(dot_centres(out / frame["file_path"]) - pixels).max() < 0.15


def test_one_masked_photo_gives_every_photo_a_mask(tmp_path):
    photo = make_data_set(tmp_path / "source") / "images" / "cam" / "2.png"
    pixels = np.array(Image.open(photo).convert("RGBA"))
    pixels[:40, :, 3] = 0
    Image.fromarray(pixels).save(photo)
    imported(tmp_path / "project", tmp_path / "source")
    export(tmp_path / "project", dataset=tmp_path / "out")
    frames = json.loads((tmp_path / "out" / "transforms.json").read_text())["frames"]
    masks = [np.asarray(Image.open(tmp_path / "out" / frame["mask_path"])) for frame in frames]
    assert np.array_equal(masks.pop(2), pixels[..., 3]) and np.array_equal(masks, np.full((4, 150, 200), 255))


@pytest.mark.parametrize("pattern", ["masks/cam/{}.png", "other/mask_{}.png"])
def test_listed_masks_come_in_and_go_out_again(tmp_path, nerf, pattern):
    def add_masks(stored):
        for index, frame in enumerate(stored["frames"]):
            frame["mask_path"] = pattern.format(index)
            (nerf / frame["mask_path"]).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.mgrid[:150, :200][0] >= 10 * (index + 1)).save(nerf / frame["mask_path"])

    edit(nerf, add_masks)
    imported(tmp_path / "again", nerf)
    export(tmp_path / "again", dataset=tmp_path / "out")
    masks = [np.asarray(Image.open(tmp_path / "out" / f"masks/cam/{index}.png.png")) for index in range(5)]
    assert np.allclose([(mask == 0).sum() / 200 for mask in masks], [10, 20, 30, 40, 50], atol=2)


@pytest.mark.parametrize("asked", [False, True])
def test_photos_keep_their_metadata_only_if_asked(tmp_path, asked):
    imported(tmp_path / "project", make_data_set(tmp_path / "source", suffix=".jpg"))
    export(tmp_path / "project", dataset=tmp_path / "out", metadata=asked)
    copy = tmp_path / "out" / "images" / "cam" / "0.jpg"
    assert (b"SERIAL-77" in copy.read_bytes()) == asked
    assert bool(Image.open(copy).getexif().get_ifd(ExifTags.IFD.GPSInfo)) == asked


def test_a_data_set_never_lands_on_the_originals(tmp_path, project):
    with pytest.raises(InputError, match="among the originals"):
        export(project, dataset=tmp_path / "source")


def give_splats(project):
    opened = Project.open(project)
    summary = TrainingSummary("cpu", calibration_folder(opened).name, 5, 3, 1, 0, None, None)
    splats = Splats.spheres(POINTS, np.full(3, 0.1), COLOURS / 255, 0.9)
    with opened.trained.publishing(opened.training_inputs(), opened.training_options(), summary) as folder:
        model = load_calibration(project).models[0]
        write_splat_scene(folder, SplatScene(splats, model.up, model.views))


@pytest.mark.parametrize(
    ("name", "upright", "up"), [("a.ply", None, UP), ("a.ply", True, DEFAULT_UP), ("a.spz", None, DEFAULT_UP)]
)
def test_splats_of_a_tilted_project_reopen_upright_and_match_their_cameras(tmp_path, project, name, upright, up):
    give_splats(project)
    export(project, splats=tmp_path / name, colmap=tmp_path / "out", upright=upright)
    scene = read_splats(tmp_path / name)
    assert np.allclose(scene.up, up, atol=0.01)
    for image in pycolmap.Reconstruction(tmp_path / "out").images.values():
        assert -image.cam_from_world().matrix()[1, :3] @ scene.up > 0.95
        pixels = [image.project_point(point) for point in scene.splats.positions.astype(float)]
        assert np.abs(dot_centres(tmp_path / "source" / "images" / image.name) - pixels).max() < 0.15


def test_a_renamed_folder_is_relinked_and_an_absent_frame_named(tmp_path, nerf):
    (nerf / "images" / "cam" / "3.png").unlink()
    (nerf / "images").rename(nerf / "renamed")
    shutil.copytree(nerf / "renamed", nerf / "masks")
    model, notices = imported(tmp_path / "again", nerf)
    assert len(model.views) == 4 and Project.open(tmp_path / "again").folders == [nerf / "renamed"]
    assert any("3.png" in text and "missing" in text for text in notices)


def test_a_colmap_data_sets_renamed_folder_is_relinked(tmp_path):
    (make_data_set(tmp_path / "source") / "images").rename(tmp_path / "source" / "input")
    assert len(imported(tmp_path / "project", tmp_path / "source")[0].views) == 5


def test_the_original_nerf_layout_opens(tmp_path, nerf):
    frames = json.loads((nerf / "transforms.json").read_text())["frames"]
    frames = [frame | {"file_path": ".\\" + frame["file_path"][:-4].replace("/", "\\")} for frame in frames]
    (nerf / "transforms.json").unlink()
    for split, part in ("train", frames[:3]), ("test", frames[3:]):
        stored = {"camera_angle_x": 2 * np.arctan(100 / 180), "frames": part}
        (nerf / f"transforms_{split}.json").write_text(json.dumps(stored), encoding="utf-8-sig")
    model = imported(tmp_path / "again", nerf)[0]
    assert [view.name for view in model.views] == [f"cam/{index}.png" for index in range(5)]
    assert np.allclose(model.views[4].camera.matrix, [[180, 0, 100], [0, 180, 75], [0, 0, 1]])
    assert np.allclose(model.up, UP, atol=0.01)


def test_a_frames_own_lens_outranks_the_files_and_a_bad_pose_is_skipped(tmp_path, nerf):
    def change(stored):
        stored.update(k1=0.1, p2=0.01)
        stored["frames"][1].update(fl_x=99, camera_model="OPENCV_FISHEYE", k4=0.2)
        stored["frames"][4]["transform_matrix"][0][0] = float("nan")

    edit(nerf, change)
    model, notices = imported(tmp_path / "again", nerf)
    assert model.views[0].camera.distortion[:4] == (0.1, 0, 0, 0.01)
    assert model.views[1].camera == Camera(200, 150, 99, 182, 101, 73, (0.1, 0, 0, 0.2), fisheye=True)
    assert len(model.views) == 4 and any("4.png" in text for text in notices)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frames": []}, "frames"),
        ({"fl_x": -1}, "fl_x"),
        ({"fl_x": None, "fl_y": None}, "focal length"),
        ({"camera_model": "EQUIRECTANGULAR"}, "not supported"),
        ({"applied_transform": [[0] * 4] * 3}, "applied_transform"),
    ],
)
def test_a_bad_transforms_json_names_its_cause(tmp_path, nerf, change, cause):
    edit(nerf, lambda stored: stored.update(change))
    with pytest.raises(InputError, match=rf"transforms\.json.*{cause}"):
        imported(tmp_path / "again", nerf)


def test_a_damaged_transforms_json_opens_or_is_refused(tmp_path, nerf):
    whole, random, refused = (nerf / "transforms.json").read_bytes(), np.random.default_rng(0), 0
    for attempt in range(150):
        (nerf / "transforms.json").write_bytes(damaged(whole, random))
        try:
            views = imported(tmp_path / str(attempt), nerf)[0].views
            assert np.isfinite([view.cam_from_world for view in views]).all()
        except InputError:
            refused += 1
    assert 30 < refused < 150


def test_the_real_transforms_json_agrees_with_the_model_that_it_was_made_from(tmp_path, shared):
    data, copy = shared / "data" / "colmap-project", tmp_path / "nerf"
    shutil.copytree(data / "images", copy / "images")
    shutil.copy(data / "transforms.json", copy)
    models = [imported(tmp_path / f"p{n}", source)[0] for n, source in enumerate([copy, data / "text", data])]
    turns = [[view.rotation @ model.views[0].rotation.T for view in model.views] for model in models]
    assert np.allclose(turns[0], turns[1], atol=1e-6) and np.allclose(turns[1], turns[2], atol=1e-6)


def exported_through_the_dialog(qtbot, window, source, title, destination, prepare=lambda dialog: None):
    session = window.session
    session.document.open(source)
    qtbot.waitUntil(lambda: bool(session.document.scene or session.document.calibration), timeout=30_000)
    dialog = ExportDialog(session, window)
    dialog.open()
    dialog.kind.setCurrentIndex(dialog.kind.findText(title, Qt.MatchFlag.MatchContains))
    dialog.destination.setText(str(source))
    assert not dialog.confirm.isEnabled()
    dialog.destination.selectAll()
    qtbot.keyClicks(dialog.destination, destination)
    prepare(dialog)
    with qtbot.waitSignal(session.jobs.finished, timeout=60_000):
        qtbot.mouseClick(dialog.confirm, Qt.MouseButton.LeftButton)


def test_the_dialog_exports_a_data_set(qtbot, window, tmp_path, project):
    exported_through_the_dialog(qtbot, window, project, "Data set", "out")
    assert len(json.loads((tmp_path / "out" / "transforms.json").read_text())["frames"]) == 5


def test_the_dialog_converts_an_open_splat_file(qtbot, window, tmp_path):
    source = written(tmp_path / "a.ply")
    exported_through_the_dialog(qtbot, window, source, "SPZ", "b", lambda dialog: dialog.placement.scale.setValue(3))
    assert np.allclose(read_splats(tmp_path / "b.spz").splats.positions, 3 * sample().positions, atol=2e-4)
