"""Merges another person's decisions. What both decided differently is returned, never settled."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scenewright.core.formats.atomic import write_atomically
from scenewright.core.project.decisions import Decisions, Edit, new_edit
from scenewright.core.project.layout import MASK_PICTURES
from scenewright.core.project.masks import MASKS, is_whole_picture


@dataclass(frozen=True)
class Conflict:
    topic: str
    key: str
    mine: Edit
    theirs: Edit

    def value(self, edit: Edit) -> Any:
        return edit.changes[self.topic][self.key]


def merge(mine: Decisions, theirs: Decisions) -> tuple[int, list[Conflict]]:
    """Adopt, as one undoable edit, whatever only they decided or changed. Returns how many decisions that was."""
    mine.refresh()
    taken, conflicts = [], []
    for topic in theirs.topic_names():
        for key, their_edits in theirs.edits_on(topic).items():
            my_edits = mine.edits_on(topic).get(key, [])
            if not their_edits:
                continue
            my_value = my_edits[-1].changes[topic][key] if my_edits else None
            their_value = their_edits[-1].changes[topic][key]
            my_ids, their_ids = ({edit.id for edit in edits} for edits in (my_edits, their_edits))
            if my_value == their_value or (their_edits[-1].id in my_ids and my_edits[-1].id not in their_ids):
                continue
            they_overruled_me = not my_edits or (my_edits[-1].id in their_ids and their_edits[-1].id not in my_ids)
            if they_overruled_me or (my_value is None and not my_ids & their_ids):
                taken.append((their_edits[-1], topic, key))
            elif their_value is not None or my_ids & their_ids:
                conflicts.append(Conflict(topic, key, my_edits[-1], their_edits[-1]))
    if taken:
        mine.adopt(f"Merge {theirs.path.name}", _narrowed(taken))
    return len(taken), conflicts


def settle(decisions: Decisions, conflicts: list[Conflict], take_theirs: bool) -> None:
    """Both sides stay on record, so that a later merge, either way, does not raise the conflict again."""
    seen = _narrowed((conflict.theirs, conflict.topic, conflict.key) for conflict in conflicts)
    kept = [] if take_theirs else _narrowed((conflict.mine, conflict.topic, conflict.key) for conflict in conflicts)
    restated = [new_edit(edit.label, edit.author, edit.time, changes=edit.changes, note=edit.note) for edit in kept]
    if conflicts:
        decisions.adopt("Take their decisions" if take_theirs else "Keep my decisions", seen + restated)


def copy_masks(decisions: Decisions, folder: Path) -> int:
    """The pictures that a log's masks name, from beside it into `folder`. Returns how many are in neither place."""
    missing = 0
    for name in {f"{MASK_PICTURES}/{Path(mask.picture).name}.png" for mask in decisions.of(MASKS).values()}:
        if is_whole_picture(folder / name):
            continue
        if is_whole_picture(source := decisions.path.parent / name):
            write_atomically(folder / name, source.read_bytes())
        else:
            missing += 1
    return missing


def _narrowed(decisions: Iterable[tuple[Edit, str, str]]) -> list[Edit]:
    """The edits, each cut down to the topics and keys that are listed with it."""
    parts: dict[str, Edit] = {}
    for edit, topic, key in decisions:
        if edit.id not in parts:
            parts[edit.id] = replace(edit, changes={}, parts=[])
        parts[edit.id].changes.setdefault(topic, {})[key] = edit.changes[topic][key]
    return list(parts.values())
