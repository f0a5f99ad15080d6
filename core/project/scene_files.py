"""Calibrations, splats and checkpoints as HDF5, readable without pycolmap or torch. See docs/formats.md."""

import json
import math
import shutil
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import TypeAdapter, ValidationError

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import naming, replacing, write_atomically
from scenewright.core.project.hdf5 import read_record, reading, write_record, writing
from scenewright.core.project.integrity import require_listed, require_sealed
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.checkpoint import Checkpoint, OptimiserState
from scenewright.core.scene.georeference import Georeference
from scenewright.core.scene.looks import Looks
from scenewright.core.scene.model import Calibration, Model
from scenewright.core.scene.motion import Motion
from scenewright.core.scene.sky import Sky
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

_CALIBRATION, _SPLATS = "calibration.h5", "splats.h5"
_TABLE = "splats.f32"
_MAX_ROWS_READ = 3_000_000  # larger tables are mapped
_COEFFICIENTS = 8
_VIEW_TAGS = ("time_s", "look")
_RECORDS: dict[str, type[Any]] = {"motion": Motion, "looks": Looks, "sky": Sky}
GEOREFERENCE = "georeference.json"
"""In the folder of a COLMAP model."""


def write_views(group: Any, views: list[View]) -> None:
    rows = np.zeros((len(views), 7 + _COEFFICIENTS))
    for row, camera in zip(rows, (view.camera for view in views), strict=True):
        row[:7] = camera.width, camera.height, camera.fx, camera.fy, camera.cx, camera.cy, camera.fisheye
        row[7 : 7 + len(camera.distortion)] = camera.distortion
    group["cameras"] = rows
    group["cam_from_world"] = np.array([view.cam_from_world for view in views])
    group.create_dataset("names", data=[view.name for view in views], dtype=h5py.string_dtype())
    for tag in _VIEW_TAGS:
        if any(getattr(view, tag) is not None for view in views):
            group[tag] = np.array([getattr(view, tag) for view in views], float)


def read_views(group: Any) -> list[View]:
    cameras = [
        Camera(
            int(width), int(height), fx, fy, cx, cy, tuple(rest[: 4 if fisheye else None]) * any(rest), bool(fisheye)
        )
        for width, height, fx, fy, cx, cy, fisheye, *rest in group["cameras"][()].tolist()
    ]
    tags = [
        [None if math.isnan(value) else value for value in group[tag][()].tolist()] if tag in group else repeat(None)
        for tag in _VIEW_TAGS
    ]
    return list(map(View, cameras, group["cam_from_world"][()], group["names"].asstr()[()], *tags))


def write_calibration(folder: Path, calibration: Calibration) -> None:
    with writing(folder / _CALIBRATION) as file:
        file["unregistered"] = json.dumps(calibration.unregistered)
        for index, model in enumerate(calibration.models):
            group = file.create_group(f"models/{index}")
            write_views(group, model.views)
            group.update(points=model.points, colours=model.colours, up=model.up, error_px=model.error_px)
            if model.georeference:
                stored = TypeAdapter(Georeference).dump_json(model.georeference, indent=1)
                write_atomically(folder / str(index) / GEOREFERENCE, stored)


def read_georeference(model_folder: Path) -> Georeference | None:
    """That of a stored or exported COLMAP model."""
    path = model_folder / GEOREFERENCE
    try:
        return TypeAdapter(Georeference).validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError as error:
        raise InputError(f"{path}: damaged ({error.errors()[0]['msg']})") from None


def read_calibration(folder: Path) -> Calibration:
    require_listed(folder)
    with reading(folder / _CALIBRATION) as file:
        groups = [file["models"][str(index)] for index in range(len(file["models"]))]
        models = [
            Model(
                read_views(group),
                group["points"][()],
                group["colours"][()],
                group["up"][()],
                float(group["error_px"][()]),
                read_georeference(folder / str(index)),
            )
            for index, group in enumerate(groups)
        ]
        return Calibration(models, json.loads(file["unregistered"][()]))


def has_splat_scene(folder: Path) -> bool:
    return (folder / _SPLATS).exists()


def require_whole_scene(folder: Path) -> None:
    require_sealed(folder / _SPLATS)


def write_splat_scene(folder: Path, scene: SplatScene) -> None:
    table = scene.splats.table
    with writing(folder / _SPLATS) as file:
        write_views(file, scene.views)
        held_out = np.array([view.name in scene.held_out for view in scene.views])
        file.update(up=scene.up, held_out=held_out, losses=np.array(scene.losses))
        if isinstance(table, np.memmap) and table.filename and table.nbytes == Path(table.filename).stat().st_size:
            with Path(table.filename).open("rb") as source, replacing(folder / _TABLE) as target:
                shutil.copyfileobj(source, target)
            file["table_shape"] = table.shape
        else:
            file["splats"] = table
        for name in _RECORDS:
            if record := getattr(scene, name):
                write_record(file.create_group(name), record)


def read_splat_scene(folder: Path) -> SplatScene:
    require_listed(folder)
    with reading(folder / _SPLATS) as file:
        views = read_views(file)
        held_out = frozenset(view.name for view, held in zip(views, file["held_out"][()], strict=True) if held)
        records = {name: read_record(file[name], kind) for name, kind in _RECORDS.items() if name in file}
        table = _table_of(file, folder)
        return SplatScene(Splats(table), file["up"][()], views, held_out, _read_losses(file), **records)


def _table_of(file: Any, folder: Path) -> Array:
    if "splats" not in file:
        return _mapped(folder / _TABLE, tuple(file["table_shape"]))
    stored = file["splats"]
    if len(stored) > _MAX_ROWS_READ:
        return _mapped(folder / _SPLATS, stored.shape, stored.id.get_offset())
    table: Array = stored[()]
    return table


def join_splat_scenes(folders: list[Path], table: Path) -> SplatScene:
    """One scene with the splats of all. They go into the file `table` one scene at a time, and are mapped from it."""
    count, features = 0, []
    with naming(table), table.open("wb") as stream:
        for folder in folders:
            scene = read_splat_scene(folder)
            count += len(scene.splats)
            features += [scene.looks.features] if scene.looks else []
            stream.write(scene.splats.table.data)
    looks = scene.looks and replace(scene.looks, features=np.concatenate(features))
    return replace(scene, splats=Splats(_mapped(table, (count, scene.splats.table.shape[1]))), looks=looks)


def _mapped(path: Path, shape: tuple[int, ...], offset: int = 0) -> Array:
    return np.memmap(path, "<f4", "r", offset, shape)


def _read_losses(file: Any) -> list[tuple[float, float]]:
    return [(seconds, loss) for seconds, loss in file["losses"][()].tolist()]


_CHECKPOINT_NUMBERS = ("first_splats", "distance", "step", "progress")


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    with writing(path) as file:
        file.update(vars(checkpoint.optimiser), poses=checkpoint.poses, pose_moments=checkpoint.pose_moments)
        file["losses"] = np.array(checkpoint.losses)
        file.attrs.update({name: getattr(checkpoint, name) for name in _CHECKPOINT_NUMBERS})
        for name, state in checkpoint.parts.items():
            file.create_group(f"parts/{name}").update(state)


def read_checkpoint(path: Path) -> Checkpoint:
    with reading(path) as file:
        optimiser = OptimiserState(file["values"][()], file["first"][()], file["second"][()])
        numbers = {name: file.attrs[name].item() for name in _CHECKPOINT_NUMBERS}
        parts = {name: {key: part[key][()] for key in part} for name, part in file.get("parts", {}).items()}
        poses = file["poses"][()], file["pose_moments"][()]
        return Checkpoint(optimiser, *poses, losses=_read_losses(file), parts=parts, **numbers)
