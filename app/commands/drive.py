"""drive: check a drive's LiDAR against its photos, and list the corrections to its rig."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run
from scenewright.core.errors import InputError


def drive(
    project: ProjectPath,
    photos: Annotated[list[str] | None, Argument(metavar="[GLOB]...", help="With --overlay: which photos.")] = None,
    overlay: Annotated[Path | None, Option("--overlay", "-o", metavar="DIR", help="Draw LiDAR on the photos.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the corrections that training made to a drive's rig, or draw its LiDAR over its photos."""
    from scenewright.core.stages.lidar_overlay import overlay_lidar
    from scenewright.core.stages.rig_corrections import rig_corrections

    if overlay:
        run(lambda reporter: overlay_lidar(project, overlay, photos or (), reporter=reporter), as_json)
    elif photos:
        raise InputError("naming photos needs --overlay DIR")
    else:
        run(lambda _: rig_corrections(project), as_json)
