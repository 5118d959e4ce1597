"""Estimates, means that skip undefined scores, and Holm's correction."""

from typing import NamedTuple

import numpy as np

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


def holm(p: np.ndarray) -> np.ndarray:
    """NaN stays NaN and does not count as a test."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
