"""Rigs from COLMAP's rig configuration and from Kalibr's camchain."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.documents import fields_of, numbers, read_document
from scenewright.core.formats.intrinsics import kalibr_camera, kalibr_chain
from scenewright.core.scene.camera import Camera

_COLMAP_MODELS = {
    "SIMPLE_PINHOLE": (1, 0),
    "PINHOLE": (2, 0),
    "SIMPLE_RADIAL": (1, 1),
    "RADIAL": (1, 2),
    "OPENCV": (2, 4),
    "FULL_OPENCV": (2, 8),
    "SIMPLE_FISHEYE": (1, 0),
    "FISHEYE": (2, 0),
    "SIMPLE_RADIAL_FISHEYE": (1, 1),
    "RADIAL_FISHEYE": (1, 2),
    "OPENCV_FISHEYE": (2, 4),
}
"""How many focal lengths and distortion coefficients each has."""
_ROUNDING = 0.01


class FiledSensor(NamedTuple):
    prefix: str
    sensor_from_rig: Array | None
    """4x4."""
    camera: Camera | None
    """Its size is 0x0 if the file gives none."""


def read_rigs(path: Path) -> list[list[FiledSensor]]:
    document = read_document(path)
    try:
        if chain := kalibr_chain(document):
            return [_kalibr_rig(chain)]
        rigs = [fields_of(rig).get("cameras") for rig in (document if isinstance(document, list) else [document])]
        if not rigs or not all(isinstance(rig, list) for rig in rigs):
            raise InputError(
                "is neither COLMAP's rig configuration (a list of rigs with cameras) nor a Kalibr camchain"
            )
        return [_colmap_rig([fields_of(camera) for camera in rig or ()]) for rig in rigs]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _kalibr_rig(chain: dict[str, dict[str, Any]]) -> list[FiledSensor]:
    sensors, pose = list[FiledSensor](), np.eye(4)
    for number, (name, fields) in enumerate(chain.items()):
        if name != f"cam{number}":
            raise InputError(f"cam{number} is missing from the chain")
        if number:
            step = numbers(fields.get("tcncnm1"), f"{name}: T_cn_cnm1", 16).reshape(4, 4)
            left, stretch, right = np.linalg.svd(step[:3, :3])
            if np.abs(stretch - 1).max() > _ROUNDING or np.linalg.det(step) < 0 or (step[3] != (0, 0, 0, 1)).any():
                raise InputError(f"{name}: T_cn_cnm1 is not a rotation and a translation")
            step[:3, :3] = left @ right
            pose = step @ pose
        sensors.append(FiledSensor(name, pose, kalibr_camera(name, fields)))
    return sensors


def _colmap_rig(cameras: list[dict[str, Any]]) -> list[FiledSensor]:
    if sum(map(_is_reference, cameras)) != 1:
        raise InputError("each rig needs exactly one camera with ref_sensor true")
    sensors = []
    for fields in cameras:
        if not isinstance(prefix := fields.get("imageprefix"), str):
            raise InputError("a camera has no image_prefix")
        pose = _colmap_pose(prefix, fields)
        if _is_reference(fields):
            if pose is not None and not np.allclose(pose, np.eye(4)):
                raise InputError(f"{prefix}: is the reference sensor, so it cannot have a pose in the rig")
            pose = np.eye(4)
        sensors.append(FiledSensor(prefix, pose, _colmap_camera(prefix, fields)))
    return sensors


def _is_reference(fields: dict[str, Any]) -> bool:
    return fields.get("refsensor") in (True, "true")


def _colmap_pose(prefix: str, fields: dict[str, Any]) -> Array | None:
    from scipy.spatial.transform import Rotation

    if "camfromrigrotation" not in fields and "camfromrigtranslation" not in fields:
        return None
    wxyz, pose = numbers(fields.get("camfromrigrotation"), f"{prefix}: cam_from_rig_rotation", 4), np.eye(4)
    if abs(np.linalg.norm(wxyz) - 1) > _ROUNDING:
        raise InputError(f"{prefix}: cam_from_rig_rotation is not a unit quaternion (w, x, y, z)")
    pose[:3, :3] = Rotation.from_quat(wxyz, scalar_first=True).as_matrix()
    pose[:3, 3] = numbers(fields.get("camfromrigtranslation"), f"{prefix}: cam_from_rig_translation", 3)
    return pose


def _colmap_camera(prefix: str, fields: dict[str, Any]) -> Camera | None:
    if "cameramodelname" not in fields and "cameraparams" not in fields:
        return None
    model = fields.get("cameramodelname")
    if not isinstance(model, str) or (model := model.strip().upper()) not in _COLMAP_MODELS:
        raise InputError(f"{prefix}: camera_model_name must be one of {', '.join(_COLMAP_MODELS)}")
    focals, terms = _COLMAP_MODELS[model]
    values = numbers(fields.get("cameraparams"), f"{prefix}: camera_params", focals + 2 + terms).tolist()
    if min(values[:focals]) <= 0:
        raise InputError(f"{prefix}: the focal length must be positive")
    cx, cy, *distortion = values[focals:]
    padded = (*distortion, *[0.0] * (4 - terms)) if terms else ()
    return Camera(0, 0, values[0], values[focals - 1], cx, cy, padded, "FISHEYE" in model)
