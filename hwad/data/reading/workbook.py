"""Excel and OpenDocument workbooks."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError

from hwad.data.cells import MERGED, UNSAVED
from hwad.data.dataset import find_name, folded
from hwad.data.reading.extents import check_workbook
from hwad.data.reading.layout import TOP_ROWS, Sheet, filled, header_position
from hwad.errors import HwadError, listed


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read_workbook(path: Path, wanted: set[str], sheet: str | None, most_rows: int) -> Sheet:
    check_workbook(path, most_rows)
    # The library cannot tell which cells of an OpenDocument file are merged.
    knows_merges = path.suffix.lower() != ".ods"
    try:
        book = CalamineWorkbook.from_path(path)
        chosen = [find_name(sheet, book.sheet_names, "sheet")] if sheet else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=knows_merges) for name in chosen}
        values = {
            name: each.to_python(False, preserve_errors=True, empty_as_none=True) for name, each in sheets.items()
        }
    except CalamineError as error:
        raise HwadError(f"Cannot read {path.name} as a workbook ({error}). Save it again as .xlsx or CSV.") from error
    texts = {name: [[_text(cell) for cell in row] for row in rows] for name, rows in values.items()}
    name = _sheet_with_the_table(texts, wanted, path.name)
    rows = texts[name]
    position = header_position(rows[:TOP_ROWS], wanted, path.name)
    if knows_merges:
        _mark_merged_cells(rows, position, sheets[name].merged_cell_ranges)
    if path.suffix.lower() in {".xlsx", ".xlsm"}:
        _mark_unsaved_formulas(rows, position, values[name], path, name)
    body = rows[position + 1 :]
    columns = [pa.array([row[index] or None for row in body], pa.string()) for index in range(len(rows[position]))]
    return Sheet(rows[position], columns, np.arange(len(body)) + position + 2)


def _sheet_with_the_table(sheets: dict[str, list[list[str]]], wanted: set[str], source: str) -> str:
    tables = [name for name, rows in sheets.items() if any(filled(row) > 1 for row in rows)]
    named = [
        name
        for name in tables
        if any(filled(row) > 2 and wanted & set(map(folded, row)) for row in sheets[name][:TOP_ROWS])
    ]
    candidates = named or tables or list(sheets)[:1]
    if len(candidates) > 1:
        raise HwadError(
            f"{source} has several sheets with a table: {listed(candidates)}. "
            "Name one with dataset.sheet=NAME (--sheet NAME for a saved model)."
        )
    return candidates[0]


def _mark_merged_cells(rows: list[list[str]], header: int, ranges: list[Any]) -> None:
    """Only the first cell of a merged range holds its value. A merged title or footnote is no part of the table."""
    for (top, left), (bottom, right) in ranges:
        if not header < top < len(rows) or left >= len(rows[top]) or not rows[top][left] or filled(rows[top]) == 1:
            continue
        for row in rows[top : bottom + 1]:
            for column in range(left, min(right + 1, len(row))):
                row[column] = row[column] or MERGED


def _mark_unsaved_formulas(rows: list[list[str]], header: int, values: list[list[Any]], path: Path, sheet: str) -> None:
    """Programs that write formulas without calculating them leave cells that read as empty."""
    if not any(None in row for row in values[header + 1 :]):
        return
    # Reading formulas takes ten times as long as reading values, and most workbooks have none.
    with zipfile.ZipFile(path) as archive:
        if not any(b"f>" in archive.read(part) for part in archive.namelist() if "worksheets/" in part):
            return
    import openpyxl

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        formulas = openpyxl.load_workbook(file, read_only=True)[sheet]
        for row in formulas.iter_rows(header + 2, len(rows), max_col=len(rows[header])):
            for cell in row:
                if cell.data_type == "f" and values[cell.row - 1][cell.column - 1] is None:
                    rows[cell.row - 1][cell.column - 1] = UNSAVED
