"""Photo folders and posed data sets into a project."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.capture.photos import find_photos
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_layout import find_models
from scenewright.core.formats.images import PHOTO_SUFFIXES
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project
from scenewright.core.stages.summaries import ImportSummary


def import_inputs(project: Path | str, inputs: Sequence[Path | str], *, reporter: Reporter = SILENT) -> ImportSummary:
    """Add photo folders, single photos and COLMAP data sets to a project, which is made if it is new.

    Importing a folder again picks up its new, changed and deleted photos, and relinks it if it has moved.
    """
    folders, single_files, models = _sort_inputs([Path(path).resolve() for path in inputs])
    listings = {**single_files, **{folder: _listing(folder) for folder in folders}}
    with Project.writing(Path(project), create=True) as opened:
        catalogue = Catalogue(opened.folders, opened.photos)
        for folder, files in listings.items():
            if not catalogue.add(folder, files, reporter):
                raise InputError(f"{folder}: no photo can be used. The first: {catalogue.skipped[-len(files)]}")
        for name in (name for folder in folders for name in catalogue.drop_missing(folder)):
            reporter.notice(f"Removed {name}, which is no longer in its folder")
        posed = 0
        if models or opened.imported.receipt():
            from scenewright.core.stages.import_posed import import_posed  # loads pycolmap

            posed = import_posed(opened, catalogue, models, reporter)
        else:
            opened.save(catalogue.folders, list(catalogue.by_name.values()))
    for problem in catalogue.skipped:
        reporter.notice(f"Skipped {problem}")
    added = len(catalogue.by_name.keys() - opened.photos_by_name.keys())
    return ImportSummary(len(catalogue.by_name), added, posed, catalogue.skipped)


def _sort_inputs(paths: list[Path]) -> tuple[list[Path], dict[Path, list[str]], list[Path]]:
    folders, files, models = [], defaultdict(list), []
    if not paths:
        raise InputError("nothing to import: name a folder of photos or a COLMAP data set")
    for path in dict.fromkeys(paths):
        if path.is_dir():
            found = find_models(path)
            models += found
            folders += [] if found else [path]
        elif not path.exists():
            raise InputError(f"{path}: no such file or folder")
        elif path.suffix.lower() in PHOTO_SUFFIXES:
            files[path.parent].append(path.name)
        else:
            raise InputError(f"{path}: not a photo, a folder of photos or a COLMAP data set")
    return folders, files, models


def _listing(folder: Path) -> list[str]:
    if files := find_photos(folder):
        return files
    raise InputError(f"{folder}: holds no photos ({' '.join(sorted(PHOTO_SUFFIXES))})")
