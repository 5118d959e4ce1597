"""The outer splits of each kind of evaluation, checked before anything is fitted."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from hwad.data.advice import option
from hwad.data.dataset import Dataset, folded
from hwad.data.splits import holdout, stratified_folds
from hwad.errors import HwadError, counted
from hwad.settings import CrossValidation
from hwad.stats.privacy import FEWEST_PEOPLE, enough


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
    splits = _trainable_splits(dataset, cv, seed)
    if splits is None:
        raise HwadError(_too_small(dataset, cv, seed))
    if cv.scheme == "holdout" and not enough(dataset.people[splits[0].test]):
        raise HwadError(
            f"The hold-out would have fewer than {FEWEST_PEOPLE} people. Use cv=nested, or a larger cv.test_size."
        )
    return splits


def _people_by_class(dataset: Dataset) -> dict[str, int]:
    return {name: len(np.unique(dataset.people[dataset.y == code])) for code, name in enumerate(dataset.classes)}


def _fewest_people(cv: CrossValidation) -> int:
    return cv.inner_folds if cv.scheme == "leave_site_out" else min(cv.outer_folds, cv.inner_folds + 2)


def _trainable_splits(dataset: Dataset, cv: CrossValidation, seed: int) -> tuple[Split, ...] | None:
    if min(_people_by_class(dataset).values()) < _fewest_people(cv):
        return None
    try:
        splits = _by_site(dataset) if cv.scheme == "leave_site_out" else _stratified(dataset, cv, seed)
        trainable = all(len(split.test) and can_train(dataset, split.train, cv, seed) for split in splits)
    except HwadError:
        raise
    except ValueError:
        trainable = False
    return tuple(splits) if trainable else None


def _too_small(dataset: Dataset, cv: CrossValidation, seed: int) -> str:
    """Names every class that is too small, and only the remedies that would help."""
    sizes = _people_by_class(dataset)
    limit = max(_fewest_people(cv) - 1, min(sizes.values()))
    small = {name: size for name, size in sizes.items() if size <= limit}
    remedies = []
    if len(sizes) - len(small) >= 2:
        labels = dataset.reading["classes"]
        kept = {name: [label for label in labels if labels[label] == name] for name in sizes if name not in small}
        merged = any(each != [folded(name)] for name, each in kept.items())
        remedies.append(f"keep the other classes with {option('classes', kept if merged else list(kept))}")
    for outer in (3, 2):
        fewer = replace(cv, outer_folds=min(outer, cv.outer_folds), inner_folds=2)
        if _trainable_splits(dataset, fewer, seed):
            has_outer_folds = cv.scheme in {"nested", "holdout"}
            folds = f"cv.outer_folds={fewer.outer_folds} cv.inner_folds=2" if has_outer_folds else "cv.inner_folds=2"
            remedies.append(f"use fewer folds with {folds}")
            break
    named = ", ".join(f"class '{name}' has {counted(size, 'participant')}" for name, size in small.items())
    remedy = ", or ".join(remedies) or "add participants, since fewer folds would not help"
    return f"C{named[1:]}: too few, since every training and inner fold needs every class. To go on, {remedy}."


def can_train(dataset: Dataset, train: np.ndarray, cv: CrossValidation, seed: int) -> bool:
    rows, classes = dataset.rows.labels_only().take(train), len(dataset.classes)
    if np.bincount(rows.y, minlength=classes).min() < cv.inner_folds:
        return False
    # Plain stratification spreads each class over all folds; whole groups may not.
    return rows.people is None or (
        len(np.unique(rows.people)) >= cv.inner_folds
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


def _by_site(dataset: Dataset) -> list[Split]:
    if dataset.sites is None or len(set(dataset.sites)) < 2:
        raise HwadError("cv=leave_site_out needs at least two sites. Name their column with dataset.site.")
    splits = []
    for number, site in enumerate(sorted(set(dataset.sites))):
        here = dataset.sites == site
        # Someone who was also seen at the held-out site must not be trained on.
        train = np.flatnonzero(~np.isin(dataset.people, dataset.people[here]))
        if absent := [name for code, name in enumerate(dataset.classes) if code not in dataset.y[train]]:
            raise HwadError(f"Only site '{site}' has class '{absent[0]}', so it cannot be left out. Use cv=nested.")
        splits.append(Split("leave_site_out", number, train, np.flatnonzero(here), site))
    return splits
