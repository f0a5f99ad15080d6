"""The level-of-detail tree: its merges, its file, its cuts, and large scenes in the window."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scenewright.core import api
from scenewright.core.cleanup.steps import Level
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.formats.splats.files import read_splats, write_splats
from scenewright.core.formats.splats.streamed import swollen
from scenewright.core.formats.splats.tree import writer
from scenewright.core.formats.splats.tree.merging import halved
from scenewright.core.formats.splats.tree.pages import PAGE, level_starts
from scenewright.core.formats.splats.tree.reader import SplatTree
from scenewright.core.formats.splats.tree.splitting import kd_order
from scenewright.core.geometry.poses import look_at
from scenewright.core.progress import SILENT, Reporter
from scenewright.core.project.project import Project
from scenewright.core.rendering.detail import TreeStage, cut
from scenewright.core.rendering.flying import FlyingRenderer
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.model import DEFAULT_UP
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages import detail
from scenewright.core.stages.convert import convert
from scenewright.core.stages.studio import Studio
from scenewright.widgets.state.loading import load
from tests.panels import wait_until
from tests.reference import psnr
from tests.sliding import publish


def meadow(count):
    """A patterned ground, 100 wide, in no order."""
    random = np.random.default_rng(0)
    x, z = random.uniform(-50, 50, (2, count))
    colours = 0.5 + 0.4 * np.sin(np.column_stack([x / 2, z / 2, (x + z) / 3]))
    splats = Splats.spheres(np.column_stack([x, np.sin(x / 9), z]), np.full(count, 90 / count**0.5), colours, 0.8, 1)
    splats.log_scales[:] += random.normal(0, 0.2, (count, 3))
    splats.quaternions[:] = Rotation.random(count, rng=random).as_quat()
    return SplatScene(splats, DEFAULT_UP)


def view_from(x, z):
    return View(Camera.from_fov(192, 108, 50), look_at(np.array([x, -9.0, z]), np.zeros(3), DEFAULT_UP))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Three buckets, the last of them short."""
    scene, folder = meadow(70_001), tmp_path_factory.mktemp("tree")
    write_splats(folder / "a.ply", scene)
    convert(folder / "a.ply", folder / "a.lod.h5")
    return scene, SplatTree(folder / "a.lod.h5")


def covariances(splats):
    axes = Rotation.from_quat(splats.quaternions, scalar_first=True).as_matrix() * np.exp(splats.log_scales)[:, None]
    return axes @ axes.transpose(0, 2, 1)


def test_two_faint_splats_merge_into_their_mean_and_covariance():
    random = np.random.default_rng(0)
    places = np.repeat(np.arange(PAGE), 2)[:, None] * [20.0, 0, 0] + random.normal(0, 0.3, (2 * PAGE, 3))
    splats = Splats.spheres(places, np.ones(2 * PAGE), np.zeros((2 * PAGE, 3)), 0.1)
    splats.log_scales[:] = np.repeat(random.normal(-1, 0.5, (PAGE, 3)), 2, axis=0)
    splats.quaternions[:] = random.normal(size=(2 * PAGE, 4))
    pairs, gaps = splats.positions.reshape(-1, 2, 3), splats.positions[::2] - splats.positions[1::2]
    true = covariances(splats).reshape(-1, 2, 3, 3).mean(axis=1) + gaps[:, :, None] * gaps[:, None] / 4
    merged = Splats(halved(splats.table[None].copy())[0][0])
    np.testing.assert_allclose(merged.positions, pairs.mean(axis=1), atol=1e-3)
    np.testing.assert_allclose(covariances(merged), true, atol=2e-3)


@pytest.mark.parametrize("count", [1, 9, 64, 1000])
def test_every_split_parts_its_points_along_an_axis_even_with_ties(count):
    points = np.random.default_rng(count).integers(0, 5, (count, 3)).astype(np.float32)
    order = kd_order(points.copy(), 8)
    assert sorted(order) == list(range(count))
    for half in 8, 32, 512:
        for start in range(0, count - half, 2 * half):
            first, second = np.split(points[order[start : start + 2 * half]], [half])
            assert (first.max(axis=0) <= second.min(axis=0)).any()


@pytest.mark.parametrize("count", [1, 256, 700, None])
def test_the_file_gives_back_every_splat(built, tmp_path, count):
    scene, path = (meadow(count), tmp_path / "a.lod.h5") if count else (built[0], built[1].path)
    if count:
        write_splats(path, scene)
    true, found = (each.splats.table[np.lexsort(each.splats.positions.T)] for each in (scene, read_splats(path)))
    np.testing.assert_array_equal(found[:, :3], true[:, :3])
    np.testing.assert_allclose(found, true, atol=1e-3)


@pytest.mark.parametrize("budget", [256, 3000, 20_000, 10**6])
def test_a_cut_covers_each_splat_in_sight_once_within_its_budget(built, budget):
    tree = built[1]
    positions, starts = read_splats(tree.path).splats.positions, level_starts(tree.count)
    for view in view_from(40, 40), view_from(3, -8), view_from(-900, 0):
        pages, covers = cut(tree, view, budget), np.zeros(tree.count, int)
        for page in pages:
            level = np.searchsorted(starts, page, "right") - 1
            covers[(page - starts[level]) * PAGE << level :][: PAGE << level] += 1
        assert len(pages) * PAGE <= budget
        assert covers.max() == 1 and covers[view.contains(*view.project(positions))].all()


def test_a_cut_beats_a_sample_of_as_many_splats_and_improves_with_the_budget(built):
    (scene, tree), renderer, view = built, FlyingRenderer(), view_from(40, 40)
    renderer.show(scene)
    exact, scores = renderer.draw(view, False)[0][..., :3], []
    for budget in 2000, 7000, 30_000:
        renderer.show(scene, tree, budget)
        scores.append(psnr(renderer.draw(view, False)[0][..., :3], exact, 255))
        renderer.show(swollen(scene.rows(np.arange(budget)), tree.count))
        assert scores[-1] > psnr(renderer.draw(view, False)[0][..., :3], exact, 255) + 3
    assert scores == sorted(scores) and scores[-1] > 30


def test_a_small_move_reads_few_pages(built):
    stage = TreeStage(built[1], 30_000)
    first, second = (len(stage.at(view_from(x, 40)).replaced) for x in (40, 39))
    assert first > 100 and second < first / 5


def test_a_projects_tree_is_kept_until_its_clean_up_changes(tmp_path, small_campus, monkeypatch):
    monkeypatch.setattr(detail, "LARGE", 1000)
    api.import_inputs(tmp_path / "project", [small_campus])
    project = Project.open(tmp_path / "project")
    scene = replace(meadow(2000), views=api.load_calibration(project).models[0].views)
    publish(project, scene)
    load(project.path, None).detail.build(SILENT)
    assert load(project.path, None).detail.tree.count == 2000
    Studio.of(project, scene).add_step(Level((1.0, 0.0, 0.0)))
    assert load(project.path, None).detail.build(SILENT).outline.up[0] == pytest.approx(1)
    assert len(list(project.results.glob("detail/*"))) == 1


def test_a_build_that_is_stopped_or_has_no_room_leaves_nothing(tmp_path, monkeypatch):
    events = []
    with pytest.raises(Cancelled):
        writer.write_tree(tmp_path / "a.lod.h5", meadow(900), Reporter(events.append, lambda: len(events) > 2))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(InputError, match="free disk space"):
        writer.write_tree(tmp_path / "a.lod.h5", meadow(900))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.ply", "a.spz"])
def test_a_large_file_shows_at_once_and_its_tree_is_built_only_once(window, tmp_path, monkeypatch, name):
    monkeypatch.setattr(detail, "LARGE", 1000)
    monkeypatch.setattr(detail, "user_cache_path", lambda _: tmp_path / "cache")
    levels, frames, had_tree = window.session.document.levels, [], []
    levels.changed.connect(lambda: levels.detail and had_tree.append(levels.detail.tree is not None))
    window.viewport.frame_shown.connect(frames.append)

    def reopen(count):
        had_tree.clear()
        frames.clear()
        window.files.open_paths([tmp_path / name])
        wait_until(lambda: had_tree and frames and frames[-1].tree is levels.detail.tree is not None)
        assert frames[-1].tree.count == count and window.player.scene_bar.budget.isVisible()
        return list(had_tree)

    write_splats(tmp_path / name, meadow(5000))
    assert (reopen(5000), reopen(5000)) == ([False, True], [True])
    next((tmp_path / "cache" / "detail").iterdir()).write_bytes(b"damaged")
    assert reopen(5000) == [False, True]
    write_splats(tmp_path / name, meadow(4000))
    assert reopen(4000) == [False, True]
