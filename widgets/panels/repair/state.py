"""What the parts of the Repair panel share."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from scenewright.core.errors import InputError
from scenewright.core.project.project import Project
from scenewright.core.project.rounds import Round, Rounds
from scenewright.core.project.scene_files import read_splat_scene
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.cleaning import cleaned
from scenewright.widgets.state.session import Session


class RepairState(QObject):
    changed = Signal()
    """Once for any burst of changes to the document, and only while the panel shows."""

    def __init__(self, session: Session, panel: QWidget) -> None:
        super().__init__(panel)
        self.session, self.document, self._panel = session, session.document, panel
        self.rounds: Rounds | None = None
        """None unless there are splats that may be shown, in the frame that they were trained in."""
        self.problem = ""
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.refresh)
        for signal in self.document.project_changed, self.document.decisions_changed, session.jobs.started:
            signal.connect(lambda: self._soon.start())
        self.document.opened.connect(lambda: setattr(self, "rounds", None))  # they hold the project that has closed

    def refresh(self) -> None:
        if not self._panel.isVisible():
            return
        project, self.rounds = self.document.project, None
        if not project or not self.document.scene:
            self.problem = "There are no splats to repair yet. Train them in the Scene workspace."
        elif not project.splats_fit_calibration():
            self.problem = "The cameras have changed since the splats were trained. Train again in the Scene workspace."
        else:
            try:
                self.rounds, self.problem = Rounds(project), ""
            except InputError as error:
                self.problem = str(error)
        self.changed.emit()


def stored_scene(project: Path, folder: Path) -> SplatScene:
    """A round's scene, cleaned up like the one in use. Call it off the UI thread."""
    opened = Project.open(project)
    return cleaned(opened, replace(read_splat_scene(folder), model=opened.training_options().model))


def title_of(each: Round | None) -> str:
    return f"Round {each.number}" if each else "As trained"
