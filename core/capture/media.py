"""Photos that the project cuts from videos and panoramas. They are kept inside it, as a source like any other."""

import shutil
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter, ValidationError

from scenewright.core.arrays import Array
from scenewright.core.capture.frame_log import FrameLog
from scenewright.core.capture.options import CaptureOptions
from scenewright.core.formats.atomic import replacing, write_atomically
from scenewright.core.formats.telemetry import Track
from scenewright.core.progress import warn
from scenewright.core.project.integrity import Damaged, has_digest, read_sealed, sealed
from scenewright.core.project.project import Project
from scenewright.core.project.slots import key_of
from scenewright.core.scene.photo import Photo

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".mpg", ".3gp"})
_RECORD, _FRAMES, _TRACKS = "origin.json", "frames.npz", "tracks"


@dataclass(frozen=True)
class Origin:
    """A video or a panorama, and how it is cut."""

    id: str
    """Its photos' ids derive from this, so decisions about them outlast a new cut."""
    name: str
    """What its photos' names start with."""
    path: str
    relative: str
    """From the project, in case both move."""
    digest: str
    options: CaptureOptions
    telemetry: str = ""
    telemetry_digest: str = ""

    @property
    def is_video(self) -> bool:
        return Path(self.path).suffix.lower() in VIDEO_SUFFIXES

    @property
    def folder(self) -> str:
        return key_of(self.id, self.name, self.digest, self.telemetry_digest, self.options)


@dataclass(frozen=True)
class Cut:
    origin: Origin
    photos: list[Photo]
    problems: list[str] = field(default_factory=list)


@cache
def _records() -> TypeAdapter[Cut]:
    """Built on first use, which plain photos never make."""
    return TypeAdapter(Cut)


class Media:
    """A folder for each cut. One counts once the project's photo list names its files, so a new cut lands at once."""

    def __init__(self, project: Project) -> None:
        self._project, self.path = project, project.results.resolve() / "media"

    def folder_of(self, photo: Photo) -> str:
        """Empty for a photo that was not cut from anything."""
        is_cut = photo.time_s is not None or photo.rig_slot is not None
        return photo.file.partition("/")[0] if is_cut and self._project.folders[photo.source] == self.path else ""

    def cuts(self) -> dict[str, Cut]:
        """By folder."""
        folders = dict.fromkeys(filter(None, map(self.folder_of, self._project.photos)))
        cuts = {folder: self.cut_in(folder) for folder in folders}
        for folder in (folder for folder, cut in cuts.items() if not cut):
            warn(str(Damaged(self.path / folder)))
        return {folder: cut for folder, cut in cuts.items() if cut}

    def cut_in(self, folder: str) -> Cut | None:
        try:
            cut = _records().validate_json(read_sealed(self.path / folder / _RECORD))
        except (FileNotFoundError, ValidationError, Damaged):
            return None  # importing its file makes it again
        return cut if not cut.origin.is_video or (self.path / cut.origin.folder / _FRAMES).exists() else None

    def whole_cut_in(self, folder: str) -> Cut | None:
        """Only if none of its files is missing or damaged. It reads them all."""
        if (cut := self.cut_in(folder)) and cut.origin.is_video:
            try:
                self.frame_log(cut.origin)
            except Damaged:
                return None
        return cut if cut and all(has_digest(self.path / photo.file, photo.digest) for photo in cut.photos) else None

    def locate(self, origin: Origin) -> Path:
        beside = (self._project.path.resolve() / origin.relative).resolve()
        return beside if beside.is_file() else Path(origin.path)

    def record(self, cut: Cut) -> None:
        record = sealed(_records().dump_json(cut, exclude_defaults=True))
        write_atomically(self.path / cut.origin.folder / _RECORD, record)

    def frame_log(self, origin: Origin) -> FrameLog:
        return FrameLog(**_read_arrays(self.path / origin.folder / _FRAMES))

    def keep_frame_log(self, origin: Origin, log: FrameLog) -> None:
        with replacing(self.path / origin.folder / _FRAMES) as stream:
            np.savez(stream, **vars(log))

    def tracks(self) -> dict[str, Array]:
        """The positions in telemetry files that came without a video, by file name."""
        stored = map(_read_arrays, sorted((self.path / _TRACKS).glob("*.npz")))
        return dict(sorted(((str(each["name"]), each["gps"]) for each in stored), key=lambda item: item[0]))

    def keep_track(self, name: str, track: Track) -> None:
        with replacing(self.path / _TRACKS / f"{key_of(name)}.npz") as stream:
            np.savez(stream, name=name, gps=track.gps)

    def sweep(self, photos: Iterable[Photo]) -> None:
        """Delete the cuts that none of these photos is in."""
        used = {_TRACKS, *(photo.file.partition("/")[0] for photo in photos)}
        for folder in self.path.glob("*/"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        with np.load(path) as stored:
            return dict(stored)
    except (ValueError, EOFError, BadZipFile, FileNotFoundError, RuntimeError, zlib.error):
        raise Damaged(path) from None
