"""A project's photos as masking and blurring walk through them: chosen by name, in sequence, and small."""

from collections.abc import Sequence

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.images import read_image
from scenewright.core.masking.flow import WORKING_PX
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import fitted_size
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.review import Curation
from scenewright.core.stages.sequences import Labels


def chosen_photos(project: Project, globs: Sequence[str]) -> list[Photo]:
    """By name or by glob. With none, all."""
    return [project.photos[at] for at in Curation(project).matching(globs)] if globs else project.photos


def runs_of(project: Project, unordered_too: bool = False) -> list[list[Photo]]:
    """Sequences in order of capture, cut wherever the size of the photos changes."""
    runs: list[list[Photo]] = []
    for sequence in Labels(project).sequences:
        last = None
        for photo in (project.photos[index] for index in sequence.photos.tolist()):
            if (photo.width, photo.height) != last or not (sequence.ordered or unordered_too):
                runs.append([])
            runs[-1].append(photo)
            last = photo.width, photo.height
    return runs


def outwards_from(project: Project, photo: Photo, unordered_too: bool = False) -> tuple[list[Photo], list[Photo]]:
    """The frames after it and those before it, nearest first."""
    run = next(run for run in runs_of(project, unordered_too) if photo in run)
    at = run.index(photo)
    if len(run) == 1:
        raise InputError(f"{project.path_of(photo)}: is not part of an ordered sequence, so nothing can be carried")
    return run[at + 1 :], run[:at][::-1]


def working_image(project: Project, photo: Photo, longest_px: int = WORKING_PX) -> Array:
    """RGB and unblurred: only masks and boxes may come of it."""
    size = fitted_size(photo.width, photo.height, longest_px)
    return read_image(project.path_of(photo), photo.orientation, (max(32, size[0]), max(32, size[1])))[..., :3].copy()
