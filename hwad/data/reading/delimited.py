"""Text tables: CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from hwad.data.dataset import folded
from hwad.data.reading.layout import TOP_ROWS, Sheet, filled, header_position
from hwad.data.reading.limits import BLOCK_BYTES, MAX_CELLS, check_size
from hwad.data.reading.text import (
    blocks_of_rows,
    not_a_text_table,
    of_one_encoding,
    open_text,
    quoted_cell,
    with_single_spaces,
)
from hwad.data.shelf import Shelf, ShelvedColumn
from hwad.data.threads import MOST_READING_THREADS, in_threads
from hwad.errors import HwadError

HEAD_CHARACTERS = 2**22
LINE_END = re.compile(r"\r\n?|\n")


class Block(NamedTuple):
    """Parsed rows, which are numbered from 1 in each block."""

    # Of its columns, on the shelf.
    places: range
    full_rows: int
    # The rows of another width.
    uneven: list[Any]
    open_quote: int | None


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


def _is_lined_up(head: str) -> bool:
    """Where spaces line the columns up, a run of them is one delimiter. Elsewhere two enclose an empty cell."""
    rows = [row for row in _top_rows(head, " ") if row]
    return len(set(map(len, rows[1:]))) != 1 or "" in rows[0][1:]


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
    with open_text(path) as file:
        head = of_one_encoding(file.read(HEAD_CHARACTERS), file)
        if "\0" in head[:4096]:
            raise not_a_text_table(path)
        delimiter = _delimiter(head, wanted)
        if lined_up := delimiter == " " and _is_lined_up(head):
            head = with_single_spaces(head)
        top = _top_rows(head, delimiter)
        position = header_position(top, wanted, path.name)
        names = _column_names(top[position], top[position + 1 :], path.name)

        rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
        for _ in islice(rows, position + 1):
            pass
        file.seek(0)
        above = "".join(file.readline() for _ in range(rows.line_num))
        if row := _row_with_open_quote(above, delimiter, len(names)):
            raise _open_quote_error(path.name, row)
        shelf = Shelf(path.stat().st_size)
        parse = partial(_parsed, delimiter=delimiter, width=len(names), shelf=shelf)
        blocks = in_threads(parse, blocks_of_rows(file, delimiter, lined_up), MOST_READING_THREADS)
        places, lines = _joined(blocks, position + 1, delimiter, path.name)
    columns = [ShelvedColumn(shelf, places, index, pa.string()) for index in range(len(names))]
    return Sheet(names, columns if shelf.on_disk else [column.load() for column in columns], lines)


def _column_names(header: list[str], below: list[list[str]], source: str) -> list[str]:
    """One for each cell of the rows below."""
    body = [row for row in below if filled(row) > 1]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
    check_size(source, len(body), width)
    if width == len(header) + 1 and any(row[-1].strip() for row in body):
        header = ["", *header]  # R's write.table gives the row names no header cell.
    if filled(header[width:]):
        raise HwadError(f"{source}: the header has {len(header)} cells but the rows have {width}. Make them agree.")
    return (header + [""] * width)[:width]


def _parsed(text: str, delimiter: str, width: int, shelf: Shelf) -> Block:
    """The rows of `width` cells go on the shelf, as columns of text."""
    keys, uneven, content = [str(index) for index in range(width)], [], text.encode()

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    # Arrow's threads can let go of their input while Python exits, which aborts the process if Python owns it.
    body = pa.allocate_buffer(len(content))
    with pa.FixedSizeBufferWriter(body) as writer:
        writer.write(content)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        # Only a single thread knows the rows' numbers.
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=body.size),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values='"' in text, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(keys, pa.string()),
            null_values=["", "NA"],
            strings_can_be_null=True,
        ),
    )
    spans_lines = '"' in text and len(content.splitlines()) > table.num_rows + len(uneven)
    open_quote = _row_with_open_quote(text, delimiter, width) if spans_lines else None
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    return Block(shelf.put(columns), table.num_rows, uneven, open_quote)


def _joined(blocks: Iterator[Block], before: int, delimiter: str, source: str) -> tuple[list[range], np.ndarray]:
    """The blocks' places, and the number in the file of each full row. `before` rows precede the first block."""
    places, lines, first_uneven = [], [np.empty(0, int)], None
    for block in blocks:
        if block.open_quote:
            raise _open_quote_error(source, before + block.open_quote)
        for row in block.uneven:
            # A row with a single cell is a note.
            if not first_uneven and filled(next(csv.reader([row.text], delimiter=delimiter), [])) > 1:
                first_uneven = HwadError(
                    f"{source}, row {before + row.number}: {row.actual_columns} cells where the other rows have "
                    f"{row.expected_columns}. Complete or remove the row, and quote any cell that contains "
                    f"'{delimiter}'."
                )
        count = block.full_rows + len(block.uneven)
        lines.append(before + np.setdiff1d(np.arange(1, count + 1), [row.number for row in block.uneven]))
        places.append(block.places)
        before += count
    # Only now, so that an open quote is named first wherever the blocks end.
    if first_uneven:
        raise first_uneven
    return places, np.concatenate(lines)


def _row_with_open_quote(text: str, delimiter: str, width: int) -> int | None:
    """A quote that is never closed swallows the following rows into one cell."""
    quoted = quoted_cell(delimiter)
    for cell in quoted.finditer(text):
        swallowed = "".join(LINE_END.split(cell[0], maxsplit=1)[1:])
        if swallowed and swallowed.count(delimiter) >= width - 1:
            return len(LINE_END.findall(quoted.sub("cell", text[: cell.start()]))) + 1
    return None


def _open_quote_error(source: str, row: int) -> HwadError:
    return HwadError(
        f"{source}, row {row}: a cell opens a quotation mark that runs on over what look like further rows. Remove or "
        "close it, or take the line breaks out of that cell."
    )
