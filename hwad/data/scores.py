"""What the order of each column's values gives: a common scale, agreement with a score, stray codes and a count."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import ndtri

CODES = (0, -1, -4, -7, -8, -9, -99, -999, -9999, 88, 99, 888, 999, 9999)


def normal_scores(X: np.ndarray) -> np.ndarray:
    """Each column's ranks on the normal scale; a missing value is 0."""
    ranks = pd.DataFrame(X).rank().to_numpy()
    return np.nan_to_num(ndtri(ranks / (np.isfinite(X).sum(axis=0) + 1)))


def rank_agreement(X: np.ndarray, values: np.ndarray, is_text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column: its rank correlation with the values as a share of the highest that its ties allow, and itself.

    The first is 1 for any rescaling or banding of the values. A category's levels stand in the order of their means.
    """
    frame, ranks = pd.DataFrame(X, copy=True), pd.Series(values).rank()
    for column in np.flatnonzero(is_text):
        frame[column] = ranks.groupby(frame[column]).transform("mean")
    own = frame.rank().to_numpy()
    other = np.where(np.isnan(own), np.nan, ranks.to_numpy()[:, None])
    known = np.isfinite(own).sum(axis=0).clip(1)
    own, other = own - np.nansum(own, axis=0) / known, other - np.nansum(other, axis=0) / known
    found = np.nansum(own * other, axis=0)
    highest = np.abs(np.nansum(np.sort(own * np.sign(found), axis=0) * np.sort(other, axis=0), axis=0))
    spreads = np.sqrt(np.nansum(own**2, axis=0) * np.nansum(other**2, axis=0))
    return np.abs(found) / highest.clip(1e-9), np.abs(found) / spreads.clip(1e-9)


def missing_code(values: np.ndarray, codes: Collection[int] = CODES) -> int | None:
    """A usual code for 'missing' that stands far from every other value of a measurement."""
    values = values[np.isfinite(values)]
    for code in sorted({values.min(), values.max()} & set(codes)):
        rest, count = values[values != code], int((values == code).sum())
        if len(np.unique(rest)) >= 10:
            low, high = np.percentile(rest, [25, 75])
            gap = np.abs(rest - code).min()
            if high > low and gap > (high - low) * (1 if count >= 3 else 3) and gap > np.ptp(rest) / 10:
                return int(code)
    return None


def distinct_counts(ordered: np.ndarray) -> np.ndarray:
    """How many different values each sorted column has. A missing value adds none."""
    return 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
