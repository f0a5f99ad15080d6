"""A project: its photos, its results, and which of those are still current."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.options import CalibrationOptions, TrainingOptions
from scenewright.core.progress import warn
from scenewright.core.project.alignment_topics import ACCEPTED
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.decisions import Decisions
from scenewright.core.project.holding import holding, remove_partial_files
from scenewright.core.project.integrity import is_intact, sealed, set_aside
from scenewright.core.project.layout import (
    DECISIONS,
    FORMAT_VERSION,
    LOCK,
    MANIFEST,
    MASK_PICTURES,
    RESULTS,
    SPARE,
    is_emptied,
    is_project,
)
from scenewright.core.project.slots import POINTER, Receipt, Slot, key_of
from scenewright.core.scene.photo import Photo


class Status(StrEnum):
    MISSING = "missing"
    STALE = "stale"
    CURRENT = "current"


@dataclass(frozen=True)
class Source:
    """A folder of photos. Both paths are kept, so the project may move with its photos or without them."""

    absolute: str
    relative: str


@dataclass(frozen=True)
class Manifest:
    format: int = FORMAT_VERSION
    sources: list[Source] = field(default_factory=list)
    photos: list[Photo] = field(default_factory=list)
    """In order of name."""


_MANIFEST, _PHOTO = TypeAdapter(Manifest), TypeAdapter(Photo)
_CURATING = ("verdict", "reregister", "tie-points", "score", "pair-matcher", "role-matcher")


class Project:
    """The photo list is read once; results are looked up each time they are asked for."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self.results = path / RESULTS
        self.foreign, self.imported, self.solved, self.aligned, self.trained = (
            Slot(self.results / name) for name in ("foreign", "imported", "solved", "aligned", "trained")
        )

    @classmethod
    def open(cls, path: Path) -> "Project":
        if not is_project(path):
            raise InputError(f"{path}: not a Scenewright project; `scenewright import` makes one")
        try:
            return cls(path, _read_manifest(path / MANIFEST))
        except (ValueError, FileNotFoundError):
            damage = f"{path / MANIFEST}: damaged or missing"
            with suppress(ValueError, OSError):
                spare = _read_manifest(path / SPARE / MANIFEST)
                warn(f"{damage}, so its spare copy is used")
                return cls(path, spare)
            raise InputError(f"{damage}; delete it and any copy in {SPARE}, and import the photos again") from None

    @classmethod
    @contextmanager
    def writing(cls, path: Path, create: bool = False) -> Iterator["Project"]:
        """The project, held against other jobs. `create` is for imports."""
        is_new = not path.exists()
        if create and not is_project(path):
            if path.is_file() or (path.is_dir() and any(map(_is_foreign, path.iterdir()))):
                raise InputError(f"{path}: is not empty and is not a project; choose a new folder for the project")
            path.mkdir(parents=True, exist_ok=True)
        elif not is_project(path):
            cls.open(path)
        try:
            with holding(path, importing=create):
                if is_emptied(path):
                    shutil.rmtree(path / SPARE, ignore_errors=True)
                (project := cls.open(path) if is_project(path) else cls(path, Manifest()))._tidy()
                yield project
        finally:
            if is_new and [each.name for each in path.glob("*")] == [LOCK]:  # the import was refused
                shutil.rmtree(path, ignore_errors=True)

    def save(self, folders: list[Path], photos: list[Photo]) -> "Project":
        sources = [Source(str(folder), self._relative(folder)) for folder in folders]
        saved = Project(self.path, Manifest(FORMAT_VERSION, sources, sorted(photos, key=lambda photo: photo.name)))
        stored = sealed(_MANIFEST.dump_json(saved.manifest, indent=1))
        for folder in self.path, self.path / SPARE:
            write_atomically(folder / MANIFEST, stored)
        return saved

    def _tidy(self) -> None:
        """Remove what a killed job left. If the manifest's two copies differ, both become the one that was read."""
        remove_partial_files(self.results)
        for pointer in self.results.glob(f"*/{POINTER}"):
            Slot(pointer.parent).tidy()
        copies = [folder / MANIFEST for folder in (self.path, self.path / SPARE)]
        if len({copy.read_bytes() if copy.exists() else b"" for copy in copies}) > 1:
            try:
                _read_manifest(copies[0])
            except ValueError:
                kept = set_aside(copies[1], copies[0].read_bytes())
                warn(f"{copies[0]}: is kept as {kept}; to change it by hand, remove its `check`")
            except FileNotFoundError:
                pass
            for copy in copies:
                write_atomically(copy, sealed(_MANIFEST.dump_json(self.manifest, indent=1)))

    @property
    def photos(self) -> list[Photo]:
        return self.manifest.photos

    @cached_property
    def decisions(self) -> Decisions:
        return Decisions(self.path / DECISIONS, self.path / SPARE / DECISIONS)

    @cached_property
    def photos_by_name(self) -> dict[str, Photo]:
        return {photo.name: photo for photo in self.photos}

    def excluded_names(self) -> set[str]:
        """The photos that no stage may use."""
        excluded = self.decisions.of(EXCLUDED)
        return {photo.name for photo in self.photos if excluded.get(photo.id)}

    @cached_property
    def folders(self) -> list[Path]:
        """Where each source is now."""
        example = {photo.source: photo.file for photo in self.photos}
        beside = [(self.path.resolve() / source.relative).resolve() for source in self.manifest.sources]
        return [
            beside[index] if (beside[index] / example.get(index, "")).exists() else Path(source.absolute)
            for index, source in enumerate(self.manifest.sources)
        ]

    def path_of(self, photo: Photo) -> Path:
        return self.folders[photo.source] / photo.file

    @cached_property
    def photos_key(self) -> str:
        return key_of([(photo.name, photo.digest) for photo in self.photos])

    def calibration(self) -> tuple[Receipt, Path] | None:
        """The aligned site if it is accepted and was made from the poses that there are now, else those poses."""
        base, site = self.unaligned_calibration(), self.aligned.receipt()
        if site and self.alignment_accepted and site.options["base"] == (base[0].folder if base else ""):
            return site, self.aligned.path_of(site)
        return base

    def unaligned_calibration(self) -> tuple[Receipt, Path] | None:
        """Solved poses if there are any, else imported ones."""
        for slot in self.solved, self.imported:
            if receipt := slot.receipt():
                return receipt, slot.path_of(receipt)
        return None

    def calibration_inputs(self) -> str:
        return key_of(self.photos_key, self.decisions.key_for("calibration"))

    @property
    def alignment_accepted(self) -> bool:
        return bool(self.decisions.in_force(ACCEPTED.name))

    def alignment_inputs(self) -> str:
        base = self.unaligned_calibration()
        return key_of(self.calibration_inputs(), base and base[0].folder, self.decisions.key_for("alignment"))

    def splats_fit_calibration(self) -> bool:
        """False if there are none, or if they are in the frame of an earlier calibration or alignment."""
        trained, calibration = self.trained.receipt(), self.calibration()
        return bool(trained and calibration and trained.summary["calibration"] == calibration[0].folder)

    def training_inputs(self) -> str:
        """Starts with `pixel_inputs`."""
        looks = [given for topic in ("capture/appearance", "capture/time") if (given := self.decisions.in_force(topic))]
        return self.pixel_inputs() + (key_of(looks) if looks else "")

    def pixel_inputs(self) -> str:
        """Names all that decides which pixels training sees, and from where."""
        calibration = self.calibration()
        excluded = sorted(self.excluded_names())
        return key_of(
            self.photos_key, calibration and calibration[0].folder, excluded, self.decisions.key_for("training")
        )

    def calibration_status(self) -> Status:
        if not self.alignment_accepted or self.unaligned_status() is Status.STALE:
            return self.unaligned_status()
        site = self.aligned.receipt()
        return Status.CURRENT if site and site.inputs == self.alignment_inputs() else Status.STALE

    def unaligned_status(self) -> Status:
        if receipt := self.solved.receipt():
            return Status.CURRENT if receipt.inputs == self.calibration_inputs() else Status.STALE
        return (Status.STALE if self.is_curated else Status.CURRENT) if self.imported.receipt() else Status.MISSING

    @property
    def is_curated(self) -> bool:
        """Whether imported poses are to be solved again. Without matches, exclusions only trim them."""
        topics = (*_CURATING, "excluded") if self.foreign.receipt() else _CURATING
        return self.solved.is_damaged or any(self.decisions.in_force(f"calibration/{topic}") for topic in topics)

    def training_status(self) -> Status:
        if not (receipt := self.trained.receipt()):
            return Status.MISSING
        current = receipt.inputs == self.training_inputs() and self.calibration_status() is Status.CURRENT
        return Status.CURRENT if current else Status.STALE

    def calibration_options(self) -> CalibrationOptions:
        """Those last used."""
        receipt = self.solved.last_receipt()
        return TypeAdapter(CalibrationOptions).validate_python(receipt.options if receipt else {})

    def training_options(self) -> TrainingOptions:
        """Those last used, but for the tracker: it is code, and a project must not be able to name code to run."""
        receipt = self.trained.last_receipt()
        options = TypeAdapter(TrainingOptions).validate_python(receipt.options if receipt else {})
        return replace(options, tracker_model=None)

    def _relative(self, folder: Path) -> str:
        with suppress(ValueError):  # another drive, on Windows
            return Path(os.path.relpath(folder, self.path.resolve())).as_posix()
        return str(folder)


def _read_manifest(path: Path) -> Manifest:
    """Raises `ValueError` if it is damaged. It goes photo by photo, so that the window's thread runs meanwhile."""
    stored = json.loads(text := path.read_bytes(), object_hook=lambda each: each)
    if not isinstance(stored, dict) or not isinstance(version := stored.get("format"), int):
        raise ValueError("it names no format")
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: saved by a newer Scenewright (format {version}); upgrade to open it")
    if not is_intact(text) or not isinstance(photos := stored.pop("photos", None), list):
        raise ValueError("it is not as it was stored")
    return replace(_MANIFEST.validate_python(stored), photos=list(map(_PHOTO.validate_python, photos)))


def _is_foreign(path: Path) -> bool:
    """A project that has lost its manifest keeps the rest when it is imported again."""
    own = (RESULTS, DECISIONS, MASK_PICTURES) if path.with_name(RESULTS).is_dir() else ()
    return not path.name.startswith(".") and path.name not in own
