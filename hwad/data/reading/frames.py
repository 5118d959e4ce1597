"""DataFrames and Parquet files, whose columns keep their types."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from hwad.data.cells import Cells, as_text
from hwad.data.reading.layout import ROW_NAMES, Sheet, cells_of_sheet
from hwad.data.reading.limits import check_size

MOST_CODES = 10


def cells_of_frame(frame: pd.DataFrame, source: str) -> Cells:
    if any(frame.index.names):
        # An index that is also a column is there already.
        twice = [name for name in frame.index.names if name in frame.columns]
        frame = frame.reset_index(twice, drop=True) if twice else frame
        frame = frame.reset_index() if any(frame.index.names) else frame
    elif frame.index.nlevels > 1:
        frame = frame.reset_index(names=[f"(row names {level + 1})" for level in range(frame.index.nlevels)])
    elif not (types.is_integer_dtype(frame.index) and frame.index.is_unique and frame.index.is_monotonic_increasing):
        # Also the numbers of shuffled rows, which still hold their first order.
        frame = frame.reset_index(names=ROW_NAMES)
    names, columns, categorical = [], [], []
    for name, column in frame.items():
        names.append(str(name))
        columns.append(_array(column))
        if _holds_categories(column):
            categorical.append(str(name))
    return cells_of_sheet(source, Sheet(names, columns, np.arange(len(frame)) + 1), ".", categorical)


def read_parquet(path: Path, most_rows: int) -> pd.DataFrame:
    """pandas restores categories of text, but not those of numbers."""
    # Here, so that no other command waits for it at start-up.
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(path)
    check_size(path.name, about.num_rows, about.num_columns, most_rows)
    frame = pd.read_parquet(path)
    stored = (pyarrow.parquet.read_schema(path).pandas_metadata or {}).get("columns", [])
    categorical = [each["name"] for each in stored if each["pandas_type"] == "categorical" and each["name"] in frame]
    return frame.astype(dict.fromkeys(categorical, "category"))


def _array(column: pd.Series) -> Any:
    if types.is_timedelta64_dtype(column):
        column = column / pd.Timedelta(days=1)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == object and types.infer_dtype(column) == "bytes":
        column = column.str.decode("utf-8", "backslashreplace")
    if types.is_float_dtype(column):
        return pa.array(column.astype(float), from_pandas=True)
    if types.is_integer_dtype(column):
        return pa.array(column, from_pandas=True)
    return as_text(pa.array(column.astype("string"), from_pandas=True))


def _holds_categories(column: pd.Series) -> bool:
    """Also a few codes such as "1" and "2" that are stored as text. Other text is read as in a CSV file."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind != "O" or types.infer_dtype(column) != "string":
        return False
    levels = column.dropna().unique()
    return 0 < len(levels) <= MOST_CODES and all(level.isdigit() for level in levels)
