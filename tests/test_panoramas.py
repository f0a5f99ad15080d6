"""Panoramas: recognising them, the geometry of their faces, and their place in sequences."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from scenewright.core.capture.panoramas import wraps_round
from scenewright.core.errors import InputError
from scenewright.core.formats.images import read_image
from scenewright.core.graph.rules import PairRules, Rule
from scenewright.core.project.privacy import Privacy
from scenewright.core.project.project import Project
from scenewright.core.stages.capture import cut_again
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.sequences import Labels
from tests.filming import colour_of, film, mark_spherical, painted_sphere, texture

TAG = b'<x GPano:ProjectionType="equirectangular" %b/>'


def imported(folder, pictures, xmp=b"", **options):
    (folder / "in").mkdir(exist_ok=True)
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / "in" / f"p{number}.jpg", quality=98, xmp=xmp)
    import_inputs(folder / "project", [folder / "in"], **options)
    return Project.open(folder / "project")


def colour_error(project, photo, pitch_deg):
    slot = photo.rig_slot
    y, x = np.mgrid[: photo.height, : photo.width] + 0.5
    rays = np.stack([x - photo.width / 2, y - photo.height / 2, np.full_like(x, slot.focal_px)], axis=-1)
    to_sphere = Rotation.from_euler("x", pitch_deg, degrees=True) * Rotation.from_quat(slot.rotation).inv()
    return np.abs(read_image(project.path_of(photo)) - colour_of(rays @ to_sphere.as_matrix().T)).mean()


@pytest.mark.parametrize("options", [{}, {"faces": 6, "fov_deg": 80, "above_deg": 50, "below_deg": 20}])
def test_each_face_shows_what_its_rig_slot_says(tmp_path, options):
    project = imported(tmp_path, [painted_sphere()], TAG % b"", **options)
    assert len(project.photos) == options.get("faces", 4) and project.photos[0].rig_slot.rotation == (0, 0, 0, 1)
    for photo in project.photos:
        assert colour_error(project, photo, 15 if options else 0) < 1
        width_deg = 2 * np.degrees(np.arctan(photo.width / 2 / photo.rig_slot.focal_px))
        assert width_deg == pytest.approx(options.get("fov_deg", 120))


def test_a_band_of_the_sphere_is_placed_by_its_tags_and_an_arc_is_refused(tmp_path):
    band = b'GPano:FullPanoHeightPixels="360" GPano:CroppedAreaTopPixels="130" GPano:CroppedAreaImageHeightPixels="200"'
    project = imported(tmp_path, [painted_sphere()[130:330]], TAG % band)
    assert max(colour_error(project, photo, -10) for photo in project.photos) < 1
    arc = b'GPano:FullPanoWidthPixels="1440" GPano:CroppedAreaImageWidthPixels="720"'
    with pytest.raises(InputError, match="only 180 degrees"):
        imported(tmp_path, [painted_sphere()], TAG % arc)


def test_untagged_pictures_are_told_by_their_seam_and_the_choice_can_be_overruled(tmp_path):
    assert len(imported(tmp_path, [texture(720, 360)]).photos) == 1
    assert len(imported(tmp_path, [], projection="equirectangular").photos) == 4
    assert cut_again(tmp_path / "project", projection="flat").photos == 1
    assert len(imported(tmp_path, [painted_sphere()]).photos) == 4
    cut_again(tmp_path / "project", projection="flat")
    assert len(imported(tmp_path, []).photos) == 1


def test_seams_of_real_pictures(shared):
    panoramas = sorted((shared / "data/panoramas/images").iterdir())
    assert all(wraps_round(read_image(path, size=(512, 256))) for path in panoramas)
    sets = "fountain", "castle", "drone-beach", "statue", "lookalike-cup", "lookalike-street"
    others = [path for name in sets for path in sorted((shared / "data" / name).rglob("*.[jJ][pP][gG]"))[::5]]
    assert len(others) > 40 and not any(wraps_round(read_image(path, size=(512, 256))) for path in others)


@pytest.mark.parametrize("tagged", [True, False])
def test_a_360_video_is_split(tmp_path, tagged):
    pictures = [texture(480, 270, seed) if tagged else painted_sphere(480, seed) for seed in range(3)]
    video = film(tmp_path / "a.mov", pictures)
    if tagged:
        mark_spherical(video)
    import_inputs(tmp_path / "project", [video], change=0)
    photos = Project.open(tmp_path / "project").photos
    assert list(Counter((photo.rig_slot.frame, photo.time_s) for photo in photos).values()) == [4, 4, 4]


def test_a_360_video_is_picked_by_how_far_it_turns(tmp_path):
    wall = texture(960, 480)
    video = film(tmp_path / "a.mov", [np.roll(wall, 4 * at, axis=1) for at in range(40)])
    import_inputs(tmp_path / "project", [video], projection="equirectangular", change=0.1)
    assert 6 <= len(Project.open(tmp_path / "project").photos) / 4 <= 8  # 60 degrees, at a tenth of 90 a pick


def test_splitting_again_keeps_ids_and_a_deleted_panorama_takes_its_faces(tmp_path):
    before = imported(tmp_path, [painted_sphere(240, turn) for turn in range(2)], TAG % b"").photos
    cut_again(tmp_path / "project", below_deg=20)
    after = imported(tmp_path, []).photos
    assert [photo.id for photo in after] == [photo.id for photo in before] and after[0].height < before[0].height
    (tmp_path / "in/p0.jpg").rename(tmp_path / "in/renamed.jpg")
    assert imported(tmp_path, []).photos == after
    (tmp_path / "in/p1.jpg").unlink()
    assert imported(tmp_path, []).photos == after[:4]


def test_buckets_and_rules_count_a_panorama_as_one_frame(tmp_path):
    labels = Labels(imported(tmp_path, [painted_sphere(240, turn / 2) for turn in range(9)], TAG % b""))
    labels.set_rules(PairRules(window=3, loop_closures=False))
    pairs = np.array(list(combinations(range(36), 2)))
    assert (labels.policy.allows(pairs) == (np.ptp(pairs // 4, axis=1) <= 3)).all()
    assert labels.policy.runs == [list(range(face, 36, 4)) for face in range(4)]
    labels.set_buckets([5], ["front"])
    assert np.flatnonzero(labels.in_bucket("front")).tolist() == [4, 5, 6, 7]
    labels.split(30)
    assert [len(sequence.photos) for sequence in labels.sequences] == [28, 8]
    assert Counter(labels.policy.pair_counts()) == Counter(map(Rule, labels.policy.rule_of(pairs)))


@pytest.mark.parametrize("options", [{"fov_deg": 90}, {"faces": 3}, {"below_deg": 20}, {"projection": "flat"}])
def test_splitting_again_never_uncovers_a_drawn_region(tmp_path, options):
    project = imported(tmp_path, [painted_sphere()], TAG % b"")
    project.decisions.record("Draw", Privacy(project).drawing({project.photos[3].id: [(0.1, 0.1, 0.3, 0.3)]}))
    with pytest.raises(InputError, match=r"p0_face3\.jpg: splitting it another way would uncover"):
        cut_again(project.path, **options)
    assert cut_again(project.path, fov_deg=120.0).photos == 4
    assert Project.open(project.path).photos == project.photos
