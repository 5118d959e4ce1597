"""Whether the rows that something ties together resemble each other as one person's rows do.

Every check gives pairs of tied rows, each with strangers for comparison: the nearest rows that are not tied to it.
Nearness matters. People of one age are alike, but hardly more so than people a year apart.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from hwad.data.dataset import Dataset
from hwad.data.scores import normal_scores

STRANGERS, MOST_COLUMNS, MOST_PAIRS = 20, 128, 400
# The share of pairs, beyond chance, that must be closer than all their strangers. Clean real tables reach 0.14.
CLOSER = 0.2
# In a sorted column this share of the steps go one way; a second sort key starts again now and then.
SORTED = 0.85
NOBODY, SMALLEST_SITE = -1, 30


@dataclass(frozen=True)
class Evidence:
    """How much of the way from chance to always the pairs go, and how likely chance is to do that."""

    excess: float = 0.0
    p: float = 1.0

    @classmethod
    def of(cls, hits: np.ndarray, chances: np.ndarray) -> Self:
        if not len(hits) or (chance := float(chances.mean())) >= 1:
            return cls()
        return cls((hits.mean() - chance) / (1 - chance), float(bdtrc(int(hits.sum()) - 1, len(hits), chance)))


@dataclass(frozen=True)
class Pairs:
    rows: np.ndarray
    # One for each row, or a few of which the closest counts.
    partners: np.ndarray
    # Pairs x STRANGERS, with NOBODY where there are too few.
    strangers: np.ndarray


def spread_out(count: int, most: int) -> np.ndarray:
    """At most `most` positions below `count`, the same every time."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def rows_beside(order: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """For each stretch from `start` up to `end` in `order`, the nearest rows outside it."""
    start, end = start.clip(0, len(order)), end.clip(0, len(order))
    before = np.minimum(start, np.maximum(STRANGERS // 2, STRANGERS - (len(order) - end)))[:, None]
    place = np.arange(STRANGERS)
    positions = np.where(place < before, start[:, None] - 1 - place, end[:, None] + place - before)
    return np.append(order, NOBODY)[np.minimum(positions, len(order))]


@dataclass(frozen=True)
class Likeness:
    """The predictors on one scale, less each class's mean, so that the class itself makes no two rows alike."""

    scores: np.ndarray
    names: np.ndarray
    y: np.ndarray
    # Each row's class and site together.
    strata: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        chosen, y = spread_out(dataset.X.shape[1], MOST_COLUMNS), dataset.bands
        scores = normal_scores(dataset.rows.X[:, chosen])
        for code in np.unique(y):
            scores[y == code] -= scores[y == code].mean(axis=0)
        # A site makes its rows alike too, and can have values of its own. A small one may be a single person.
        for site in set(() if dataset.sites is None else dataset.sites):
            if (here := dataset.sites == site).sum() >= SMALLEST_SITE:
                scores[here] -= scores[here].mean(axis=0)
        strata = y if dataset.sites is None else y + len(dataset.outcome.band_names) * pd.factorize(dataset.sites)[0]
        likeness = cls(np.ascontiguousarray(scores, dtype=np.float32), dataset.X.columns.to_numpy()[chosen], y, strata)
        likeness.scores[:, likeness.sorted_columns(np.arange(len(y)))] = 0
        return likeness

    def stretches(self, order: np.ndarray) -> list[np.ndarray]:
        """The rows of each stratum, in this order."""
        return [order[each] for each in pd.Series(order).groupby(self.strata[order]).indices.values()]

    def sorted_columns(self, order: np.ndarray) -> np.ndarray:
        """Rows that follow each other are alike in a column by which they were sorted, whoever they are."""
        steps = np.vstack([np.diff(self.scores[rows[:2000]], axis=0) for rows in self.stretches(order)])
        up, down = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        return np.maximum(up, down) >= SORTED * (up + down)

    def take(self, rows: np.ndarray) -> Likeness:
        return Likeness(self.scores[rows], self.names, self.y[rows], self.strata[rows])

    def distances(self, rows: np.ndarray, others: np.ndarray, ignored: np.ndarray) -> np.ndarray:
        """Squared, from each row to each of its `others`, without the `ignored` columns."""
        gaps = self.scores[others] - self.scores[rows, None]
        gaps[..., ignored] = 0
        return np.einsum("pkc,pkc->pk", gaps, gaps)

    def closeness(self, pairs: Pairs, ignored: np.ndarray) -> Evidence:
        """How often the partner is closer than every stranger."""
        known = pairs.strangers != NOBODY
        distances = self.distances(pairs.rows, np.column_stack([pairs.partners, pairs.strangers]), ignored)
        partners = distances.shape[1] - STRANGERS
        partner = distances[:, :partners].min(axis=1)
        stranger = np.where(known, distances[:, partners:], np.inf).min(axis=1)
        # Identical rows are another check's matter, and in a coarse table they are chance.
        return Evidence.of((partner > 0) & (partner < stranger), partners / (partners + known.sum(axis=1)))

    def agreement(self, pairs: Pairs) -> Evidence:
        """How often the partner has the row's class."""
        known, own = pairs.strangers != NOBODY, self.y[pairs.rows]
        hits = self.y[pairs.partners] == own
        alike = (known & (self.y[pairs.strangers] == own[:, None])).sum(axis=1)
        return Evidence.of(hits, (alike + hits) / (known.sum(axis=1) + 1))
