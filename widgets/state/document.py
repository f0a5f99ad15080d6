"""The open project or splat file, loaded in the background and kept up with running jobs."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from scenewright.core.errors import InputError, describe
from scenewright.core.formats.splats.packing import colours_of, to_bytes
from scenewright.core.progress import Event, hearing_warnings
from scenewright.core.scene.model import Calibration, Model, ModelPreview
from scenewright.core.scene.splat_scene import LossSample, SplatPreview, SplatScene
from scenewright.core.scene.splats import Splats
from scenewright.core.stages.summaries import StageFinished
from scenewright.core.stages.worker import Outcome
from scenewright.widgets.common.background import IMPORTING, Background
from scenewright.widgets.state.detail import DetailState

if TYPE_CHECKING:  # the window is up before these load
    from scenewright.core.cleanup.cleaner import Cleaner
    from scenewright.core.formats.splats.sequences import SplatSequence
    from scenewright.core.project.decisions import Changes, Decisions
    from scenewright.core.project.project import Project
    from scenewright.widgets.state.loading import Loaded


_CHANGING_SPLATS = ("training/blur", "cleanup/", "repair/round")  # splats from before a blur are not shown
_POINTS_OF_A_FILE = 20_000


class Document(QObject):
    opened = Signal()
    """Another project or file, or none. The signals below follow as its parts load."""
    project_changed = Signal()
    """Its photos, or the state of its results."""
    model_changed = Signal()
    splats_changed = Signal()
    losses_changed = Signal()
    decisions_changed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._loader, self._frame_reader = Background(self), Background(self, every_result=True)
        self.levels = DetailState()
        """Of `shown`, if it is too large to draw whole. A file's `scene` may then be only its outline."""
        for part in self._loader, self._frame_reader, self.levels:
            part.failed.connect(self.failed)
        self.path: Path | None = None
        self.next_note = ""
        self._clear()

    def _clear(self) -> None:
        self._loaded: Loaded | None = None
        self.project: Project | None = None
        self.calibration: Calibration | None = None
        self.decisions: Decisions | None = None
        """The project's, or those about a splat file."""
        self.cleaner: Cleaner | None = None
        self.scene: SplatScene | None = None
        self.sequence: SplatSequence | None = None
        """Of an open folder of frames, whose first is `scene`."""
        self._frame = self.model_number = 0
        self.model: Model | None = None
        """The sub-model on show, or the preview of one that is being solved."""
        self.shown: SplatScene | None = None
        """The scene of that model, or the preview of one in training."""
        self.losses: list[tuple[float, float]] = []
        self._previewing = False

    @property
    def splats(self) -> Splats | None:
        return self.shown.splats if self.shown else None

    @property
    def loading(self) -> bool:
        return self._loader.busy

    def open(self, path: Path | None) -> None:
        """`path` may be a project that a job is about to make."""
        self.path = path
        self._loader.cancel()
        self._frame_reader.cancel()
        self._clear()
        self.levels.follow(None)
        for signal in self.opened, self.project_changed, self.model_changed, self.splats_changed, self.losses_changed:
            signal.emit()
        self.reload()

    def reload(self) -> None:
        """Read again whatever has changed on disk."""
        path, before = self.path, self._loaded

        def load() -> "Loaded":
            with IMPORTING:
                from scenewright.widgets.state.loading import load

            assert path
            return load(path, before)

        if path:
            self._loader.request(load, self._take)

    def catch_up(self) -> None:
        """With what another window or a command has done to the project."""
        if not (self._loaded and self.project) or self.loading:
            return
        from scenewright.widgets.state.loading import stamp_of

        try:
            with self._showing_warnings():
                if stamp_of(self.project.path) != self._loaded.stamp or self.project.decisions.refresh():
                    self.reload()
        except (InputError, OSError) as error:
            self.failed.emit(describe(error))

    def show_model(self, number: int) -> None:
        self.model_number = number
        self._show_stored()

    def show_frame(self, number: int) -> None:
        """Of a sequence, as soon as it has been read."""

        def show(frame: SplatScene) -> None:
            assert self.scene
            self._show(None, replace(frame, up=self.scene.up))

        if self.sequence and number != self._frame:
            self._frame = number
            self._frame_reader.request(partial(self.sequence.frame, number), show)

    def flip_up(self) -> None:
        """For a splat file whose writer had other axes. The file itself stays as it is."""
        from scenewright.core.cleanup.steps import Level
        from scenewright.core.scene.camera_path import vector
        from scenewright.core.stages.studio import Studio

        if (scene := self.scene) and self.cleaner:
            self.decide(lambda decisions: Studio(scene, decisions, self.project).add_step(Level(vector(-scene.up))))
        elif scene and self._loaded:
            self._take(replace(self._loaded, scene=replace(scene, up=-scene.up)))

    def edit(self, label: str, changes: "Changes", note: str = "") -> bool:
        """Record a decision. It is on disk before anything shows it, and False is returned if it could not be."""
        return self.decide(lambda decisions: decisions.record(label, changes, note))

    def undo(self) -> None:
        self.decide(lambda decisions: decisions.undo())

    def redo(self) -> None:
        self.decide(lambda decisions: decisions.redo())

    def follow(self, event: Event) -> None:
        """Keep up with a job."""
        match event:
            case ModelPreview(model):
                self._show(model, None)
                self._previewing = True
            case SplatPreview(scene):
                self._show(self.model, replace(scene, up=self.model.up) if self.model else scene)
                self._previewing = True
            case LossSample(seconds, loss):
                later_run = self.losses and seconds <= self.losses[-1][0]
                self.losses = [*([] if later_run else self.losses), (seconds, loss)]
                self.losses_changed.emit()
            case _ if isinstance(event, StageFinished | Outcome):
                self._previewing = False
                self.reload()

    def decide(self, action: "Callable[[Decisions], object]") -> bool:
        """`edit`, for any action on the log."""
        if not (decisions := self.decisions):
            return False
        history, edits = decisions.history, len(decisions.history)
        try:
            decisions.next_note = self.next_note
            with self._showing_warnings():
                action(decisions)
            self.next_note = decisions.next_note
        except (InputError, OSError) as error:
            self.failed.emit(f"Not saved. {describe(error)}")
            return False
        self.decisions_changed.emit()
        has_splats = self.project.trained.receipt() if self.project else self.scene
        changes_splats = has_splats and any(
            each.startswith(_CHANGING_SPLATS) for each in decisions.touched_since(edits)
        )
        if changes_splats or decisions.history is not history:  # or the log was replaced on disk
            self.reload()
        return True

    def _showing_warnings(self) -> AbstractContextManager[None]:
        """A log that is mended says so only to whoever reads it first."""
        return hearing_warnings(lambda notice: self.failed.emit(notice.text))

    def _take(self, loaded: "Loaded") -> None:
        if loaded.calibration is not self.calibration or loaded.scene is not self.scene:
            self.model_number = (loaded.scene.model or 0) if loaded.scene else 0
        self.sequence, self.decisions, self.cleaner = loaded.sequence, loaded.decisions, loaded.cleaner
        self._loaded, self.project, self.calibration, self.scene = (
            loaded,
            loaded.project,
            loaded.calibration,
            loaded.scene,
        )
        if self.decisions:
            self.decisions.refresh()  # edits made while it loaded
        self.project_changed.emit()
        self.decisions_changed.emit()
        if not self._previewing:
            self._show_stored()
        for problem in loaded.problems:
            self.failed.emit(problem)

    def _show_stored(self) -> None:
        model = self.calibration.models[self.model_number] if self.calibration else None
        scene = self.scene if self.scene and self.scene.model == self.model_number else None
        if model and scene and self.project and self.project.splats_fit_calibration():
            model = replace(model, views=scene.views)
        elif scene and scene.views and not self.project:
            model = _model_of(scene)
        self._show(model, scene)
        number, self._frame = self._frame, 0
        self.show_frame(number)
        self.losses = scene.losses if scene else []
        self.losses_changed.emit()

    def _show(self, model: Model | None, scene: SplatScene | None) -> None:
        new_model, new_splats = model is not self.model, scene is not self.shown
        self.model, self.shown = model, scene
        if new_splats:
            self.levels.follow(self._loaded.detail if self._loaded and scene is self.scene else None)
        if new_model:
            self.model_changed.emit()
        if new_splats:
            self.splats_changed.emit()


def _model_of(scene: SplatScene) -> Model:
    """The cameras that a file records, with some of its splats for points."""
    sample = Splats(scene.splats.table[:: 1 + len(scene.splats) // _POINTS_OF_A_FILE])
    return Model(
        scene.views, sample.positions.astype(float), to_bytes(255 * colours_of(sample.harmonics[:, 0])), scene.up
    )
