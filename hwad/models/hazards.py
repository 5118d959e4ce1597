"""Makes a model of follow-up times out of a classifier or a survival model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV

from hwad.data.dataset import Rows
from hwad.errors import HwadError
from hwad.models.base import Fitter, RiskModel
from hwad.models.cox import Cox
from hwad.models.shortcuts.fitting import fitter_for
from hwad.stats.follow_up import CENSORED, COMPETING, EVENT

MOST_INTERVALS, CASES_PER_INTERVAL = 5, 10
MARGIN_FOLDS = 3


def interval_ends(y: np.ndarray, horizon: float) -> np.ndarray:
    """Each interval holds about as many of the cases, and the last ends at the horizon."""
    times = y["time"][y["case"] == 1]
    count = int(np.clip(len(times) // CASES_PER_INTERVAL, 2, MOST_INTERVALS))
    return np.unique(np.append(np.quantile(times, np.arange(1, count) / count, method="lower"), horizon))


def _with_interval(X: np.ndarray, interval: np.ndarray | int, count: int) -> np.ndarray:
    """The interval's number is one more column, on the scale of a standardised one."""
    return np.column_stack([X, np.broadcast_to(3 * ((interval + 0.5) / count - 0.5), len(X))])


def by_interval(rows: Rows, ends: np.ndarray) -> Rows:
    """A row for each interval that a person entered, labelled with the status that it brought, or 0 for nothing.

    Someone who was censored within an interval counts in it if they saw half of it, as in a life table.
    """
    time, status = rows.y["time"][:, None], rows.y["status"][:, None]
    starts = np.append(-np.inf, ends[:-1])
    middles = (starts.clip(0) + ends) / 2
    row, interval = np.nonzero(np.where(status == CENSORED, time >= middles, time > starts))
    labels = np.where(time[row, 0] <= ends[interval], status[row, 0], 0).astype(int)
    # So that a split inside the model keeps each person's intervals together.
    people = row if rows.people is None else rows.people[row]
    return Rows(_with_interval(rows.X[row], interval, len(ends)), labels, people)


@dataclass
class Hazards(RiskModel):
    """A classifier of what happens to a person within each interval."""

    classifier: Any
    intervals: int

    def inputs(self, X: np.ndarray) -> np.ndarray:
        """Every row in the first interval, then every row in the second, and so on."""
        return _with_interval(
            np.tile(X, (self.intervals, 1)), np.repeat(np.arange(self.intervals), len(X)), self.intervals
        )

    def keras_file(self) -> bytes:
        return self.classifier.keras_file()

    def risk(self, X: np.ndarray) -> np.ndarray:
        chances = self.classifier.predict_proba(self.inputs(X)).astype(float).reshape(self.intervals, len(X), -1)
        reaching = np.vstack([np.ones(len(X)), chances[:-1, :, 0].cumprod(axis=0)])
        return (reaching * chances[:, :, EVENT]).sum(axis=0).clip(0, 1)


@dataclass
class Survival(RiskModel):
    """An estimator with scikit-survival's interface, for a table in which nothing competes."""

    estimator: Any
    horizon: float

    def risk(self, X: np.ndarray) -> np.ndarray:
        curves = self.estimator.predict_survival_function(X, return_array=True)
        return 1 - curves[:, np.searchsorted(self.estimator.unique_times_, self.horizon, side="right") - 1]


class HazardsFitter(Fitter):
    def __init__(self, estimator: Any, rows: Rows, horizon: float) -> None:
        self.ends = interval_ends(rows.y, horizon)
        super().__init__(by_interval(rows, self.ends))
        self._fitter, self._last = fitter_for(estimator, self.rows), Hazards(None, len(self.ends))

    def order(self, estimators: Sequence[Any]) -> list[int]:
        return self._fitter.order(estimators)

    def fit(self, estimator: Any) -> Hazards:
        if hasattr(estimator, "predict_proba") or getattr(estimator, "final_estimator", True) is None:
            fitted = self._fitter.fit(estimator)
        else:
            # Hazards are multiplied, so a margin must become a probability first.
            rows = self.rows
            if np.count_nonzero(rows.y == COMPETING) < MARGIN_FOLDS:
                # Too few to calibrate, and too few to change a risk.
                rows = replace(rows, y=np.where(rows.y == COMPETING, 0, rows.y))
            fitted = Fitter(rows).fit(CalibratedClassifierCV(estimator, cv=MARGIN_FOLDS, ensemble=False))
        if fitted is not self._last.classifier:
            self._last = replace(self._last, classifier=fitted)
        return self._last


class FollowUpFitter(Fitter):
    """For an estimator that takes the follow-up itself."""

    def __init__(self, rows: Rows, horizon: float) -> None:
        super().__init__(rows)
        self.horizon = horizon

    def fit(self, estimator: Any) -> RiskModel:
        if isinstance(estimator, Cox):
            return super().fit(estimator).at(self.horizon)
        y = np.rec.fromarrays([self.rows.y["status"] == EVENT, self.rows.y["time"]], [("event", bool), ("time", float)])
        try:
            return Survival(Fitter(replace(self.rows, y=np.asarray(y))).fit(estimator), self.horizon)
        except np.linalg.LinAlgError:
            raise HwadError(
                f"{type(estimator).__name__} cannot fit predictors that depend on each other, as the levels of a "
                "category do. Give it a penalty, such as alpha=1."
            ) from None


def fitter_at(horizon: float, estimator: Any, rows: Rows) -> Fitter:
    return HazardsFitter(estimator, rows, horizon) if is_classifier(estimator) else FollowUpFitter(rows, horizon)
