"""Curating a project's match graph: what the window, the command line and scripts share. Nothing here is slow."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.graph.connectivity import Matched, RuleFigures
from scenewright.core.graph.suggestions import Links, Suggestions, suggest_buckets
from scenewright.core.project.curation_topics import EXCLUDED, VERDICTS, Verdict, by_pair, pair_key, verdict_on_rows
from scenewright.core.project.decisions import Edit
from scenewright.core.project.project import Project
from scenewright.core.project.review_files import read_review
from scenewright.core.project.scene_files import read_calibration
from scenewright.core.scene.matches import Pair
from scenewright.core.scene.review import DOUBTFUL, PairState, PairTable, Review
from scenewright.core.stages.clips import is_event
from scenewright.core.stages.sequences import Labels

__all__ = ["Curation", "PairExplanation", "Suspect", "Verdict"]


@dataclass(frozen=True)
class Suspect:
    claim: int
    """Its place in the queue, from 1."""
    photos: tuple[str, str]
    pairs: int
    state: str
    reviewed: bool
    suspicion: float
    impact: float
    evidence: tuple[str, ...]
    consequence: str


@dataclass(frozen=True)
class PairExplanation:
    photos: tuple[str, str]
    rule: str
    state: str
    inliers: int
    evidence: tuple[str, ...]
    verdict: str
    """With its author, time and note."""


class Curation:
    """Photos are places in `project.photos`, and rows are those of `review.pairs`. Make a new one after each job."""

    def __init__(self, project: Project) -> None:
        self.project, self.decisions = project, project.decisions
        self.labels = Labels(project)
        self.review, self.folder, self.checked = _latest_review(project)
        """`checked`: its pairs have been searched for look-alikes, as those fresh from a database have not."""
        places = np.array([self.labels.index_of.get(each, -1) for each in self.review.photo_ids], np.int64)
        self.pairs: Array = places.take(self.review.pairs.photos)
        """For each row, its two photos; -1 for one that has left the project."""
        self._present = (self.pairs[:, 0] >= 0) & (self.pairs[:, 1] >= 0)
        self._states: tuple[int, Array] = -1, self.review.pairs.state

    @classmethod
    def open(cls, project: Path | str) -> "Curation":
        return cls(Project.open(Path(project)))

    def name_of(self, photo: int) -> str:
        return self.project.photos[photo].name

    def photo_named(self, name: str) -> int:
        """By its name, or else by what people type for it: other case, backslashes, no folder or suffix."""
        if name in self.project.photos_by_name:
            return self.labels.index_of[self.project.photos_by_name[name].id]
        found = self._loose_names.get(name.strip().replace("\\", "/").removeprefix("./").casefold(), [])
        if len(found) == 1:
            return found[0]
        cause = f"could be {self.name_of(found[0])} or {self.name_of(found[1])}" if found else "no such photo"
        raise InputError(f"{name}: {cause} in {self.project.path}")

    def matching(self, globs: Iterable[str]) -> list[int]:
        """A photo's exact name, such as `a[1].jpg`, is never read as a pattern."""
        chosen: set[int] = set()
        for glob in globs:
            names = () if glob in self.project.photos_by_name else (photo.name for photo in self.project.photos)
            found = [index for index, name in enumerate(names) if fnmatchcase(name, glob)]
            chosen.update(found or [self.photo_named(glob)])
        return sorted(chosen)

    def rows_of(self, pairs: Iterable[Pair]) -> Array:
        """-1 for a pair that was never matched."""
        keys, order = self._row_index
        wanted = self._keys(np.array(list(pairs), np.int64).reshape(-1, 2))
        at = np.searchsorted(keys, wanted)
        return np.where(keys[at] == wanted, order[at], -1)

    @property
    def excluded(self) -> Array:
        excluded = np.zeros(len(self.labels.ids), bool)
        excluded[[photo for photo, out in self.labels.anchors(EXCLUDED).items() if out]] = True
        return excluded

    @cached_property
    def followed(self) -> Array:
        """An event's frames between its keyframes. They are placed from those, and have no pairs."""
        followed = np.full(len(self.labels.ids), bool(len(self.pairs)) and is_event(self.project))
        followed[[self.labels.index_of[each] for each in self.review.photo_ids if each in self.labels.index_of]] = False
        return followed

    @property
    def states(self) -> Array:
        """Each row's `PairState` under the verdicts, labels and exclusions now in force, before any re-solve."""
        if self._states[0] != len(self.decisions.history):
            self._states = len(self.decisions.history), self._current_states()
        return self._states[1]

    @property
    def in_use(self) -> Array:
        in_use: Array = (self.states == PairState.KEPT.value) | (self.states == PairState.ACCEPTED_BY_PERSON.value)
        return in_use

    def figures(self) -> RuleFigures:
        """How many pairs the rules allow, and whether the graph is connected: by its matches, once there are any."""
        if not len(self.pairs):
            return self.labels.figures(None, self.excluded)
        return self.labels.figures(
            Matched(self.pairs, self.in_use, self.states == PairState.RULED_OUT.value), self.excluded | self.followed
        )

    def suspects(self, limit: int | None = None) -> list[Suspect]:
        claims, ids, table = self.review.claims[:limit], self.review.photo_ids, self.review.pairs
        sizes = np.bincount(table.claim[table.claim >= 0], minlength=len(claims))
        suspects = []
        for number, claim in enumerate(claims):
            a, b = (self.labels.index_of.get(ids[photo], -1) for photo in claim.pair)
            if min(a, b) >= 0:
                state, names = PairState(self.states[self.rows_of([(a, b)])[0]]), (self.name_of(a), self.name_of(b))
                reviewed = state in (PairState.ACCEPTED_BY_PERSON, PairState.REJECTED_BY_PERSON)
                figures = round(claim.suspicion, 3), round(claim.impact, 3), claim.evidence, claim.consequence
                suspects.append(Suspect(number + 1, names, int(sizes[number]), _words(state), reviewed, *figures))
        return suspects

    def explain(self, first: int, second: int) -> PairExplanation:
        row, table = int(self.rows_of([(first, second)])[0]), self.review.pairs
        key, verdict = pair_key(self.labels.ids[first], self.labels.ids[second]), ""
        if key in self.decisions.of(VERDICTS) and (edit := self.decisions.origin(VERDICTS.name, key)):
            verdict = f"{self.decisions.of(VERDICTS)[key]}, by {signed(edit)}"
        names, rule = (self.name_of(first), self.name_of(second)), self.labels.policy.explain(first, second)
        if row < 0:
            return PairExplanation(names, rule, "not matched", 0, (), verdict)
        evidence = self.review.claims[table.claim[row]].evidence if table.claim[row] >= 0 else ()
        return PairExplanation(names, rule, _words(self.states[row]), int(table.inliers[row]), evidence, verdict)

    def judge_claims(self, claims: Iterable[int], verdict: Verdict | None, note: str = "") -> int:
        """Claims are places in `review.claims`. None withdraws. Returns how many pairs that settles."""
        claims = list(claims)
        if unknown := [claim for claim in claims if not 0 <= claim < len(self.review.claims)]:
            raise InputError(
                f"{self.project.path}: has {len(self.review.claims)} claims, and no claim {unknown[0] + 1}"
            )
        rows = np.flatnonzero(np.isin(self.review.pairs.claim, claims))
        self.decisions.record(verdict_label(verdict, len(rows)), verdict_on_rows(self.review, rows, verdict), note)
        return len(rows)

    def judge_pairs(self, pairs: Iterable[Pair], verdict: Verdict | None, note: str = "") -> int:
        verdicts = {self.key_of(*pair): verdict for pair in pairs}
        self.decisions.record(verdict_label(verdict, len(verdicts)), VERDICTS.changes(verdicts), note)
        return len(verdicts)

    def key_of(self, first: int, second: int) -> str:
        if first == second:
            raise InputError(f"{self.name_of(first)}: a pair needs two different photos")
        return pair_key(self.labels.ids[first], self.labels.ids[second])

    def exclude(self, photos: Iterable[int], excluded: bool = True, note: str = "") -> None:
        values = {self.labels.ids[photo]: excluded or None for photo in photos}
        label = f"{'Exclude' if excluded else 'Include'} photos ({len(values):,})"
        self.decisions.record(label, EXCLUDED.changes(values), note)

    def suggestions(self) -> Suggestions:
        """Buckets for the unlabelled photos that can be reached from labelled ones."""
        accepted = self.states == PairState.ACCEPTED_BY_PERSON.value
        sound = np.flatnonzero(accepted | (self.in_use & (self.review.pairs.suspicion < DOUBTFUL)))
        links = Links(self.pairs.take(sound, axis=0), self.review.pairs.inliers[sound], self._directions)
        return suggest_buckets(self.labels.sequences, *self.labels.bucket_sets, links)

    def accept_suggestions(self, suggestions: Suggestions, min_confidence: float = 0.0) -> int:
        rows = np.flatnonzero(suggestions.confidence >= min_confidence).tolist()
        if chosen := {int(suggestions.photos[row]): suggestions.buckets[row] for row in rows}:
            self.labels.assign(chosen, "Accept suggested buckets")
        return len(chosen)

    def _current_states(self) -> Array:
        stored = self.review.pairs.state
        if not len(stored) or not self.labels.ids:
            return stored
        # Arithmetic on bytes: masked assignment over a million rows is ten times slower.
        states = np.where(stored == PairState.REJECTED.value, stored, np.uint8(PairState.KEPT))
        states = np.maximum(states, ~self.labels.policy.allows(self.pairs) * np.uint8(PairState.RULED_OUT))
        verdicts = by_pair(self.decisions.of(VERDICTS), self.labels.ids) if self.decisions.of(VERDICTS) else {}
        rows, accepted = self.rows_of(verdicts), np.array([each is Verdict.ACCEPT for each in verdicts.values()], bool)
        states[rows[rows >= 0]] = np.where(accepted, PairState.ACCEPTED_BY_PERSON, PairState.REJECTED_BY_PERSON)[
            rows >= 0
        ]
        if (excluded := self.excluded).any():
            ends = excluded.take(self.pairs)
            states[ends[:, 0] | ends[:, 1]] = PairState.RULED_OUT
        current: Array = states * (self._present & (stored != PairState.FAILED.value))
        return current

    def _keys(self, pairs: Array) -> Array:
        keys: Array = (np.minimum(*pairs.T) << 32) + np.maximum(*pairs.T)
        return keys

    @cached_property
    def _row_index(self) -> tuple[Array, Array]:
        keys = np.append(self._keys(self.pairs), np.iinfo(np.int64).max)
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    @cached_property
    def _loose_names(self) -> dict[str, list[int]]:
        names: dict[str, list[int]] = {}
        for index, photo in enumerate(self.project.photos):
            forms = photo.name.casefold(), photo.name.rpartition("/")[2].casefold()
            for form in {*forms, *(form.rpartition(".")[0] for form in forms)}:
                names.setdefault(form, []).append(index)
        return names

    @cached_property
    def _directions(self) -> Array:
        directions = np.full((len(self.labels.ids), 3), np.nan)
        if calibration := self.project.calibration():
            for view in read_calibration(calibration[1]).models[0].views:
                if photo := self.project.photos_by_name.get(view.name):
                    directions[self.labels.index_of[photo.id]] = view.rotation[2]
        return directions


def has_only_imported_poses(project: Project) -> bool:
    """`calibrate` keeps those unless it is told to redo them, or a verdict asks it to."""
    return bool(project.imported.receipt() and not project.solved.receipt())


def local_time(stored: str) -> str:
    try:
        return f"{datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):  # an applied table may give a time in any words
        return stored


def signed(edit: Edit) -> str:
    return replace(edit, time=local_time(edit.time)).signature


def verdict_label(verdict: Verdict | None, pairs: int) -> str:
    return f"{(verdict or 'reopen').capitalize()} {pairs:,} pair{'s' * (pairs != 1)}"


def _latest_review(project: Project) -> tuple[Review, Path | None, bool]:
    """That of the solved calibration, else of imported poses, else of their bare database, else an empty one."""
    for slot in (project.solved, project.imported, project.foreign) if project.foreign.receipt() else (project.solved,):
        if (receipt := slot.receipt()) and (review := read_review(slot.path_of(receipt))):
            return review, slot.path_of(receipt), slot is not project.foreign
    none = np.zeros(0, np.int32)
    table = PairTable(none.reshape(0, 2), none, none, none.astype(np.uint8), np.zeros(0), none)
    return Review([], table, []), None, False


def _words(state: int) -> str:
    return PairState(state).name.lower().replace("_", " ")
