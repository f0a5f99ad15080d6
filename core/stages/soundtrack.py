"""The sound that goes with a project's moving scene."""

from scenewright.core.errors import InputError
from scenewright.core.project.project import Project
from scenewright.core.scene.sound import Sound
from scenewright.core.stages.clips import clips_of, sound_of

_SILENCE = "none"


def first_sound(project: Project, cameras: list[str]) -> tuple[str, Sound] | None:
    """The first of these cameras that has any."""
    clips = {clip.name: clip for clip in clips_of(project)}
    for camera in cameras:
        if camera in clips and (sound := sound_of(project, clips[camera])):
            return camera, sound
    return None


def soundtrack(project: Project, camera: str | None = None) -> Sound | None:
    """That of the named camera, of `none`, or by default of the first that has any."""
    cameras = [clip.name for clip in clips_of(project)]
    if found := first_sound(project, cameras if camera is None else [camera]):
        return found[1]
    if camera in cameras:
        raise InputError(f"{project.path}: the camera {camera} has no sound, or its video has gone")
    if camera is not None and camera.lower() != _SILENCE:
        raise InputError(f"{project.path}: has no camera {camera}; choose from {', '.join([*cameras, _SILENCE])}")
    return None
