"""What moves in a project's clips. It is found once for each clip, from that clip's frames alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.dynamic.clips import Clip
from scenewright.core.dynamic.corners import FOLLOWED_PX, Corners, follow_corners
from scenewright.core.dynamic.gestures import measure_gestures
from scenewright.core.dynamic.movers import moving_masks
from scenewright.core.masking.flow import WORKING_PX
from scenewright.core.masking.shapes import resized
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.project import Project
from scenewright.core.project.slots import Slot, key_of
from scenewright.core.scene.masks import fitted_size
from scenewright.core.stages.frames import working_image

_METHOD = "2"  # part of every key: change it when corners or masks would come out differently


@dataclass(frozen=True, eq=False)
class Movers:
    bits: Array
    width: int

    def mask(self, frame: int, size: tuple[int, int] | None = None) -> Array:
        """(H, W) booleans over the upright, still distorted picture, with a small margin. `size` is (W, H)."""
        mask = np.unpackbits(self.bits[frame], axis=1, count=self.width)
        return (resized(mask, size) if size else mask) > 0.5


def corners_of(project: Project, clip: Clip, reporter: Reporter = SILENT) -> Corners:
    """Among other things, they tell whether its camera is fixed."""

    def follow() -> dict[str, Any]:
        pictures = (working_image(project, photo, FOLLOWED_PX) for photo in clip.frames)
        pictures_done = reporter.track(f"Following {clip.name}", pictures, len(clip.frames))
        return vars(follow_corners(pictures_done, 1 / _scale(clip, FOLLOWED_PX), clip.rate_hz))

    return Corners(**_kept(project, clip, "corners", follow))


def movers_of(project: Project, clip: Clip, reporter: Reporter = SILENT) -> Movers:
    def find() -> dict[str, Any]:
        def picture_of(frame: int) -> Array:
            return working_image(project, clip.frames[frame])

        corners = corners_of(project, clip, reporter)
        masks = moving_masks(picture_of, corners, _scale(clip, WORKING_PX), clip.rate_hz, reporter)
        return vars(Movers(np.array([np.packbits(mask, axis=1) for mask in masks]), picture_of(0).shape[1]))

    return Movers(**_kept(project, clip, "movers", find))


def gestures_of(project: Project, clip: Clip, reporter: Reporter = SILENT) -> Array:
    def measure() -> dict[str, Any]:
        corners, movers = corners_of(project, clip, reporter), movers_of(project, clip, reporter)
        pictures = (working_image(project, photo, FOLLOWED_PX) for photo in clip.frames)
        pictures_done = reporter.track(f"Measuring motion in {clip.name}", pictures, len(clip.frames))
        return {"gestures": measure_gestures(pictures_done, movers.mask, corners, clip.rate_hz)}

    gestures: Array = _kept(project, clip, "gestures", measure)["gestures"]
    return gestures


def _scale(clip: Clip, longest_px: int) -> float:
    photo = clip.frames[0]
    return max(fitted_size(photo.width, photo.height, longest_px)) / max(photo.width, photo.height)


def _kept(project: Project, clip: Clip, kind: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    slot = Slot(project.results / "clips" / key_of(clip.key) / kind)
    inputs = key_of(_METHOD, [photo.digest for photo in clip.frames], round(clip.rate_hz))
    if (receipt := slot.receipt()) and receipt.inputs == inputs:
        with reading(slot.path_of(receipt) / f"{kind}.h5") as file:
            return {name: stored[()] if stored.shape else stored[()].item() for name, stored in file.items()}
    fields = compute()
    with slot.publishing(inputs, None, None) as folder, writing(folder / f"{kind}.h5") as file:
        for name, value in fields.items():
            file.create_dataset(name, data=value, compression="lzf" if np.ndim(value) else None)
    return fields
