"""Reads CSV, TSV, Excel and Parquet files into cells of text, as people really save them."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hwad.data.cells import MISSING_WORDS, Cells
from hwad.data.dataset import find_name, folded
from hwad.errors import HwadError, listed

MAX_FILE_BYTES = 2**30
MAX_COLUMNS = 50_000
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}
ROW_NAMES = "(row names)"
# Titles and notes above the header are looked for in this many rows.
TOP_ROWS = 60


def read_cells(
    path: str | Path, expect: Sequence[str] = (), sheet: str | None = None, decimal: str | None = None
) -> Cells:
    """`expect` holds column names of which the header has at least one; it tells the header from titles."""
    if decimal not in DECIMAL_MARKS:
        raise HwadError(f"The decimal mark cannot be '{decimal}'. Choose point or comma.")
    path = Path(path).expanduser()
    if not path.is_file():
        raise HwadError(f"There is no file {path}. Check the path; it must name a CSV, TSV, Excel or Parquet file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise HwadError(f"{path.name} is larger than the limit of 1 GiB. Remove the rows or columns you do not need.")
    wanted = {folded(name) for name in expect}
    try:
        if path.suffix.lower() in WORKBOOKS:
            names, columns, lines = _read_workbook(path, wanted, sheet)
        elif path.suffix.lower() in {".parquet", ".pq"}:
            return cells_of_frame(pd.read_parquet(path), path.name)
        else:
            names, columns, lines = _read_text(path, wanted)
    except (pa.ArrowException, csv.Error, OSError) as error:
        reason = str(error).splitlines()[0][:150]
        raise HwadError(f"Cannot read {path.name}: {reason}. Save it again as CSV, Excel or Parquet.") from error
    return _tidy(path.name, names, columns, lines, DECIMAL_MARKS[decimal])


def cells_of_frame(frame: pd.DataFrame, source: str) -> Cells:
    if any(frame.index.names):
        frame = frame.reset_index()
    elif frame.index.nlevels == 1 and not (frame.index.is_unique and pd.api.types.is_integer_dtype(frame.index)):
        frame = frame.reset_index(names=ROW_NAMES)
    columns = []
    for _, column in frame.items():
        values = column if pd.api.types.is_float_dtype(column) else column.astype("string")
        columns.append(pc.cast(pa.array(values, from_pandas=True), pa.string()))
    return _tidy(source, [str(name) for name in frame.columns], columns, np.arange(len(frame)) + 1, ".")


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _header_position(top: list[list[str]], wanted: set[str], source: str) -> int:
    widest = max(map(_filled, top), default=0)
    full = [position for position, row in enumerate(top) if _filled(row) > widest / 2]
    if not full:
        raise HwadError(f"{source} is empty. Give a table with a header row and a row for each participant.")
    named = [position for position in full if wanted & {folded(cell) for cell in top[position]}]
    return (named or full)[0]


def _top_rows(text: str, delimiter: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), TOP_ROWS))


def _delimiter(head: str) -> str:
    def agreement(delimiter: str) -> tuple[int, int]:
        try:
            widths = Counter(len(row) for row in _top_rows(head, delimiter) if len(row) > 1)
        except csv.Error:
            return 0, 0
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    return max("\t;,|", key=agreement)


def _read_text(path: Path, wanted: set[str]) -> tuple[list[str], list[Any], np.ndarray]:
    decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded))[:4096]:
        raise HwadError(f"{path.name} is not a text table. Save it as CSV (UTF-8), Excel (.xlsx) or Parquet.")
    head = text[: 2**22]
    delimiter = _delimiter(head)
    top = _top_rows(head, delimiter)
    position = _header_position(top, wanted, path.name)
    names, body = top[position], [row for row in top[position + 1 :] if _filled(row) > 1]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    if width > MAX_COLUMNS:
        raise HwadError(f"{path.name} has {width:,} columns; the limit is {MAX_COLUMNS:,}. Remove some first.")
    if width == len(names) + 1 and any(row[-1].strip() for row in body):
        names = ["", *names]  # R's write.table gives the row names no header cell.
    if _filled(names[width:]):
        raise HwadError(f"{path.name}: the header has {len(names)} cells but the rows have {width}. Make them agree.")
    names = (names + [""] * width)[:width]

    stream = io.StringIO(head, newline="")
    for _ in islice(csv.reader(stream, delimiter=delimiter), position + 1):
        pass
    # An ASCII file is UTF-8 already, and a large one is slow to copy.
    content = decoded.raw if text.isascii() and len(text) == len(decoded.raw) else text.encode()
    rest = pa.py_buffer(content)[len(head[: stream.tell()].encode()) :]
    table, uneven = _parse(rest if len(rest) else pa.py_buffer(b"\n"), delimiter, width, quoted='"' in text)
    if '"' in text and text.count("\n") > position + table.num_rows + len(uneven):
        _refuse_open_quote(text, delimiter, width, path.name)
    for row in uneven:
        # A row with a single cell is a note.
        if _filled(next(csv.reader([row.text], delimiter=delimiter), [])) > 1:
            raise HwadError(
                f"{path.name}, row {row.number + position + 1}: {row.actual_columns} cells where the other rows have "
                f"{width}. Complete or remove the row, and quote any cell that contains '{delimiter}'."
            )
    lines = np.setdiff1d(np.arange(1, table.num_rows + len(uneven) + 1), [row.number for row in uneven])
    return names, table.columns, lines + position + 1


def _parse(body: Any, delimiter: str, width: int, quoted: bool) -> tuple[Any, list[Any]]:
    """The rows of `width` cells as text columns, and the other rows."""
    keys, uneven = [str(index) for index in range(width)], []

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    def read(handler: Any) -> Any:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=handler is None, block_size=2**23),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=False, invalid_row_handler=handler
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=["", "NA"],
                strings_can_be_null=True,
            ),
        )

    try:
        return read(None), []
    except pa.ArrowInvalid:
        # Only a single thread knows the rows' numbers.
        return read(set_aside), uneven


def _refuse_open_quote(text: str, delimiter: str, width: int, source: str) -> None:
    """A quote that is never closed swallows the following rows into one cell."""
    line, rows = 1, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    with suppress(csv.Error):  # Raised for a cell too long to be real.
        for row in rows:
            if any(cell.partition("\n")[2].count(delimiter) >= width - 1 for cell in row):
                break
            line = rows.line_num + 1
        else:
            return
    raise HwadError(f"{source}, row {line}: a cell opens a quotation mark and does not close it. Remove or close it.")


def _read_workbook(path: Path, wanted: set[str], sheet: str | None) -> tuple[list[str], list[Any], np.ndarray]:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    try:
        book = CalamineWorkbook.from_path(path)
        chosen = [find_name(sheet, book.sheet_names, "sheet")] if sheet else book.sheet_names
        sheets = {
            name: [
                [text(cell) for cell in row]
                for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
            ]
            for name in chosen
        }
    except CalamineError as error:
        raise HwadError(f"Cannot read {path.name} as a workbook ({error}). Save it again as .xlsx or CSV.") from error
    tables = [name for name, rows in sheets.items() if any(_filled(row) > 1 for row in rows)]
    named = [
        name
        for name in tables
        if any(_filled(row) > 2 and wanted & set(map(folded, row)) for row in sheets[name][:TOP_ROWS])
    ]
    candidates = named or tables or chosen[:1]
    if len(candidates) > 1:
        raise HwadError(
            f"{path.name} has several sheets with a table: {listed(candidates)}. "
            "Name one with dataset.sheet=NAME (--sheet NAME for a saved model)."
        )
    rows = sheets[candidates[0]]
    position = _header_position(rows[:TOP_ROWS], wanted, path.name)
    body = rows[position + 1 :]
    columns = [pa.array([row[index] or None for row in body], pa.string()) for index in range(len(rows[position]))]
    return rows[position], columns, np.arange(len(body)) + position + 2


def _tidy(source: str, names: list[str], columns: list[Any], lines: np.ndarray, decimal: str | None) -> Cells:
    kept: dict[str, Any] = {}
    for position, (raw_name, column) in enumerate(zip(names, columns, strict=True)):
        name = " ".join(raw_name.split())
        if not name or name.startswith("Unnamed: "):
            if all(folded(cell or "") in MISSING_WORDS for cell in column.to_pylist()):
                continue
            if any(other != ROW_NAMES for other in kept):
                raise HwadError(f"{source}: column {position + 1} has values but no name. Name it or remove it.")
            name = ROW_NAMES
        elif name in kept:
            raise HwadError(f"{source}: two columns are named '{name}'. Rename or remove one.")
        kept[name] = column
    cells = Cells(source, kept, lines, decimal, int(lines[0]) - 1 if len(lines) else 0).without_empty_rows()
    if not len(cells):
        raise HwadError(f"{source} has a header but no rows. Add a row for each participant.")
    return cells
