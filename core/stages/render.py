"""Splats to picture files."""

from pathlib import Path

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import replacing
from scenewright.core.formats.images import MAX_PIXELS, write_image
from scenewright.core.formats.splats.suffixes import is_splat_source
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.options import Device
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.framing import first_look
from scenewright.core.scene.model import Model, moved_views
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.loading import load_calibration, load_scene
from scenewright.core.stages.summaries import Written


def render(
    source: Path | str,
    out: Path | str,
    *,
    holdout: bool = False,
    cameras: Path | str | None = None,
    depth: bool = False,
    device: Device = Device.AUTO,
    reporter: Reporter = SILENT,
) -> Written:
    """Write `out/<image name>.png` for the held-out photos, for a COLMAP model's `cameras`, or else for every photo.

    A splat file has no photos, and gets one overview. `depth` adds `<image name>.depth.npy`.
    """
    from scenewright.core.rendering.devices import use_gsplat
    from scenewright.core.rendering.renderer import Renderer

    scene = load_scene(source)
    views = _views(scene, Path(source), holdout, Path(cameras) if cameras else None)
    renderer, files = Renderer(scene, use_gsplat(device, reporter)), []
    for view in reporter.track("Rendering", views, len(views)):
        picture = renderer.render(view)
        files.append(Path(out, f"{view.name}.png"))
        write_image(files[-1], picture.rgb)
        if depth:
            files.append(Path(out, f"{view.name}.depth.npy"))
            with replacing(files[-1]) as stream:
                np.save(stream, picture.depth)
    return Written(list(map(str, files)))


def _views(scene: SplatScene, source: Path, holdout: bool, cameras: Path | None) -> list[View]:
    if holdout and cameras:
        raise InputError("choose either the held-out photos or a model's cameras, not both")
    if holdout:
        if not scene.held_out:
            raise InputError(f"{source}: no photos were held out; train with --holdout-every or --holdout")
        return [view for view in scene.views if view.name in scene.held_out]
    if not cameras:
        return scene.views or [first_look(scene.splats, scene.up, Camera.from_fov(1280, 720, 50))]

    from scenewright.core.formats.colmap import plain_views, read_reconstruction

    views = plain_views(read_reconstruction(cameras))
    for view in views:
        if Path(view.name).anchor or ".." in Path(view.name).parts:
            raise InputError(f"{cameras}: the image name {view.name} points outside the output folder")
        if not 0 < view.camera.width * view.camera.height <= MAX_PIXELS:
            raise InputError(f"{cameras}: the camera of {view.name} must have from 1 to {MAX_PIXELS:,} pixels")
    return (
        views if is_splat_source(source) else _in_local_frame(views, load_calibration(source).models[scene.model or 0])
    )


def _in_local_frame(views: list[View], model: Model) -> list[View]:
    """Cameras at map coordinates, such as those that the project was imported with, lose the model's offset."""
    offset = np.array(model.georeference.offset if model.georeference else (0.0, 0.0, 0.0))
    on_the_map = np.linalg.norm(views[0].centre - offset) < 0.1 * np.linalg.norm(offset)
    return moved_views(views, Similarity(translation=-offset)) if on_the_map else views
