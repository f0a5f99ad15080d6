"""Recognises equirectangular pictures."""

import re
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.images import opened, read_image
from scenewright.core.scene.photo import Photo

Latitudes = tuple[float, float]
"""Of a panorama's top and bottom edges, in degrees."""
WHOLE_SPHERE: Latitudes = (90.0, -90.0)
_SAMPLED = 5
_CODEC_NOISE = 0.5  # grey levels
_TEST_SIZE = (512, 256)


def is_two_to_one(width: int, height: int) -> bool:
    return abs(width - 2 * height) <= 0.01 * width


def tagged_latitudes(path: Path) -> Latitudes | None:
    """What its GPano tags say, if they call it equirectangular."""
    with opened(path) as image:
        xmp = image.info.get("xmp") or b""
    if not re.search(rb"GPano:ProjectionType\W+equirectangular", xmp, re.I):
        return None
    tags = {name.decode(): int(value) for name, value in re.findall(rb"GPano:(\w+)Pixels[=>\"' ]+(\d{1,9})", xmp)}
    full_width, full_height = tags.get("FullPanoWidth"), tags.get("FullPanoHeight")
    if full_width and (turn_deg := 360 * tags.get("CroppedAreaImageWidth", full_width) / full_width) < 359:
        raise InputError(f"{path}: is a panorama of only {turn_deg:.0f} degrees, and splitting needs the full circle")
    if not full_height:
        return WHOLE_SPHERE
    top = 90 - 180 * tags.get("CroppedAreaTop", 0) / full_height
    return top, top - 180 * tags.get("CroppedAreaImageHeight", full_height) / full_height


def wraps_round(pixels: Array) -> bool:
    """Its left edge carries on from its right, and its top and bottom rows are smeared, as poles are."""
    every = max(1, len(pixels) // _TEST_SIZE[1])
    rows = pixels[np.r_[0 : len(pixels) : every, -1], :, :3].astype(np.float32)

    def apart(first: Array, second: Array) -> float:
        return float(np.abs(first - second).mean())

    seam = apart(rows[:, 0], rows[:, -1])
    beside = max(apart(rows[:, 0], rows[:, 2]), apart(rows[:, -3], rows[:, -1]))  # colour is stored two pixels wide
    across = np.median(
        [apart(rows[:, 0], column) for column in rows.swapaxes(0, 1)[:: max(1, rows.shape[1] // 16)][2:-1]]
    )
    detail = np.abs(rows[:, every:] - rows[:, :-every]).mean(axis=(1, 2))
    poles, equator = max(detail[0], detail[-1]), detail[len(detail) // 3 : -len(detail) // 3].mean()
    return bool(seam < min(2 * beside + 1, 0.4 * across) and poles < 0.5 * equator + _CODEC_NOISE)


def look_like_panoramas(folder: Path, photos: list[Photo]) -> bool:
    """For untagged photos of one size. They share the verdict, since one plain wall at the seam proves nothing."""
    sample = photos[:: 1 + len(photos) // _SAMPLED]
    votes = [wraps_round(read_image(folder / photo.file, photo.orientation, _TEST_SIZE)) for photo in sample]
    return 2 * sum(votes) > len(votes)
