"""What people decided: the only part of a project that cannot be computed again.

It is a log with one JSON line per edit, only ever appended to. Undo and redo are lines too, so they outlast a restart
and the record of who did what stays whole.
"""

import getpass
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from scenewright.core.errors import InputError
from scenewright.core.project.edit_log import EditLog
from scenewright.core.project.slots import key_of_text

Value = TypeVar("Value")
Changes = dict[str, dict[str, Any]]
"""By topic and then by key, a new value as JSON, or None to withdraw the decision. Join two topics' with `|`."""


@dataclass(frozen=True)
class Topic(Generic[Value]):
    """One kind of decision. Its name starts with the stage whose result it makes stale: `calibration/verdict`.

    Keys name photos by their ids.
    """

    name: str
    value_type: type[Value]

    @cached_property
    def adapter(self) -> TypeAdapter[Value]:
        return TypeAdapter(self.value_type)

    def changes(self, values: Mapping[str, Value | None]) -> Changes:
        as_json = {
            key: None if value is None else self.adapter.dump_python(value, mode="json")
            for key, value in values.items()
        }
        return {self.name: as_json}


@dataclass(frozen=True)
class Edit:
    id: str
    time: str
    author: str
    label: str
    changes: Changes = field(default_factory=dict)
    note: str = ""
    undoes: str = ""
    redoes: str = ""
    """The id of another edit."""
    parts: list["Edit"] = field(default_factory=list)
    """Edits made elsewhere, which are undone together."""

    @property
    def signature(self) -> str:
        return f"{self.author} at {self.time}" + (f" ({self.note})" if self.note else "")


EDIT = TypeAdapter(Edit)


def default_author() -> str:
    return os.environ.get("SCENEWRIGHT_AUTHOR") or getpass.getuser()


def new_edit(label: str, author: str = "", time: str = "", **fields: Any) -> Edit:
    time = time or datetime.now(UTC).isoformat(timespec="seconds")
    return Edit(uuid.uuid4().hex[:12], time, author or default_author(), label, **fields)


class Decisions:
    """Any number of processes may hold one: each edit takes a lock and first reads what the others have added."""

    def __init__(self, path: Path, spare: Path | None = None) -> None:
        self.path, self.log = path, EditLog(path, spare, EDIT.validate_json)
        self.next_note = ""
        """Goes with the next decision that brings no note of its own."""
        self._forget()
        self.refresh()

    def _forget(self) -> None:
        self.history: list[Edit] = []
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._edits_by_key: dict[str, dict[str, list[Edit]]] = {}
        self._values: dict[str, dict[str, Any]] = {}
        self._texts: dict[str, str] = {}
        self._unread: Changes = {}
        self._by_id: dict[str, Edit] = {}

    def of(self, topic: Topic[Value]) -> Mapping[str, Value]:
        """The decisions in force. It is the same mapping until they change."""
        if keys := self._unread.get(topic.name):
            values, stacks = dict(self._values.get(topic.name, {})), self._edits_by_key[topic.name]
            validate, checked = topic.adapter.validator.validate_python, dict[int, Value]()
            try:
                for key in keys:
                    if stacks[key] and (stored := stacks[key][-1].changes[topic.name][key]) is not None:
                        if id(stored) not in checked:  # one edit's keys often share a value
                            checked[id(stored)] = validate(stored)
                        values[key] = checked[id(stored)]
                    else:
                        values.pop(key, None)
            except ValidationError as error:
                raise InputError(
                    f"{self.path}: a {topic.name} decision is not valid ({error.errors()[0]['msg']})"
                ) from None
            self._values[topic.name] = values
            del self._unread[topic.name]
        return self._values.setdefault(topic.name, {})

    def touched_since(self, count: int) -> Changes:
        """By topic, the keys that may have changed since `history` held `count` edits."""
        touched: Changes = {}
        for edit in self.history[count:]:
            whole = self._by_id.get(edit.undoes or edit.redoes, edit)
            for topic, keys in (item for part in (whole, *whole.parts) for item in part.changes.items()):
                touched.setdefault(topic, {}).update(keys)
        return touched

    def in_force(self, topic_name: str) -> dict[str, Any]:
        latest = (
            (key, edits[-1].changes[topic_name][key]) for key, edits in self.edits_on(topic_name).items() if edits
        )
        return {key: value for key, value in latest if value is not None}

    def topic_names(self) -> list[str]:
        return sorted(self._edits_by_key)

    def edits_on(self, topic_name: str) -> Mapping[str, list[Edit]]:
        """By key, the edits that have not been undone, the one in force last."""
        return self._edits_by_key.get(topic_name, {})

    def origin(self, topic_name: str, key: str) -> Edit | None:
        """The edit that a decision comes from, for its author, time and note."""
        edits = self.edits_on(topic_name).get(key)
        return edits[-1] if edits else None

    def key_for(self, stage: str) -> str:
        """Changes when, and only when, the decisions that `stage` depends on do."""
        texts = ((name, self._text_of(name)) for name in self.topic_names() if name.startswith(f"{stage}/"))
        members = ", ".join(f"{json.dumps(name)}: {text}" for name, text in texts if text != "{}")
        return key_of_text(f"[{{{members}}}]")

    def record(self, label: str, changes: Changes, note: str = "", author: str = "", time: str = "") -> Edit:
        """One undoable edit, on disk by the time this returns."""
        with self._locked():
            return self._append(label, author, time, changes=changes, note=note or self._take_note())

    def adopt(self, label: str, edits: list[Edit]) -> Edit:
        """Other people's edits as one undoable edit. `origin` gives each decision's own author, time and note."""
        with self._locked():
            return self._append(label, parts=edits, note=self._take_note())

    def undo(self) -> Edit | None:
        """Take back the latest edit in force, and return it."""
        with self._locked():
            edit = self.done[-1] if self.done else None
            if edit:
                self._append(f"Undo: {edit.label}", undoes=edit.id)
        return edit

    def redo(self) -> Edit | None:
        with self._locked():
            edit = self.undone[-1] if self.undone else None
            if edit:
                self._append(f"Redo: {edit.label}", redoes=edit.id)
        return edit

    def refresh(self) -> bool:
        """Read the edits that other processes have made. Returns whether there were any."""
        edits, is_another_log = self.log.read()
        if is_another_log:
            self._forget()
        for edit in edits:
            self._apply(edit)
        return is_another_log or bool(edits)

    def _text_of(self, topic_name: str) -> str:
        """Kept until the topic changes: the window asks for a stage's key at every turn."""
        if topic_name not in self._texts:
            self._texts[topic_name] = json.dumps(self.in_force(topic_name), sort_keys=True)
        return self._texts[topic_name]

    def _take_note(self) -> str:
        note, self.next_note = self.next_note, ""
        return note

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self.log.locked():
            self.refresh()
            yield

    def _append(self, label: str, author: str = "", time: str = "", **fields: Any) -> Edit:
        edit = new_edit(label, author, time, **fields)
        self.log.append(EDIT.dump_json(edit, exclude_defaults=True))
        self._apply(edit)
        return edit

    def _apply(self, edit: Edit) -> None:
        self.history.append(edit)
        self._by_id[edit.id] = edit
        if edit.undoes:
            if self.done and self.done[-1].id == edit.undoes:
                self.undone.append(self.done.pop())
                for part in self.undone[-1], *self.undone[-1].parts:
                    for edits in self._stacks(part):
                        edits.pop()
            return
        if not edit.redoes:
            self.undone.clear()
        elif self.undone and self.undone[-1].id == edit.redoes:
            edit = self.undone.pop()
        else:
            return
        self.done.append(edit)
        for part in edit, *edit.parts:
            for edits in self._stacks(part):
                edits.append(part)

    def _stacks(self, edit: Edit) -> list[list[Edit]]:
        """For each key that `edit` touches, the edits in force on it. Their values must be read anew."""
        for topic, keys in edit.changes.items():
            self._unread.setdefault(topic, {}).update(keys)
            self._texts.pop(topic, None)
        by_topic = self._edits_by_key
        return [
            by_topic.setdefault(topic, {}).setdefault(key, []) for topic, keys in edit.changes.items() for key in keys
        ]
