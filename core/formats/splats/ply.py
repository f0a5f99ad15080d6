"""The PLY layout of the original 3D Gaussian Splatting code."""

from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured
from plyfile import PlyData, PlyElement, PlyParseError

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing
from scenewright.core.scene.splats import MAX_DEGREE, Splats

_NORMALS = ["nx", "ny", "nz"]


def _rest_count(degree: int) -> int:
    return (degree + 1) ** 2 - 1


def _property_names(degree: int) -> list[str]:
    """In the order of the table's columns. The file keeps all of red's higher harmonics first, then green's."""
    rest = _rest_count(degree)
    names = ["x", "y", "z", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3", "opacity"]
    names += ["f_dc_0", "f_dc_1", "f_dc_2"]
    return names + [f"f_rest_{channel * rest + index}" for index in range(rest) for channel in range(3)]


def read_ply(path: Path) -> Splats:
    try:
        vertices = PlyData.read(path)["vertex"].data
    except (PlyParseError, KeyError, ValueError, MemoryError) as error:
        raise InputError(f"{path}: not a whole PLY file with vertices ({error})") from None
    rest = sum(name.startswith("f_rest_") for name in vertices.dtype.names)
    degree = max(degree for degree in range(MAX_DEGREE + 1) if 3 * _rest_count(degree) <= rest)
    if 3 * _rest_count(degree) != rest:
        raise InputError(f"{path}: {rest} f_rest properties fit no spherical-harmonic degree from 0 to {MAX_DEGREE}")
    names = _property_names(degree)
    if missing := [name for name in names if name not in vertices.dtype.names]:
        raise InputError(f"{path}: not a Gaussian-splat PLY, as it has no {', '.join(missing[:3])}")
    return Splats(np.ascontiguousarray(structured_to_unstructured(vertices[names], np.float32, copy=True)))


def write_ply(path: Path, splats: Splats) -> None:
    names = _property_names(splats.degree)
    rest = [f"f_rest_{index}" for index in range(3 * _rest_count(splats.degree))]
    order = [*names[:3], *_NORMALS, *names[11:14], *rest, "opacity", *names[3:10]]
    rows = splats.table.take([0 if name in _NORMALS else names.index(name) for name in order], axis=1)
    rows[:, 3:6] = 0
    vertices = unstructured_to_structured(rows, names=order)
    with replacing(path) as stream:
        PlyData([PlyElement.describe(vertices, "vertex")], byte_order="<").write(stream)
