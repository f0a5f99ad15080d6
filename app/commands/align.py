"""align: make blocks, tie them together, georeference, and accept the result."""

from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from scenewright.app.commands.help import misused
from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, Cluster, run
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.project.alignment_topics import Evidence, Method, Surveyed

if TYPE_CHECKING:
    from scenewright.core.stages.alignment import Alignment

_WORDS = {
    "accept": (0, 0),
    "show": (0, 0),
    "block": (2, inf),
    "import": (2, 2),
    "match": (0, 0),
    "reject": (1, 1),
    "restore": (1, 1),
    "remove": (1, 1),
    "off": (1, inf),
    "on": (1, inf),
    "auto": (1, inf),
    "nudge": (4, 6),
    "points": (1, 1),
    "point": (4, 4),
    "mark": (4, 4),
    "check": (1, inf),
    "control": (1, inf),
    "delete": (1, inf),
    "bar": (3, 3),
    "withdraw": (0, 0),
    "undo": (0, 0),
    "redo": (0, 0),
}


def align(
    project: ProjectPath,
    words: Annotated[list[str] | None, Argument(metavar="[ACTION]...", help="One of the actions above.")] = None,
    gcp: Annotated[Path | None, Option(metavar="FILE", help="Import control points first.")] = None,
    crs: Annotated[
        str | None, Option(metavar="CODE", help="Of the result, and of points that name none, as in EPSG:32615.")
    ] = None,
    height_datum: Annotated[str | None, Option(help="What the heights are measured from, in words.")] = None,
    gps: Annotated[bool | None, Option("--gps/--no-gps", help="Use the photos' GPS.  [default: gps]")] = None,
    method: Annotated[Method | None, Option(help="How shared cameras are fitted.  [default: rotation-points]")] = None,
    by: Annotated[str | None, Option(metavar="auto|images|points|matches", help="What ties the blocks.")] = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="Where an imported block's photos are.")] = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Merge blocks and georeference. Options are remembered.

    \b
    accept                      merge, georeference and use the result (the default)
    show                        blocks, links and residuals; nothing is merged
    block NAME GLOB...          calibrate these photos as a block
    import NAME COLMAP_MODEL    add a model as a block
    match                       tie blocks by matches between their photos
    reject|restore|remove BLOCK leave it out, take it back, or delete it
    off|on|auto PHOTO...        leave cameras out of the fit, force them in, or let it choose
    nudge BLOCK X Y Z [DEGREES [SCALE]]     move it, turn it about up, scale it
    points FILE                 import gcp_list.txt or a table of points
    point NAME X Y Z            one point's coordinates, in --crs
    mark POINT PHOTO X Y        where a photo shows a point, in pixels
    check|control|delete POINT...           test with it, fit to it, or forget it
    bar POINT POINT METRES      a scale bar; 0 removes it
    withdraw                    go back to the unaligned calibration
    undo|redo                   the project's last decision, of any kind
    """
    action, *arguments = words or ["accept"]
    action = action.lower()
    if action not in _WORDS or not _WORDS[action][0] <= len(arguments) <= _WORDS[action][1]:
        raise misused(align, action)
    if by not in (None, "auto", *Evidence):
        raise InputError(f"--by {by}: choose auto, images, points or matches")
    given = {"crs": crs, "height_datum": height_datum, "gps": gps, "method": method}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    settings |= {"by": None if by == "auto" else Evidence(by)} if by else {}

    def job(reporter: Reporter) -> object:
        from scenewright.core.stages import align as stages
        from scenewright.core.stages.alignment import Alignment

        if action == "import":
            stages.import_block(project, arguments[0], arguments[1], images, reporter)
        alignment = Alignment.open(project)
        alignment.change_settings(**settings)
        for table in filter(None, [gcp, arguments[0] if action == "points" else None]):
            if missing := alignment.import_control(table):
                reporter.notice(f"{table}: {len(missing):,} of its photos are not in the project, such as {missing[0]}")
        if action == "accept":
            return stages.align(project, reporter)
        if action == "block":
            return stages.calibrate_block(project, arguments[0], arguments[1:], reporter)
        if action == "match":
            return stages.link_by_matches(project, reporter)
        known = len(alignment.decisions.history)
        _edit(alignment, action, arguments)
        for edit in alignment.decisions.history[known:]:
            reporter.notice(edit.label)
        alignment = Alignment.open(project) if action in ("remove", "undo", "redo") else alignment
        if not alignment.blocks:
            reporter.notice("There are no blocks yet. `scenewright calibrate` makes one, as do `block` and `import`.")
        return stages.describe_site(alignment, alignment.site())

    run(job, as_json, cluster)


def _edit(alignment: "Alignment", action: str, words: list[str]) -> None:
    match action:
        case "reject" | "restore":
            alignment.reject(alignment.block_named(words[0]), action == "reject")
        case "remove":
            alignment.remove(alignment.block_named(words[0]))
        case "off" | "on" | "auto":
            alignment.use_cameras(list(map(alignment.photo_named, words)), {"on": True, "off": False}.get(action))
        case "nudge":
            block, (x, y, z, *rest) = alignment.block_named(words[0]), map(_number, words[1:])
            alignment.nudge(block, alignment.move_of(block, (x, y, z), *rest))
        case "point":
            x, y, z = map(_number, words[1:])
            alignment.set_point(words[0], Surveyed((x, y, z), alignment.settings.crs))
        case "mark":
            alignment.mark(words[0], alignment.photo_named(words[1]), (_number(words[2]), _number(words[3])))
        case "check" | "control":
            for name in words:
                alignment.set_check(name, action == "check")
        case "delete":
            for name in words:
                alignment.delete_point(name)
        case "bar":
            alignment.set_scale_bar(words[0], words[1], _number(words[2]))
        case "withdraw":
            alignment.withdraw()
        case "undo" | "redo":
            getattr(alignment.decisions, action)()


def _number(word: str) -> float:
    try:
        if abs(value := float(word)) < 1e9:
            return value
    except ValueError:
        pass
    raise InputError(f"{word}: is not a number such as 12.5")
