"""Stratified splits that keep people whole, for every level of the protocol."""

import warnings
from functools import lru_cache

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, train_test_split

from hwad.data.dataset import Rows

Fold = tuple[np.ndarray, np.ndarray]


def stratified_folds(rows: Rows, count: int, seed: int | None) -> list[Fold]:
    """Without a seed the rows are not shuffled, which is what `cv=3` means in scikit-learn."""
    people = None if rows.people is None else rows.people.astype(np.int64).tobytes()
    return list(_folds(rows.strata.astype(np.int64).tobytes(), people, count, seed))


# Splitting by group is a slow Python loop, and every model and candidate asks for the same folds.
@lru_cache(maxsize=64)
def _folds(labels: bytes, people: bytes | None, count: int, seed: int | None) -> tuple[Fold, ...]:
    y = np.frombuffer(labels, np.int64)
    of_rows, of_people = (StratifiedKFold, StratifiedGroupKFold) if y.any() else (KFold, GroupKFold)
    splitter = (of_people if people else of_rows)(count, shuffle=seed is not None, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        return tuple(splitter.split(y, y, np.frombuffer(people, np.int64) if people else None))


def holdout(rows: Rows, share: float, seed: int | None) -> Fold:
    if rows.people is not None:
        # A share such as 0.2 is one of five folds.
        is_a_fold = abs(1 / share - round(1 / share)) < 0.05
        return stratified_folds(rows, round(1 / share), seed)[0] if is_a_fold else _people_held_out(rows, share, seed)
    strata = rows.strata if rows.strata.any() else None
    train, test = train_test_split(np.arange(len(rows.y)), test_size=share, stratify=strata, random_state=seed)
    return train, test


def _people_held_out(rows: Rows, share: float, seed: int | None) -> Fold:
    """From each class, as many people in random order as come closest to that share of its rows."""
    assert rows.people is not None
    people, first, sizes = np.unique(rows.people, return_index=True, return_counts=True)
    order, chosen = np.random.default_rng(seed).permutation(len(people)), []
    for code in np.unique(rows.strata[first]):
        own = order[rows.strata[first][order] == code]
        count = 1 + np.abs(sizes[own].cumsum() - share * sizes[own].sum()).argmin()
        chosen.append(people[own[:count]])
    held_out = np.isin(rows.people, np.concatenate(chosen))
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
