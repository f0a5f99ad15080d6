"""What Scenewright's two HDF5 splat files share. Readers raise `ValueError` with the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from typing import Any

import h5py
import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.formats.images import MAX_PIXELS
from scenewright.core.project.hdf5 import Record, read_record, write_record
from scenewright.core.project.scene_files import read_views, write_views
from scenewright.core.scene.camera import View
from scenewright.core.scene.looks import Looks
from scenewright.core.scene.sky import Sky
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

_VERSION = 1
_ALWAYS_ALLOWED_BYTES, _MOST_EXPANSION = 1 << 28, 200
_SKY_STEP = 2.0**-10
_CAUSES = {"truncated file": "it is cut off; copy it again", "file signature not found": "it is not an HDF5 file"}


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Any]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            _check_contents(file, path.stat().st_size)
            if str(file.attrs.get("format")) != kind:
                raise ValueError("it is another kind of HDF5 file")
            if file.attrs["version"] > _VERSION:
                raise ValueError("a newer Scenewright wrote it")
            yield file
    except (KeyError, TypeError, IndexError, AttributeError, OverflowError, RuntimeError) as error:
        raise ValueError(error) from None
    except OSError as error:
        if cause := next((ours for theirs, ours in _CAUSES.items() if theirs in str(error)), None):
            raise ValueError(cause) from None
        raise


def _check_contents(file: Any, stored_bytes: int) -> None:
    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    if not all(isinstance(link, h5py.HardLink) for link in links.values()):
        raise ValueError("it has links")
    datasets = [item for name in links if isinstance(item := file[name], h5py.Dataset)]
    if any(dataset.is_virtual or dataset.external for dataset in datasets):
        raise ValueError("it refers to other files")
    promised = sum(dataset.nbytes for dataset in datasets)
    if promised > max(_ALWAYS_ALLOWED_BYTES, _MOST_EXPANSION * stored_bytes):
        raise ValueError(f"it promises {promised:,} bytes in only {stored_bytes:,}")


def write_rounded(group: Any, name: str, values: Array, step: Array | float = 0.0) -> None:
    """Multiples of a power of two end in zero bits, which compress away, and they need no decoding."""
    if np.any(step):
        values = (np.rint(values / step) * step + 0.0).astype(values.dtype)
    group.create_dataset(name, data=values, **({"compression": "gzip", "shuffle": True} if values.size else {}))


def write_compact_record(group: Any, record: object, steps: dict[str, float]) -> None:
    """`write_record`, compressed, with the fields that `steps` names rounded."""
    arrays = {name: value for name, value in vars(record).items() if isinstance(value, np.ndarray)}
    write_record(group, SimpleNamespace(**{name: value for name, value in vars(record).items() if name not in arrays}))
    for name, values in arrays.items():
        write_rounded(group, name, values, steps.get(name, 0.0))


def read_finite_record(file: Any, name: str, kind: type[Record]) -> Record | None:
    if name not in file:
        return None
    record = read_record(file[name], kind)
    if not all(isinstance(value, tuple) or np.isfinite(value).all() for value in vars(record).values()):
        raise ValueError(f"its {name} has values that are not finite")
    return record


def read_looks(file: Any, count: int) -> Looks | None:
    if looks := read_finite_record(file, "looks", Looks):
        named = isinstance(looks.names, tuple) and 0 < len(looks.names) == len(looks.codes)
        if not named or looks.codes.ndim != 2 or looks.features.shape != (count, looks.codes.shape[1], 3):
            raise ValueError("its looks do not fit its splats")
    return looks


def write_setting(file: Any, kind: str, scene: SplatScene) -> None:
    """All of a scene that does not go splat by splat."""
    file.attrs.update(format=kind, version=_VERSION)
    file["up"] = scene.up
    if scene.views:
        write_views(file.create_group("views"), scene.views)
    if scene.sky:
        steps = dict.fromkeys(("panorama", "later_panoramas"), _SKY_STEP)
        write_compact_record(file.create_group("sky"), scene.sky, steps)


def read_setting(file: Any, splats: Splats) -> SplatScene:
    up, sky = file["up"][()].astype(float), read_finite_record(file, "sky", Sky)
    if up.shape != (3,) or not 0.9 < np.linalg.norm(up) < 1.1:
        raise ValueError("its up is not a direction")
    if sky:
        height = len(sky.panorama)
        shapes = sky.panorama.shape, sky.sky_from_world.shape
        if not height or shapes != ((height, 2 * height, 3), (3, 3)) or sky.panorama.dtype != np.float32:
            raise ValueError("its sky is not a panorama")
        if len(later := sky.later_panoramas) and (later.shape[1:] != shapes[0] or later.dtype != np.float32):
            raise ValueError("its looks' skies differ in size")
    views = read_views(file["views"]) if "views" in file else []
    for view in views:
        _check_view(view)
    return SplatScene(splats, up, views, sky=sky)


def _check_view(view: View) -> None:
    """`render` writes a picture of its size under its name."""
    camera, name = view.camera, PureWindowsPath(view.name)
    if name.anchor or ".." in name.parts:
        raise ValueError(f"the camera name {view.name} is not a relative path")
    sized = camera.width > 0 and 0 < camera.width * camera.height <= MAX_PIXELS and camera.fx > 0 and camera.fy > 0
    if not sized or view.cam_from_world.shape != (4, 4) or not np.isfinite(view.cam_from_world).all():
        raise ValueError(f"the camera {view.name} has no sound size or pose")
