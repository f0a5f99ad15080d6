import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pyproj import Transformer
from scipy.spatial.transform import Rotation

from scenewright.core.drives.keyframes import at_keyframes, keyframe_times, logged_views
from scenewright.core.drives.movers import labelled_movers
from scenewright.core.drives.registration import registered
from scenewright.core.drives.scans import read_scan
from scenewright.core.drives.sightings import Sightings
from scenewright.core.errors import InputError
from scenewright.core.geometry.trajectory import Trajectory, rigid
from scenewright.core.progress import Notice, Reporter
from scenewright.core.project.masks import Masks
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.drive import CameraStream, Drive, Record
from scenewright.core.scene.masks import MaskKind
from scenewright.core.stages.drive_logs import open_log
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.lidar_overlay import overlay_lidar
from scenewright.core.stages.loading import load_calibration
from scenewright.core.synthetic.street import KERB_Y_M, road_middle
from tests.benchmarks.street import lidar_depths
from tests.drives import SMALL, small_log

KITTI = "2011_09_26/2011_09_26_drive_0048_sync"


@pytest.fixture
def log(tmp_path, tmp_path_factory):
    return shutil.copytree(small_log(tmp_path_factory.getbasetemp()), tmp_path / "log")


def imported(log, **options):
    notices = []
    reporter = Reporter(lambda event: isinstance(event, Notice) and notices.append(event.text))
    summary = import_inputs(log.parent / "project", [log], reporter=reporter, **options)
    return summary, load_calibration(log.parent / "project").models, "\n".join(notices)


def edit_lines(path, change):
    path.write_text("\n".join(change(path.read_text().splitlines())))


def edit_rig(log, change):
    rig = json.loads((log / "drive.json").read_text())
    change(rig)
    (log / "drive.json").write_text(json.dumps(rig))


def test_each_photo_is_posed_at_its_own_time(log):
    _, (model,), _ = imported(log)
    truth = {view.name: view for view, _ in SMALL.shots()}
    assert [view.name for view in model.views] == sorted(truth)
    for view in model.views:  # the last camera fires 16 cm after the first
        assert view.camera == SMALL.camera
        assert np.allclose(view.cam_from_world, truth[view.name].cam_from_world, atol=1e-3)
    assert model.up.tolist() == [0, 0, 1]
    assert not len(model.points)


def test_keyframes_go_by_distance():
    times = np.arange(0, 10, 0.05)
    along = np.interp(times, [0, 3, 7, 10], [0, 3, 3, 12])  # slow, standing, fast
    ego = Trajectory(times, rigid(np.eye(3), np.outer(along, [1, 0, 0])))
    cameras = [
        CameraStream(name, np.eye(4), [Record(t, f"{name}{t}") for t in own], Camera(8, 8, 8, 8, 4, 4))
        for name, own in (("fast", times), ("late", times[:-2:2] + 0.02))
    ]
    keyframes = keyframe_times(drive := Drive(ego, cameras), 0.5)
    steps = np.diff(np.interp(keyframes, times, along))
    assert 0.499 < steps.min() < steps.max() < 0.66
    assert not ((keyframes > 3.01) & (keyframes < 7)).any()
    for record, view in logged_views(at_keyframes(drive, keyframes)).items():
        assert abs(record.time_s - keyframes[record.frame]) < 0.061
        assert view.centre[0] == pytest.approx(np.interp(record.time_s, times, along))


def test_sub_routes_share_a_frame_and_importing_again_can_thin_them(log):
    _, models, _ = imported(log, route_m=3)
    spans = [[view.centre[0] for view in model.views if view.name.startswith("front/")] for model in models]
    assert len(spans) == 3
    assert np.all(np.diff(np.concatenate(spans)) > 0.7)
    summary, (model,), _ = imported(log, keyframe_m=1.5)
    assert summary.photos == len(model.views) == 6 * 5


def test_motion_is_undone_and_only_the_moving_car_is_followed(log):
    opened = open_log(log / "drive.json", print)
    drive, lidar = opened.drive, opened.drive.lidars[0]
    points = read_scan(log, drive.ego, lidar, lidar.records[4]).points
    local = points - road_middle(points[:, 0])
    kerb = local[(local[:, 2] > 0.02) & (local[:, 2] < 0.13) & (np.abs(np.abs(local[:, 1]) - KERB_Y_M) < 0.1)]
    assert len(kerb) > 50
    assert np.median(np.abs(np.abs(kerb[:, 1]) - KERB_Y_M)) < 0.002

    (labelled,) = labelled_movers(drive)
    (tracked,) = Sightings(log, Drive(drive.ego, drive.cameras, drive.lidars), range(99)).movers
    for mover, tolerance_m in (labelled, 0.02), (tracked, 0.5):
        for time_s in 0.2, 0.5:
            true = SMALL.street.cars(time_s - 0.045)["moving0"]  # the drive's clock starts at its first pose
            assert np.linalg.norm(mover.pose_at(time_s)[:2, 3] - true[:2, 3]) < tolerance_m + 0.08


def test_what_is_missing_is_named_and_the_rest_is_used(log):
    (log / "lidar/00002.bin").unlink()
    (log / "back/00001.jpg").write_bytes(b"no")
    edit_lines(log / "poses.csv", lambda lines: lines[: 1 + 4 * 4] + lines[1 + 4 * 8 :])
    summary, (model,), notices = imported(log)
    assert {view.name[-5] for view in model.views} == set("01238")
    assert len(model.views) == 5 * 6 - 1
    assert [each.partition(":")[0] for each in summary.skipped] == [
        str(log / "lidar/00002.bin"),
        str(log / "back/00001.jpg"),
    ]
    assert "no poses around 4 of front's files, from front/00004.jpg" in notices


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda log: (log / "poses.csv").unlink(), "poses.csv: is missing"),
        (lambda log: edit_rig(log, lambda rig: rig["cameras"][1].pop("intrinsics")), "front_left: intrinsics"),
        (lambda log: edit_rig(log, lambda rig: rig["lidars"][0].update(ego_from_sensor=[2] * 12)), "not a rotation"),
        (lambda log: edit_rig(log, lambda rig: rig["cameras"][0].update(width=500)), "but front is 500x"),
        (lambda log: edit_rig(log, lambda rig: rig.update(crs="EPSG:2263")), "not in metres east and north"),
        (lambda log: edit_lines(log / "front.csv", lambda lines: [*lines, "9,../x.jpg"]), "inside the log's folder"),
        (lambda log: edit_lines(log / "poses.csv", lambda lines: [*lines, "9,0,0,0,2,0,0,0"]), "no unit quaternion"),
    ],
)
def test_a_bad_log_is_refused_by_name(log, spoil, words):
    spoil(log)
    with pytest.raises(InputError, match=words) as refusal:
        imported(log)
    assert str(log) in str(refusal.value)


def test_longitudes_nanoseconds_and_masks(log):
    """Far from its zone's middle, where grid north is 2 degrees from true north."""
    to_geodetic = Transformer.from_crs("+proj=aeqd +lon_0=11.9 +lat_0=48 +datum=WGS84", "EPSG:4326", always_xy=True)

    def converted(line):
        time_s, *rest = line.split(",")
        if len(rest) == 7:
            rest[:2] = map(str, to_geodetic.transform(float(rest[0]), float(rest[1])))
        return ";".join([str(round(float(time_s) * 1e9) + 1_700_000_000 * 10**9), *rest])

    (log / "boxes.csv").unlink()
    for table in log.glob("*.csv"):
        edit_lines(table, lambda lines: [lines[0].upper().replace(",", ";"), *map(converted, lines[1:])])
    edit_lines(log / "back.csv", lambda lines: [f"{lines[0]};mask", f"{lines[1]};masks/00000.png", *lines[2:]])
    (log / "masks").mkdir()
    Image.fromarray(np.tri(SMALL.height, SMALL.width, dtype=bool)).save(log / "masks/00000.png")
    edit_rig(log, lambda rig: rig.update(crs="EPSG:4326", time_unit="ns"))
    _, (model,), _ = imported(log)
    assert model.georeference.crs == "EPSG:32632"
    views, truth = {view.name: view for view in model.views}, [view for view, _ in SMALL.shots()]
    ahead = views[truth[0].name].to_cam(views[truth[-1].name].centre)
    assert np.allclose(ahead, truth[0].to_cam(truth[-1].centre), atol=0.01)
    place = views[truth[0].name].centre + model.georeference.offset
    expected = Transformer.from_crs("EPSG:4326", "EPSG:32632", always_xy=True).transform(
        *to_geodetic.transform(*truth[0].centre[:2])
    )
    assert np.allclose(place[:2], expected, atol=0.01)
    project = Project.open(log.parent / "project")
    assert [photo.name for photo in project.photos if Masks(project).of(photo, MaskKind.MOVING)] == ["back/00000.jpg"]


def test_poses_between_poses_are_rigid_and_turn_evenly():
    rng = np.random.default_rng(0)
    for _ in range(20):
        start, turn, share = Rotation.random(rng=rng), rng.normal(0, 0.03, 3), rng.uniform(-0.3, 1.3)
        ends = rigid(np.array([start.as_matrix(), (start * Rotation.from_rotvec(turn)).as_matrix()]), np.eye(3)[:2])
        pose = Trajectory(np.array([1.0, 2.0]), ends).at(np.array([1 + share]))[0]
        assert np.allclose(pose[:3, :3], (start * Rotation.from_rotvec(share * turn)).as_matrix(), atol=2e-4)
        assert np.allclose(pose[:3, 3], [1 - share, share, 0])


def test_the_overlay_marks_what_the_lidar_hit(log):
    imported(log)
    assert overlay_lidar(log.parent / "project", log.parent / "out", ["front/00000.jpg"]).pictures == 1
    drawn, photo = (
        np.array(Image.open(each)) for each in (log.parent / "out/front/00000.jpg.png", log / "front/00000.jpg")
    )
    marked, depth = (drawn != photo).any(axis=2), SMALL.street.render(*SMALL.shots()[0])[1]
    assert marked[depth < 20].mean() > 0.3
    assert marked[np.isinf(depth)].mean() < 0.02
    assert np.median(drawn[marked & (depth < 5), 0]) > 200 > np.median(drawn[marked & (depth > 20), 0])


def test_kitti_agrees_with_its_development_kit(shared, tmp_path):
    folder = shared / "data/street-rig"
    assert import_inputs(tmp_path / "project", [folder]).posed == 44
    (model,) = load_calibration(tmp_path / "project").models
    assert np.linalg.norm(model.views[0].centre - model.views[22].centre) == pytest.approx(0.533, abs=0.01)
    east, north, _ = model.views[0].centre + model.georeference.offset
    longitude, latitude = Transformer.from_crs(model.georeference.crs, "EPSG:4326", always_xy=True).transform(
        east, north
    )
    assert (longitude, latitude) == pytest.approx((8.33975, 49.03086), abs=3e-5)

    drive = open_log(folder / KITTI, print).drive
    sightings, view = Sightings(folder / KITTI, drive, range(22)), model.views[32]
    pixels, depths = view.project(sightings.seen_by(view, drive.cameras[1].records[10].time_s)[0])
    rows, columns, expected = lidar_depths(view.name)
    table = np.full((375, 1242), np.nan)
    table[rows, columns] = expected
    assert np.nanmedian(np.abs(table[tuple(pixels.astype(int).T[::-1])] - depths)) < 0.15
    (truck,) = sightings.movers
    assert truck.size[:2] == pytest.approx([5.2, 2.0], abs=0.5)


def test_kitti_without_its_calibration_and_with_tracklets(shared, tmp_path):
    drive = tmp_path / KITTI
    drive.mkdir(parents=True)
    for sensor in (shared / "data/street-rig" / KITTI).iterdir():
        (drive / sensor.name).symlink_to(sensor)
    with pytest.raises(InputError, match=r"calib_cam_to_cam\.txt: is missing"):
        import_inputs(tmp_path / "project", [drive])
    assert not (tmp_path / "project").exists()
    for file in (shared / "data/street-rig/2011_09_26").glob("calib*"):
        shutil.copy(file, drive.parent)

    def item(places):
        poses = "".join(f"<item><tx>{x}</tx><ty>3</ty><tz>-1.7</tz><rz>0</rz></item>" for x in places)
        return f"<item><h>2</h><w>2</w><l>5</l><first_frame>1</first_frame><poses>{poses}</poses></item>"

    parked, oncoming = item(20 - 0.78 * np.arange(6)), item(12 - 1.55 * np.arange(6))
    (drive / "tracklet_labels.xml").write_text(
        f"<boost_serialization><tracklets>{parked}{oncoming}</tracklets></boost_serialization>"
    )
    (mover,) = labelled_movers(open_log(drive, print).drive)
    assert np.linalg.norm(np.ptp(mover.path.poses[:, :3, 3], axis=0)) == pytest.approx(5 * 0.77, abs=0.2)


def test_sweeps_are_laid_on_each_other(tmp_path):
    crooked = replace(SMALL, width=16, height=16, error_deg=0.5, error_m=0.05)
    crooked.write(tmp_path)
    drive = open_log(tmp_path / "drive.json", print).drive
    lidar = drive.lidars[0]
    times_s = np.array([record.time_s for record in lidar.records])
    mended = registered(drive, (read_scan(tmp_path, drive.ego, lidar, record) for record in lidar.records))
    truth = np.array([crooked.world_from_ego(time_s - 0.045) for time_s in times_s])
    errors_m = []
    for poses in drive.ego.at(times_s), mended.ego.at(times_s):
        found, true = (np.linalg.solve(each[0], each)[:, :3, 3] for each in (poses, truth))
        errors_m.append(np.linalg.norm(found - true, axis=1).mean())
    assert errors_m[1] < 0.005 < 0.04 < errors_m[0]
