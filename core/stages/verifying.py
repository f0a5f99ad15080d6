"""The heavy half of `report`."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.colmap import Reconstruction, read_with_any_lens, require_sound
from scenewright.core.formats.colmap_database import read_images, untouched
from scenewright.core.formats.colmap_layout import find_database, find_models
from scenewright.core.graph.sequences import propose_sequences
from scenewright.core.progress import Reporter
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.layout import is_project
from scenewright.core.project.project import Project, Status
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.clips import is_event
from scenewright.core.stages.fold_check import fold_checks
from scenewright.core.stages.loading import calibration_folder, load_calibration
from scenewright.core.stages.review import has_only_imported_poses
from scenewright.core.stages.sequences import Labels
from scenewright.core.stages.setup import setup_of
from scenewright.core.stages.tying import tie_photos
from scenewright.core.verification.bundle import gather
from scenewright.core.verification.comparison import compare
from scenewright.core.verification.limits import stored_limits
from scenewright.core.verification.report import Report
from scenewright.core.verification.verify import Subject, verify_model

_OBSERVATIONS = 600_000
_COLMAP_FOLDERS = ("sparse", "colmap", "incremental", "global")


def verify(source: Path, against: Path | None, limits: Mapping[str, float], number: int, reporter: Reporter) -> Report:
    project = Project.open(source) if is_project(source) else None
    model, others = _read(source, number)
    reference = _read(against, 0, only_poses=True)[0] if against else None
    database = None if project else find_database(source)
    subject = _of_project(project, model, number) if project else _of_colmap(source, database, model, others)
    bundle, comparison = gather(model, _OBSERVATIONS), None
    if project and not len(bundle.photo):
        subject = replace(subject, matched=tie_photos(project, model, bundle, reporter))
        bundle = gather(model, _OBSERVATIONS)
    if against and reference:
        comparison = compare(bundle, gather(reference, 0), subject.roles, str(against))
        subject = replace(subject, facts={**subject.facts, "Compared with": str(against.resolve())})
    above = (folder / "database.db" for folder in source.resolve().parents[:2] if not project)
    database = database or next(filter(Path.is_file, above), None)
    folds = [] if subject.matched else fold_checks(project, database, model, bundle, reporter)
    limits = (stored_limits(project.decisions) if project else {}) | dict(limits)
    return verify_model(subject, bundle, folds, comparison, reporter).judged(limits)


def _read(source: Path, number: int, only_poses: bool = False) -> tuple[Reconstruction, list[Reconstruction]]:
    """One of the models, which are numbered from the largest, and the others."""
    folders = find_models(calibration_folder(Project.open(source)) if is_project(source) else source)
    if not folders:
        cause = "holds no Scenewright project and no COLMAP model" if source.exists() else "not found"
        raise InputError(f"{source}: {cause}")
    if not 0 <= number < len(folders):
        raise InputError(f"{source}: has no model {number}; its models are numbered 0 to {len(folders) - 1}")
    models = [read_with_any_lens(folder) for folder in sorted(folders, key=lambda folder: (len(folder.name), folder))]
    if not is_project(source):
        models.sort(key=lambda model: -model.num_reg_images())
    if not models[number].num_reg_images():
        raise InputError(f"{source}: the COLMAP model has no posed images")
    if only_poses:
        models[number].delete_all_points2D_and_points3D()
    require_sound(source, models[number])
    return models.pop(number), models


def _names(model: Reconstruction) -> set[str]:
    return {model.image(image_id).name for image_id in model.reg_image_ids()}


def _of_project(project: Project, model: Reconstruction, number: int) -> Subject:
    calibration, photos, held = load_calibration(project), project.photos, _names(model)
    sequences, excluded = Labels(project).sequences, project.decisions.of(EXCLUDED)
    ordered = [] if project.calibration_options().unordered else [each for each in sequences if each.ordered]
    return Subject(
        project.path.resolve().name,
        str(project.path.resolve()),
        model,
        [[photos[index].name for index in each.photos] for each in ordered],
        missing={
            photo.name: calibration.unregistered.get(photo.name, "in another model, or added since")
            for photo in photos
            if photo.name not in held and not excluded.get(photo.id)
        },
        roles={
            photos[index].name: role
            for each in sequences
            if (role := each.role or each.proposed_role)
            for index in each.photos
        },
        exif_focals={photo.name: photo.focal_px for photo in photos if photo.focal_px},
        georeference=calibration.models[number].georeference,
        up=calibration.models[number].up,
        stale=project.calibration_status() is Status.STALE,
        locked=frozenset(photos[index].name for index, lens in setup_of(project).lenses.items() if lens.locked),
        followed=frozenset(image.name for image in model.images.values() if not image.num_points2D())
        if is_event(project) and not has_only_imported_poses(project)
        else frozenset(),
    )


def _of_colmap(source: Path, database: Path | None, model: Reconstruction, others: list[Reconstruction]) -> Subject:
    held, listed = _names(model), []
    if database:
        with untouched(database) as opened:
            listed = read_images(opened)
    missing = {image.name: "not registered" for image in (*listed, *model.images.values())}
    missing |= {name: "in another model" for other in others for name in _names(other)}
    missing = {name: why for name, why in sorted(missing.items()) if name not in held}
    photos = [Photo(name, name, 0, name, "", 0, 0) for name in sorted(held)]
    own = takewhile(lambda part: part.isdigit() or part in _COLMAP_FOLDERS, reversed(source.resolve().parts))
    return Subject(
        source.resolve().parts[-1 - len(list(own))],
        str(source.resolve()),
        model,
        [[photos[index].name for index in each.photos] for each in propose_sequences(photos) if each.ordered],
        missing=missing if listed or missing else None,
        exif_focals={image.name: image.focal_px for image in listed if image.focal_px},
    )
