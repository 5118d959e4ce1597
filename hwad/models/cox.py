"""The penalised, cause-specific Cox model, and the absolute risk that follows from its hazards."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval

from hwad.models.base import RiskModel
from hwad.stats.follow_up import COMPETING, EVENT

MOST_ROUNDS, TOLERANCE = 50, 1e-9
# More event times than this are joined into as many steps, which keeps a prediction's cost bounded.
MOST_STEPS, BLOCK_ROWS = 1024, 256


class _Likelihood:
    """One cause's partial likelihood, with Efron's rule for ties. The rows are in the order of their times."""

    def __init__(self, X: np.ndarray, time: np.ndarray, failed: np.ndarray) -> None:
        self.X, self.failed = X, np.flatnonzero(failed)
        self.times, self.starts, self.tie, sizes = np.unique(
            time[self.failed], return_index=True, return_inverse=True, return_counts=True
        )
        # For each event: the first row at risk, and the share of its tied events that has left the risk set.
        self.first = np.searchsorted(time, self.times)[self.tie]
        self.left = (np.arange(len(self.failed)) - self.starts[self.tie]) / sizes[self.tie]

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each event, the sum of the values over its risk set."""
        tied = np.add.reduceat(values[self.failed], self.starts)[self.tie]
        return values[::-1].cumsum(axis=0)[::-1][self.first] - (self.left * tied.T).T

    def loss(self, coefficients: np.ndarray) -> float:
        scores = self.X @ coefficients
        scores -= scores.max()
        return float(np.log(self._at_risk(np.exp(scores))).sum() - scores[self.failed].sum())

    def slopes(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient and its curvature."""
        X, scores = self.X, self.X @ coefficients
        hazards = np.exp(scores - scores.max())
        inverse = 1 / self._at_risk(hazards)
        means = self._at_risk(X * hazards[:, None]) * inverse[:, None]
        exposure = np.bincount(self.first, inverse, len(X)).cumsum()
        exposure[self.failed] -= np.bincount(self.tie, self.left * inverse)[self.tie]
        curvature = (X.T * (hazards * exposure)) @ X - means.T @ means
        return means.sum(axis=0) - X[self.failed].sum(axis=0), curvature

    def baseline(self, coefficients: np.ndarray) -> np.ndarray:
        """The hazard at each event time, for a row of zeros."""
        return np.bincount(self.tie, 1 / self._at_risk(np.exp(self.X @ coefficients)))

    def minimum(self, penalty: float) -> np.ndarray:
        """By Newton's method, with each step halved until it helps."""
        found = np.zeros(self.X.shape[1])
        loss = self.loss(found)
        for _ in range(MOST_ROUNDS):
            gradient, curvature = self.slopes(found)
            gradient, curvature = gradient + penalty * found, curvature + penalty * np.eye(len(found))
            # Without a penalty, one-hot columns leave some directions open.
            step = np.linalg.solve(curvature, gradient) if penalty else linalg.lstsq(curvature, gradient, 1e-10)[0]
            if gradient @ step < TOLERANCE:
                if np.abs(self.X @ step).max() < 0.01:
                    return found - step
                break  # The loss is flat, but the coefficients still grow: a predictor separates the events.
            for size in 0.5 ** np.arange(30):
                tried = found - size * step
                if (lower := self.loss(tried) + penalty * tried @ tried / 2) <= loss and np.isfinite(lower):
                    found, loss = tried, lower
                    break
        warnings.warn("The Cox model did not converge.", ConvergenceWarning, stacklevel=1)
        return found


@dataclass
class CoxRisk(RiskModel):
    """A fitted Cox model at one horizon. Each array has an entry for the event, and one for any competing event."""

    centre: np.ndarray
    coef_: np.ndarray
    # The baseline hazards at each step up to the horizon.
    hazards: np.ndarray

    def log_hazard_ratio(self, X: np.ndarray) -> np.ndarray:
        """Of the event, against the training mean."""
        return (X - self.centre) @ self.coef_[:1].T

    def risk(self, X: np.ndarray) -> np.ndarray:
        ratios, risks = np.exp(((X - self.centre) @ self.coef_.T).clip(-200, 200)), []
        for start in range(0, len(X), BLOCK_ROWS):
            block = ratios[start : start + BLOCK_ROWS]
            of_any = block @ self.hazards
            # No step can take more than everyone who is left.
            most = np.maximum(of_any, 1)
            left = (1 - of_any / most).cumprod(axis=1)
            risks.append(
                block[:, 0] * (self.hazards[0, 0] / most[:, 0] + (left[:, :-1] / most[:, 1:]) @ self.hazards[0, 1:])
            )
        return np.concatenate(risks).clip(0, 1)


class Cox(BaseEstimator):
    """A Cox model with a ridge penalty for the event, and another for any competing event.

    Parameters
    ----------
    alpha : float
        The loss is the negative partial log-likelihood plus `alpha` times half the squared coefficients.

    Examples
    --------
    >>> data = hwad.load_ageing_synthetic(outcome=hwad.Progression(horizon=5))
    >>> bool(hwad.evaluate(hwad.Cox(), data).folds["roc_auc"].mean() > 0.7)
    True
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {"alpha": [Interval(Real, 0, None, closed="left")]}

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """`y` has the fields `time` and `status`, which is 0 if censored, 1 for the event and 2 for a competing one."""
        order = np.argsort(y["time"], kind="stable")
        self.centre_ = np.mean(X, axis=0)
        X, time, status = np.asarray(X)[order] - self.centre_, y["time"][order], y["status"][order]
        # With more columns than rows, the coefficients lie among the rows' combinations.
        axes = np.linalg.qr(X.T)[0] if X.shape[1] > len(X) else None
        causes = [
            _Likelihood(X if axes is None else X @ axes, time, status == cause)
            for cause in (EVENT, COMPETING)
            if cause in status
        ]
        with np.errstate(all="ignore"):
            found = np.array([each.minimum(self.alpha) for each in causes])
        self.coef_ = found if axes is None else found @ axes.T
        self.times_ = np.unique(np.concatenate([each.times for each in causes]))
        self.hazards_ = np.zeros((len(causes), len(self.times_)))
        for hazards, cause, coefficients in zip(self.hazards_, causes, found, strict=True):
            hazards[np.searchsorted(self.times_, cause.times)] = cause.baseline(coefficients)
        return self

    def at(self, horizon: float) -> CoxRisk:
        hazards = self.hazards_[:, self.times_ <= horizon]
        starts = np.unique(np.linspace(0, hazards.shape[1], MOST_STEPS, endpoint=False).astype(int))
        return CoxRisk(self.centre_, self.coef_, np.add.reduceat(hazards, starts, axis=1))
