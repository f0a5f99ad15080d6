"""Every stored file cut short, zeroed, flipped and deleted in turn: nothing may read wrongly, and all is made again."""

import hashlib
import random
import re
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path

import numpy as np

from scenewright.core import api
from scenewright.core.capture.media import Media
from scenewright.core.progress import hearing_warnings
from scenewright.core.project.drives import read_drives
from scenewright.core.project.review_files import read_match_graph
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.foreign_matches import imported_match_graph
from scenewright.core.stages.loading import load_photo
from scenewright.core.stages.tracks import load_tracks
from scenewright.widgets.state.loading import load
from tests import stored
from tests.benchmarks.harness import scratch


def cut(path, rng):
    path.write_bytes((whole := path.read_bytes())[: rng.randrange(len(whole))])


def zeroed(path, rng):
    path.write_bytes(bytes(path.stat().st_size))


def flipped(path, rng):
    contents = bytearray(path.read_bytes())
    contents[rng.randrange(len(contents))] ^= 1 << rng.randrange(8)
    path.write_bytes(contents)


def deleted(path, rng):
    path.unlink()


HARMS = cut, zeroed, flipped, deleted


def digest(value):
    """Of any plain data."""
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if is_dataclass(value):
        return digest(vars(value))
    if isinstance(value, dict):
        return digest(list(value.items()))
    if isinstance(value, list | tuple):
        return hash(tuple(map(digest, value)))
    return repr(value)


def _exported(path):
    return [Path(file).read_bytes() for file in api.export(path, colmap=path.parent / "out").files]


def _photos(path):
    project = api.Project.open(path)
    return [load_photo(project, photo.name, Camera.from_fov(48, 30, 50)) for photo in project.photos]


def _in_window(path):
    if (loaded := load(path, None)).problems:
        raise api.InputError(" ".join(loaded.problems))
    return loaded.calibration, loaded.scene


def _products(path):
    api.survey(path, path.parent / "out")
    return [file.read_bytes() for file in sorted((path.parent / "out").glob("*.*"))]


def _frame_logs(path):
    media = Media(api.Project.open(path))
    return [(cut, media.frame_log(cut.origin)) for cut in media.cuts().values()]


_ALWAYS = [lambda path: api.Project.open(path).photos, lambda path: api.Project.open(path).decisions.history, _photos]
_POSED = [*_ALWAYS, api.load_calibration, _exported, _in_window]
_CAMPUS = [
    api.load_scene,
    lambda path: [(each.state, each.validation_db) for each in api.list_rounds(path).rounds],
    lambda path: api.Curation.open(path).review,
    lambda path: (folder := api.Curation.open(path).folder) and read_match_graph(folder),
    lambda path: [block.model for block in api.Alignment.open(path).blocks],
]


def _rebuild_campus(path):
    api.import_inputs(path, [path.parent / "data"])
    api.calibrate(path, stored.CALIBRATION, redo=not api.Project.open(path).solved.receipt())
    api.align(path)
    stored.blur(path)
    api.train(path, stored.TRAINING)
    if not api.list_rounds(path).current or "rounds" in str(_failure(api.load_scene, path)):
        api.repair(path, stored.REPAIR)


def _import(path):
    api.import_inputs(path, [path.parent / "data"])


def _has_tracks(path):
    return not _failure(load_tracks, path) and load_tracks(path)


def _with_database(folder):
    project = stored.database(folder, stored.campus(folder))
    shutil.rmtree(folder / "project")
    return project.rename(folder / "project")


def _rebuild_database(path):
    api.import_inputs(path, [path.parent / "data", path.parent / "curated.db"], images=path.parent / "data" / "images")
    api.train(path, stored.TRAINING)


def _calibrated(folder):
    api.import_inputs(folder / "project", [stored.write_campus(folder / "data") / "images"])
    api.calibrate(folder / "project", stored.CALIBRATION)
    return folder / "project"


KINDS = {
    "calibrated": (_calibrated, [*_POSED, *_CAMPUS[2:4]], lambda path: api.calibrate(path, stored.CALIBRATION)),
    "campus": (stored.campus, [*_POSED, *_CAMPUS], _rebuild_campus),
    "database": (
        _with_database,
        [*_POSED, lambda path: imported_match_graph(api.Project.open(path))],
        _rebuild_database,
    ),
    "dance": (
        stored.dance,
        [*_POSED, api.load_scene, load_tracks],
        lambda path: (_import(path), api.train(path, stored.DANCING, redo=not _has_tracks(path))),
    ),
    "drive": (stored.drive, [*_POSED, lambda path: read_drives(api.Project.open(path))], _import),
    "video": (stored.video, [*_ALWAYS, _frame_logs], _import),
    "survey": (stored.survey, [*_POSED, _products], lambda path: api.survey(path, redo=True)),
}
"""How to make a project, the ways to read it, and how to make again whatever it has lost."""


def _failure(read, path):
    try:
        read(path)
    except api.InputError as error:
        return error


def files_of(project):
    """One of each kind, by the name of its kind."""
    files = (path for path in sorted(project.rglob("*")) if path.is_file() and path.stat().st_size)
    return {re.sub(r"[0-9a-f]{6,}|\d{2,}", "*", path.relative_to(project).as_posix()): path for path in files}


def harm_and_read(project, file, harm, rng, readers, whole):
    """`named` if a reader told of the damage, else `harmless`. Raises if one gave something else without a word."""
    harm(file, rng)
    said, folder = [], file.relative_to(project).parts[: 2 if "results" in file.parts else 1]
    for read, expected in zip(readers, whole, strict=True):
        with hearing_warnings(lambda notice: said.append(notice.text)):
            told = len(said)
            try:
                found = digest(read(project))
            except api.InputError as error:
                said.append(str(error))
                continue
        assert found == expected or said[told:], f"{file}, {harm.__name__}: misread by {read.__name__}"
    named = any(folder[-1] in each or "newer" in each for each in said)
    assert named or not said or harm is deleted, f"{file}: not named in {said}"
    return "named" if said else "harmless"


def sweep(kind, folder, rng, harms=HARMS, rebuilt=lambda name: True):
    """Each file that `rebuilt` picks by name is made again after its last harm."""
    make, readers, rebuild = KINDS[kind]
    project, counts = make(folder / "work"), Counter()
    whole = [digest(read(project)) for read in readers]
    shutil.copytree(project, folder / "whole")
    for name, file in files_of(project).items():
        for harm in rng.sample(harms, len(harms)):
            shutil.rmtree(project)
            shutil.copytree(folder / "whole", project)
            counts[harm_and_read(project, file, harm, rng, readers, whole)] += 1
        if rebuilt(name) and not name.startswith("masks/"):  # a mask is a decision
            with suppress(api.InputError):  # what comes to light only in a job is cleared for the next
                rebuild(project)
                counts["made again at once"] += 1
            rebuild(project)
            for read in readers:
                assert not _failure(read, project), f"{file}, {harm.__name__}: {_failure(read, project)}"
            counts["made again"] += 1
    return counts


def run():
    figures = {}
    for kind in KINDS:
        with scratch() as folder:
            figures[kind] = sweep(kind, folder, random.Random(0))
    return figures
