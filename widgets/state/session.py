"""All that a panel is given."""

from PySide6.QtCore import QObject, Signal

from scenewright.core.progress import Event, Notice
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.worker import Failed
from scenewright.widgets.state.author import restore_author
from scenewright.widgets.state.document import Document
from scenewright.widgets.state.jobs import Jobs
from scenewright.widgets.state.overlays import Overlays
from scenewright.widgets.state.playback import Playback
from scenewright.widgets.state.selection import Selection
from scenewright.widgets.state.viewpoint import Viewpoint


class Session(QObject):
    noticed = Signal(str)
    failed = Signal(str)
    """Emit these to tell the user something, in the message bar."""
    workspace_wanted = Signal(str)
    """Emit a workspace's title to go to it."""
    scene_changed = Signal()
    """The `shown_scene`."""
    presenting_changed = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        restore_author()
        self.document, self.selection, self.jobs, self.overlays = Document(), Selection(), Jobs(), Overlays()
        self.playback, self.camera = Playback(), Viewpoint()
        self.presenting = False
        self.jobs.reported.connect(self.document.follow)
        self.jobs.reported.connect(self._tell)
        self.document.failed.connect(self.failed)
        self.document.opened.connect(self._deselect)
        self.document.splats_changed.connect(self._follow_scene)
        self.overlays.scene_changed.connect(self._follow_scene)

    @property
    def shown_scene(self) -> SplatScene | None:
        return self.overlays.scene or self.document.shown

    def present(self, presenting: bool) -> None:
        """Fill the screen with the picture alone, or come back."""
        if presenting != self.presenting:
            self.presenting = presenting
            self.presenting_changed.emit(presenting)

    def _follow_scene(self) -> None:
        self.scene_changed.emit()

    def _deselect(self) -> None:
        self.selection.select_photo(None)
        self.selection.select_pair(None)
        self.overlays.set_scene(None)

    def _tell(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.noticed.emit(event.text)
        elif isinstance(event, Failed):
            self.failed.emit(event.message)
