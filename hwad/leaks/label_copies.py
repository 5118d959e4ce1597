"""Predictors that are the label under another name."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import chdtrc, xlogy

from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.errors import listed
from hwad.leaks.finding import Finding

# A copy removes this share of the errors that guessing makes: of two equal classes it gets at most 8% wrong.
# A graded number can be a strong marker, so it must be all but faultless.
COPY, GRADED_COPY = 0.84, 0.97
MOST_GRADES = 6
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
    copy = _errors_removed(counts) >= COPY or _errors_removed(counts.T) >= (COPY if is_text else GRADED_COPY)
    return copy and _chance(counts / rows_per_person) < level


def label_copies(dataset: Dataset) -> Iterator[Finding]:
    X, y, names = dataset.rows.X, dataset.y, dataset.X.columns
    blank = dataset.X.isna().to_numpy()
    distinct = 1 + (np.diff(np.sort(X[:: len(X) // 2000 + 1], axis=0), axis=0) > 0).sum(axis=0)
    is_text = names.isin(dataset.schema.categories)
    coarse = np.flatnonzero(is_text | (distinct <= max(MOST_GRADES, len(dataset.classes))))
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
        )
