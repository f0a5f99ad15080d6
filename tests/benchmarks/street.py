"""Drives. `real_street` and `left_to_right` run whole processes on two cores; `ablation` also runs on a GPU box.

LiDAR is projected here from KITTI's own files, as its development kit does it, with none of the importer's code.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from scenewright.core.options import Device, TrainingOptions, Use
from scenewright.core.progress import SILENT
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.stages.loading import load_model, load_scene
from scenewright.core.stages.training_plan import plan_training
from scenewright.core.synthetic.drive import SyntheticDrive
from scenewright.core.synthetic.street import KERB_M, KERB_Y_M, road_middle
from scenewright.core.training.starting import first_checkpoint
from scenewright.core.training.trainer import Trainer
from tests.benchmarks.harness import DATA, scenewright, scratch, tool
from tests.drives import bare_project, pose_errors, shifted, truth_from

STREET = DATA / "street-rig"
RANGE_M = 50
TRUCK = [
    (290, 150, 525, 320), (230, 150, 510, 340), (130, 135, 495, 375), (0, 135, 475, 375),
    (0, 125, 445, 375), (0, 115, 410, 375), (0, 105, 335, 375), (0, 135, 215, 375),
]  # fmt: skip
"""By frame: left, top, right and bottom of the one thing that moves, in both cameras. Model-labelled."""
OFF_PATH_M = np.array([0.0, 2.5, 1.0])


def psnr(picture, photo, pixels=...):
    return 10 * np.log10(255**2 / np.mean(np.square(picture.astype(float) - photo)[pixels]))


def lidar_depths(name):
    """Rows, columns and depths of the points of a photo's own sweep."""
    photo = STREET / name
    drive, values = photo.parents[2], {}
    for file in "calib_cam_to_cam.txt", "calib_velo_to_cam.txt":
        values |= dict(line.split(":", 1) for line in (drive.parent / file).read_text().splitlines())
    keys = "R", "T", "R_rect_00", f"P_rect_{photo.parents[1].name[-2:]}"
    turn, shift, rectify, project = (np.array(values[key].split(), float).reshape(3, -1) for key in keys)
    points = np.fromfile(drive / "velodyne_points/data" / f"{photo.stem}.bin", np.float32).reshape(-1, 4)[:, :3]
    x, y, depths = project[:, :3] @ rectify @ (turn @ points.T + shift) + project[:, 3:]
    columns, rows = (x / depths).round().astype(int), (y / depths).round().astype(int)
    kept = (depths > 0) & (depths <= RANGE_M) & (columns >= 0) & (columns < 1242) & (rows >= 0) & (rows < 375)
    return rows[kept], columns[kept], depths[kept]


def street_scores(scene):
    renderer, scores = Renderer(scene), {}
    for view in (each for each in scene.views if each.name in scene.held_out):
        picture, photo = renderer.render(view), np.array(Image.open(STREET / view.name))
        static = np.ones(photo.shape[:2], bool)
        for left, top, right, bottom in TRUCK[int(Path(view.name).stem) :][:1]:
            static[top:bottom, left:right] = False
        rows, columns, depths = lidar_depths(view.name)
        errors = np.abs(picture.depth[rows, columns] - depths)
        rgb = picture.rgb
        scores[view.name] = (
            psnr(rgb, photo),
            psnr(rgb, photo, static),
            errors.mean(),
            errors[static[rows, columns]].mean(),
        )
    means = np.mean(list(scores.values()), axis=0).round(3).tolist()
    figures = dict(zip(("psnr", "static_psnr", "depth_error_m", "static_depth_error_m"), means, strict=True))
    return figures | {"psnr_each": [round(float(each[0]), 1) for each in scores.values()]}


def real_street(holdout="*[26].jpg", seconds=180, options=()):
    with scratch() as folder:
        scenewright("import", project := folder / "street", STREET)
        trained = scenewright("train", project, "--holdout", holdout, "--seconds", seconds, *options)
        scenewright("render", project, "--holdout", "-o", folder / "renders")
        figures = {key: trained.result[key] for key in ("splats", "steps", "parts")}
        figures["scorer"] = tool("score_images", folder / "renders", STREET)
        return {"process_seconds": trained.seconds, **street_scores(load_scene(project)), **figures}


def left_to_right(seconds=180):
    """Every sweep trains here, so the depth error is not that of unseen LiDAR."""
    return real_street("*image_03/*", seconds)


def synthetic_scores(scene, drive, gsplat=False):
    """At the true poses of the held-out frames. Off the path, the camera is 2.5 m to the left and 1 m higher."""
    trained = [view for view in scene.views if view.name not in scene.held_out]
    renderer, rows = Renderer(scene.moved(truth_from(trained, drive)), gsplat), []
    times_s = {view.name: view.time_s for view in scene.views}
    heights, sides = [], []
    for view, time_s in (shot for shot in drive.shots() if shot[0].name in scene.held_out):
        picture, (photo, depth) = (
            renderer.render(replace(view, time_s=times_s[view.name])),
            drive.street.render(view, time_s),
        )
        errors = np.abs(picture.depth - depth)[depth < RANGE_M]
        sky_covered = picture.alpha[np.isinf(depth)].sum(), np.isinf(depth).sum()
        aside = shifted(view, OFF_PATH_M)
        off_picture, (off_photo, off_depth) = renderer.render(aside), drive.street.render(aside)
        rows.append((psnr(picture.rgb, photo), errors.mean(), psnr(off_picture.rgb, off_photo), *sky_covered))
        near = off_depth < 15
        pixels = np.argwhere(near)[:, ::-1] + 0.5
        true, drawn = (aside.unproject(pixels, each[near]) for each in (off_depth, off_picture.depth))
        true, drawn = (points - road_middle(points[:, 0]) for points in (true, drawn))
        on_ground = true[:, 2] < KERB_M + 0.01
        heights.append(drawn[on_ground, 2])
        sides.append(np.abs(true[on_ground, 1]) - KERB_Y_M)
    means, heights, sides = np.mean(rows, axis=0).tolist(), np.concatenate(heights), np.concatenate(sides)
    road = heights[sides < -0.2]
    kerb = np.median(heights[(sides > 0.2) & (sides < 0.8)]) - np.median(heights[(sides < -0.2) & (sides > -0.8)])
    return {
        "psnr": round(means[0], 2),
        "depth_error_m": round(means[1], 3),
        "off_path_psnr": round(means[2], 2),
        "road_roughness_cm": round(100 * float(np.abs(road - np.median(road)).mean()), 2),
        "kerb_of_15_cm": round(100 * float(kerb), 1),
        "sky_covered_by_splats": round(means[3] / means[4], 3),
    }


def trained_on(project, options):
    job = plan_training(project, options, SILENT)
    start = first_checkpoint(job.model, job.data, job.budget, options.degree, job.parts, job.unseeded)
    trainer, began = Trainer(job.backend, job.data, start, job.budget, options, job.parts), time.perf_counter()
    trainer.run(SILENT)
    scene = replace(trainer.scene(job.model), held_out=job.held_out)
    return scene, job.backend.name, round(1000 * (time.perf_counter() - began) / trainer.steps, 1)


def step_cost(warm_steps=400, steps=48):
    """Milliseconds of CPU for a full-size step on street-rig, from the same splats: bare, with each part, with all."""
    with scratch() as folder:
        options = TrainingOptions(steps=warm_steps, max_splats=200_000, exclude=("*[26].jpg",))
        job = plan_training(bare_project(folder / "street", STREET), options, SILENT)
        start = first_checkpoint(job.model, job.data, job.budget, options.degree, job.parts, job.unseeded)
        trainer = Trainer(job.backend, job.data, start, job.budget, options, job.parts)
        trainer.run(SILENT, until=0.75)
        grown, costs = trainer.checkpoint(), {}
        for name, parts in {"bare": [], **{part.name: [part] for part in job.parts}, "all": job.parts}.items():
            trainer = Trainer(job.backend, job.data, grown, job.budget, options, parts)
            trainer.run(SILENT, until=0)  # warms up
            began, first = time.process_time(), trainer.steps
            trainer.run(SILENT, until=grown.progress + steps / warm_steps)
            costs[name] = round(1000 * (time.process_time() - began) / (trainer.steps - first), 1)
    return costs


PARTS = "sky", "ground", "refine_rig", "depth", "traffic"
ROWS = {"all": (), **{f"without_{part}": (part,) for part in PARTS}, "none": PARTS}
"""Without depth there is no use of LiDAR but to find what moves, so only the rendering loss refines the rig."""


def ablation(steps=3000, max_splats=60_000, length_m=16, width=320, rows=tuple(ROWS)[:4], device=Device.AUTO, seed=2):
    """On a six-camera drive whose ego poses and mountings are each off by 0.5 degrees and 5 cm."""
    drive = SyntheticDrive(length_m, width, width * 3 // 5, seed, error_deg=0.5, error_m=0.05)
    table = {}
    with scratch() as folder:
        drive.write(folder / "log")
        project = bare_project(folder / "project", folder / "log")
        for row in rows:
            left_out = dict.fromkeys(ROWS[row], Use.OFF)
            options = TrainingOptions(
                steps=steps, max_splats=max_splats, holdout=("*[4].jpg",), device=device, **left_out
            )
            scene, backend, step_ms = trained_on(project, options)
            before, after = (
                pose_errors([view for view in views if view.name not in scene.held_out], drive)
                for views in (load_model(project, 0).views, scene.views)
            )
            table[row] = synthetic_scores(scene, drive, backend == "gsplat") | {
                "error_deg": [round(before[0], 3), round(after[0], 3)],
                "error_cm": [round(100 * before[1], 2), round(100 * after[1], 2)],
                "shrunk_by": np.round(1 - np.divide(after, before), 3).tolist(),
                "step_ms": step_ms,
            }
    return table


def run():
    masked = real_street(options=("--traffic", "off"))
    return {
        "street": real_street(),
        "street_masked_only": masked,
        "left_to_right": left_to_right(),
        "ablation": ablation(),
        "step_ms": step_cost(),
    }
