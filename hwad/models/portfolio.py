"""The parts of `model=auto`: an average of unlike pipelines, and a rank transform for skewed columns."""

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


class Portfolio(ClassifierMixin, _BaseComposition):
    """The weighted mean of its members' probabilities. `estimators` holds (name, estimator) pairs."""

    passes_rows_on = True

    def __init__(self, estimators: list[Any], weights: list[float] | None = None) -> None:
        self.estimators = estimators
        self.weights = weights

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self._get_params("estimators", deep=deep)

    def set_params(self, **params: Any) -> Self:
        return self._set_params("estimators", **params)

    def weighted_members(self) -> list[tuple[Any, float]]:
        weights = self.weights or [1.0] * len(self.estimators)
        return [(member, weight) for (_, member), weight in zip(self.estimators, weights, strict=True) if weight]

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        members, weights = zip(*self.weighted_members(), strict=True)
        self.average_ = Average([clone(member).fit(X, codes) for member in members], list(weights))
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
