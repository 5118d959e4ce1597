"""Intervals and tests that are never narrower than the participants can support.

Two things say how uncertain a score is: how much it varies between folds, and how much it varies when the people are
resampled. Five folds estimate the first poorly, so the second steadies it and is its floor.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from hwad.stats.metrics import Metric, ratio
from hwad.stats.resampled import DECIMALS, Estimate, defined_mean

# The resampled variance counts for as much as this many folds.
RESAMPLING_WEIGHT = 16
# An AUC this many standard errors above 0.5 halves what chance adds to the overlap.
WEAK_SIGNAL = 2.5


class Spread(NamedTuple):
    """Mean scores with the variance of each mean, and its degrees of freedom."""

    mean: np.ndarray
    variance: np.ndarray
    freedom: np.ndarray


def fold_overlap(test_to_train: float, auc: float, people: float, noise: float) -> float:
    """The share of one fold's variance that no number of folds averages away; n_test/n_train for a clear signal."""
    signal = max(0.0, 2 * (np.nan_to_num(auc, nan=0.5) - 0.5) * np.sqrt(np.nan_to_num(people)))
    return test_to_train * (1 + noise / (1 + (signal / WEAK_SIGNAL) ** 4))


def spread_of(
    values: np.ndarray, resampled: np.ndarray, overlap: np.ndarray | float, smallest_stratum: float
) -> Spread:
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
    return Spread(mean, variance, np.minimum(np.where(count > 1, freedom, np.inf), 2 * smallest_stratum))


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


def positive_interval(spread: Spread, least_error: float) -> Estimate:
    """For a loss without an upper limit, on the log scale.

    A small cohort can lack the rare large errors, so what a few more people could add widens it.
    """
    margin = stdtrit(spread.freedom, 0.975) * (np.sqrt(spread.variance) + least_error)
    low = spread.mean * np.exp(-ratio(margin, spread.mean, np.inf))
    return Estimate(
        spread.mean,
        low,
        spread.mean + margin * (1 + ratio(margin, spread.mean + margin)),
        np.full(np.shape(low), np.nan),
    )


def difference_test(spread: Spread, least_error: float) -> Estimate:
    """The t-test of differences against zero. No error is smaller than what one person can change."""
    error = np.maximum(np.sqrt(spread.variance), least_error)
    margin = stdtrit(spread.freedom, 0.975) * error
    p = 2 * stdtr(spread.freedom, -np.abs(spread.mean.round(DECIMALS)) / error)
    return Estimate(spread.mean, spread.mean - margin, spread.mean + margin, p)


def metric_interval(metric: Metric, spread: Spread, people: float, least_error: float) -> Estimate:
    """The kind of interval that suits the metric's span."""
    bottom, top = metric.span or (-np.inf, np.inf)
    if np.isinf(top):
        return difference_test(spread, least_error) if np.isinf(bottom) else positive_interval(spread, least_error)
    if np.isinf(bottom):
        _, low, high, p = positive_interval(spread._replace(mean=top - spread.mean), least_error)
        return Estimate(spread.mean, top - high, top - low, p)
    largest = 3 * people if metric.like_a_proportion else np.inf
    _, low, high, p = score_interval(spread._replace(mean=spread.mean - bottom), people, top - bottom, largest)
    return Estimate(spread.mean, low + bottom, high + bottom, p)
