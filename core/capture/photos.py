"""Finds photos and reads what their files say about them."""

import hashlib
import math
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from scenewright.core.errors import InputError
from scenewright.core.formats.images import PHOTO_SUFFIXES, opened, turned_size
from scenewright.core.project.layout import MANIFEST
from scenewright.core.scene.photo import Photo

MAX_PHOTOS = 200_000
MIN_SIDE_PX = 32
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}
_COMPANIONS = re.compile(r"(.*/)?(masks?|depths?|normals?|images)(_\d+)?(?<!images)(?=/)", re.IGNORECASE)
_GIMBAL_PITCH = re.compile(rb"GimbalPitchDegree\W+?([-+]?\d+\.?\d*)")


def find_photos(folder: Path, suffixes: frozenset[str] = PHOTO_SUFFIXES) -> list[str]:
    """Paths within `folder`, at any depth. Hidden files, thumbnail caches and Scenewright projects are passed over."""
    found: list[str] = []
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in visited or (MANIFEST in files and Path(parent) != folder):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "@eaDir", "__MACOSX")))
        photos = (name for name in files if not name.startswith(".") and Path(name).suffix.lower() in suffixes)
        found += (Path(parent, name).relative_to(folder).as_posix() for name in photos)
        if len(found) > MAX_PHOTOS:
            raise InputError(f"{folder}: holds more than the limit of {MAX_PHOTOS:,} photos")
    return sorted(found)


def companion_folders(files: list[str]) -> list[str]:
    """Folders such as `masks` and `images_2`, if their pictures are named after photos elsewhere among `files`."""
    stems = defaultdict[str, list[str]](list)
    for file in files:
        stem = file.rpartition("/")[2].rpartition(".")[0].casefold()
        stem = stem.rpartition(".")[0] if stem.endswith(tuple(PHOTO_SUFFIXES)) else stem  # COLMAP's a.jpg.png
        stems[found[0] if (found := _COMPANIONS.match(file)) else ""].append(stem)
    photos = set(stems.pop("", ()))
    return [folder for folder, own in stems.items() if 2 * sum(stem in photos for stem in own) > len(own)]


def check_name(path: Path, name: str) -> None:
    if not name.isprintable() and re.search("[\udc80-\udcff\n\r]", name):
        raise InputError(f"{ascii(str(path))[1:-1]}: the name is not valid text; rename the file")


def inspect_photo(folder: Path, file: str, source: int) -> Photo:
    """Raises `InputError` if the file is no usable picture, a cut-off one included."""
    path = folder / file
    check_name(path, file)
    with opened(path) as image, path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()[:24]
        exif = image.getexif()
        tags = {**exif, **exif.get_ifd(IFD.Exif)}
        # Pillow turns TIFF itself.
        orientation = int(_number(tags, Base.Orientation) or 1) if image.format != "TIFF" else 1
        width, height = turned_size(image.size, orientation)
        if min(width, height) < MIN_SIDE_PX:
            raise InputError(f"{path}: {width}x{height} pixels is too small to use")
        pitch = _GIMBAL_PITCH.search(image.info.get("xmp") or b"")
        device = (_text(tags, tag) for tag in (Base.Make, Base.Model, Base.BodySerialNumber, Base.LensModel))
        photo = Photo(
            id=hashlib.sha256(f"{digest}{file}".encode()).hexdigest()[:16],
            name=file,
            source=source,
            file=file,
            digest=digest,
            width=width,
            height=height,
            orientation=orientation,
            device=" ".join(filter(None, device)),
            focal_px=_focal_px(tags, image),
            pitch_deg=float(pitch[1]) if pitch else None,
            taken=_text(tags, Base.DateTimeOriginal),
            gps=_gps(exif.get_ifd(IFD.GPSInfo)),
        )
        image.draft("L", (1, 1))
        image.load()
    return photo


def _text(tags: dict[int, Any], tag: int) -> str:
    return str(tags.get(tag, "")).strip("\0 ")


def _number(tags: dict[int, Any], tag: int) -> float:
    """Zero for what is absent or nonsense, as much of EXIF is."""
    try:
        value = float(tags.get(tag, 0))
    except (TypeError, ValueError):
        return 0.0
    return value if math.isfinite(value) else 0.0


def _gps(tags: dict[int, Any]) -> tuple[float, float, float] | None:
    def degrees(tag: int, hemisphere_tag: int, negative: str) -> float:
        parts = dict(enumerate(tags[tag])) if isinstance(tags.get(tag), tuple) else {}
        sign = -1 if _text(tags, hemisphere_tag).upper() == negative else 1
        return sign * sum(_number(parts, part) / 60**part for part in range(3))

    latitude = degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, "S")
    longitude = degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, "W")
    altitude = _number(tags, GPS.GPSAltitude) * (-1 if tags.get(GPS.GPSAltitudeRef) in (1, b"\1") else 1)
    return (latitude, longitude, altitude) if latitude or longitude else None  # receivers without a fix write zeros


def _focal_px(tags: dict[int, Any], image: Image.Image) -> float | None:
    # The 35 mm equivalent is of the whole sensor, and a picture as wide as 16:9 is nearly always cut from a 4:3 one.
    longer, shorter = max(image.size), min(image.size)
    diagonal = math.hypot(longer, shorter if longer < 1.6 * shorter else 0.75 * longer)
    focal = _number(tags, Base.FocalLengthIn35mmFilm) / _FULL_FRAME_DIAGONAL_MM * diagonal
    if not focal:
        unit_mm = _MM_PER_RESOLUTION_UNIT.get(int(_number(tags, Base.FocalPlaneResolutionUnit)), 25.4)
        sensor_px = max(_number(tags, Base.ExifImageWidth), _number(tags, Base.ExifImageHeight)) or max(image.size)
        px_per_mm = _number(tags, Base.FocalPlaneXResolution) / unit_mm * max(image.size) / sensor_px
        focal = _number(tags, Base.FocalLength) * px_per_mm
    return focal if 0.15 < focal / max(image.size) < 40 else None
