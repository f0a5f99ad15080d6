"""Appearance by capture time, ground and air together, and the statue."""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np

from scenewright.core.formats.images import read_image, write_image
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.rendering.cpu.blocks import to_blocks
from scenewright.core.rendering.cpu.projection import Projector
from scenewright.core.rendering.cpu.rasteriser import Rasteriser
from scenewright.core.rendering.picture import DILATION_PX2
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.rendering.sky import sky_colours
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.train import train
from scenewright.core.synthetic.campus import Campus
from scenewright.core.synthetic.paths import ground_path, high_path
from tests.benchmarks.harness import DATA, scenewright, scratch
from tests.seasonal_campus import imported, marked_for_test, seasonal_shots

TEST = ("*_test.jpg",)


def psnr(render, photo):
    return float(-10 * np.log10(np.mean(np.square(render.clip(0, 1) - photo / 255))))


def drawn(renderer, view):
    return renderer.render(view).planes[:3].transpose(1, 2, 0)


def with_scaled_filter(scene, view, scale):
    """As no other viewer would draw it: the splats keep the dilation that they were trained with, in scene units."""
    projector = Projector.of(view)._replace(dilation_px2=DILATION_PX2 * scale**2, smoothing_px2=0.1 * (1 - scale**2))
    planes = Rasteriser().forward(to_blocks(scene.splats.table), scene.splats.degree, projector)
    planes = planes[:, : view.camera.height, : view.camera.width]
    return (planes[:3] + (1 - planes[4]) * (sky_colours(scene.sky, view) if scene.sky else 0)).transpose(1, 2, 0)


def mean(values):
    return round(float(np.mean(values)), 2)


def seasons(width=400, photos=96, steps=1500, splats=40_000, seed=0):
    """Four occasions, told apart by EXIF alone. Only here is anything ever fitted to a held-out photo.

    A picture is linear in its look's code, so least squares finds the best code there is, whatever its signs and sum.
    """
    views = marked_for_test(ground_path(Camera.from_fov(width, width * 5 // 8, 50), photos), 7)
    options = TrainingOptions(steps=steps, max_splats=splats, holdout=TEST)
    with scratch() as folder:
        project = imported(folder, seasonal_shots(views, Campus(seed)))
        plain = train(project, replace(options, looks=Use.OFF, exposure=Use.OFF))
        summary, scene = train(project, options), load_scene(project)
        renderer, rows = Renderer(scene), []
        for view in (view for view in scene.views if view.name in scene.held_out):
            photo = read_image(folder / "data/images" / view.name).reshape(-1, 3)
            looks = [drawn(renderer, replace(view, look=look)) for look in range(len(scene.looks.names))]
            looks = np.stack(looks, axis=-1).reshape(-1, 3, len(looks))
            fitted = looks @ np.linalg.lstsq(looks.reshape(photo.size, -1), photo.ravel() / 255, rcond=None)[0]
            by_time = psnr(looks[..., round(view.look)], photo)
            others = [psnr(looks[..., look], photo) for look in range(looks.shape[-1]) if look != view.look]
            rows.append((by_time, psnr(fitted, photo), np.mean(others)))
    by_time, fitted, wrong = np.mean(rows, axis=0)
    return {
        "looks": scene.looks.names,
        "parts": summary.parts,
        "psnr_by_time": mean(by_time),
        "psnr_fitted_to_test_image": mean(fitted),
        "gap_db": mean(fitted - by_time),
        "psnr_in_another_look": mean(wrong),
        "psnr_without_looks": plain.psnr,
    }


def altitudes(width=320, ground=72, air=32, steps=1200, splats=25_000, seed=0, ablations=True):
    """`steps` and `splats` are what each altitude gets alone. `joint` has their sum, and `joint_half` that of one."""
    campus, camera = Campus(seed), Camera.from_fov(width, width * 5 // 8, 50)
    paths = {"ground": ground_path(camera, ground), "high": high_path(camera, air)}
    shots = {
        name: [(view, *campus.render(view), None) for view in marked_for_test(path, 8)] for name, path in paths.items()
    }
    photos = {view.name: rgb for each in shots.values() for view, rgb, _, _ in each}

    def scores(project, share, **options):
        train(project, TrainingOptions(steps=share * steps, max_splats=share * splats, holdout=TEST, **options))
        scene = load_scene(project)
        renderer, found = Renderer(scene), defaultdict(list)
        for view in (view for view in scene.views if view.name in scene.held_out):
            level, photo = view.name.partition("/")[0], photos[view.name]
            found[level].append(psnr(drawn(renderer, view), photo))
            for scale in (0.5, 0.25) * (level == "ground"):
                small = replace(view, camera=view.camera.scaled(scale))
                truth = cv2.resize(photo, (small.camera.width, small.camera.height), interpolation=cv2.INTER_AREA)
                found[f"ground_at_{scale}"].append(psnr(drawn(renderer, small), truth))
                found[f"ground_at_{scale}_scaled_filter"].append(psnr(with_scaled_filter(scene, small, scale), truth))
        return {name: mean(values) for name, values in found.items()}

    with scratch() as folder:
        rows = {"alone": {name: scores(imported(folder / name, each), 1)[name] for name, each in shots.items()}}
        both = imported(folder / "both", shots["ground"] + shots["high"])
        rows["joint"] = scores(both, 2)
        if ablations:
            rows["joint_unweighted"], rows["joint_half"] = scores(both, 2, altitudes=Use.OFF), scores(both, 1)
    return rows | {"loss_db": {name: round(rows["alone"][name] - rows["joint"][name], 2) for name in paths}}


def statue(seconds=30, pictures=None):
    """It has no truth. `pictures` names a file for a sheet of views in every look, to judge by eye."""
    with scratch() as folder:
        scenewright("import", folder / "statue", DATA / "statue")
        scenewright("calibrate", folder / "statue")
        summary = scenewright("train", folder / "statue", "--seconds", seconds).result
        scene = load_scene(folder / "statue")
    renderer, size = Renderer(scene), (200, 300)
    views = [replace(view, camera=view.camera.resized(*size)) for view in scene.views[::17]]
    sheet = np.array(
        [[renderer.render(replace(v, look=look)).rgb for v in views] for look in range(len(scene.looks.names))]
    )
    if pictures:
        write_image(pictures, cv2.vconcat([cv2.hconcat(list(row)) for row in sheet]))
    return {
        "photos": len(scene.views),
        "looks": scene.looks.names,
        "parts": summary["parts"],
        "levels_between_looks": mean(sheet.std(axis=0)),
    }


def run():
    return {"seasons": seasons(), "altitudes": altitudes(), "statue": statue()}
