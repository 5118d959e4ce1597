"""From fitted classifiers to calibrated probabilities and a threshold."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.linear_model import LogisticRegression

from hwad.components import seeded
from hwad.data.cells import label_text
from hwad.data.dataset import Rows, find_name
from hwad.errors import HwadError
from hwad.evaluation.protocol import Protocol
from hwad.evaluation.scoring import scorer_of
from hwad.evaluation.search import FoldModel
from hwad.evaluation.trained import Member
from hwad.models.base import Model, response
from hwad.models.grids import configured
from hwad.outcomes.classification.calibration import calibrated, fitted_calibrator
from hwad.outcomes.classification.equations import is_linear, log_odds_of
from hwad.outcomes.classification.metrics import Tally
from hwad.outcomes.classification.outcome import Classification
from hwad.outcomes.classification.trained import Trained
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric


def checked_model(outcome: Classification, model: Model, protocol: Protocol) -> Model:
    """Estimators see class codes, so the model's weights by label become weights by code."""
    estimator = model.estimator
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        raise HwadError(f"Model '{model.name}' is not a scikit-learn classifier. Choose one that is.")
    # A stack without a final estimator gets a logistic regression only when it is fitted.
    if not hasattr(estimator, "predict_proba") and getattr(estimator, "final_estimator", True) is not None:
        if not hasattr(estimator, "decision_function"):
            raise HwadError(f"Model '{model.name}' gives neither probabilities nor scores. Choose one that does.")
        if protocol.calibration is None:
            raise HwadError(f"Model '{model.name}' gives no probabilities of its own. Use calibration=sigmoid.")
        scorer = scorer_of(protocol.scoring, outcome)
        name, asks = scorer.name, getattr(scorer.external, "_response_method", None)
        if asks == "predict_proba" or getattr(outcome.metrics.get(name), "needs", None) == "probabilities":
            raise HwadError(
                f"scoring={name} needs probabilities, which '{model.name}' has only after the search. Choose another."
            )

    def coded(weights: Any) -> Any:
        if not isinstance(weights, dict):
            return weights
        return {
            outcome.classes.index(find_name(label_text(label), outcome.classes, "class")): each
            for label, each in weights.items()
        }

    fixed = {key: coded(value) for key, value in estimator.get_params().items() if key.endswith("class_weight")}
    tuned = {key: list(map(coded, model.grid[key])) for key in model.grid if str(key).endswith("class_weight")}
    return replace(model, estimator=configured(estimator, fixed), grid={**model.grid, **tuned} if tuned else model.grid)


def score_model(outcome: Classification, metric: Metric, fitted: Any, X: np.ndarray, y: np.ndarray) -> float:
    """Higher is better."""
    if metric.needs == "scores":
        found = response(fitted, X, "decision_function" if outcome.binary else "predict_proba")
    else:
        found = fitted.predict(X) if metric.needs == "decisions" else fitted.predict_proba(X)
    if metric.exact:
        return float(metric.exact(y, found))
    assert metric.weighted is not None
    proba = np.eye(len(outcome.classes))[found] if metric.needs == "decisions" else found
    # Only their order matters to a metric of scores.
    proba = np.hstack([-proba, proba]) if proba.shape[1] == 1 else proba
    tally = Tally(Predictions(y, y, proba, proba.argmax(axis=1)), np.ones((1, len(y))))
    return metric.sign * float(metric.weighted(tally)[0])


@dataclass
class Replay:
    """Answers a scorer with predictions that have already been made."""

    predictions: Predictions

    @classmethod
    def of(cls, proba: np.ndarray) -> "Replay":
        return cls(Predictions(np.empty(0), np.empty(0), proba, proba.argmax(axis=1)))

    def predict(self, _: Any) -> np.ndarray:
        return self.predictions.predicted

    def predict_proba(self, _: Any) -> np.ndarray:
        return self.predictions.output


class _Classifier(ClassifierMixin, BaseEstimator):
    pass


def as_estimator(outcome: Classification, fitted: Any) -> Any:
    """A scorer takes only a scikit-learn classifier, which the shortcuts' models are not."""
    estimator = _Classifier()
    estimator.classes_, estimator.predict = np.arange(len(outcome.classes)), fitted.predict
    estimator.predict_proba = fitted.predict_proba

    def decision_function(X: np.ndarray) -> np.ndarray:
        scores = response(fitted, X)
        return scores[:, 0] if outcome.binary else scores

    estimator.decision_function = decision_function
    return estimator


def example(outcome: Classification) -> Predictions:
    """Made-up predictions, on which a scorer is tried before anything is fitted."""
    count = len(outcome.classes)
    y = np.tile(np.arange(count), 3)
    return Predictions(np.arange(len(y)), y, (np.eye(count)[y] + 1) / (count + 1), y)


def needs_fold_models(outcome: Classification, protocol: Protocol) -> bool:
    return protocol.calibration is not None or (outcome.binary and protocol.threshold is not None)


def coefficients(outcome: Classification, tuned: Member, table: Rows) -> list[dict[str, Any]]:
    """A fold's rows in coefficients.csv, if its model is linear."""
    equation = log_odds_of(tuned, table)
    return [
        {"label": label, "term": term, "coefficient": float(slope)}
        for term, slopes in (equation.coefficients if equation else {}).items()
        for label, slope in zip(outcome.classes[1:], slopes, strict=True)
    ]


def baseline_model(outcome: Classification) -> Model:
    """The same for every model. On a few columns it is hard to beat, so it does not flatter the others."""
    return Model("baseline", LogisticRegression(max_iter=1000), {"C": [0.5, 1, 2]})


def needs_refit(protocol: Protocol, estimator: Any = None) -> bool:
    return is_linear(estimator) or protocol.calibration is None or not getattr(protocol.calibration, "ensemble", True)


def finish(
    outcome: Classification, protocol: Protocol, folds: list[FoldModel], tuned: Member, y: np.ndarray, seed: int
) -> Trained:
    """The calibration folds are the inner folds, so the search has already fitted their models."""
    calibration, labels = protocol.calibration, [each.validation.y for each in folds]
    prefer = "predict_proba" if calibration is None else "decision_function"
    scores = [response(each, each.validation.X, prefer) for each in folds]
    probabilities = not any(hasattr(each.member.fitted, "decision_function") for each in folds)
    calibrate = partial(fitted_calibrator, seeded(calibration, seed), probabilities=probabilities)
    if calibration is None:
        members = [tuned]
    elif needs_refit(protocol):
        members = [replace(tuned, calibrator=calibrate(np.vstack(scores), np.concatenate(labels)))]
    else:
        members = [
            replace(each.member, calibrator=calibrate(*own)) for each, *own in zip(folds, scores, labels, strict=True)
        ]

    learned: dict[str, float] = {}
    if outcome.binary and protocol.threshold is not None:
        risk = np.vstack(scores)[:, 0] if calibration is None else _cross_calibrated(calibrate, scores, labels)
        rule = seeded(protocol.threshold, seed)
        rule.fit(risk, np.concatenate(labels))
        learned = {name: float(getattr(rule, f"{name}_")) for name in outcome.learned if hasattr(rule, f"{name}_")}
        if learned.keys() not in ({"threshold"}, {"rule_out", "rule_in"}) or not np.isfinite([*learned.values()]).all():
            raise HwadError(
                f"{type(rule).__name__}.fit(risk, y) must set threshold_, or rule_out_ and rule_in_, to a number."
            )
    prevalence = np.bincount(y) / len(y)
    return Trained(
        members, tuned, learned, prevalence if protocol.decision == "prevalence" else np.ones_like(prevalence)
    )


def _cross_calibrated(calibrate: Any, scores: list[np.ndarray], labels: list[np.ndarray]) -> np.ndarray:
    """Each fold's risks from a calibrator that was fitted on the other folds' scores."""
    risks = []
    for fold, own in enumerate(scores):
        others = (np.concatenate(parts[:fold] + parts[fold + 1 :]) for parts in (scores, labels))
        risks.append(calibrated(calibrate(*others), own)[:, 1])
    return np.concatenate(risks)
