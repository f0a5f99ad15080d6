"""What is to be blurred: the regions that detectors found, and what people drew, cleared and reviewed."""

import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.project.decisions import Changes, Topic
from scenewright.core.project.masks import READING
from scenewright.core.project.project import Project
from scenewright.core.project.shards import Record, ShardStore
from scenewright.core.project.slots import key_of
from scenewright.core.scene.masks import Box, Private, Region, rounded
from scenewright.core.scene.photo import Photo

DETECTORS, _ALL = Topic("training/blur", tuple[str, ...]), "all"
"""In force while blurring is on."""
DRAWN = Topic("training/blur-drawn", tuple[Box, ...])
CLEARED = Topic("training/blur-cleared", tuple[Box, ...])
"""Found regions that hide nothing private. One that is found anew in another place is blurred again."""
REVIEWED = Topic("privacy/reviewed", str)

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
_METHOD = "blur-1"  # part of every key: change it when regions would come out differently


class Privacy:
    """The state when it was made."""

    def __init__(self, project: Project) -> None:
        self._project, self.folder, decisions = project, project.results / "private", project.decisions
        with READING:
            self.detectors = decisions.of(DETECTORS).get(_ALL, ())
            self._drawn, self._cleared = decisions.of(DRAWN), decisions.of(CLEARED)
            self._reviewed = decisions.of(REVIEWED)
            shards = frozenset(self.folder.glob("*.h5")) if self.detectors else None
            self._found = _store(self.folder, shards) if shards else None

    @property
    def in_force(self) -> bool:
        return bool(self.detectors or self._drawn)

    def key(self, photo: Photo) -> str:
        return key_of(_METHOD, photo.digest, photo.orientation, self.detectors)

    def is_waiting(self, photo: Photo) -> bool:
        """Blurring is on, and the photo has not been searched yet."""
        return bool(self.detectors) and not (self._found and self.key(photo) in self._found)

    def is_reviewed(self, photo: Photo) -> bool:
        return photo.id in self._reviewed and self._reviewed[photo.id] == self.key(photo)

    def regions(self, photo: Photo) -> list[Region]:
        """For review: cleared ones too."""
        found = regions_in(self._found[self.key(photo)]) if self._found and not self.is_waiting(photo) else []
        cleared = self._cleared.get(photo.id, ())
        drawn = [Region(box, Private.DRAWN) for box in self._drawn.get(photo.id, ())]
        return [Region(each.box, each.what, each.score, each.box not in cleared) for each in found] + drawn

    def boxes_to_blur(self, photo: Photo) -> list[Box]:
        """Refuses a photo that may show something unblurred."""
        path = self._project.path_of(photo)
        if self.is_waiting(photo):
            raise InputError(f"{path}: not yet searched for faces and plates; run `scenewright blur` first")
        if self._found and self._found[self.key(photo)]["checksum"][0] != checksum(path):
            raise InputError(f"{path}: has changed since it was searched for faces and plates; import it again")
        return [region.box for region in self.regions(photo) if region.blurred]

    def drawing(self, boxes: Mapping[str, Iterable[Box]]) -> Changes:
        """Add boxes, by photo id."""
        joined = {key: (*self._drawn.get(key, ()), *map(rounded, new)) for key, new in boxes.items()}
        return DRAWN.changes({key: tuple(dict.fromkeys(each)) or None for key, each in joined.items()})

    def toggling(self, photo: Photo, region: Region) -> Changes:
        """Delete a drawn region; clear a found one, or blur it again."""
        topic, boxes = (DRAWN, self._drawn) if region.what is Private.DRAWN else (CLEARED, self._cleared)
        return topic.changes({photo.id: tuple(sorted(set(boxes.get(photo.id, ())) ^ {region.box})) or None})

    def reviewing(self, photos: Iterable[Photo]) -> Changes:
        return REVIEWED.changes({photo.id: self.key(photo) for photo in photos if not self.is_waiting(photo)})


def switching(detectors: tuple[str, ...]) -> Changes:
    """Blurring on with these detectors, or off with none."""
    return DETECTORS.changes({_ALL: detectors or None})


def checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def as_record(regions: list[Region], file_checksum: int) -> Record:
    rows = [(*region.box, list(Private).index(region.what), region.score) for region in regions]
    return {"regions": np.array(rows, float).reshape(-1, 6), "checksum": np.array([file_checksum])}


def regions_in(record: Record) -> list[Region]:
    return [Region(rounded(row[:4]), list(Private)[int(row[4])], row[5]) for row in record["regions"].tolist()]


@lru_cache(maxsize=1)
def _store(folder: Path, shards: frozenset[Path]) -> ShardStore:
    """Opened again only when there are other `shards`."""
    return ShardStore(folder)
