"""A model with its grid, and the plain way of fitting its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, Ridge
from sklearn.utils.validation import has_fit_parameter

from hwad.components import seeded
from hwad.data.dataset import Rows
from hwad.errors import HwadError
from hwad.models.grids import Grid, parts_of
from hwad.models.own_splits import with_whole_people
from hwad.settings import Tuner


@dataclass(frozen=True)
class Model:
    name: str
    estimator: Any
    grid: Grid = field(default_factory=dict)
    tuner: Tuner | None = None

    def candidate(self, params: Mapping[str, Any], seed: int) -> Any:
        estimator = seeded(self.estimator, seed, params)
        for part in parts_of(estimator):
            # To other libraries None means every core, and hwad's workers already use them all.
            if getattr(part, "n_jobs", 1) is None and not type(part).__module__.startswith(("sklearn.", "imblearn.")):
                part.n_jobs = 1
        return estimator


class Fitter:
    """Fits candidates on one training matrix.

    A subclass gives the very same models sooner, by sharing work between candidates or skipping overhead.
    It hands every option that it does not cover to this class.
    """

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def order(self, estimators: Sequence[Any]) -> list[int]:
        """The order in which the candidates share the most work."""
        return list(range(len(estimators)))

    def fit(self, estimator: Any) -> Any:
        rows = self.rows
        estimator = with_whole_people(clone(estimator), rows)
        takes_people = (
            rows.people is not None and has_fit_parameter(estimator, "groups") and not hasattr(estimator, "cv")
        )
        return estimator.fit(rows.X, rows.y, **({"groups": rows.people} if takes_people else {}))


def response(fitted: Any, X: np.ndarray, prefer: str = "decision_function") -> np.ndarray:
    """A model's scores: one column for two classes or a regressor's values, else one per class."""
    method = next(name for name in (prefer, "predict_proba", "decision_function", "predict") if hasattr(fitted, name))
    scores = np.asarray(getattr(fitted, method)(X))
    if not np.isfinite(scores).all():
        raise HwadError("The model returned scores that are not finite. Check its settings.")
    scores = scores.reshape(len(X), -1)
    return scores[:, 1:] if scores.shape[1] == 2 else scores


def is_linear(estimator: Any) -> bool:
    return isinstance(estimator, LogisticRegression | LinearRegression | Ridge | ElasticNet)


class ProbabilityModel:
    """A fitted model that predicts its most probable class."""

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


class RiskModel(ProbabilityModel):
    """A fitted model of follow-up times. At its horizon it is a classifier, whose positive class is the event."""

    def risk(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        risk = self.risk(X)
        return np.column_stack([1 - risk, risk])

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """So that a sigmoid on it is a logistic recalibration."""
        return logit(self.risk(X).clip(1e-9, 1 - 1e-9))
