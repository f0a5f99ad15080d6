"""Masks made elsewhere, as COLMAP and nerfstudio keep them: a picture for each photo, black where it is ignored."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.formats.images import PHOTO_SUFFIXES, opened, read_image, turned_size
from scenewright.core.masking.shapes import resized
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.masks import LONGEST_PX, Masks
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import Mask, MaskKind, Origin, fitted_size
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.frames import chosen_photos
from scenewright.core.stages.masks import MaskSummary, record_masks

_ASPECT_SLACK = 0.03


def import_masks(
    project: Path | str,
    kind: MaskKind,
    source: Path | str,
    photos: Sequence[str] = (),
    *,
    invert: bool = False,
    reporter: Reporter = SILENT,
) -> MaskSummary:
    """`source` is a folder of masks, or one picture for all of `photos`. With `invert`, white is masked."""
    masks, source = Masks(held := Project.open(Path(project))), Path(source)
    chosen = chosen_photos(held, photos)
    files = dict.fromkeys(chosen, source) if source.is_file() else _files_for(chosen, source)
    if len(files) < len(chosen):
        reporter.notice(f"{source} has masks for {len(files):,} of {len(chosen):,} photos.")
    turns = {photo: (file, _orientation(file, photo)) for photo, file in files.items()}

    def store(turn: tuple[Path, int]) -> tuple[Mask, float]:
        image = read_image(*turn)
        has_holes = image.shape[2] == 4 and image[..., 3].min() < 128
        levels = image[..., 3] if has_holes else np.maximum.reduce([image[..., band] for band in range(3)])
        # Some tools write 0 and 1, or class numbers; only JPEG smears zero.
        ignored = (levels < (128 if has_holes or levels.max() > 250 else 1)) != invert
        small = resized(ignored, fitted_size(image.shape[1], image.shape[0], LONGEST_PX)) > 0.25
        return masks.store(small, Origin.IMPORTED), float(small.mean())

    distinct = list(dict.fromkeys(turns.values()))
    stored = dict(zip(distinct, reporter.map("Reading masks", store, distinct), strict=True))
    if (share := np.mean([share for _, share in stored.values()])) > 0.6:
        reporter.notice(f"These masks hide {share:.0%} of their photos. If that is the wrong part, invert them.")
    return record_masks(held, MaskKind(kind), "Import", {photo: stored[turn][0] for photo, turn in turns.items()})


def _files_for(photos: list[Photo], folder: Path) -> dict[Photo, Path]:
    """For `a/b.jpg`: `a/b.jpg.png` as in COLMAP, or `a/b.png` as in nerfstudio; else the same without `a/`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder or picture")
    pictures = sorted(path for path in folder.rglob("*") if path.suffix.lower() in PHOTO_SUFFIXES)
    by_stem = {path.relative_to(folder).with_suffix("").as_posix().casefold(): path for path in pictures}
    names = {photo: PurePosixPath(photo.name.casefold()) for photo in photos}
    for spell in (str, lambda name: name.name):
        claims = defaultdict(list)
        for photo, name in names.items():
            if file := by_stem.get(spell(name)) or by_stem.get(spell(name.with_suffix(""))):
                claims[file].append(photo)
        for file, claimants in claims.items():
            if len(claimants) > 1:
                both = f"{claimants[0].name} or {claimants[1].name}"
                raise InputError(f"{file}: could be the mask of {both}; name the photos that these masks are for")
        if claims:
            return {claimants[0]: file for file, claimants in claims.items()}
    raise InputError(f"{folder}: holds no mask named after a photo, such as {photos[0].name}.png")


def _orientation(file: Path, photo: Photo) -> int:
    """A mask lies as its photo is stored, unless its shape shows that it is upright already."""
    with opened(file) as image:
        size = image.size
    for orientation in photo.orientation, 1:
        width, height = turned_size(size, orientation)
        if abs(width * photo.height / (height * photo.width) - 1) < _ASPECT_SLACK:
            return orientation
    raise InputError(f"{file}: {size[0]}x{size[1]} is not the shape of {photo.name}, {photo.width}x{photo.height}")
