"""Stratified splits that keep groups whole, for every level of the protocol."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, train_test_split

from hwad.data.dataset import Rows

Fold = tuple[np.ndarray, np.ndarray]


def stratified_folds(rows: Rows, count: int, seed: int | None) -> list[Fold]:
    """Without a seed the rows are not shuffled, which is what `cv=3` means in scikit-learn."""
    splitter = StratifiedKFold if rows.groups is None else StratifiedGroupKFold
    with warnings.catch_warnings(action="ignore"):
        return list(
            splitter(count, shuffle=seed is not None, random_state=seed).split(rows.y, rows.y, rows.groups)
        )


def holdout(rows: Rows, share: float, seed: int | None) -> Fold:
    if rows.groups is not None:
        return stratified_folds(rows, round(1 / share), seed)[0]
    train, test = train_test_split(
        np.arange(len(rows.y)), test_size=share, stratify=rows.y, random_state=seed
    )
    return train, test
