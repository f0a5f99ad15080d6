"""A project's masks. Each is a decision that names a PNG, kept beside the log so that undo can bring it back."""

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.formats.images import opened
from scenewright.core.project.decisions import Changes, Topic
from scenewright.core.project.integrity import has_digest
from scenewright.core.project.layout import MASK_PICTURES
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import DEFAULT_USES, MASKED, Mask, MaskKind, MaskUse, Origin
from scenewright.core.scene.photo import Photo

MASKS, USES = Topic("masks/mask", Mask), Topic("masks/use", MaskUse)
FOR_FEATURES, FOR_TRAINING = Topic("calibration/mask", str), Topic("training/mask", str)
"""The pictures that each stage honours, so that a mask makes stale only the stages that it bears on."""

LONGEST_PX = 2048
READING = Lock()
"""Photos load on many threads, and the decision log parses a topic when it is first asked for."""

Place = tuple[str, MaskKind]
"""A photo's id, and which of its masks."""


class Masks:
    """The masks in force when it was made."""

    def __init__(self, project: Project) -> None:
        self._folder, decisions = project.path / MASK_PICTURES, project.decisions
        self._storing = Lock()
        with READING:
            self._masks, uses = decisions.of(MASKS), decisions.of(USES)
            self._features, self._training = decisions.of(FOR_FEATURES), decisions.of(FOR_TRAINING)
        self.uses = {kind: uses.get(kind, DEFAULT_USES[kind]) for kind in MaskKind}

    def of(self, photo: Photo, kind: MaskKind) -> Mask | None:
        return self._masks.get(_key(photo.id, kind))

    def for_features(self, photo: Photo) -> list[str]:
        """Names of pictures. They change only when the photo's masks do, so they can be part of a result's key."""
        return _pictures(self._features, photo)

    def for_training(self, photo: Photo) -> list[str]:
        return _pictures(self._training, photo)

    def read(self, picture: str) -> Array:
        if not is_whole_picture(path := self._folder / f"{Path(picture).name}.png"):
            raise InputError(f"{path}: this mask is missing or damaged; restore it, or clear the mask that names it")
        with opened(path) as image:
            return np.array(image.convert("L"))

    def covered(self, pictures: list[str], size: tuple[int, int]) -> Array:
        """Which pixels any of them masks. Edges round outwards."""
        covered = np.zeros(size[::-1], bool)
        for picture in pictures:
            masked = Image.fromarray((self.read(picture) == MASKED).astype(np.uint8) * 255)
            covered |= np.asarray(masked.resize(size, Image.Resampling.BILINEAR)) > 48
        return covered

    def cut_out(self, image: Array, pictures: list[str]) -> Array:
        """RGB or RGBA bytes, with alpha 0 wherever one of `pictures` masks them."""
        if not pictures:
            return image
        alpha = image[..., 3] if image.shape[2] == 4 else np.uint8(255)
        return np.dstack([image[..., :3], alpha * ~self.covered(pictures, (image.shape[1], image.shape[0]))])

    def store(self, levels: Array, origin: Origin) -> Mask:
        """Keep a picture of booleans or of levels. It takes effect once `changes` that name it are recorded."""
        stream = io.BytesIO()
        Image.fromarray(levels).save(stream, "PNG")
        name = hashlib.sha256(stream.getbuffer()).hexdigest()[:20]
        with self._storing:  # two threads may bring the same picture
            if not is_whole_picture(path := self._folder / f"{name}.png"):
                write_atomically(path, stream.getvalue())
        return Mask(name, origin)

    def changes(self, masks: Mapping[Place, Mask | None]) -> Changes:
        return MASKS.changes({_key(*place): mask for place, mask in masks.items()}) | _honoured(masks, self.uses)

    def use_changes(self, kind: MaskKind, use: MaskUse) -> Changes:
        places = ((key.rpartition("/"), mask) for key, mask in self._masks.items())
        masks = {(photo_id, kind): mask for (photo_id, _, of_kind), mask in places if of_kind == kind}
        return USES.changes({kind: use}) | _honoured(masks, {kind: use})


def is_whole_picture(path: Path) -> bool:
    return has_digest(path, path.stem)


def _key(photo_id: str, kind: MaskKind) -> str:
    return f"{photo_id}/{kind}"


def _pictures(honoured: Mapping[str, str], photo: Photo) -> list[str]:
    return [honoured[key] for kind in MaskKind if (key := _key(photo.id, kind)) in honoured]


def _honoured(masks: Mapping[Place, Mask | None], uses: Mapping[MaskKind, MaskUse]) -> Changes:
    pictures = [(_key(*place), mask.picture if mask else None, uses[place[1]]) for place, mask in masks.items()]
    features = FOR_FEATURES.changes({key: picture if use.features else None for key, picture, use in pictures})
    return features | FOR_TRAINING.changes({key: picture if use.training else None for key, picture, use in pictures})
