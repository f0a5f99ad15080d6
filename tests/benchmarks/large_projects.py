"""The projects on which the window is timed and soaked."""

import os
from dataclasses import replace

import numpy as np
from platformdirs import user_cache_path

from scenewright.core.formats.splats.files import write_splats
from scenewright.core.project.alignment_topics import BLOCKS, BlockSource
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_calibration, write_calibration, write_splat_scene
from scenewright.core.scene.model import Calibration
from scenewright.core.stages.blocks import block_slot
from scenewright.core.stages.loading import load_scene
from scenewright.core.stages.summaries import TrainingSummary
from tests.benchmarks import large_graph
from tests.benchmarks.harness import scenewright


def apart(folder):
    """An environment with settings and a cache of its own, but the kernels that are compiled already."""
    kernels = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("scenewright") / "kernels"
    return {"XDG_CONFIG_HOME": str(folder), "XDG_CACHE_HOME": str(folder), "NUMBA_CACHE_DIR": str(kernels)}


def demo_projects(folder):
    """The campus and the dance, trained for a moment."""
    scenewright("demo", folder, "--headless", "--seconds", 3)
    return folder / "campus", folder / "dance"


def large_site(folder, blocks=4):
    """40,000 photos, a million pairs, a model of them all, and blocks that share its photos."""
    large_graph.generate(folder)
    project = Project.open(folder)
    model = read_calibration(project.calibration()[1]).models[0]
    size = len(model.views) // blocks
    for number in range(blocks):
        views, source = model.views[number * size : (number + 1) * size], BlockSource(imported=str(number))
        part = replace(model, views=views, points=model.points[number::blocks], colours=model.colours[number::blocks])
        with block_slot(project, source).publishing("", None, None) as result:
            write_calibration(result, Calibration([part], {}))
        project.decisions.record(f"Import block {number}", BLOCKS.changes({f"block {number}": source}))
    return folder


def multiplied(scene, count):
    """Each splat becomes many smaller ones, spread over it."""
    many = scene.rows(np.arange(count) * len(scene.splats) // count)
    sizes = np.exp(np.median(many.splats.log_scales, axis=1, keepdims=True))
    many.splats.positions[:] += sizes * np.random.default_rng(0).standard_normal((count, 3), np.float32)
    many.splats.log_scales[:] -= np.log(count / len(scene.splats)) / 2
    return many


def multiply_splats(folder, count):
    project, scene = Project.open(folder), multiplied(load_scene(folder), count)
    summary = replace(TrainingSummary(**project.trained.receipt().summary), splats=count)
    with project.trained.publishing(project.training_inputs(), project.training_options(), summary) as result:
        write_splat_scene(result, scene)
    return folder


def large_file(path, project, count):
    write_splats(path, multiplied(load_scene(project), count))
    return path
