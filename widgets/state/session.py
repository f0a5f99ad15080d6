"""All that a panel is given."""

from PySide6.QtCore import QObject, Signal

from scenewright.core.progress import Event, Notice
from scenewright.core.stages.worker import Failed
from scenewright.widgets.state.author import restore_author
from scenewright.widgets.state.document import Document
from scenewright.widgets.state.jobs import Jobs
from scenewright.widgets.state.overlays import Overlays
from scenewright.widgets.state.selection import Selection


class Session(QObject):
    noticed = Signal(str)
    failed = Signal(str)
    """Emit these to tell the user something, in the message bar."""
    workspace_wanted = Signal(str)
    """Emit a workspace's title to go to it."""

    def __init__(self) -> None:
        super().__init__()
        restore_author()
        self.document, self.selection, self.jobs, self.overlays = Document(), Selection(), Jobs(), Overlays()
        self.jobs.reported.connect(self.document.follow)
        self.jobs.reported.connect(self._tell)
        self.document.failed.connect(self.failed)
        self.document.opened.connect(self._deselect)

    def _deselect(self) -> None:
        self.selection.select_photo(None)
        self.selection.select_pair(None)

    def _tell(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.noticed.emit(event.text)
        elif isinstance(event, Failed):
            self.failed.emit(event.message)
