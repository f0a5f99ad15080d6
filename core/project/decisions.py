"""What people decided: the only part of a project that cannot be computed again.

It is a log with one JSON line per edit, only ever appended to. Undo and redo are lines too, so they outlast a restart
and the record of who did what stays whole.
"""

import getpass
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from scenewright.core.errors import InputError
from scenewright.core.project.slots import key_of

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


EDIT = TypeAdapter(Edit)


def default_author() -> str:
    return os.environ.get("SCENEWRIGHT_AUTHOR") or getpass.getuser()


class Decisions:
    """Any number of processes may hold one: each edit takes a lock and first reads what the others have added."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.history: list[Edit] = []
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._edits_by_key: dict[str, dict[str, list[Edit]]] = {}
        self._values: dict[str, dict[str, Any]] = {}
        self._read_bytes = 0
        self.refresh()

    def of(self, topic: Topic[Value]) -> Mapping[str, Value]:
        """The decisions in force."""
        if topic.name not in self._values:
            try:
                stored = self.in_force(topic.name)
                self._values[topic.name] = {key: topic.adapter.validate_python(value) for key, value in stored.items()}
            except ValidationError as error:
                raise InputError(
                    f"{self.path}: a {topic.name} decision is not valid ({error.errors()[0]['msg']})"
                ) from None
        return self._values[topic.name]

    def in_force(self, topic_name: str) -> dict[str, Any]:
        latest = (
            (key, edits[-1].changes[topic_name][key])
            for key, edits in self._edits_by_key.get(topic_name, {}).items()
            if edits
        )
        return {key: value for key, value in latest if value is not None}

    def topic_names(self) -> list[str]:
        return sorted(self._edits_by_key)

    def origin(self, topic_name: str, key: str) -> Edit | None:
        """The edit that a decision comes from, for its author, time and note."""
        edits = self._edits_by_key.get(topic_name, {}).get(key)
        return edits[-1] if edits else None

    def key_for(self, stage: str) -> str:
        """Changes when, and only when, the decisions that `stage` depends on do."""
        topics = ((name, self.in_force(name)) for name in self.topic_names() if name.startswith(f"{stage}/"))
        return key_of({name: values for name, values in topics if values})

    def record(self, label: str, changes: Changes, note: str = "", author: str = "", time: str = "") -> Edit:
        """One undoable edit, on disk by the time this returns."""
        return self._append(label, author, time, changes=changes, note=note)

    def undo(self) -> Edit | None:
        """Take back the latest edit in force, and return it."""
        self.refresh()
        edit = self.done[-1] if self.done else None
        if edit:
            self._append(f"Undo: {edit.label}", undoes=edit.id)
        return edit

    def redo(self) -> Edit | None:
        self.refresh()
        edit = self.undone[-1] if self.undone else None
        if edit:
            self._append(f"Redo: {edit.label}", redoes=edit.id)
        return edit

    def refresh(self) -> bool:
        """Read the edits that other processes have made. Returns whether there were any."""
        known = len(self.history)
        if self.path.exists():
            with self.path.open("rb") as stream:
                stream.seek(self._read_bytes)
                # A last line with no end was cut off in writing, so it was never reported as made.
                for line in (line for line in stream if line.endswith(b"\n")):
                    if line.strip():
                        self._apply(self._parsed(line))
                    self._read_bytes += len(line)
        return len(self.history) > known

    def _parsed(self, line: bytes) -> Edit:
        try:
            return EDIT.validate_json(line.decode("utf-8-sig"))
        except (ValidationError, UnicodeDecodeError):
            raise InputError(
                f"{self.path}: edit {len(self.history) + 1} is damaged; mend or delete that line"
            ) from None

    def _append(self, label: str, author: str = "", time: str = "", **fields: Any) -> Edit:
        time = time or datetime.now(UTC).isoformat(timespec="seconds")
        edit = Edit(uuid.uuid4().hex[:12], time, author or default_author(), label, **fields)
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            self.refresh()
            try:
                with self.path.open("ab") as stream:
                    stream.truncate(self._read_bytes)
                    stream.write(EDIT.dump_json(edit, exclude_defaults=True) + b"\n")
                    stream.flush()
                    os.fsync(stream.fileno())
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(self.path)) from error
            self.refresh()
        return edit

    def _apply(self, edit: Edit) -> None:
        self.history.append(edit)
        if edit.undoes:
            if self.done and self.done[-1].id == edit.undoes:
                self.undone.append(self.done.pop())
                for edits in self._stacks(self.undone[-1]):
                    edits.pop()
            return
        if not edit.redoes:
            self.undone.clear()
        elif self.undone and self.undone[-1].id == edit.redoes:
            edit = self.undone.pop()
        else:
            return
        self.done.append(edit)
        for edits in self._stacks(edit):
            edits.append(edit)

    def _stacks(self, edit: Edit) -> list[list[Edit]]:
        """For each key that `edit` touches, the edits in force on it. Their topics' values must be read anew."""
        for topic in edit.changes:
            self._values.pop(topic, None)
        by_topic = self._edits_by_key
        return [
            by_topic.setdefault(topic, {}).setdefault(key, []) for topic, keys in edit.changes.items() for key in keys
        ]
