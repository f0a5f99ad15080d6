"""Calibration files, against what OpenCV and COLMAP themselves make of them."""

import json
import re

import cv2
import numpy as np
import pycolmap
import pytest
from scipy.spatial.transform import Rotation

from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_building import colmap_camera
from scenewright.core.formats.intrinsics import read_intrinsics
from scenewright.core.formats.rig_files import read_rigs
from scenewright.core.project.project import Manifest, Project
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.rigs import Rigs
from scenewright.core.stages.setup import setup_of
from tests.rigged import RIGHT_FROM_LEFT, camchain_text

MATRIX = np.array([[500.0, 0, 322.5], [0, 505.0, 236.0], [0, 0, 1]])
TERMS = np.array([-0.2, 0.05, 1e-3, -2e-3, 1e-5])
POINTS = np.random.default_rng(0).uniform((-0.5, -0.4, 1), (0.5, 0.4, 2), (50, 3))


def write_opencv(path, terms=TERMS, **fields):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.writeComment("flags: +fix_k4")
    defaults = {"image_width": 640, "image_height": 480, "camera_matrix": MATRIX, "distortion_coefficients": terms}
    for key, value in (defaults | fields).items():
        if value is not None:
            storage.write(key, value)
    storage.release()
    return path


def project_of(folder, *names, size=(640, 480), **fields):
    photos = [Photo(name, name, 0, name, name, *size, **fields) for name in names]
    return Rigs(Project(folder, Manifest()).save([folder], photos))


def projected(camera, points=POINTS):
    return colmap_camera(camera, 1).img_from_cam(points)


def by_opencv(terms=TERMS):
    return cv2.projectPoints(POINTS, np.zeros(3), np.zeros(3), MATRIX, terms)[0][:, 0]


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize("terms", [TERMS, np.r_[TERMS, 0.01, 0.02, 0.003], np.r_[TERMS, np.zeros(9)]])
def test_opencv_files_project_as_opencv_does_half_a_pixel_on(tmp_path, suffix, terms):
    (camera,) = read_intrinsics(write_opencv(tmp_path / f"lens.{suffix}", terms)).values()
    assert projected(camera) == pytest.approx(by_opencv(terms) + 0.5, abs=1e-6)


def test_four_coefficients_need_their_model_named(tmp_path):
    with pytest.raises(InputError, match="--fisheye or --pinhole"):
        read_intrinsics(write_opencv(tmp_path / "a.yml", TERMS[:4]))
    expected = cv2.fisheye.projectPoints(POINTS[None], np.zeros(3), np.zeros(3), MATRIX, TERMS[:4])[0][0] + 0.5
    flagged = write_opencv(tmp_path / "b.xml", TERMS[:4], fisheye_model=1)
    for cameras in read_intrinsics(tmp_path / "a.yml", fisheye=True), read_intrinsics(flagged):
        assert projected(cameras[""]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("fields", "model", "extra"),
    [
        ("camera_model: eucm, distortion_model: none, intrinsics: [0.6, 1.1, ", "EUCM", [0.6, 1.1]),
        ("camera_model: ds, distortion_model: none, intrinsics: [0, 0.6, ", "EUCM", [0.6, 1]),
        ("camera_model: pinhole, distortion_model: fov, distortion_coeffs: [0.9], intrinsics: [", "FOV", [0.9]),
    ],
)
def test_kalibrs_wide_models_become_fisheyes(tmp_path, fields, model, extra):
    (path := tmp_path / "chain.yaml").write_text(f"cam0: {{resolution: [640, 480], {fields}280, 281, 319.5, 239.5]}}")
    oracle = pycolmap.Camera(model=model, width=640, height=480, params=[280, 281, 320, 240, *extra])
    wide = POINTS * (4, 4, 1)
    assert projected(read_intrinsics(path)["cam0"], wide) == pytest.approx(oracle.img_from_cam(wide), abs=0.25)


def test_intrinsics_follow_photos_that_are_scaled_and_turned(tmp_path):
    x, y = (by_opencv() + 0.5).T * 2
    turns = {1: ((1280, 960), (x, y), 0), 6: ((960, 1280), (960 - y, x), 90), 8: ((960, 1280), (y, 1280 - x), -90)}
    for orientation, (size, pixels, turn_deg) in turns.items():
        rigs = project_of(tmp_path, "a.jpg", size=size, orientation=orientation)
        rigs.import_intrinsics(write_opencv(tmp_path / "lens.yml"))
        points = Rotation.from_euler("z", turn_deg, degrees=True).apply(POINTS)
        assert projected(setup_of(rigs.project).lenses[0].camera, points) == pytest.approx(np.column_stack(pixels))


def test_intrinsics_go_by_glob_or_device_and_never_twice_to_one_photo(tmp_path):
    rigs, file = project_of(tmp_path, "a/1.jpg", "b/1.jpg", device="Acme X1"), write_opencv(tmp_path / "lens.yml")
    rigs.import_intrinsics(file, ["a/*"], device="acme")
    assert [each.photos for each in rigs.listing().intrinsics] == [["a/1.jpg"]]
    with pytest.raises(InputError, match="their devices are Acme X1"):
        rigs.import_intrinsics(file, device="other")
    with pytest.raises(InputError, match="both apply to a/1"):
        rigs.import_intrinsics(file, name="second")
    assert len(rigs.project.decisions.done) == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"image_height": 360}, "cropped"),
        ({"camera_matrix": MATRIX.T}, "row by row"),
        ({"camera_matrix": MATRIX * np.nan}, "finite"),
        ({"camera_matrix": None}, "neither"),
        ({"distortion_coefficients": np.ones(12)}, "thin-prism"),
        ({"image_width": None, "camera_matrix": MATRIX * [[2], [2], [1]]}, "no image size"),
    ],
)
def test_bad_intrinsics_are_refused_by_cause(tmp_path, fields, cause):
    with pytest.raises(InputError, match=cause):
        project_of(tmp_path, "a.jpg").import_intrinsics(write_opencv(tmp_path / "lens.yml", **fields))


def test_python_tags_are_only_text(tmp_path):
    made = tmp_path / "made"
    (path := tmp_path / "lens.yaml").write_text(f"camera_matrix: !!python/object/apply:os.mkdir [{made}]")
    with pytest.raises(InputError, match="9 finite numbers"):
        read_intrinsics(path)
    assert not made.exists()


def test_rig_configurations_mean_what_they_do_to_colmap(tmp_path):
    pose = {"cam_from_rig_rotation": [0.5, 0.5, -0.5, 0.5], "cam_from_rig_translation": [1, 2, 3]}
    lens = {"camera_model_name": "RADIAL", "camera_params": [500, 320, 240, -0.1, 0.02]}
    cameras = [{"image_prefix": "a/", "ref_sensor": True}, {"image_prefix": "b/", **pose, **lens}]
    (path := tmp_path / "rig.json").write_text(json.dumps([{"cameras": cameras}]))
    ours, theirs = read_rigs(path)[0][1], pycolmap.read_rig_config(path)[0].cameras[1]
    assert ours.sensor_from_rig[:3] == pytest.approx(theirs.cam_from_rig.matrix())
    assert projected(ours.camera) == pytest.approx(theirs.camera.img_from_cam(POINTS))


def test_a_camchain_is_chained_and_finds_its_folders(tmp_path):
    text = camchain_text()
    (path := tmp_path / "chain.yaml").write_text(text + text[text.index("cam1:") :].replace("cam1", "cam2"))
    rigs = project_of(tmp_path, *(f"run/cam{n}/0.jpg" for n in (0, 1, 10, 2)), size=(480, 300))
    rigs.import_rig(path)
    sensors = setup_of(rigs.project).rigs[0].sensors
    assert [sensor.photos for sensor in sensors] == [{"0.jpg": 0}, {"0.jpg": 1}, {"0.jpg": 3}]
    assert sensors[2].sensor_from_rig == pytest.approx(RIGHT_FROM_LEFT @ RIGHT_FROM_LEFT)


@pytest.mark.parametrize(
    ("sensors", "cause"),
    [(["a"], "from 2"), (["a", "x"], "starts with x"), (["a", "c"], "shares no frame"), (["a", "a"], "two sensors")],
)
def test_bad_rigs_are_refused_by_cause(tmp_path, sensors, cause):
    rigs = project_of(tmp_path, "a/1.jpg", "b/1.jpg", "c/2.jpg")
    with pytest.raises(InputError, match=cause):
        rigs.define_rig("rig", sensors)
    assert not rigs.project.decisions.done


def test_damaged_files_never_crash(tmp_path):
    random, path, refused = np.random.default_rng(0), tmp_path / "damaged", 0
    with pytest.raises(InputError, match="damaged: no such file"):
        read_rigs(path)
    texts = [camchain_text(), *(write_opencv(tmp_path / f"a.{suffix}").read_text() for suffix in ("xml", "json"))]
    for text in texts * 60:
        words = re.split(r"(\W)", text)
        words[random.integers(len(words))] = random.choice(["", "[]", "{}", "nan", "-1", "0", "null", "\n", "? [a]"])
        path.write_text("".join(words))
        for read in read_intrinsics, read_rigs:
            try:
                read(path)
            except InputError as error:
                assert str(error).startswith(str(path)) and "\n" not in str(error)
                refused += 1
    assert refused > 100
