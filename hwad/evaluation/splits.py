"""The outer splits of each kind of evaluation, checked before anything is fitted."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hwad.data.dataset import Dataset
from hwad.data.splits import holdout, stratified_folds
from hwad.errors import HwadError
from hwad.settings import CrossValidation


@dataclass(frozen=True)
class Split:
    evaluation: str
    fold: int
    train: np.ndarray
    test: np.ndarray
    site: str | None = None


@lru_cache(maxsize=256)
def outer_splits(dataset: Dataset, cv: CrossValidation, seed: int) -> tuple[Split, ...]:
    """Raises HwadError if a class is too small for any outer or inner fold."""
    rows = dataset.rows
    units = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    sizes = [len(np.unique(units[rows.y == code])) for code in range(len(dataset.classes))]
    smallest = int(np.argmin(sizes))
    too_small = HwadError(
        f"Class '{dataset.classes[smallest]}' has {sizes[smallest]} participants, too few for these folds: every "
        "training and inner fold needs every class. Merge or leave out the class with dataset.classes, or lower "
        "cv.outer_folds or cv.inner_folds."
    )
    if sizes[smallest] < (cv.inner_folds if cv.scheme == "leave_site_out" else min(cv.outer_folds, cv.inner_folds + 2)):
        raise too_small
    try:
        splits = _by_site(dataset, units) if cv.scheme == "leave_site_out" else _stratified(dataset, cv, seed)
        trainable = all(len(split.test) and can_train(dataset, split.train, cv, seed) for split in splits)
    except HwadError:
        raise
    except ValueError:
        trainable = False
    if not trainable:
        raise too_small
    return tuple(splits)


def can_train(dataset: Dataset, train: np.ndarray, cv: CrossValidation, seed: int) -> bool:
    rows, classes = dataset.rows.labels_only().take(train), len(dataset.classes)
    if np.bincount(rows.y, minlength=classes).min() < cv.inner_folds:
        return False
    # Plain stratification spreads each class over all folds; whole groups may not.
    return rows.groups is None or (
        len(np.unique(rows.groups)) >= cv.inner_folds
        and all(len(np.unique(rows.y[test])) == classes for _, test in stratified_folds(rows, cv.inner_folds, seed))
    )


def _stratified(dataset: Dataset, cv: CrossValidation, seed: int) -> list[Split]:
    rows = dataset.rows.labels_only()
    if cv.scheme != "holdout":
        count = cv.inner_folds if cv.scheme == "same_cohort" else cv.outer_folds
        return [Split(cv.scheme, number, *fold) for number, fold in enumerate(stratified_folds(rows, count, seed))]
    part, held_out = holdout(rows, cv.test_size, seed)
    folds = stratified_folds(rows.take(part), cv.outer_folds, seed) if cv.nested else []
    within = [Split("nested", number, part[train], part[test]) for number, (train, test) in enumerate(folds)]
    return [Split("holdout", 0, part, held_out), *within]


def _by_site(dataset: Dataset, units: np.ndarray) -> list[Split]:
    if dataset.sites is None or len(set(dataset.sites)) < 2:
        raise HwadError("cv=leave_site_out needs at least two sites. Name their column with dataset.site.")
    splits = []
    for number, site in enumerate(sorted(set(dataset.sites))):
        here = dataset.sites == site
        # Someone who was also seen at the held-out site must not be trained on.
        train = np.flatnonzero(~np.isin(units, units[here]))
        if absent := [name for code, name in enumerate(dataset.classes) if code not in dataset.y[train]]:
            raise HwadError(f"Only site '{site}' has class '{absent[0]}', so it cannot be left out. Use cv=nested.")
        splits.append(Split("leave_site_out", number, train, np.flatnonzero(here), site))
    return splits
