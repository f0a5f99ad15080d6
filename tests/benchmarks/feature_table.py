"""Every feature, as each interface runs it. The features of one input build on each other, in this order."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scenewright.core import api
from scenewright.core.stages.deferred import deferred
from tests.benchmarks.harness import timed, tool
from tests.splat_peer import PEER


@dataclass(frozen=True)
class Case:
    source: Path
    project: Path
    out: Path
    scale: int


@dataclass(frozen=True)
class Feature:
    name: str
    workspace: str
    command: str
    """Words after `scenewright`, in which {source}, {project} and {out} stand for the case's paths."""
    job: Callable | None = None
    """What the window's button starts, and what Python calls. Without one, the workspace works it out when shown."""
    python: Callable | None = None
    peer: Callable | None = None
    """Returns the peer's name and its seconds, or None if it is not installed."""


def features_of(kind, case):
    return _TABLES[kind](case)


def _import(case, name):
    job = deferred("importing:import_inputs", case.project, [case.source])
    return Feature(name, "Capture", "import {project} {source}", job)


def _train(case, name, steps, words="", **options):
    steps *= case.scale
    job = deferred("train:train", case.project, api.TrainingOptions(steps=steps, **options))
    return Feature(name, "Scene", f"train {{project}} --steps {steps} {words}", job)


def _photos(case):
    project, out, scale = case.project, case.out, case.scale
    box = 100, 100, 160, 160

    def colmap():
        """Its exhaustive matching would take a quarter of an hour on the large set."""
        if scale == 1:
            stock = tool("colmap_baseline", case.source, out / "stock")
            return "COLMAP", min(stock[mapper]["seconds"] for mapper in ("incremental", "global"))
        return None

    return [
        _import(case, "import photos"),
        Feature("calibrate", "Scene", "calibrate {project}", deferred("calibrate:calibrate", project), peer=colmap),
        Feature(
            "list suspects", "Doppelgangers", "review {project}", python=lambda: api.Curation.open(project).suspects(20)
        ),
        Feature(
            "list sequences",
            "Buckets",
            "review {project} sequences",
            python=lambda: api.Curation.open(project).figures(),
        ),
        Feature(
            "report",
            "Verify",
            "report {project} -o {out}/report.html",
            deferred("report:report", project, out / "report.html"),
        ),
        *(
            Feature(
                name,
                "Alignment",
                f"align {{project}} block {key} [{key}]/*",
                deferred("align:calibrate_block", project, key, [f"[{key}]/*"]),
            )
            for name, key in (("calibrate a block", "ab"), ("calibrate a second", "bc"))
        ),
        Feature("merge blocks", "Alignment", "align {project}", deferred("align:align", project)),
        _train(case, "train", 100, "--holdout-every 8", holdout_every=8),
        Feature("evaluate", "Present", "evaluate {project}", deferred("evaluate:evaluate", project)),
        Feature(
            "render views",
            "Present",
            "render {project} -o {out}/views",
            deferred("render:render", project, out / "views"),
        ),
        Feature(
            "film a path",
            "Present",
            f"render {{project}} -o {{out}}/orbit.mp4 --path orbit --size 640x360 --seconds {scale}",
            deferred("film:render_path", project, out / "orbit.mp4", "orbit", api.FilmOptions(640, 360, seconds=scale)),
        ),
        Feature(
            "repair",
            "Repair",
            f"repair {{project}} --steps {60 * scale} --rounds 1",
            deferred("repair:repair", project, api.RepairOptions(steps=60 * scale, rounds=1)),
        ),
        Feature(
            "remove floaters",
            "Present",
            "clean {project} --floaters",
            deferred("clean:clean", project, [api.RemoveFloaters()]),
        ),
        Feature(
            "export a data set",
            "Scene",
            "export {project} --dataset {out}/set",
            deferred("export:export", project, dataset=out / "set"),
        ),
        Feature(
            "export splats",
            "Scene",
            "export {project} --splats {out}/s.ply",
            deferred("export:export", project, splats=out / "s.ply"),
        ),
        Feature(
            "propose masks",
            "Masks",
            "mask {project} propose sky",
            deferred("masks:propose_masks", project, api.MaskKind.SKY),
        ),
        Feature(
            "track a blur",
            "Masks",
            "blur {project} a/000.jpg --track --draw 100 100 160 160",
            deferred("privacy:draw_region", project, ["a/000.jpg"], box, track=True),
        ),
    ]


def _splats(case):
    def conversion(suffix):
        target = case.out / f"converted{suffix}"
        return Feature(
            f"convert to {suffix}",
            "Scene",
            f"convert {{source}} {{out}}/{target.name}",
            deferred("convert:convert", case.source, target),
            peer=lambda: PEER and ("splat-transform", timed(PEER, "-q", "-w", case.source, target).seconds),
        )

    return [conversion(".compressed.ply"), conversion(".spz")]


def _drive(case):
    job = deferred("lidar_overlay:overlay_lidar", case.project, case.out / "lidar")
    return [
        _import(case, "import a drive"),
        Feature("overlay LiDAR", "Alignment", "drive {project} -o {out}/lidar", job),
        _train(case, "train a drive", 50),
    ]


def _event(case):
    project = case.project
    return [
        Feature(
            "import clips",
            "Capture",
            "import {project} {source} --dynamic",
            deferred("event:import_event", project, [case.source]),
        ),
        Feature("sync clips", "Capture", "sync {project}", deferred("sync:sync", project)),
        Feature("calibrate clips", "Scene", "calibrate {project}", deferred("calibrate:calibrate", project)),
        _train(case, "train in 4D", 30, "--dynamic", dynamic=True),
    ]


def _flight(case):
    job = deferred("survey:survey", case.project, case.out / "map")
    return [_import(case, "import a flight"), Feature("survey", "Survey", "survey {project} -o {out}/map", job)]


_TABLES = {
    "photos": _photos,
    "video": lambda case: [_import(case, "import a video")],
    "splats": _splats,
    "drive": _drive,
    "event": _event,
    "flight": _flight,
}
KINDS = tuple(_TABLES)
