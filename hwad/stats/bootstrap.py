"""Bootstraps that resample participants, as row weights."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from hwad.stats.resampled import DECIMALS, Estimate, defined_mean

RESAMPLES = 2000
BLOCK_CELLS = 4_000_000


def resample_weights(participants: np.ndarray, resamples: int = RESAMPLES) -> Iterator[np.ndarray]:
    """Blocks of resamples x rows: how often each row's participant was drawn. Equal input gives equal draws."""
    names, codes = np.unique(participants, return_inverse=True)
    random, size = np.random.default_rng(0), len(names)
    # A large cohort has narrow intervals, for which fewer resamples do.
    resamples = min(resamples, max(200, 5 * BLOCK_CELLS // len(codes)))
    block = max(1, BLOCK_CELLS // len(codes))
    for start in range(0, resamples, block):
        count = min(block, resamples - start)
        drawn = random.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
        yield np.bincount(drawn.ravel(), minlength=count * size).reshape(count, size)[:, codes].astype(float)


def percentile_estimate(observed: np.ndarray, resampled: np.ndarray) -> Estimate:
    """One estimate per row of `resampled`, ignoring the resamples in which a value is undefined."""
    resampled = resampled.round(DECIMALS)
    count = np.isfinite(resampled).sum(axis=1)
    low, high = np.full((2, len(resampled)), np.nan)
    if count.any():
        low[count > 0], high[count > 0] = np.nanpercentile(resampled[count > 0], [2.5, 97.5], axis=1)
    # p comes from the bootstrap's standard error. A count of resamples is too coarse to survive Holm's correction.
    error = np.sqrt(defined_mean((resampled - defined_mean(resampled)[:, None]) ** 2))
    p = np.where(observed.round(DECIMALS) == 0, 1.0, 2 * ndtr(-np.abs(observed) / np.maximum(error, 1e-12)))
    return Estimate(observed, low, high, p)


def bias_corrected(in_bag: np.ndarray, out_of_bag: np.ndarray) -> tuple[float, float, float]:
    """Tsamardinos et al. 2018: choose the winner on each resample and score it on the rows left out.

    Both arguments are configurations x resamples. Returns the mean and its 95% interval.
    """
    winners = np.nan_to_num(in_bag, nan=-np.inf).argmax(axis=0)
    scores = out_of_bag[winners, np.arange(len(winners))]
    estimate = percentile_estimate(defined_mean(scores[None]), scores[None])
    return float(estimate.mean[0]), float(estimate.low[0]), float(estimate.high[0])
