"""What is left of a lost ID: the order of the rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hwad.data.columns import Columns
from hwad.data.people.likeness import (
    MOST_PAIRS,
    Evidence,
    Likeness,
    Pairs,
    rows_beside,
    spread_out,
)
from hwad.data.people.values import ordered_codes

# Strangers stand at least this many rows away. A person with many rows needs the larger gaps.
GAPS = (2, 5, 12, 30, 80, 200, 500)
# A gap may span this share of a stratum. The more it spans, the more a slow drift or a batch looks like a person.
WIDEST_GAP, DRIFT = 0.25, 1.5
FEWEST_IN_A_STRATUM = 8
# A cut between runs is judged by the pairs of rows up to this far apart that it would part.
REACH = 150


def row_orders(columns: Columns, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The orders in which a person's rows could follow each other: the table's, and that of a unique ID or time."""
    orders = {"": np.arange(len(rows))}
    for name in [*columns.identifiers, *columns.dates]:
        values = columns.values(name)[rows]
        order = np.argsort(ordered_codes(values), kind="stable")
        nearly_unique = pd.Series(values).nunique() >= 0.9 * len(rows)
        if nearly_unique and not any(np.array_equal(order, each) for each in orders.values()):
            orders[name] = order
    return orders


def alike_neighbours(likeness: Likeness, order: np.ndarray) -> Iterator[Evidence]:
    """Whether each row is closer to the next than to rows further on, at each gap.

    Rows are compared within a stratum, so that a run of one class or site is not taken for a person.
    """
    stretches = [rows for rows in likeness.stretches(order) if len(rows) >= FEWEST_IN_A_STRATUM]
    ignored = likeness.sorted_columns(order)
    for gap in GAPS:
        parts, spans = [], []
        for rows in stretches:
            if gap <= WIDEST_GAP * len(rows):
                first = spread_out(len(rows) - 1, 1 + MOST_PAIRS * len(rows) // len(order))
                parts.append((rows[first], rows[first + 1], rows_beside(rows, first - gap, first + gap + 1)))
                spans += [(gap - GAPS[0]) / len(rows)] * len(first)
        if parts:
            found = likeness.closeness(Pairs(*map(np.concatenate, zip(*parts, strict=True))), ignored)
            yield Evidence(found.excess - DRIFT * float(np.mean(spans)), found.p)


def _likeness_across(likeness: Likeness, order: np.ndarray, reach: int) -> np.ndarray:
    """For the cut before each row but the first, how alike the pairs are that it would part."""
    scores = likeness.scores[order][:, ~likeness.sorted_columns(order)]
    squares = [np.square(scores[lag:] - scores[:-lag]).sum(axis=1) for lag in range(1, reach + 1)]
    # On this scale a row's closest neighbours count, and strangers hardly do.
    closest = np.min([each[: len(order) - reach] for each in squares], axis=0)
    scale = max(float(np.quantile(closest, 0.25)), 1e-6)
    across = np.zeros(len(order) - 1)
    for lag, each in enumerate(squares, start=1):
        across += np.convolve(np.exp(-(each / scale).astype(float)), np.ones(lag))
    return across


def runs_of_neighbours(likeness: Likeness, order: np.ndarray, count: int) -> np.ndarray:
    """A code for each of `count` runs of about equal length, cut where the rows on the two sides are least alike."""
    cuts, across = np.arange(1, len(order)), _likeness_across(likeness, order, min(REACH, len(order) // count))
    window = np.round(cuts * count / len(order)).astype(int)
    chosen = pd.Series(across, index=cuts).groupby(window).idxmin()
    codes = np.empty(len(order), dtype=int)
    codes[order] = np.searchsorted(chosen.loc[1 : count - 1].to_numpy(), np.arange(len(order)), side="right")
    return codes
