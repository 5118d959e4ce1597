"""Rows that are copies of one another, exactly or with fewer digits."""

import numpy as np
from scipy.sparse import coo_array, csgraph

from hwad.data.rounding import Grid, last_places

# A rounded row is compared with this many rows of each cell that it could have come from.
MOST_IN_A_CELL = 6
MOST_COMPARED_CELLS = 4_000_000


def identical_rows(X: np.ndarray) -> np.ndarray:
    """A code for each row; rows with the same values, missing ones included, share theirs."""
    codes: dict[bytes, int] = {}
    canonical = np.where(np.isnan(X), np.nan, X + 0.0)
    return np.array([codes.setdefault(row.tobytes(), len(codes)) for row in canonical])


def chance_matches(X: np.ndarray) -> float:
    """How many pairs of rows would be identical if the columns were independent."""
    expected = len(X) * (len(X) - 1) / 2
    for column in X.T:
        shares = np.unique(column, return_counts=True)[1] / len(X)
        expected *= float(shares @ shares)
        if expected < 1e-12:
            break
    return expected


def rounded_copies(X: np.ndarray) -> np.ndarray:
    """A code for each row, which a row shares with its rounded copies, unless chance explains them."""
    copies, originals = _pairs_in_one_cell(X)
    kept, places = np.zeros(len(copies), dtype=bool), []
    block = max(1, MOST_COMPARED_CELLS // X.shape[1])
    for start in range(0, len(copies), block):
        copy, original = X[copies[start : start + block]], X[originals[start : start + block]]
        place, gaps = last_places(copy), np.abs(copy - original)
        agree = (gaps <= 0.501 * place) | (np.isnan(copy) & np.isnan(original))
        found = agree.all(axis=1) & (gaps > 0).any(axis=1)
        kept[start : start + block] = found
        places.append(place[found])
    if not kept.any():
        return np.arange(len(X))
    usual_places = np.median(np.vstack(places), axis=0)
    rounded = np.round(X / np.where(usual_places > 0, usual_places, 1e-9))
    if chance_matches(rounded) >= len(set(copies[kept])) / 4:
        return np.arange(len(X))
    graph = coo_array((np.ones(kept.sum()), (copies[kept], originals[kept])), shape=(len(X), len(X)))
    return csgraph.connected_components(graph, directed=False)[1]


def _pairs_in_one_cell(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    grid = Grid.of(X)
    own = grid.cells(X)
    order = np.argsort(own)
    ordered, pairs = own[order], []
    for rows, cells in grid.origins(X):
        first = np.searchsorted(ordered, cells)
        for offset in range(MOST_IN_A_CELL):
            position = np.minimum(first + offset, len(X) - 1)
            found = (ordered[position] == cells) & (order[position] != rows)
            pairs.append([rows[found], order[position[found]]])
    copies, originals = np.hstack(pairs)
    return copies, originals
