"""render and export."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.reconstruct import OnDevice, ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.suffixes import FORMAT_NAMES
from scenewright.core.options import Device

_BY_ENDING = f"The file's ending picks the format: {', '.join(FORMAT_NAMES)}. With %04d in it, each frame gets a file."
Moment = Annotated[float | None, Option("--time", help="The second to write, for a format without motion.")]
Look = Annotated[float | None, Option(help="The look to write: its number from 0; fractions blend.")]
Heard = Annotated[str | None, Option(metavar="CAMERA", help="Whose sound a moving scene gets, or none.")]


def render(
    source: Annotated[Path, Argument(help="A project or a splat file.")],
    out: Annotated[Path, Option("--out", "-o", help="A folder; with --path also FILE.mp4, or FILE.png for a still.")],
    holdout: Annotated[bool, Option("--holdout", help="Only the photos that training held out.")] = False,
    cameras: Annotated[Path | None, Option(metavar="COLMAP_MODEL", help="The views of this model.")] = None,
    path: Annotated[
        str, Option(metavar="NAME", help="A camera path or bookmark, orbit, captured, or a .json file.")
    ] = "",
    size: Annotated[str, Option(metavar="WxH", help="Of a path's pictures.")] = "1280x720",
    fps: Annotated[float, Option(help="Frames a second along a path.")] = 30.0,
    seconds: Annotated[float | None, Option(help="Fly the path in this time.")] = None,
    at: Annotated[float, Option(help="For a still, seconds along the path.")] = 0.0,
    sound: Heard = None,
    depth: Annotated[bool, Option("--depth", help="Also write depth, as .npy.")] = False,
    device: OnDevice = Device.AUTO,
    as_json: AsJson = False,
) -> None:
    """Render the splats, by default from every photo's viewpoint."""
    if path:
        from scenewright.core.presenting.options import FilmOptions, size_of
        from scenewright.core.stages.film import render_path

        if holdout or cameras or depth:
            raise InputError("--path goes with none of --holdout, --cameras and --depth")
        options = FilmOptions(*size_of(size), fps, seconds, at, sound)
        run(lambda reporter: render_path(source, out, path, options, device=device, reporter=reporter), as_json)
        return
    if out.suffix.lower() == ".mp4":
        raise InputError(f"{out}: a video needs a path, such as --path orbit")
    from scenewright.core.stages.render import render

    run(
        lambda reporter: render(
            source, out, holdout=holdout, cameras=cameras, depth=depth, device=device, reporter=reporter
        ),
        as_json,
    )


def export(
    project: ProjectPath,
    colmap: Annotated[Path | None, Option(metavar="DIR", help="Write a COLMAP model here.")] = None,
    dataset: Annotated[
        Path | None, Option(metavar="DIR", help="Write undistorted photos, masks and poses for gsplat or nerfstudio.")
    ] = None,
    splats: Annotated[Path | None, Option(metavar="FILE", help=f"Write the splats. {_BY_ENDING}")] = None,
    model: Annotated[int, Option(help="Which sub-model; 0 is the largest.")] = 0,
    text: Annotated[bool, Option("--text", help="COLMAP's text files in place of its binary ones.")] = False,
    upright: Annotated[
        bool | None,
        Option(
            "--upright/--keep-frame", help="Turn everything so that -y is up. On if the splats are not a plain PLY."
        ),
    ] = None,
    metadata: Annotated[bool, Option("--keep-metadata", help="Keep the photos' EXIF, with GPS and serials.")] = False,
    time_s: Moment = None,
    look: Look = None,
    sound: Heard = None,
    as_json: AsJson = False,
) -> None:
    """Write the cameras, a data set or the splats for other tools."""
    from scenewright.core.stages.export import export

    run(
        lambda reporter: export(
            project,
            colmap=colmap,
            dataset=dataset,
            splats=splats,
            model=model,
            text=text,
            upright=upright,
            metadata=metadata,
            time_s=time_s,
            look=look,
            sound=sound,
            reporter=reporter,
        ),
        as_json,
    )


def convert(
    source: Annotated[Path, Argument(metavar="IN", help="A splat file, or the folder of an unzipped SOG.")],
    out: Annotated[Path, Argument(metavar="OUT", help=_BY_ENDING)],
    upright: Annotated[bool, Option("--upright", help="First turn the up that the file records to -y.")] = False,
    scale: Annotated[float, Option(help="Scale about the origin.")] = 1.0,
    rotate: Annotated[str, Option(metavar="X,Y,Z", help="Then turn by degrees about x, then y, then z.")] = "0,0,0",
    translate: Annotated[str, Option(metavar="X,Y,Z", help="Then move.")] = "0,0,0",
    degree: Annotated[int, Option(min=0, max=3, help="Drop view-dependent colour above this degree.")] = 3,
    time_s: Moment = None,
    look: Look = None,
    edited: Annotated[bool, Option("--edited", help="Apply the clean-up done in the window.")] = False,
    as_json: AsJson = False,
) -> None:
    """Convert between splat formats."""
    from scenewright.core.stages.convert import convert

    turn, shift = _triple("--rotate", rotate), _triple("--translate", translate)
    run(
        lambda reporter: convert(
            source,
            out,
            upright=upright,
            scale=scale,
            rotate_deg=turn,
            translate=shift,
            degree=degree,
            time_s=time_s,
            look=look,
            edited=edited,
            reporter=reporter,
        ),
        as_json,
    )


def _triple(option: str, text: str) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, text.replace(",", " ").split())
    except ValueError:
        raise InputError(f"{option} {text}: give three numbers, such as 90,0,-1.5") from None
    return x, y, z
