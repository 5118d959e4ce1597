"""Parquet files. A large one is read a few columns at a time."""

from pathlib import Path

import pandas as pd

from hwad.data.cells import Cells
from hwad.data.reading.frames import cells_of_frames
from hwad.data.reading.limits import check_size
from hwad.data.shelf import Shelf

CELLS_AT_ONCE = 2**21


def read_parquet(path: Path, most_rows: int) -> Cells:
    # Here, so that no other command waits for it at start-up.
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        rows, schema = file.metadata.num_rows, file.schema_arrow
        check_size(path.name, rows, file.metadata.num_columns, most_rows)
        stored = schema.pandas_metadata or {}
        header = [name for name in schema.names if name not in stored.get("index_columns", [])]
        # pandas restores categories of text, but not those of numbers.
        categorical = {each["name"] for each in stored.get("columns", []) if each["pandas_type"] == "categorical"}

        def part(names: list[str] | None) -> pd.DataFrame:
            frame = file.read(names, use_pandas_metadata=True).to_pandas()
            return frame.astype({name: "category" for name in frame if name in categorical})

        shelf, width = Shelf(8 * rows * len(header)), max(1, CELLS_AT_ONCE // max(1, rows))
        groups = [header[start : start + width] for start in range(0, len(header), width)] if shelf.on_disk else [None]
        return cells_of_frames(map(part, groups), header, path.name, shelf)
