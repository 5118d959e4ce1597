"""The DARWIN paper's rank tests on per-seed means."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtrc, ndtr

from hwad.stats.resampled import DECIMALS

MOST_EXACT_PAIRS = 50


def average_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 along the last axis; ties share their mean rank."""
    values = values.round(DECIMALS)
    own, other = values[..., :, None], values[..., None, :]
    return (other < own).sum(axis=-1) + ((other == own).sum(axis=-1) + 1) / 2


def friedman(scores: np.ndarray) -> tuple[float, float] | None:
    """Chi-squared and p for seeds x configurations; None with too few of either, or if all tie."""
    seeds, models = scores.shape
    centred = average_ranks(scores) - (models + 1) / 2
    if models < 3 or seeds < 2 or not centred.any():
        return None
    statistic = (models - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(statistic), float(chdtrc(models - 1, statistic))


@lru_cache(maxsize=1024)
def _null_cdf(doubled_ranks: tuple[int, ...]) -> np.ndarray:
    mass = np.zeros(sum(doubled_ranks) + 1)
    mass[0] = 1
    for rank in doubled_ranks:
        mass = (mass + np.roll(mass, rank)) / 2
    return mass.cumsum()


def wilcoxon(differences: np.ndarray) -> float:
    """The two-sided signed-rank p, exact also with ties. scipy takes 0.2 s for each tied test of ten pairs."""
    differences = differences[np.isfinite(differences)].round(DECIMALS)
    if not len(differences):
        return np.nan
    differences = differences[differences != 0]
    ranks = average_ranks(np.abs(differences))
    smaller = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    if len(ranks) > MOST_EXACT_PAIRS:
        return float(2 * ndtr((smaller - ranks.sum() / 2) / np.sqrt((ranks**2).sum() / 4)))
    return min(1.0, 2 * float(_null_cdf(tuple(sorted((2 * ranks).astype(int).tolist())))[int(2 * smaller)]))


def wilcoxon_floor(seeds: int, pairs: int) -> float:
    """The smallest Holm-adjusted p that any result can reach."""
    return min(1.0, pairs * 0.5 ** (seeds - 1))
