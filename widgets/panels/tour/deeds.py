"""Notices what the user has done, by what the session shows. No panel knows of the tour."""

from enum import Enum, auto

from PySide6.QtCore import QObject, Signal

from scenewright.core.stages.worker import Outcome, Succeeded
from scenewright.widgets.state.session import Session


class Deed(Enum):
    FLY = auto()
    RIDE = auto()
    """A panel flies the camera."""
    JUMP = auto()
    """A panel puts the camera somewhere."""
    PICK_PHOTO = auto()
    PICK_PAIR = auto()
    PLAY = auto()
    PAUSE = auto()
    EXCLUDE = auto()
    PAINT = auto()
    GROW = auto()
    JUDGE = auto()
    UNFOLD = auto()
    LABEL = auto()
    MERGE = auto()
    VERIFY = auto()
    MARK = auto()
    GENERATE = auto()
    REPAIR = auto()
    MAKE_PATH = auto()
    SURVEY = auto()


_BY_RESULT = {"MaskSummary": Deed.GROW, "Report": Deed.VERIFY, "SurveySummary": Deed.SURVEY}
"""By the name of a job's result, so that none of their modules is loaded for this."""


class Witness(QObject):
    saw = Signal(Deed)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._selection, self._playback = session.document, session.selection, session.playback
        self._was_playing = False
        session.camera.steered.connect(lambda: self.saw.emit(Deed.FLY))
        session.camera.wanted.connect(lambda _, moving, __: self.saw.emit(Deed.RIDE if moving else Deed.JUMP))
        self._selection.photo_changed.connect(lambda: self.saw.emit(Deed.PICK_PHOTO) if self._selection.photo else None)
        self._selection.pair_changed.connect(lambda: self.saw.emit(Deed.PICK_PAIR) if self._selection.pair else None)
        self._playback.state_changed.connect(self._follow_playback)
        session.jobs.finished.connect(self._follow_job)

    def on_record(self) -> set[Deed]:
        """Those that the open project itself bears out, and so outlast a restart."""
        if not (project := self._document.project):
            return set()
        from scenewright.core.project.curation_topics import EXCLUDED, VERDICTS
        from scenewright.core.project.masks import MASKS
        from scenewright.core.project.rounds import Rounds
        from scenewright.core.stages.sequences import BUCKETS
        from scenewright.core.stages.studio import BOOKMARKS, PATHS

        decided, solved = project.decisions.of, project.solved.receipt()
        rounds = Rounds(project).by_id.values() if self._document.scene else ()
        done = {
            Deed.EXCLUDE: decided(EXCLUDED),
            Deed.PAINT: decided(MASKS),
            Deed.JUDGE: decided(VERDICTS),
            Deed.UNFOLD: solved and not solved.summary.get("may_be_folded"),
            Deed.LABEL: len(set(decided(BUCKETS).values())) > 1,
            Deed.MERGE: project.alignment_accepted and project.aligned.receipt(),
            Deed.MARK: decided(BOOKMARKS),
            Deed.GENERATE: any(each.generated for each in rounds),
            Deed.REPAIR: any(each.generated and each.validation_db for each in rounds),
            Deed.MAKE_PATH: any(len(path.value.keys) > 1 for path in decided(PATHS).values()),
        }
        return {deed for deed, evidence in done.items() if evidence}

    def _follow_playback(self) -> None:
        if self._playback.playing != self._was_playing:
            self._was_playing = self._playback.playing
            self.saw.emit(Deed.PLAY if self._was_playing else Deed.PAUSE)

    def _follow_job(self, outcome: Outcome) -> None:
        if isinstance(outcome, Succeeded) and (deed := _BY_RESULT.get(type(outcome.result).__name__)):
            self.saw.emit(deed)
