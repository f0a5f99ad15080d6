"""The samples: generated photos and videos, taken through the same stages as anyone's."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from scenewright.core.formats.images import write_image
from scenewright.core.geometry.poses import interpolate
from scenewright.core.options import DEMO_SECONDS, CalibrationOptions, TrainingOptions
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.scene.camera import Camera, View
from scenewright.core.stages.build import build
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.samples import Sample, ready_mark
from scenewright.core.stages.summaries import BuildSummary, Written

_CAMERA, _FILM_CAMERA = Camera.from_fov(640, 400, 50), Camera.from_fov(640, 360, 40)
_PICTURES = 6
_STARTS_S, _VIDEO_S = (0.0, 0.047, -0.08), 6.0
_BLOCKS = {"ground": ["ground/*", "rising/*"], "air": ["rising/*", "aerial/*"]}


def prepare(folder: Path, sample: Sample, seconds: float = DEMO_SECONDS, *, reporter: Reporter = SILENT) -> None:
    """Take a sample as far as the tour leaves it to the user, doing only what has not been done in `folder` before."""
    project = folder / sample
    match sample:
        case Sample.CAMPUS:
            build_campus(folder, seconds, reporter=reporter)
        case Sample.DANCE:
            build_dance(folder, seconds, reporter=reporter)
        case Sample.FOOTAGE:
            import_inputs(project, [_generated(folder / "footage-videos", _film_walk, reporter)], reporter=reporter)
        case Sample.FOLD:
            import_inputs(project, [_campus_photos(folder, reporter) / "ground"], reporter=reporter)
            calibrate(project, CalibrationOptions(auto_reject=False), reporter=reporter)
        case Sample.WALK:
            ground, training = _campus_photos(folder, reporter) / "ground", TrainingOptions(seconds=seconds / 2)
            build(project, [ground], training=training, reporter=reporter)
        case Sample.BLOCKS:
            from scenewright.core.stages.align import calibrate_block

            import_inputs(project, [_campus_photos(folder, reporter)], reporter=reporter)
            for name, photos in _BLOCKS.items():
                calibrate_block(project, name, photos, reporter)
        case Sample.FLIGHT:
            import_inputs(project, [_generated(folder / "flight-photos", _fly, reporter)], reporter=reporter)
    for earlier in project.glob(".ready*"):
        earlier.unlink()
    ready_mark(folder, sample, seconds).touch()


def build_campus(folder: Path, seconds: float = DEMO_SECONDS, *, reporter: Reporter = SILENT) -> BuildSummary:
    photos, training = _campus_photos(folder, reporter), TrainingOptions(seconds=seconds)
    return build(folder / Sample.CAMPUS, [photos], training=training, reporter=reporter)


def build_dance(folder: Path, seconds: float = DEMO_SECONDS, *, reporter: Reporter = SILENT) -> BuildSummary:
    """From the videos alone, of three hand-held cameras that start at different times."""
    videos = _generated(folder / "dance-videos", _film_dance, reporter)
    training = TrainingOptions(seconds=seconds, dynamic=True)
    return build(folder / Sample.DANCE, [videos], training=training, reporter=reporter)


def write_campus_pictures(folder: Path) -> Written:
    """The finished scene, from between the photos' viewpoints."""
    from scenewright.core.rendering.renderer import Renderer

    scene = load_scene(folder / Sample.CAMPUS)
    renderer, files = Renderer(scene), []
    for number in range(_PICTURES):
        at = number * (len(scene.views) - 1) // _PICTURES
        pose = interpolate(scene.views[at].cam_from_world, scene.views[at + 1].cam_from_world, 0.5)
        files.append(folder / "pictures" / f"campus-{number + 1}.png")
        write_image(files[-1], renderer.render(View(_CAMERA.scaled(1.5), pose)).rgb)
    return Written(list(map(str, files)))


def write_dance_video(folder: Path, reporter: Reporter = SILENT) -> Written:
    """The dance a few times over, from a camera that swings between those of the crew."""
    from scenewright.core.presenting.options import FilmOptions
    from scenewright.core.presenting.ready_made import ORBIT
    from scenewright.core.stages.film import render_path

    options = FilmOptions(_FILM_CAMERA.width, _FILM_CAMERA.height, seconds=_VIDEO_S)
    return render_path(folder / Sample.DANCE, folder / "pictures" / "dance.mp4", ORBIT, options, reporter=reporter)


def _campus_photos(folder: Path, reporter: Reporter) -> Path:
    return _generated(folder / "campus-photos", _photograph_campus, reporter)


def _generated(media: Path, write: Callable[[Path, Reporter], None], reporter: Reporter) -> Path:
    """Written aside, so that a folder of this name is always whole. Two samples may ask for it at once."""
    aside = media.with_name(f".{media.name}")
    with FileLock(f"{aside}.lock"):
        if not media.is_dir():
            write(aside, reporter)
            aside.rename(media)
    return media


def _photograph_campus(photos: Path, reporter: Reporter) -> None:
    reporter.progress("Generating the campus", 0.0)
    from scenewright.core.synthetic.campus import Campus
    from scenewright.core.synthetic.paths import aerial_path, ground_path, rising_path

    campus, views = Campus(), ground_path(_CAMERA, 36) + rising_path(_CAMERA, 8) + aerial_path(_CAMERA, 28)
    for view in reporter.track("Photographing the campus", views, len(views)):
        write_image(photos / view.name, campus.render(view)[0])


def _film_dance(videos: Path, reporter: Reporter) -> None:
    reporter.progress("Filming the dance", 0.0)
    from scenewright.core.synthetic.event import CREW, Event
    from scenewright.core.synthetic.event_files import write_video

    event, crew = Event(), [replace(each, start_s=start_s) for each, start_s in zip(CREW, _STARTS_S, strict=False)]
    for operator in reporter.track("Filming the dance", crew, len(crew)):
        write_video(videos, event, operator)


def _film_walk(videos: Path, reporter: Reporter) -> None:
    reporter.progress("Filming", 0.0)
    from scenewright.core.formats.mp4 import write_mp4
    from scenewright.core.synthetic.event import Event, Operator
    from scenewright.core.synthetic.event_files import careless_walk

    walker = Operator("walk", -120, _FILM_CAMERA, frames=90)
    frames = reporter.track("Filming", careless_walk(Event(), walker), walker.frames)
    write_mp4(videos / "walk.mp4", frames, (_FILM_CAMERA.width, _FILM_CAMERA.height), walker.rate_hz, None)


def _fly(photos: Path, reporter: Reporter) -> None:
    reporter.progress("Flying the drone", 0.0)
    from scenewright.core.synthetic.campus import Campus
    from scenewright.core.synthetic.flight import Flight, write_drone_photo

    campus, shots = Campus(), Flight.plan(lines=4, per_line=7, width=800).over_origin(height_m=75)
    for number, (view, gps) in enumerate(reporter.track("Flying the drone", shots, len(shots))):
        write_drone_photo(photos / view.name, campus.render(view)[0], number, gps)
