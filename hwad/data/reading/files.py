"""Reads a file of any supported kind."""

import csv
import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.reading import limits
from hwad.data.reading.delimited import read_text
from hwad.data.reading.frames import cells_of_frame
from hwad.data.reading.layout import cells_of_sheet
from hwad.data.reading.parquet import read_parquet
from hwad.data.reading.statistical import R_FILES, READSTAT, read_r, read_with_readstat
from hwad.data.reading.workbook import read_workbook
from hwad.errors import HwadError

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}


def read_cells(
    path: str | Path,
    expect: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    most_rows: int = limits.MAX_CELLS,
) -> Cells:
    """`expect` holds column names of which the header has at least one; it tells the header from titles.

    Only a table that trains a model has a limit on its rows as such.
    """
    if decimal not in DECIMAL_MARKS:
        raise HwadError(f"The decimal mark cannot be '{decimal}'. Choose point or comma.")
    path = Path(path).expanduser()
    if not path.is_file():
        raise HwadError(f"There is no file {path}. Check the path; it must name a table, such as a CSV or Excel file.")
    limits.check_bytes(path.name, path.stat().st_size)
    wanted = {folded(name) for name in expect}
    kind = path.suffix.lower()
    try:
        if kind == ".gz":
            with tempfile.TemporaryDirectory() as folder:
                return read_cells(_unpacked(path, Path(folder, path.stem)), expect, sheet, decimal, most_rows)
        if kind in {".parquet", ".pq"}:
            return read_parquet(path, most_rows)
        if kind in READSTAT:
            return cells_of_frame(read_with_readstat(path, most_rows), path.name)
        if kind in R_FILES:
            with path.open("rb") as file:
                return cells_of_frame(read_r(file, path.name, sheet, most_rows), path.name)
        found = (
            read_workbook(path, wanted, sheet, most_rows) if kind in WORKBOOKS else read_text(path, wanted, most_rows)
        )
    except UnicodeError:
        raise HwadError(f"{path.name} mixes several text encodings. Save all of it as CSV (UTF-8).") from None
    except (pa.ArrowException, csv.Error, OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        reason = str(error).splitlines()[0][:150]
        raise HwadError(f"Cannot read {path.name}: {reason}. Save it again as CSV, Excel or Parquet.") from error
    return cells_of_sheet(path.name, found, DECIMAL_MARKS[decimal])


def _unpacked(path: Path, copy: Path) -> Path:
    """It stops just past the size limit, which reading the copy then reports."""
    with gzip.open(path) as packed, copy.open("wb") as file:
        while file.tell() <= limits.MAX_FILE_BYTES and (block := packed.read(limits.BLOCK_BYTES)):
            file.write(block)
    return copy


def table_name(path: str | Path) -> str:
    return Path(Path(path).name.removesuffix(".gz")).stem
