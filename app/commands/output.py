"""render and export."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.reconstruct import OnDevice, ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.options import Device


def render(
    source: Annotated[Path, Argument(help="A project or a splat file.")],
    out: Annotated[Path, Option("--out", "-o", help="The folder for the pictures.")],
    holdout: Annotated[bool, Option("--holdout", help="Only the photos that training held out.")] = False,
    cameras: Annotated[Path | None, Option(metavar="COLMAP_MODEL", help="The views of this model.")] = None,
    depth: Annotated[bool, Option("--depth", help="Also write depth, as .npy.")] = False,
    device: OnDevice = Device.AUTO,
    as_json: AsJson = False,
) -> None:
    """Render the splats, by default from every photo's viewpoint."""
    from scenewright.core.stages.render import render

    run(
        lambda reporter: render(
            source, out, holdout=holdout, cameras=cameras, depth=depth, device=device, reporter=reporter
        ),
        as_json,
    )


def export(
    project: ProjectPath,
    colmap: Annotated[Path | None, Option(metavar="DIR", help="Write a binary COLMAP model here.")] = None,
    splats: Annotated[Path | None, Option(metavar="FILE", help="Write the splats as a 3DGS PLY.")] = None,
    model: Annotated[int, Option(help="Which sub-model; 0 is the largest.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Write the cameras or the splats for other tools."""
    from scenewright.core.stages.export import export

    run(lambda reporter: export(project, colmap=colmap, splats=splats, model=model, reporter=reporter), as_json)
