"""The transforms.json of nerfstudio and instant-ngp. Its cameras are OpenGL's: y up, looking along -z."""

import json
import math
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing, write_atomically
from scenewright.core.formats.colmap_sizes import MAX_IMAGES
from scenewright.core.formats.ply_container import columns, point_colours, read_elements, record_type, write_header
from scenewright.core.geometry.poses import pose_at
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.framing import bounding_sphere
from scenewright.core.scene.model import Model
from scenewright.core.scene.splat_transform import uprighting

_POINTS_FILE = "sparse_pc.ply"
_MAX_BYTES = 256 << 20
_OPENGL_FROM_COLMAP = np.diag([1.0, -1.0, -1.0])
_Z_UP_FROM_DEFAULT = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_LENSES = {"OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV_FISHEYE"}

Positive = Annotated[float, Field(gt=1e-9, lt=1e9)]
Angle = Annotated[float, Field(gt=1e-6, lt=math.pi)]
Matrix = Annotated[list[tuple[Any, Any, Any, Any]], Field(min_length=3, max_length=4)]


class Intrinsics(BaseModel):
    """Each may be given for the whole file or for a frame."""

    model_config = ConfigDict(allow_inf_nan=False)

    camera_model: str = "OPENCV"
    is_fisheye: bool = False
    w: Annotated[float, Field(ge=1, lt=1e6)] | None = None
    h: Annotated[float, Field(ge=1, lt=1e6)] | None = None
    fl_x: Positive | None = None
    fl_y: Positive | None = None
    camera_angle_x: Angle | None = None
    camera_angle_y: Angle | None = None
    cx: float | None = None
    cy: float | None = None
    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0
    p1: float = 0
    p2: float = 0
    distortion_params: tuple[float, float, float, float, float, float] | None = None

    def camera(self, width: int, height: int) -> Camera:
        """For the size that the file gives, or else the photo's. Raises `ValueError` with the cause."""
        if (model := self.camera_model.strip().upper()) not in _LENSES:
            raise ValueError(f"the camera model {self.camera_model} is not supported")
        fx = self.fl_x or (self.camera_angle_x and width / 2 / math.tan(self.camera_angle_x / 2))
        fy = self.fl_y or (self.camera_angle_y and height / 2 / math.tan(self.camera_angle_y / 2)) or fx
        if not fy:
            raise ValueError("it gives no focal length (fl_x or camera_angle_x)")
        k1, k2, k3, k4, p1, p2 = self.distortion_params or (self.k1, self.k2, self.k3, self.k4, self.p1, self.p2)
        fisheye = self.is_fisheye or model == "OPENCV_FISHEYE"
        if k4 and not fisheye:
            raise ValueError("k4 is supported only for fisheye lenses")
        cx, cy = width / 2 if self.cx is None else self.cx, height / 2 if self.cy is None else self.cy
        distortion = (k1, k2, k3, k4) if fisheye else (k1, k2, p1, p2, k3)
        return Camera(width, height, fx or fy, fy, cx, cy, distortion, fisheye)


class _StoredFrame(Intrinsics):
    file_path: Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
    mask_path: str | None = None
    transform_matrix: Matrix


class _StoredFile(Intrinsics):
    frames: Annotated[list[_StoredFrame], Field(min_length=1, max_length=MAX_IMAGES)]
    applied_transform: Matrix | None = None
    applied_scale: Positive = 1
    ply_file_path: str | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    file: str
    mask: str | None
    intrinsics: Intrinsics
    cam_from_world: Array | None
    """None if the matrix is not that of a pose."""


@dataclass(frozen=True, eq=False)
class Transforms:
    """In the frame that the data had before any `applied_transform`. Paths start from the file's folder."""

    frames: list[Frame]
    points_file: str | None
    world_from_stored: Array


def read_transforms(path: Path) -> Transforms:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {_MAX_BYTES >> 20} MB for a transforms.json")
    try:
        stored = _StoredFile.model_validate(json.loads(path.read_bytes()))
        applied = np.vstack([np.array(stored.applied_transform or np.eye(4), float)[:3], [0, 0, 0, 1]])
        applied[:3] *= stored.applied_scale
        if _nearest_rotation(applied[:3], mirrored=True) is None:
            raise ValueError("applied_transform is not a rotation and a shift")
        undo = np.linalg.inv(applied)
        frames = [_frame(stored, frame, undo) for frame in stored.frames]
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc'])) or 'contents'}: {first['msg']}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: not a transforms.json, or damaged ({error})") from None
    return Transforms(frames, stored.ply_file_path and _tidy(stored.ply_file_path), undo)


def _tidy(file: str) -> str:
    return posixpath.normpath(file.replace("\\", "/"))


def _frame(stored: _StoredFile, frame: _StoredFrame, world_from_stored: Array) -> Frame:
    given = {
        name: getattr(source, name)
        for source in (stored, frame)
        for name in source.model_fields_set & Intrinsics.model_fields.keys()
    }
    with np.errstate(all="ignore"):
        pose = world_from_stored[:3] @ np.vstack([np.array(frame.transform_matrix, float)[:3], [0, 0, 0, 1]])
    rotation = _nearest_rotation(pose)
    cam_from_world = None if rotation is None else pose_at(pose[:, 3], _OPENGL_FROM_COLMAP @ rotation.T)
    mask = frame.mask_path and _tidy(frame.mask_path)
    return Frame(_tidy(frame.file_path), mask, Intrinsics.model_construct(**given), cam_from_world)


def _nearest_rotation(pose: Array, mirrored: bool = False) -> Array | None:
    """Files round their numbers, and some scale the whole matrix. Anything further from a rotation is None."""
    if not (np.abs(pose) < 1e15).all():
        return None
    left, sizes, right = np.linalg.svd(pose[:, :3])
    rotation: Array = left @ right
    return rotation if sizes[2] > max(0.95 * sizes[0], 1e-15) and (mirrored or np.linalg.det(rotation) > 0) else None


def read_points(path: Path, world_from_stored: Array) -> tuple[Array, Array]:
    """Positions and RGB bytes."""
    try:
        vertices = read_elements(path)[0]["vertex"]
        points, colours = columns(vertices, ["x", "y", "z"], float), point_colours(vertices)
    except ValueError as error:
        raise InputError(f"{path}: cannot be read as a point cloud: {error}") from None
    finite = np.isfinite(points).all(axis=1)
    positions = points[finite] @ world_from_stored[:3, :3].T + world_from_stored[:3, 3]
    return positions, np.rint(255 * colours[finite]).astype(np.uint8)


def write_transforms(path: Path, model: Model, files: Mapping[str, str], masks: Mapping[str, str]) -> list[Path]:
    """For pinhole views, with `files` and `masks` by their names. The world is turned z-up, as both tools expect."""
    turn = _Z_UP_FROM_DEFAULT @ uprighting(model.up)
    shared = len({view.camera for view in model.views}) == 1
    frames = [
        {"file_path": files[view.name], "transform_matrix": _stored_pose(view, turn)}
        | ({"mask_path": masks[view.name]} if masks else {})
        | ({} if shared else _stored_camera(view.camera))
        for view in model.views
    ]
    centres = np.array([view.centre for view in model.views])
    middle = bounding_sphere(model.points if len(model.points) else centres)[0]
    scale = 1.3 / (float(np.linalg.norm(centres - middle, axis=1).mean()) or 1.0)
    stored = {
        "camera_model": "OPENCV",
        **(_stored_camera(model.views[0].camera) if shared else {}),
        "applied_transform": np.column_stack([turn, np.zeros(3)]).tolist(),
        # These three put the subject in instant-ngp's unit cube. nerfstudio fits the scene by itself.
        "scale": scale,
        "offset": (0.5 - scale * turn @ middle).tolist(),
        "aabb_scale": 32,
    }
    written = [path]
    if len(model.points):
        stored["ply_file_path"] = _POINTS_FILE
        written.append(path.with_name(_POINTS_FILE))
        _write_points(written[-1], model.points @ turn.T, model.colours)
    write_atomically(path, json.dumps(stored | {"frames": frames}, indent=1).encode())
    return written


def _stored_camera(camera: Camera) -> dict[str, float]:
    lens = {"fl_x": camera.fx, "fl_y": camera.fy, "cx": camera.cx, "cy": camera.cy}
    return {"w": camera.width, "h": camera.height, **lens}


def _stored_pose(view: View, turn: Array) -> list[Any]:
    pose = turn @ np.column_stack([view.rotation.T @ _OPENGL_FROM_COLMAP, view.centre])
    return [*pose.tolist(), [0.0, 0.0, 0.0, 1.0]]


def _write_points(path: Path, points: Array, colours: Array) -> None:
    fields = record_type("xyz", "<f4").descr + record_type(["red", "green", "blue"], "u1").descr
    records = np.rec.fromarrays([*points.T, *colours.T], dtype=fields)
    with replacing(path) as stream:
        write_header(stream, {"vertex": (len(records), records.dtype)})
        stream.write(records.tobytes())
