"""Predictors that are the label under another name."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import chdtrc, xlogy

from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.data.people.likeness import spread_out
from hwad.data.scores import distinct_counts, rank_agreement
from hwad.errors import listed
from hwad.leaks.finding import Finding, Repair

# A copy removes this share of the errors that guessing makes: of two equal classes it gets at most 8% wrong.
COPY = 0.84
# A grade that rises with the class can be a strong marker, so it must do better, and so must a marker's floor.
GRADED_COPY, MOST_GRADES, FLOOR_COPY = 0.92, 6, 0.97
# A rescaled or banded score keeps its order all but exactly.
MEASURE_COPY, MOST_RANKED = 0.99, 1000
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


def measure_agreement(dataset: Dataset, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`rank_agreement` of each predictor, or zero where chance could explain it."""
    rows = spread_out(len(values), MOST_RANKED)
    X, is_text = dataset.rows.X[rows], dataset.X.columns.isin(dataset.schema.categories)
    agreement, correlation = rank_agreement(X, values[rows], is_text)
    people = np.isfinite(X).mean(axis=0) * len(np.unique(dataset.people[rows]))
    freedom = np.where(is_text, distinct_counts(np.sort(X, axis=0)) - 1, 1).clip(1)
    # Only a correlation near 1 can be told from chance among a few people, which is what Fisher's z allows for.
    statistic = (people - 2 - freedom).clip(0) * np.arctanh(correlation.clip(max=1 - 1e-12)) ** 2
    evident = chdtrc(freedom, statistic) < FALSE_STOPS / X.shape[1]
    return agreement * evident, correlation * evident


def _of_classes(dataset: Dataset, y: np.ndarray) -> tuple[list[int], list[int]]:
    """The columns that copy these classes in their values, and those that do in their empty cells."""
    X, names = dataset.rows.X, dataset.X.columns
    blank = dataset.X.isna().to_numpy()
    ordered = np.sort(X[:: len(X) // 2000 + 1], axis=0)
    distinct = distinct_counts(ordered)
    smallest_class = max(2, round(0.9 * np.bincount(y).min() * len(ordered) / len(X)))
    one_value_for_a_class = (ordered[smallest_class - 1 :] == ordered[: 1 - smallest_class]).any(axis=0)
    is_text = names.isin(dataset.schema.categories)
    coarse = np.flatnonzero(is_text | (distinct <= MOST_CODES) | one_value_for_a_class).tolist()
    partly_blank = np.flatnonzero(blank.any(axis=0)).tolist()
    level = FALSE_STOPS / max(1, len(coarse) + len(partly_blank))
    is_copy = partial(_is_copy, level=level, rows_per_person=len(y) / len(dataset.first_rows))
    copies = [each for each in coarse if is_copy(X[~blank[:, each], each], y[~blank[:, each]], is_text[each])]
    return copies, [each for each in partly_blank if is_copy(blank[:, each], y, False)]


def label_copies(dataset: Dataset) -> Iterator[Finding]:
    by_classes = [_of_classes(dataset, each) for each in dataset.outcome.as_classes(dataset.y)]
    copied = {column for columns, _ in by_classes for column in columns}
    for values in dataset.measures.values():
        copied |= set(np.flatnonzero(measure_agreement(dataset, values)[0] >= MEASURE_COPY))
    names, copies = dataset.X.columns, sorted(copied)
    gaps = sorted({column for _, columns in by_classes for column in columns} - copied)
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
