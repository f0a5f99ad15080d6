"""A project's results as plain scene data."""

from dataclasses import replace
from pathlib import Path

from scenewright.core.arrays import Array
from scenewright.core.capture.media import Media
from scenewright.core.errors import InputError
from scenewright.core.formats.images import read_image
from scenewright.core.formats.splats.files import read_splats
from scenewright.core.formats.splats.suffixes import is_splat_source
from scenewright.core.masking.blur import blurred
from scenewright.core.project.integrity import Damaged, has_digest
from scenewright.core.project.masks import Masks
from scenewright.core.project.privacy import Privacy
from scenewright.core.project.project import Project
from scenewright.core.project.rounds import current_scene_folder
from scenewright.core.project.scene_files import read_calibration, read_splat_scene
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.model import Calibration, Model
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.carrying import carried_into


def calibration_folder(project: Project) -> Path:
    for slot in project.solved, *[project.aligned] * project.alignment_accepted:
        slot.require_readable()  # else earlier poses would stand in for it
    if calibration := project.calibration():
        return calibration[1]
    raise InputError(f"{project.path}: has no camera poses yet; run `scenewright calibrate` first")


def load_calibration(project: Project | Path | str) -> Calibration:
    return read_calibration(
        calibration_folder(project if isinstance(project, Project) else Project.open(Path(project)))
    )


def load_model(project: Project, number: int) -> Model:
    models = load_calibration(project).models
    if not 0 <= number < len(models):
        raise InputError(f"{project.path}: has no model {number}; its models are numbered 0 to {len(models) - 1}")
    return models[number]


def load_scene(source: Path | str, *, clean: bool = True) -> SplatScene:
    """The splats of a splat file, or of a project: as repaired and cleaned up, in its present calibration's frame."""
    source = Path(source)
    if source.is_file() or is_splat_source(source):
        return read_splats(source)
    project = Project.open(source)
    project.trained.require_readable()
    if not (folder := current_scene_folder(project)):
        raise InputError(f"{source}: has no splats yet; run `scenewright train` first")
    if splats_may_leak(project):
        raise InputError(f"{source}: its splats are out of date and may show what is now blurred; train again")
    scene = read_splat_scene(folder)
    if project.splats_fit_calibration():
        scene = replace(scene, model=project.training_options().model)
    else:
        scene = carried_into(load_calibration(project), scene) if project.calibration() else replace(scene, model=None)
    if not clean or not project.decisions.in_force("cleanup/step"):
        return scene
    from scenewright.core.stages.cleaning import cleaned

    return cleaned(project, scene)


def splats_may_leak(project: Project) -> bool:
    """Whether they could have been trained on what is now to be blurred."""
    receipt = project.trained.receipt()
    return bool(receipt and Privacy(project).in_force and not receipt.inputs.startswith(project.pixel_inputs()))


def load_photo(project: Project, name: str, camera: Camera) -> Array:
    """Upright RGB or RGBA bytes at the camera's size: blurred where private, and with alpha 0 where masked.

    Pixels that are trained on or that leave the project must come from here.
    """
    photo, masks = project.photos_by_name[name], Masks(project)
    if Media(project).folder_of(photo) and not has_digest(project.path_of(photo), photo.digest):
        raise Damaged(project.path_of(photo))
    image = read_image(project.path_of(photo), photo.orientation, (camera.width, camera.height))
    return masks.cut_out(blurred(image, Privacy(project).boxes_to_blur(photo)), masks.for_training(photo))
