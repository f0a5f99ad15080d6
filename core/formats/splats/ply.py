"""The PLY layout of the original 3D Gaussian Splatting code, with its relatives: 2DGS and plain point clouds."""

from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.atomic import replacing
from scenewright.core.formats.ply_container import columns, point_colours, read_elements, record_type, write_header
from scenewright.core.formats.splats.compressed_ply import decompress
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.formats.splats.ply_names import degree_in, rest_names, rest_names_by_coefficient
from scenewright.core.formats.splats.recorded_up import up_comments, up_from
from scenewright.core.formats.splats.stray_axes import is_from_early_supersplat
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

_POSITION, _NORMAL, _COLOUR = ["x", "y", "z"], ["nx", "ny", "nz"], ["f_dc_0", "f_dc_1", "f_dc_2"]
_SHAPE = ["scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"]
_DISC_THICKNESS = 1e-3
_POINT_OPACITY = 0.95
_MAP_COORDINATE = 1e5  # this far from the origin, float32 no longer tells centimetres apart
_BLOCK = 4096


def _table_names(degree: int) -> list[str]:
    return [*_POSITION, *_SHAPE, "opacity", *_COLOUR, *rest_names_by_coefficient(degree)]


def read_ply(path: Path) -> SplatScene:
    """Goes by the contents, as a compressed PLY is often named just .ply."""
    elements, comments = read_elements(path)
    vertices = elements["vertex"]
    check_count(len(vertices), path.stat().st_size)
    if "packed_position" in (vertices.dtype.names or ()):
        splats = decompress(elements)
    elif has_gaussians(vertices):
        splats = gaussians(vertices)
    else:
        splats = _points(vertices)
    return SplatScene(splats, -DEFAULT_UP if is_from_early_supersplat(comments) else up_from(comments))


def has_gaussians(vertices: Array) -> bool:
    return not {*_COLOUR, *_SHAPE}.isdisjoint(vertices.dtype.names or ())


def gaussians(vertices: Array) -> Splats:
    names = _table_names(degree_in(vertices))
    if "scale_2" in (vertices.dtype.names or ()):
        return Splats(columns(vertices, names))
    table = columns(vertices, [name for name in names if name != "scale_2"])
    discs = Splats(np.insert(table, names.index("scale_2"), 0, axis=1))
    discs.log_scales[:, 2] = discs.log_scales[:, :2].min(axis=1) + np.log(_DISC_THICKNESS)
    return discs


def _points(vertices: Array) -> Splats:
    """Each is a ball that just about touches its neighbours."""
    from scipy.spatial import KDTree

    positions = columns(vertices, _POSITION, float)
    middle = np.median(np.nan_to_num(positions), axis=0)
    if np.abs(middle).max() > _MAP_COORDINATE:
        positions = positions - middle.round()
    positions = positions.astype(np.float32)
    distinct = np.unique(positions[np.isfinite(positions).all(axis=1)], axis=0)
    radii = np.full(len(positions), 0.01)
    if len(distinct) > 1:
        tree = KDTree(distinct, balanced_tree=False)
        gaps = tree.query(np.nan_to_num(positions), [min(4, len(distinct))], workers=-1)[0][:, 0]
        radii = 0.4 * np.minimum(gaps, 3 * np.median(gaps))  # strays must not swell
    return Splats.spheres(positions, radii, point_colours(vertices), _POINT_OPACITY)


def write_ply(path: Path, scene: SplatScene) -> None:
    splats = scene.splats
    names = _table_names(splats.degree)
    order = [*_POSITION, *_NORMAL, *_COLOUR, *rest_names(splats.degree), "opacity", *_SHAPE]
    sources = np.array([0 if name in _NORMAL else names.index(name) for name in order])
    with replacing(path) as stream:
        write_header(stream, {"vertex": (len(splats), record_type(order, "<f4"))}, up_comments(scene.up))
        for start in range(0, len(splats), _BLOCK):
            rows = splats.table[start : start + _BLOCK].take(sources, axis=1, mode="wrap")
            rows[:, 3:6] = 0
            stream.write(rows.data)
