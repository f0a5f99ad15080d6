"""COLMAP and NeRF data sets and drives into a project, with their poses, frame and scale as they are.

Only map coordinates, which are too large for splats, are moved near the origin, with the offset kept.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenewright.core.alignment.gps import UP
from scenewright.core.calibration.frame import levelled
from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.formats.colmap import Reconstruction, plain_model, read_reconstruction, require_sound
from scenewright.core.formats.colmap_building import reconstruction_of
from scenewright.core.formats.colmap_layout import data_set_root, is_transforms, photo_folders
from scenewright.core.progress import Reporter
from scenewright.core.project.drives import drives_slot
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_calibration, read_georeference
from scenewright.core.project.slots import key_of
from scenewright.core.scene.georeference import Basis, Georeference
from scenewright.core.scene.model import Calibration, Model
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.colmap_photos import add_colmap_photos
from scenewright.core.stages.georeference import near_origin, settings_of
from scenewright.core.stages.import_transforms import model_from_transforms
from scenewright.core.stages.publish import publish_calibration
from scenewright.core.stages.relinking import renamed_folder, share_found

if TYPE_CHECKING:
    from scenewright.core.stages.import_drives import DriveImport


def import_posed(
    project: Project,
    catalogue: Catalogue,
    folders: list[Path],
    images: Path | None,
    reporter: Reporter,
    drives: "DriveImport | None" = None,
) -> int:
    """Add the models in `folders` to those imported before, and save the project. Returns how many photos are posed."""
    read = [model_with_photos(folder, images, catalogue, reporter) for folder in folders]
    new = [(model, _exported_place(folder)) for (model, _), folder in zip(read, folders, strict=True)]
    if drives:
        drives.add_photos(project, catalogue, reporter)
        # LiDAR is not made the models' points: training would see the sweeps of held-out frames.
        new += [(reconstruction_of(views, np.zeros((0, 3)), np.zeros((0, 3))), at) for views, at in drives.routes]
    receipt = project.imported.receipt()
    earlier = _stored_models(project.imported.path_of(receipt)) if receipt else []
    replaced = {name for model, _ in new for name in _names(model)}
    kept = [(model, place) for model, place in earlier if not _names(model) & replaced]
    for model, _ in kept:
        _deregister(model, _names(model) - catalogue.by_name.keys())
    placed = [each for each in (*new, *kept) if each[0].num_reg_images()]
    placed.sort(key=lambda each: 0 if _is_route(each[1]) else -each[0].num_reg_images())  # routes stay in order
    reconstructions = [model for model, _ in placed]

    project = project.save(catalogue.folders, list(catalogue.by_name.values()))
    if drives:
        drives.record(project, catalogue, reporter)
    models = [_plain(project, model, place) for model, place in placed]
    posed = {view.name for model in models for view in model.views}
    unposed = {name: "not in the imported model" for name in project.photos_by_name if name not in posed}
    poses = [(view.name, view.camera, view.cam_from_world.tolist()) for model in models for view in model.views]
    inputs = key_of(project.photos_key, poses, [(len(model.points), model.georeference) for model in models])
    if driven := drives_slot(project).receipt():
        inputs = key_of(inputs, driven.inputs)
    if not models:
        project.imported.clear()
    elif not receipt or receipt.inputs != inputs:
        last = project.imported.last_receipt()
        if new and not (last and last.inputs == inputs):
            project.solved.clear()  # first: once the new poses are stored, another run would find nothing to do
        publish_calibration(project, project.imported, inputs, None, Calibration(models, unposed), reconstructions)
    if masks := {name: file for _, listed in read for name, file in listed.items()}:
        from scenewright.core.stages.listed_masks import import_listed_masks  # loads OpenCV

        import_listed_masks(project, masks, catalogue, reporter)
    return len(posed)


def _is_route(place: Georeference | None) -> bool:
    return place is not None and place.source is Basis.DRIVE


def _plain(project: Project, model: Reconstruction, place: Georeference | None) -> Model:
    if _is_route(place):
        return replace(plain_model(model), up=UP, georeference=place)
    return near_origin(levelled(plain_model(model), project.photos), model, settings_of(project), place)


def _exported_place(folder: Path) -> Georeference | None:
    """Where an export said that the model stands. Its residuals are dropped: the model may have been changed since."""
    place = None if is_transforms(folder) else read_georeference(folder)
    return place and Georeference(Basis.COORDINATES, place.offset, place.crs, place.height_datum)


def _stored_models(folder: Path) -> list[tuple[Reconstruction, Georeference | None]]:
    models = enumerate(read_calibration(folder).models)
    return [(read_reconstruction(folder / str(number)), model.georeference) for number, model in models]


def _names(model: Reconstruction) -> set[str]:
    return {image.name for image in model.images.values() if image.has_pose}


def model_with_photos(
    folder: Path, images: Path | None, catalogue: Catalogue, reporter: Reporter
) -> tuple[Reconstruction, dict[str, Path]]:
    """A model with only the photos that can be found, under the names and at the sizes they have here; and masks."""
    if is_transforms(folder):
        model, images, masks = model_from_transforms(folder, images, catalogue, reporter)
    else:
        model, masks = read_reconstruction(folder), {}
        require_sound(folder, model)
        images = images or _relinked(folder, sorted(_names(model)), catalogue, reporter)
    sizes = {image.name: (image.camera.width, image.camera.height) for image in model.images.values() if image.has_pose}
    photos = add_colmap_photos(sizes, folder, images, catalogue, reporter)
    _deregister(model, sizes.keys() - photos.keys())
    for image in (image for image in model.images.values() if image.has_pose):
        image.name = photos[image.name].name
    _rescale_to_photos(model, catalogue.by_name)
    return model, {photos[name].name: file for name, file in masks.items() if name in photos}


def _relinked(model: Path, names: list[str], catalogue: Catalogue, reporter: Reporter) -> Path | None:
    root = data_set_root(model)
    if not root or (root / "images").is_dir():
        return None
    if any(share_found(place, names) for place in (*photo_folders(model), *catalogue.folders)):
        return None
    return renamed_folder(root, names, model, reporter)


def _rescale_to_photos(model: Reconstruction, photos: dict[str, Photo]) -> None:
    """Data sets often ship smaller photos than the ones they were solved from."""
    solved_sizes = {camera_id: (camera.width, camera.height) for camera_id, camera in model.cameras.items()}
    for image in (image for image in model.images.values() if image.has_pose):
        photo, (width, height) = photos[image.name], solved_sizes[image.camera_id]
        if (photo.width, photo.height) != (width, height):
            model.camera(image.camera_id).rescale(photo.width, photo.height)
            for point in image.points2D:
                point.xy = point.xy * (photo.width / width, photo.height / height)


def _deregister(model: Reconstruction, names: set[str]) -> None:
    for frame_id in {image.frame_id for image in model.images.values() if image.has_pose and image.name in names}:
        model.deregister_frame(frame_id)
