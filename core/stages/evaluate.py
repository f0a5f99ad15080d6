"""Scores a project's splats on the photos that training held out."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.evaluation import haarpsi
from scenewright.core.evaluation.page import check_page, gallery_pictures, save_page
from scenewright.core.evaluation.results import (
    BUILT_IN_MEASURE,
    Evaluation,
    Gallery,
    Scores,
    ViewScore,
    by_distance,
    mean_of,
)
from scenewright.core.formats.images import PHOTO_SUFFIXES, read_image
from scenewright.core.options import Device
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project, Status
from scenewright.core.rendering.devices import use_gsplat
from scenewright.core.rendering.lens import within_reach
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.scene.camera import View
from scenewright.core.scene.captured_path import CapturedPath
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.captured import length_unit, training_views
from scenewright.core.stages.loading import load_photo, load_scene
from scenewright.core.training.scores import psnr_and_ssim

_IN_GALLERY = 6


@dataclass(frozen=True)
class Measure:
    """A perceptual distance."""

    name: str
    distance: Callable[[Array, Array, Array], float]

    @classmethod
    def named(cls, source: str = BUILT_IN_MEASURE) -> "Measure":
        """The built-in one, or a DINOv2 model by hub name or folder."""
        if source.lower() == BUILT_IN_MEASURE:
            return cls(haarpsi.NAME, haarpsi.haarpsi_distance)
        if source.lower() == "lpips":
            raise InputError(f"LPIPS is not offered; the perceptual distance is {BUILT_IN_MEASURE} or a DINOv2 model")
        from scenewright.core.models.patch_features import PatchFeatures

        return cls(f"cosine distance of DINOv2 patches, {source}", PatchFeatures(source).distance)

    def score(self, render: Array, photo: Array, region: Array | None = None) -> Scores | None:
        """Of RGB bytes against RGB or RGBA bytes, where `region` marks and the photo shows, if anywhere."""
        shown = photo[..., 3] > 0 if photo.shape[2] == 4 else np.ones(photo.shape[:2], bool)
        counted = shown if region is None else shown & region
        if not counted.any():
            return None
        psnr, ssim = psnr_and_ssim(render, np.dstack([photo[..., :3], counted * np.uint8(255)]))
        return Scores(psnr, ssim, self.distance(render, np.where(shown[..., None], photo[..., :3], render), counted))


def evaluate(
    project: Path | str,
    out: Path | str | None = None,
    *,
    perceptual: str = BUILT_IN_MEASURE,
    masks: Path | str | None = None,
    device: Device = Device.AUTO,
    reporter: Reporter = SILENT,
) -> Evaluation:
    """PSNR, SSIM and a perceptual distance, by distance from the captured path. `out` is a page with the worst views.

    `masks` is a folder of pictures named like the photos; the pixels that are not black get scores of their own.
    """
    if out:
        check_page(Path(out))
    opened = Project.open(Path(project))
    scene = load_scene(project)
    views = _held_out(opened, scene)
    regions = _mask_files(Path(masks), views) if masks else {}
    if opened.training_status() is Status.STALE:
        reporter.notice("The splats are older than the project's latest changes.")
    reporter.progress("Scoring", 0.0)
    measure, renderer = Measure.named(perceptual), Renderer(scene, use_gsplat(device, reporter))
    path = CapturedPath(training_views(opened, scene) or scene.views)

    def pictures(view: View) -> tuple[Array, Array]:
        return renderer.render(view).rgb, within_reach(load_photo(opened, view.name, view.camera), view.camera)

    scored = []
    for view in reporter.track("Scoring", views, len(views)):
        pair = pictures(view)
        if scores := measure.score(*pair):
            region = measure.score(*pair, _read_mask(regions[view.name], view)) if view.name in regions else None
            scored.append(ViewScore(view.name, float(path.distances(view.centre[None])[0]), scores, region))
    if not scored:
        raise InputError(f"{project}: the held-out photos are wholly masked, which leaves nothing to score")
    scored.sort(key=lambda view: view.scores.psnr)
    in_regions = [view.region for view in scored if view.region]
    evaluation = Evaluation(
        str(opened.path.resolve()),
        measure.name,
        length_unit(opened, scene),
        path.usual_gap,
        mean_of([view.scores for view in scored]),
        mean_of(in_regions) if in_regions else None,
        by_distance(scored, path.usual_gap),
        scored,
    )
    if out or reporter.previews:
        named = {view.name: view for view in views}
        gallery = Gallery({view.name: gallery_pictures(*pictures(named[view.name])) for view in scored[:_IN_GALLERY]})
        reporter.emit(gallery)
        if out:
            save_page(Path(out), evaluation, gallery)
    return evaluation


def _held_out(project: Project, scene: SplatScene) -> list[View]:
    names = scene.held_out.intersection(project.photos_by_name) - project.excluded_names()
    if not names:
        raise InputError(f"{project.path}: no photos were held out; train with --holdout-every or --holdout")
    return [view for view in scene.views if view.name in names]


def _mask_files(folder: Path, views: list[View]) -> dict[str, Path]:
    """The mask of `a/b.jpg` is `a/b.png` or `a/b.jpg.png`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder of masks")
    files = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in PHOTO_SUFFIXES)
    by_stem = {path.relative_to(folder).with_suffix(""): path for path in files}
    found = {
        view.name: file
        for view in views
        if (file := by_stem.get(Path(view.name)) or by_stem.get(Path(view.name).with_suffix("")))
    }
    if not found:
        example = Path(views[0].name).with_suffix(".png")
        raise InputError(f"{folder}: has no mask for any held-out photo; it should hold files such as {example}")
    return found


def _read_mask(path: Path, view: View) -> Array:
    mask, camera = read_image(path), view.camera
    if mask.shape[:2] != (camera.height, camera.width):
        raise InputError(f"{path}: is {mask.shape[1]}x{mask.shape[0]}, and its photo is {camera.width}x{camera.height}")
    return np.asarray(mask[..., :3].any(axis=2) & mask[..., 3:].all(axis=2))
