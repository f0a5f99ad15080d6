"""Aligning a project's blocks: what the window, the command line and scripts share. Nothing here is slow."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scenewright.core.alignment.marks import Placed
from scenewright.core.alignment.site import Aligner, Choices, Site
from scenewright.core.errors import InputError
from scenewright.core.formats.control_tables import read_control
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.project import alignment_topics as topics
from scenewright.core.project.decisions import Changes
from scenewright.core.project.project import Project
from scenewright.core.scene.georeference import Triple
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.blocks import read_blocks, read_matched
from scenewright.core.stages.georeference import marks_of, placed_points, settings_of
from scenewright.core.stages.review import Curation

_MAX_NAME = 60


def checked_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= _MAX_NAME:
        raise InputError(f"{typed[:70]!r}: a name has 1 to {_MAX_NAME} characters")
    return name


class Alignment:
    """Blocks are places in `blocks`, photos places in `project.photos`. Each edit is one undoable decision.

    Make a new one after each job. `record` takes an edit's label and changes, in place of the decision log.
    """

    def __init__(self, project: Project, record: Callable[[str, Changes], object] | None = None) -> None:
        self.project, self.decisions = project, project.decisions
        self._record = record or self.decisions.record
        self.blocks = read_blocks(project)
        self._aligner = Aligner(list(self.blocks), read_matched(project, self.blocks))
        self._place_of = {photo.id: index for index, photo in enumerate(project.photos)}
        self._points: tuple[object, list[dict[str, Placed]]] = None, []

    @classmethod
    def open(cls, project: Path | str) -> "Alignment":
        return cls(Project.open(Path(project)))

    @property
    def settings(self) -> topics.Settings:
        return settings_of(self.project)

    @property
    def points(self) -> list[dict[str, Placed]]:
        """For each block, the marked points that it can place."""
        if (marks := marks_of(self.project)) != self._points[0]:
            self._points = marks, [placed_points(block.model, marks) for block in self.blocks]
        return self._points[1]

    def choices(self) -> Choices:
        of = self.decisions.of
        cameras, rejected, nudges = of(topics.CAMERAS), of(topics.REJECTED), of(topics.NUDGES)
        return Choices(
            self.settings,
            {self._place_of[key]: bool(use) for key, use in cameras.items() if key in self._place_of},
            frozenset(index for index, block in enumerate(self.blocks) if rejected.get(block.name)),
            {
                index: Similarity.from_matrix(np.reshape(nudges[block.key], (3, 4)))
                for index, block in enumerate(self.blocks)
                if block.key in nudges
            },
            {index: {name: each.position for name, each in own.items()} for index, own in enumerate(self.points)},
        )

    def site(self, **trial: Any) -> Site:
        """The fit under the decisions in force, or with some of the fields of `Choices` replaced."""
        return self._aligner.align(replace(self.choices(), **trial))

    def block_named(self, name: str) -> int:
        names = [block.name for block in self.blocks]
        if name not in names:
            raise InputError(f"{name}: no such block in {self.project.path}; it has {', '.join(names) or 'none'}")
        return names.index(name)

    def photo_named(self, name: str) -> int:
        return self._curation.photo_named(name)

    def change_settings(self, **values: Any) -> None:
        settings = replace(self.settings, **values)
        if settings.crs:
            from scenewright.core.alignment.crs import parse_crs

            parse_crs(settings.crs)
        if settings != self.settings:
            self._record("Change the alignment settings", topics.SETTINGS.changes({topics.SETTINGS_KEY: settings}))

    def use_cameras(self, photos: list[int], use: bool | None) -> None:
        """None lets the fit decide again."""
        named = self.project.photos[photos[0]].name if len(photos) == 1 else f"{len(photos):,} cameras"
        label = {True: f"Use {named} in", False: f"Leave {named} out of", None: f"Leave {named} to"}[use]
        self._record(f"{label} the fit", topics.CAMERAS.changes({self.project.photos[each].id: use for each in photos}))

    def reject(self, block: int, rejected: bool = True) -> None:
        name = self.blocks[block].name
        self._record(f"{'Reject' if rejected else 'Restore'} {name}", topics.REJECTED.changes({name: rejected or None}))

    def remove(self, block: int) -> None:
        name = self.blocks[block].name
        if name not in self.decisions.of(topics.BLOCKS):
            raise InputError(f"{name}: is part of the project's calibration; reject it instead")
        self._record(f"Remove {name}", topics.BLOCKS.changes({name: None}) | topics.REJECTED.changes({name: None}))

    def move_of(self, block: int, shift: Triple, turn_deg: float = 0.0, scale: float = 1.0) -> Similarity:
        """A shift in the site's frame, after a turn about up and a scaling, both about the block's middle."""
        if not 1e-6 < scale < 1e6:
            raise InputError(f"{scale:g}: a nudge's scale must be above zero")
        placed = self.site().placed
        anchor, own = next(iter(placed), block), placed.get(block, Similarity())
        up = placed.get(anchor, own).rotation @ self.blocks[anchor].model.up
        middle = own.apply(self.blocks[block].centres.mean(axis=0))
        return Similarity(translation=np.array(shift)) @ Similarity.about(middle, np.radians(turn_deg) * up, scale)

    def nudged(self, block: int, move: Similarity) -> Similarity:
        """The block's nudge after `move`, which is in the site's frame."""
        placed = self.site().placed.get(block, Similarity())
        return self.choices().nudges.get(block, Similarity()) @ placed.inverse() @ move @ placed

    def nudge(self, block: int, move: Similarity | None) -> None:
        """None puts it back where the fit has it."""
        value = tuple(self.nudged(block, move).matrix.ravel().tolist()) if move else None
        label = f"{'Nudge' if move else 'Put back'} {self.blocks[block].name}"
        self._record(label, topics.NUDGES.changes({self.blocks[block].key: value}))

    def withdraw(self) -> None:
        """Go back to the calibration as it was before any alignment was accepted."""
        self._record("Withdraw the alignment", topics.ACCEPTED.changes({topics.ACCEPTED_KEY: None}))

    def point_names(self) -> list[str]:
        return sorted({*self.decisions.of(topics.SURVEYED), *self.decisions.of(topics.MARKS)})

    def mark(self, name: str, photo: int, pixel: tuple[float, float] | None) -> None:
        name, shown = checked_name(name), self.project.photos[photo]
        marks = {key: xy for key, xy in self.decisions.of(topics.MARKS).get(name, {}).items() if key != shown.id}
        if pixel:
            marks[shown.id] = _inside(shown, pixel)
        self._record(f"{'Mark' if pixel else 'Unmark'} {name} in {shown.name}", topics.MARKS.changes({name: marks}))

    def set_point(self, name: str, surveyed: topics.Surveyed | None) -> None:
        """Without coordinates it only ties blocks together, or ends a scale bar."""
        name = checked_name(name)
        marks = topics.MARKS.changes({name: self.decisions.of(topics.MARKS).get(name, {})})
        self._record(f"Set point {name}", marks | topics.SURVEYED.changes({name: surveyed and _checked(surveyed)}))

    def set_check(self, name: str, check: bool) -> None:
        if not (surveyed := self.decisions.of(topics.SURVEYED).get(name)):
            raise InputError(f"{name}: no point with coordinates has this name in {self.project.path}")
        self.set_point(name, replace(surveyed, check=check))

    def delete_point(self, name: str) -> None:
        self._require_point(name)
        bars = {key: None for key, bar in self.decisions.of(topics.SCALE_BARS).items() if name in bar.ends}
        gone = topics.SURVEYED.changes({name: None}) | topics.MARKS.changes({name: None})
        self._record(f"Delete point {name}", gone | topics.SCALE_BARS.changes(bars))

    def set_scale_bar(self, first: str, second: str, length_m: float) -> None:
        """A length of zero removes it."""
        for name in first, second:
            self._require_point(name)
        if first == second or not 0 <= length_m < 1e6:
            raise InputError(f"{first} to {second}: a scale bar needs two points, and a length above zero")
        name, bar = " to ".join(sorted((first, second))), topics.ScaleBar((first, second), length_m)
        self._record(f"Set scale bar {name}", topics.SCALE_BARS.changes({name: bar if length_m else None}))

    def control_changes(self, path: Path, crs: str = "") -> tuple[str, Changes, list[str]]:
        """An edit's label and changes for a control table, and the photos that it names and the project lacks."""
        surveyed: dict[str, topics.Surveyed] = {}
        marks: dict[str, dict[str, tuple[float, float]]] = {}
        unnamed: dict[object, str] = {}
        rows, missing = read_control(path), dict[str, None]()
        for row in rows:
            try:
                name = checked_name(
                    row.name or unnamed.setdefault(row.position, f"{path.stem[:40]} {len(unnamed) + 1}")
                )
                point = topics.Surveyed(row.position, row.crs or crs or self.settings.crs, row.check)
                if name not in surveyed:
                    surveyed[name], marks[name] = _checked(point), dict(self.decisions.of(topics.MARKS).get(name, {}))
                elif surveyed[name].position != point.position:
                    raise InputError(f"point {name} has other coordinates on an earlier line")
                if row.pixel and (photo := self._photo_or_none(row.photo)):
                    marks[name][photo.id] = _inside(photo, row.pixel)
                elif row.pixel:
                    missing[row.photo] = None
            except InputError as error:
                raise InputError(f"{path}: line {row.line}: {error}") from None
        if missing and len(missing) == len({row.photo for row in rows if row.pixel}):
            raise InputError(f"{path}: none of its photos, such as {next(iter(missing))}, is in the project")
        changes = topics.SURVEYED.changes(surveyed) | topics.MARKS.changes(marks)
        return f"Import {len(surveyed):,} points from {path.name}", changes, list(missing)

    def import_control(self, path: Path | str, crs: str = "") -> list[str]:
        """`crs` is for a table that names none. Returns the photos that it names and the project lacks."""
        label, changes, missing = self.control_changes(Path(path), crs)
        self._record(label, changes)
        return missing

    @cached_property
    def _curation(self) -> Curation:
        return Curation(self.project)

    def _photo_or_none(self, name: str) -> Photo | None:
        try:
            return self.project.photos[self.photo_named(name)]
        except InputError:
            return None

    def _require_point(self, name: str) -> None:
        if name not in self.point_names():
            raise InputError(f"{name}: no such point in {self.project.path}")


def _checked(point: topics.Surveyed) -> topics.Surveyed:
    from scenewright.core.alignment.crs import WGS84, converted, covers

    if not point.crs:
        raise InputError("no coordinate system is given; name one above a table, or set one, such as EPSG:32615")
    as_given, swapped = converted(np.array(point.position)[[[0, 1, 2], [1, 0, 2]]], point.crs, WGS84)[:, :2].tolist()
    if not covers(point.crs, *as_given):
        hint = "latitude and longitude, or northing and easting, are swapped" if covers(point.crs, *swapped) else ""
        where = f"{point.position[0]:.10g}, {point.position[1]:.10g}"
        raise InputError(f"{where} is outside the area of {point.crs}; {hint or 'is that the right system?'}")
    return point


def _inside(photo: Photo, pixel: tuple[float, float]) -> tuple[float, float]:
    if not (0 <= pixel[0] <= photo.width and 0 <= pixel[1] <= photo.height):
        size = f"{photo.width}x{photo.height}"
        raise InputError(f"{pixel[0]:g}, {pixel[1]:g} is outside {photo.name}, which is {size}; was it resized?")
    return pixel
