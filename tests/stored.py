"""Tiny projects that between them hold every kind of thing that Scenewright stores.

`python -m tests.stored OUT.zip`, run with a release's code, makes that release's fixture.
"""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from unittest import mock

import numpy as np

from scenewright.core import api
from scenewright.core.project import alignment_topics as site
from scenewright.core.project import curation_topics as curated
from scenewright.core.project import privacy, rig_topics, rounds
from scenewright.core.project.masks import Masks
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.masks import MaskUse, Origin
from scenewright.core.stages import clips, sequences
from scenewright.core.stages.splat_output import write_scene
from scenewright.core.stages.sync import DISTRUST_NUMBERS
from scenewright.core.synthetic.drive import SyntheticDrive
from scenewright.core.synthetic.event import CREW, Event
from scenewright.core.synthetic.event_files import write_posed
from scenewright.core.synthetic.flight import Flight
from scenewright.core.verification.limits import LIMITS
from tests.filming import film, pan
from tests.flights import write_flight
from tests.sliding import Sliding, publish
from tests.small_campus import write_small_campus

CALIBRATION = api.CalibrationOptions(max_features=400)
TRAINING = api.TrainingOptions(steps=30, max_splats=300, degree=0, holdout=("03.jpg",), sky=api.Use.OFF)
DANCING = api.TrainingOptions(steps=10, max_splats=300, degree=0, dynamic=True)
REPAIR = api.RepairOptions(steps=20, rounds=1, repairer="none", keep_worse=True)
SURVEY = api.SurveyOptions(cluster=12, depth_px=128)


class CornerDetector:
    def __init__(self, source):
        self.labels = {0: "face"}

    def detect(self, image, min_score):
        return [("face", 0.9, np.array([0.0, 0.0, 0.1, 0.1]))]


def blur(project, **options):
    with mock.patch("scenewright.core.stages.privacy.Detector", CornerDetector):
        return api.blur(project, ["corners"], **options)


def write_campus(folder):
    return write_small_campus(folder, Camera.from_fov(240, 150, 50), 4)


def write_dance(folder, frames=4):
    camera = Camera.from_fov(128, 96, 38)
    write_posed(folder, Event(5), [replace(each, camera=camera, frames=frames, restlessness=0) for each in CREW[:3]])
    shutil.rmtree(folder / "masks")
    return folder


def write_drive(folder):
    SyntheticDrive(length_m=1.6, width=48, height=32).write(folder, boxes=True)
    for sweep in folder.glob("lidar/*.bin"):
        sweep.write_bytes(sweep.read_bytes()[:2400])
    return folder


def write_short_flight(folder):
    return write_flight(Flight.plan(3, 7, width=160), folder, range(3))


def write_video(folder, frames=4):
    folder.mkdir(parents=True, exist_ok=True)
    return film(folder / "pan.mp4", pan(range(0, 24 * frames, 24), (96, 64)))


def campus(folder):
    """Imported, solved, aligned from a block, masked, blurred, trained, repaired and cleaned up."""
    project = folder / "project"
    api.import_inputs(project, [write_campus(folder / "data")])
    opened, corner = api.Project.open(project), np.zeros((30, 48), bool)
    corner[:4, -4:] = True
    masks = Masks(opened)
    opened.decisions.record(
        "Mask", masks.changes({(opened.photos[0].id, api.MaskKind.OPERATOR): masks.store(corner, Origin.PAINTED)})
    )
    api.calibrate(project, CALIBRATION, redo=True)
    api.calibrate_block(project, "all", ["*"])
    api.align(project)
    blur(project)
    api.draw_region(project, ["01.jpg"], (100, 10, 120, 30))
    api.train(project, TRAINING)
    views, studio = api.load_scene(project).views, api.open_studio(project)
    studio.set_bookmark("first", api.Key.of(views[0]))
    api.repair(project, REPAIR)
    studio.set_path("across", api.CameraPath((api.Key.of(views[0]), api.Key.of(views[-1], 0.2))))
    api.clean(project, [api.RemoveFloaters()])
    return project


def database(folder, solved):
    """Matches from another program's database, and a training that was stopped."""
    project, tasks = folder / "with database", []
    api.export_curation(api.Curation.open(solved), folder / "curated")
    theirs = (folder / "curated" / "curated.db").rename(folder / "curated.db")
    api.import_inputs(project, [folder / "data", theirs], images=folder / "data" / "images")
    shutil.rmtree(folder / "curated")
    reporter = api.Reporter(lambda event: tasks.append(getattr(event, "task", "")), lambda: "Training" in tasks)
    with suppress(api.Cancelled):
        api.train(project, TRAINING, reporter=reporter)
    return project


def dance(folder):
    api.import_inputs(folder / "project", [write_dance(folder / "data")])
    api.train(folder / "project", DANCING)
    return folder / "project"


def drive(folder):
    api.import_inputs(folder / "project", [write_drive(folder / "data")])
    return folder / "project"


def video(folder):
    api.import_inputs(folder / "project", [write_video(folder / "data")])
    return folder / "project"


def survey(folder):
    api.survey(folder / "project", None, [write_short_flight(folder / "data")], SURVEY)
    return folder / "project"


def decisions_of_every_other_topic(project):
    a, b = (photo.id for photo in project.photos[:2])
    pair, lens = curated.pair_key(a, b), Camera.from_fov(240, 150, 50)
    rig = rig_topics.RigDefinition((rig_topics.Mount("01"), rig_topics.Mount("02")), baseline_m=0.5)
    return {
        curated.VERDICTS: {pair: curated.Verdict.REJECT},
        curated.EXCLUDED: {b: True},
        curated.REREGISTER: {a: 1},
        curated.TIE_POINTS: {pair: [(1.0, 2.0, 3.0, 4.0)]},
        curated.SCORES: {pair: 0.25},
        curated.PAIR_MATCHERS: {pair: api.Matcher.LOFTR},
        curated.ROLE_MATCHERS: {"aerial+ground": api.Matcher.LIGHTGLUE},
        site.SETTINGS: {"all": site.Settings(site.Method.CENTRES, crs="EPSG:32633")},
        site.REJECTED: {"all": True},
        site.NUDGES: {"all/0": tuple(np.eye(4)[:3].ravel().tolist())},
        site.CAMERAS: {a: False},
        site.SURVEYED: {"p": site.Surveyed((500000.0, 5e6, 12.5), "EPSG:32633", True)},
        site.MARKS: {"p": {a: (10.5, 20.5)}},
        site.SCALE_BARS: {"p+q": site.ScaleBar(("p", "q"), 2.0)},
        rig_topics.INTRINSICS: {"lens": rig_topics.KnownIntrinsics(lens, ("*.jpg",), locked=True)},
        rig_topics.RIGS: {"pair": rig},
        privacy.CLEARED: {a: ((0.0, 0.0, 0.1, 0.1),)},
        privacy.REVIEWED: {a: "key"},
        rounds.VERDICTS: {"generated/0001-abcdef/0": rounds.Verdict(True, (rounds.Stroke(False, 0.1, ((0.5, 0.5),)),))},
        sequences.BUCKETS: {a: ("front",)},
        sequences.FOLLOWS: {b: ""},
        sequences.ROLE: {a: sequences.Role("aerial")},
        sequences.ORDERED: {a: False},
        sequences.SEQUENCE_NAME: {a: "première"},
        sequences.CAPTURED: {a: datetime(2024, 5, 6, 7, 8)},
        sequences.APPEARANCE: {a: "spring"},
        sequences.BUCKET_NAME: {"side": True},
        sequences.DEFAULT_RENAMED: {"back": "rear"},
        sequences.RULES: {"all": sequences.PairRules(window=3)},
        clips.EVENT: {"all": True},
        clips.RATE: {a: 25.0},
        clips.OFFSET: {a: 0.125},
        DISTRUST_NUMBERS: {"all": True},
        LIMITS: {"fold": 2.0},
    }


def decided(folder):
    """No results. Its last edits are a merge, an undo and a redo."""
    api.import_inputs(folder / "decided", [folder / "data" / "images"])
    project = api.Project.open(folder / "decided")
    for topic, values in decisions_of_every_other_topic(project).items():
        project.decisions.record(topic.name, topic.changes(values), "a note")
    project.decisions.adopt("Merge", project.decisions.history[:1])
    project.decisions.record("Use", Masks(project).use_changes(api.MaskKind.SKY, MaskUse(True, False)))
    project.decisions.undo()
    project.decisions.redo()


def splat_files(folder):
    sliding = Sliding(count=60, size=(64, 40))
    sliding.scene = replace(
        sliding.scene, sky=replace(sky := sliding.scene.sky, panorama=sky.panorama[::8, ::8].copy())
    )
    sound = clips.Sound(np.sin(np.arange(800, dtype=np.float32)) / 2, 8000, 0.0)
    write_scene(folder / "scene.4d.h5", sliding.scene, sound=sound)
    write_scene(folder / "scene.lod.h5", replace(sliding.scene, motion=None))
    api.import_inputs(folder / "project", [folder.parent / "drive" / "data"])
    publish(api.Project.open(folder / "project"), replace(sliding.scene, views=[replace(sliding.view, name="01.jpg")]))


def _write_release(folder):
    solved = campus(folder / "campus")
    database(folder / "campus", solved)
    (folder / "campus" / "curated.db").unlink()
    decided(folder / "campus")
    for make in dance, drive, video, survey:
        make(folder / make.__name__)
    splat_files(folder / "files")
    for name in "campus", "dance":
        [first, *_] = api.render(folder / name / "project", folder / "renders").files
        Path(first).rename(folder / name / "render.png")
    for cache in "renders", "campus/project/results/features", "survey/project/results/surveying/features":
        shutil.rmtree(folder / cache)
    for path in folder.rglob("*.json"):
        path.write_text(path.read_text().replace(str(folder), "/elsewhere"))


if __name__ == "__main__":
    os.environ["SCENEWRIGHT_AUTHOR"] = "fixture"
    with tempfile.TemporaryDirectory() as scratch:
        _write_release(Path(scratch).resolve())
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", scratch)
