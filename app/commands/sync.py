"""sync: the offsets that put an event's clips on one clock."""

from typing import Annotated

from typer import Option

from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter


def sync(
    project: ProjectPath,
    nudge: Annotated[
        list[str] | None, Option(metavar="CLIP=FRAMES", help="Move a clip later, or earlier if negative.")
    ] = None,
    offset: Annotated[list[str] | None, Option(metavar="CLIP=SECONDS", help="Set when a clip starts.")] = None,
    reset: Annotated[list[str] | None, Option(metavar="CLIP", help="Go back to the offset that was found.")] = None,
    rate: Annotated[list[str] | None, Option(metavar="CLIP=FPS", help="Of a folder of frames.  [default: 30]")] = None,
    trust_numbers: Annotated[
        bool | None,
        Option("--trust-numbers/--find", help="Posed frames with equal numbers are simultaneous.  [default: trust]"),
    ] = None,
    redo: Annotated[bool, Option("--redo", help="Measure again, even if the offsets are up to date.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find, show and correct the time offsets of the clips of one event."""
    from scenewright.core.stages.sync import sync

    offsets_s = {**dict.fromkeys(reset or ()), **_by_clip(offset)}
    nudges, rates_hz = _by_clip(nudge), _by_clip(rate)

    def job(reporter: Reporter) -> object:
        return sync(
            project,
            offsets_s=offsets_s,
            nudges=nudges,
            rates_hz=rates_hz,
            trust_numbers=trust_numbers,
            redo=redo,
            reporter=reporter,
        )

    run(job, as_json)


def _by_clip(settings: list[str] | None) -> dict[str, float]:
    numbers = {}
    for setting in settings or ():
        name, _, number = setting.rpartition("=")
        try:
            numbers[name.strip()] = float(number if name else "")
        except ValueError:
            raise InputError(f"{setting}: write a clip's name, = and a number, as in cam2=-1.5") from None
    return numbers
