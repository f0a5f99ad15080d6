"""evaluate, clean, path and serve."""

import re
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from scenewright.app.commands.reconstruct import OnDevice, ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.arrays import Array
from scenewright.core.cleanup.steps import (
    Delete,
    Level,
    Move,
    RemoveFloaters,
    Selection,
    Step,
    Strength,
    crop_to,
    matrix,
)
from scenewright.core.errors import InputError
from scenewright.core.evaluation.results import BUILT_IN_MEASURE, PRETRAINED_MEASURE
from scenewright.core.options import Device
from scenewright.core.progress import Reporter
from scenewright.core.serving.protocol import DEFAULT_HOST, DEFAULT_PORT, DEFAULT_QUEUE

Source = Annotated[Path, Argument(help="A project or a splat file.")]
_BOX, _XYZ = "X0,Y0,Z0,X1,Y1,Z1", "X,Y,Z"


def evaluate(
    project: ProjectPath,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE.html", help="A page with the worst views.")] = None,
    perceptual: Annotated[
        str,
        Option(metavar="NAME", help=f"{BUILT_IN_MEASURE}, or a DINOv2 model or folder such as {PRETRAINED_MEASURE}."),
    ] = BUILT_IN_MEASURE,
    masks: Annotated[Path | None, Option(metavar="DIR", help="Also score where these pictures are not black.")] = None,
    device: OnDevice = Device.AUTO,
    as_json: AsJson = False,
) -> None:
    """Score the held-out photos, by distance from the captured path."""
    from scenewright.core.stages.evaluate import evaluate

    run(
        lambda reporter: evaluate(project, out, perceptual=perceptual, masks=masks, device=device, reporter=reporter),
        as_json,
    )


def clean(
    source: Source,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="For a splat file: the new one.")] = None,
    floaters: Annotated[bool, Option("--floaters", help="Remove floaters.")] = False,
    strength: Annotated[Strength | None, Option(case_sensitive=False, help="Of that.  [default: normal]")] = None,
    crop: Annotated[str, Option(metavar=_BOX, help="Keep only what is in this box.")] = "",
    delete: Annotated[list[str] | None, Option(metavar=_BOX, help="Delete what is in this box.")] = None,
    select: Annotated[str, Option(metavar=_BOX, help="What to transform; else all of a splat file.")] = "",
    scale: Annotated[float, Option(help="Scale about the box's centre, or else the origin.")] = 1.0,
    rotate: Annotated[str, Option(metavar=_XYZ, help="Then turn by degrees about x, then y, then z.")] = "",
    translate: Annotated[str, Option(metavar=_XYZ, help="Then move.")] = "",
    level: Annotated[bool, Option("--level", help="Find the ground, and take up from it.")] = False,
    up: Annotated[str, Option(metavar=_XYZ, help="Take this direction as up.")] = "",
    undo: Annotated[bool, Option("--undo", help="First take back a project's last step.")] = False,
    reset: Annotated[bool, Option("--reset", help="First take back all of them.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would be left, and save nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove floaters, crop, delete, transform and level, in that order. With no option, list the steps."""
    from scenewright.core.cleanup.selecting import box_between
    from scenewright.core.cleanup.transforming import transform_about
    from scenewright.core.scene.camera_path import vector
    from scenewright.core.stages.clean import clean

    steps: list[Step] = [RemoveFloaters(strength or Strength.NORMAL)] if floaters or strength else []
    steps += [crop_to(box_between(*_triples("--crop", crop, 2)))] if crop else []
    steps += (Delete(Selection((box_between(*_triples("--delete", box, 2)),))) for box in delete or [])
    if scale != 1 or rotate or translate:
        corners = _triples("--select", select, 2)
        moved = transform_about(
            corners.mean(axis=0), scale, _triples("--rotate", rotate)[0], _triples("--translate", translate)[0]
        )
        steps.append(Move(Selection((box_between(*corners),)) if select else None, matrix(moved.matrix)))
    elif select:
        raise InputError("--select needs --scale, --rotate or --translate")
    steps += [Level(vector(_triples("--up", up)[0]))] if up else []
    take_back = sys.maxsize if reset else int(undo)
    run(
        lambda reporter: clean(
            source, steps, out, level=level, take_back=take_back, dry_run=dry_run, reporter=reporter
        ),
        as_json,
    )


def path(
    source: Source,
    name: Annotated[str, Argument(help="A path or a bookmark.")] = "",
    load: Annotated[Path | None, Option("--import", metavar="FILE.json", help="Store this path in a project.")] = None,
    save: Annotated[Path | None, Option("--export", metavar="FILE.json", help="Write the path.")] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the path or bookmark.")] = False,
    as_json: AsJson = False,
) -> None:
    """List, import, export or remove camera paths. `render --path` films them."""
    from scenewright.core.stages import film

    def job(reporter: Reporter) -> object:
        if bool(load) + bool(save) + remove > 1 or (not load and bool(name) != bool(save or remove)):
            raise InputError("give a name and one of --export and --remove, or --import, or nothing for the list")
        if save:
            return film.export_path(source, name, save)
        if load:
            film.import_path(source, load, name)
        if remove:
            film.open_studio(source).remove(name)
        return film.list_paths(source, reporter=reporter)

    run(job, as_json)


def serve(
    source: Source,
    host: Annotated[
        str, Option(help="The address to listen on. Others than loopback expose the scene.")
    ] = DEFAULT_HOST,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = DEFAULT_PORT,
    queue: Annotated[int, Option(help="How many requests may wait.")] = DEFAULT_QUEUE,
    device: OnDevice = Device.AUTO,
    as_json: AsJson = False,
) -> None:
    """Answer camera and rig poses with image and depth, over HTTP, until Ctrl-C."""
    from scenewright.core.stages.serve import serve

    run(lambda reporter: serve(source, host=host, port=port, queue=queue, device=device, reporter=reporter), as_json)


def _triples(option: str, text: str, count: int = 1) -> Array:
    """Zeros if there is no text."""
    try:
        values = np.array(re.split(r"[\s,;]+", text.strip(" ()[]")) if text else [0] * 3 * count, float)
        return np.asarray_chkfinite(values).reshape(count, 3)
    except ValueError:
        raise InputError(f"{option} {text}: give {3 * count} numbers with commas between them") from None
