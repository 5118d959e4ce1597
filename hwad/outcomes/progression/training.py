"""From a model of follow-up times to calibrated risks. At its horizon it is a classifier of weighted rows."""

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from hwad.components import asks_for
from hwad.data.dataset import Dataset, Rows
from hwad.errors import HwadError
from hwad.evaluation.inner_folds import FoldModel
from hwad.evaluation.protocol import Protocol
from hwad.evaluation.trained import Member
from hwad.models.base import Fitter, Model
from hwad.models.cox import Cox, CoxRisk
from hwad.models.hazards import MOST_INTERVALS, Hazards, by_interval, fitter_at, interval_ends
from hwad.outcomes.classification import training as of_classes
from hwad.outcomes.classification.calibration import Calibration
from hwad.outcomes.classification.outcome import Classification
from hwad.outcomes.classification.trained import Trained
from hwad.outcomes.classification.training import Replay
from hwad.outcomes.equations import Equation, equation_of
from hwad.outcomes.progression.outcome import Progression
from hwad.stats.follow_up import COMPETING, EVENT, censoring_weights, follow_up, incidence
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric
from hwad.steps.adapters import members_of

__all__ = ["Replay"]
# In Python, as conf/outcome/progression.yaml sets them for the command line.
DEFAULTS = {"calibration": Calibration("sigmoid", ensemble=False), "threshold": None}
CASES = Classification(("0", "1"))


def checked_model(dataset: Dataset, model: Model, protocol: Protocol) -> Model:
    *steps, final = members_of(model.estimator) or [None]
    name, known = model.name, hasattr(final, "__sklearn_tags__") and not isinstance(final, type)
    classifies = known and is_classifier(final)
    if not classifies and not (known and (isinstance(final, Cox) or hasattr(final, "predict_survival_function"))):
        raise HwadError(
            f"Model '{name}' gives no absolute risk. Choose model=cox, a classifier, or a survival model with "
            "predict_survival_function."
        )
    if not classifies and not isinstance(final, Cox) and COMPETING in dataset.y["status"]:
        raise HwadError(
            f"Model '{name}' knows no competing events, and would overstate the risk. Choose model=cox or a classifier."
        )
    if classifies:
        of_classes.check_classifier(replace(model, estimator=final))
    weighted = [key for key, value in final.get_params().items() if key.endswith("class_weight") and value]
    samplers = [each for part in (*steps, *protocol.components.values()) for each in members_of(part)]
    distorted = (weighted and hasattr(final, "predict_proba")) or any(
        hasattr(each, "fit_resample") for each in samplers
    )
    if distorted and protocol.calibration is None:
        raise HwadError("Class weights and resampling distort absolute risks. Add calibration=pooled.")
    for group in ("calibration", "threshold"):
        if (part := getattr(protocol, group)) is not None and "sample_weight" not in asks_for(part.fit):
            raise HwadError(f"The {group} must take sample_weight in its fit, or it would ignore the censoring.")
    return model


def model_sentence(model: Model, y: np.ndarray) -> str:
    final = members_of(model.estimator)[-1]
    if isinstance(final, Cox):
        hazards = "one hazard for the event"
        if COMPETING in y["status"]:
            hazards = "a cause-specific hazard for the event and another for the competing event"
        return f"It had {hazards}, with Efron's rule for ties, from which the absolute risk followed."
    if is_classifier(final):
        return (
            f"It modelled discrete-time hazards in up to {MOST_INTERVALS} intervals, with a row for each person and "
            "interval, from which the absolute risk followed."
        )
    return "The risk was one minus its survival function."


def fitter_for(outcome: Progression, estimator: Any, rows: Rows, shortcuts: bool = True) -> Fitter:
    return fitter_at(outcome.until, estimator, rows)


def score_model(outcome: Progression, metric: Metric, fitted: Any, X: np.ndarray, y: np.ndarray) -> float:
    """Higher is better."""
    assert metric.weighted is not None
    proba = fitted.predict_proba(X)
    tally = outcome.tally(Predictions(y, y, proba, proba.argmax(axis=1)), np.ones((1, len(y))), {})
    if np.isnan(score := float(metric.weighted(tally)[0])):
        raise HwadError("Nobody in an inner fold was followed to the horizon. Choose a shorter outcome.horizon.")
    return metric.sign * score


def by_scorer(outcome: Progression, scorer: Any, fitted: Any, X: np.ndarray, y: np.ndarray) -> float:
    weights = censoring_weights(y, outcome.until)
    if np.isnan(weights).any():
        return np.nan
    return float(scorer(of_classes.as_estimator(CASES, fitted), X, y["case"], sample_weight=weights))


def example(outcome: Progression) -> Predictions:
    made_up = of_classes.example(CASES)
    return made_up._replace(y=follow_up(outcome.until * (1.5 - made_up.y), made_up.y * EVENT, outcome.until))


def for_network(outcome: Progression, train: Rows, watch: Rows) -> tuple[Rows, Rows, Callable[[Any], Any]]:
    ends = interval_ends(train.y, outcome.until)
    train, watch = by_interval(train, ends), by_interval(watch, ends)
    known = watch.take(watch.y <= train.y.max())
    return train, known, lambda outputs: Hazards(SimpleNamespace(predict_proba=outputs), len(ends))


def needs_fold_models(outcome: Progression, protocol: Protocol) -> bool:
    return of_classes.needs_fold_models(CASES, protocol)


def needs_refit(protocol: Protocol, estimator: Any = None) -> bool:
    return isinstance(estimator, Cox) or of_classes.needs_refit(protocol)


def equation(member: Member, table: Rows) -> Equation | None:
    return equation_of(member, table, member.fitted.log_hazard_ratio) if isinstance(member.fitted, CoxRisk) else None


def coefficients(outcome: Progression, tuned: Member, table: Rows) -> list[dict[str, Any]]:
    return found.rows(["event"]) if (found := equation(tuned, table)) else []


def baseline_model(outcome: Progression) -> Model:
    return Model("baseline", Cox())


def finish(
    outcome: Progression, protocol: Protocol, folds: list[FoldModel], tuned: Member, y: np.ndarray, seed: int
) -> Trained:
    weights = [censoring_weights(each.validation.y, outcome.until) for each in folds]
    # Hazard ratios are read from the model itself, so its risks must not run against them.
    trained = of_classes.finish(CASES, protocol, folds, tuned, y["case"], seed, weights, keeps_order=True)
    risk = incidence(y, np.array([outcome.until]))[0]
    return replace(trained, naive=np.array([1 - risk, risk]))
