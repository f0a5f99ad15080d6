"""Verdicts, buckets, exclusions and outside scores as tables that name photos."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scenewright.core.errors import InputError
from scenewright.core.formats.tables import read_table, write_table
from scenewright.core.project.curation_topics import EXCLUDED, SCORES, VERDICTS, Verdict, ids_of
from scenewright.core.project.decisions import Changes, new_edit
from scenewright.core.stages.review import Curation
from scenewright.core.stages.sequences import BUCKETS, bucket_name

_PHOTO_WORDS = ("image", "photo", "name", "file", "filename", "frame", "img", "imagename")
_HEADINGS = {
    "image": ["first", *(word + end for word in _PHOTO_WORDS for end in ("", "0", "1", "a"))],
    "other": ["second", "other", *(word + end for word in _PHOTO_WORDS for end in ("2", "b"))],
    "verdict": ["verdict", "decision"],
    "buckets": ["bucket", "buckets", "side"],
    "excluded": ["excluded", "exclude"],
    "score": ["score", "probability", "prob"],
    "author": ["author"],
    "time": ["time"],
    "note": ["note", "notes", "comment"],
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings}
_VERDICTS = {word: verdict for verdict in Verdict for word in (verdict, f"{verdict}ed")} | {"keep": Verdict.ACCEPT}
_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"))
_EXCLUDE = ("exclude", "excluded")


def apply_list(curation: Curation, path: Path, note: str = "") -> int:
    """All of it as one undoable edit, or none of it. Returns the number of decisions."""
    header, rows = read_table(path, _COLUMNS)
    if header.count("image") == 2 and "other" not in header:  # image0 and image1
        header[header.index("image", header.index("image") + 1)] = "other"
    if twice := [column for column in _HEADINGS if header.count(column) > 1]:
        raise InputError(f"{path}: has more than one {twice[0]} column")
    by_signature: dict[tuple[str, str, str], Changes] = {}
    seen: dict[tuple[str, str], tuple[int, Any]] = {}
    for line, cells in rows:
        try:
            if header and any(cells[len(header) :]):
                raise InputError("has more cells than the header; put quotes around text with a separator in it")
            fields = dict(zip(header, cells, strict=False)) if header else _unheaded(curation, cells)
            signature = fields.get("author", ""), fields.get("time", ""), fields.get("note") or note
            for topic, key, value in _decisions(curation, fields):
                earlier_line, earlier = seen.setdefault((topic, key), (line, value))
                if earlier != value:
                    raise InputError(f"contradicts line {earlier_line}")
                by_signature.setdefault(signature, {}).setdefault(topic, {})[key] = value
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not seen:
        raise InputError(
            f"{path}: holds no decisions; it needs an image column, and verdict, bucket, excluded or score"
        )
    curation.labels.checked_buckets(
        name for (topic, _), (_, names) in seen.items() if topic == BUCKETS.name for name in names
    )
    label = f"Apply {path.name}"
    edits = [
        new_edit(label, who, when, changes=changes, note=why) for (who, when, why), changes in by_signature.items()
    ]
    curation.decisions.adopt(label, edits)
    return len(seen)


def write_decision_list(curation: Curation, path: Path) -> None:
    decisions, rows = (
        curation.decisions,
        [["image", "other", "verdict", "buckets", "excluded", "author", "time", "note"]],
    )
    names = {photo.id: photo.name for photo in curation.project.photos} | {"": ""}
    for column, topic in enumerate((VERDICTS.name, BUCKETS.name, EXCLUDED.name)):
        for key, value in decisions.in_force(topic).items():
            if value and all(each in names for each in ids_of(key)) and (edit := decisions.origin(topic, key)):
                cells = [""] * 3
                cells[column] = "yes" if value is True else value if isinstance(value, str) else "+".join(value)
                rows.append([*(names[each] for each in ids_of(key)), *cells, edit.author, edit.time, edit.note])
    write_table(path, rows)


def _unheaded(curation: Curation, cells: list[str]) -> dict[str, str]:
    """`a.jpg b.jpg reject`, `a.jpg b.jpg 0.9`, `a.jpg exclude` or `a.jpg front`."""
    image, *rest = filter(None, cells)
    if len(rest) >= 2 and (rest[1].casefold() in _VERDICTS or "." in rest[0] or re.match(r"[-\d.]", rest[1])):
        if rest[1].casefold() in _VERDICTS or not re.match(r"[-\d.]", rest[1]):
            return {"image": image, "other": rest[0], "verdict": rest[1], "note": " ".join(rest[2:])}
        return {"image": image, "other": rest[0], "score": " ".join(rest[1:])}
    if rest and rest[0].casefold() in _EXCLUDE:
        return {"image": image, "excluded": "yes", "note": " ".join(rest[1:])}
    known = curation.labels.buckets
    if not rest or any(name not in known for cell in rest for name in _bucket_names(cell)):
        raise InputError(f"{' '.join(rest)!r} is no verdict, score or known bucket; a header row allows new buckets")
    return {"image": image, "buckets": "+".join(rest)}


def _decisions(curation: Curation, fields: dict[str, str]) -> Iterator[tuple[str, str, Any]]:
    def photo(column: str) -> int:
        if not fields.get(column):
            raise InputError(f"names no {'second ' * (column == 'other')}photo")
        return curation.photo_named(fields[column])

    if text := fields.get("verdict"):
        yield VERDICTS.name, curation.key_of(photo("image"), photo("other")), _one_of(text, _VERDICTS).value
    if text := fields.get("score"):
        yield SCORES.name, curation.key_of(photo("image"), photo("other")), _score(text)
    if text := fields.get("buckets"):
        yield BUCKETS.name, curation.labels.ids[photo("image")], _bucket_names(text)
    if text := fields.get("excluded"):
        yield EXCLUDED.name, curation.labels.ids[photo("image")], _one_of(text, _YES_OR_NO)


def _bucket_names(text: str) -> list[str]:
    return sorted({bucket_name(name) for name in re.split("[+,;|]", text) if name.strip()})


def _one_of(text: str, meanings: dict[str, Any]) -> Any:
    if text.casefold() not in meanings:
        raise InputError(f"{text!r} is none of {', '.join(meanings)}")
    return meanings[text.casefold()]


def _score(text: str) -> float:
    try:
        # No score reaches a thousand, so a comma can only be a decimal one.
        score = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        score = math.nan
    if not 0 <= score <= 1:
        raise InputError(f"the score {text!r} is not a probability from 0 to 1")
    return score
