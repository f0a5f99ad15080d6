"""The .splat file of antimatter15's viewer: 32 bytes a splat, no header and no view-dependent colour."""

from pathlib import Path

import numpy as np

from scenewright.core.formats.atomic import write_atomically
from scenewright.core.formats.splats import packing
from scenewright.core.formats.splats.limits import check_count
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats, column_count

_RECORD = np.dtype([("position", "<f4", 3), ("scale", "<f4", 3), ("rgb", "u1", 3), ("alpha", "u1"), ("turn", "u1", 4)])


def read_dot_splat(path: Path) -> SplatScene:
    size = path.stat().st_size
    if size % _RECORD.itemsize:
        raise ValueError(f"its {size:,} bytes are not a whole number of {_RECORD.itemsize}-byte splats")
    check_count(size // _RECORD.itemsize, size)
    records = np.fromfile(path, _RECORD)
    if (records["scale"] < 0).any():  # with no header, this is what gives another kind of file away
        raise ValueError("it has splats of negative size")
    splats = Splats(np.empty((len(records), column_count(0)), np.float32))
    splats.positions[:] = records["position"]
    splats.log_scales[:] = np.log(records["scale"]).clip(-packing.MAX_LOG)
    splats.quaternions[:] = packing.unit_quaternions(records["turn"] - 128.0)
    splats.logit_opacities[:] = packing.LOGIT_OF_BYTE[records["alpha"]]
    splats.harmonics[:, 0] = packing.constant_terms_of(records["rgb"] / 255)
    return SplatScene(splats, DEFAULT_UP)


def write_dot_splat(path: Path, scene: SplatScene) -> None:
    splats = scene.splats
    records = np.empty(len(splats), _RECORD)
    records["position"] = splats.positions
    records["scale"] = np.exp(splats.log_scales.clip(-packing.MAX_LOG, packing.MAX_LOG))
    records["turn"] = packing.to_bytes(packing.unit_quaternions(splats.quaternions) * 128 + 128)
    records["alpha"] = packing.opacity_bytes(splats.logit_opacities)
    records["rgb"] = packing.to_bytes(packing.colours_of(splats.harmonics[:, 0]) * 255)
    # Viewers draw while they download, so what shows most comes first.
    presence = splats.log_scales.sum(axis=1) + np.log1p(records["alpha"], dtype=np.float32)
    write_atomically(path, records[np.argsort(-presence, kind="stable")].tobytes())
