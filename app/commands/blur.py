"""blur: hide faces and number plates, and review what is hidden."""

from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError

Globs = Annotated[list[str] | None, Argument(metavar="[GLOB]...", help="Which photos.  [default: all]")]


def blur(
    project: ProjectPath,
    photos: Globs = None,
    detector: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Hub name or folder; may be repeated.  [default: facebook/detr-resnet-50]"),
    ] = None,
    listing: Annotated[bool, Option("--list", help="List the regions, and change nothing.")] = False,
    draw: Annotated[
        tuple[float, float, float, float] | None,
        Option(metavar="LEFT TOP RIGHT BOTTOM", help="Blur this box, in pixels. Needs no detector."),
    ] = None,
    track: Annotated[bool, Option("--track", help="Follow the drawn box along its sequence.")] = False,
    toggle: Annotated[int | None, Option(metavar="N", help="Clear a photo's Nth region, or blur it again.")] = None,
    reviewed: Annotated[bool, Option("--reviewed", help="Record that these photos have been checked.")] = False,
    off: Annotated[bool, Option("--off", help="Stop blurring what detectors find.")] = False,
    as_json: AsJson = False,
) -> None:
    """Blur faces and number plates in all that is exported or trained on."""
    from scenewright.core.stages import privacy

    globs, for_some = photos or [], [listing, draw is not None, toggle is not None, reviewed]
    if sum([*for_some, off, bool(detector)]) > 1:
        raise InputError("choose one of --detector, --list, --draw, --toggle, --reviewed and --off")
    if globs and not any(for_some):
        raise InputError(f"{globs[0]}: blurring is on or off for the whole project, so name no photos")
    if track and not (draw and globs):
        raise InputError("--track needs --draw and the photo that the box is in")
    if listing:
        run(lambda _: privacy.blur_summary(project, globs), as_json)
    elif draw:
        run(lambda reporter: privacy.draw_region(project, globs, draw, track=track, reporter=reporter), as_json)
    elif toggle is not None:
        if len(globs) != 1:
            raise InputError("--toggle needs the name of one photo")
        run(lambda _: privacy.toggle_region(project, globs[0], toggle), as_json)
    elif reviewed:
        run(lambda _: privacy.mark_reviewed(project, globs), as_json)
    elif off:
        run(lambda _: privacy.stop_blurring(project), as_json)
    else:
        run(lambda reporter: privacy.blur(project, detector or (), reporter=reporter), as_json)
