"""The largest table that hwad reads. A file is measured first, since loading one past these can exhaust the memory."""

import re
import zipfile
from pathlib import Path
from typing import IO

from hwad.data.reading.layout import TOP_ROWS
from hwad.errors import HwadError

MAX_FILE_BYTES = 2**30
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 200_000, 50_000, 100_000_000
# A sheet is loaded as one rectangle of Python objects, empty cells included.
MAX_SHEET_CELLS = 20_000_000
BLOCK_BYTES = 2**24
# A cell with a value, from row 1,000 or column AAA on. Nearer ones span no large rectangle.
FAR_CELL = re.compile(rb'<c r="([A-Z]{3}|[A-Z]{1,2}(?=\d{4}))(\d+)"[^>]*(?<!/)><(?:v|is|f)\b')


def check_size(source: str, rows: int, columns: int, most_rows: int = MAX_ROWS) -> None:
    for count, most, what in (
        (rows, most_rows, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > most:
            raise HwadError(f"{source} has more than the limit of {most:,} {what}. Remove those that you do not need.")


def check_bytes(source: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise HwadError(f"{source} is larger than the limit of 1 GiB. Remove the rows or columns you do not need.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_sheet(sheet: IO[bytes], source: str, most_rows: int) -> None:
    rows, widest, block = 1, b"A", b""
    while more := sheet.read(BLOCK_BYTES):
        # With the end of the last block, in which a cell may have begun.
        block = block[-200:] + more
        if found := FAR_CELL.findall(block):
            rows = max(rows, int(found[-1][1]))
            widest = max({widest, *(letters for letters, _ in found)}, key=_column_number)
        if rows * _column_number(widest) > MAX_SHEET_CELLS:
            raise HwadError(
                f"A sheet of {source} reaches row {rows:,} and column {widest.decode()}, past a workbook's limit of "
                f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save the table as CSV."
            )
        check_size(f"A sheet of {source}", rows - TOP_ROWS, 1, most_rows)


def check_workbook(path: Path, most_rows: int) -> None:
    """A few kilobytes can unpack to gigabytes, or hold one stray cell a million rows down."""
    if not zipfile.is_zipfile(path):
        return  # An .xls file is not packed, and its sheets are small.
    with zipfile.ZipFile(path) as archive:
        check_bytes(f"Unpacked, {path.name}", sum(part.file_size for part in archive.infolist()))
        for name in (name for name in archive.namelist() if re.search(r"worksheets/[^/]+\.xml$", name)):
            with archive.open(name) as sheet:
                _check_sheet(sheet, path.name, most_rows)
