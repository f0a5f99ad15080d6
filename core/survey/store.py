"""Where a project keeps its survey: the work so far, which a later run goes on from, and the finished products."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.integrity import read_sealed, sealed
from scenewright.core.project.project import Project
from scenewright.core.project.slots import Slot, key_of
from scenewright.core.survey.block import Block, Datum
from scenewright.core.survey.options import SurveyOptions
from scenewright.core.survey.records import SurveyRecord

_METHOD = "survey-1"  # part of the key: change it when clusters would come out differently
_ARRAYS = ("frames", "lenses", "sightings")


@dataclass
class State:
    """With the block, all that resuming needs."""

    key: str
    options: SurveyOptions
    photos: list[tuple[str, str]] = field(default_factory=list)
    """The id and digest of each frame."""
    record: SurveyRecord = field(default_factory=SurveyRecord)
    adjusted_whole: int = 0
    """How many frames were placed when all were last adjusted together."""


_STATE, _RECORD = TypeAdapter(tuple[State, Datum | None, bool]), TypeAdapter(SurveyRecord)


class SurveyStore:
    def __init__(self, project: Project) -> None:
        self._project, self.results = project, project.results
        self.work, self.slot = self.results / "surveying", Slot(self.results / "survey")

    def work_key(self, options: SurveyOptions) -> str:
        """Names all that the clusters depend on, apart from the photos."""
        decisions = self._project.decisions
        gps = [decisions.in_force(f"alignment/{topic}") for topic in ("settings", "camera")]
        return key_of(_METHOD, options, decisions.key_for("calibration"), decisions.key_for("training"), gps)

    def inputs(self, options: SurveyOptions) -> str:
        return key_of(self.work_key(options), self._project.photos_key, self._project.decisions.key_for("alignment"))

    def options(self) -> SurveyOptions:
        """Those last used."""
        with suppress(InputError), reading(self.work / "state.h5") as file:
            return _STATE.validate_json(file["state"][()])[0].options
        receipt = self.slot.last_receipt()
        return SurveyOptions(**receipt.options) if receipt else SurveyOptions()

    def products(self) -> Path | None:
        """Their folder, if they are up to date."""
        receipt = self.slot.receipt()
        current = receipt and receipt.inputs == self.inputs(SurveyOptions(**receipt.options))
        return self.slot.path_of(receipt) if receipt and current else None

    def relative(self, path: Path) -> str:
        return path.relative_to(self.results).as_posix()

    def depth_file(self, cluster: int, frame: int) -> Path:
        return self.work / "clusters" / f"{cluster}-{frame}.h5"

    def resume(self) -> tuple[State, Block] | None:
        with suppress(InputError), reading(self.work / "state.h5") as file:  # what is damaged is computed again
            state, *facts = _STATE.validate_json(file["state"][()])
            return state, Block(*(file[name][()] for name in _ARRAYS), *facts)
        return None

    def save(self, state: State, block: Block) -> None:
        with writing(self.work / "state.h5") as file:
            file["state"] = _STATE.dump_json((state, block.datum, block.on_earth))
            file.update({name: getattr(block, name) for name in _ARRAYS})
        self.show(state.record)

    def show(self, record: SurveyRecord) -> None:
        write_atomically(self.work / "record.json", sealed(_RECORD.dump_json(record)))

    def shown(self) -> SurveyRecord:
        """The newest record: of the finished products, or of the clusters so far."""
        with suppress(FileNotFoundError, ValueError, InputError):
            return _RECORD.validate_json(read_sealed(self.work / "record.json"))
        return SurveyRecord()
