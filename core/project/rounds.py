"""Rounds of repair. They live inside the training result that they build on, so training again removes them too."""

import shutil
import uuid
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.progress import warn
from scenewright.core.project.decisions import Changes, Topic
from scenewright.core.project.holding import hold_over
from scenewright.core.project.integrity import Damaged, read_sealed, sealed
from scenewright.core.project.project import Project
from scenewright.core.project.scene_files import require_whole_scene
from scenewright.core.scene.camera import Camera, View

GENERATED = "generated"
"""Leads the name of every view and picture that was made up."""
MAX_ROUNDS, MAX_BYTES = 16, 4e9
_RECORD = "round.json"


class State(StrEnum):
    WAITING = "waiting for review"
    KEPT = "kept"
    ROLLED_BACK = "rolled back"


@dataclass(frozen=True)
class Generated:
    """A view that no camera took."""

    name: str
    camera: Camera
    cam_from_world: list[list[float]]
    time_s: float | None
    look: float | None
    reference: str
    """The nearest real photo's name."""
    support: float
    outlier: bool

    @property
    def view(self) -> View:
        return View(self.camera, np.array(self.cam_from_world), self.name, self.time_s, self.look)


@dataclass(frozen=True)
class Round:
    id: str
    number: int
    parent: str
    """The id of the round that it started from, or nothing for the scene as trained."""
    state: State
    repairer: str = ""
    """Nothing if it used real photos alone."""
    targets: str = ""
    """A key of the views that it steps towards."""
    reach: float = 0.0
    """How far towards them, from 0 to 1."""
    generated: tuple[Generated, ...] = ()
    validation_db: tuple[float, float] | None = None
    """PSNR on real training photos, before and after. None if it was not trained, and so has no scene."""


@dataclass(frozen=True)
class Stroke:
    trusted: bool
    radius: FiniteFloat
    points: tuple[tuple[FiniteFloat, FiniteFloat], ...]
    """Like the radius, in widths of the picture."""


@dataclass(frozen=True)
class Verdict:
    accepted: bool
    strokes: tuple[Stroke, ...] = ()


CURRENT = Topic("repair/round", str)
"""By training result, the id of the round whose scene is in use."""
VERDICTS = Topic("repair/verdict", Verdict)
"""By the generated view's name."""

_ROUND = TypeAdapter(Round)


def current_scene_folder(project: Project) -> Path | None:
    """Where the scene in use is stored: in a round's folder, or else in the training's."""
    if not (receipt := project.trained.receipt()):
        return None
    trained, chosen = project.trained.path_of(receipt), project.decisions.of(CURRENT).get(receipt.folder)
    return folder if chosen and _read((folder := trained / "rounds" / Path(chosen).name) / _RECORD) else trained


class Rounds:
    """Those of a trained project, read when this is made."""

    def __init__(self, project: Project) -> None:
        if not (receipt := project.trained.receipt()):
            raise InputError(f"{project.path}: has no splats yet; run `scenewright train` first")
        self._project, self.trained = project, project.trained.path_of(receipt)
        self.folder = self.trained / "rounds"
        records = {*self.folder.glob(f"*/{_RECORD}")}
        if chosen := project.decisions.of(CURRENT).get(receipt.folder):
            records.add(self.folder / Path(chosen).name / _RECORD)
        found = sorted(filter(None, map(_read, records)), key=lambda each: each.number)
        self.by_id = {each.id: each for each in found}

    @property
    def current(self) -> Round | None:
        return self.by_id.get(self._project.decisions.of(CURRENT).get(self.trained.name, ""))

    @property
    def waiting(self) -> Round | None:
        """The repairs of the scene in use that have not been trained on yet."""
        parent = self.current.id if self.current else ""
        return next((r for r in reversed(self.by_id.values()) if (r.state, r.parent) == (State.WAITING, parent)), None)

    def lineage(self, last: Round | None) -> list[Round]:
        """That round and those before it that are still stored, the latest first."""
        return [last, *self.lineage(self.by_id.get(last.parent))] if last else []

    def folder_of(self, each: Round | None) -> Path:
        return self.folder / each.id if each else self.trained

    def pictures_of(self, generated: Generated) -> tuple[Path, Path]:
        """The render, and the repair with its weight as alpha."""
        _, round_id, index = generated.name.split("/")
        return self.folder / round_id / f"render-{index}.png", self.folder / round_id / f"{GENERATED}-{index}.png"

    def verdict(self, generated: Generated) -> Verdict:
        return self._project.decisions.of(VERDICTS).get(generated.name) or Verdict(not generated.outlier)

    def choosing(self, chosen: Round | None) -> tuple[str, Changes]:
        """The edit that puts a round's scene in use, or the scene as trained."""
        if chosen and not chosen.validation_db:
            raise InputError(f"{self._project.path}: round {chosen.number} was not trained on, so it has no scene")
        label = f"Use the scene of repair round {chosen.number}" if chosen else "Use the scene as trained"
        return label, CURRENT.changes({self.trained.name: chosen.id if chosen else None})

    def begin(self) -> Round:
        """The next round. It does not exist until it is saved."""
        number = 1 + max((each.number for each in self.by_id.values()), default=0)
        return Round(
            f"{number:04}-{uuid.uuid4().hex[:6]}", number, self.current.id if self.current else "", State.WAITING
        )

    def save(self, each: Round) -> None:
        """Call it last, once the round's other files are in its folder."""
        write_atomically(self.folder_of(each) / _RECORD, sealed(_ROUND.dump_json(each, indent=1)))
        self.by_id[each.id] = each

    def tidy(self) -> list[Round]:
        """Remove what a stopped job left, and rounds past the limits: the oldest, sparing the scene's own longest."""
        folders = [path for path in self.folder.glob("*") if path.is_dir()]
        sizes = {path.name: sum(file.stat().st_size for file in path.iterdir()) for path in folders}
        own, newest = self.lineage(self.current), list(self.by_id.values())[-1:]
        spare = [each for each in self.by_id.values() if each not in [*own[:1], *newest]]
        spare.sort(key=lambda each: each in own)
        removed = []
        while spare and (len(self.by_id) > MAX_ROUNDS or sum(sizes[each] for each in self.by_id) > MAX_BYTES):
            removed.append(self.by_id.pop(spare.pop(0).id))
        for folder in folders:
            if folder.name not in self.by_id:
                (folder / _RECORD).unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
        return removed


def _read(path: Path) -> Round | None:
    """None, after a warning, if it is damaged. A job checks its scene too."""
    with suppress(ValidationError, Damaged, FileNotFoundError):
        stored = _ROUND.validate_json(read_sealed(path))
        if stored.validation_db and hold_over(path):
            require_whole_scene(path.parent)
        if stored.id == path.parent.name and stored.parent < stored.id:
            return stored
    warn(f"{path.parent}: damaged or missing, so this round of repair is set aside")
    return None
