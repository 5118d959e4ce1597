"""DataFrames, whose columns keep their types."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from hwad.data.cells import Cells, as_text
from hwad.data.reading.layout import ROW_NAMES, Sheet, cells_of_sheet
from hwad.data.shelf import Shelf, ShelvedColumn

MOST_CODES = 10


def cells_of_frame(frame: pd.DataFrame, source: str) -> Cells:
    return cells_of_frames([frame], frame.columns, source, Shelf(0))


def cells_of_frames(parts: Iterable[pd.DataFrame], header: Collection[Any], source: str, shelf: Shelf) -> Cells:
    """Of a table that comes a few columns at a time, each part with the same index. `header` names them all."""
    names, columns, categorical = [], [], []
    for position, part in enumerate(parts):
        for name, column in (part if position else _with_index_as_columns(part, header)).items():
            names.append(str(name))
            columns.append(_array(column))
            if shelf.on_disk:
                columns[-1] = ShelvedColumn(shelf, [shelf.put([columns[-1]])], 0, columns[-1].type)
            if _holds_categories(column):
                categorical.append(str(name))
    return cells_of_sheet(source, Sheet(names, columns, np.arange(len(part)) + 1), ".", categorical)


def _with_index_as_columns(frame: pd.DataFrame, header: Collection[Any]) -> pd.DataFrame:
    if any(frame.index.names):
        # An index that is also a column is there already.
        twice = [name for name in frame.index.names if name in header]
        frame = frame.reset_index(twice, drop=True) if twice else frame
        return frame.reset_index() if any(frame.index.names) else frame
    if frame.index.nlevels > 1:
        return frame.reset_index(names=[f"(row names {level + 1})" for level in range(frame.index.nlevels)])
    if types.is_integer_dtype(frame.index) and frame.index.is_unique and frame.index.is_monotonic_increasing:
        return frame
    # Also the numbers of shuffled rows, which still hold their first order.
    return frame.reset_index(names=ROW_NAMES)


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
