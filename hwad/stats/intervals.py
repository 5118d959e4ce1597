"""Intervals and tests that are never narrower than the participants can support.

Two things say how uncertain a score is: how much it varies between folds, and how much it varies when the people are
resampled. Five folds estimate the first poorly, so the second steadies it and is its floor.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from hwad.stats.metrics import ratio
from hwad.stats.resampled import DECIMALS, Estimate, defined_mean

# The resampled variance counts for as much as this many folds.
RESAMPLING_WEIGHT = 16
# Near chance a model learns mostly noise, which each fold's rows carry into the other folds' models. The overlap then
# counts this much more, and half as much more for an AUC that lies WEAK_SIGNAL standard errors above 0.5.
NOISE_OVERLAP, WEAK_SIGNAL = 0.6, 2.5
# Decisions near chance also turn on where the fitted cut falls, which resampling fixed predictions cannot show.
CUT_OVERLAP = 1.5
BY_CLASS = {"balanced_accuracy", "macro_f1", "sensitivity", "specificity"}


class Spread(NamedTuple):
    """Mean scores with the variance of each mean, and its degrees of freedom."""

    mean: np.ndarray
    variance: np.ndarray
    freedom: np.ndarray


def fold_overlap(test_to_train: float, auc: float, people: float, noise: float = NOISE_OVERLAP) -> float:
    """The share of one fold's variance that no number of folds averages away; n_test/n_train for a clear signal."""
    signal = max(0.0, 2 * (np.nan_to_num(auc, nan=0.5) - 0.5) * np.sqrt(np.nan_to_num(people)))
    return test_to_train * (1 + noise / (1 + (signal / WEAK_SIGNAL) ** 4))


def spread_of(values: np.ndarray, resampled: np.ndarray, overlap: np.ndarray | float, smallest_class: float) -> Spread:
    """`values` has a row of fold scores for each estimate, and `resampled` one fold's variance from resampling.

    Folds share training rows, so the variance of their mean is (1/J + overlap) times theirs, not 1/J
    (Nadeau and Bengio). A single split holds its model fixed, and has the resampled variance alone.
    """
    count, mean = np.isfinite(values).sum(axis=-1), defined_mean(values)
    squares = np.nansum((values - mean[..., None]) ** 2, axis=-1)
    freedom = np.maximum(count - 1, 0) + RESAMPLING_WEIGHT
    per_fold = np.maximum(resampled, (squares + RESAMPLING_WEIGHT * resampled) / freedom)
    variance = np.where(count > 1, (ratio(np.ones_like(mean), count) + overlap) * per_fold, resampled)
    # However many folds there are, a variance cannot be known better than its few cases show it.
    return Spread(mean, variance, np.minimum(np.where(count > 1, freedom, np.inf), 2 * smallest_class))


def score_interval(
    spread: Spread, people: np.ndarray | float, top: np.ndarray | float = 1, largest: float = np.inf
) -> Estimate:
    """Wilson's interval for scores from 0 to `top`, at the sample size that their variance implies.

    A perfect score shows no variance. One more person's worth is therefore added, which leaves it with the interval
    of a proportion among `people`. Tied scores show none either, which is why the size can be held to `largest`.
    """
    share, variance = (spread.mean / top).clip(0, 1), spread.variance / np.square(top)
    size = np.minimum((share * (1 - share) + 1 / people) / (variance + 1 / np.square(people)), largest)
    pull = stdtrit(spread.freedom, 0.975) ** 2 / size
    centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (top * (bound / (1 + pull)).round(DECIMALS) for bound in (centre - margin, centre + margin))
    return Estimate(spread.mean, low, high, np.full(np.shape(low), np.nan))


def difference_test(spread: Spread, people: np.ndarray | float) -> Estimate:
    """The t-test of differences against zero. No error is smaller than what one person can change."""
    error = np.maximum(np.sqrt(spread.variance), 1 / people)
    margin = stdtrit(spread.freedom, 0.975) * error
    p = 2 * stdtr(spread.freedom, -np.abs(spread.mean.round(DECIMALS)) / error)
    return Estimate(spread.mean, spread.mean - margin, spread.mean + margin, p)


def effective_people(people: np.ndarray) -> float:
    """Kish's count: people with unequal numbers of rows are worth fewer than as many with equal numbers."""
    rows = np.unique(people, return_counts=True)[1]
    return float(rows.sum() ** 2 / (rows @ rows)) if len(rows) else np.nan


def people_behind(metric: str, y: np.ndarray, people: np.ndarray, classes: int) -> float:
    """The number of people on whom a proportion would be about as precise as this metric is."""
    everyone = effective_people(people)
    by_class = np.array([effective_people(people[y == code]) for code in range(classes)])
    balanced = classes**2 / np.sum(1 / by_class)
    metric = metric.removeprefix("threshold_")
    if metric == "roc_auc":
        others = np.array([effective_people(people[y != code]) for code in range(classes)])
        # Hanley and McNeil's variance of a high AUC is about a third of this sum, times that of a proportion.
        return float(3 / np.mean(1 / by_class + 1 / others))
    if classes == 2 and metric in {"sensitivity", "specificity"}:
        return float(by_class[int(metric == "sensitivity")])
    if metric == "macro_f1":
        # One hit in the smallest class can move it by that person's share.
        return float(by_class.min())
    return float(balanced) if metric in {"sensitivity", "balanced_accuracy"} else everyone
