"""What the order of each column's values gives: a common scale, and a count of different values."""

import numpy as np
import pandas as pd
from scipy.special import ndtri


def normal_scores(X: np.ndarray) -> np.ndarray:
    """Each column's ranks on the normal scale; a missing value is 0."""
    ranks = pd.DataFrame(X).rank().to_numpy()
    return np.nan_to_num(ndtri(ranks / (np.isfinite(X).sum(axis=0) + 1)))


def distinct_counts(ordered: np.ndarray) -> np.ndarray:
    """How many different values each sorted column has. A missing value adds none."""
    return 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
