"""Small tables, as spreadsheets save them and as people type them."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.atomic import write_atomically

MAX_BYTES, MAX_ROWS = 200_000_000, 5_000_000
_SEPARATORS = "\t;,| "
_TITLE_ROWS = 30
_EMPTY_ROWS = 1_100_000  # a spreadsheet may save all that it has
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")

Row = tuple[int, list[str]]
"""A line number and its cells."""


def read_table(path: Path, columns: Mapping[str, str], max_rows: int = MAX_ROWS) -> tuple[list[str], list[Row]]:
    """The header and the rows under it. `columns` gives a column's name for each heading, in lower-case letters.

    The header is the first row with two known headings; other headings come back empty. With none, it is empty itself.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        with path.open(encoding="utf-8-sig") as stream:
            lines = list(islice(stream, most := max_rows + _EMPTY_ROWS))
        if len(lines) == most or sum(bool(line.strip(f"{_SEPARATORS}\n")) for line in lines) > max_rows + _TITLE_ROWS:
            raise InputError(f"{path}: has more than the limit of {max_rows:,} rows")
        for separator in _SEPARATORS:
            for number, cells in _rows(lines[:_TITLE_ROWS], separator):
                header = [columns.get(re.sub(r"[\W_]", "", cell).casefold(), "") for cell in cells]
                if sum(map(bool, header)) >= 2:
                    return header, [row for row in _rows(lines, separator) if row[0] > number and row[1] != cells]
        first = next((line for line in lines if line.strip() and not line.startswith("#")), "").strip()
        return [], _rows(lines, next((each for each in _SEPARATORS if each in first), " "))
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}: cannot be read as a table ({error})") from None


def write_table(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `read_table` takes off."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell for cell in row] for row in rows
    )
    write_atomically(path, text.getvalue().encode("utf-8-sig"))


def _rows(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip().removeprefix("'") for cell in cells]) for cells in reader)
    return [(number, cells) for number, cells in rows if any(cells) and cells[0].partition(" ")[0] != "#"]
