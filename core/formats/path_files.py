"""A camera path as JSON. See docs/presenting.md."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.scene.camera_path import CameraPath

_PATH = TypeAdapter(CameraPath)
_MAX_BYTES = 5_000_000


def read_path(file: Path) -> CameraPath:
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(f"{file}: is over the limit of {_MAX_BYTES // 10**6} MB for a camera path")
    stored = file.read_bytes()
    try:
        return _PATH.validate_json(stored.decode(json.detect_encoding(stored)))
    except ValidationError as error:
        raise InputError(f"{file}: is not a camera path ({first_fault(error)})") from None
    except (UnicodeDecodeError, InputError) as error:
        raise InputError(f"{file}: {error}") from None


def write_path(file: Path, path: CameraPath) -> None:
    if file.suffix.lower() != ".json":
        raise InputError(f"{file}: a camera path is written as a .json file")
    if file.is_file() and b'"keys"' not in file.read_bytes()[:4096]:
        raise InputError(f"{file}: exists and is not a camera path; choose another name")
    write_atomically(file, _PATH.dump_json(path, indent=1, exclude_none=True))


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
