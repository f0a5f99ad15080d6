"""repair: mend what breaks away from the captured path, and take it back."""

from pathlib import Path
from typing import Annotated

from typer import Option

from scenewright.app.commands.reconstruct import OnDevice, ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.options import Device
from scenewright.core.repair.options import RepairOptions

_USUAL = RepairOptions()


def repair(
    project: ProjectPath,
    seconds: Annotated[float, Option(help="Time for all rounds, fitting the repairer included.")] = _USUAL.seconds,
    steps: Annotated[int | None, Option(help="Fit the work to training steps instead of to the clock.")] = None,
    rounds: Annotated[int, Option(help="Steps outward from the real cameras.")] = _USUAL.rounds,
    repairer: Annotated[
        str, Option(metavar="NAME", help="builtin, difix, none, or a diffusers image-to-image model's name or folder.")
    ] = _USUAL.repairer,
    review: Annotated[bool, Option("--review", help="Stop before training on new repairs.")] = False,
    keep_worse: Annotated[bool, Option("--keep-worse", help="Keep a round that hurts real photos.")] = False,
    time: Annotated[float | None, Option(metavar="S", help="When to repair a moving scene.")] = None,
    prompt: Annotated[str, Option(help="For an image-to-image model.")] = _USUAL.prompt,
    strength: Annotated[float, Option(help="For an image-to-image model.")] = _USUAL.strength,
    difix_python: Annotated[Path | None, Option(metavar="FILE", help="The Python of Difix's environment.")] = None,
    difix_source: Annotated[Path | None, Option(metavar="DIR", help="A clone of nv-tlabs/Difix3D.")] = None,
    difix_weights: Annotated[str, Option(metavar="NAME", help="Hub name or folder.")] = _USUAL.difix_weights,
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Let the code that comes with Difix's weights run.")
    ] = False,
    listing: Annotated[bool, Option("--list", help="List the rounds, and change nothing.")] = False,
    rollback: Annotated[int | None, Option(metavar="N", help="Use round N's scene; 0 is as trained.")] = None,
    device: OnDevice = Device.AUTO,
    as_json: AsJson = False,
) -> None:
    """Repair bookmarked views and paths, or suggested ones, and train on the repairs."""
    from scenewright.core.stages import repair as stage

    if listing:
        run(lambda _: stage.list_rounds(project), as_json)
    elif rollback is not None:
        run(lambda _: stage.use_round(project, rollback), as_json)
    else:
        difix = difix_python, difix_source, difix_weights, trust_remote_code
        options = RepairOptions(
            seconds, steps, rounds, repairer, review, keep_worse, time, prompt, strength, *difix, device
        )
        run(lambda reporter: stage.repair(project, options, reporter=reporter), as_json)
