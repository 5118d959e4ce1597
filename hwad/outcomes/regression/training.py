"""From a fitted regressor to a predictor."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, is_classifier, is_regressor
from sklearn.linear_model import Ridge

from hwad.data.dataset import Dataset, Rows
from hwad.errors import HwadError
from hwad.evaluation.inner_folds import FoldModel
from hwad.evaluation.protocol import Protocol
from hwad.evaluation.trained import Member
from hwad.models.base import Fitter, Model, is_linear, response
from hwad.models.grids import parts_of
from hwad.models.shortcuts import fitting
from hwad.outcomes.equations import Equation, equation_of
from hwad.outcomes.regression.metrics import Errors
from hwad.outcomes.regression.outcome import Regression
from hwad.outcomes.regression.trained import TrainedRegressor
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric
from hwad.steps.adapters import members_of

# In Python, as conf/outcome/regression.yaml sets them for the command line.
DEFAULTS = {"scoring": "rmse", "calibration": None, "threshold": None}
# XGBoost ignores any gain below 1e-6, in the score's squared unit.
SMALLEST_FOR_XGBOOST = 0.002


def checked_model(dataset: Dataset, model: Model, protocol: Protocol) -> Model:
    estimator = model.estimator
    known = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if known and is_classifier(estimator):
        raise HwadError(
            f"Model '{model.name}' models the predictors of each class or the chance of a class, and a score has no "
            "classes. Choose a regressor, such as model=lr, rf or xgb."
        )
    if not known or not is_regressor(estimator):
        raise HwadError(f"Model '{model.name}' is not a scikit-learn regressor. Choose one that is.")
    for group in (group for group in ("calibration", "threshold") if getattr(protocol, group) is not None):
        raise HwadError(f"A {group} belongs to probabilities, and outcome=regression has none. Use {group}=none.")
    for part in (part for each in (estimator, *protocol.components.values()) for part in members_of(each)):
        if getattr(part, "_sampling_type", "bypass") != "bypass":
            raise HwadError(f"{type(part).__name__} balances classes, and a score has none. Use resampling=none.")
    if dataset.y.std() < SMALLEST_FOR_XGBOOST and any(
        type(each).__module__.startswith("xgboost") for each in parts_of(estimator)
    ):
        raise HwadError(
            f"The score varies by only {dataset.y.std():.2g}, and XGBoost makes no splits on so small a scale. "
            "Multiply it by a power of ten in the table."
        )
    return model


def model_sentence(model: Model, y: np.ndarray) -> str:
    return ""


def fitter_for(outcome: Regression, estimator: Any, rows: Rows, shortcuts: bool = True) -> Fitter:
    return fitting.fitter_for(estimator, rows) if shortcuts else Fitter(rows)


def score_model(outcome: Regression, metric: Metric, fitted: Any, X: np.ndarray, y: np.ndarray) -> float:
    """Higher is better."""
    assert metric.weighted is not None
    return metric.sign * float(metric.weighted(Errors(y, response(fitted, X)[:, 0], np.ones((1, len(y)))))[0])


class _Regressor(RegressorMixin, BaseEstimator):
    pass


def by_scorer(outcome: Regression, scorer: Any, fitted: Any, X: np.ndarray, y: np.ndarray) -> float:
    """A scorer takes only a scikit-learn regressor, which the shortcuts' models are not."""
    if not isinstance(fitted, BaseEstimator):
        predict, fitted = fitted.predict, _Regressor()
        fitted.predict = predict
    return float(scorer(fitted, X, y))


@dataclass
class Replay:
    """Answers a scorer with predictions that have already been made."""

    predictions: Predictions

    def predict(self, _: Any) -> np.ndarray:
        return self.predictions.predicted


def example(outcome: Regression) -> Predictions:
    y = np.linspace(1, 2, 6)
    return Predictions(np.arange(len(y)), y, y[::-1, None], y[::-1])


def for_network(outcome: Regression, train: Rows, watch: Rows) -> tuple[Rows, Rows, Callable[[Any], Any]]:
    return train, watch, lambda outputs: SimpleNamespace(predict=lambda X: outputs(X)[:, 0])


def needs_fold_models(outcome: Regression, protocol: Protocol) -> bool:
    return False


def needs_refit(protocol: Protocol, estimator: Any = None) -> bool:
    return True


def equation(member: Member, table: Rows) -> Equation | None:
    return equation_of(member, table, lambda X: response(member.fitted, X)) if is_linear(member.fitted) else None


def coefficients(outcome: Regression, tuned: Member, table: Rows) -> list[dict[str, Any]]:
    return found.rows(["score"]) if (found := equation(tuned, table)) else []


def baseline_model(outcome: Regression) -> Model:
    return Model("baseline", Ridge(), {"alpha": [0.1, 1, 10]})


def finish(
    outcome: Regression, protocol: Protocol, folds: list[FoldModel], tuned: Member, y: np.ndarray, seed: int
) -> TrainedRegressor:
    return TrainedRegressor(tuned, y.mean(keepdims=True))
