"""The cameras that filmed a moving scene, and the tracks found in their pictures."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from scenewright.core.arrays import Array
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import Model
from scenewright.core.scene.tracks import Tracks
from scenewright.widgets.common.background import Background
from scenewright.widgets.state.document import Document

if TYPE_CHECKING:
    from scenewright.core.project.project import Project


@dataclass(frozen=True, eq=False)
class Take:
    """One camera's posed frames, in order of time."""

    views: list[View]
    times_s: Array
    slack_s: float

    @classmethod
    def of(cls, views: list[View]) -> "Take":
        views = sorted(views, key=lambda view: view.time_s or 0.0)
        times_s = np.array([view.time_s for view in views])
        return cls(views, times_s, float(np.median(np.diff(times_s))) if len(views) > 1 else 0.0)

    def at(self, time_s: float) -> View | None:
        """The nearest frame, unless the camera was not filming."""
        filming = self.times_s[0] - self.slack_s <= time_s <= self.times_s[-1] + self.slack_s
        return self.views[int(np.abs(self.times_s - time_s).argmin())] if filming else None


@dataclass(frozen=True, eq=False)
class Footage:
    takes: dict[str, Take] = field(default_factory=dict)
    videos: list[str] = field(default_factory=list)
    """The cameras that may have sound."""
    tracks: Tracks | None = None

    def at(self, time_s: float) -> dict[str, View | None]:
        return {name: take.at(time_s) for name, take in self.takes.items()}


class Filming(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._loader = document, Background(self)
        self._loader.failed.connect(document.failed)
        self.footage = Footage()
        self._model: Model | None = None
        document.model_changed.connect(self._follow)
        document.splats_changed.connect(self._follow)

    def _follow(self) -> None:
        document = self._document
        model = document.model if document.shown and document.shown.motion else None
        if model is self._model:
            return
        self._model = model
        if model:
            self._loader.request(partial(_footage, document.project, model), self._take)
        else:
            self._loader.cancel()
            self._take(Footage())

    def _take(self, footage: Footage) -> None:
        self.footage = footage
        self.changed.emit()


def _footage(project: "Project | None", model: Model) -> Footage:
    if not project:
        return Footage(_takes(model.views, {}))
    from scenewright.core.stages.clips import clips_of, timed
    from scenewright.core.stages.tracks import load_tracks

    clips = clips_of(project)
    views = model.views if any(view.time_s is not None for view in model.views) else timed(project, model.views)
    in_this_frame = not project.trained.receipt() or project.splats_fit_calibration()
    return Footage(
        _takes(views, {photo.name: clip.name for clip in clips for photo in clip.frames}),
        [clip.name for clip in clips if clip.is_video],
        load_tracks(project) if in_this_frame else None,
    )


def _takes(views: list[View], camera_of: dict[str, str]) -> dict[str, Take]:
    grouped = defaultdict(list)
    for view in views:
        if view.time_s is not None:
            grouped[camera_of.get(view.name) or view.name.rpartition("/")[0]].append(view)
    return {name: Take.of(own) for name, own in grouped.items()}
