"""The views that a repair works towards."""

from dataclasses import replace

from scenewright.core.errors import InputError
from scenewright.core.project.project import Project
from scenewright.core.rendering.lens import pinhole_for
from scenewright.core.repair.targets import at_moment, suggestions
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.captured import training_views
from scenewright.core.stages.studio import Studio

SUGGESTIONS = 8
MARKED_SIZE = 1600, 1000


def real_pinholes(project: Project, scene: SplatScene) -> list[View]:
    return [replace(view, camera=pinhole_for(view.camera)) for view in training_views(project, scene)]


def moment_of(project: Project, scene: SplatScene, time_s: float | None) -> float | None:
    """The time to repair at, where a target has none: as asked, or that of the first mark, or the middle."""
    if not scene.motion:
        if time_s is not None:
            raise InputError(f"{project.path}: its scene does not move, so there is no time to choose")
        return None
    times_s = scene.motion.times_s
    if time_s is not None and not times_s[0] <= time_s <= times_s[-1]:
        raise InputError(f"{project.path}: its scene runs from {times_s[0]:g} to {times_s[-1]:g} s, not {time_s:g}")
    marked = (view.time_s for view in Studio.of(project, scene).marked_views(*MARKED_SIZE))
    return next((each for each in (time_s, *marked) if each is not None), float(times_s[len(times_s) // 2]))


def chosen_targets(project: Project, scene: SplatScene, time_s: float | None) -> tuple[list[View], list[View]]:
    """The user's marks, and the held-out poses. Held-out frames of a clip count once, at the moment."""
    marked = Studio.of(project, scene).marked_views(*MARKED_SIZE)
    held_out = [replace(view, camera=pinhole_for(view.camera)) for view in scene.views if view.name in scene.held_out]
    return [view if view.time_s is not None else replace(view, time_s=time_s) for view in marked], at_moment(
        held_out, time_s
    )


def suggested_targets(project: Project, scene: SplatScene, time_s: float | None) -> list[tuple[View, float]]:
    return suggestions(scene, real_pinholes(project, scene), SUGGESTIONS, time_s)
