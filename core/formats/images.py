"""Photos on disk, always turned upright."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically

_HEIF_SUFFIXES = (".heic", ".heif", ".hif")
PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", *_HEIF_SUFFIXES})
MAX_PIXELS = 250_000_000
Image.MAX_IMAGE_PIXELS = None  # `opened` has its own limit, above the largest phone sensors

_KINDS = {".png": "PNG", ".jpg": "JPEG"}  # asking Pillow loads all its plug-ins
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if 5 <= orientation <= 8 else size


@cache
def _enable_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Whatever goes wrong while the picture is open becomes an `InputError` that names it."""
    if path.suffix.lower() in _HEIF_SUFFIXES:
        _enable_heif()
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"{path}: {image.width}x{image.height} is over the limit of {MAX_PIXELS:,} pixels")
            yield image
    except FileNotFoundError:
        raise InputError(f"{path}: the photo is missing; import its folder or its video again") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not a picture, or damaged") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path}: cannot be read ({str(error).strip()})") from None


def read_image(path: Path, orientation: int = 1, size: tuple[int, int] | None = None) -> Array:
    """RGB bytes, or RGBA if the file has transparency, turned by an EXIF `orientation` and resized to `size`."""
    with opened(path) as file:
        if size:
            file.draft(None, turned_size(size, orientation))  # JPEG decodes straight to a half, quarter or eighth
        image = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if file.mode.startswith("I;16") else file
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        if orientation in _TURNS:
            image = image.transpose(_TURNS[orientation])
        if size and size != image.size:
            image = image.resize(size, Image.Resampling.LANCZOS)
        return np.array(image)


def write_image(path: Path, pixels: Array, **options: object) -> None:
    """In the format of the suffix, and without metadata unless Pillow's `options` bring some."""
    kind = _KINDS.get(path.suffix.lower()) or Image.registered_extensions().get(path.suffix.lower(), "PNG")
    encoded = io.BytesIO()  # given a file, Pillow does not notice that its last write fell short
    options |= {"quality": 95} if kind == "JPEG" else {"compress_level": 1, "lossless": True}
    Image.fromarray(pixels).save(encoded, kind, **options)
    write_atomically(path, encoded.getbuffer())
