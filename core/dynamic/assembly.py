"""Sets the one trainer up for a moving scene."""

from collections.abc import Set
from dataclasses import replace

from scenewright.core.dynamic.camera_colour import CameraColour
from scenewright.core.dynamic.plates import tightened
from scenewright.core.dynamic.scaffold_part import Recipe, ScaffoldPart
from scenewright.core.dynamic.silhouettes import Silhouettes
from scenewright.core.dynamic.sketch import Sketch
from scenewright.core.dynamic.streams import Stream
from scenewright.core.training.budget import Budget
from scenewright.core.training.parts import Part

DEGREE = 0
"""With so few cameras, colour that changes with the view would explain away wrong shapes."""
GROWTH = 1.3


def cameras_by_view(streams: list[Stream]) -> dict[str, int]:
    return {view.name: camera for camera, stream in enumerate(streams) for view in stream.views}


def assembled(
    sketch: Sketch, streams: list[Stream], budget: Budget, device: str, recipe: Recipe
) -> tuple[list[Part], Budget]:
    """The seeds are dense already, and a few cameras cannot pin down many more splats."""
    sketch = sketch.thinned(int(budget.splats / GROWTH))
    return parts_for(sketch, streams, device, recipe), replace(budget, splats=int(GROWTH * len(sketch.splats)))


def parts_for(
    sketch: Sketch, streams: list[Stream], device: str, recipe: Recipe, only: Set[str] | None = None
) -> list[Part]:
    """`only` names the views that train, if not all do."""
    cameras = {name: camera for name, camera in cameras_by_view(streams).items() if only is None or name in only}
    scaffold = ScaffoldPart(sketch, cameras, device, recipe)
    parts: list[Part] = [scaffold, CameraColour(cameras, sketch.guides.gains, device)]
    if recipe.silhouettes:
        parts.append(Silhouettes([tightened(stream, sketch.guides.distance) for stream in streams], scaffold))
    return parts
