"""Sets the one trainer up for a moving scene."""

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
_GROWTH = 1.3


def cameras_by_view(streams: list[Stream]) -> dict[str, int]:
    return {view.name: camera for camera, stream in enumerate(streams) for view in stream.views}


def assembled(
    sketch: Sketch, streams: list[Stream], budget: Budget, device: str, recipe: Recipe
) -> tuple[list[Part], Budget]:
    """The seeds are dense already, and a few cameras cannot pin down many more splats."""
    sketch, cameras = sketch.thinned(int(budget.splats / _GROWTH)), cameras_by_view(streams)
    scaffold = ScaffoldPart(sketch, cameras, device, recipe)
    parts: list[Part] = [scaffold, CameraColour(cameras, sketch.guides.gains, device)]
    if recipe.silhouettes:
        parts.append(Silhouettes([tightened(stream, sketch.guides.distance) for stream in streams], scaffold))
    return parts, replace(budget, splats=int(_GROWTH * len(sketch.splats)))
