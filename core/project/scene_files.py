"""Calibrations, splats and checkpoints as HDF5, readable without pycolmap or torch. See docs/formats.md."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import TypeAdapter, ValidationError

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.checkpoint import Checkpoint, OptimiserState
from scenewright.core.scene.georeference import Georeference
from scenewright.core.scene.model import Calibration, Model
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats

_CALIBRATION, _SPLATS = "calibration.h5", "splats.h5"
_COEFFICIENTS = 8
GEOREFERENCE = "georeference.json"
"""In the folder of a COLMAP model."""


def _write_views(group: Any, views: list[View]) -> None:
    rows = np.zeros((len(views), 7 + _COEFFICIENTS))
    for row, camera in zip(rows, (view.camera for view in views), strict=True):
        row[:7] = camera.width, camera.height, camera.fx, camera.fy, camera.cx, camera.cy, camera.fisheye
        row[7 : 7 + len(camera.distortion)] = camera.distortion
    group["cameras"] = rows
    group["cam_from_world"] = np.array([view.cam_from_world for view in views])
    group.create_dataset("names", data=[view.name for view in views], dtype=h5py.string_dtype())


def _read_views(group: Any) -> list[View]:
    cameras = [
        Camera(
            int(width), int(height), fx, fy, cx, cy, tuple(rest[: 4 if fisheye else None]) * any(rest), bool(fisheye)
        )
        for width, height, fx, fy, cx, cy, fisheye, *rest in group["cameras"][()].tolist()
    ]
    return list(map(View, cameras, group["cam_from_world"][()], group["names"].asstr()[()]))


def write_calibration(folder: Path, calibration: Calibration) -> None:
    with writing(folder / _CALIBRATION) as file:
        file["unregistered"] = json.dumps(calibration.unregistered)
        for index, model in enumerate(calibration.models):
            group = file.create_group(f"models/{index}")
            _write_views(group, model.views)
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
    with reading(folder / _CALIBRATION) as file:
        groups = [file["models"][str(index)] for index in range(len(file["models"]))]
        models = [
            Model(
                _read_views(group),
                group["points"][()],
                group["colours"][()],
                group["up"][()],
                float(group["error_px"][()]),
                read_georeference(folder / str(index)),
            )
            for index, group in enumerate(groups)
        ]
        return Calibration(models, json.loads(file["unregistered"][()]))


def write_splat_scene(folder: Path, scene: SplatScene) -> None:
    with writing(folder / _SPLATS) as file:
        _write_views(file, scene.views)
        held_out = np.array([view.name in scene.held_out for view in scene.views])
        file.update(splats=scene.splats.table, up=scene.up, held_out=held_out, losses=np.array(scene.losses))


def read_splat_scene(folder: Path) -> SplatScene:
    with reading(folder / _SPLATS) as file:
        views = _read_views(file)
        held_out = frozenset(view.name for view, held in zip(views, file["held_out"][()], strict=True) if held)
        return SplatScene(Splats(file["splats"][()]), file["up"][()], views, held_out, _read_losses(file))


def _read_losses(file: Any) -> list[tuple[float, float]]:
    return [(seconds, loss) for seconds, loss in file["losses"][()].tolist()]


_CHECKPOINT_NUMBERS = ("first_splats", "distance", "step", "progress")


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    with writing(path) as file:
        file.update(vars(checkpoint.optimiser), poses=checkpoint.poses, pose_moments=checkpoint.pose_moments)
        file["losses"] = np.array(checkpoint.losses)
        file.attrs.update({name: getattr(checkpoint, name) for name in _CHECKPOINT_NUMBERS})


def read_checkpoint(path: Path) -> Checkpoint:
    with reading(path) as file:
        optimiser = OptimiserState(file["values"][()], file["first"][()], file["second"][()])
        numbers = {name: file.attrs[name].item() for name in _CHECKPOINT_NUMBERS}
        return Checkpoint(optimiser, file["poses"][()], file["pose_moments"][()], losses=_read_losses(file), **numbers)
