"""The masks that a data set lists for its photos."""

import os
from collections import defaultdict
from pathlib import Path

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project
from scenewright.core.scene.masks import MaskKind
from scenewright.core.stages.mask_import import import_masks

_KIND = MaskKind.MOVING  # a data set says only that these pixels are to be ignored


def import_listed_masks(project: Project, files: dict[str, Path], catalogue: Catalogue, reporter: Reporter) -> None:
    """`files` are by photo name. A photo that has such a mask already, perhaps corrected by hand, keeps it."""
    masks = Masks(project)
    catalogue.skip(f"{file}: the mask is missing" for file in files.values() if not file.is_file())
    files = {
        name: file
        for name, file in files.items()
        if file.is_file() and not masks.of(project.photos_by_name[name], _KIND)
    }
    # Masks named after their photos go in together, as one edit.
    named = all(file.stem in (Path(name).name, Path(name).stem) for name, file in files.items())
    folder = Path(os.path.commonpath([file.resolve().parent for file in files.values()])) if files and named else None
    sources = defaultdict(list)
    for name, file in files.items():
        sources[folder or file].append(name)
    for source, names in sources.items():
        try:
            import_masks(project.path, _KIND, source, names, reporter=reporter)
        except InputError as error:
            catalogue.skip([str(error)])
