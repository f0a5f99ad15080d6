"""Proposing masks, carrying them along a sequence, and what each kind is used for."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.masking.flow import carry_mask
from scenewright.core.masking.motion import Backdrop, movers_between
from scenewright.core.masking.regions import grow_strokes, propose_ground, propose_sky
from scenewright.core.masking.shapes import resized
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import MASKED, SPARED, Mask, MaskKind, Origin
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.frames import chosen_photos, outwards_from, runs_of, working_image
from scenewright.core.stages.loading import load_calibration

DEFAULT_SEGMENTER = "CIDAS/clipseg-rd64-refined"
PROMPTS = {
    MaskKind.MOVING: ("a person", "a car", "a bicycle", "an animal"),
    MaskKind.OPERATOR: ("a hand", "a tripod", "the bonnet of a car"),
    MaskKind.SKY: ("the sky",),
    MaskKind.GROUND: ("the ground", "a road"),
}
_BACKDROP_FRAMES, _MIN_FRAMES = 15, 5

_Proposer = Callable[[Photo], Array]


@dataclass(frozen=True)
class KindSummary:
    photos: dict[str, int]
    """By where the mask came from."""
    features: bool
    training: bool


@dataclass(frozen=True)
class MaskSummary:
    changed: int
    kinds: dict[str, KindSummary]

    def __str__(self) -> str:
        lines = [f"Masks changed: {self.changed:,}"] * bool(self.changed)
        for kind, each in self.kinds.items():
            counts = ", ".join(f"{count:,} {origin}" for origin, count in each.photos.items()) or "none"
            stages = " and ".join(["features"] * each.features + ["training"] * each.training)
            lines.append(f"{kind:9} {counts}; {f'left out of {stages}' if stages else 'only a label'}")
        return "\n".join(lines)


def mask_summary(project: Path | str, changed: int = 0) -> MaskSummary:
    masks, kinds = Masks(opened := Project.open(Path(project))), {}
    for kind, use in masks.uses.items():
        origins = Counter(str(mask.origin) for photo in opened.photos if (mask := masks.of(photo, kind)))
        kinds[str(kind)] = KindSummary(dict(origins), use.features, use.training)
    return MaskSummary(changed, kinds)


def record_masks(
    project: Project, kind: MaskKind, verb: str, made: Mapping[Photo, Mask | None], computed: bool = False
) -> MaskSummary:
    """As one undoable edit. A mask that a person painted or imported, even during the job, outranks a computed one."""
    project.decisions.refresh()
    masks = Masks(project)
    changed = {
        (photo.id, kind): mask
        for photo, mask in made.items()
        if mask != masks.of(photo, kind) and (not computed or _is_open(masks, photo, kind))
    }
    if changed:
        project.decisions.record(f"{verb} {kind} masks in {len(changed):,} photos", masks.changes(changed))
    return mask_summary(project.path, len(changed))


def propose_masks(
    project: Path | str,
    kind: MaskKind,
    photos: Sequence[str] = (),
    *,
    prompts: Sequence[str] = (),
    model: str = "",
    reporter: Reporter = SILENT,
) -> MaskSummary:
    """By the built-in method, or by text-prompted segmentation if `prompts` or a `model` is given."""
    masks, kind = Masks(opened := Project.open(Path(project))), MaskKind(kind)
    chosen = [photo for photo in chosen_photos(opened, photos) if _is_open(masks, photo, kind)]
    if not chosen:
        reporter.notice(f"These photos have painted or imported {kind} masks, which are kept.")
        return mask_summary(project)
    batches: Iterable[tuple[list[Photo], _Proposer]]
    if prompts or model:
        batches = [(chosen, _prompted(opened, model or DEFAULT_SEGMENTER, list(prompts or PROMPTS[kind]), reporter))]
    elif kind in (MaskKind.SKY, MaskKind.GROUND):
        batches = [(chosen, _from_one_photo(opened, kind))]
    else:
        batches = _from_sequences(opened, kind, set(chosen), reporter)
    made: dict[Photo, Mask | None] = {}
    for batch, proposer in batches:
        for photo, found in zip(batch, reporter.map("Proposing masks", proposer, batch), strict=True):
            made[photo] = masks.store(found, Origin.PROPOSED) if found.any() else None
    if not any(made.values()):
        reporter.notice(f"Nothing was found for a {kind} mask. Paint a few strokes and grow them instead.")
    return record_masks(opened, kind, "Propose", made, computed=True)


def carry_masks(project: Path | str, kind: MaskKind, photo: str, *, reporter: Reporter = SILENT) -> MaskSummary:
    """From one photo both ways along its sequence, up to the next painted or imported mask."""
    masks, kind = Masks(opened := Project.open(Path(project))), MaskKind(kind)
    start, mask = _masked_photo(opened, kind, photo)
    made: dict[Photo, Mask | None] = {}
    if kind is MaskKind.OPERATOR:  # it keeps its place in the frame
        after, before = outwards_from(opened, start, unordered_too=True)
        return record_masks(
            opened, kind, "Carry", dict.fromkeys(after + before, Mask(mask.picture, Origin.CARRIED)), computed=True
        )
    for frames in outwards_from(opened, start):
        last_image = working_image(opened, start)
        last = resized(masks.read(mask.picture) == MASKED, last_image.shape[1::-1])
        for frame in reporter.track("Carrying the mask", frames, len(frames)):
            if not _is_open(masks, frame, kind):
                break
            carried = carry_mask(last, last_image, image := working_image(opened, frame))
            if carried is None or carried.max() <= 0.5:
                reporter.notice(f"The mask was lost at {frame.name}. If it is still in view, paint it again there.")
                break
            made[frame], last, last_image = masks.store(carried > 0.5, Origin.CARRIED), carried, image
    return record_masks(opened, kind, "Carry", made, computed=True)


def grow_mask(project: Path | str, kind: MaskKind, photo: str, *, reporter: Reporter = SILENT) -> MaskSummary:
    """Spread a few strokes over all of the thing that they lie on."""
    masks, kind = Masks(opened := Project.open(Path(project))), MaskKind(kind)
    chosen, mask = _masked_photo(opened, kind, photo)
    reporter.progress("Growing the strokes", 0.0)
    image, levels = working_image(opened, chosen), masks.read(mask.picture)
    painted, spared = (resized(levels == level, image.shape[1::-1]) > 0.5 for level in (MASKED, SPARED))
    found = resized(grow_strokes(image, painted, spared), levels.shape[::-1]) > 0.5
    levels[found & (levels != SPARED)] = MASKED
    return record_masks(opened, kind, "Grow", {chosen: masks.store(levels, Origin.PAINTED)})


def clear_masks(project: Path | str, kind: MaskKind, photos: Sequence[str] = ()) -> MaskSummary:
    opened = Project.open(Path(project))
    return record_masks(opened, MaskKind(kind), "Clear", dict.fromkeys(chosen_photos(opened, photos)))


def use_masks(
    project: Path | str, kind: MaskKind, *, features: bool | None = None, training: bool | None = None
) -> MaskSummary:
    """Say which stages leave out what this kind of mask covers. What is not given stays as it is."""
    masks, kind = Masks(opened := Project.open(Path(project))), MaskKind(kind)
    given = {name: value for name, value in (("features", features), ("training", training)) if value is not None}
    if (use := replace(masks.uses[kind], **given)) != masks.uses[kind]:
        opened.decisions.record(f"Change the use of {kind} masks", masks.use_changes(kind, use))
    return mask_summary(project)


def _is_open(masks: Masks, photo: Photo, kind: MaskKind) -> bool:
    return not (mask := masks.of(photo, kind)) or mask.is_computed


def _masked_photo(project: Project, kind: MaskKind, name: str) -> tuple[Photo, Mask]:
    photo, *others = chosen_photos(project, [name])
    if others or not (mask := Masks(project).of(photo, kind)):
        raise InputError(f"{name}: is not one photo with a {kind} mask; paint, import or propose one first")
    return photo, mask


def _prompted(project: Project, source: str, prompts: list[str], reporter: Reporter) -> _Proposer:
    from scenewright.core.models.segmenter import Segmenter

    reporter.progress("Loading the segmenter", 0.0)
    segmenter = Segmenter(source)
    return lambda photo: segmenter.segment(working_image(project, photo), prompts)


def _from_one_photo(project: Project, kind: MaskKind) -> _Proposer:
    models = load_calibration(project).models if project.calibration() else []
    posed = {view.name: (model, view) for model in models for view in model.views}
    propose = propose_sky if kind is MaskKind.SKY else propose_ground
    return lambda photo: propose(working_image(project, photo), posed.get(photo.name))


def _from_sequences(
    project: Project, kind: MaskKind, chosen: set[Photo], reporter: Reporter
) -> Iterator[tuple[list[Photo], _Proposer]]:
    runs = runs_of(project, unordered_too=kind is MaskKind.OPERATOR)
    if short := sum(photo in chosen for run in runs if len(run) < _MIN_FRAMES for photo in run):
        reporter.notice(f"Photos left alone, being in no sequence of {_MIN_FRAMES} frames or more: {short:,}.")
    for run in runs:
        if len(run) >= _MIN_FRAMES and (photos := [photo for photo in run if photo in chosen]):
            yield photos, _within(project, kind, run)


def _within(project: Project, kind: MaskKind, run: list[Photo]) -> _Proposer:
    spaced = np.unique(np.linspace(0, len(run) - 1, _BACKDROP_FRAMES).round().astype(int))
    backdrop = Backdrop([working_image(project, run[at]) for at in spaced])
    if kind is MaskKind.OPERATOR:
        operator = backdrop.operator() & (not backdrop.camera_is_fixed)
        return lambda photo: operator
    if backdrop.camera_is_fixed:
        return lambda photo: backdrop.movers(working_image(project, photo))
    place = {photo: at for at, photo in enumerate(run)}

    def movers(photo: Photo) -> Array:
        beside = [run[at] for at in (place[photo] - 1, place[photo] + 1) if 0 <= at < len(run)]
        return movers_between(working_image(project, photo), [working_image(project, each) for each in beside])

    return movers
