"""COLMAP data sets into a project, with their poses, frame and scale as they are."""

from dataclasses import replace
from pathlib import Path

import pycolmap

from scenewright.core.calibration.frame import levelled
from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.errors import InputError
from scenewright.core.formats.colmap import Reconstruction, plain_model, read_reconstruction
from scenewright.core.formats.colmap_layout import photo_folders
from scenewright.core.formats.images import turned_size
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.slots import key_of
from scenewright.core.scene.model import Calibration
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.publish import publish_calibration


def import_posed(project: Project, catalogue: Catalogue, folders: list[Path], reporter: Reporter) -> int:
    """Add the models in `folders` to those imported before, and save the project. Returns how many photos are posed."""
    new = [_with_photos(read_reconstruction(folder), folder, catalogue, reporter) for folder in folders]
    receipt = project.imported.receipt()
    earlier = sorted(path for path in project.imported.path_of(receipt).iterdir() if path.is_dir()) if receipt else []
    replaced = {name for model in new for name in _names(model)}
    kept = [model for model in map(read_reconstruction, earlier) if not _names(model) & replaced]
    for model in kept:
        _deregister(model, _names(model) - catalogue.by_name.keys())
    reconstructions = sorted([*new, *kept], key=lambda model: -model.num_reg_images())

    project = project.save(catalogue.folders, list(catalogue.by_name.values()))
    models = [levelled(plain_model(model), project.photos) for model in reconstructions if model.num_reg_images()]
    posed = {view.name for model in models for view in model.views}
    unposed = {name: "not in the imported model" for name in project.photos_by_name if name not in posed}
    poses = [(view.name, view.camera, view.cam_from_world.tolist()) for model in models for view in model.views]
    inputs = key_of(project.photos_key, poses, [len(model.points) for model in models])
    if not models:
        project.imported.clear()
    elif not receipt or receipt.inputs != inputs:
        publish_calibration(project, project.imported, inputs, None, Calibration(models, unposed), reconstructions)
        if new:
            project.solved.clear()
    return len(posed)


def _names(model: Reconstruction) -> set[str]:
    return {image.name for image in model.images.values() if image.has_pose}


def _with_photos(model: Reconstruction, folder: Path, catalogue: Catalogue, reporter: Reporter) -> Reconstruction:
    """Find the model's photos, and leave it with only those, under the names and at the sizes they have here."""
    names = sorted(_names(model))
    if outside := [name for name in names if Path(name).is_absolute() or ".." in Path(name).parts]:
        raise InputError(f"{folder}: the image name {outside[0]} points outside the data set")
    places = [*photo_folders(folder), *catalogue.folders]
    home = max(places, key=lambda place: sum((place / name).is_file() for name in names[:: 1 + len(names) // 50]))
    photos = catalogue.add(home, names, reporter, keep_copies=True)
    if not photos:
        raise InputError(f"{folder}: its photos, such as {names[0]}, are in no `images` folder beside it")
    _deregister(model, set(names) - photos.keys())
    for image in (image for image in model.images.values() if image.has_pose):
        photo = _as_posed(photos[image.name], image.camera, home)
        image.name, catalogue.by_name[photo.name] = photo.name, photo
    _rescale_to_photos(model, catalogue.by_name)
    return model


def _as_posed(photo: Photo, camera: pycolmap.Camera, home: Path) -> Photo:
    """COLMAP poses the pixels as stored, so the EXIF orientation counts only if the camera's shape demands it."""
    width, height = turned_size((photo.width, photo.height), photo.orientation)
    for candidate in replace(photo, width=width, height=height, orientation=1), photo:
        if abs(candidate.width * camera.height / (candidate.height * camera.width) - 1) < 0.01:
            return candidate
    raise InputError(f"{home / photo.file}: is {width}x{height}, but its camera is {camera.width}x{camera.height}")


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
    for frame_id in {image.frame_id for image in model.images.values() if image.name in names}:
        model.deregister_frame(frame_id)
