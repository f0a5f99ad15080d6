"""Clean-up as geometry: volumes, strokes and parameters. No step names a splat, so each applies to any splats."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, FiniteFloat

from scenewright.core.arrays import Array
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.scene.camera_path import Vector, vector

Matrix = Annotated[
    tuple[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat], ...], Field(min_length=3, max_length=3)
]
_Length = Annotated[int, Field(ge=0, le=16_000)]
_Pixel = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
_NOTICEABLE_SHARE = 1e-3


class Strength(StrEnum):
    GENTLE = "gentle"
    NORMAL = "normal"
    STRONG = "strong"


class Mode(StrEnum):
    """What a shape does to the selection so far."""

    ADD = "add"
    SUBTRACT = "subtract"
    INTERSECT = "intersect"
    INVERT = "invert"


@dataclass(frozen=True)
class Box:
    cube_from_world: Matrix
    """It takes the box to the cube from -1 to 1."""
    mode: Mode = Mode.ADD
    kind: Literal["box"] = "box"


@dataclass(frozen=True)
class Stroke:
    """What lies behind a lasso or a brush stroke, as one view saw it."""

    pixel_from_world: Matrix
    size: tuple[_Length, _Length]
    pixels: Annotated[tuple[tuple[_Pixel, _Pixel], ...], Field(min_length=1)]
    radius_px: _Length = 0
    """Of the brush; 0 for a lasso."""
    max_depth: FiniteFloat | None = None
    mode: Mode = Mode.ADD
    kind: Literal["stroke"] = "stroke"


@dataclass(frozen=True)
class Everything:
    mode: Mode = Mode.ADD
    kind: Literal["everything"] = "everything"


Shape = Box | Stroke | Everything


@dataclass(frozen=True)
class Selection:
    """The splats whose centres lie in the shapes, which apply in turn."""

    shapes: tuple[Shape, ...] = ()
    time_s: FiniteFloat | None = None
    """When, in a scene that moves."""


@dataclass(frozen=True)
class Delete:
    selection: Selection
    kind: Literal["delete"] = "delete"


@dataclass(frozen=True)
class Move:
    selection: Selection | None
    """None moves the whole of a splat file, with its paths and bookmarks."""
    new_from_old: Matrix
    """A similarity."""
    kind: Literal["move"] = "move"

    @property
    def similarity(self) -> Similarity:
        return Similarity.from_matrix(np.array(self.new_from_old))


@dataclass(frozen=True)
class Level:
    up: Vector
    kind: Literal["level"] = "level"


@dataclass(frozen=True)
class RemoveFloaters:
    strength: Strength = Strength.NORMAL
    kind: Literal["floaters"] = "floaters"


Step = Delete | Move | Level | RemoveFloaters


def matrix(rows: Array) -> Matrix:
    return tuple(map(tuple, rows.tolist()))


def crop_to(box: Box, time_s: float | None = None) -> Delete:
    return Delete(Selection((box, Everything(Mode.INVERT)), time_s))


def title_of(step: Step) -> str:
    match step:
        case Delete(Selection((Box(), Everything(Mode.INVERT)))):
            return "Crop to a box"
        case Delete():
            return "Delete a selection"
        case Move(selection):
            return "Transform a selection" if selection else "Transform the scene"
        case Level():
            return "Level"
        case RemoveFloaters(strength):
            return f"Remove floaters ({strength})"


def step_in(new_from_old: Similarity, step: Step) -> Step:
    """The same step in another frame."""
    old_from_new = np.vstack([new_from_old.inverse().matrix, [0, 0, 0, 1]])

    def shape_in(shape: Shape) -> Shape:
        if isinstance(shape, Box):
            return replace(shape, cube_from_world=matrix(shape.cube_from_world @ old_from_new))
        if isinstance(shape, Stroke):
            return replace(shape, pixel_from_world=matrix(shape.pixel_from_world @ old_from_new))
        return shape

    if isinstance(step, Level):
        return Level(vector(new_from_old.rotation @ step.up))
    if isinstance(step, Move):
        step = replace(step, new_from_old=matrix((new_from_old @ step.similarity @ new_from_old.inverse()).matrix))
    if isinstance(step, RemoveFloaters) or not step.selection:
        return step
    return replace(step, selection=replace(step.selection, shapes=tuple(map(shape_in, step.selection.shapes))))


def floater_finding(count: int, total: int, strength: Strength, removed: bool) -> str:
    found = f"{'Removed' if removed else 'Found'} {count:,} floater{'s' * (count != 1)} among {total:,} splats"
    if count > _NOTICEABLE_SHARE * total:
        return f"{found}."
    found = f"{found}, which may be too few to notice" if count else "Found no floaters"
    stronger = "a greater strength, " * (strength is not Strength.STRONG)
    return f"{found}. Haze that the photos depend on is kept: try {stronger}deleting it by hand, or Repair."
