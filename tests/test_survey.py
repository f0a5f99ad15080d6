import json
import shutil
from itertools import pairwise
from types import SimpleNamespace

import cv2
import laspy
import numpy as np
import pytest
import rasterio
from PIL import Image
from plyfile import PlyData
from PySide6.QtCore import QPoint, Qt
from rasterio.windows import from_bounds

from scenewright.app.cli import main
from scenewright.core.errors import Cancelled, InputError
from scenewright.core.options import TrainingOptions, Use
from scenewright.core.progress import SILENT, Notice, Progress, Reporter
from scenewright.core.project import alignment_topics as topics
from scenewright.core.project.privacy import Privacy
from scenewright.core.project.project import Project, Status
from scenewright.core.stages import watching
from scenewright.core.stages.loading import load_calibration
from scenewright.core.stages.survey import survey
from scenewright.core.stages.training_plan import plan_training
from scenewright.core.survey.clusters import plan_clusters
from scenewright.core.survey.frame_depth import FrameDepth
from scenewright.core.survey.measuring import measure_line, measure_volume
from scenewright.core.survey.options import SurveyOptions
from scenewright.core.survey.projecting import linearise
from scenewright.core.survey.records import SurveyPreview
from scenewright.core.survey.store import SurveyStore
from scenewright.core.synthetic.flight import CRS, Flight
from scenewright.core.synthetic.terrain import PILE_HEIGHT_M, PILE_RADIUS_M
from tests.flights import check_point_errors, heights_at, on_map, tiny_depth_anything, write_flight
from tests.panels import open_panel, settle, wait_until

SMALL = SurveyOptions(cluster=12)
FOGGY, NO_GPS = 19, 5
PILE_M3 = np.pi * PILE_RADIUS_M**2 * PILE_HEIGHT_M / 3


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    return fly(tmp_path_factory.mktemp("flight"), width=240)


def fly(folder, width):
    """Three lines in two clusters, with one frame that shows nothing and one that has no GPS."""
    flight = Flight.plan(3, 7, width=width, gps_noise_m=(0.1, 0.05))
    photos = write_flight(flight, folder / "photos", without_gps={NO_GPS})
    with Image.open(path := photos / flight.views[FOGGY].name) as photo:
        Image.new("RGB", photo.size, "grey").save(path, exif=photo.info["exif"])
    summary = survey(folder / "project", folder / "out", [photos], SMALL)
    return SimpleNamespace(
        flight=flight, photos=photos, project=folder / "project", out=folder / "out", summary=summary
    )


def around(centre, radius):
    turns = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    return centre + radius * np.column_stack([np.cos(turns), np.sin(turns)])


def test_clusters_overlap_and_a_short_tail_joins_the_one_before():
    assert [(each.start, each.stop) for each in plan_clusters(79, 40, True)] == [(0, 40), (30, 79)]
    assert [(each.start, each.stop) for each in plan_clusters(79, 40, False)] == [(0, 40), (30, 70)]
    for size, count in np.random.default_rng(0).integers((12, 3), (60, 300), (200, 2)).tolist():
        plan = plan_clusters(count, size, True)
        assert (plan[0].depth_start, plan[-1].depth_stop) == (0, count)
        assert all(set(each.with_depth) <= set(each.frames) for each in plan)
        assert all(a.stop - b.start == size // 4 and a.depth_stop - b.depth_start == 2 for a, b in pairwise(plan))
        assert plan[:-1] == plan_clusters(count + 100, size, False)[: len(plan) - 1]


def test_projection_and_its_derivatives_match_opencv():
    random = np.random.default_rng(0)
    terms = np.array([500, 1.01, 320, 240, *random.normal(0, 0.05, 5)])
    in_cam, rotation = random.normal((0, 0, 10), 2, (20, 3)), cv2.Rodrigues(random.normal(size=3))[0]
    pixels, ours = np.empty((20, 2)), np.empty((20, 2, 15))
    linearise(in_cam, np.tile(rotation, (20, 1, 1)), np.tile(terms, (20, 1)), pixels, ours)
    matrix = np.array([[500, 0, 320], [0, 505, 240], [0, 0, 1.0]])
    expected, theirs = cv2.projectPoints(in_cam, np.zeros(3), np.zeros(3), matrix, terms[4:])
    turn, shift, fx, fy, rest = np.split(theirs.reshape(20, 2, 15), [3, 6, 7, 8], axis=2)
    assert np.allclose(pixels, expected[:, 0])
    assert np.allclose(ours, np.concatenate([turn, -shift @ rotation, fx + 1.01 * fy, 500 * fy, rest], axis=2))


def test_depth_follows_its_anchors_when_drift_is_corrected():
    random = np.random.default_rng(0)
    depth, (v, u) = random.uniform(35, 45, (60, 80)).astype(np.float32), np.mgrid[0.5:60, 0.5:80] / [[[60]], [[80]]]
    true = depth * (1.02 + 0.01 * u + 0.02 * ((u - 0.5) ** 2 + (v - 0.5) ** 2))
    at, keypoints = tuple(random.integers(0, (60, 80), (300, 2)).T), np.arange(300)
    found = FrameDepth(depth, np.ones(depth.shape, np.uint8), keypoints, np.column_stack([u[at], v[at]]), depth[at])
    now = true[at] * np.where(keypoints % 10, 1, 1.2)
    assert np.abs(found.corrected(keypoints[50:], now[50:]).depth - true).max() < 0.02


def test_check_points_are_where_they_should_be(flown):
    errors = check_point_errors(flown.flight, flown.out)
    assert len(errors) >= 4 and np.abs(errors[:, :2]).max() < 0.2 and np.abs(errors[:, 2]).max() < 0.15
    assert flown.summary.clusters == 2 and 0 < flown.summary.worst_seam < 0.1


def test_water_and_bad_frames_are_marked(flown):
    problems, names = flown.summary.problems, [view.name for view in flown.flight.views]
    assert problems.keys() == {names[FOGGY], names[NO_GPS]}
    assert "not placed" in problems[names[FOGGY]] and problems[names[NO_GPS]] == "no GPS"
    pond = on_map(flown.flight, flown.flight.terrain.pond)
    assert np.isnan(heights_at(flown.out, around(pond, 5))).all() and flown.summary.gap_area > 150
    assert np.isfinite(heights_at(flown.out, around(pond, 11))).all()


def test_the_files_agree_with_each_other_and_the_truth(tmp_path):
    """At this size the first pair of photos, of flat ground, starts the mapper from the wrong one of its two shapes."""
    flown = fly(tmp_path, width=360)
    cloud, ply = laspy.read(flown.out / "cloud.laz"), PlyData.read(flown.out / "cloud.ply")["vertex"]
    assert cloud.header.parse_crs() == CRS and len(cloud) == ply.count == flown.summary.points
    assert np.allclose(cloud.xyz, np.column_stack([ply[axis] for axis in "xyz"]), atol=1e-3, rtol=0)
    assert np.array_equal(cloud.red >> 8, ply["red"]) and ply["green"].mean() > ply["blue"].mean() + 20
    local = cloud.xyz[::20] - on_map(flown.flight, np.zeros(3))
    assert np.median(np.abs(local[:, 2] - flown.flight.terrain.height_at(local[:, :2]))) < 0.08
    with rasterio.open(flown.out / "dsm.tif") as surface, rasterio.open(flown.out / "ortho.tif") as photo:
        assert surface.crs == photo.crs == CRS and np.allclose(surface.bounds, photo.bounds, rtol=0)
        assert surface.nodata is not None and 0.5 < (photo.dataset_mask() > 0).mean() < 1
    view = flown.flight.views[3]
    with pytest.warns(match="no geotransform"), rasterio.open(flown.out / "depth" / f"{view.name}.tif") as file:
        depth, confidence = file.read() * np.array(file.scales)[:, None, None]
    assert np.median(np.abs(depth - flown.flight.terrain.render(view)[1])[confidence > 0]) < 0.08


def test_heights_distances_and_volumes(flown):
    pile, surface = on_map(flown.flight, flown.flight.terrain.pile), flown.out / "dsm.tif"
    line = measure_line(surface, pile + np.array([(7, 0), (2, 0)]))
    assert line.level_length == pytest.approx(5) and line.rise == pytest.approx(2, abs=0.2)
    volume = measure_volume(surface, around(pile, 7.5))
    assert volume.above == pytest.approx(PILE_M3, rel=0.05) and volume.below < 2 and volume.unmapped_area == 0
    pond = on_map(flown.flight, flown.flight.terrain.pond)
    assert (
        measure_line(surface, [pond]).heights == [None]
        and measure_volume(surface, around(pond, 12)).unmapped_area > 150
    )
    with pytest.raises(InputError, match="mostly on the map"):
        measure_volume(surface, around(pile + 1000, 5))


def test_the_cameras_serve_training_and_depth_seeds_it(flown):
    project = Project.open(flown.project)
    assert project.calibration_status() is Status.CURRENT
    model = load_calibration(project).models[0]
    assert len(model.views) == 20 and model.error_px < 0.3 and model.georeference.crs == CRS
    job = plan_training(project, TrainingOptions(steps=10, depth=Use.ON, holdout_every=8), SILENT)
    seeds = job.model.points[len(model.points) :][::10] + model.georeference.offset - on_map(flown.flight, np.zeros(3))
    assert np.median(np.abs(seeds[:, 2] - flown.flight.terrain.height_at(seeds[:, :2]))) < 0.1
    (part,) = (part for part in job.parts if part.name == "stereo depth")
    assert part.samples_of(job.data.views[0].name) and not any(map(part.samples_of, job.held_out))


def test_a_watched_survey_waits_for_a_half_written_file_and_resumes_when_stopped(flown, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_POLL_S", 0.01)
    folder, files, events = tmp_path / "card", sorted(flown.photos.iterdir()), []
    folder.mkdir()
    for file in files[:13]:
        (folder / file.name).write_bytes(file.read_bytes()[: 3000 if file == files[6] else None])

    def listen(event):
        events.append(event)
        if isinstance(event, Progress) and event.task == "Waiting for photos" and event.detail.startswith("6 "):
            shutil.copy(files[6], folder)

    reporter = Reporter(listen, lambda: any(isinstance(event, SurveyPreview) for event in events))
    with pytest.raises(Cancelled):
        survey(tmp_path / "project", None, [folder], SMALL, watch=True, idle_s=60, reporter=reporter)
    store = SurveyStore(Project.open(tmp_path / "project"))
    first = store.shown()
    assert [frame.name for frame in first.frames] == [file.name for file in files[:12]] and first.patches

    shutil.copytree(flown.photos, folder, dirs_exist_ok=True)
    (folder / "cut off.jpg").write_bytes(files[0].read_bytes()[:3000])
    summary = survey(tmp_path / "project", tmp_path / "out", watch=True, idle_s=0.3, reporter=Reporter(events.append))
    assert store.shown().clusters[0].seconds == first.clusters[0].seconds and summary.placed == flown.summary.placed
    assert any(isinstance(event, Notice) and "cut off.jpg" in event.text for event in events)
    assert np.abs(check_point_errors(flown.flight, tmp_path / "out")).max() < 0.2


def test_without_gps_a_scale_bar_gives_metres(tmp_path, capsys):
    flight = Flight.plan(2, 4, width=240)
    photos = write_flight(flight, tmp_path / "photos", without_gps=range(8))
    command = ["survey", str(tmp_path / "project"), "-o", str(tmp_path / "out"), "--json"]
    with pytest.raises(SystemExit):
        main([*command, str(photos)])
    printed = capsys.readouterr()
    assert json.loads(printed.out)["unit"] == "units" and "scale is unknown" in printed.err
    with rasterio.open(tmp_path / "out/ortho.tif") as photo:
        assert photo.crs is None

    project, ends, marks = Project.open(tmp_path / "project"), np.array([(5, 5, 0), (15, 25, 0.0)]), {"a": {}, "b": {}}
    for photo, view in zip(project.photos, flight.views, strict=True):
        lens = view.camera.matrix, np.array([*view.camera.distortion, 0, 0])
        for name, pixel in zip(
            marks, cv2.projectPoints(view.to_cam(ends), np.zeros(3), np.zeros(3), *lens)[0], strict=True
        ):
            marks[name] |= {photo.id: tuple(pixel[0].tolist())} if 0 < pixel[0, 1] < 180 else {}
    bar = topics.SCALE_BARS.changes({"bar": topics.ScaleBar(("a", "b"), float(np.linalg.norm(ends[0] - ends[1])))})
    for changes in topics.MARKS.changes(marks), bar:
        project.decisions.record("Edit", changes)
    summary = survey(project.path, tmp_path / "out")
    with pytest.warns(match="no geotransform"), rasterio.open(tmp_path / "out/depth/0005.jpg.tif") as file:
        depth = file.read(1) * file.scales[0]
    assert (
        summary.unit == "m"
        and np.median(np.abs(depth / flight.terrain.render(flight.views[5])[1] - 1)[depth > 0]) < 0.01
    )


def test_what_is_blurred_stays_out_of_the_orthophoto(flown, tmp_path):
    def detail():
        with rasterio.open(tmp_path / "out/ortho.tif") as photo:
            window = from_bounds(*(place - 1), *(place + 1), photo.transform)
            return np.abs(np.diff(photo.read(2, window=window).astype(float))).mean()

    point = np.append(flat := np.array([0.0, 15.0]), flown.flight.terrain.height_at(flat[None]))
    place = on_map(flown.flight, flat)
    survey(tmp_path / "project", tmp_path / "out", sorted(flown.photos.iterdir())[:4])
    sharp, project = detail(), Project.open(tmp_path / "project")
    middles = [view.project(point[None])[0][0] / (240, 180) for view in flown.flight.views[:4]]
    boxes = {photo.id: [(*(at - 0.08), *(at + 0.08))] for photo, at in zip(project.photos, middles, strict=True)}
    project.decisions.record("Blur", Privacy(project).drawing(boxes))
    survey(project.path, tmp_path / "out")
    assert 0 < detail() < sharp / 3


def test_pieces_that_share_no_ground_are_each_placed_by_gps(tmp_path):
    flight, frames = Flight.plan(1, 13, width=240, gps_noise_m=(0.1, 0.05)), [*range(4), *range(9, 13)]
    assert (
        survey(tmp_path / "project", tmp_path / "out", [write_flight(flight, tmp_path / "photos", frames)]).placed == 8
    )
    flat = np.array([(0, 15.0), (0, 65), (0, 105)])
    true = on_map(flight, np.column_stack([flat, flight.terrain.height_at(flat)]))
    first, between, second = heights_at(tmp_path / "out", true) - true[:, 2]
    assert abs(first) < 0.5 and abs(second) < 0.5 and np.isnan(between)


def test_a_useless_model_is_dropped_frame_by_frame(flown, tmp_path):
    inputs, model = sorted(flown.photos.iterdir())[:4], str(tiny_depth_anything(tmp_path / "model"))
    summary = survey(tmp_path / "project", None, inputs, SurveyOptions(model=model))
    assert summary.points > 5000 and sum("model's depth is dropped" in why for why in summary.problems.values()) >= 3


def test_bad_input_is_refused_in_one_line(flown, tmp_path):
    files = sorted(flown.photos.iterdir())
    with pytest.raises(InputError, match="at least three photos"):
        survey(tmp_path / "few", None, files[:2])
    with pytest.raises(InputError, match="none of the 3 photos could be placed"):
        survey(tmp_path / "apart", None, [files[0], files[FOGGY], files[20]])
    with pytest.raises(InputError, match="among the photos"):
        survey(flown.project, flown.photos / "map", [flown.photos])
    with pytest.raises(InputError, match="cannot be watched"):
        survey(flown.project, None, files[:1], watch=True)
    with pytest.raises(InputError, match="needs a pretrained model"):
        SurveyOptions(stereo=False)


def test_the_panel_surveys_shows_frames_and_measures(flown, tmp_path, window, qtbot):
    project = shutil.copytree(flown.project, tmp_path / "project")
    shutil.rmtree(project / "results/survey")
    panel = open_panel(window, project, "Survey")
    assert not panel.ruler.isEnabled() and not panel.export_button.isEnabled()
    qtbot.mouseClick(panel.survey_button, Qt.MouseButton.LeftButton)
    wait_until(lambda: panel.canvas.shown.is_current)
    settle(window)
    assert panel.export_button.isEnabled() and panel.evidence.clusters.topLevelItemCount() == 2

    def click(place):
        at = QPoint(*panel.canvas.to_screen(np.array(place[:2])).round().astype(int).tolist())
        qtbot.mouseClick(panel.canvas, Qt.MouseButton.LeftButton, pos=at)

    click(panel.canvas.shown.record.frames[FOGGY].place)
    assert window.session.selection.photo == "0019.jpg" and "Not placed" in panel.evidence.facts.text()
    qtbot.mouseClick(panel.ruler.buttons["volume"], Qt.MouseButton.LeftButton)
    for place in around(on_map(flown.flight, flown.flight.terrain.pile), 7.5) - panel.canvas.shown.offset[:2]:
        click(place)
    settle(window)
    assert float(panel.ruler.reading.text().split()[0]) == pytest.approx(PILE_M3, rel=0.06)
    qtbot.keyClick(panel.canvas, Qt.Key.Key_Escape)
    assert not panel.canvas.ruler
