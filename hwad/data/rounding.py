"""Finds a row again after it was saved with fewer digits.

Each row falls in one cell of a coarse grid. A rounded value stands for an interval, so its row may have come from any
of a few cells, and those are looked up. That takes linear time, and needs none of the original values.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hwad.data.scores import distinct_counts

MOST_COLUMNS, MOST_CELLS, BLOCK_ROWS = 32, 1024, 4096
# The grid aims at this many bits for a row, with from 2 to 32 steps to a column's interquartile range.
BITS, FEWEST_STEPS, MOST_STEPS = 40, 2, 32
MISSING_STEP = -(2**40)
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def last_places(X: np.ndarray) -> np.ndarray:
    """The place of each value's last digit: 0.01 for 3.25. Zeros count as digits up to the third; 0 means unrounded."""
    places, size = np.zeros(X.shape), np.abs(X)
    for power in range(-7, 7):
        place = 10.0**power
        # The tolerance is that of single precision.
        fits = np.abs(X - np.round(X / place) * place) <= 1.2e-7 * size
        places[fits & (size >= 100 * place) if power > 0 else fits] = place
    return places


@dataclass(frozen=True)
class Grid:
    columns: np.ndarray
    widths: np.ndarray
    # The last place to which each column was written. A value that reaches it has lost nothing.
    places: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, refinement: float = 1) -> Self:
        sample = X[:: len(X) // 2000 + 1]
        distinct = distinct_counts(np.sort(sample, axis=0))
        columns = np.sort(np.argsort(-distinct, kind="stable")[:MOST_COLUMNS])
        chosen = pd.DataFrame(sample[:, columns])
        spread = (chosen.quantile(0.75) - chosen.quantile(0.25)).to_numpy()
        spread = np.where(spread > 0, spread, chosen.std().to_numpy())
        # A normal variable fills about 2.6 interquartile ranges evenly.
        steps = 2 ** (BITS / max(1, int((distinct[columns] > 10).sum()))) / 2.6
        widths = np.where(spread > 0, spread, 1) / min(max(steps, FEWEST_STEPS) * refinement, MOST_STEPS)
        places = np.where(np.isnan(chosen), np.inf, last_places(chosen.to_numpy())).min(axis=0)
        return cls(columns, widths, places)

    def _steps(self, values: np.ndarray) -> np.ndarray:
        # The offset keeps round values off the edges.
        steps = np.floor(values / self.widths + 1 / np.pi).clip(MISSING_STEP + 1, -MISSING_STEP)
        return np.nan_to_num(steps, nan=MISSING_STEP).astype(np.int64)

    def steps(self, X: np.ndarray) -> np.ndarray:
        """Rows x the grid's columns: the position of each row's cell."""
        return self._steps(X[:, self.columns])

    def cells(self, X: np.ndarray) -> np.ndarray:
        """A number for each row's cell."""
        cells = np.zeros(len(X), dtype=np.uint64)
        for steps in self.steps(X).T:
            cells = _mixed(cells, steps)
        return cells

    def _spans(self, values: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first step that each value can have come from, and the number of such steps."""
        slack = np.where(places > self.places, 0.501 * places, 0)
        low = self._steps(values - slack)
        return low, self._steps(values + slack) - low + 1

    def origins(self, X: np.ndarray, most: float = MOST_CELLS) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of rows and cells: each cell from which a row could have been rounded.

        Rows that have lost no digit are left out, and so are those that fit more than `most` cells.
        """
        for start in range(0, len(X), BLOCK_ROWS):
            values = X[start : start + BLOCK_ROWS, self.columns]
            places = last_places(values)
            vague = self._spans(values, places)[1].prod(axis=1, dtype=float) > most
            # A value such as 2.0 more likely ends in a zero than has fewer digits than the rest of its row.
            places[vague] = np.minimum(places[vague], np.median(places[vague], axis=1, keepdims=True))
            low, spans = self._spans(values, places)
            rows = np.flatnonzero((places > self.places).any(axis=1) & (spans.prod(axis=1, dtype=float) <= most))
            cells = np.zeros(len(rows), dtype=np.uint64)
            for column in range(len(self.columns)):
                counts = spans[rows, column]
                offsets = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
                rows = np.repeat(rows, counts)
                cells = _mixed(np.repeat(cells, counts), low[rows, column] + offsets)
            yield rows + start, cells


def _mixed(cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Saved models hold what this gives, so it must not change."""
    cells = (cells + steps.astype(np.uint64) + np.uint64(1)) * MULTIPLIER
    return cells ^ (cells >> np.uint64(32))
