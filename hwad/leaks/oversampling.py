"""Rows that were interpolated between others of their class, as SMOTE and its relatives do."""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from hwad.data.dataset import Dataset
from hwad.data.people.likeness import spread_out
from hwad.data.scores import distinct_counts
from hwad.leaks.finding import Finding

MOST_EXAMINED, NEIGHBOURS, MOST_COLUMNS, FEWEST_COLUMNS, FEWEST_VALUES = 80, 40, 40, 3, 15
# How far from straight the angle at an interpolated row may be, in radians. Rounding bends it.
BENDS = (1e-4, 1e-3, 0.01, 0.03, 0.1)
# By chance, this many times a bend holds at least this many times the angles. Interpolation adds few.
NEAR_MISS, FALSE_STOPS = 3, 1e-4
FEWEST_POINTS, FEWEST_FOUND, SMALLEST_SHARE = 4.5, 6, 0.08


def _bends(row: np.ndarray, others: np.ndarray, shortest: np.ndarray) -> np.ndarray:
    """For each two of the row's nearest rows, how far from a straight line they pass through it."""
    steps = others - row
    # Rows line up by chance if they differ in two columns only, or by a few points of a score.
    steps = steps[(np.abs(steps) > shortest).sum(axis=1) >= FEWEST_COLUMNS]
    lengths = np.linalg.norm(steps, axis=1)
    nearest = np.argsort(lengths)[:NEIGHBOURS]
    directions = steps[nearest] / lengths[nearest, None]
    cosines = (directions @ directions.T)[np.triu_indices(len(nearest), 1)]
    # Where most neighbours lie along one line, the columns are functions of each other.
    if not len(cosines) or np.median(np.abs(cosines)) > 0.95:
        return np.array([])
    return np.arccos(np.minimum(-cosines[cosines < -0.9], 1))


def _interpolated_share(X: np.ndarray, shortest: np.ndarray) -> float:
    """The share of these rows that lie between two others, or 0 if chance explains them."""
    examined = spread_out(len(X), MOST_EXAMINED)
    sizes = np.einsum("rc,rc->r", X, X)
    bends = []
    for row in examined:
        squares = sizes - 2 * X @ X[row]
        near = np.argpartition(squares, min(2 * NEIGHBOURS, len(X) - 1))[: 2 * NEIGHBOURS]
        bends.append(_bends(X[row], X[near], shortest))
    shares = [0.0]
    for limit in BENDS:
        found = sum((each < limit).any() for each in bends)
        straight, nearly = ((np.concatenate(bends) < each).sum() for each in (limit, NEAR_MISS * limit))
        beyond_chance = straight > nearly / 2 and bdtrc(straight - 1, nearly, 1 / NEAR_MISS) < FALSE_STOPS
        if beyond_chance and found >= max(FEWEST_FOUND, SMALLEST_SHARE * len(examined)):
            shares.append(found / len(examined))
    return max(shares)


def oversampled(dataset: Dataset) -> Iterator[Finding]:
    X, y = dataset.rows.X[dataset.first_rows], dataset.bands[dataset.first_rows]
    sample = X[spread_out(len(X), 2000)]
    distinct = distinct_counts(np.sort(sample, axis=0))
    usable = (distinct >= FEWEST_VALUES) & (np.isnan(sample).mean(axis=0) < 0.15)
    usable &= ~dataset.X.columns.isin(dataset.schema.categories)
    # Whole numbers are cut off after interpolation, so the finest columns show it best.
    finest = usable & (distinct >= distinct[usable].max(initial=0) / 2)
    candidates = np.flatnonzero(finest if finest.sum() >= FEWEST_COLUMNS else usable)
    if len(candidates) < FEWEST_COLUMNS:
        return
    # As many of the fullest columns as leave half of the rows complete.
    fullest = candidates[np.argsort(np.isnan(sample[:, candidates]).sum(axis=0), kind="stable")][:MOST_COLUMNS]
    complete_shares = np.logical_and.accumulate(~np.isnan(sample[:, fullest]), axis=1).mean(axis=0)
    X = X[:, fullest[: max(FEWEST_COLUMNS, (complete_shares >= 0.5).sum())]]
    complete = ~np.isnan(X).any(axis=1)
    X = (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0)
    shortest = FEWEST_POINTS * np.array([np.nanmedian(np.diff(np.unique(column))) for column in X.T])
    X, y = X[complete], y[complete]
    shares = {
        name: _interpolated_share(X[y == code], shortest)
        for code, name in enumerate(dataset.outcome.band_names)
        if code in y
    }
    if found := {name: share for name, share in shares.items() if share}:
        name = max(found, key=found.__getitem__)
        yield Finding(
            "oversampled",
            "serious",
            f"About {found[name]:.0%} of the rows of class '{name}' lie on a straight line between two others, as rows "
            "made by oversampling (SMOTE) do. Held-out rows are then blends of training rows.",
            "Use the table from before oversampling; for unequal classes, set the model's class_weight instead.",
            {"shares": found},
        )
