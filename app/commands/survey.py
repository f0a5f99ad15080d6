"""survey."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scenewright.app.commands.reconstruct import ProjectPath, Redo
from scenewright.app.terminal import AsJson, run
from scenewright.core.survey.options import IDLE_S, SurveyOptions


def survey(
    project: ProjectPath,
    output: Annotated[
        Path, Option("--out", "--output", "-o", metavar="DIR", help="For cloud.laz, dsm.tif and ortho.tif.")
    ],
    inputs: Annotated[
        list[Path] | None, Argument(metavar="[INPUT]...", help="Folders or videos to import first.")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Map the folders while they fill.")] = False,
    idle: Annotated[
        float, Option(metavar="SECONDS", help="The flight is over after this long with no photo.")
    ] = IDLE_S,
    model: Annotated[str | None, Option(metavar="NAME", help="A pretrained depth model, or '' for none.")] = None,
    stereo: Annotated[bool | None, Option(help="Measure depth by multi-view stereo.  [default: on]")] = None,
    cluster: Annotated[int | None, Option(help="Frames in a cluster.  [default: 40]")] = None,
    depth_px: Annotated[int | None, Option(help="The most pixels along a depth map.  [default: 1400]")] = None,
    redo: Redo = False,
    as_json: AsJson = False,
) -> None:
    """Map a flight: a point cloud, a surface model and an orthophoto. Options not given stay as they were."""
    from scenewright.core.project.layout import is_project
    from scenewright.core.project.project import Project
    from scenewright.core.stages.survey import survey
    from scenewright.core.survey.store import SurveyStore

    given: dict[str, Any] = {"model": model, "stereo": stereo, "cluster": cluster, "depth_px": depth_px}
    last = SurveyStore(Project.open(project)).options() if is_project(project) else SurveyOptions()
    options = replace(last, **{name: value for name, value in given.items() if value is not None})
    how: dict[str, Any] = {"watch": watch, "idle_s": idle, "redo": redo}
    run(lambda reporter: survey(project, output, inputs or (), options, reporter=reporter, **how), as_json)
