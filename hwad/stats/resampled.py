"""Nadeau and Bengio's corrected resampled t-test, and Holm's correction."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from hwad.stats.metrics import ratio

# Differences this small are rounding, and count as ties.
DECIMALS = 12


class Estimate(NamedTuple):
    """Means with their 95% intervals, and the two-sided p-values against zero."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


def defined_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return ratio(np.nansum(values, axis=axis), np.isfinite(values).sum(axis=axis))


def corrected_t(values: np.ndarray, test_to_train: float) -> Estimate:
    """One estimate per row of fold scores or differences, ignoring NaN.

    Folds share training rows, so the variance of their mean is (1/J + n_test/n_train) times theirs, not 1/J.
    """
    count, mean = np.isfinite(values).sum(axis=-1), defined_mean(values)
    freedom = np.where(count > 1, count - 1, np.nan)
    variance = np.nansum((values - mean[..., None]) ** 2, axis=-1) / freedom
    error = np.sqrt((ratio(np.ones_like(mean), count) + test_to_train) * variance).round(DECIMALS)
    margin = stdtrit(freedom, 0.975) * error
    p = 2 * stdtr(freedom, -np.abs(ratio(mean, error)))
    # Without spread t is undefined: identical results get 1, and a constant difference the sign test's p.
    p = np.where(error == 0, np.where(mean.round(DECIMALS) == 0, 1.0, 0.5 ** (count - 1.0)), p)
    return Estimate(mean, mean - margin, mean + margin, p)


def holm(p: np.ndarray) -> np.ndarray:
    """NaN stays NaN and does not count as a test."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
