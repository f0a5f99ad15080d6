"""capture: what was imported, and the decisions about it."""

from scenewright.app.commands.reconstruct import ProjectPath
from scenewright.app.terminal import AsJson, run


def capture(project: ProjectPath, as_json: AsJson = False) -> None:
    """List a project's sequences."""
    from scenewright.core.project.project import Project
    from scenewright.core.stages.sequences import Labels
    from scenewright.core.stages.summaries import Written

    run(lambda _: Written([each.name for each in Labels(Project.open(project)).sequences]), as_json)
