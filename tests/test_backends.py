"""Both training back ends, and their renderers, against the plain-torch reference."""

import sys

import numpy as np
import pytest
import torch

from scenewright.core.rendering.gsplat_renderer import GsplatRenderer
from scenewright.core.rendering.renderer import CpuRenderer
from scenewright.core.scene.checkpoint import OptimiserState
from scenewright.core.scene.splats import HARMONICS, Splats, column_count
from scenewright.core.training.backend import Adam
from scenewright.core.training.cpu_backend import CpuBackend
from scenewright.core.training.gsplat_backend import GsplatBackend
from scenewright.core.training.parts import LossPart, Shot
from scenewright.core.training.sharded_backend import ShardedBackend
from scenewright.core.training.steering import COLUMNS, Drawing, Steering
from tests import gsplat_on_cpu, reference


@pytest.fixture(params=["numba", "gsplat without CUDA", "gsplat"])
def device(request, monkeypatch):
    if request.param == "gsplat" and not torch.cuda.is_available() and not request.config.getoption("--require-gpu"):
        pytest.skip("needs an NVIDIA GPU")
    if request.param == "gsplat without CUDA":
        gsplat_on_cpu.install(monkeypatch)
    return {"numba": None, "gsplat without CUDA": "cpu", "gsplat": "cuda"}[request.param]


def loaded(device, splats):
    backend = GsplatBackend(device) if device else CpuBackend()
    backend.load(OptimiserState(splats.table, np.zeros_like(splats.table), np.zeros_like(splats.table)))
    return backend


def recording(splats):
    """A step that moves nothing and leaves the gradient in the first moment."""
    return Adam(np.zeros(splats.table.shape[1], np.float32), 0.0, 0.0)


def random_photo(view):
    rgba = np.random.default_rng(0).integers(1, 256, (view.camera.height, view.camera.width, 4), np.uint8)
    rgba[:10, :20, 3] = 0
    return rgba


def assert_columns_close(found, true, tolerance=3e-3):
    errors = np.linalg.norm(found - true, axis=0) / np.linalg.norm(true, axis=0)
    assert errors.max() < tolerance, errors


@pytest.mark.parametrize(("degree", "size"), [(0, (75, 50)), (1, (33, 70)), (2, (64, 64)), (3, (101, 37))])
def test_colour_depth_and_alpha(device, degree, size):
    splats, view = reference.random_scene(degree, degree=degree, size=size)
    planes = (GsplatRenderer(splats, device) if device else CpuRenderer(splats)).planes(view)
    true = reference.render(splats, view)
    assert true[4].max() > 0.9
    for found, plane in zip(planes, true, strict=True):
        assert reference.psnr(found, plane, peak=plane.max()) > 65


@pytest.mark.parametrize("degree", [0, 3])
def test_loss_and_gradients(device, degree):
    splats, view = reference.random_scene(10 + degree, degree=degree)
    backend, rgba = loaded(device, splats), random_photo(view)
    step = backend.step(view, backend.prepare(rgba), recording(splats))
    loss, d_table, d_pose, pull = reference.gradients(splats, view, reference.photo_loss(rgba))
    assert step.loss == pytest.approx(loss, rel=1e-4)
    assert_columns_close(backend.state().first, d_table)
    assert_columns_close(step.d_pose, d_pose)
    assert_columns_close(backend.take_statistics()[:, 0], pull)
    assert not backend.take_statistics().any()


class Meddler(LossPart):
    """Uses every hook, and the depth and alpha of the drawing."""

    def __init__(self, poses, device="cpu"):
        self.poses, self.gain = poses, torch.tensor(0.3, device=device, requires_grad=True)

    def pose(self, splats, shot):
        if self.poses:
            splats["positions"] = splats["positions"] + self.gain * splats["colours"].sin()

    def finish(self, drawing, shot):
        return drawing.colour + self.gain * (1 - drawing.alpha)

    def penalty(self, splats, drawing, shot):
        return 0.01 * drawing.depth.square().mean() + (splats["log_scales"].exp().mean() if self.poses else 0)


@pytest.mark.parametrize("poses", [False, True])
def test_parts_get_the_gradients_of_plain_autograd(device, poses):
    splats, view = reference.random_scene(5, size=(70, 37))
    backend, rgba = loaded(device, splats), random_photo(view)
    part, shot = Meddler(poses, backend.device), Shot(view, 0.5, 0)
    backend.step(view, backend.prepare(rgba), recording(splats), Steering([part], shot))

    twin, table = Meddler(poses), torch.tensor(splats.table).double().requires_grad_()
    attributes = {name: table[:, columns] for name, columns in COLUMNS.items()}
    twin.pose(attributes, shot)
    posed = torch.cat([*attributes.values(), table[:, column_count(0) :]], dim=1)
    planes = reference.blend(*reference.project(posed, view.camera, torch.tensor(view.cam_from_world)), view.camera)
    drawing = Drawing(planes[:3], planes[3], planes[4])
    (reference.photo_loss(rgba)(twin.finish(drawing, shot)) + twin.penalty(attributes, drawing, shot)).backward()

    seen = backend.take_statistics()[:, 1] > 0
    assert_columns_close(backend.state().first, table.grad.numpy() * seen[:, None])
    assert part.gain.grad.item() == pytest.approx(twin.gain.grad.item(), rel=3e-3)
    np.testing.assert_array_equal(backend.state().values, splats.table)


def test_adam_moves_only_what_was_seen_and_only_the_active_columns(device):
    splats, view = reference.random_scene(7)
    backend, rgba, active = loaded(device, splats), random_photo(view), column_count(1)
    backend.step(view, backend.prepare(rgba), Adam(np.full(active, 0.01, np.float32), 0.9, 0.99), for_pose=False)
    _, gradient, _, pull = reference.gradients(Splats(splats.table[:, :active]), view, reference.photo_loss(rgba))
    moved = backend.state().values - splats.table
    clear = np.abs(gradient) > 1e-6
    np.testing.assert_allclose(moved[:, :active][clear], -0.01 * np.sign(gradient[clear]), rtol=1e-3)
    assert (pull == 0).any()
    assert not moved[pull == 0].any()
    assert not moved[:, active:].any()


def test_rebuild_copies_moments_with_their_splats(device):
    random = np.random.default_rng(0)
    state = OptimiserState(*random.random((3, 50, column_count(2)), np.float32))
    parents, geometry = random.integers(0, 50, 71), random.random((71, HARMONICS), np.float32)
    backend = GsplatBackend(device) if device else CpuBackend()
    backend.load(state)
    backend.rebuild(parents, geometry)
    np.testing.assert_array_equal(backend.state().values, np.hstack([geometry, state.values[parents, HARMONICS:]]))
    np.testing.assert_array_equal(backend.state().second, state.second[parents])


@pytest.mark.parametrize("device", ["gsplat without CUDA", "gsplat"], indirect=True)
def test_shards_train_as_one_back_end_does(device):
    splats, view = reference.random_scene(8, count=151, degree=1)
    state = OptimiserState(splats.table, np.zeros_like(splats.table), np.zeros_like(splats.table))
    parents = np.sort(np.random.default_rng(0).integers(0, 151, 170))
    if device == "cpu":
        sharded = ShardedBackend(["cpu", "cpu"], [sys.executable, "-m", "tests.shard_follower"])
    else:
        sharded = ShardedBackend([f"cuda:{number}" for number in range(torch.cuda.device_count())])
    whole = CpuBackend()
    try:
        steps = []
        for backend in whole, sharded:
            backend.load(state)
            backend.rebuild(parents, splats.table[parents, :HARMONICS] + np.float32(1e-3) * np.arange(170)[:, None])
            steering = Steering([Meddler(False, backend.device)], Shot(view, 0.5, 0))
            steps.append(backend.step(view, backend.prepare(random_photo(view)), recording(splats), steering))
        assert steps[1].loss == pytest.approx(steps[0].loss, rel=1e-4)
        assert_columns_close(steps[1].d_pose, steps[0].d_pose)
        assert_columns_close(sharded.state().first, whole.state().first)
        np.testing.assert_array_equal(sharded.take_statistics()[:, 1], whole.take_statistics()[:, 1])
    finally:
        sharded.close()


def test_deep_opaque_stacks_stop_early_without_showing_it():
    splats, view = reference.random_scene(3, count=2500, degree=0, size=(40, 40))
    splats.log_scales[:] += 1
    true = reference.render(splats, view)
    assert true[4].min() > 0.999
    assert reference.psnr(CpuRenderer(splats).planes(view)[:3], true[:3]) > 60


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30, -1e30, 0.0])
def test_a_broken_value_in_any_column_stays_within_its_splat(bad):
    splats, view = reference.random_scene(4, degree=1)
    good = CpuRenderer(splats).planes(view)[4].copy()
    broken = np.repeat(splats.table[:1], HARMONICS, axis=0)
    np.fill_diagonal(broken, bad)
    planes = CpuRenderer(Splats(np.vstack([splats.table, broken]))).planes(view)
    assert np.isfinite(planes[[0, 1, 2, 4]]).all()
    assert (planes[4] >= good - 2e-3).all()


def test_no_splats_is_an_empty_picture():
    splats, view = reference.random_scene(0)
    assert not CpuRenderer(Splats(splats.table[:0])).planes(view).any()
