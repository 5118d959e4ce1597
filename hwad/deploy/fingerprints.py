"""How a saved model recognises its training rows and people, from one-way hashes of them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset, folded
from hwad.data.ids import id_key
from hwad.data.people.copies import chance_matches
from hwad.data.rounding import MOST_CELLS, Grid

REFINEMENTS = (1, 2, 4, 8, 16)
# How often a stranger's row may be taken for a rounded training row.
FALSE_MATCHES = 1e-3
# If more strangers than this would equal a training row, a match says nothing.
MOST_ROW_CHANCE = 0.05


def _hashes(contents: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.blake2b(content, digest_size=8).digest() for content in contents), "<u8")


def _row_hashes(X: np.ndarray) -> np.ndarray:
    """At single precision, so that a program's last digits do not matter."""
    return _hashes(row.tobytes() for row in np.where(np.isnan(X), np.nan, X + 0.0).astype("<f4"))


def _cell_hashes(cells: np.ndarray) -> np.ndarray:
    return _hashes(cell.to_bytes(8, "little") for cell in cells.tolist())


def _separating_grid(X: np.ndarray, people: np.ndarray) -> Grid | None:
    """The coarsest grid that tells the people apart with room to spare, however their columns are correlated."""
    for refinement in REFINEMENTS:
        grid = Grid.of(X, refinement)
        coarser = Grid(grid.columns, 2 * grid.widths, grid.places)
        sharing = pd.Series(people).groupby(coarser.cells(X)).nunique() > 1
        if sharing.sum() <= FALSE_MATCHES * len(X) or (refinement == REFINEMENTS[-1] and sharing.mean() < 0.02):
            return grid
    return None


@dataclass
class Fingerprints:
    # Empty if the columns are so coarse that different people would match by chance.
    rows: np.ndarray
    # For each column that names people, their IDs.
    people: dict[str, np.ndarray]
    # To recognise rounded rows: the grid, the training rows' cells, and the chance that a given cell is among them.
    grid: Grid | None = None
    cells: np.ndarray | None = None
    cell_chance: float = 1.0
    # The chance that a stranger's row equals a training row.
    row_chance: float = 0.0

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        X = dataset.rows.X
        people = {name: np.unique(_hashes(key.encode() for key in keys)) for name, keys in dataset.person_keys.items()}
        row_chance = 2 * chance_matches(X) / (len(X) - 1)
        if row_chance > MOST_ROW_CHANCE:
            return cls(np.array([], "<u8"), people)
        found = cls(np.unique(_row_hashes(X)), people, _separating_grid(X, dataset.people), row_chance=row_chance)
        if found.grid is not None:
            found.cells = np.unique(_cell_hashes(found.grid.cells(X)))
            found.cell_chance = 2 * chance_matches(found.grid.steps(X)) / (len(X) - 1)
        return found

    def plain(self) -> dict[str, Any]:
        return vars(self) | {"grid": self.grid and vars(self.grid)}

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> Self:
        stored["grid"] = stored["grid"] and Grid(**stored["grid"])
        return cls(**stored)

    def has_rows(self, X: np.ndarray) -> np.ndarray:
        """Whether each row is a training row, as it was or with fewer digits."""
        known = np.isin(_row_hashes(X), self.rows)
        # Correlated columns match more often than independent ones, hence the margin.
        if (by_chance := self.row_chance * len(X)) > 0.1 and known.sum() < 4 * by_chance + 2:
            known[:] = False
        if self.grid is not None and self.cells is not None:
            for rows, cells in self.grid.origins(X, min(MOST_CELLS, FALSE_MATCHES / self.cell_chance)):
                known[rows[np.isin(_cell_hashes(cells), self.cells)]] = True
        return known

    def has_people(self, column: str, ids: list[str]) -> np.ndarray:
        # Models of format 1 hashed the IDs with their leading zeros.
        spellings = (_hashes(spell(text).encode() for text in ids) for spell in (id_key, folded))
        return np.any([np.isin(hashes, self.people[column]) for hashes in spellings], axis=0)
