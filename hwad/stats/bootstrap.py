"""Bootstraps that resample participants, as row weights."""

from collections.abc import Iterator

import numpy as np

from hwad.stats.resampled import defined_mean

BLOCK_CELLS = 4_000_000


def resample_weights(participants: np.ndarray, resamples: int) -> Iterator[np.ndarray]:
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


def bias_corrected(in_bag: np.ndarray, out_of_bag: np.ndarray) -> float:
    """Tsamardinos et al. 2018: choose the winner on each resample and score it on the rows left out.

    Both arguments are configurations x resamples.
    """
    winners = np.nan_to_num(in_bag, nan=-np.inf).argmax(axis=0)
    return float(defined_mean(out_of_bag[winners, np.arange(len(winners))]))
