"""Other people's decisions, and decisions that disagree with each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.project import alignment_topics, curation_topics, masks, privacy, rig_topics, rounds
from scenewright.core.project.curation_topics import TIE_POINTS, VERDICTS, Verdict, by_pair, ids_of
from scenewright.core.project.decisions import Decisions, Edit, Topic
from scenewright.core.project.layout import DECISIONS, is_project
from scenewright.core.project.merging import Conflict, copy_masks, merge
from scenewright.core.scene.review import PairState
from scenewright.core.stages import clips, sequences, studio
from scenewright.core.stages.review import Curation, signed

MAX_LOG_BYTES = 1e9
_TOPICS: list[Topic[Any]] = [
    value
    for module in (alignment_topics, clips, curation_topics, masks, privacy, rig_topics, rounds, sequences, studio)
    for value in vars(module).values()
    if isinstance(value, Topic)
]


@dataclass(frozen=True)
class Merged:
    adopted: int
    conflicts: list[Conflict]
    """Still as they were here. `project.merging.settle` decides them."""
    unknown_photos: int
    """Their decisions on these wait in the log until the photos are imported."""
    missing_masks: int

    @property
    def warnings(self) -> list[str]:
        unknown = f"{self.unknown_photos:,} of the photos that they decided on are not in this project."
        missing = (
            f"{self.missing_masks:,} of their masks have no picture; merge again with their masks folder in place."
        )
        return [unknown] * bool(self.unknown_photos) + [missing] * bool(self.missing_masks)


@dataclass(frozen=True)
class ConflictWords:
    about: str
    mine: str
    theirs: str

    def __str__(self) -> str:
        return f"{self.about}: here {self.mine}; theirs {self.theirs}"


def is_log(source: Path) -> bool:
    """A project, an export or a decision log, as opposed to a table."""
    return source.is_dir() or source.suffix.lower() == ".jsonl"


def merge_decisions(curation: Curation, source: Path) -> Merged:
    """`source` is another project or its decisions file, which is only read."""
    path = source / DECISIONS if source.is_dir() else source
    if not path.is_file() and not is_project(source):
        raise InputError(f"{path}: no such decisions file")
    if path.is_file() and path.stat().st_size > MAX_LOG_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_LOG_BYTES / 1e9:.0f} GB for a log to merge")
    theirs = Decisions(path)
    if theirs.log.is_cut_off:
        raise InputError(f"{path}: its last line is cut off")
    for topic in _TOPICS:
        theirs.of(topic)  # an invalid value must not get into this project's log
    keys = (
        key for topic in (VERDICTS, curation_topics.EXCLUDED, sequences.BUCKETS) for key in theirs.in_force(topic.name)
    )
    unknown = {each for key in keys for each in ids_of(key) if each} - curation.labels.index_of.keys()
    missing_masks = copy_masks(theirs, curation.project.path)  # before any decision here names them
    return Merged(*merge(curation.decisions, theirs), len(unknown), missing_masks)


def photo_ids_in(conflict: Conflict) -> list[str]:
    """The key of a mask has its kind after a slash."""
    return (conflict.key.rpartition("/")[0] if conflict.topic.endswith("/mask") else conflict.key).split("+")


def describe_conflict(curation: Curation, conflict: Conflict) -> ConflictWords:
    def side(edit: Edit) -> str:
        value = conflict.value(edit)
        shown = "+".join(map(str, value)) if isinstance(value, list) else "withdrawn" if value is None else value
        if conflict.topic == TIE_POINTS.name and value:
            shown = f"{len(value)} points"
        elif isinstance(value, dict):
            shown = ", ".join(f"{name} {each}" for name, each in value.items())
        return f"{shown}, by {signed(edit)}"

    index_of = curation.labels.index_of
    about = " and ".join(
        curation.name_of(index_of[each]) if each in index_of else each for each in photo_ids_in(conflict)
    )
    return ConflictWords(f"{conflict.topic.rpartition('/')[2]} of {about}", side(conflict.mine), side(conflict.theirs))


def contradictions(curation: Curation) -> list[str]:
    """Decisions in force that pull against each other, and which of them wins."""
    labels, excluded, found = curation.labels, curation.excluded, []
    verdicts = by_pair(curation.decisions.of(VERDICTS), labels.ids)

    def both(a: int, b: int) -> str:
        return f"{curation.name_of(a)} and {curation.name_of(b)}"

    accepted = [pair for pair, verdict in verdicts.items() if verdict is Verdict.ACCEPT]
    for (a, b), allowed in zip(accepted, labels.policy.allows(np.array(accepted)), strict=True):
        if excluded[a] or excluded[b]:
            found.append(f"{both(a, b)} are accepted, but one is excluded. The exclusion wins.")
        elif not allowed:
            found.append(
                f"{both(a, b)} are accepted against the rules, and the verdict wins. {labels.policy.explain(a, b)}"
            )
    for a, b in by_pair(curation.decisions.of(TIE_POINTS), labels.ids):
        if verdicts.get((a, b)) is Verdict.REJECT or excluded[a] or excluded[b]:
            found.append(f"{both(a, b)} have tie points, but the pair is rejected or a photo is excluded.")
    claims = curation.review.pairs.claim
    judged = (
        claims[curation.states == state] for state in (PairState.ACCEPTED_BY_PERSON, PairState.REJECTED_BY_PERSON)
    )
    mixed = np.intersect1d(*judged)
    found += (f"Claim {claim + 1} has both accepted and rejected pairs, so it stands." for claim in mixed[mixed >= 0])
    for photo, role in labels.anchors(sequences.ROLE).items():
        if role != (sequence := labels.sequence_of(photo)).role:
            found.append(
                f"Sequence {sequence.name} is {sequence.role}, but was marked {role} at {curation.name_of(photo)}."
            )
    return found
