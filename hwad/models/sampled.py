"""Keeps a model whose time grows with the square of the rows quick on a large table."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if


class Sampled(BaseEstimator):
    """Fits the estimator to a fixed random sample of about `most_rows` rows, with each class at its share."""

    def __init__(self, estimator: Any, most_rows: int = 3000) -> None:
        self.estimator = estimator
        self.most_rows = most_rows

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if len(y) > self.most_rows:
            strata = y if is_classifier(self.estimator) else np.zeros(len(y))
            shuffled, share = np.random.default_rng(0).permutation(len(y)), self.most_rows / len(y)
            by_stratum = (shuffled[strata[shuffled] == each] for each in np.unique(strata))
            kept = np.sort(np.concatenate([rows[: math.ceil(share * len(rows))] for rows in by_stratum]))
            X, y = X[kept], y[kept]
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.decision_function(X)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)
