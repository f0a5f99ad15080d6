import numpy as np
import pycolmap
import pytest
from pyproj import Transformer

from scenewright.core.api import InputError, Notice, Reporter, export, import_inputs, load_calibration
from scenewright.core.formats.control_tables import read_control
from scenewright.core.geometry.poses import look_at
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import read_georeference
from scenewright.core.scene.georeference import rms_m
from scenewright.core.stages.align import align
from scenewright.core.stages.alignment import Alignment
from tests.benchmarks.alignment import drone
from tests.sites import CRS, ORIGIN, Survey, any_frame, geodetic

SURVEY = Survey.around()
TARGETS = np.array([[-8, -8, 0], [8, -7, 0.5], [7, 8, 1], [-7, 6, 0], [0, 1, 3], [3, -4, 2.0]])


def posed(folder, survey=SURVEY, frame=None, **photos):
    survey.write_photos(folder / "data/images", **photos)
    frame = frame or any_frame(np.random.default_rng(3))
    survey.write_block(folder / "data/sparse/0", range(len(survey.views)), frame)
    import_inputs(folder / "site", [folder / "data"])
    return folder / "site"


def aligned(project):
    events = []
    place = align(project, Reporter(events.append)).georeference
    return place, " ".join(event.text for event in events if isinstance(event, Notice))


def camera_error_m(project, survey=SURVEY):
    model = load_calibration(project).models[0]
    return np.abs([view.centre + model.georeference.offset for view in model.views] - (survey.centres + ORIGIN)).max()


def gcp_list(folder, crs="WGS84 UTM 32N", coordinates=lambda local: ORIGIN + local, targets=TARGETS):
    lines = [crs]
    for number, target in enumerate(targets):
        for photo in 1, 5, 9:
            numbers = *coordinates(target), *np.subtract(SURVEY.pixel(photo, target), 0.5)
            lines.append(" ".join([*(f"{each:.10f}" for each in numbers), f"{photo:02d}.JPG", f"t{number}"]))
    (folder / "gcp_list.txt").write_text("\n".join(lines))
    return folder / "gcp_list.txt"


def test_control_near_five_million_metres_round_trips_to_a_millimetre(tmp_path):
    project = posed(tmp_path)
    alignment = Alignment.open(project)
    alignment.import_control(gcp_list(tmp_path))
    alignment.set_check("t5", True)
    place, _ = aligned(project)
    assert (place.crs, len(place.control), [each.name for each in place.check]) == (CRS, 5, ["t5"])
    export(project, colmap=tmp_path / "out")
    model, offset = pycolmap.Reconstruction(tmp_path / "out"), read_georeference(tmp_path / "out").offset
    as_drawn = np.array([point.xyz for _, point in sorted(model.points3D.items())], np.float32)
    assert np.abs(as_drawn + np.array(offset) - (SURVEY.points + ORIGIN)).max() < 1e-3


def test_a_check_point_is_scored_and_never_fitted(tmp_path):
    project = posed(tmp_path)
    table = gcp_list(tmp_path, coordinates=lambda local: ORIGIN + local + (0, 0, 0.04 * (local[2] == 3)))
    Alignment.open(project).import_control(table)
    Alignment.open(project).set_check("t4", True)
    assert aligned(project)[0].check[0].error_m == pytest.approx((0, 0, -0.04), abs=1e-4)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=32 +datum=WGS84 +units=us-ft"])
def test_any_crs_gives_true_metres(tmp_path, crs):
    project, convert = posed(tmp_path), Transformer.from_crs(CRS, crs, always_xy=True).transform
    per_metre = 3937 / 1200 if "us-ft" in crs else 1

    def coordinates(local):
        return *convert(*(ORIGIN + local)[:2]), (ORIGIN + local)[2] * per_metre

    Alignment.open(project).import_control(gcp_list(tmp_path, crs, coordinates))
    assert aligned(project)[0].crs == CRS
    assert camera_error_m(project) < 1e-3


def test_a_compound_crs_states_the_height_datum_and_a_blunder_is_named(tmp_path):
    project = posed(tmp_path)
    table = gcp_list(tmp_path, "EPSG:32632+5773", lambda local: ORIGIN + local + (9.0 * (local[2] == 3), 0, 0))
    Alignment.open(project).import_control(table)
    place, notices = aligned(project)
    assert "EGM96" in place.height_datum
    assert "left out of the fit: t4" in notices
    assert camera_error_m(project) < 1e-3


@pytest.mark.parametrize(
    ("table", "photos", "cause"),
    [
        ({"crs": "EPSG:99999"}, {}, "unknown coordinate reference system"),
        ({"crs": "my grid"}, {}, "unknown coordinate reference system"),
        ({"coordinates": lambda local: (ORIGIN + local)[[1, 0, 2]]}, {}, "swapped"),
        ({"crs": "EPSG:4326", "coordinates": lambda local: np.take(geodetic(local), [1, 0, 2])}, {}, "swapped"),
        (
            {"crs": "EPSG:4326", "coordinates": lambda local: np.take(geodetic(local), [1, 0, 2])},
            {"gps": SURVEY.centres},
            "swapped",
        ),
        ({"targets": TARGETS[:2]}, {}, "too few"),
        ({"targets": np.linspace((-8, -8, 0), (8, 8, 0), 4)}, {}, "on a line"),
    ],
)
def test_bad_control_names_the_cause_and_changes_nothing(tmp_path, table, photos, cause):
    project = posed(tmp_path, **photos)
    with pytest.raises(InputError, match=cause):
        Alignment.open(project).import_control(gcp_list(tmp_path, **table))
        align(project)
    assert Project.open(project).aligned.receipt() is None


def test_a_gps_outlier_is_named_and_left_out(tmp_path):
    gps = SURVEY.centres + np.random.default_rng(0).normal(0, 0.3, (14, 3))
    gps[4] += 80
    project = posed(tmp_path, gps=gps)
    place, notices = aligned(project)
    assert [each.name for each in place.gps if each.outlier] == ["04.jpg"]
    assert "04.jpg" in notices
    assert camera_error_m(project) < 0.6


@pytest.mark.parametrize(
    ("photos", "cause"),
    [
        ({"gps": SURVEY.centres, "swapped": True}, "swapped"),
        ({"gps": np.random.default_rng(0).normal(0, 30, (14, 3))}, "disagree"),
        ({"gps": np.zeros((14, 3))}, "one spot"),
    ],
)
def test_inconsistent_gps_is_not_used(tmp_path, photos, cause):
    place, notices = aligned(posed(tmp_path, **photos))
    assert place is None
    assert cause in notices


@pytest.mark.parametrize("ahead", [(1e-3, 0, -1), (0, 1, -0.3), (1, 0, -0.7)])
def test_a_straight_line_comes_out_upright_without_a_gimbal(tmp_path, ahead):
    centres = np.linspace((-70, -20, 40), (-20, -20, 40), 8)
    survey = Survey.seen_from(centres, [look_at(each, each + ahead, np.array([0, 0, 1.0]))[:3, :3] for each in centres])
    project = posed(tmp_path, survey, gps=centres + np.random.default_rng(0).normal(0, 0.4, (8, 3)))
    assert aligned(project)[0]
    found = load_calibration(project).models[0].views[0].rotation
    assert np.abs(found - survey.views[0].rotation).max() < np.radians(3)


def test_dji_rtk_outranks_exif(tmp_path):
    packet = (
        '<x drone-dji:GimbalPitchDegree="-21.8" drone-dji:GpsLongtitude="{:+.9f}" drone-dji:GpsLatitude="{:+.9f}" '
        'drone-dji:AbsoluteAltitude="{:+.3f}" drone-dji:RtkFlag="50" drone-dji:RtkStdLon="0.01"/>'
    )
    project = posed(
        tmp_path, gps=SURVEY.centres + 5, xmp=[packet.format(*geodetic(at)).encode() for at in SURVEY.centres]
    )
    assert "ellipsoid" in aligned(project)[0].height_datum
    assert camera_error_m(project) < 0.005


def test_a_scale_bar_gives_metres(tmp_path):
    project = posed(tmp_path)
    alignment = Alignment.open(project)
    for number, photo in np.ndindex(2, 2):
        alignment.mark(f"end {number}", 4 * photo, SURVEY.pixel(4 * photo, TARGETS[number]))
    alignment.set_scale_bar("end 0", "end 1", float(np.linalg.norm(TARGETS[0] - TARGETS[1])))
    assert aligned(project)[0].crs == ""
    views = load_calibration(project).models[0].views
    assert np.linalg.norm(views[0].centre - views[9].centre) == pytest.approx(
        np.linalg.norm(np.subtract(*SURVEY.centres[[0, 9]]))
    )


def test_a_model_in_map_coordinates_gets_an_offset(tmp_path):
    project = posed(tmp_path, frame=Similarity(translation=ORIGIN))
    align(project)
    assert np.abs(load_calibration(project).models[0].points).max() < 100
    assert camera_error_m(project) < 1e-3


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffName,Easting,Northing,Height,Role\r\nA,465123.5,5249876.25,410,Check point\r\n,,,,\r\n",
        "Survey in EPSG:32632;;;\n\nID;N (m);E (m);Z;Type\nA;5.249.876,25;465.123,5;410;check\n",
        'point,x,y,z,role\nA,"465,123.50","5,249,876.25",410.000,CHECK\n',
        "A\t465 123,5\t5 249 876,25\t410\tcheck\n",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "points.csv").write_text(text)
    [row] = read_control(tmp_path / "points.csv")
    assert (row.name, row.position, row.check) == ("A", (465123.5, 5249876.25, 410), True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("A;1,234;2,345;3", "decimal comma"), ("A;nan;2;3", "not a coordinate"), ("A;1;2", "z is missing")],
)
def test_unclear_tables_name_the_line(tmp_path, row, cause):
    (tmp_path / "points.csv").write_text(f"name;x;y;z\n{row}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_control(tmp_path / "points.csv")


@pytest.mark.parametrize(("photos", "count"), [("*", 18), ("DJI_003[0-5]*", 6)])
def test_drone_beach_and_one_of_its_lines_are_metric_and_upright_by_default(tmp_path, shared, photos, count):
    figures = drone(tmp_path, photos)
    assert (figures["crs"], figures["cameras"]) == ("EPSG:32615", count)
    assert figures["gps_rms_m"] < 1.5
    assert figures["off_nadir_deg"] < 4
    assert 30 < figures["flying_height_m"] < 55


def test_an_exported_data_set_comes_back_with_its_place(tmp_path):
    project = posed(tmp_path, gps=SURVEY.centres)
    place, _ = aligned(project)
    export(project, dataset=tmp_path / "out")
    import_inputs(tmp_path / "again", [tmp_path / "out"])
    for back in load_calibration(tmp_path / "again").models[0].georeference, aligned(tmp_path / "again")[0]:
        assert (back.offset, back.crs, back.height_datum) == (place.offset, place.crs, place.height_datum)
    assert camera_error_m(tmp_path / "again") < 0.01


def test_a_gps_outlier_is_set_aside_under_control_points_too(tmp_path):
    gps = SURVEY.centres + np.array([0, 0, 3.0])
    gps[4] += 80
    project = posed(tmp_path, gps=gps)
    Alignment.open(project).import_control(gcp_list(tmp_path))
    place, _ = aligned(project)
    assert [each.name for each in place.gps if each.outlier] == ["04.jpg"]
    assert rms_m(place.gps) == pytest.approx(3, abs=0.02)
