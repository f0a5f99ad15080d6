"""import, calibrate, train, and build, which is all three."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.option_groups import CALIBRATION, CUTTING, TRAINING, Given, taking
from scenewright.app.terminal import AsJson, Cluster, run
from scenewright.core.options import CalibrationOptions, Device, TrainingOptions

ProjectPath = Annotated[Path, Argument(metavar="PROJECT", help="The project's folder.")]
Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Folders, photos, videos, drive logs or posed data sets.")
]
OnDevice = Annotated[Device, Option(case_sensitive=False, help="gsplat on an NVIDIA GPU, or the CPU.")]
Redo = Annotated[bool, Option("--redo", help="Start afresh, even if the result is up to date.")]


def _calibration_options(project: Path, given: Given) -> CalibrationOptions:
    """What is not given stays as it was last time."""
    from scenewright.core.project.layout import is_project
    from scenewright.core.project.project import Project

    last = Project.open(project).calibration_options() if is_project(project) else CalibrationOptions()
    return replace(last, **given)


@taking(training=TRAINING, calibration=CALIBRATION)
def build(
    project: ProjectPath,
    inputs: Inputs,
    training: Given,
    calibration: Given,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Import, calibrate and train. It takes the options of `train` and `calibrate`."""
    from scenewright.core.stages.build import build

    options = _calibration_options(project, calibration), TrainingOptions(**training)
    run(lambda reporter: build(project, inputs, *options, reporter=reporter), as_json, cluster)


@taking(cutting=CUTTING)
def import_(
    project: ProjectPath,
    inputs: Inputs,
    cutting: Given,
    images: Annotated[Path | None, Option(metavar="DIR", help="Where a COLMAP input's photos are.")] = None,
    rematch: Annotated[bool, Option("--rematch", help="Drop the matches of COLMAP databases.")] = False,
    dynamic: Annotated[bool, Option("--dynamic", help="The inputs are clips of one event: keep every frame.")] = False,
    keyframe_m: Annotated[
        float | None, Option(metavar="METRES", help="Drive: the distance between keyframes.  [default: 0.5]")
    ] = None,
    route_m: Annotated[float | None, Option(metavar="METRES", help="Drive: cut it into models this long.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add photos, videos, drive logs or posed data sets to a project, which is made if it is new."""
    from scenewright.core.stages.event import import_event
    from scenewright.core.stages.importing import import_inputs

    options: Given = cutting | {"images": images, "rematch": rematch, "keyframe_m": keyframe_m, "route_m": route_m}
    run(
        lambda reporter: (import_event if dynamic else import_inputs)(project, inputs, reporter=reporter, **options),
        as_json,
    )


@taking(calibration=CALIBRATION)
def calibrate(
    project: ProjectPath,
    calibration: Given,
    compare: Annotated[bool, Option("--compare-matchers", help="Solve with each matcher and keep the best.")] = False,
    dynamic: Annotated[
        bool | None, Option("--dynamic/--static", help="Place and time every frame of one event.")
    ] = None,
    cluster: Cluster = None,
    redo: Redo = False,
    as_json: AsJson = False,
) -> None:
    """Solve the cameras. Options that are not given stay as they were last time."""
    from scenewright.core.stages.calibrate import calibrate, compare_matchers

    options = _calibration_options(project, calibration)
    job = compare_matchers if compare else partial(calibrate, dynamic=dynamic, redo=redo)
    run(lambda reporter: job(project, options=options, reporter=reporter), as_json, cluster)


@taking(training=TRAINING)
def train(
    project: ProjectPath,
    training: Given,
    cluster: Cluster = None,
    only_estimate: Annotated[bool, Option("--estimate", help="Only say what it would do, in what memory.")] = False,
    redo: Redo = False,
    as_json: AsJson = False,
) -> None:
    """Fit Gaussian splats to the posed photos. A stopped run resumes."""
    from scenewright.core.stages.train import estimate, train

    options, job = TrainingOptions(**training), estimate if only_estimate else partial(train, redo=redo)
    run(lambda reporter: job(project, options, reporter=reporter), as_json, cluster)
