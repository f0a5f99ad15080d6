"""A tiny job for every stage, and what must hold wherever it is cut short. Each works in a folder of its own."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partialmethod
from pathlib import Path
from unittest import mock

import numpy as np

from scenewright.core import api
from scenewright.core.formats.atomic import PARTIAL
from scenewright.core.progress import hearing_warnings
from scenewright.core.project.drives import read_drives
from scenewright.core.project.integrity import require_listed, require_sealed
from scenewright.core.project.layout import is_project
from scenewright.core.project.masks import Masks
from scenewright.core.project.slots import POINTER, Slot
from scenewright.core.scene.camera import Camera
from scenewright.core.stages.loading import load_photo
from tests import stored

TRAINING = replace(stored.TRAINING, steps=90)


def _imported(write):
    return lambda folder: api.import_inputs(folder / "project", [write(folder / "data")])


def _photos_alone(folder):
    shutil.rmtree(stored.write_campus(folder) / "sparse")
    return folder


def _solved(folder):
    _imported(_photos_alone)(folder)
    api.calibrate(folder / "project", stored.CALIBRATION)


def _trained(folder):
    _imported(stored.write_campus)(folder)
    api.train(folder / "project", stored.TRAINING)
    view = api.load_scene(folder / "project").views[0]
    api.open_studio(folder / "project").set_path("short", api.CameraPath((api.Key.of(view), api.Key.of(view, 0.2))))


def _two_videos(folder):
    stored.write_video(folder / "data", 8).rename(folder / "data" / "other.mp4")
    stored.write_video(folder / "data", 6)


def _moving_file(folder):
    from scenewright.core.stages.splat_output import write_scene

    write_scene(folder / "scene.4d.h5", stored.Sliding(count=60, generations=1).scene)


STARTS = {
    "data set": lambda folder: stored.write_campus(folder / "data"),
    "videos": _two_videos,
    "drive": lambda folder: stored.write_drive(folder / "data"),
    "photos": _imported(_photos_alone),
    "posed": _imported(stored.write_campus),
    "dance": _imported(stored.write_dance),
    "flight": _imported(stored.write_short_flight),
    "solved": _solved,
    "trained": _trained,
    "4D file": _moving_file,
}


def _pixels(project):
    opened = api.Project.open(project)
    return [load_photo(opened, photo.name, Camera.from_fov(8, 8, 50)).mean() for photo in opened.photos]


def _poses(project):
    """Angles between the cameras, in tens of degrees."""
    views = api.load_calibration(project).models[0].views
    return [np.degrees(np.arccos(min(1, view.rotation[2] @ views[0].rotation[2]))) / 10 for view in views]


def _psnr(project):
    """In tens of dB, of the scene in use on its first photo."""
    from scenewright.core.rendering.renderer import Renderer

    view = (scene := api.load_scene(project)).views[0]
    photo = load_photo(api.Project.open(project), view.name, view.camera)[..., :3]
    return [-np.log10(np.mean(np.square((Renderer(scene).render(view).rgb - photo.astype(float)) / 255)))]


def _masks(project):
    opened = api.Project.open(project)
    return [(masks := Masks(opened)).covered(masks.for_training(photo), (8, 8)).sum() for photo in opened.photos]


def _train(options):
    def train(project, out, reporter):
        from scenewright.core.training.trainer import Trainer

        with mock.patch.object(Trainer, "run", partialmethod(Trainer.run, save_every_s=0.03)):
            api.train(project, options, reporter=reporter)

    return train


def _calibrate(project, out, reporter):
    with mock.patch("scenewright.core.project.shards._FLUSH_EVERY_S", 0.02):
        api.calibrate(project, stored.CALIBRATION, reporter=reporter)


def _review(project, out, reporter):
    api.Curation.open(project).judge_pairs([(0, 3)], api.Verdict.REJECT)
    api.calibrate(project, reporter=reporter)
    api.export_curation(api.Curation.open(project), out)


def _align(project, out, reporter):
    api.calibrate_block(project, "part", ["01.jpg", "02.jpg", "03.jpg"], reporter)
    api.align(project, reporter)


def _mask(project, out, reporter):
    api.use_masks(project, api.MaskKind.GROUND, training=True)
    api.propose_masks(project, api.MaskKind.GROUND, reporter=reporter)


def _render(project, out, reporter):
    api.render(project, out, depth=True, reporter=reporter)
    api.render_path(project, out / "short.mp4", "short", api.FilmOptions(64, 48), reporter=reporter)


def _convert(project, out, reporter):
    for name in "a.ply", "a.spz", "a.splat", "a.compressed.ply", "a.sog", "a.4d.h5", "a.lod.h5", "frames/%02d.ply":
        api.convert(project.with_name("scene.4d.h5"), out / name, reporter=reporter)


def _importing(function):
    return lambda project, out, reporter: function(project, [project.with_name("data")], reporter=reporter)


@dataclass(frozen=True)
class Job:
    start: str
    work: Callable
    figures: Callable = lambda project: []
    """What the project must show in the end, to within 0.2."""
    keys: tuple[str, ...] = ()
    """Output files that vouch for all the others in their folders."""


JOBS = {
    "import photos": Job("data set", _importing(api.import_inputs), lambda each: _pixels(each) + _poses(each)),
    "import video": Job("videos", _importing(api.import_inputs), _pixels),
    "import event": Job("videos", _importing(api.import_event), _pixels),
    "import drive": Job(
        "drive", _importing(api.import_inputs), lambda each: [*_poses(each), len(read_drives(api.Project.open(each)))]
    ),
    "calibrate": Job("photos", _calibrate, _poses),
    "review": Job("solved", _review, lambda each: [*_poses(each), api.Curation.open(each).in_use.sum()]),
    "align": Job("solved", _align, lambda each: [*_poses(each), api.Project.open(each).alignment_accepted]),
    "masks": Job("posed", _mask, _masks),
    "blur": Job("photos", lambda project, out, reporter: stored.blur(project, reporter=reporter), _pixels),
    "train": Job("posed", _train(TRAINING), _psnr),
    "train chunks": Job("posed", _train(replace(TRAINING, chunks=2)), _psnr),
    "train 4D": Job("dance", _train(stored.DANCING), _psnr),
    "repair": Job(
        "trained", lambda project, out, reporter: api.repair(project, stored.REPAIR, reporter=reporter), _psnr
    ),
    "survey": Job(
        "flight", lambda project, out, reporter: api.survey(project, out, (), stored.SURVEY, reporter=reporter), _poses
    ),
    "render": Job("trained", _render),
    "export": Job(
        "trained",
        lambda project, out, reporter: api.export(
            project, colmap=out / "model", dataset=out / "set", splats=out / "a.ply", reporter=reporter
        ),
        keys=("model/images.bin", "set/transforms.json", "set/sparse/0/images.bin"),
    ),
    "convert": Job("4D file", _convert, keys=("frames/08.ply",)),
    "report": Job("solved", lambda project, out, reporter: api.report(project, out / "a.html", reporter=reporter)),
}
_VARYING = (".html", ".sog", ".db", ".jsonl", ".csv", ".laz", ".tif", "cloud.ply")
"""Files that hold times, or come from a solver."""


def do(name, folder, reporter):
    (folder / "out").mkdir(exist_ok=True)
    JOBS[name].work(folder / "project", folder / "out", reporter)


def fresh_copy(name, scratch, folder):
    if not (start := scratch / "starts" / JOBS[name].start).exists():
        start.mkdir(parents=True)
        STARTS[JOBS[name].start](start)
    for old in folder.glob("*"):
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    return shutil.copytree(start, folder, dirs_exist_ok=True)


def _outputs(folder):
    files = (path.relative_to(folder / "out") for path in (folder / "out").rglob("*") if path.is_file())
    return {file for file in files if PARTIAL not in str(file)}


def check_nothing_is_half_done(name, folder, reference):
    """`reference` is the folder of a run that nothing disturbed."""
    for file in (written := _outputs(folder)):
        found, right = ((each / "out" / file).read_bytes() for each in (folder, reference))
        if not file.name.endswith(_VARYING):
            assert found == right, f"{name}: {file} is not whole"
        elif file.suffix not in (".jsonl", ".csv"):
            assert len(found) > 0.8 * len(right), f"{name}: {file} is cut short"
    for key in written.intersection(map(Path, JOBS[name].keys)):
        assert written >= {file for file in _outputs(reference) if file.is_relative_to(key.parent)}, f"{name}: {key}"
    if is_project(project := folder / "project"):
        said = []
        with hearing_warnings(said.append):
            _ = api.Project.open(project).decisions
        assert not said, said
        for slot in (Slot(pointer.parent) for pointer in project.rglob(POINTER)):
            require_listed(slot.path_of(slot.require_readable()), with_hdf5=True)
        for file in project.rglob("*.h5"):
            require_sealed(file)


def check_finished(name, folder, reference):
    check_nothing_is_half_done(name, folder, reference)
    assert _outputs(folder) == _outputs(reference), name
    found, right = (np.array(JOBS[name].figures(each / "project"), float) for each in (folder, reference))
    assert found.shape == right.shape and np.allclose(found, right, atol=0.2), f"{name}: {found} for {right}"
    litter = [*folder.rglob(f"*{PARTIAL}"), *folder.glob("project/results/checkpoint/*")]
    litter += [each for each in folder.rglob(POINTER) if len(list(each.parent.glob("*/"))) > 1]
    assert not litter, f"{name}: {litter}"
