"""A project's sequences, roles, buckets and pair rules, to read and to edit. Every edit is one undoable decision."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.graph.connectivity import Matched, RuleFigures, rule_figures
from scenewright.core.graph.policy import PairPolicy, frames_of
from scenewright.core.graph.rules import PairRules
from scenewright.core.graph.sequences import Role, Sequence, propose_sequences, rearranged
from scenewright.core.options import CalibrationOptions
from scenewright.core.project.decisions import Changes, Topic
from scenewright.core.project.project import Project

Value = TypeVar("Value")

BUCKETS = Topic("calibration/buckets", tuple[str, ...])
FOLLOWS = Topic("calibration/follows", str)
"""The id of the photo whose sequence this photo carries on, or nothing if it starts one."""
ROLE, ORDERED = Topic("calibration/role", Role), Topic("calibration/ordered", bool)
SEQUENCE_NAME = Topic("names/sequence", str)
CAPTURED, APPEARANCE = Topic("capture/time", datetime), Topic("capture/appearance", str)
_BY_FIELD: dict[str, Topic[Any]] = {"role": ROLE, "ordered": ORDERED, "name": SEQUENCE_NAME}
_BY_FIELD |= {"captured": CAPTURED, "appearance": APPEARANCE}
"""These hang on one photo and hold for its whole sequence, so they outlast imports that lengthen it."""
BUCKET_NAME = Topic("names/bucket", bool)
DEFAULT_RENAMED = Topic("names/default-bucket", str)
"""What a default bucket is now called, so that it keeps its number key. Empty if it was removed."""
RULES, RULES_KEY = Topic("calibration/rules", PairRules), "all"

DEFAULT_BUCKETS = ("front", "back")
MAX_BUCKETS = 500
_FROM_PHOTOS = WeakKeyDictionary[Project, tuple[list[str], dict[str, int], list[Sequence], Array]]()
"""What follows from the photo list alone, which takes a quarter of a second for 40,000."""


def pair_policy(project: Project, options: CalibrationOptions) -> PairPolicy:
    return Labels(project, options).policy


def bucket_name(typed: str) -> str:
    name = " ".join(typed.split()).casefold()
    if not 0 < len(name) <= 60 or set(name) & set("+,;|"):
        raise InputError(f"{typed[:70]!r}: a bucket's name has 1 to 60 characters, and none of + , ; |")
    return name


class Labels:
    """Photos are places in `project.photos`. It follows `project.decisions` by itself, through undo and redo too."""

    def __init__(self, project: Project, options: CalibrationOptions | None = None) -> None:
        self.project, self.decisions = project, project.decisions
        self.options = options or project.calibration_options()
        if project not in _FROM_PHOTOS:
            ids = [photo.id for photo in project.photos]
            index_of = {photo_id: index for index, photo_id in enumerate(ids)}
            _FROM_PHOTOS[project] = ids, index_of, propose_sequences(project.photos), frames_of(project.photos)
        self.ids, self.index_of, self._proposed, self._frame_of = _FROM_PHOTOS[project]
        self._has_rigs = bool((self._frame_of != np.arange(len(self.ids))).any())
        self._set_numbers: dict[tuple[str, ...], int] = {(): 0}
        self._set_of = np.zeros(len(self.ids), np.int64)
        self._seen: dict[str, Mapping[str, Any]] = {}

    @property
    def sequences(self) -> list[Sequence]:
        self._catch_up()
        return self._sequences

    @property
    def policy(self) -> PairPolicy:
        self._catch_up()
        return self._policy

    @property
    def rules(self) -> PairRules:
        return self.decisions.of(RULES).get(RULES_KEY, PairRules())

    @property
    def bucket_sets(self) -> tuple[list[frozenset[str]], Array]:
        """The distinct sets of buckets, the empty one first, and each photo's place among them."""
        self._catch_up()
        return [frozenset(names) for names in self._set_numbers], self._set_of

    @property
    def buckets(self) -> list[str]:
        """The default ones, then those that people named."""
        sets, set_of = self.bucket_sets
        used = sorted({name for number in np.flatnonzero(np.bincount(set_of)) for name in sets[number]})
        defaults = filter(None, self._defaults.values())
        return list(dict.fromkeys([*defaults, *self.decisions.of(BUCKET_NAME), *used]))

    @property
    def _defaults(self) -> dict[str, str]:
        return {name: self.decisions.of(DEFAULT_RENAMED).get(name, name) for name in DEFAULT_BUCKETS}

    def buckets_of(self, photo: int) -> tuple[str, ...]:
        return self.decisions.of(BUCKETS).get(self.ids[photo], ())

    def in_bucket(self, name: str) -> Array:
        sets, set_of = self.bucket_sets
        members: Array = np.array([name in names for names in sets])[set_of]
        return members

    def sequence_of(self, photo: int) -> Sequence:
        sequence: Sequence = self.sequences[self.policy.sequence_of[photo]]
        return sequence

    def figures(self, matched: Matched | None = None, excluded: Array | None = None) -> RuleFigures:
        return rule_figures(self.policy, lambda photo: self.project.photos[photo].name, matched, excluded)

    def set_buckets(self, photos: Iterable[int], names: Iterable[str], note: str = "") -> None:
        """Put photos in exactly these buckets, or in none."""
        chosen = self.checked_buckets(names)
        self.assign(dict.fromkeys(photos, chosen), f"Put in {' and '.join(chosen) or 'no bucket'}", note)

    def add_to_bucket(self, photos: Iterable[int], name: str, note: str = "") -> None:
        """Keeps their other buckets, as a corner frame needs."""
        self.assign({photo: (*self.buckets_of(photo), name) for photo in photos}, f"Add to {name}", note)

    def assign(self, buckets: Mapping[int, tuple[str, ...]], label: str, note: str = "") -> None:
        self.decisions.record(f"{label} ({len(buckets):,})", self.bucket_changes(buckets), note)

    def bucket_changes(self, buckets: Mapping[int, tuple[str, ...]]) -> Changes:
        """A bucket takes a panorama whole, whichever of its faces is named."""
        if self._has_rigs:
            by_frame = {self._frame_of[photo]: names for photo, names in buckets.items()}
            members = np.flatnonzero(np.isin(self._frame_of, list(by_frame))).tolist()
            buckets = {photo: by_frame[self._frame_of[photo]] for photo in members}
        stored = {names: list(self.checked_buckets(names)) or None for names in set(buckets.values())}
        self.checked_buckets(name for names in stored for name in names)
        return {BUCKETS.name: {self.ids[photo]: stored[names] for photo, names in buckets.items()}}

    def add_bucket(self, name: str) -> str:
        (name,) = self.checked_buckets([name])
        self.decisions.record(f"Add bucket {name}", BUCKET_NAME.changes({name: True}))
        return name

    def rename_bucket(self, old: str, new: str | None) -> None:
        """With no new name, empty the bucket and remove it."""
        added = self.checked_buckets([] if new is None else [new])
        members = np.flatnonzero(self.in_bucket(old)).tolist()
        sets, set_of = self.bucket_sets
        renamed = [(*(names - {old}), *added) for names in sets]
        moved = dict(zip(members, (renamed[number] for number in set_of[members].tolist()), strict=True))
        names = BUCKET_NAME.changes({old: None} | dict.fromkeys(added, True))
        if defaults := [default for default, name in self._defaults.items() if name == old]:
            names |= DEFAULT_RENAMED.changes(dict.fromkeys(defaults, "".join(added)))
        label = f"Rename bucket {old} to {added[0]}" if added else f"Remove bucket {old}"
        self.decisions.record(label, self.bucket_changes(moved) | names)

    def set_rules(self, rules: PairRules, note: str = "") -> None:
        self.decisions.record("Change the pair rules", RULES.changes({RULES_KEY: rules}), note)

    def set_role(self, sequences: Iterable[Sequence], role: Role | None, note: str = "") -> None:
        self.decisions.record(
            f"Set role: {role or 'none'}", self.sequence_changes(ROLE, dict.fromkeys(sequences, role)), note
        )

    def accept_proposed_roles(self) -> None:
        proposed = {each: each.proposed_role for each in self.sequences if each.proposed_role and not each.role}
        if proposed:
            self.decisions.record("Accept the proposed roles", self.sequence_changes(ROLE, proposed))

    def set_ordered(self, sequences: Iterable[Sequence], ordered: bool, note: str = "") -> None:
        label = "Mark as ordered" if ordered else "Mark as unordered"
        self.decisions.record(label, self.sequence_changes(ORDERED, dict.fromkeys(sequences, ordered)), note)

    def rename(self, sequence: Sequence, name: str) -> None:
        self.decisions.record(
            f"Rename {sequence.name}", self.sequence_changes(SEQUENCE_NAME, {sequence: name.strip() or None})
        )

    def split(self, photo: int, note: str = "") -> None:
        """Start a new sequence at this photo. Both halves keep the role, the order and the appearance."""
        sequence = self.sequence_of(photo)
        photo = int(sequence.photos[self._frame_of[sequence.photos] == self._frame_of[photo]][0])
        key = self.ids[photo]
        if photo == sequence.photos[0]:
            raise InputError(f"{self.project.photos[photo].name}: already starts its sequence")
        at = np.flatnonzero(sequence.photos == photo)[0]
        halves = [replace(sequence, photos=half) for half in np.split(sequence.photos, [at])]
        kept = self.sequence_changes(ROLE, dict.fromkeys(halves, sequence.role))
        kept |= self.sequence_changes(ORDERED, dict.fromkeys(halves, sequence.ordered))
        if sequence.appearance:
            kept |= self.sequence_changes(APPEARANCE, dict.fromkeys(halves, sequence.appearance))
        self.decisions.record(f"Split {sequence.name}", FOLLOWS.changes({key: ""}) | kept, note)

    def join(self, sequences: Iterable[Sequence], note: str = "") -> None:
        """End to end, in the order given, under the first one's name and the first role among them."""
        parts = list(dict.fromkeys(sequences))
        if len(parts) < 2:
            raise InputError("joining takes two or more sequences")
        whole = replace(parts[0], photos=np.concatenate([part.photos for part in parts]))
        changes = FOLLOWS.changes({self.ids[b.photos[0]]: self.ids[a.photos[-1]] for a, b in pairwise(parts)})
        changes |= self.sequence_changes(ROLE, {whole: next((part.role for part in parts if part.role), None)})
        changes |= self.sequence_changes(ORDERED, {whole: all(part.ordered for part in parts)})
        self.decisions.record(
            f"Join {len(parts)} sequences", changes | self.sequence_changes(SEQUENCE_NAME, {whole: whole.name}), note
        )

    def anchors(self, topic: Topic[Value]) -> dict[int, Value]:
        """A topic's decisions by photo. Those about photos that have left the project wait in the log."""
        return {self.index_of[key]: value for key, value in self.decisions.of(topic).items() if key in self.index_of}

    def sequence_changes(self, topic: Topic[Value], values: Mapping[Sequence, Value | None]) -> Changes:
        """One value for each whole sequence, in place of any that hung on its photos."""
        touched = np.zeros(len(self.ids), bool)
        for sequence in values:
            touched[sequence.photos] = True
        withdrawn: dict[str, Value | None] = {key: None for key, at in self._holders(topic).items() if touched[at]}
        return topic.changes(withdrawn | {self.ids[sequence.photos[0]]: value for sequence, value in values.items()})

    def _holders(self, topic: Topic[Any]) -> dict[str, int]:
        return {key: photo for key in sorted(self.decisions.of(topic)) if (photo := self._holder(key)) is not None}

    def _holder(self, key: str) -> int | None:
        """The photo with this id. If it was a frame that a new pick left out, the next one of its video stands in."""
        if key in self.index_of or "-" not in key:
            return self.index_of.get(key)
        at = bisect_left(self._sorted_ids, key)
        near = reversed(self._sorted_ids[max(0, at - 1) : at + 1])
        return next((self.index_of[each] for each in near if each.partition("-")[0] == key.partition("-")[0]), None)

    @cached_property
    def _sorted_ids(self) -> list[str]:
        return sorted(self.ids)

    def checked_buckets(self, typed: Iterable[str]) -> tuple[str, ...]:
        names = tuple(sorted(set(map(bucket_name, typed))))
        if len({*names, *self.buckets}) > MAX_BUCKETS:
            raise InputError(f"{self.project.path}: would have more than the limit of {MAX_BUCKETS} buckets")
        return names

    def _catch_up(self) -> None:
        """A topic's mapping is a new object whenever its decisions have changed."""
        topics: tuple[Topic[Any], ...] = BUCKETS, RULES, FOLLOWS, *_BY_FIELD.values()
        now = {topic.name: self.decisions.of(topic) for topic in topics}
        if not (changed := {name for name, values in now.items() if values is not self._seen.get(name)}):
            return
        self._seen, buckets, numbers = now, now[BUCKETS.name], self._set_numbers
        if BUCKETS.name in changed:
            self._set_of = np.array([numbers.setdefault(buckets.get(key, ()), len(numbers)) for key in self.ids], int)
        vars(self).pop("_policy", None)
        if changed - {BUCKETS.name, RULES.name}:
            vars(self).pop("_sequences", None)

    @cached_property
    def _policy(self) -> PairPolicy:
        settings = self._sequences, *self.bucket_sets, self.rules, self.options.auto_reject
        return PairPolicy(*settings, self.project.photos if self._has_rigs else None)

    @cached_property
    def _sequences(self) -> list[Sequence]:
        follows = {at: self._holder(self.decisions.of(FOLLOWS)[key]) for key, at in self._holders(FOLLOWS).items()}
        arranged = rearranged(self._proposed, follows)
        number_of = np.zeros(len(self.ids), np.int64)
        for number, sequence in enumerate(arranged):
            number_of[sequence.photos] = number
        chosen: list[dict[str, Any]] = [{} for _ in arranged]
        for field, topic in _BY_FIELD.items():
            for key, photo in sorted(self._holders(topic).items(), key=lambda item: -item[1]):
                chosen[number_of[photo]][field] = self.decisions.of(topic)[key]
        sequences, uses = [], Counter[str]()
        for sequence, fields in zip(arranged, chosen, strict=True):
            uses[name := fields.get("name", sequence.name)] += 1
            fields["name"] = name if uses[name] == 1 else f"{name} ({uses[name]})"
            sequences.append(replace(sequence, **(fields | {"ordered": False} if self.options.unordered else fields)))
        return sequences
