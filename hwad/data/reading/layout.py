"""Where a table stands among the titles, notes and summary rows that people put around it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hwad.data.cells import MISSING_WORDS, Cells, as_text
from hwad.data.dataset import folded
from hwad.data.shelf import ColumnsByName, loaded
from hwad.errors import HwadError, counted, listed

ROW_NAMES = "(row names)"
# Titles and notes above the header are looked for in this many rows.
TOP_ROWS = 60
PLAIN_NUMBER = re.compile(r"[+-]?[\d.,]*\d(e[+-]?\d+)?", re.IGNORECASE)
STATISTIC = (
    r"(?i)^\s*(min(imum)?|max(imum)?|mean|average|avg|median|mode|sum|(sub|grand )?totals?|count|n|range|iqr|q[13]"
    r"|[257][05]%|s\.?d|s\.?e\.?m?|std?\.? ?(dev(iation)?|error)?|standard (deviation|error)|var(iance)?)"
    r"[.:]?( \(?(of )?[a-z ]+\)?)?\s*$"
)
# A summary row's word stands in one of this many leading columns.
LEADING_COLUMNS = 3


class Sheet(NamedTuple):
    """The header, the columns below it, and each row's number in the file."""

    names: list[str]
    columns: list[Any]
    lines: np.ndarray


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def header_position(top: list[list[str]], wanted: set[str], source: str) -> int:
    widest = max(map(filled, top), default=0)
    full = [position for position, row in enumerate(top) if filled(row) > widest / 2]
    if not full:
        raise HwadError(f"{source} is empty. Give a table with a header row and a row for each participant.")
    if named := [position for position in full if wanted & {folded(cell) for cell in top[position]}]:
        return named[0]
    first = top[full[0]]
    if _looks_like_data(first, top[full[0] + 1 :]):
        raise HwadError(
            f"{source} has no header: its first row holds values, such as {listed(filter(None, first), 3)}. "
            "Add a row of column names above it."
        )
    return full[0]


def _looks_like_data(row: list[str], below: list[list[str]]) -> bool:
    """Most of its cells are numbers, or values that their column has again."""
    values = 0
    for column, cell in enumerate(row):
        again = any(other[column : column + 1] == [cell] for other in below)
        values += bool(cell.strip() and (again or PLAIN_NUMBER.fullmatch(cell.strip())))
    return values > filled(row) / 2


def cells_of_sheet(source: str, sheet: Sheet, decimal: str | None, categorical: Sequence[str] = ()) -> Cells:
    kept = ColumnsByName()
    for position, (raw_name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        name = " ".join(raw_name.split())
        if not name or name.startswith("Unnamed: "):
            if all(folded(cell or "") in MISSING_WORDS for cell in as_text(loaded(column)).to_pylist()):
                continue
            if any(other != ROW_NAMES for other in kept):
                raise HwadError(f"{source}: column {position + 1} has values but no name. Name it or remove it.")
            name = ROW_NAMES
        elif name in kept:
            raise HwadError(f"{source}: two columns are named '{name}'. Rename or remove one.")
        kept[name] = column
    header_line = int(sheet.lines[0]) - 1 if len(sheet.lines) else 0
    categories = frozenset(" ".join(name.split()) for name in categorical)
    cells = Cells(source, kept, sheet.lines, decimal, header_line, categories).without_empty_rows()
    if not len(cells):
        raise HwadError(f"{source} has a header but no rows. Add a row for each participant.")
    return _without_summary_rows(cells)


def _without_summary_rows(cells: Cells) -> Cells:
    """Rows such as Mean, SD or Total, whose word is their first filled cell."""
    summary, blank_so_far, words = np.zeros(len(cells), dtype=bool), np.ones(len(cells), dtype=bool), []
    for name, column in islice(cells.columns.items(), LEADING_COLUMNS):
        if pa.types.is_string(column.type) and name not in cells.categorical:
            worded = np.asarray(pc.match_substring_regex(column, STATISTIC).fill_null(False))
            if (worded & blank_so_far).any():
                found = _summaries_among(cells, name, worded) & blank_so_far
                summary |= found
                words += cells.text(name)[found].tolist()
        blank_so_far &= np.asarray(pc.is_null(column))
    if not summary.any():
        return cells
    note = f"Skipped {counted(summary.sum(), 'summary row')}: {listed(dict.fromkeys(words))}."
    return replace(cells.take(~summary), notes=(note,))


def _summaries_among(cells: Cells, name: str, worded: np.ndarray) -> np.ndarray:
    """Among numbers or numbered IDs such a word is a summary. Among words it can be a name or a category."""
    text = cells.text(name)
    others = [cell for cell in text[~worded] if cell is not None]
    if len(others) < worded.sum():
        return np.zeros(len(cells), dtype=bool)
    if all(re.search(r"\d", cell) for cell in others):
        return worded
    at_the_end = np.arange(len(cells)) > np.flatnonzero(~worded)[-1]
    new_words = not set(text[at_the_end]) & set(text[~at_the_end])
    # One such row can be a person named Max, unless it leaves a cell empty that everyone else fills.
    gap = any(column.null_count == 1 and not column[-1].is_valid for column in cells.columns.values())
    return at_the_end & (new_words and (at_the_end.sum() > 1 or gap))
