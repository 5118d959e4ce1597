"""Predictors that are the label under another name."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import chdtrc, xlogy

from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.data.scores import distinct_counts
from hwad.errors import listed
from hwad.leaks.finding import Finding, Repair

# A copy removes this share of the errors that guessing makes: of two equal classes it gets at most 8% wrong.
COPY = 0.84
# A grade that rises with the class can be a strong marker, so it must do better, and so must a marker's floor.
GRADED_COPY, MOST_GRADES, FLOOR_COPY = 0.92, 6, 0.97
MOST_CODES = 20
FALSE_STOPS = 1e-4


def _errors_removed(counts: np.ndarray) -> float:
    """Goodman and Kruskal's lambda: how many fewer errors are made in guessing the column once the row is known."""
    without = counts.sum() - counts.sum(axis=0).max()
    return float(1 - (counts.sum() - counts.max(axis=1).sum()) / without) if without else 0.0


def _chance(counts: np.ndarray) -> float:
    """The G-test's probability of so close an association."""
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(chdtrc(np.prod(np.subtract(counts.shape, 1)), 2 * xlogy(counts, counts / expected).sum()))


def _is_copy(values: np.ndarray, y: np.ndarray, is_text: bool, level: float, rows_per_person: float) -> bool:
    """The class gives the value, as in a flag for one class, or the value gives the class, as in a finer diagnosis."""
    levels, codes = np.unique(values, return_inverse=True)
    if len(levels) < 2:
        return False
    counts = np.bincount(y * len(levels) + codes, minlength=(y.max() + 1) * len(levels)).reshape(-1, len(levels))
    if _errors_removed(counts) < COPY and _errors_removed(counts.T) < _needed(counts, is_text):
        # One value for one class and any other value for the rest, as with years of illness.
        commonest = counts[:, counts.sum(axis=0).argmax()]
        counts = np.column_stack([commonest, counts.sum(axis=1) - commonest])
        if _errors_removed(counts.T) < FLOOR_COPY:
            return False
    return _chance(counts / rows_per_person) < level


def _needed(counts: np.ndarray, is_text: bool) -> float:
    """How well a column's values must give the class. Numbers count as words if the classes alternate along them."""
    classes, levels = counts.shape
    alternating = np.count_nonzero(np.diff(counts.argmax(axis=0))) >= classes
    if is_text or (alternating and levels <= min(MOST_CODES, counts.sum() / 5)):
        return COPY
    return GRADED_COPY if levels <= MOST_GRADES else np.inf


def label_copies(dataset: Dataset) -> Iterator[Finding]:
    X, y, names = dataset.rows.X, dataset.strata, dataset.X.columns
    blank = dataset.X.isna().to_numpy()
    ordered = np.sort(X[:: len(X) // 2000 + 1], axis=0)
    distinct = distinct_counts(ordered)
    smallest_class = max(2, round(0.9 * np.bincount(y).min() * len(ordered) / len(X)))
    one_value_for_a_class = (ordered[smallest_class - 1 :] == ordered[: 1 - smallest_class]).any(axis=0)
    is_text = names.isin(dataset.schema.categories)
    coarse = np.flatnonzero(is_text | (distinct <= MOST_CODES) | one_value_for_a_class)
    partly_blank = np.flatnonzero(blank.any(axis=0))
    level = FALSE_STOPS / max(1, len(coarse) + len(partly_blank))
    is_copy = partial(_is_copy, level=level, rows_per_person=len(y) / len(dataset.first_rows))
    copies = [each for each in coarse if is_copy(X[~blank[:, each], each], y[~blank[:, each]], is_text[each])]
    gaps = [each for each in partly_blank if each not in copies and is_copy(blank[:, each], y, False)]
    if found := list(names[copies + gaps]):
        parts = []
        if copies:
            parts.append(f"The label is repeated, with at most a few blanks or errors, in {listed(names[copies])}.")
        if gaps:
            parts.append(f"Whether a cell is empty gives the label away in {listed(names[gaps])}.")
        yield Finding(
            "label-copy",
            "serious",
            " ".join(parts),
            f"Leave {'it' if len(found) == 1 else 'them'} out with {option('drop', found)}.",
            {"columns": found},
            Repair("without the copy", dropped=found),
        )
