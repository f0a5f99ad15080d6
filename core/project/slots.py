"""Where a stage keeps its one current result."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scenewright.core.formats.atomic import naming, write_atomically
from scenewright.core.progress import warn
from scenewright.core.project.holding import hold_over
from scenewright.core.project.integrity import CHECKSUMS, Damaged, list_checksums, read_sealed, require_listed, sealed
from scenewright.core.project.layout import IMPORTED_RESULTS, result_kind


def key_of(*inputs: object) -> str:
    """A short name for whatever JSON and dataclasses can describe."""
    return key_of_text(json.dumps(inputs, sort_keys=True, default=vars))


def key_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Receipt:
    """What a result was made from. It is stale once `inputs` is no longer the key of the project's inputs."""

    inputs: str
    options: dict[str, Any]
    summary: dict[str, Any]
    folder: str


_RECEIPT = TypeAdapter(Receipt)
POINTER = "current.json"


class Slot:
    def __init__(self, folder: Path) -> None:
        self._folder, self._pointer = folder, folder / POINTER

    def receipt(self) -> Receipt | None:
        """None too, after a warning, for one that is damaged. A job checks the whole result, and so makes it again."""
        hold = hold_over(self._folder)
        try:
            receipt = self.require_readable()
            if receipt and hold and (folder := self.path_of(receipt)) not in hold.whole:
                require_listed(folder, with_hdf5=True)
                hold.whole.add(folder)
            return receipt
        except Damaged as damage:
            if hold and not hold.importing and result_kind(self._pointer) in IMPORTED_RESULTS:
                raise
            warn(f"{damage.path}: damaged or missing, so its result is set aside" if hold else str(damage))
            return None

    def last_receipt(self) -> Receipt | None:
        """Even of a damaged result."""
        with suppress(Damaged):
            return self.require_readable()
        return None

    def require_readable(self) -> Receipt | None:
        try:
            receipt = _RECEIPT.validate_json(read_sealed(self._pointer))
        except FileNotFoundError:
            if any(self._folder.glob(f"*/{CHECKSUMS}")) and not self._pointer.exists():
                raise Damaged(self._pointer) from None
            return None
        except ValidationError:
            raise Damaged(self._pointer) from None
        return receipt if self.path_of(receipt).is_dir() else None

    @property
    def is_damaged(self) -> bool:
        with suppress(Damaged):
            return bool(self.require_readable()) and not self.receipt()
        return True

    def path_of(self, receipt: Receipt) -> Path:
        return self._folder / Path(receipt.folder).name

    def clear(self) -> None:
        for folder in *self._folder.glob("*/"), self._folder:  # the pointer last, or it would count as lost
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def publishing(self, inputs: str, options: object, summary: object) -> Iterator[Path]:
        """A new folder to fill. It becomes the current result in one step, and only then is the old one removed."""
        self.tidy()
        folder = self._folder / uuid.uuid4().hex[:12]
        folder.mkdir(parents=True)
        try:
            with naming(folder):
                yield folder
                list_checksums(folder)
            receipt = Receipt(inputs, _fields(options), _fields(summary), folder.name)
            write_atomically(self._pointer, sealed(_RECEIPT.dump_json(receipt, indent=2)))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self.tidy()

    def tidy(self) -> None:
        """Remove earlier results, and those that were never finished."""
        with suppress(Damaged):
            if not (receipt := self.require_readable()) and self._pointer.exists():
                return  # a copy or a sync has brought the pointer before its folder, or one from another time
            for other in self._folder.glob("*/"):
                if not receipt or other != self.path_of(receipt):
                    shutil.rmtree(other, ignore_errors=True)


def _fields(value: object) -> dict[str, Any]:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else {}
