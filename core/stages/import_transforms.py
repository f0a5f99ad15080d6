"""A transforms.json as a COLMAP model, so that it is imported as one."""

import posixpath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap import Reconstruction
from scenewright.core.formats.colmap_building import reconstruction_of
from scenewright.core.formats.colmap_layout import other_splits
from scenewright.core.formats.images import opened
from scenewright.core.formats.transforms_json import Frame, Transforms, read_points, read_transforms
from scenewright.core.progress import Reporter
from scenewright.core.scene.camera import View
from scenewright.core.stages.relinking import renamed_folder, share_found, with_suffix_found

_MAX_POINTS = 500_000


class Converted(NamedTuple):
    model: Reconstruction
    photos: Path
    """The folder that the model's image names start from."""
    masks: dict[str, Path]


def model_from_transforms(path: Path, images: Path | None, catalogue: Catalogue, reporter: Reporter) -> Converted:
    transforms = read_transforms(path)
    frames = list(transforms.frames)
    for split in other_splits(path):
        frames += read_transforms(split).frames
        reporter.notice(f"Took the frames of {split.name} too; to score on them, train with --holdout")
    folder = _shared_folder([frame.file for frame in frames], path)
    names = [posixpath.relpath(frame.file, folder) if folder else frame.file for frame in frames]
    home = images or (path.parent / folder).resolve()
    if not images and not share_found(home, names):
        home = renamed_folder(path.parent, names, path, reporter) or home
    if not home.is_dir():
        raise InputError(f"{path}: its photos, such as {frames[0].file}, are nowhere beside it; see --images")

    views, masks = {}, {}
    for listed, frame in zip(names, frames, strict=True):
        name = with_suffix_found(home, listed) or listed
        try:
            views[name] = _view(frame, home / name, name)
        except InputError as error:
            catalogue.skip([str(error)])
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        if frame.mask:
            masks[name] = path.parent / frame.mask
    if not views:
        raise InputError(f"{path}: no frame can be used. For one: {catalogue.skipped[-1]}")
    return Converted(reconstruction_of(list(views.values()), *_points(path, transforms, catalogue)), home, masks)


def _shared_folder(files: list[str], path: Path) -> str:
    """What to drop from the paths to make names: `images`, or all that leads to a folder elsewhere."""
    try:
        common = posixpath.commonpath([posixpath.dirname(file) for file in files])
    except ValueError:
        raise InputError(f"{path}: mixes absolute and relative paths to its photos") from None
    first = common.partition("/")[0]
    return common if first in ("", "..") or first.endswith(":") else first


def _view(frame: Frame, photo: Path, name: str) -> View:
    if frame.cam_from_world is None:
        raise InputError(f"{photo}: its transform_matrix is not a rotation and a shift")
    if frame.intrinsics.w and frame.intrinsics.h:
        size = round(frame.intrinsics.w), round(frame.intrinsics.h)
    else:
        with opened(photo) as picture:
            size = picture.size
    return View(frame.intrinsics.camera(*size), frame.cam_from_world, name)


def _points(path: Path, transforms: Transforms, catalogue: Catalogue) -> tuple[Array, Array]:
    """The poses are worth having even if the points cannot be read."""
    file = path.parent / (transforms.points_file or "")
    if file.is_file():
        try:
            points, colours = read_points(file, transforms.world_from_stored)
            step = 1 + len(points) // _MAX_POINTS
            return points[::step], colours[::step]
        except InputError as error:
            catalogue.skip([str(error)])
    elif transforms.points_file:
        catalogue.skip([f"{file}: is missing, so training will start without points"])
    return np.zeros((0, 3)), np.zeros((0, 3), np.uint8)
