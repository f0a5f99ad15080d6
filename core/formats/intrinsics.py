"""Intrinsics from OpenCV's, ROS's and Kalibr's files. They put the first pixel's centre at 0, where we have 0.5."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.documents import fields_of, numbers, read_document
from scenewright.core.formats.wide_lenses import WIDE_MODELS, as_fisheye
from scenewright.core.scene.camera import Camera

_MATRIX = re.compile(r"(?:cameramatrix|intrinsicmatrix|intrinsics?|mtx|k|m)(\d*|left|right)")
_DISTORTION = ("distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distortion", "dist", "d")
_IS_FISHEYE = {"equidistant": True, "equi": True, "fisheye": True}
_IS_FISHEYE |= dict.fromkeys(("radtan", "plumb_bob", "rational_polynomial", "none"), False)
_MAX_SKEW = 5e-4  # of the focal length


def read_intrinsics(path: Path, fisheye: bool | None = None) -> dict[str, Camera]:
    """By the file's name for each camera. Its size is 0x0 if the file gives none.

    `fisheye` says what the distortion coefficients are, if the file does not.
    """
    document = read_document(path)
    try:
        if chain := kalibr_chain(document):
            return {name: kalibr_camera(name, fields) for name, fields in chain.items()}
        fields = fields_of(document)
        matrices = {found[1]: key for key in fields if (found := _MATRIX.fullmatch(key))}
        if not matrices:
            raise InputError("holds neither OpenCV's camera_matrix nor Kalibr's cam0")
        return {name: _opencv_camera(fields, key, name, fisheye) for name, key in matrices.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def kalibr_chain(document: Any) -> dict[str, dict[str, Any]]:
    """The fields of cam0, cam1 and so on, in that order."""
    cameras = {key: fields_of(value) for key, value in fields_of(document).items() if re.fullmatch(r"cam\d{1,3}", key)}
    return dict(sorted(cameras.items(), key=lambda item: int(item[0][3:])))


def kalibr_camera(name: str, fields: dict[str, Any]) -> Camera:
    model, distortion = (_word(fields, key) for key in ("cameramodel", "distortionmodel"))
    size = _size(numbers(fields.get("resolution"), f"{name}: resolution", 2))
    if model == "pinhole" and distortion in _IS_FISHEYE:
        values = numbers(fields.get("intrinsics"), f"{name}: intrinsics", 4)
        terms = np.zeros(0)
        if distortion != "none":
            terms = numbers(fields.get("distortioncoeffs"), f"{name}: distortion_coeffs", 4)
        return _camera(size, values, terms, _IS_FISHEYE[distortion])
    if (model, distortion) == ("pinhole", "fov"):
        values = numbers(fields.get("intrinsics"), f"{name}: intrinsics", 4)
        shape = numbers(fields.get("distortioncoeffs"), f"{name}: distortion_coeffs", 1)
        return as_fisheye(_camera(size, values, np.zeros(0), False), distortion, shape)
    if model in WIDE_MODELS and distortion == "none":
        values = numbers(fields.get("intrinsics"), f"{name}: intrinsics", 4 + WIDE_MODELS[model])
        return as_fisheye(_camera(size, values[-4:], np.zeros(0), False), model, values[:-4])
    raise InputError(f"{name}: the model '{model}-{distortion}' is not supported; calibrate as pinhole-equi")


def _opencv_camera(fields: dict[str, Any], key: str, name: str, fisheye: bool | None) -> Camera:
    matrix = numbers(fields[key], "the camera matrix", 9).reshape(3, 3)
    if not np.allclose(matrix[[1, 2, 2, 2], [0, 0, 1, 2]], (0, 0, 0, 1)):
        raise InputError("the camera matrix must be [fx 0 cx; 0 fy cy; 0 0 1], row by row")
    if abs(matrix[0, 1]) > _MAX_SKEW * abs(matrix[0, 0]):
        raise InputError("the camera matrix has skew, which is not supported; calibrate with it fixed at 0")
    stored = next((fields[each + name] for each in _DISTORTION if each + name in fields), None)
    if stored is None:
        raise InputError("has no distortion_coefficients; give five zeros for a lens without distortion")
    terms = numbers(stored, "the distortion coefficients", 4, 5, 8, 12, 14)
    if terms[8:].any():
        raise InputError("thin-prism and tilt coefficients are not supported; calibrate without them")
    if model := _word(fields, "distortionmodel"):
        if model not in _IS_FISHEYE:
            raise InputError(f"the distortion model '{model}' is not supported")
        fisheye = _IS_FISHEYE[model]
    elif flag := _word(fields, "fisheyemodel"):
        fisheye = flag in ("1", "true")
    if fisheye is None and len(terms) == 4 and terms.any():
        raise InputError("four distortion coefficients may be a fisheye's or a pinhole's; say --fisheye or --pinhole")
    if fisheye and terms[4:].any():
        raise InputError("a fisheye has four distortion coefficients, and this file has more")
    values = matrix[[0, 1, 0, 1], [0, 1, 2, 2]]
    return _camera(_opencv_size(fields), values, terms[: 4 if fisheye else 8], bool(fisheye))


def _opencv_size(fields: dict[str, Any]) -> tuple[int, int]:
    for keys in ("imagewidth", "imageheight"), ("width", "height"):
        if keys[0] in fields:
            return _size(numbers([fields.get(key) for key in keys], "the image's width and height", 2))
    stored = next((fields[key] for key in ("imagesize", "resolution", "cameraresolution") if key in fields), None)
    return (0, 0) if stored is None else _size(numbers(stored, "the image size", 2))


def _size(values: Array) -> tuple[int, int]:
    if values.min() < 1:
        raise InputError("the image size must be positive")
    return round(values[0]), round(values[1])


def _word(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return str(value).strip().lower()[:40] if isinstance(value, str | int) else ""


def _camera(size: tuple[int, int], values: Array, terms: Array, fisheye: bool) -> Camera:
    fx, fy, cx, cy = values.tolist()
    if min(fx, fy) <= 0:
        raise InputError("the focal length must be positive")
    return Camera(*size, fx, fy, cx + 0.5, cy + 0.5, tuple(terms.tolist()), fisheye)


def sized(camera: Camera, width: int, height: int) -> Camera | None:
    """A camera with no size takes this one, unless its principal point is then far from the middle."""
    if camera.width:
        return camera
    plausible = abs(camera.cx / width - 0.5) < 0.1 and abs(camera.cy / height - 0.5) < 0.1
    return replace(camera, width=width, height=height) if plausible else None
