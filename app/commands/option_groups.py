"""Options that several commands take. Each is named for the field of the options class that it sets."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from scenewright.core.capture.options import CaptureOptions, Projection
from scenewright.core.options import CalibrationOptions, Device, Intrinsics, Lens, Mapper, Matcher, TrainingOptions, Use

Given = dict[str, Any]
"""By field, the options that were typed."""
_Command = Callable[..., None]


def taking(**groups: dict[str, Any]) -> Callable[[_Command], _Command]:
    """Puts a group's options in place of the command's parameter of that name, which then gets what was `Given`."""

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def gathering(**values: Any) -> None:
            for name, group in groups.items():
                typed = {field: value for field in group if (value := values.pop(field)) is not None}
                values[name] = {field: tuple(each) if isinstance(each, list) else each for field, each in typed.items()}
            command(**values)

        parameters = []
        for name, own in inspect.signature(command).parameters.items():
            options = groups.get(name, {}).items()
            parameters += [own.replace(name=key, annotation=kind, default=None) for key, kind in options] or [own]
        gathering.__dict__["__signature__"] = inspect.Signature(parameters)
        gathering.__annotations__ = {each.name: each.annotation for each in parameters}
        return gathering

    return decorate


def _option(kind: Any, spelling: str, words: str, default: object = None) -> Any:
    """`spelling` is as in the help: `--flag` or `--flag VALUE`."""
    flag, _, value = spelling.partition(" ")
    words += f"  [default: {default}]" * (default is not None)
    return Annotated[kind | None, Option(flag, metavar=value or None, help=words, case_sensitive=False)]


def _use(flag: str, words: str) -> Any:
    return _option(Use, flag, words, Use.AUTO)


# fmt: off
CUTTING = {
    "change": _option(float, "--change SHARE",
        "Video: how far the view moves between picked frames. 0 keeps all.", CaptureOptions.change),
    "max_gap_s": _option(float, "--max-gap SECONDS", "Video: pick a frame this often even if the view stands still."),
    "start_s": _option(float, "--start SECONDS", "Video: use nothing before this time."),
    "end_s": _option(float, "--end SECONDS", "Video: use nothing after this time."),
    "keep_s": _option(list[float], "--keep SECONDS", "Video: keep the frame at this time, whatever it looks like."),
    "projection": _option(Projection, "--projection", "Whether input is 360.", CaptureOptions.projection),
    "faces": _option(int, "--faces N", "360: faces round the horizon.", CaptureOptions.faces),
    "fov_deg": _option(float, "--fov DEGREES", "360: the width of a face.", CaptureOptions.fov_deg),
    "above_deg": _option(float, "--above DEGREES", "360: reach above the horizon.", CaptureOptions.above_deg),
    "below_deg": _option(float, "--below DEGREES", "360: reach below it.", CaptureOptions.below_deg),
}

CALIBRATION = {
    "unordered": _option(bool, "--unordered/--ordered", "Names and times say nothing about order.", "ordered"),
    "lens": _option(Lens, "--lens", "COLMAP camera model.", CalibrationOptions.lens),
    "intrinsics": _option(Intrinsics, "--intrinsics", "Which photos share them.", CalibrationOptions.intrinsics),
    "mapper": _option(Mapper, "--mapper", "Which of COLMAP's mappers.", CalibrationOptions.mapper),
    "max_features": _option(int, "--max-features N", "Features per photo.", CalibrationOptions.max_features),
    "auto_reject": _option(bool, "--auto-reject/--no-auto-reject", "Leave out clear look-alike pairs.", "on"),
    "all_pairs": _option(bool, "--all-pairs/--no-all-pairs", "Match every photo with every other.", "off"),
    "hard_pair_matcher": _option(Matcher, "--matcher",
        "For pairs in which SIFT finds little.", CalibrationOptions.hard_pair_matcher),
    "lightglue_model": _option(str, "--lightglue-model NAME", "A hub name or a folder."),
    "loftr_model": _option(str, "--loftr-model NAME", "A hub name or a folder."),
}

TRAINING = {
    "seconds": _option(float, "--seconds N", "Time for optimisation.", "60, and more for many photos"),
    "steps": _option(int, "--steps N", "Train for this many steps instead: a repeatable run."),
    "holdout_every": _option(int, "--holdout-every N", "Hold out the 1st, N+1th, ... photo by name."),
    "holdout": _option(list[str], "--holdout GLOB", "Hold out these photos, and score on them."),
    "exclude": _option(list[str], "--exclude GLOB", "Leave these photos out of training."),
    "model": _option(int, "--model N", "Which sub-model; 0 is the largest.", TrainingOptions.model),
    "degree": _option(int, "--degree N", "Of the spherical harmonics, 0 to 3.", TrainingOptions.degree),
    "max_splats": _option(int, "--max-splats N", "Splats to grow to.", "to suit the time"),
    "memory_gb": _option(float, "--memory-gb N", "Memory to stay within.", "half the machine's"),
    "refine_poses": _option(bool, "--refine-poses", "Also optimise the training photos' poses."),
    "dynamic": _option(bool, "--dynamic", "The scene moves: the inputs are clips of one event."),
    "sky": _use("--sky", "Model the sky at infinity."),
    "ground": _use("--ground", "Keep the ground flat and solid."),
    "depth": _use("--depth", "Start from LiDAR or stereo depth, and hold the splats to it."),
    "refine_rig": _use("--refine-rig", "Optimise a rig's extrinsics and its path."),
    "traffic": _use("--traffic", "Show a drive's vehicles when they were there; off masks them."),
    "looks": _use("--looks", "Learn colours by capture time."),
    "exposure": _use("--exposure", "Allow for each photo's brightness and white balance."),
    "altitudes": _use("--altitudes", "Share the detail between ground and aerial photos."),
    "depth_model": _option(str, "--depth-model NAME", "For --dynamic: a hub name or a folder."),
    "tracker_model": _option(str, "--tracker-model NAME", "For --dynamic: a hub name or a folder."),
    "chunks": _option(int, "--chunks N", "Train in this many pieces.", "to suit the scene"),
    "gpus": _option(int, "--gpus N", "Shard the splats over this many GPUs.", TrainingOptions.gpus),
    "device": _option(Device, "--device", "gsplat on an NVIDIA GPU, or the CPU.", TrainingOptions.device),
}
# fmt: on
