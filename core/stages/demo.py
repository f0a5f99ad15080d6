"""The samples: generated photos of a campus and videos of a dance, taken through the same stages as anyone's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenewright.core.dynamic.clips import shared_span
from scenewright.core.formats.images import write_image
from scenewright.core.geometry.poses import interpolate
from scenewright.core.options import DEMO_SECONDS, TrainingOptions
from scenewright.core.progress import SILENT, Progress, Reporter
from scenewright.core.project.layout import demo_project
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import Camera, View
from scenewright.core.stages.build import build
from scenewright.core.stages.clips import clips_of, sound_of
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.summaries import BuildSummary, Written

_CAMERA = Camera.from_fov(640, 400, 50)
_PICTURES = 6
_STARTS_S, _FRAMES = (0.0, 0.047, -0.08), 48
_SWEEP_FPS, _SWEEPS = 30, 3


def build_demo(folder: Path, seconds: float = DEMO_SECONDS, *, reporter: Reporter = SILENT) -> BuildSummary:
    """Generate the photos and reconstruct them, doing only what has not been done in `folder` before."""
    photos = folder / "campus-photos"
    if not photos.is_dir():
        _photograph_campus(photos, reporter)
    return build(demo_project(folder), [photos], training=TrainingOptions(seconds=seconds), reporter=reporter)


def _photograph_campus(photos: Path, reporter: Reporter) -> None:
    reporter.progress("Generating the campus", 0.0)
    from scenewright.core.synthetic.campus import Campus
    from scenewright.core.synthetic.paths import aerial_path, ground_path, rising_path

    campus, aside = Campus(), photos.with_name(f".{photos.name}")
    views = ground_path(_CAMERA, 36) + rising_path(_CAMERA, 8) + aerial_path(_CAMERA, 28)
    for view in reporter.track("Photographing the campus", views, len(views)):
        write_image(aside / view.name, campus.render(view)[0])
    aside.rename(photos)


def write_demo_pictures(folder: Path) -> Written:
    """The finished scene, from between the photos' viewpoints."""
    from scenewright.core.rendering.renderer import Renderer

    scene = load_scene(demo_project(folder))
    renderer, files = Renderer(scene), []
    for number in range(_PICTURES):
        at = number * (len(scene.views) - 1) // _PICTURES
        pose = interpolate(scene.views[at].cam_from_world, scene.views[at + 1].cam_from_world, 0.5)
        files.append(folder / "pictures" / f"campus-{number + 1}.png")
        write_image(files[-1], renderer.render(View(_CAMERA.scaled(1.5), pose)).rgb)
    return Written(list(map(str, files)))


def dance_project(folder: Path) -> Path:
    return folder / "dance"


def build_dance(folder: Path, seconds: float = DEMO_SECONDS, *, reporter: Reporter = SILENT) -> BuildSummary:
    """Film it with three hand-held cameras that start at different times, and reconstruct it from the videos alone."""
    videos = folder / "dance-videos"
    if not videos.is_dir():
        _film_dance(videos, reporter)
    training = TrainingOptions(seconds=seconds, dynamic=True)
    return build(dance_project(folder), [videos], training=training, reporter=reporter)


def build_dance_quietly(folder: Path, seconds: float, *, reporter: Reporter) -> Path:
    """While something else is on show: it tells only its progress. Returns the project."""
    quiet = Reporter(lambda event: reporter.emit(event) if isinstance(event, Progress) else None, reporter.should_stop)
    build_dance(folder, seconds, reporter=quiet)
    return dance_project(folder)


def _film_dance(videos: Path, reporter: Reporter) -> None:
    reporter.progress("Filming the dance", 0.0)
    from scenewright.core.synthetic.event import CREW, Event
    from scenewright.core.synthetic.event_files import write_video

    event, aside = Event(), videos.with_name(f".{videos.name}")
    crew = [replace(each, start_s=start_s, frames=_FRAMES) for each, start_s in zip(CREW, _STARTS_S, strict=False)]
    for operator in reporter.track("Filming the dance", crew, len(crew)):
        write_video(aside, event, operator)
    aside.rename(videos)


def write_dance_video(folder: Path, reporter: Reporter = SILENT) -> Written:
    """The dance a few times over, from a camera that glides from the first of the crew to the last."""
    from scenewright.core.formats.mp4 import SOUND_RATE_HZ, write_mp4
    from scenewright.core.rendering.renderer import Renderer

    project, scene = Project.open(dance_project(folder)), load_scene(dance_project(folder))
    clips, views = clips_of(project), {view.name: view for view in scene.views}
    poses = [views[clip.frames[len(clip.frames) // 2].name].cam_from_world for clip in clips]
    start_s, end_s = shared_span(clips)
    times_s = np.tile(once_s := np.arange(start_s, end_s, 1 / _SWEEP_FPS), _SWEEPS)
    renderer, camera, path = Renderer(scene), Camera.from_fov(640, 360, 40), folder / "pictures" / "dance.mp4"
    legs, shares = np.divmod(np.linspace(0, len(poses) - 1, len(times_s), endpoint=False), 1)
    glide = [
        View(camera, interpolate(poses[int(leg)], poses[int(leg) + 1], share), time_s=time_s)
        for leg, share, time_s in zip(legs, shares, times_s.tolist(), strict=True)
    ]
    samples = None
    if sound := sound_of(project, clips[0], SOUND_RATE_HZ):
        wanted = (start_s - sound.start_s) * SOUND_RATE_HZ + np.arange(len(once_s) * SOUND_RATE_HZ // _SWEEP_FPS)
        samples = np.tile(np.interp(wanted, np.arange(len(sound.samples)), sound.samples, 0, 0), _SWEEPS).astype(
            np.float32
        )
    pictures = (renderer.render(view).rgb for view in reporter.track("Rendering the dance", glide, len(glide)))
    write_mp4(path, pictures, (camera.width, camera.height), _SWEEP_FPS, samples)
    return Written([str(path)])
