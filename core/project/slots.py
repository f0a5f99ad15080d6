"""Where a stage keeps its one current result."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically


def key_of(*inputs: object) -> str:
    """A short name for whatever JSON and dataclasses can describe."""
    text = json.dumps(inputs, sort_keys=True, default=vars)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Receipt:
    """What a result was made from. It is stale once `inputs` is no longer the key of the project's inputs."""

    inputs: str
    options: dict[str, Any]
    summary: dict[str, Any]
    folder: str


_RECEIPT = TypeAdapter(Receipt)


class Slot:
    def __init__(self, folder: Path) -> None:
        self._folder, self._pointer = folder, folder / "current.json"

    def receipt(self) -> Receipt | None:
        try:
            receipt = _RECEIPT.validate_json(self._pointer.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise InputError(f"{self._pointer}: damaged; delete its folder to compute it again") from None
        return receipt if self.path_of(receipt).is_dir() else None

    def path_of(self, receipt: Receipt) -> Path:
        return self._folder / Path(receipt.folder).name

    def clear(self) -> None:
        self._pointer.unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    @contextmanager
    def publishing(self, inputs: str, options: object, summary: object) -> Iterator[Path]:
        """A new folder to fill. It becomes the current result in one step, and only then is the old one removed."""
        folder = self._folder / uuid.uuid4().hex[:12]
        folder.mkdir(parents=True)
        try:
            yield folder
            receipt = Receipt(inputs, _fields(options), _fields(summary), folder.name)
            write_atomically(self._pointer, _RECEIPT.dump_json(receipt, indent=2))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        for other in self._folder.iterdir():
            if other.is_dir() and other != folder:
                shutil.rmtree(other, ignore_errors=True)


def _fields(value: object) -> dict[str, Any]:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else {}
