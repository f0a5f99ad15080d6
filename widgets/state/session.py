"""All that a panel is given."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from scenewright.core.formats.splats.suffixes import is_splat_source
from scenewright.core.progress import Event, Notice
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.stages.worker import Failed
from scenewright.widgets.state.author import restore_author
from scenewright.widgets.state.document import Document
from scenewright.widgets.state.filming import Filming
from scenewright.widgets.state.jobs import Jobs
from scenewright.widgets.state.overlays import Overlays
from scenewright.widgets.state.playback import Playback
from scenewright.widgets.state.selection import Selection
from scenewright.widgets.state.speaker import Speaker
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
        self.filming = Filming(self.document)
        self.speaker = Speaker(self.document, self.filming, self.playback)
        self.presenting = False
        self.speaker.noticed.connect(self.noticed)
        self.playback.changed.connect(lambda: self.document.show_frame(self.playback.frame))
        self.filming.changed.connect(self._skip_to_filming)
        self.jobs.reported.connect(self.document.follow)
        self.jobs.reported.connect(self._tell)
        self.document.failed.connect(self.failed)
        self.document.opened.connect(self._start_afresh)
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
        scene, document = self.shown_scene, self.document
        timed = document.sequence or (scene and scene.motion)
        self.playback.offer(timed.times_s if timed else np.zeros(0), scene.looks.names if scene and scene.looks else ())
        self.scene_changed.emit()

    def _skip_to_filming(self) -> None:
        """Before every camera films, depth is partly a guess, which makes a poor first sight."""
        from scenewright.core.stages.clips import is_event

        takes, playback = self.filming.footage.takes.values(), self.playback
        if (
            takes
            and playback.time_s == playback.span_s[0]
            and self.document.project
            and is_event(self.document.project)
        ):
            start_s = max(take.times_s[0] for take in takes)
            if start_s < min(take.times_s[-1] for take in takes):
                playback.seek(start_s)

    def _start_afresh(self) -> None:
        self.jobs.expect_nothing()
        self.selection.select_photo(None)
        self.selection.select_pair(None)
        self.overlays.set_scene(None)
        self.playback.plays_when_ready = bool(self.document.path and is_splat_source(self.document.path))

    def _tell(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.noticed.emit(event.text)
        elif isinstance(event, Failed):
            self.failed.emit(event.message)
