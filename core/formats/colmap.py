"""COLMAP models, to and from plain scene data."""

import errno
import os
import re
import shutil
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pycolmap

from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_layout import is_model
from scenewright.core.formats.colmap_sizes import binary_files, check_sizes, cut_off, text_files
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import DEFAULT_UP, Model

pycolmap.logging.minloglevel = 3
pycolmap.logging.logtostderr = True  # else it leaves log files in the temporary folder

Reconstruction = Any

_COMMENT_LINES, _HEAD_BYTES = 3, 1 << 20
_RESAVED = re.compile(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)|\r[^\r\n]")  # a byte order mark, or a lone carriage return
_RADIAL_TANGENTIAL = {"SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "FULL_OPENCV"}
_FISHEYE = {"SIMPLE_FISHEYE", "FISHEYE", "SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE", "OPENCV_FISHEYE"}


def read_with_any_lens(folder: Path) -> Reconstruction:
    if not is_model(folder):
        raise InputError(f"{folder}: holds no COLMAP model (cameras, images and points3D, as .bin or .txt)")
    check_sizes(folder)
    try:
        with _as_colmap_wrote_it(folder) as plain:
            model = pycolmap.Reconstruction(plain)
    except (ValueError, RuntimeError, IndexError, MemoryError) as error:
        raise InputError(f"{folder}: the COLMAP model is damaged ({' '.join(str(error).split())})") from None
    cameras = binary_files(folder).get("cameras")
    if cameras and cameras.stat().st_size < 8 + sum(24 + each.params.nbytes for each in model.cameras.values()):
        raise cut_off(cameras)
    return model


@contextmanager
def _as_colmap_wrote_it(folder: Path) -> Iterator[Path]:
    """The folder, or a copy of a text model that an editor has saved. COLMAP would take it for one long comment."""
    heads = {}
    for path in text_files(folder):
        with path.open("rb") as stream:
            heads[path] = stream.read(_HEAD_BYTES)
    if not any(map(_RESAVED.search, heads.values())):
        yield folder
        return
    with TemporaryDirectory() as scratch:
        for path, head in heads.items():
            encoding = "utf-16" if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
            with (
                path.open(encoding=encoding, errors="surrogateescape") as source,
                Path(scratch, path.name).open("w", encoding="utf-8", errors="surrogateescape") as target,
            ):
                shutil.copyfileobj(source, target)
        yield Path(scratch)


def read_reconstruction(folder: Path) -> Reconstruction:
    """One with posed images, and with lenses that a plain `Camera` can hold."""
    reconstruction = read_with_any_lens(folder)
    if not reconstruction.num_reg_images():
        raise InputError(f"{folder}: the COLMAP model has no posed images")
    for camera in reconstruction.cameras.values():
        if camera.model.name not in _RADIAL_TANGENTIAL | _FISHEYE:
            raise InputError(f"{folder}: the camera model {camera.model.name} is not supported")
    return reconstruction


def require_sound(folder: Path, model: Reconstruction) -> None:
    """For a model from elsewhere. COLMAP's solver aborts the process on anything else."""
    damaged = f"{folder}: the COLMAP model is damaged"
    for camera in model.cameras.values():
        if not (np.isfinite(camera.params).all() and camera.params[0] > 0 and camera.width * camera.height):
            raise InputError(f"{damaged} (camera {camera.camera_id} has no valid size or focal length)")
    for name, count in Counter(image.name for image in model.images.values()).most_common(1):
        if count > 1:
            raise InputError(f"{damaged} ({count} images are named {name})")
    for image in map(model.image, model.reg_image_ids()):
        if not np.isfinite(image.projection_center()).all():
            raise InputError(f"{damaged} (the pose of {image.name} is not a number)")
    if not np.isfinite(np.fromiter((point.xyz for point in model.points3D.values()), (float, 3))).all():
        raise InputError(f"{damaged} (a point's position is not a number)")


def write_reconstruction(folder: Path, reconstruction: Reconstruction, text: bool = False) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (reconstruction.write_text if text else reconstruction.write)(folder)
    # COLMAP does not notice a full disk. This is the file that it writes last.
    points, count = folder / f"points3D.{'txt' if text else 'bin'}", reconstruction.num_points3D()
    if text:
        is_whole = points.read_bytes().count(b"\n") >= _COMMENT_LINES + count
    else:
        is_whole = points.stat().st_size >= 8 + 51 * count + 8 * reconstruction.compute_num_observations()
    if not is_whole:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(points))


def plain_camera(camera: Any) -> Camera:
    return Camera(
        camera.width,
        camera.height,
        camera.focal_length_x,
        camera.focal_length_y,
        camera.principal_point_x,
        camera.principal_point_y,
        distortion=tuple(camera.params[camera.extra_params_idxs()].tolist()),
        fisheye=camera.model.name in _FISHEYE,
    )


def plain_views(reconstruction: Reconstruction) -> list[View]:
    cameras = {camera_id: plain_camera(camera) for camera_id, camera in reconstruction.cameras.items()}
    views = [
        View(cameras[image.camera_id], np.vstack([image.cam_from_world().matrix(), [0, 0, 0, 1]]), image.name)
        for image in reconstruction.images.values()
        if image.has_pose
    ]
    return sorted(views, key=lambda view: view.name)


def plain_model(reconstruction: Reconstruction) -> Model:
    points = [point for _, point in sorted(reconstruction.points3D.items())]
    return Model(
        plain_views(reconstruction),
        np.array([point.xyz for point in points]).reshape(-1, 3),
        np.array([point.color for point in points], np.uint8).reshape(-1, 3),
        DEFAULT_UP,
        reconstruction.compute_mean_reprojection_error(),
    )
