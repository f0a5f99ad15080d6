"""A server of the tests' own on loopback: its pictures, its limits, and the example agent."""

import json
import queue
import runpy
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest

from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.project.project import Project
from scenewright.core.project.rig_topics import RIGS, Mount, RigDefinition
from scenewright.core.rendering.renderer import Renderer
from scenewright.core.serving.client import Client
from scenewright.core.serving.protocol import Busy
from scenewright.core.stages.serve import serve, simulator
from tests.drives import bare_project, small_log
from tests.yard import BASELINE_M, CAMERA, WALL_X, facing_the_wall, slab, sliding_last, store_splats, yard

pytest_plugins = ["tests.yard"]

POSE = facing_the_wall(3).cam_from_world
ASKED = {"cam_from_world": POSE.tolist()}


@contextmanager
def serving(source, **options):
    events, stop = queue.Queue(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(serve, source, port=0, reporter=Reporter(events.put, stop.is_set), **options)
        running.add_done_callback(lambda _: events.put(running.exception()))
        try:
            yield events.get().text.split()[-1]
        finally:
            stop.set()


@pytest.fixture(scope="module")
def url(pristine_yard):
    with serving(pristine_yard / "project") as address:
        yield address


def ask(url, body=None, path="/render", **headers):
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def photo(project, name):
    return cv2.imread(str(project.parent / "data/images" / name))[..., ::-1]


def test_a_pose_gives_the_photo_taken_there_and_true_depth(url, pristine_yard):
    assert url.startswith("http://127.0.0.1:")
    with closing(Client(url)) as client:
        seen, small = client.view(POSE), client.view(POSE[:3], CAMERA.scaled(0.5))
        with pytest.raises(InputError, match="no looks"):
            client.view(POSE, look=2)
        assert np.array_equal(client.view(POSE).depth, simulator(pristine_yard / "project").view(POSE).depth)
    assert cv2.PSNR(seen.rgb, photo(pristine_yard / "project", "left/03.png")) > 50
    assert seen.depth[35:45, 55:75] == pytest.approx(WALL_X - 3, abs=0.01)
    assert (seen.depth[0, 64], seen.alpha[0, 64], small.depth.shape) == (0, 0, (48, 64))
    png = np.frombuffer(ask(url, ASKED | {"format": "png"})[1], np.uint8)
    assert np.array_equal(cv2.imdecode(png, cv2.IMREAD_COLOR_RGB), seen.rgb)


def test_a_rig_pose_gives_each_sensor_its_own_picture_at_the_time_asked(yard_project):
    pair = RigDefinition((Mount("left/"), Mount("right/")), baseline_m=BASELINE_M)
    Project.open(yard_project).decisions.record("Rig", RIGS.changes({"pair": pair}))
    card = slab((8, -1, 31), (8, 1, 32))
    store_splats(yard_project, yard(card), motion=sliding_last(yard(card), len(card), (0, 0, -30)))
    with serving(yard_project) as address, closing(Client(address)) as client:
        stop = client.info.rigs["pair"].route[3]
        early, late = (client.rig(stop.rig_from_world, time_s=time_s) for time_s in (0, 2))
        with pytest.raises(InputError, match=r"from 0\.000 to 2\.000"):
            client.rig(POSE, time_s=9)
    assert client.info.unit == "m"
    assert all(cv2.PSNR(early[side].rgb, photo(yard_project, f"{side}/03.png")) > 50 for side in ("left", "right"))
    assert late["right"].depth[48, 64] == pytest.approx(5, abs=0.05)


def test_sensors_of_a_drive_have_the_names_in_its_log_wherever_it_lies(tmp_path, tmp_path_factory):
    shutil.copytree(small_log(tmp_path_factory.getbasetemp()), tmp_path / "logs/day/drive")
    project = bare_project(tmp_path / "project", tmp_path / "logs")
    pair = RigDefinition((Mount("day/drive/front/"), Mount("day/drive/front_left/")))
    project.decisions.record("Rig", RIGS.changes({"pair": pair}))
    store_splats(project.path, yard())
    assert list(simulator(project.path).info.rigs["pair"].sensors) == ["front", "front_left"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("nonsense", 400, "object"),
        ({"scale": 1}, 400, "either cam_from_world"),
        ({"cam_from_world": [[1, 0, 0]] * 3}, 400, "cam_from_world.0"),
        ({"cam_from_world": (2 * POSE).tolist()}, 400, "rotation and a translation"),
        ({"cam_from_world": POSE.T.tolist()}, 400, "row by row"),
        (ASKED | {"time": 1}, 400, "time"),
        (ASKED | {"time_s": float("nan")}, 400, "finite"),
        (ASKED | {"camera": asdict(replace(CAMERA, fx=0))}, 400, "fx and fy"),
        (ASKED | {"camera": asdict(replace(CAMERA, width=0))}, 400, "at least 1"),
        (ASKED | {"camera": asdict(replace(CAMERA, cx=1e5, distortion=(0.1,), fisheye=True))}, 400, "lens"),
        (ASKED | {"camera": asdict(CAMERA.resized(9000, 16))}, 413, "sides"),
        (ASKED | {"camera": asdict(CAMERA.resized(4000, 4000))}, 413, "pixels"),
        ({"rig_from_world": POSE.tolist(), "rig": "roof"}, 400, "no rig roof"),
        ({"rig": "x" * 70_000}, 413, "body"),
    ],
)
def test_bad_requests_are_named_and_the_server_goes_on(url, body, status, cause):
    answered, reply = ask(url, body)
    assert answered == status
    assert cause in json.loads(reply)["error"]
    assert ask(url, ASKED)[0] == 200


def test_web_pages_are_refused(url):
    for headers in {"Origin": "null"}, {"Host": "rebound.invalid:80"}, {"Sec-Fetch-Site": "cross-site"}:
        assert [ask(url, ASKED, **headers)[0], ask(url, path="/scene", **headers)[0]] == [403, 403]
    assert ask(url, path="/scene", Host="LocalHost:1")[0] == 200
    assert [ask(url, path=path)[0] for path in ("/render", "/")] == [405, 404]


def test_another_program_on_the_port_is_named_as_such():
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as other, ThreadPoolExecutor(1) as pool:
        pool.submit(other.handle_request)
        with pytest.raises(InputError, match="no Scenewright server"):
            Client(f"http://127.0.0.1:{other.server_port}")


def test_a_full_queue_refuses_at_once_and_the_rest_are_answered(yard_file, monkeypatch):
    go, render = threading.Event(), Renderer.render

    def one_view(address):
        with closing(Client(address)) as client:
            return client.view(POSE, CAMERA)

    with serving(yard_file, queue=2) as address, ThreadPoolExecutor(5) as pool:
        with pytest.raises(InputError, match="cannot listen"):
            serve(yard_file, port=int(address.rpartition(":")[2]))
        monkeypatch.setattr(Renderer, "render", lambda *arguments: go.wait(60) and render(*arguments))
        finished = as_completed([pool.submit(one_view, address) for _ in range(5)])
        refusals = [type(next(finished).exception()) for _ in range(2)]
        go.set()
        assert refusals == [Busy, Busy]
        assert [each.result().rgb.shape for each in finished] == [(96, 128, 3)] * 3


@pytest.mark.parametrize("across", [None, (-1.0, 0.5), (-6, 6)])
def test_the_example_agent_steers_by_what_it_sees(yard_project, across):
    drive = runpy.run_path(Path(__file__).parents[1] / "docs/examples/drive_route.py")["drive"]
    barrier = [slab((7, across[0], 0), (7, across[1], 3), 0.1)] if across else []
    store_splats(yard_project, yard(*barrier))
    with serving(yard_project) as address, closing(Client(address)) as client:
        trip = drive(client, radius=0.5)
    assert trip.arrived == (across != (-6, 6))
    if barrier:
        assert np.linalg.norm(trip.positions[:, None] - barrier[0][:, :3], axis=2).min() > 0.5
    if trip.arrived:
        assert trip.offsets.any() == bool(barrier)
        assert trip.positions[-1] == pytest.approx([12, 0, 1.5], abs=1e-6)
