"""Camera paths to videos, frames and stills, and to and from files."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.images import write_image
from scenewright.core.formats.path_files import read_path, write_path
from scenewright.core.formats.splats.files import read_sound
from scenewright.core.formats.splats.suffixes import frame_files
from scenewright.core.options import Device
from scenewright.core.presenting.dubbing import dubbed
from scenewright.core.presenting.flight import Flight
from scenewright.core.presenting.options import SILENCE, STILL_SUFFIXES, VIDEO_SUFFIX, FilmOptions
from scenewright.core.presenting.ready_made import path_named, ready_made
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project
from scenewright.core.scene.camera_path import CameraPath
from scenewright.core.scene.sound import Sound
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.captured import project_at
from scenewright.core.stages.cleaning import as_edited
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.soundtrack import soundtrack
from scenewright.core.stages.studio import ADRIFT, Studio
from scenewright.core.stages.summaries import Written

_OTHER_VIDEOS = (".mov", ".mkv", ".avi", ".webm", ".gif", ".m4v")


@dataclass(frozen=True)
class PathList:
    paths: dict[str, float]
    """Seconds, by name."""
    bookmarks: list[str]

    def __str__(self) -> str:
        lines = [f"{name}: {seconds:.1f} s" for name, seconds in self.paths.items()]
        return "\n".join([*lines, *(f"{name}: a bookmark" for name in self.bookmarks)])


def render_path(
    source: Path | str,
    out: Path | str,
    path: CameraPath | Path | str,
    options: FilmOptions | None = None,
    *,
    edited: bool = False,
    device: Device = Device.AUTO,
    reporter: Reporter = SILENT,
) -> Written:
    """Write an .mp4, a .png or .jpg still, or else a folder of frames.

    `path` may name a path, a bookmark, `orbit`, `captured` or a .json file. `edited` takes a splat file as the window
    shows it.
    """
    from scenewright.core.rendering.devices import use_gsplat
    from scenewright.core.rendering.renderer import Renderer

    source, out, options = Path(source), Path(out), options or FilmOptions()
    _check_destination(out, options)
    scene, project = load_scene(source), project_at(source)
    scene = as_edited(source, scene) if edited and not project else scene
    if frame_files(source):
        reporter.notice(f"{source} is a sequence, and only its first frame is filmed.")
    path = _resolved(path, scene, project)
    flight = Flight(path if options.seconds is None else path.lasting(options.seconds), scene)
    renderer, size = Renderer(scene, use_gsplat(device, reporter)), (options.width, options.height)
    if out.suffix.lower() in STILL_SUFFIXES:
        if not 0 <= options.at_s <= flight.seconds:
            raise InputError(f"{out}: the moment must be from 0 to {flight.seconds:g} s along the path")
        reporter.progress("Rendering", 0.0)
        write_image(out, renderer.render(flight.view(options.at_s, *size)).rgb)
        return Written([str(out)])

    moments = flight.frame_times(options.fps)

    def pictures() -> Iterator[Array]:
        """Each is drawn while the last is being written."""
        with ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(renderer.render, flight.view(moments[0], *size))
            for number in reporter.track("Rendering", range(1, len(moments) + 1), len(moments)):
                picture = coming.result()
                if number < len(moments):
                    coming = ahead.submit(renderer.render, flight.view(moments[number], *size))
                yield picture.rgb

    if out.suffix.lower() != VIDEO_SUFFIX:
        return _write_frames(out, pictures(), len(moments))
    from scenewright.core.formats.mp4 import SOUND_RATE_HZ, write_mp4

    sound = _sound(source, project, scene, options.sound)
    samples = dubbed(sound, flight, len(moments) / options.fps, SOUND_RATE_HZ) if sound else None
    write_mp4(out, pictures(), size, options.fps, samples if samples is not None and samples.any() else None)
    return Written([str(out)])


def list_paths(project: Path | str, *, reporter: Reporter = SILENT) -> PathList:
    studio = open_studio(project)
    if count := studio.adrift():
        reporter.notice(ADRIFT.format(count))
    names = [*ready_made(studio.scene), *studio.paths()]
    return PathList({name: studio.path_named(name).seconds for name in names}, list(studio.bookmarks()))


def import_path(project: Path | str, file: Path | str, name: str = "") -> None:
    """By default it is named after the file."""
    open_studio(project).set_path(name or Path(file).stem, read_path(Path(file)))


def export_path(source: Path | str, name: str, out: Path | str) -> Written:
    """As JSON, in the scene's present frame."""
    write_path(Path(out), _resolved(name, load_scene(source), project_at(source)))
    return Written([str(out)])


def open_studio(project: Path | str) -> Studio:
    """A project's paths, bookmarks and clean-up steps."""
    return Studio.of(Project.open(Path(project)), load_scene(project))


def _resolved(path: CameraPath | Path | str, scene: SplatScene, project: Project | None) -> CameraPath:
    if isinstance(path, CameraPath):
        return path
    studio = Studio.of(project, scene) if project else None
    if Path(path).suffix.lower() == ".json" and not (studio and path in studio.paths()):
        return read_path(Path(path))
    return studio.path_named(str(path)) if studio else path_named(str(path), scene, {}, {})


def _check_destination(out: Path, options: FilmOptions) -> None:
    suffix = out.suffix.lower()
    if suffix in _OTHER_VIDEOS:
        raise InputError(f"{out}: videos are written as {VIDEO_SUFFIX}")
    if out.exists() and out.is_dir() == (suffix in (VIDEO_SUFFIX, *STILL_SUFFIXES)):
        raise InputError(f"{out}: is a folder" if out.is_dir() else f"{out}: is a file, and frames go into a folder")
    if suffix == VIDEO_SUFFIX and (options.width % 2 or options.height % 2):
        raise InputError(f"{out}: a video's width and height must be even, and are {options.width}x{options.height}")


def _write_frames(out: Path, pictures: Iterator[Array], count: int) -> Written:
    files = [out / f"{number:06}.png" for number in range(count)]
    if (later := out / f"{count:06}.png").exists():
        raise InputError(f"{later}: belongs to a longer sequence, and would play with this; choose an empty folder")
    for file, picture in zip(files, pictures, strict=True):
        write_image(file, picture)
    return Written(list(map(str, files)))


def _sound(source: Path, project: Project | None, scene: SplatScene, camera: str | None) -> Sound | None:
    if project and scene.motion:
        return soundtrack(project, camera)
    if camera is None:
        return read_sound(source) if scene.motion else None
    if camera.lower() != SILENCE:
        raise InputError(f"{source}: only the project of a moving scene has cameras to take sound from")
    return None
