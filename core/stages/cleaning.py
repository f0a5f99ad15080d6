"""Stored splats with their clean-up applied."""

import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.cleanup.cleaner import Cleaner
from scenewright.core.cleanup.steps import Strength
from scenewright.core.errors import InputError
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.decisions import Decisions
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.integrity import Damaged
from scenewright.core.project.project import Project
from scenewright.core.project.slots import key_of
from scenewright.core.scene.camera import View
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.captured import training_views
from scenewright.core.stages.studio import Studio, file_decisions


def cleaned(project: Project, stored: SplatScene) -> SplatScene:
    return after_clean_up(cleaner_for(stored, project), project.decisions, project)


def as_edited(file: Path, stored: SplatScene) -> SplatScene:
    """A splat file's scene as the window shows it."""
    return after_clean_up(cleaner_for(stored, None), file_decisions(file), None)


def after_clean_up(cleaner: Cleaner, decisions: Decisions, project: Project | None) -> SplatScene:
    return cleaner.scene_after(list(Studio(cleaner.stored, decisions, project).steps().values()))


def cleaner_for(stored: SplatScene, project: Project | None, reporter: Reporter = SILENT) -> Cleaner:
    return Cleaner(stored, partial(_floaters, stored, project, reporter))


def _floaters(stored: SplatScene, project: Project | None, reporter: Reporter, strength: Strength) -> Array:
    """A project keeps them, since finding them draws the training views three times."""
    if not project:
        return _found(stored, None, strength, reporter)[0]
    # Opacities tell one training from another, and stay the same when the scene is re-aligned.
    digest = key_of(zlib.crc32(stored.splats.logit_opacities.tobytes()), len(stored.splats))
    file = project.results / "floaters" / f"{digest}-{strength}.h5"
    if file.exists():
        with suppress(Damaged), reading(file) as kept:
            return np.unpackbits(kept["bits"][()], count=len(stored.splats)).view(bool)
    floaters, unread = _found(stored, project, strength, reporter)
    if unread:
        reporter.notice(f"Floaters were judged without {len(unread):,} of the photos. {unread[0]}")
        return floaters
    with suppress(OSError):  # a project that cannot be written to still opens
        for other in set(file.parent.glob("*")) - set(file.parent.glob(f"{digest}-*")):
            other.unlink()
        with writing(file) as kept:
            kept["bits"] = np.packbits(floaters)
    return floaters


def _found(
    stored: SplatScene, project: Project | None, strength: Strength, reporter: Reporter
) -> tuple[Array, list[str]]:
    """Also what was wrong with each photo that could not be read."""
    from scenewright.core.cleanup.floaters import find_floaters
    from scenewright.core.stages.loading import load_photo  # which imports this module

    unread: list[str] = []

    def photo_of(view: View) -> Array | None:
        try:
            return (
                load_photo(project, view.name, view.camera) if project and view.name in project.photos_by_name else None
            )
        except InputError as error:
            unread.append(str(error))
            return None

    views = training_views(project, stored) if project else []
    return find_floaters(stored, views, photo_of, strength, reporter), unread
