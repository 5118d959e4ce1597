"""Reads a file of any supported kind."""

import csv
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.reading.delimited import read_text
from hwad.data.reading.frames import cells_of_frame, read_parquet
from hwad.data.reading.layout import cells_of_sheet
from hwad.data.reading.workbook import read_workbook
from hwad.errors import HwadError

MAX_FILE_BYTES = 2**30
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}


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
        if path.suffix.lower() in {".parquet", ".pq"}:
            return cells_of_frame(read_parquet(path), path.name)
        found = read_workbook(path, wanted, sheet) if path.suffix.lower() in WORKBOOKS else read_text(path, wanted)
    except (pa.ArrowException, csv.Error, OSError) as error:
        reason = str(error).splitlines()[0][:150]
        raise HwadError(f"Cannot read {path.name}: {reason}. Save it again as CSV, Excel or Parquet.") from error
    return cells_of_sheet(path.name, found, DECIMAL_MARKS[decimal])
