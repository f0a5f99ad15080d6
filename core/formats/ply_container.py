"""PLY files as named tables, whatever they describe."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from plyfile import PlyData, PlyParseError

from scenewright.core.arrays import Array

_MAX_HEADER_BYTES = 1 << 20
_COLOUR_NAMES = ("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue")


def read_elements(path: Path) -> tuple[dict[str, Array], list[str]]:
    """The records of each element, among them `vertex`, and the comments. Raises `ValueError` with the cause."""
    _check_promises(path)
    try:
        ply = PlyData.read(path)
    except (PlyParseError, OverflowError) as error:
        raise ValueError(error) from None
    elements = {element.name: element.data for element in ply.elements}
    if not len(elements.get("vertex", ())):
        raise ValueError("it has no vertices")
    return elements, ply.comments


def _check_promises(path: Path) -> None:
    """plyfile allocates what a header asks for, and every value takes at least a byte."""
    with path.open("rb") as stream:
        header, end, _ = stream.read(_MAX_HEADER_BYTES).partition(b"end_header")
    if not end:
        raise ValueError("it has no PLY header")
    promised = 0
    for element in re.split(rb"[\r\n]\s*element\s", header)[1:]:
        _, count, *words = element.split()
        promised += abs(int(count)) * max(1, words.count(b"property"))
    if promised > path.stat().st_size:
        raise ValueError("its header promises more than the file holds")


def columns(records: Array, names: Sequence[str], dtype: Any = np.float32) -> Array:
    if missing := [name for name in names if name not in (records.dtype.names or ())]:
        raise ValueError(f"it has no {', '.join(missing[:3])}")
    if any(records.dtype[name].hasobject for name in names):
        raise ValueError("it has lists in place of numbers")
    fields = records.dtype.names
    if fields and records.flags.c_contiguous and records.dtype == record_type(fields, dtype):
        # Much faster than field by field, which goes over the whole file for each.
        rows: Array = np.asarray(records).view(dtype).reshape(len(records), -1)
        return rows.take(list(map(fields.index, names)), axis=1)
    table: Array = np.ascontiguousarray(structured_to_unstructured(records[list(names)], dtype, copy=True))
    return table


def point_colours(vertices: Array) -> Array:
    """RGB from 0 to 1. Points without colours are grey."""
    for names in _COLOUR_NAMES:
        if set(names) <= set(vertices.dtype.names or ()):
            colours = np.nan_to_num(columns(vertices, names))
            largest = colours.max()
            fractions = vertices.dtype[names[0]].kind == "f" and largest < 2
            return np.array(colours / (1 if fractions else 65535 if largest > 255 else 255)).clip(0, 1)
    return np.full((len(vertices), 3), 0.6, np.float32)


def write_header(stream: BinaryIO, elements: dict[str, tuple[int, Any]], comments: Iterable[str] = ()) -> None:
    """`elements` give the count and dtype of the records that will follow, so that these can be written in blocks."""
    types = {"<f4": "float", "<u4": "uint", "|u1": "uchar"}
    lines = ["ply", "format binary_little_endian 1.0", *(f"comment {comment}" for comment in comments)]
    for name, (count, dtype) in elements.items():
        lines += [f"element {name} {count}", *(f"property {types[kind]} {field}" for field, kind in dtype.descr)]
    stream.write("\n".join([*lines, "end_header\n"]).encode())


def record_type(names: Iterable[str], kind: str) -> Any:
    return np.dtype([(name, kind) for name in names])
