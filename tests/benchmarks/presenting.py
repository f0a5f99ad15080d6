"""Clean-up's latency and its effect on and off the path, video export and the server."""

import shutil
import time
from contextlib import closing
from dataclasses import replace

import numpy as np

from scenewright.core.cleanup.selecting import box_between, stroke_in
from scenewright.core.cleanup.steps import Delete, Move, RemoveFloaters, Selection, crop_to, matrix
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.presenting.options import FilmOptions
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import write_splat_scene
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.splats import Splats
from scenewright.core.serving.client import Client
from scenewright.core.stages.clean import clean
from scenewright.core.stages.cleaning import cleaner_for
from scenewright.core.stages.evaluate import evaluate
from scenewright.core.stages.film import render_path
from scenewright.core.stages.loading import load_scene
from tests.benchmarks.harness import scenewright, scratch
from tests.off_path_campus import write_off_path_campus
from tests.test_serving import serving


def seconds_for(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return round(time.perf_counter() - began, 3)


def clean_up_seconds(project, splats=1_000_000):
    """From a step to the scene that the viewport is given."""
    scene = load_scene(project)
    scene = scene.rows(np.linspace(0, len(scene.splats) - 1, splats).astype(int))
    stroke = Selection((stroke_in(scene.views[0], np.array([[100, 50], [500, 80], [300, 300]])),))
    steps = {
        "move": Move(stroke, matrix(Similarity(translation=np.array([0, 0, 0.1])).matrix)),
        "lasso delete": Delete(stroke),
        "crop": crop_to(box_between((-30, -30, -5), (30, 30, 40))),
        "floaters": RemoveFloaters(),
    }
    cleaner, done = cleaner_for(scene, Project.open(project)), list(steps.values())
    seconds = {name: seconds_for(cleaner.scene_after, done[:count]) for count, name in enumerate(steps, 1)}
    return seconds | {"undo": seconds_for(cleaner.scene_after, done[:-1])}


def floater_scores(project, planted=40):
    """Held-out PSNR on and off the path, before and after, as trained and with clumps planted in the air."""
    scene, random, results = load_scene(project), np.random.default_rng(7), {}
    angles, radii = random.uniform(0, 2 * np.pi, planted), random.uniform(20, 36, planted)
    places = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), random.uniform(3, 14, planted)])
    points = places.repeat(20, axis=0) + random.normal(0, 0.2, (20 * planted, 3))
    sizes, colours = random.uniform(0.05, 0.25, len(points)), random.random(points.shape)
    clumps = Splats.spheres(points, sizes, colours, 0.5, scene.splats.degree)
    for name, extra in {"as trained": clumps.table[:0], "planted": clumps.table}.items():
        copy = Project.open(shutil.copytree(project, project.with_name(name)))
        more = scene.rows(np.arange(len(scene.splats) + len(extra)) % len(scene.splats))
        more = replace(more, splats=Splats(np.vstack([scene.splats.table, extra])))
        write_splat_scene(copy.trained.path_of(copy.trained.receipt()), more)
        before, summary = _psnr(copy.path), clean(copy.path, [RemoveFloaters()])
        results[name] = {"before": before, "after": _psnr(copy.path), "removed": summary.stored - summary.splats}
    return results


def _psnr(project):
    views = evaluate(project).views
    return {
        where: round(float(np.mean([view.scores.psnr for view in views if view.name.startswith(folder)])), 2)
        for where, folder in {"on path": "ground/", "off path": "off/"}.items()
    }


def export_fps(project, seconds=5):
    out = project.with_name("orbit.mp4")
    return {
        f"{width}x{height}": round(
            30 * seconds / seconds_for(render_path, project, out, "orbit", FilmOptions(width, height, seconds=seconds)),
            1,
        )
        for width, height in ((1280, 720), (1920, 1080))
    }


def requests_per_second(project, count=100):
    with serving(project) as url, closing(Client(url)) as client:
        route = client.info.rigs["camera"].route

        def ask(camera):
            for number in range(count):
                client.view(route[number % len(route)].rig_from_world, camera)

        cameras = Camera.from_fov(320, 180, 50), Camera.from_fov(640, 360, 50), Camera.from_fov(1280, 720, 50)
        return {f"{each.width}x{each.height}": round(count / seconds_for(ask, each), 1) for each in cameras}


def run(seconds=40):
    with scratch() as folder:
        project = folder / "project"
        scenewright("import", project, write_off_path_campus(folder / "data", seed=3))
        scenewright("train", project, "--seconds", seconds, "--holdout", "off/*", "--holdout", "ground/*5.jpg")
        return {
            "splats": len(load_scene(project).splats),
            "floaters": floater_scores(project),
            "clean-up seconds, 1M splats": clean_up_seconds(project),
            "export fps": export_fps(project),
            "requests per second": requests_per_second(project),
        }
