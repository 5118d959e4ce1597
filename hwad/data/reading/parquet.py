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

    about, schema = pyarrow.parquet.read_metadata(path), pyarrow.parquet.read_schema(path)
    check_size(path.name, about.num_rows, about.num_columns, most_rows)
    stored = schema.pandas_metadata or {}
    index = [name for name in stored.get("index_columns", []) if isinstance(name, str)]
    header = [name for name in schema.names if name not in index]
    # pandas restores categories of text, but not those of numbers.
    categorical = {each["name"] for each in stored.get("columns", []) if each["pandas_type"] == "categorical"}

    def part(names: list[str] | None) -> pd.DataFrame:
        frame = pd.read_parquet(path, columns=names)
        return frame.astype({name: "category" for name in frame if name in categorical})

    shelf, width = Shelf(8 * about.num_rows * len(header)), max(1, CELLS_AT_ONCE // max(1, about.num_rows))
    # Columns can be asked for by name unless names repeat, or the index was dropped after pandas wrote the file.
    in_parts = shelf.on_disk and len(set(schema.names)) == len(schema.names) and set(index) <= set(schema.names)
    groups = [header[start : start + width] for start in range(0, len(header), width)] if in_parts else [None]
    return cells_of_frames(map(part, groups), header, path.name, shelf)
