"""The outer splits of any splitter, checked before anything is fitted."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from hwad.components import call, global_seed, seeded
from hwad.data.dataset import Dataset
from hwad.data.splits import Fold, stratified_folds
from hwad.errors import HwadError, counted
from hwad.stats.privacy import FEWEST_PEOPLE, enough

MOST_SPLITS = 10_000


@dataclass(frozen=True)
class Split:
    evaluation: str
    fold: int
    train: np.ndarray
    test: np.ndarray
    site: str | None = None


@lru_cache(maxsize=256)
def outer_splits(dataset: Dataset, cv: Any, inner_folds: int, seed: int) -> tuple[Split, ...]:
    """The splitter's own splits come first, and then any that accompany them."""
    splits = _trainable_splits(dataset, cv, inner_folds, seed)
    if splits is None:
        raise HwadError(_too_small(dataset, cv, inner_folds, seed))
    held_out = np.concatenate([each.test for each in splits if each.evaluation == splits[0].evaluation])
    if not enough(dataset.people[held_out]):
        raise HwadError(f"The hold-out would have fewer than {FEWEST_PEOPLE} people. Hold more out, or use cv=nested.")
    dataset.outcome.check_held_out(dataset.y[np.unique(held_out)])
    return splits


def _folds(dataset: Dataset, cv: Any, part: np.ndarray, seed: int) -> list[Fold]:
    """The only place where a splitter is asked, so the only one that must check that it parts nobody."""
    name, everyone = type(cv).__name__, dataset.people
    people = None if dataset.groups is None and getattr(cv, "groups_optional", False) else everyone[part]
    known = {
        "people": everyone[part],
        "sites": None if dataset.sites is None else dataset.sites[part],
        "table": dataset,
    }
    X, labels = dataset.X if len(part) == len(everyone) else dataset.X.iloc[part], dataset.rows.labels
    try:
        with warnings.catch_warnings(action="ignore"), global_seed(seed):
            given = islice(call(seeded(cv, seed).split, X, labels[part], people, **known), MOST_SPLITS + 1)
            folds = [(part[train], part[test]) for train, test in given]
    except HwadError:
        raise
    except (ValueError, IndexError, TypeError) as error:
        raise HwadError(f"{name} cannot split this table: {error} Change its settings, or use cv=nested.") from None
    if not 0 < len(folds) <= MOST_SPLITS:
        raise HwadError(f"{name} must give from 1 to {MOST_SPLITS:,} splits. Change its settings, or use cv=nested.")
    for train, test in folds:
        if len(np.unique(test)) < len(test):
            raise HwadError(f"{name} holds a row out twice in one split. Use a splitter that does not.")
        if parted := len(np.intersect1d(everyone[train], everyone[test])):
            raise HwadError(
                f"{name} puts {counted(parted, 'participant')} on both sides of a split, which would inflate "
                "the scores. "
                "Give each person one fold, as StratifiedGroupKFold and GroupShuffleSplit do."
            )
    return folds


def _held_out_sites(dataset: Dataset, folds: list[Fold]) -> Sequence[str | None]:
    """Each fold's site, if every fold is one whole site."""
    sites = dataset.sites
    if (
        sites is None
        or len(folds) == 1
        or not all(np.array_equal(np.sort(test), np.flatnonzero(sites == sites[test[0]])) for _, test in folds)
    ):
        return [None] * len(folds)
    return [sites[test[0]] for _, test in folds]


def _trainable_splits(dataset: Dataset, cv: Any, inner_folds: int, seed: int) -> tuple[Split, ...] | None:
    if min(_people_by_stratum(dataset).values()) < _fewest_people(cv, inner_folds):
        return None
    folds = _folds(dataset, cv, np.arange(len(dataset.y)), seed)
    within = _folds(dataset, cv.within, folds[0][0], seed) if getattr(cv, "within", None) else []
    if not all(len(test) for _, test in folds + within):
        return None
    sites = _held_out_sites(dataset, folds)
    evaluation = getattr(cv, "evaluation", "holdout" if len(folds) == 1 else "leave_site_out" if sites[0] else "nested")
    splits = [Split(evaluation, number, *fold, sites[number]) for number, fold in enumerate(folds)]
    splits += [Split(cv.within.evaluation, number, *fold) for number, fold in enumerate(within)]
    for split in (each for each in splits if each.site):
        if absent := set(dataset.strata) - set(dataset.strata[split.train]):
            name = dataset.outcome.strata_names[min(absent)]
            raise HwadError(f"Only site '{split.site}' has class '{name}', so it cannot be left out. Use cv=nested.")
    return tuple(splits) if all(can_train(dataset, split.train, inner_folds, seed) for split in splits) else None


def can_train(dataset: Dataset, train: np.ndarray, inner_folds: int, seed: int) -> bool:
    rows, strata = dataset.for_splitting.take(train), len(dataset.outcome.strata_names)
    if np.bincount(rows.y, minlength=strata).min() < inner_folds:
        return False
    # Plain stratification spreads each class over all folds; whole people may not be.
    return rows.people is None or (
        len(np.unique(rows.people)) >= inner_folds
        and all(len(np.unique(rows.y[test])) == strata for _, test in stratified_folds(rows, inner_folds, seed))
    )


def _people_by_stratum(dataset: Dataset) -> dict[str, int]:
    names, strata = dataset.outcome.strata_names, dataset.strata
    return {name: len(np.unique(dataset.people[strata == code])) for code, name in enumerate(names)}


def _fewest_people(cv: Any, inner_folds: int) -> int:
    return min(getattr(cv, "outer_folds", inner_folds), inner_folds + 2)


def _too_small(dataset: Dataset, cv: Any, inner_folds: int, seed: int) -> str:
    """Names every class that is too small, and only the remedies that would help."""
    sizes = _people_by_stratum(dataset)
    limit = max(_fewest_people(cv, inner_folds) - 1, min(sizes.values()))
    small = {name: size for name, size in sizes.items() if size <= limit}
    if not hasattr(cv, "untested") and limit > inner_folds + 1:
        return (
            f"{type(cv).__name__} leaves too few of a class in a training part for {inner_folds} inner folds. "
            "Use larger training parts, or a splitter that shuffles and stratifies."
        )
    problem, remedies = dataset.outcome.labels().too_few(dataset, small)
    for outer in (3, 2):
        fewer, keys = copy.copy(cv), "cv.inner_folds=2"
        if hasattr(cv, "outer_folds"):
            fewer.outer_folds = min(outer, cv.outer_folds)
            keys = f"cv.outer_folds={fewer.outer_folds} {keys}"
        if _trainable_splits(dataset, fewer, 2, seed):
            remedies.append(f"use fewer folds with {keys}")
            break
    remedy = ", or ".join(remedies) or "add participants, since fewer folds would not help"
    return f"{problem}. To go on, {remedy}."


def inference_of(cv: Any, splits: Sequence[Split], dataset: Dataset) -> dict[str, Any]:
    """Why the main splits' scores get no intervals and tests, if they do not, and whether their folds are pooled.

    Those need held-out parts that are random samples of one cohort, each large enough for a score.
    """
    main = [each for each in splits if each.evaluation == splits[0].evaluation]
    if hasattr(cv, "untested") or len(main) == 1:
        return {"untested": getattr(cv, "untested", None), "pooled": False}
    sites, people = dataset.sites, dataset.people
    if sites is not None and all(set(sites[each.train]).isdisjoint(sites[each.test]) for each in main):
        return {"untested": "its folds are sites, which are not random parts of one cohort", "pooled": False}
    if np.median([len(np.unique(people[each.test])) for each in main]) <= 1:
        reason = "its folds hold one person each, so their predictions are pooled and no variance can be estimated"
        return {"untested": reason, "pooled": True}
    ordered = all(each.train.max() < each.test.min() for each in main)
    reason = "its folds follow the order of the rows, and are not random parts of one cohort"
    return {"untested": reason if ordered else None, "pooled": False}
