"""Training in chunks, here and on Ray."""

import os
import shutil
import signal
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest

from scenewright.core import api
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.geometry.poses import look_at
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import SILENT, Notice, Progress, Reporter
from scenewright.core.scene.camera import Camera, View
from scenewright.core.stages.cluster import cluster, workers
from scenewright.core.stages.loading import load_model
from scenewright.core.training.chunking import group_cameras
from scenewright.core.training.photo_store import PhotoStore
from tests.drives import SMALL, bare_project, pose_errors

PLAIN = dict.fromkeys(("sky", "ground", "depth", "looks", "exposure", "altitudes"), Use.OFF)
OPTIONS = TrainingOptions(steps=400, holdout_every=6, max_splats=9000, chunks=3, degree=1, **PLAIN)


def views_at(centres):
    camera, up = Camera.from_fov(64, 48, 50), np.array([0.0, 0, 1])
    return [View(camera, look_at(centre, centre + np.array([1.0, 1, 0]), up)) for centre in centres]


def test_a_long_route_is_cut_into_even_stretches_and_an_orbit_is_not():
    along = np.linspace(0, 500, 2000)
    route = np.column_stack([along, 20 * np.sin(along / 50), 0 * along])
    groups = group_cameras(views_at(route), 10.0, None)
    assert np.bincount(groups).tolist() == [400] * 5
    assert np.count_nonzero(np.diff(groups)) == 4
    orbit = 10 * np.column_stack([np.cos(along), np.sin(along), 0 * along])
    assert not group_cameras(views_at(orbit), 10.0, None).any()


def test_photos_come_back_from_disk_as_they_went_in(tmp_path):
    photos = [np.random.default_rng(side).integers(0, 256, (side, 7, 4), np.uint8) for side in (3, 9, 5)]
    store = PhotoStore(tmp_path)
    for photo in photos:
        store.append(photo)
    for index in (2, 0, 1):
        np.testing.assert_array_equal(store[index], photos[index])
    assert len(list(store)) == 3


@pytest.fixture
def project(small_campus, tmp_path):
    api.import_inputs(tmp_path / "project", [small_campus])
    return tmp_path / "project"


@pytest.fixture(scope="module")
def chunked(small_campus, tmp_path_factory):
    project = tmp_path_factory.mktemp("chunked") / "project"
    api.import_inputs(project, [small_campus])
    return api.train(project, OPTIONS), np.array(api.load_scene(project).splats.table)


def test_joined_chunks_look_as_good_as_one_scene(project, chunked):
    assert "3 chunks" in chunked[0].parts
    # Here every chunk needs every photo, so each takes as many steps as one scene would.
    assert chunked[0].psnr > api.train(project, replace(OPTIONS, chunks=1, steps=OPTIONS.steps // 3)).psnr - 1.0


def test_finished_chunks_are_not_redone(project, chunked):
    tasks = []

    def listen(event):
        tasks.append(event.task if isinstance(event, Progress) else event.text if isinstance(event, Notice) else "")

    with pytest.raises(Cancelled):
        api.train(project, OPTIONS, reporter=Reporter(listen, lambda: "Loading photos: chunk 3 of 3" in tasks))
    tasks.clear()
    api.train(project, OPTIONS, reporter=Reporter(listen))
    assert "2 of 3 chunks are already trained." in tasks
    assert not any("chunk 1" in task for task in tasks)
    np.testing.assert_array_equal(api.load_scene(project).splats.table, chunked[1])


def test_more_splats_than_fit_in_memory_call_for_chunks(project):
    estimate = api.estimate(project, replace(OPTIONS, chunks=None, max_splats=1_000_000, memory_gb=1))
    assert estimate.chunks > 1
    assert estimate.splats > 900_000


def test_an_estimate_reads_no_photo(small_campus, tmp_path):
    api.import_inputs(tmp_path / "project", [copy := shutil.copytree(small_campus, tmp_path / "data")])
    shutil.rmtree(copy / "images")
    assert api.estimate(tmp_path / "project", OPTIONS).chunks == 3


def test_a_drives_chunks_share_its_lidar_its_sky_and_one_set_of_mountings(tmp_path):
    (crooked := replace(SMALL, error_deg=0.5, error_m=0.05)).write(tmp_path / "log")
    project, tasks = bare_project(tmp_path / "project", tmp_path / "log"), []

    def listen(event):
        if isinstance(event, Progress) and event.fraction == 0 and event.task not in tasks[-1:]:
            tasks.append(event.task)

    options = TrainingOptions(steps=700, max_splats=10_000, degree=0, chunks=2)
    assert {"LiDAR depth", "sky"} < set(api.train(project.path, options, reporter=Reporter(listen)).parts)
    assert [sum(task.startswith(word) for task in tasks) for word in ("Reading LiDAR", "Finding the sky")] == [1, 1]
    before, after = load_model(project, 0).views, api.load_scene(project.path).views
    assert pose_errors(after, crooked)[0] < 0.75 * pose_errors(before, crooked)[0]


def kill_the_worker_of_a_chunk(project, killed, stop):
    while not stop.wait(0.02):
        for process in (
            psutil.Process().children(recursive=True) if any(project.glob("results/*/*/0/splats.h5")) else ()
        ):
            if process.is_running() and process.name().startswith("ray::_run"):
                os.kill(process.pid, signal.SIGKILL)
                killed.append(process.pid)
        if killed:
            return


def test_a_local_ray_cluster_gives_the_same_scene_though_a_worker_is_killed(project, chunked):
    killed, stop = [], threading.Event()
    with cluster("local"):
        started = psutil.Process().children(recursive=True)
        assert not any(word.endswith("dashboard.py") for process in started for word in process.cmdline())
        killer = threading.Thread(target=kill_the_worker_of_a_chunk, args=(project, killed, stop))
        killer.start()
        try:
            summary = api.train(project, OPTIONS)
        finally:
            stop.set()
            killer.join()
        listening = [c.laddr.ip for p in started if p.is_running() for c in p.net_connections() if c.status == "LISTEN"]
        assert list(workers().map("Squaring", lambda x: x * x, range(150), SILENT)) == [x * x for x in range(150)]

        def refuse(item, reporter):
            raise InputError(f"{item}: bad")

        with pytest.raises(InputError, match=r"^file: bad$"):
            workers().run_each("job", refuse, ["file"], SILENT)
    assert killed
    assert listening and all(address.endswith("127.0.0.1") for address in listening)
    assert summary.psnr == pytest.approx(chunked[0].psnr, abs=0.05)
