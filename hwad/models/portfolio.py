"""The parts of `model=auto`: an average of unlike pipelines, and a rank transform for skewed columns."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import expit, ndtri, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils.metaestimators import _BaseComposition

from hwad.models.base import ProbabilityModel, response


class Average(ProbabilityModel):
    def __init__(self, members: list[Any], weights: list[float]) -> None:
        self.members, self.weights = members, weights

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.average([_probabilities(member, X) for member in self.members], axis=0, weights=self.weights)


def _probabilities(member: Any, X: np.ndarray) -> np.ndarray:
    if hasattr(member, "predict_proba"):
        return member.predict_proba(X)
    # A fixed squashing puts an SVM's margin at about 0.12 and 0.88; the average is calibrated afterwards.
    margin = 2 * response(member, X)
    return softmax(margin, axis=1) if margin.shape[1] > 1 else expit(np.hstack([-margin, margin]))


def _sample(y: np.ndarray, most: int) -> np.ndarray | slice:
    """About `most` rows, with each class at its share."""
    if len(y) <= most:
        return slice(None)
    shuffled = np.random.default_rng(0).permutation(len(y))
    by_class = (shuffled[y[shuffled] == code] for code in np.unique(y))
    return np.sort(np.concatenate([rows[: math.ceil(len(rows) * most / len(y))] for rows in by_class]))


class Portfolio(ClassifierMixin, _BaseComposition):
    """The weighted mean of its members' probabilities. `estimators` holds (name, estimator) pairs.

    `most_rows` limits, by name, the rows from which a member learns, for one whose time grows with their square.
    """

    passes_rows_on = True

    def __init__(
        self, estimators: list[Any], weights: list[float] | None = None, most_rows: dict[str, int] | None = None
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.most_rows = most_rows

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self._get_params("estimators", deep=deep)

    def set_params(self, **params: Any) -> Self:
        return self._set_params("estimators", **params)

    def average_of(self, fit: Callable[[Any, Any], Any], y: np.ndarray) -> Average:
        """`fit` gets a member and the index of its rows, and returns it fitted."""
        members, weights = [], []
        for (name, member), weight in zip(self.estimators, self.weights or [1.0] * len(self.estimators), strict=True):
            if weight:
                members.append(fit(member, _sample(y, (self.most_rows or {}).get(name, len(y)))))
                weights.append(weight)
        return Average(members, weights)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.average_ = self.average_of(lambda member, rows: clone(member).fit(X[rows], codes[rows]), codes)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.average_.predict_proba(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.average_.predict(X)]


class NormalScores(TransformerMixin, BaseEstimator):
    """A quantile transform to the normal distribution, for all columns at once.

    scikit-learn's QuantileTransformer loops over the columns, which takes longer than the SVM behind it.
    """

    def __init__(self, quantiles: int = 32) -> None:
        self.quantiles = quantiles

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        self.cuts_ = np.quantile(X, (np.arange(self.quantiles) + 0.5) / self.quantiles, axis=0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        # Counting both ways gives tied values their middle rank.
        half_ranks = np.zeros(X.shape, dtype=np.uint16)
        for cut in self.cuts_:
            half_ranks += cut < X
            half_ranks += cut <= X
        return ndtri((np.arange(2 * self.quantiles + 1) + 1) / (2 * self.quantiles + 2))[half_ranks]
