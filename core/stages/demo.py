"""The sample project: photos of a generated campus, taken through the same stages as anyone's."""

from pathlib import Path

from scenewright.core.formats.images import write_image
from scenewright.core.geometry.poses import interpolate
from scenewright.core.options import DEMO_SECONDS, TrainingOptions
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.layout import demo_project
from scenewright.core.scene.camera import Camera, View
from scenewright.core.stages.build import build
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.summaries import BuildSummary, Written

_CAMERA = Camera.from_fov(640, 400, 50)
_PICTURES = 6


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
    renderer, files = Renderer(scene.splats), []
    for number in range(_PICTURES):
        at = number * (len(scene.views) - 1) // _PICTURES
        pose = interpolate(scene.views[at].cam_from_world, scene.views[at + 1].cam_from_world, 0.5)
        files.append(folder / "pictures" / f"campus-{number + 1}.png")
        write_image(files[-1], renderer.render(View(_CAMERA.scaled(1.5), pose)).rgb)
    return Written(list(map(str, files)))
