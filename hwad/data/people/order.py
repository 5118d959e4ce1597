"""What is left of a lost ID: the order of the rows, and a column that counts the visits."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtr

from hwad.data.people.likeness import (
    MOST_PAIRS,
    NOBODY,
    STRANGERS,
    Evidence,
    Likeness,
    Pairs,
    rows_beside,
    spread_out,
)

# Strangers stand at least this many rows away. A person with many rows needs the larger gaps.
GAPS = (2, 5, 12, 30, 80, 200, 500)
# A gap may span this share of a stratum. The more it spans, the more a slow drift or a batch looks like a person.
WIDEST_GAP, DRIFT = 0.25, 1.5
FEWEST_IN_A_STRATUM = 8
# Two rows of a counter share its value at least this often by chance.
COARSE = 0.08
# In a block of visits the next person may stand this many rows on, since not everyone came back.
FOLLOWING = 2
# A cut between runs is judged by this many rows on each side.
ROWS_AT_A_CUT = 3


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


class NearestRows:
    """A sample of the rows, each with the row that is most like it."""

    def __init__(self, likeness: Likeness) -> None:
        self.likeness, self.rows = likeness, spread_out(len(likeness.y) - 1, MOST_PAIRS)
        sample = likeness.scores[spread_out(len(likeness.y), 2000)]
        # A counter would pull a person's rows apart, so the coarse columns are left out where others remain.
        fine = np.array([_chance_of_equal(column) < COARSE / 2 for column in sample.T])
        self.nearest, self.distances = likeness.nearest(self.rows, fine if fine.sum() >= 3 else np.ones_like(fine))

    def stacked_visits(self) -> Evidence:
        """Whether the row after a row is most like the row after its nearest, as when visits follow in blocks."""
        size = len(self.likeness.y)
        far = (np.abs(self.nearest - self.rows) > STRANGERS // 2) & (self.nearest < size - FOLLOWING)
        rows, nearest = self.rows[far] + 1, self.nearest[far]
        partners = nearest[:, None] + 1 + np.arange(FOLLOWING)
        strangers = rows_beside(np.arange(size), nearest, nearest + 1 + FOLLOWING)
        strangers[strangers == rows[:, None]] = NOBODY
        return self.likeness.closeness(Pairs(rows, partners, strangers), np.array([], dtype=int))

    def counter_p(self, codes: np.ndarray) -> float:
        """Alike rows usually share a value more often than chance, but one person's rows never share a visit."""
        chance = _chance_of_equal(codes)
        pairs, first = np.unique(np.sort([self.rows, self.nearest], axis=0), axis=1, return_index=True)
        equal = (codes[pairs[0]] == codes[pairs[1]])[np.argsort(self.distances[first])]
        # Where few people came twice, they are among the closest pairs.
        parts = [equal[: len(equal) // part] for part in (1, 2, 4)]
        found = [float(bdtr(each.sum(), len(each), chance)) for each in parts if each.sum() < chance * len(each) / 2]
        return len(parts) * min(found, default=1.0)


def could_count_visits(codes: np.ndarray) -> bool:
    return COARSE <= _chance_of_equal(codes) < 1


def _chance_of_equal(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1)) / (len(values) * (len(values) - 1))


def runs_of_neighbours(likeness: Likeness, order: np.ndarray, count: int) -> np.ndarray:
    """A code for each of `count` runs of about equal length, cut where the rows on the two sides are least alike."""
    ignored, side = likeness.sorted_columns(order), np.arange(ROWS_AT_A_CUT)
    cuts = np.arange(1, len(order))
    apart = np.full(len(cuts), np.inf)
    for block in np.array_split(cuts, len(cuts) // 10_000 + 1):
        after = order[np.minimum(block[:, None] + side, len(order) - 1)]
        for back in side:
            before = order[np.maximum(block - 1 - back, 0)]
            apart[block - 1] = np.minimum(apart[block - 1], likeness.distances(before, after, ignored).min(axis=1))
    window = np.round(cuts * count / len(order)).astype(int)
    chosen = pd.Series(apart, index=cuts).groupby(window).idxmax()
    codes = np.empty(len(order), dtype=int)
    codes[order] = np.searchsorted(chosen.loc[1 : count - 1].to_numpy(), np.arange(len(order)), side="right")
    return codes
