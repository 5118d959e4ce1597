"""Cells that were filled in with a value of their row's own class, such as the class's mean."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.data.rounding import last_places
from hwad.data.scores import distinct_counts
from hwad.errors import listed
from hwad.leaks.finding import Finding, Repair

FEWEST_CELLS, NEIGHBOURS, MOST_ROWS, MOST_SPIKES = 3, 10, 20_000, 2000
# The share of repeated values that is assumed to be filled in, and the odds against chance at which a table stops.
PRIOR, ODDS = 0.1, 1e5
MIDDLE_BY_CHANCE, STRAYS = 0.05, 0.02
# Means may also be taken by class and sex, or by class and site.
GROUPS_IN_A_CLASS = 6
# Rows that also agree in this many other measurements were copied as a block.
BLOCK_COLUMNS = 3
MOST_DROPPED = 10


class Spike(NamedTuple):
    """A repeated value that stands out: far commoner than the others, or a fraction among whole numbers."""

    column: int
    rows: np.ndarray
    # The rows with the nearest other values.
    neighbours: np.ndarray


def _spikes(column: int, values: np.ndarray, classes: int) -> Iterator[Spike]:
    order = np.argsort(values)[: np.isfinite(values).sum()]
    starts = np.flatnonzero(np.diff(values[order], prepend=-np.inf))
    counts = np.diff(starts, append=len(order))
    fractions = np.flatnonzero(values[order[starts]] % 1)
    most = GROUPS_IN_A_CLASS * classes
    # Halves and quarters are real scores.
    odd = 0 < len(fractions) <= most and (values[order[starts[fractions]]] % 0.25).all()
    if odd and counts[fractions].sum() < len(order) / 2:
        candidates = fractions
    elif len(counts) >= 2 * NEIGHBOURS + classes:
        # The lowest and highest values are a floor and a ceiling.
        commonest = 1 + np.argsort(-counts[1:-1], kind="stable")[: most + 1]
        steep = np.flatnonzero(counts[commonest[:-1]] > 2 * counts[commonest[1:]])
        candidates = commonest[: steep.max(initial=-1) + 1]
    else:
        return
    for start, count in zip(starts[candidates], counts[candidates], strict=True):
        if count >= FEWEST_CELLS:
            beside = order[max(0, start - NEIGHBOURS) : start], order[start + count : start + count + NEIGHBOURS]
            yield Spike(column, order[start : start + count], np.concatenate(beside))


def _is_copied_block(X: np.ndarray, y: np.ndarray, rows: np.ndarray, measured: np.ndarray) -> bool:
    """The rows share several measurements, and those are not the middle of their class."""
    sample = X[rows[np.linspace(0, len(rows) - 1, min(len(rows), 9)).astype(int)]]
    usual = np.sort(sample, axis=0)[len(sample) // 2]
    shared = measured & ((sample == usual).mean(axis=0) >= 0.75)
    if shared.sum() <= BLOCK_COLUMNS:
        return False
    return bool(_is_middle(X[y == y[rows[0]]][:, shared], usual[shared]).mean() < 0.75)


def _is_middle(own: np.ndarray, value: np.ndarray) -> np.ndarray:
    """For each column of one class's rows, whether the value is its mean or its median."""
    is_mean = np.abs(np.nanmean(own, axis=0) - value) <= np.maximum(last_places(value), 1e-3 * np.nanstd(own, axis=0))
    is_median = np.abs((own < value).sum(axis=0) - (own > value).sum(axis=0)) <= 1
    return is_mean | is_median


def _log_odds(values: np.ndarray, y: np.ndarray, spike: Spike, code: int) -> float:
    """That the spike was filled in for class `code`, against its rows having the classes of the rows around it."""
    own, same = (y[spike.rows] == code).sum(), (y[spike.neighbours] == code).sum()
    strays, other = len(spike.rows) - own, len(spike.neighbours) - same
    by_chance = betaln(same + own + 1, other + strays + 1) - betaln(same + 1, other + 1)
    # A rounded mean is also the real value of a few rows.
    if_filled = betaln(own + 1 / STRAYS, strays + 1) - betaln(1 / STRAYS, 1)
    in_the_middle = _is_middle(values[y == code, None], values[spike.rows[:1]])[0]
    return if_filled - by_chance - np.log(MIDDLE_BY_CHANCE if in_the_middle else 1)


def class_means(dataset: Dataset) -> Iterator[Finding]:
    rows = dataset.first_rows[:: len(dataset.first_rows) // MOST_ROWS + 1]
    X, y, names = dataset.rows.X[rows], dataset.bands[rows], dataset.X.columns
    ordered = np.sort(X, axis=0)
    numeric = ~names.isin(dataset.schema.categories)
    measured = numeric & (distinct_counts(ordered) > 2 * NEIGHBOURS)
    repeating = numeric & (ordered[FEWEST_CELLS - 1 :] == ordered[: 1 - FEWEST_CELLS]).any(axis=0)
    spikes = (
        each for column in np.flatnonzero(repeating).tolist() for each in _spikes(column, X[:, column], y.max() + 1)
    )
    log_odds, filled, blocks = np.zeros(X.shape[1]), np.zeros(X.shape[1], dtype=int), {}
    values: dict[str, list[float]] = {}
    for spike in islice(spikes, MOST_SPIKES):
        code = int(np.bincount(y[spike.rows]).argmax())
        members = np.sort(spike.rows[y[spike.rows] == code])
        if len(members) < max(FEWEST_CELLS, 0.75 * len(spike.rows)):
            log_odds[spike.column] += np.log(1 - PRIOR)
            continue
        if members.tobytes() not in blocks:
            blocks[members.tobytes()] = _is_copied_block(X, y, members, measured)
        if not blocks[members.tobytes()]:
            odds = _log_odds(X[:, spike.column], y, spike, code)
            log_odds[spike.column] += np.logaddexp(np.log(1 - PRIOR), np.log(PRIOR) + odds)
            filled[spike.column] += len(members)
            values.setdefault(names[spike.column], []).append(X[members[0], spike.column])
    # Many columns may each show it a little, or one a lot.
    if max(log_odds.sum(), log_odds.max() - np.log(max(1, repeating.sum()))) > np.log(ODDS):
        order = np.argsort(-log_odds)[: (log_odds > 0).sum()]
        found = list(names[order])
        without = f", or leave the columns out with {option('drop', found)}" if len(found) <= MOST_DROPPED else ""
        yield Finding(
            "class-means",
            "serious",
            f"Cells appear to have been filled in with values that reveal the class, such as each class's mean: "
            f"{filled[order].sum():,} cells repeat a value that marks one class, in {listed(found, 4)}.",
            f"Use the table from before it was filled in, since hwad imputes within each fold{without}.",
            {"columns": found, "cells": int(filled[order].sum())},
            Repair("with those cells emptied", dataset.X.mask(dataset.X.isin(values))),
        )
