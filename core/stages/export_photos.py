"""Photos as they leave the project: upright, blurred where private, with masks beside them and no metadata."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from scenewright.core.errors import InputError
from scenewright.core.formats.images import PHOTO_SUFFIXES, opened, write_image
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.rendering.lens import pinhole_for, undistort
from scenewright.core.scene.camera import Camera, View
from scenewright.core.stages.loading import load_photo

IMAGES, MASKS = "images", "masks"
_EXIF_GROUPS = ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo
_EXIF_TAGS = (
    ExifTags.Base.Make,
    ExifTags.Base.Model,
    ExifTags.Base.DateTime,
    ExifTags.Base.Artist,
    ExifTags.Base.Copyright,
)


class Copies(NamedTuple):
    images: dict[str, str]
    masks: dict[str, str]
    """Both give paths within the export by photo name. Either every photo has a mask or none has."""

    def files(self, out: Path) -> list[Path]:
        return [out / file for file in (*self.images.values(), *self.masks.values())]


def check_clear_of_photos(project: Project, out: Path) -> None:
    for target in (out / IMAGES).resolve(), (out / MASKS).resolve():
        if any(target.is_relative_to(folder) or folder.is_relative_to(target) for folder in project.folders):
            raise InputError(f"{target}: copies of the photos would land among the originals; export elsewhere")


def write_photos(
    project: Project,
    views: list[View],
    out: Path,
    reporter: Reporter,
    *,
    undistorted: bool,
    metadata: bool,
    renamed: Callable[[str], str] = str,
) -> Copies:
    """Write `out/images/<name>` and, if anything is masked, `out/masks/<name>.png`, which is black there."""
    images = {view.name: f"{IMAGES}/{renamed(view.name)}" for view in views}
    masks = {view.name: f"{MASKS}/{renamed(view.name)}.png" for view in views}

    def copy(view: View) -> tuple[int, ...] | None:
        """Returns the picture's shape if it needs no mask."""
        pixels = load_photo(project, view.name, view.camera)
        if undistorted and not view.camera.is_pinhole:
            pixels = undistort(pixels, view.camera)[_filled_window(view.camera)]
        exif = _exif(project, view.name) if metadata else b""
        write_image(out / images[view.name], pixels[..., :3], subsampling=0, **({"exif": exif} if exif else {}))
        if pixels.shape[2] == 3 or pixels[..., 3].min() >= 128:
            return pixels.shape[:2]
        write_image(out / masks[view.name], np.uint8(255) * (pixels[..., 3] >= 128))
        return None

    shapes = dict(zip(images, reporter.map("Writing photos", copy, views), strict=True))
    if all(shapes.values()):
        return Copies(images, {})
    plain = [(out / masks[name], shape) for name, shape in shapes.items() if shape]
    list(reporter.map("Writing masks", lambda each: write_image(each[0], np.full(each[1], 255, np.uint8)), plain))
    return Copies(images, masks)


def filled_pinhole(camera: Camera) -> Camera:
    """The camera of an undistorted copy. It is cropped until no pixel is blank, as many trainers ignore masks."""
    if camera.is_pinhole:
        return camera
    pinhole, (rows, columns) = pinhole_for(camera), _filled_window(camera)
    width, height = columns.stop - columns.start, rows.stop - rows.start
    return replace(pinhole, width=width, height=height, cx=pinhole.cx - columns.start, cy=pinhole.cy - rows.start)


@lru_cache(maxsize=4096)
def _filled_window(camera: Camera) -> tuple[slice, slice]:
    blank = undistort(np.zeros((camera.height, camera.width, 3), np.uint8), camera)[..., 3] == 0
    edges = [0, blank.shape[0], 0, blank.shape[1]]
    while True:
        rows, columns = slice(*edges[:2]), slice(*edges[2:])
        window = blank[rows, columns]
        shares = [np.count_nonzero(side) / len(side) for side in (window[0], window[-1], window[:, 0], window[:, -1])]
        if not any(shares) or min(window.shape) == 1:
            return rows, columns
        worst = shares.index(max(shares))
        edges[worst] += -1 if worst % 2 else 1


def _exif(project: Project, name: str) -> bytes:
    """Not the orientation, which is applied, nor thumbnails and makers' notes, which may hold an unblurred picture."""
    path = project.path_of(project.photos_by_name[name])
    if path.suffix.lower() not in PHOTO_SUFFIXES:
        return b""
    kept = Image.Exif()
    with opened(path) as photo:
        exif = photo.getexif()
        kept.update({tag: exif[tag] for tag in _EXIF_TAGS if tag in exif})
        dropped = ExifTags.IFD.MakerNote, ExifTags.IFD.Interop
        for group in (group for group in _EXIF_GROUPS if group in exif):
            kept[group] = {tag: value for tag, value in exif.get_ifd(group).items() if tag not in dropped}
        return kept.tobytes()
