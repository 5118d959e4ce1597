"""The largest table that hwad reads. A file is measured first, since loading one past these can exhaust the memory."""

from hwad.errors import HwadError

MAX_FILE_BYTES = 2**30
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 200_000, 50_000, 100_000_000
# A sheet is loaded as one rectangle of Python objects, empty cells included.
MAX_SHEET_CELLS = 20_000_000
# The library holds the sheets of an .xls file twice over.
MAX_XLS_CELLS = 10_000_000
BLOCK_BYTES = 2**24


def _check_count(source: str, count: int, most: int, what: str) -> None:
    if count > most:
        raise HwadError(f"{source} has more than the limit of {most:,} {what}. Remove those that you do not need.")


def check_cells(source: str, cells: int) -> None:
    _check_count(source, cells, MAX_CELLS, "cells")


def check_size(source: str, rows: int, columns: int, most_rows: int = MAX_ROWS) -> None:
    _check_count(source, rows, most_rows, "rows")
    _check_count(source, columns, MAX_COLUMNS, "columns")
    check_cells(source, rows * columns)


def check_bytes(source: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise HwadError(f"{source} is larger than the limit of 1 GiB. Remove the rows or columns you do not need.")
