"""import, calibrate, train, and build, which is all three."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scenewright.app.commands import capture_options as cutting
from scenewright.app.terminal import AsJson, Cluster, run
from scenewright.core.options import CalibrationOptions, Device, Intrinsics, Lens, Mapper, Matcher, TrainingOptions, Use

ProjectPath = Annotated[Path, Argument(metavar="PROJECT", help="The project's folder.")]
Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Folders, photos, videos or COLMAP data sets.")]
Seconds = Annotated[float | None, Option(help="Time for optimisation.  [default: 60, and more for many photos]")]
Unordered = Annotated[bool | None, Option("--unordered/--ordered", help="Names and times say nothing about order.")]
LensModel = Annotated[Lens | None, Option(case_sensitive=False, help="COLMAP camera model.  [default: simple_radial]")]
OnDevice = Annotated[Device, Option(case_sensitive=False, help="gsplat on an NVIDIA GPU, or the CPU.")]
Redo = Annotated[bool, Option("--redo", help="Start afresh, even if the result is up to date.")]
Dynamic = Annotated[bool, Option("--dynamic", help="The scene moves: the inputs are clips of one event.")]


def _calibration_options(project: Path, **given: Any) -> CalibrationOptions:
    """What is not given stays as it was last time."""
    from scenewright.core.project.layout import is_project
    from scenewright.core.project.project import Project

    last = Project.open(project).calibration_options() if is_project(project) else CalibrationOptions()
    return replace(last, **{name: value for name, value in given.items() if value is not None})


def build(
    project: ProjectPath,
    inputs: Inputs,
    seconds: Seconds = None,
    unordered: Unordered = None,
    lens: LensModel = None,
    dynamic: Dynamic = False,
    device: OnDevice = Device.AUTO,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Import, calibrate and train."""
    from scenewright.core.stages.build import build

    calibration = _calibration_options(project, unordered=unordered, lens=lens)
    training = TrainingOptions(seconds=seconds, dynamic=dynamic, device=device)
    run(lambda reporter: build(project, inputs, calibration, training, reporter=reporter), as_json, cluster)


def import_(
    project: ProjectPath,
    inputs: Inputs,
    images: Annotated[Path | None, Option(metavar="DIR", help="Where a COLMAP input's photos are.")] = None,
    rematch: Annotated[bool, Option("--rematch", help="Drop the matches of COLMAP databases.")] = False,
    change: cutting.Change = None,
    max_gap: cutting.MaxGap = None,
    start: cutting.Start = None,
    end: cutting.End = None,
    keep: cutting.Keep = None,
    projection: cutting.Projected = None,
    faces: cutting.Faces = None,
    fov: cutting.Fov = None,
    above: cutting.Above = None,
    below: cutting.Below = None,
    dynamic: Dynamic = False,
    keyframe_m: Annotated[float | None, Option(help="A drive's metres between keyframes.  [default: 0.5]")] = None,
    route_m: Annotated[float | None, Option(help="Cut a drive into models of this many metres.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add photos, videos or a posed data set to a project, which is made if it is new."""
    from scenewright.core.stages.event import import_event
    from scenewright.core.stages.importing import import_inputs

    options = cutting.fields(change, max_gap, start, end, keep, projection, faces, fov, above, below)
    options |= {"images": images, "rematch": rematch, "keyframe_m": keyframe_m, "route_m": route_m}
    run(
        lambda reporter: (import_event if dynamic else import_inputs)(project, inputs, reporter=reporter, **options),
        as_json,
    )


def calibrate(
    project: ProjectPath,
    unordered: Unordered = None,
    lens: LensModel = None,
    intrinsics: Annotated[Intrinsics | None, Option(help="Which photos share intrinsics.  [default: auto]")] = None,
    mapper: Annotated[Mapper | None, Option(help="Which of COLMAP's mappers.  [default: incremental]")] = None,
    max_features: Annotated[int | None, Option(help="Features per photo.  [default: 4000]")] = None,
    auto_reject: Annotated[bool | None, Option(help="Leave out clear look-alike pairs.  [default: on]")] = None,
    all_pairs: Annotated[bool | None, Option(help="Match every photo with every other.  [default: off]")] = None,
    matcher: Annotated[Matcher | None, Option(help="For pairs in which SIFT finds little.  [default: sift]")] = None,
    lightglue_model: Annotated[str | None, Option(metavar="NAME", help="A hub name or a folder.")] = None,
    loftr_model: Annotated[str | None, Option(metavar="NAME", help="A hub name or a folder.")] = None,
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

    options = _calibration_options(
        project,
        unordered=unordered,
        lens=lens,
        intrinsics=intrinsics,
        mapper=mapper,
        max_features=max_features,
        auto_reject=auto_reject,
        all_pairs=all_pairs,
        hard_pair_matcher=matcher,
        lightglue_model=lightglue_model,
        loftr_model=loftr_model,
    )
    if compare:
        run(lambda reporter: compare_matchers(project, options=options, reporter=reporter), as_json, cluster)
    else:
        run(
            lambda reporter: calibrate(project, options, dynamic=dynamic, redo=redo, reporter=reporter),
            as_json,
            cluster,
        )


def train(
    project: ProjectPath,
    seconds: Seconds = None,
    steps: Annotated[int | None, Option(help="Train for this many steps instead: a repeatable run.")] = None,
    holdout_every: Annotated[int, Option(metavar="N", help="Hold out the 1st, N+1th, ... photo by name.")] = 0,
    holdout: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Hold out these photos, and score on them.")
    ] = None,
    exclude: Annotated[list[str] | None, Option(metavar="GLOB", help="Leave out these photos.")] = None,
    model: Annotated[int, Option(help="Which sub-model; 0 is the largest.")] = 0,
    degree: Annotated[int, Option(help="Of the spherical harmonics, 0 to 3.")] = TrainingOptions.degree,
    max_splats: Annotated[int | None, Option(help="Splats to grow to.  [default: to suit the time]")] = None,
    memory_gb: Annotated[float | None, Option(help="Memory to stay within.  [default: half the machine's]")] = None,
    refine_poses: Annotated[bool, Option("--refine-poses", help="Also optimise the training photos' poses.")] = False,
    dynamic: Dynamic = False,
    sky: Annotated[Use, Option(help="Model the sky at infinity.")] = Use.AUTO,
    ground: Annotated[Use, Option(help="Keep the ground flat and solid.")] = Use.AUTO,
    depth: Annotated[Use, Option(help="Start from LiDAR or stereo depth, and hold the splats to it.")] = Use.AUTO,
    refine_rig: Annotated[Use, Option(help="Optimise a rig's extrinsics and its path.")] = Use.AUTO,
    traffic: Annotated[Use, Option(help="Show a drive's vehicles when they were there; off masks them.")] = Use.AUTO,
    looks: Annotated[Use, Option(help="Learn colours by capture time.")] = Use.AUTO,
    exposure: Annotated[Use, Option(help="Allow for each photo's brightness and white balance.")] = Use.AUTO,
    altitudes: Annotated[Use, Option(help="Share the detail between ground and aerial photos.")] = Use.AUTO,
    depth_model: Annotated[str | None, Option(metavar="NAME", help="For --dynamic: a hub name or a folder.")] = None,
    tracker_model: Annotated[str | None, Option(metavar="NAME", help="For --dynamic: a hub name or a folder.")] = None,
    chunks: Annotated[int | None, Option(help="Train in this many pieces.  [default: to suit the scene]")] = None,
    gpus: Annotated[int, Option(help="Shard the splats over this many GPUs.")] = 1,
    cluster: Cluster = None,
    only_estimate: Annotated[bool, Option("--estimate", help="Only say what it would do, in what memory.")] = False,
    device: OnDevice = Device.AUTO,
    redo: Redo = False,
    as_json: AsJson = False,
) -> None:
    """Fit Gaussian splats to the posed photos. A stopped run resumes."""
    from scenewright.core.stages.train import estimate, train

    options = TrainingOptions(
        seconds=seconds,
        steps=steps,
        holdout_every=holdout_every,
        holdout=tuple(holdout or ()),
        exclude=tuple(exclude or ()),
        model=model,
        degree=degree,
        max_splats=max_splats,
        memory_gb=memory_gb,
        refine_poses=refine_poses,
        dynamic=dynamic,
        sky=sky,
        ground=ground,
        depth=depth,
        refine_rig=refine_rig,
        traffic=traffic,
        looks=looks,
        exposure=exposure,
        altitudes=altitudes,
        depth_model=depth_model,
        tracker_model=tracker_model,
        chunks=chunks,
        gpus=gpus,
        device=device,
    )
    job = estimate if only_estimate else partial(train, redo=redo)
    run(lambda reporter: job(project, options, reporter=reporter), as_json, cluster)
