"""Small YAML, XML and JSON files as nested dictionaries and lists. Nothing in a file is ever run."""

import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError

MAX_BYTES = 2_000_000
_MAX_NUMBERS = 16
_COMMENT_LINES = re.compile(r"^[ \t]*(//.*|/\*.*\*/[ \t]*)$", re.MULTILINE)  # OpenCV writes them into JSON
_DIRECTIVE = re.compile(r"^%YAML.*$", re.MULTILINE)  # OpenCV's is not valid YAML


def read_document(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB for a calibration file")
    try:
        text = path.read_text("utf-8-sig")
        if text.lstrip().startswith("<"):
            return _from_xml(ElementTree.fromstring(text.strip()))
        if (bare := _COMMENT_LINES.sub("", text)).lstrip().startswith(("{", "[")):
            return json.loads(bare)
        # This loader makes only text, lists and dictionaries, whatever the tags say.
        return yaml.load(_DIRECTIVE.sub("", text), yaml.BaseLoader)
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text") from None
    except (ValueError, ElementTree.ParseError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: is not valid YAML, XML or JSON ({' '.join(str(error).split())[:200]})") from None


def _from_xml(element: ElementTree.Element) -> Any:
    return {child.tag: _from_xml(child) for child in element} if len(element) else (element.text or "").strip()


def fields_of(node: Any) -> dict[str, Any]:
    """By key in lower case, without separators: `camera_matrix` and `cameraMatrix` are one."""
    items = node.items() if isinstance(node, dict) else ()
    return {re.sub(r"[\W_]", "", key).lower(): value for key, value in items}


def numbers(node: Any, what: str, *counts: int) -> Array:
    """A number, a list, a list of rows or an OpenCV matrix, flat. It must have one of `counts` numbers."""
    node = fields_of(node).get("data", node)
    rows = node.split() if isinstance(node, str) else node if isinstance(node, list) else [node]
    limit = _MAX_NUMBERS + 1
    cells = [cell for row in rows[:limit] for cell in (row[:limit] if isinstance(row, list) else [row])]
    try:
        values = np.array([float(cell) for cell in cells])
    except (ValueError, TypeError, OverflowError):
        values = np.zeros(0)
    if len(values) not in counts or not (np.abs(values) < 1e9).all():
        raise InputError(f"{what} must be {' or '.join(map(str, counts))} finite number{'s' * (counts != (1,))}")
    return values
