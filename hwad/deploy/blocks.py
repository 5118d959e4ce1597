"""The predictors of a table to predict, a block of rows at a time.

A column is always parsed whole, so how a cell is read never depends on where a block ends.
"""

from collections.abc import Sequence

import pandas as pd

from hwad.data.cells import Cells
from hwad.data.shelf import Shelf
from hwad.data.threads import MOST_READING_THREADS, in_threads
from hwad.deploy.reader import Reader

BLOCK_ROWS, BLOCK_CELLS = 4096, 2**21


def row_blocks(rows: int, columns: int) -> list[slice]:
    size = max(1, min(BLOCK_ROWS, BLOCK_CELLS // columns))
    return [slice(start, start + size) for start in range(0, rows, size)]


class PredictorBlocks:
    def __init__(self, reader: Reader, cells: Cells, blocks: list[slice]) -> None:
        names, width = reader.schema.columns, max(1, BLOCK_CELLS // len(cells))
        self._shelf = Shelf(8 * len(cells) * len(names) if len(blocks) > 1 else 0)

        def shelved(group: Sequence[str]) -> range:
            frame = reader.predictors(cells, group)
            return self._shelf.put([frame[rows] for rows in blocks])

        groups = (names[start : start + width] for start in range(0, len(names), width))
        # For each group of columns, the place of each block.
        self._places = list(in_threads(shelved, groups, MOST_READING_THREADS))

    def __getitem__(self, block: int) -> pd.DataFrame:
        return pd.concat([self._shelf.get(places[block]) for places in self._places], axis=1)
