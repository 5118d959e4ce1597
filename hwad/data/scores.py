"""Columns on a common scale."""

import numpy as np
import pandas as pd
from scipy.special import ndtri


def normal_scores(X: np.ndarray) -> np.ndarray:
    """Each column's ranks on the normal scale; a missing value is 0."""
    ranks = pd.DataFrame(X).rank().to_numpy()
    return np.nan_to_num(ndtri(ranks / (np.isfinite(X).sum(axis=0) + 1)))
