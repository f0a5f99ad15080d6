"""Ground control: OpenDroneMap's gcp_list.txt, and tables from spreadsheets."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.tables import Row, read_table

MAX_ROWS = 20_000
_HEADINGS = {
    "name": "name id label point pointid pointname gcp gcpname gcpid gcplabel marker station",
    "x": "x e east easting geox xeasting",
    "y": "y n north northing geoy ynorthing",
    "longitude": "lon long lng longitude xlongitude",
    "latitude": "lat latitude ylatitude",
    "z": "z h height elev elevation alt altitude geoz zaltitude zelevation ellipsoidalheight",
    "role": "role type use kind",
    "crs": "crs epsg srs",
    "photo": "image photo imagename file filename",
    "u": "imx px pixelx imagex u",
    "v": "imy py pixely imagey v",
}
_COLUMNS = {
    word + unit: column
    for column, words in _HEADINGS.items()
    for word in words.split()
    for unit in ("", "m", "ft", "deg", "px")
}
_ODM, _BARE = ["x", "y", "z", "u", "v", "photo", "name"], ["name", "x", "y", "z", "role"]
_NUMERIC = ("x", "y", "longitude", "latitude", "z", "u", "v")
_ROLES = {"": False, "control": False, "gcp": False, "check": True, "cp": True, "chk": True}
_CRS = re.compile(r"(EPSG:\s?\d+(\+\d+)?|WGS\s*84\s+UTM\s+\d+\s*[NS]|\+proj=[^;\t\"]+|^[A-Z]+CR?S\[.*\])", re.I | re.M)
_NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?(e[-+]?\d+)?", re.IGNORECASE)
_ANGLE = re.compile(r"(-?)([\d.]+)°?(?:([\d.]+)['′](?:([\d.]+)[\"″])?)?([NSEW]?)")  # noqa: RUF001
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class ControlRow:
    line: int
    name: str
    """Empty if the file gives none."""
    position: tuple[float, float, float]
    """Easting or longitude first."""
    crs: str
    """Empty if the file gives none."""
    check: bool
    photo: str
    pixel: tuple[float, float] | None
    """With the first pixel's centre at (0.5, 0.5)."""


def read_control(path: Path) -> list[ControlRow]:
    header, rows = read_table(path, _COLUMNS, MAX_ROWS)
    lines = path.read_text("utf-8-sig").split("\n")
    if len(rows) > MAX_ROWS:
        raise InputError(f"{path}: has more than the limit of {MAX_ROWS:,} rows")
    if not header:
        header, rows = _without_header([(number, lines[number - 1]) for number, _ in rows])
    if not rows:
        raise InputError(f"{path}: holds no points; each row needs a name, an easting, a northing and a height")
    if repeated := [column for column in header if column and header.count(column) > 1]:
        raise InputError(f"{path}: has two columns that could be the {repeated[0]}; keep one")
    axes = ("x", "y", "z") if {"x", "y"} <= set(header) else ("longitude", "latitude", "z")
    if not set(axes) <= set(header):
        raise InputError(f"{path}: needs columns for easting, northing and height, or longitude, latitude and height")
    stated = _CRS.search("\n".join(lines[: rows[0][0] - 1]))
    crs = stated[0].strip(", \r") if stated else "EPSG:4326" if axes[0] == "longitude" else ""
    if not crs and header is _ODM and rows[0][0] > 1:
        crs = next((line.strip() for line in lines[: rows[0][0] - 1] if line.strip() and line[0] != "#"), "")
    records = [(number, dict(zip(header, cells, strict=False))) for number, cells in rows]
    mark = _decimal_mark([_bare(cells.get(column, "")) for _, cells in records for column in _NUMERIC])
    found = []
    for number, cells in records:
        try:
            found.append(_row(number, cells, axes, mark, crs))
        except ValueError as error:
            raise InputError(f"{path}: line {number}: {error}") from None
    return found


def _without_header(lines: list[tuple[int, str]]) -> tuple[list[str], list[Row]]:
    """From the first line with three numbers on. What is above it is a title, or names the coordinate system."""
    for start, (_, first) in enumerate(lines[:30]):
        for separator in "\t;|, ":
            cells = _split(first, separator)
            numeric = [bool(_NUMBER.fullmatch(_bare(cell) if separator != " " else cell)) for cell in cells]
            if len(cells) >= 4 and all(numeric[1:4]):
                rows = [(number, _split(line, separator)) for number, line in lines[start:]]
                return _ODM if len(cells) >= 6 and all(numeric[:5]) else _BARE, [row for row in rows if any(row[1])]
    return [], []


def _split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line.strip("\r")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _bare(cell: str) -> str:
    """Without spaces or apostrophes between digits, and without a unit."""
    cell = re.sub(r"\s|(?<=\d)m$", "", cell).replace("\N{MINUS SIGN}", "-")
    return cell if "°" in cell else re.sub("['’]", "", cell)


def _decimal_mark(cells: list[str]) -> str:
    """From the first number that can be read only one way. Empty if commas are there and nothing settles it."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks and not _EITHER_WAY.fullmatch(cell):
            return str(marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]])
    return "" if any("," in cell for cell in cells) else "."


def _number(cells: dict[str, str], column: str, mark: str) -> float:
    typed = cells.get(column, "")
    text, grouping = _bare(typed), "." if mark == "," else ","
    if not mark and "," in text:
        raise ValueError(f"{typed} could have a decimal comma or a thousands comma; save the numbers with a point")
    if grouping in text and not re.match(rf"[-+]?\d{{1,3}}([{grouping}]\d{{2,3}})*[{grouping}]\d{{3}}($|\D)", text):
        raise ValueError(f"{typed} has another decimal mark than the numbers before it")
    text = text.replace(grouping, "").replace(",", ".")
    if _NUMBER.fullmatch(text) and text.count(".") < 2 and abs(float(text)) < 1e9:
        return float(text)
    if column in ("longitude", "latitude") and (angle := _ANGLE.fullmatch(text)):
        size = sum(float(part or 0) / 60.0**power for power, part in enumerate(angle.groups()[1:4]))
        return -size if angle[1] or angle[5] in ("S", "W") else size
    raise ValueError(f"{column} is {typed[:40]!r}, which is not a coordinate" if typed else f"{column} is missing")


def _row(number: int, cells: dict[str, str], axes: tuple[str, ...], mark: str, crs: str) -> ControlRow:
    x, y, z = (_number(cells, axis, mark) for axis in axes)
    name, photo = cells.get("name", ""), cells.get("photo", "")
    if name.casefold().strip(":") in ("total", "sum", "average", "mean"):
        raise ValueError(f"{name} is no point; delete that row")
    role = re.sub(r"[\W_]|ground|points?", "", cells.get("role", "").casefold())
    if role not in _ROLES:
        raise ValueError(f"the role is {cells['role'][:40]!r}, not control or check")
    check = _ROLES[role] if role else name.casefold().startswith("chk-")  # as OpenDroneMap names check points
    pixel = (_number(cells, "u", mark) + 0.5, _number(cells, "v", mark) + 0.5) if photo else None
    own_crs = cells.get("crs", "")
    return ControlRow(
        number, name, (x, y, z), f"EPSG:{own_crs}" if own_crs.isdigit() else own_crs or crs, check, photo, pixel
    )
