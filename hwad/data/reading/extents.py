"""How far a workbook's sheets reach, found without loading them."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from hwad.data.reading.layout import TOP_ROWS
from hwad.data.reading.limits import BLOCK_BYTES, MAX_SHEET_CELLS, MAX_XLS_CELLS, check_bytes, check_size
from hwad.errors import HwadError

# A cell with a value, from row 1,000 or column AAA on. Nearer ones span no large rectangle.
XLSX_FAR_CELL = re.compile(rb'<c r="([A-Z]{3}|[A-Z]{1,2}(?=\d{4}))(\d+)"[^>]*(?<!/)><(?:v|is|f)\b')
# The types of record that begin a row, and that hold a value or a formula.
XLSB_ROW, XLSB_VALUES = 0, range(2, 12)
# The record that begins a sheet, then its DIMENSIONS record with the number of rows and of columns.
XLS_USED_RANGE = re.compile(rb"(?s)\x09\x08\x10\0\0\x06\x10\0.*?\0\x02\x0e\0..\0\0(..[\0\1]\0).\0(.[\0\1])\0\0")
ODS_SHEET_OR_ROW = re.compile(rb"<table:table(?=(?:-row)?[\s/>])")
ODS_ROW_REPEATS = re.compile(rb'number-rows-repeated="(\d+)"')
ODS_CELL_REPEATS = re.compile(rb'number-columns-repeated="(\d+)"')


class Extent(NamedTuple):
    """Of what has been seen of a sheet so far."""

    sheet: str | int
    rows: int
    columns: int


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return _column_letters(before) + chr(ord("A") + last) if number else ""


def _of_xlsx(sheet: IO[bytes]) -> Iterator[Extent]:
    columns, block = 1, b""
    while more := sheet.read(BLOCK_BYTES):
        # With the end of the last block, in which a cell may have begun.
        block = block[-200:] + more
        if found := XLSX_FAR_CELL.findall(block):
            columns = max(columns, *map(_column_number, {letters for letters, _ in found}))
            yield Extent(sheet.name, int(found[-1][1]), columns)


def _xlsb_number(sheet: IO[bytes]) -> int | None:
    """Seven bits in each byte, whose eighth says that another follows. None at the end."""
    number = shift = 0
    while byte := sheet.read(1):
        number |= (byte[0] & 127) << shift
        if byte[0] < 128:
            return number
        shift += 7
    return None


def _of_xlsb(sheet: IO[bytes]) -> Iterator[Extent]:
    row = rows = columns = 0
    records = io.BufferedReader(sheet)  # type: ignore[type-var]
    while (kind := _xlsb_number(records)) is not None:
        position = int.from_bytes(records.read(_xlsb_number(records) or 0)[:4], "little") + 1
        if kind == XLSB_ROW:
            row = position
        elif kind in XLSB_VALUES and (row > rows or position > columns):
            rows, columns = max(rows, row), max(columns, position)
            yield Extent(sheet.name, rows, columns)


def _ods_pieces(content: IO[bytes]) -> Iterator[bytes]:
    """What follows each `<table:table`, up to the next sheet or row."""
    rest = b""
    while more := content.read(BLOCK_BYTES):
        *pieces, rest = ODS_SHEET_OR_ROW.split(rest + more)
        yield from pieces
    yield rest


def _of_ods(content: IO[bytes]) -> Iterator[Extent]:
    """Any row or cell can stand for many. Empty ones count only before a value, since they pad every sheet."""
    sheet = rows = columns = 0
    for piece in _ods_pieces(content):
        if not piece.startswith(b"-row"):
            sheet, rows, columns = sheet + 1, 0, 0
            continue
        repeats = ODS_ROW_REPEATS.search(piece.partition(b">")[0])
        rows += int(repeats[1]) if repeats else 1
        if (last_value := piece.rfind(b"office:value-type=")) >= 0:
            cells = piece[: piece.find(b">", last_value)]
            count = cells.count(b"<table:table-cell") + cells.count(b"<table:covered-table-cell")
            columns = max(columns, count + sum(int(each) - 1 for each in ODS_CELL_REPEATS.findall(cells)))
            yield Extent(sheet, rows, columns)


def _of_xls(path: Path) -> Iterator[Extent]:
    """As each sheet declares it, which includes cells that are only formatted."""
    for sheet, (rows, columns) in enumerate(XLS_USED_RANGE.findall(path.read_bytes())):
        yield Extent(sheet, int.from_bytes(rows, "little"), int.from_bytes(columns, "little"))


def _of_packed(path: Path) -> Iterator[Extent]:
    kinds = {r"worksheets/[^/]+\.xml$": _of_xlsx, r"worksheets/[^/]+\.bin$": _of_xlsb, r"^content\.xml$": _of_ods}
    with zipfile.ZipFile(path) as archive:
        check_bytes(f"Unpacked, {path.name}", sum(part.file_size for part in archive.infolist()))
        for pattern, extents in kinds.items():
            for name in filter(re.compile(pattern).search, archive.namelist()):
                with archive.open(name) as part:
                    yield from extents(part)


def check_workbook(path: Path, most_rows: int) -> None:
    """A few kilobytes can unpack to gigabytes, or hold one stray cell a million rows down."""
    with path.open("rb") as file:
        # Not `is_zipfile`, which also finds the zipped theme within an .xls file.
        is_packed = file.read(2) == b"PK"
    extents, most_cells = (_of_packed(path), MAX_SHEET_CELLS) if is_packed else (_of_xls(path), MAX_XLS_CELLS)
    spans: dict[str | int, int] = {}
    for sheet, rows, columns in extents:
        spans[sheet] = rows * columns
        if sum(spans.values()) > most_cells:
            raise HwadError(
                f"A sheet of {path.name} reaches row {rows:,} and column {_column_letters(columns)}, past a workbook's "
                f"limit of {most_cells:,} cells. Delete the rows and columns beyond the table, or save it as CSV."
            )
        check_size(f"A sheet of {path.name}", rows - TOP_ROWS, 1, most_rows)
