"""Photos, videos and posed data sets into a project."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.capture.photos import companion_folders, find_photos
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap_layout import DATABASE_SUFFIX, find_database, find_models, is_transforms
from scenewright.core.formats.drive_layout import find_drives
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.privacy import DRAWN
from scenewright.core.project.project import Project
from scenewright.core.scene.matches import MatchGraph
from scenewright.core.stages.footage import CAPTURE_SUFFIXES, Footage
from scenewright.core.stages.foreign_matches import Origin, keep_matches, read_database
from scenewright.core.stages.summaries import ImportSummary


@dataclass
class _Inputs:
    folders: list[Path] = field(default_factory=list)
    files: dict[Path, list[str]] = field(default_factory=dict)
    models: list[Path] = field(default_factory=list)
    databases: list[Path] = field(default_factory=list)
    drives: dict[Path, Path] = field(default_factory=dict)
    """The input that each was found in."""


def import_inputs(
    project: Path | str,
    inputs: Sequence[Path | str],
    *,
    images: Path | str | None = None,
    rematch: bool = False,
    keyframe_m: float | None = None,
    route_m: float | None = None,
    reporter: Reporter = SILENT,
    **capture: Any,
) -> ImportSummary:
    """Add folders, photos, videos, telemetry, drive logs and COLMAP data sets to a project, which is made if it is new.

    Importing a folder again picks up its new, changed and deleted photos, and relinks it if it has moved.
    `images` is where a COLMAP input's photos are, if not beside it. `rematch` drops the matches of databases.
    A drive gives a keyframe every `keyframe_m`, and a model for every `route_m` or else one for all of it.
    `capture` takes the fields of `CaptureOptions`; those not given stay as each video or panorama last had them.
    """
    found = _sort_inputs([Path(path).resolve() for path in inputs])
    images = Path(images).resolve() if images else None
    if images and not images.is_dir():
        raise InputError(f"{images}: no such folder of images")
    listings = {**found.files, **{folder: _listing(folder, reporter) for folder in found.folders}}
    drives = None
    if found.drives:
        from scenewright.core.stages.import_drives import DriveImport  # loads scipy

        drives = DriveImport.of(found.drives, keyframe_m, route_m, reporter)
    elif (keyframe_m, route_m) != (None, None):
        raise InputError(f"{inputs[0]}: is not a drive log, so keyframe-m and route-m do not apply")
    with Project.writing(Path(project), create=True) as opened:
        catalogue = Catalogue(opened.folders, opened.photos)
        footage = Footage(opened, catalogue, capture, reporter)
        for folder, files in listings.items():
            if not footage.add(folder, files):
                lone = len(files) == 1 and folder not in found.folders
                raise InputError(f"{folder}: no photo can be used. For one: " * (not lone) + catalogue.skipped[-1])
        footage.check_marked_faces()
        for folder in found.folders:
            for name in *catalogue.drop_missing(folder), *footage.drop_missing(folder):
                reporter.notice(f"Removed {name}, which is no longer in its folder")
        graphs = list(_read_databases(found, images, catalogue, reporter))
        posed = 0
        if found.models or drives or opened.imported.receipt():
            from scenewright.core.stages.import_posed import import_posed  # loads pycolmap

            posed = import_posed(opened, catalogue, found.models, images, reporter, drives)
        else:
            opened.save(catalogue.folders, list(catalogue.by_name.values()))
        _update_matches(Project.open(opened.path), graphs, rematch, reporter)
        footage.media.sweep(catalogue.by_name.values())
    for problem in catalogue.skipped:
        reporter.notice(f"Skipped {problem}")
    added = len(catalogue.by_name.keys() - opened.photos_by_name.keys())
    if added and opened.decisions.of(DRAWN):
        reporter.notice("Regions that were drawn to be blurred do not reach the new photos; look those over.")
    return ImportSummary(len(catalogue.by_name), added, posed, catalogue.skipped)


def _read_databases(
    found: _Inputs, images: Path | None, catalogue: Catalogue, reporter: Reporter
) -> Iterator[tuple[Origin, MatchGraph]]:
    for database in found.databases:
        try:
            yield read_database(database, images, catalogue, reporter)
        except InputError as error:
            if not found.models:
                raise
            catalogue.skip([str(error)])  # the models are still worth having


def _update_matches(
    project: Project, graphs: list[tuple[Origin, MatchGraph]], rematch: bool, reporter: Reporter
) -> None:
    """The solved poses go first: once the matches have changed, another run would find nothing to do."""
    before = project.foreign.last_receipt()
    if rematch and before:
        project.solved.clear()
        project.foreign.clear()
    for origin, graph in [] if rematch else graphs:
        if not any(matches.verified for matches in graph.matches.values()):
            reporter.notice(f"{origin.database} has no verified matches, so its photos will be matched anew")
            continue
        if not before or before.inputs not in (origin.stamp, graphs[-1][0].stamp):
            project.solved.clear()
        reporter.notice(f"Kept {keep_matches(project, origin, graph):,} matched pairs from {origin.database}")


def _sort_inputs(paths: list[Path]) -> _Inputs:
    found = _Inputs()
    if not paths:
        raise InputError("nothing to import: name a folder of photos, a video or a COLMAP data set")
    named = [path for path in dict.fromkeys(paths) if path.suffix.lower() == DATABASE_SUFFIX and path.is_file()]
    for path in dict.fromkeys(paths):
        if drives := find_drives(path):
            found.drives |= dict.fromkeys(drives, path)
        elif path.is_dir():
            models, database = find_models(path), None if named else find_database(path)
            found.models += models
            found.databases += [database] if database else []
            found.folders += [] if models or database else [path]
        elif not path.exists():
            raise InputError(f"{path}: no such file or folder")
        elif is_transforms(path):
            found.models.append(path)
        elif path in named:
            found.databases.append(path)
        elif path.suffix.lower() in CAPTURE_SUFFIXES:
            found.files.setdefault(path.parent, []).append(path.name)
        else:
            raise InputError(f"{path}: not a photo, a video, a folder of them, a drive log or a COLMAP data set")
    return found


def _listing(folder: Path, reporter: Reporter) -> list[str]:
    if not (files := find_photos(folder, CAPTURE_SUFFIXES)):
        raise InputError(f"{folder}: holds no photos or videos ({' '.join(sorted(CAPTURE_SUFFIXES))})")
    companions = tuple(f"{each}/" for each in companion_folders(files))
    for each in companions:
        advice = "`scenewright mask` imports masks" if "mask" in Path(each).name.lower() else "name it to import it"
        reporter.notice(f"Passed over {folder / each}, whose pictures go with other photos; {advice}.")
    return [file for file in files if not file.startswith(companions)]
