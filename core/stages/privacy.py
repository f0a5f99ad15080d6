"""Finding faces and number plates, and the review of what was found. `load_photo` does the blurring."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.images import read_image
from scenewright.core.masking.flow import carry_box, flow_between
from scenewright.core.masking.private import MIN_SCORE, is_covered, meaning_of, private_parts, private_things
from scenewright.core.models.detector import Detector, reading_size
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.privacy import DEFAULT_DETECTOR, Privacy, as_record, checksum, regions_in, switching
from scenewright.core.project.project import Project
from scenewright.core.project.shards import ShardStore
from scenewright.core.scene.masks import Box, Private, Region
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.frames import chosen_photos, outwards_from, runs_of, working_image

_SURE = 0.8  # a find this sure is followed into frames where it was missed
_BRIDGED_FRAMES = 3
_MISSED = 0.5  # of a followed region, with less than this blurred already


@dataclass(frozen=True)
class BlurSummary:
    detectors: list[str]
    """None while blurring is off."""
    photos: int
    waiting: int
    """Photos not yet searched, which can be neither exported nor trained on."""
    reviewed: int
    blurred_regions: int
    regions: dict[str, list[dict[str, object]]]
    """Only if asked for: by photo, with boxes in pixels."""

    def __str__(self) -> str:
        lines = [
            f"{name}  {number}  {each['what']:7}  {each['box']}{'' if each['blurred'] else '  cleared'}"
            for name, regions in self.regions.items()
            for number, each in enumerate(regions, 1)
        ]
        state = f"Blurring is on, with {', '.join(self.detectors)}" if self.detectors else "Detection is off"
        lines.append(f"{state}. Regions blurred: {self.blurred_regions:,}.")
        if self.detectors:
            lines[-1] += f" Photos reviewed: {self.reviewed:,} of {self.photos:,}."
        if self.waiting:
            lines.append(f"Not yet searched, so neither exported nor trained on: {self.waiting:,}.")
        return "\n".join(lines)


def blur(project: Path | str, detectors: Sequence[str] = (), *, reporter: Reporter = SILENT) -> BlurSummary:
    """Turn blurring on, and search the photos that have not been searched. `detectors` are hub names or folders.

    It is on from the first moment, so a search that fails or is stopped lets nothing out.
    """
    with Project.writing(Path(project)) as opened:
        before = Privacy(opened).detectors
        named = tuple(str(Path(each).resolve()) if Path(each).is_dir() else each for each in detectors)
        if (wanted := named or before or (DEFAULT_DETECTOR,)) != before:
            opened.decisions.record("Blur faces and plates", switching(wanted))
        privacy = Privacy(opened)
        if waiting := [photo for photo in opened.photos if privacy.is_waiting(photo)]:
            with ShardStore(opened.results / "detections") as found, ShardStore(privacy.folder) as final:
                _detect(
                    opened, privacy, [photo for photo in waiting if privacy.key(photo) not in found], found, reporter
                )
                _bridge_gaps(opened, privacy, found, final, reporter)
    return blur_summary(project)


def stop_blurring(project: Path | str) -> BlurSummary:
    """Regions drawn by hand stay blurred."""
    if Privacy(opened := Project.open(Path(project))).detectors:
        opened.decisions.record("Stop blurring faces and plates", switching(()))
    return blur_summary(project)


def blur_summary(project: Path | str, listed: Sequence[str] | None = None) -> BlurSummary:
    """`listed` are globs of the photos whose regions to give."""
    privacy = Privacy(opened := Project.open(Path(project)))

    def described(photo: Photo, region: Region) -> dict[str, object]:
        box = [round(edge * size) for edge, size in zip(region.box, 2 * (photo.width, photo.height), strict=True)]
        return {"what": str(region.what), "box": box, "score": region.score, "blurred": region.blurred}

    shown = [] if listed is None else chosen_photos(opened, listed)
    return BlurSummary(
        list(privacy.detectors),
        len(opened.photos),
        sum(map(privacy.is_waiting, opened.photos)),
        sum(map(privacy.is_reviewed, opened.photos)),
        sum(region.blurred for photo in opened.photos for region in privacy.regions(photo)),
        {photo.name: [described(photo, region) for region in privacy.regions(photo)] for photo in shown},
    )


def draw_region(
    project: Path | str, photos: Sequence[str], box_px: Box, *, track: bool = False, reporter: Reporter = SILENT
) -> BlurSummary:
    """Blur a box (left, top, right, bottom) in these photos. `track` follows it along their sequences."""
    opened, boxes = Project.open(Path(project)), dict[str, list[Box]]()
    left, top, right, bottom = box_px
    for photo in chosen_photos(opened, photos):
        overlaps = max(left, 0) < min(right, photo.width) and max(top, 0) < min(bottom, photo.height)
        if not overlaps or not math.isfinite(sum(box_px)):
            raise InputError(f"{photo.name}: the box {box_px} covers none of its {photo.width}x{photo.height} pixels")
        box = left / photo.width, top / photo.height, right / photo.width, bottom / photo.height
        boxes.setdefault(photo.id, []).append(box)
        for other, followed in _followed(opened, photo, box, reporter) if track else []:
            boxes.setdefault(other.id, []).append(followed)
    opened.decisions.refresh()
    opened.decisions.record(f"Blur a region in {len(boxes):,} photos", Privacy(opened).drawing(boxes))
    return blur_summary(project)


def toggle_region(project: Path | str, photo: str, number: int) -> BlurSummary:
    """Clear a found region or blur it again; delete a drawn one. `number` counts from 1, as listed."""
    privacy = Privacy(opened := Project.open(Path(project)))
    chosen, *others = chosen_photos(opened, [photo])
    if others or not 0 < number <= len(regions := privacy.regions(chosen)):
        raise InputError(f"{photo}: is not one photo with a region {number}; `scenewright blur --list` shows them")
    opened.decisions.record("Change a blurred region", privacy.toggling(chosen, regions[number - 1]))
    return blur_summary(project, [photo])


def mark_reviewed(project: Path | str, photos: Sequence[str]) -> BlurSummary:
    opened = Project.open(Path(project))
    opened.decisions.record("Review blurring", Privacy(opened).reviewing(chosen_photos(opened, photos)))
    return blur_summary(project)


def _detect(project: Project, privacy: Privacy, photos: list[Photo], found: ShardStore, reporter: Reporter) -> None:
    if not photos:
        return
    reporter.progress("Loading the detector", 0.0)
    detectors = [Detector(source) for source in privacy.detectors]
    _check_labels(detectors, privacy.detectors, reporter)
    for photo in reporter.track("Finding faces and plates", photos, len(photos)):
        path = project.path_of(photo)
        try:
            image = read_image(path, photo.orientation, reading_size(photo.width, photo.height))[..., :3]
        except InputError as error:
            reporter.notice(f"Not searched. {error}")
            continue
        things = [thing for detector in detectors for thing in detector.detect(image, MIN_SCORE)]
        found[privacy.key(photo)] = as_record(private_things(things), checksum(path))


def _check_labels(detectors: list[Detector], sources: tuple[str, ...], reporter: Reporter) -> None:
    known = {meaning_of(label) for detector in detectors for label in detector.labels.values()}
    needs = {"faces": {Private.FACE, Private.PERSON}, "number plates": {Private.PLATE, Private.VEHICLE}}
    unseen = [name for name, through in needs.items() if not known & through]
    if len(unseen) == len(needs):
        raise InputError(f"{', '.join(sources)}: finds no faces, plates, people or vehicles, going by its labels")
    if unseen:
        reporter.notice(f"{', '.join(sources)} cannot find {unseen[0]}, so they are not blurred.")


def _bridge_gaps(project: Project, privacy: Privacy, found: ShardStore, final: ShardStore, reporter: Reporter) -> None:
    """Add to each new photo what its neighbours show and the detector missed in it."""

    @lru_cache(maxsize=2)
    def image(photo: Photo) -> Array:
        return working_image(project, photo)

    runs = [[photo for photo in run if privacy.key(photo) in found] for run in runs_of(project)]
    for number, run in enumerate(runs):
        regions = {
            photo: private_parts(regions_in(found[privacy.key(photo)]), photo.width / photo.height) for photo in run
        }
        new = {photo for photo in run if privacy.key(photo) not in final}
        for direction in (run, run[::-1]) if new else ():
            followed: list[tuple[Region, int]] = []
            for here, there in pairwise(direction):
                reporter.progress("Following between frames", number / len(runs))
                followed += [(region, 0) for region in regions[here] if region.score >= _SURE]
                missed = [(each, age) for each, age in followed if not is_covered(each.box, regions[there], _MISSED)]
                followed = []
                flow = flow_between(image(here), image(there)) if missed and there in new else None
                for region, age in missed:
                    if flow and (box := carry_box(region.box, flow)) and not is_covered(box, regions[there], _MISSED):
                        regions[there].append(Region(box, region.what, 0.0))
                        followed += [(regions[there][-1], age + 1)] * (age + 1 < _BRIDGED_FRAMES)
        for photo in new:
            final[privacy.key(photo)] = as_record(regions[photo], found[privacy.key(photo)]["checksum"][0])


def _followed(project: Project, photo: Photo, box: Box, reporter: Reporter) -> list[tuple[Photo, Box]]:
    followed = []
    for frames in outwards_from(project, photo):
        last_image, last_box = working_image(project, photo), box
        for frame in reporter.track("Following the region", frames, len(frames)):
            image = working_image(project, frame)
            if not (moved := carry_box(last_box, flow_between(last_image, image))):
                reporter.notice(f"The region was lost at {frame.name}. If it is still in view, draw it again there.")
                break
            followed.append((frame, moved))
            last_image, last_box = image, moved
    return followed
