"""The metrics of a regressor. An entry here reaches folds.csv, summary.csv, the intervals and `scoring`."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric, ratio


@dataclass
class Errors:
    """Predictions under row weights."""

    observed: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray

    @cached_property
    def total(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(self.weights @ values, self.total)

    def covariance(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Exactly zero for values that are all the same."""
        one, other = one - np.median(one), other - np.median(other)
        products = self.mean(one * other)
        found = products - self.mean(one) * self.mean(other)
        return np.where(np.abs(found) > 1e-12 * np.abs(products), found, 0)

    @cached_property
    def squared(self) -> np.ndarray:
        return self.mean((self.observed - self.predicted) ** 2)

    @cached_property
    def variance(self) -> np.ndarray:
        return self.covariance(self.observed, self.observed)


def _correlation(errors: Errors) -> np.ndarray:
    """It is 0 for a model that gives everyone one value."""
    spreads = np.sqrt(errors.variance * errors.covariance(errors.predicted, errors.predicted))
    found = ratio(errors.covariance(errors.observed, errors.predicted), spreads, 0.0)
    return np.where(errors.variance > 0, found.clip(-1, 1), np.nan)


def _usual_error(predictions: Predictions) -> float:
    return float(np.sqrt(np.mean((predictions.y - predictions.predicted) ** 2)) or predictions.y.std())


def _unexplained(predictions: Predictions) -> float:
    return _usual_error(predictions) ** 2 / (predictions.y.var() or 1)


_metric = partial(Metric, needs="values", like_a_proportion=False, signal=("correlation",))
_error = partial(_metric, sign=-1, span=(0, np.inf), unit=_usual_error)
METRICS = {
    "rmse": _error("RMSE", lambda errors: np.sqrt(errors.squared), biased_in_folds=True),
    "mae": _error("MAE", lambda errors: errors.mean(np.abs(errors.observed - errors.predicted))),
    "r2": _metric(
        "R²",
        lambda errors: 1 - ratio(errors.squared, errors.variance),
        span=(-np.inf, 1),
        unit=_unexplained,
        biased_in_folds=True,
    ),
    "correlation": _metric("Correlation", _correlation, span=(-1, 1)),
}
