"""A scene's clean-up steps, camera paths and bookmarks: decisions that make nothing stale, and follow its frame."""

import hashlib
import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from platformdirs import user_data_path

from scenewright.core.arrays import Array
from scenewright.core.cleanup.steps import Level, Move, Step, step_in, title_of
from scenewright.core.errors import InputError
from scenewright.core.formats.splats.suffixes import SOG_INDEX, frame_files
from scenewright.core.geometry.poses import unit
from scenewright.core.geometry.similarity import Similarity
from scenewright.core.presenting.flight import Flight
from scenewright.core.presenting.ready_made import CAPTURED, ORBIT, path_named
from scenewright.core.project.anchors import Anchor, anchor_of, present_from_stored
from scenewright.core.project.decisions import Changes, Decisions, Topic
from scenewright.core.project.project import Project
from scenewright.core.project.slots import key_of
from scenewright.core.scene.camera import View
from scenewright.core.scene.camera_path import CameraPath, Key
from scenewright.core.scene.model import Model
from scenewright.core.scene.splat_scene import SplatScene
from scenewright.core.scene.splats import Splats, column_count

Value = TypeVar("Value")

ADRIFT = "Clean-up steps, paths or bookmarks set aside, since the cameras have moved among themselves: {}."
_MAX_FACTOR = 1e6


@dataclass(frozen=True)
class Anchored(Generic[Value]):
    value: Value
    anchor: Anchor


STEPS = Topic("cleanup/step", Anchored[Step])
"""They apply in order of key."""
PATHS = Topic("presenting/path", Anchored[CameraPath])
BOOKMARKS = Topic("presenting/bookmark", Anchored[Key])
"""Both by name."""


def file_decisions(source: Path) -> Decisions:
    """The log for a splat file that is edited in the window. It is kept with the user's data, not beside the file."""
    file = ((frame_files(source) or [source / SOG_INDEX])[0] if source.is_dir() else source).resolve()
    with file.open("rb") as stream:
        key = key_of(str(file), file.stat().st_size, hashlib.sha256(stream.read(1 << 20)).hexdigest())
    return Decisions(user_data_path("scenewright") / "edits" / f"{key}.jsonl")


class Studio:
    """All that it takes and gives is in the present frame of `scene`. Each change is one edit in the log."""

    def __init__(self, scene: SplatScene, decisions: Decisions, project: Project | None = None) -> None:
        self.scene, self.decisions, self._project = scene, decisions, project
        self._frames: dict[str, Similarity | None] = {}

    @classmethod
    def of(cls, project: Project, scene: SplatScene) -> "Studio":
        return cls(scene, project.decisions, project)

    def steps(self) -> dict[str, Step]:
        """By key, in order."""
        return {key: step_in(frame, step) for key, step, frame in self._placed(STEPS)}

    def paths(self) -> dict[str, CameraPath]:
        return {name: path.moved(frame) for name, path, frame in self._placed(PATHS)}

    def bookmarks(self) -> dict[str, Key]:
        return {name: key.moved(frame) for name, key, frame in self._placed(BOOKMARKS)}

    def adrift(self) -> int:
        """How many decisions are set aside, because the cameras have moved among themselves since they were made."""
        topics: list[Topic[Any]] = [STEPS, PATHS, BOOKMARKS]
        return sum(not self._frame(each.anchor) for topic in topics for each in self.decisions.of(topic).values())

    def path_named(self, name: str) -> CameraPath:
        return path_named(name, self.scene, self.paths(), self.bookmarks())

    def marked_views(self, width: int, height: int, per_path: int = 8) -> list[View]:
        """Every bookmark, and views spread along every path of the user's."""
        views = [key.view(width, height) for key in self.bookmarks().values()]
        for flight in (Flight(path, self.scene) for path in self.paths().values()):
            moments = np.linspace(0, flight.seconds, per_path if flight.seconds else 1, endpoint=not flight.closed)
            views += (flight.view(at_s, width, height) for at_s in moments)
        return views

    def add_step(self, step: Step) -> None:
        check_step(step, self._project is not None)
        number = 1 + max((int(key.partition("-")[0]) for key in self.decisions.of(STEPS)), default=0)
        changes = self._changes(STEPS, {f"{number:06}-{uuid.uuid4().hex[:6]}": step})
        if isinstance(step, Move) and not step.selection:
            changes |= self._changes(PATHS, {name: each.moved(step.similarity) for name, each in self.paths().items()})
            marks = {name: each.moved(step.similarity) for name, each in self.bookmarks().items()}
            changes |= self._changes(BOOKMARKS, marks)
        self.decisions.record(title_of(step), changes)

    def remove_steps(self, keys: list[str]) -> None:
        if keys:
            self.decisions.record("Take back clean-up", STEPS.changes(dict.fromkeys(keys)))

    def set_path(self, name: str, path: CameraPath) -> None:
        self._set(PATHS, name, path)

    def set_bookmark(self, name: str, key: Key) -> None:
        self._set(BOOKMARKS, name, key)

    def rename(self, old: str, new: str) -> None:
        """A path or a bookmark. The two kinds share their names, as `render --path` takes either."""
        topic = self._topic_with(old)
        self._check_name(new, self.names())
        self.decisions.record(f"Rename {old}", topic.changes({old: None, new: self.decisions.of(topic)[old]}))

    def remove(self, name: str) -> None:
        self.decisions.record(f"Remove {name}", self._topic_with(name).changes({name: None}))

    def names(self) -> set[str]:
        return {*self.decisions.of(PATHS), *self.decisions.of(BOOKMARKS)}

    def _set(self, topic: Topic[Anchored[Value]], name: str, value: Value) -> None:
        self._check_name(name, self.names().difference(self.decisions.of(topic)))
        self.decisions.record(f"Set the {topic.name.partition('/')[2]} {name}", self._changes(topic, {name: value}))

    def _check_name(self, name: str, taken: set[str]) -> None:
        if not name.strip():
            raise InputError("a path or bookmark needs a name")
        if name in taken or name.lower() in (ORBIT, CAPTURED):
            raise InputError(f"a path or bookmark is already called {name}")

    def _topic_with(self, name: str) -> Topic[Any]:
        if name not in self.names():
            raise InputError(f"none of your paths or bookmarks is called {name}")
        return PATHS if name in self.decisions.of(PATHS) else BOOKMARKS

    def _changes(self, topic: Topic[Anchored[Value]], values: Mapping[str, Value]) -> Changes:
        anchor = anchor_of(self._project, self.scene)
        return topic.changes({key: Anchored(value, anchor) for key, value in values.items()})

    def _placed(self, topic: Topic[Anchored[Value]]) -> Iterator[tuple[str, Value, Similarity]]:
        for key, stored in sorted(self.decisions.of(topic).items(), key=lambda item: _padded(item[0])):
            if frame := self._frame(stored.anchor):
                yield key, stored.value, frame

    def _frame(self, anchor: Anchor) -> Similarity | None:
        if (key := repr(anchor)) not in self._frames:
            self._frames[key] = present_from_stored(anchor, self._project, self.scene)
        return self._frames[key]


def _padded(name: str) -> str:
    """So that View 2 comes before View 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def levelled_up(project: Project, model: Model) -> Array:
    """What clean-up makes of the model's up, found without reading the splats."""
    cameras = SplatScene(Splats(np.zeros((0, column_count(0)), np.float32)), model.up, model.views)
    levels = [step for step in Studio.of(project, cameras).steps().values() if isinstance(step, Level)]
    return unit(np.array(levels[-1].up)) if levels else model.up


def check_step(step: Step, in_project: bool) -> None:
    if isinstance(step, Level) and not 0 < np.linalg.norm(step.up) < np.inf:
        raise InputError("up must be three finite numbers, not all zero")
    if isinstance(step, Move):
        if not np.isfinite(step.new_from_old).all() or not 1 / _MAX_FACTOR < step.similarity.scale < _MAX_FACTOR:
            raise InputError(f"a transform needs finite numbers, and a positive scale within {_MAX_FACTOR:g}")
        if in_project and not step.selection:
            raise InputError("a project's frame belongs to its cameras: select what to transform, or align the project")
