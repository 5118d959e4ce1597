"""Text tables: CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from hwad.data.dataset import folded
from hwad.data.reading.layout import TOP_ROWS, Sheet, filled, header_position
from hwad.data.reading.limits import BLOCK_BYTES, MAX_CELLS, check_size
from hwad.errors import HwadError

HEAD_CHARACTERS = 2**22
# A quoted cell, which stays as it is, or a run of spaces between cells.
QUOTED_OR_SPACES = re.compile(r'("[^"]*")| +')


def _top_rows(text: str, delimiter: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), TOP_ROWS))


def _delimiter(head: str, wanted: set[str]) -> str:
    """One that sets a wanted name apart, then any but the space, then the one on whose width most rows agree."""

    def agreement(delimiter: str) -> tuple[bool, bool, int, int]:
        try:
            rows = [row for row in _top_rows(head, delimiter) if len(row) > 1]
        except csv.Error:
            rows = []
        widths = Counter(map(len, rows))
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        named = any(wanted & set(map(folded, row)) for row in rows)
        return named, delimiter != " " and count > 0, count, width

    return max("\t;,| ", key=agreement)


def _with_single_spaces(text: str) -> str:
    """Where spaces line the columns up, a run of them is one delimiter. Elsewhere two enclose an empty cell."""
    rows = [row for row in _top_rows(text[:HEAD_CHARACTERS], " ") if row]
    if len(set(map(len, rows[1:]))) == 1 and "" not in rows[0][1:]:
        return text
    return "\n".join(QUOTED_OR_SPACES.sub(lambda match: match[1] or " ", line.strip()) for line in text.splitlines())


def _check_rows(path: Path, wanted: set[str], most_rows: int) -> None:
    """From the bytes alone, whose delimiters and line ends are the same in every encoding that is read."""
    with path.open("rb") as file:
        head = file.read(HEAD_CHARACTERS).replace(b"\0", b"").decode("latin-1")
        width = max(map(filled, _top_rows(head, _delimiter(head, wanted))), default=0)
        most_lines = min(most_rows, MAX_CELLS // max(1, width)) + TOP_ROWS
        file.seek(0)
        if (
            sum(block.count(b"\n") or block.count(b"\r") for block in iter(lambda: file.read(BLOCK_BYTES), b""))
            <= most_lines
        ):
            return
    # A spreadsheet can add empty rows, and a quoted cell can span lines, so the rows are now counted with care.
    rows, in_quotes = 0, False
    with path.open(encoding="latin-1") as lines:
        for line in lines:
            in_quotes ^= line.count('"') % 2 == 1
            rows += not in_quotes and bool(line.strip('\t;,| "\n\0'))
            if rows > most_lines:
                check_size(path.name, rows, width, most_rows)


def read_text(path: Path, wanted: set[str], most_rows: int) -> Sheet:
    if path.stat().st_size > HEAD_CHARACTERS:
        _check_rows(path, wanted, most_rows)
    decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded))[:4096]:
        raise HwadError(f"{path.name} is not a text table. Save it as CSV (UTF-8), Excel (.xlsx) or Parquet.")
    delimiter = _delimiter(text[:HEAD_CHARACTERS], wanted)
    if delimiter == " ":
        text = _with_single_spaces(text)
    head = text[:HEAD_CHARACTERS]
    top = _top_rows(head, delimiter)
    position = header_position(top, wanted, path.name)
    names, body = top[position], [row for row in top[position + 1 :] if filled(row) > 1]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(names)
    check_size(path.name, len(body), width)
    if width == len(names) + 1 and any(row[-1].strip() for row in body):
        names = ["", *names]  # R's write.table gives the row names no header cell.
    if filled(names[width:]):
        raise HwadError(f"{path.name}: the header has {len(names)} cells but the rows have {width}. Make them agree.")
    names = (names + [""] * width)[:width]

    stream = io.StringIO(head, newline="")
    for _ in islice(csv.reader(stream, delimiter=delimiter), position + 1):
        pass
    # An ASCII file is UTF-8 already, and a large one is slow to copy.
    content = decoded.raw if delimiter != " " and text.isascii() and len(text) == len(decoded.raw) else text.encode()
    rest = pa.py_buffer(content)[len(head[: stream.tell()].encode()) :]
    table, uneven = _parse(rest if len(rest) else pa.py_buffer(b"\n"), delimiter, width, quoted='"' in text)
    if '"' in text and text.count("\n") > position + table.num_rows + len(uneven):
        _refuse_open_quote(text, delimiter, width, path.name)
    for row in uneven:
        # A row with a single cell is a note.
        if filled(next(csv.reader([row.text], delimiter=delimiter), [])) > 1:
            raise HwadError(
                f"{path.name}, row {row.number + position + 1}: {row.actual_columns} cells where the other rows have "
                f"{width}. Complete or remove the row, and quote any cell that contains '{delimiter}'."
            )
    lines = np.setdiff1d(np.arange(1, table.num_rows + len(uneven) + 1), [row.number for row in uneven])
    return Sheet(names, table.columns, lines + position + 1)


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
