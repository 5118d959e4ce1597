"""From fitted classifiers to calibrated probabilities and a threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.linear_model import LogisticRegression

from hwad.components import call, seeded
from hwad.data.cells import label_text
from hwad.data.dataset import Dataset, Rows, find_name
from hwad.errors import HwadError
from hwad.evaluation.inner_folds import FoldModel
from hwad.evaluation.protocol import Protocol
from hwad.evaluation.scoring import scorer_of
from hwad.evaluation.trained import Member
from hwad.models.base import Fitter, Model, is_linear, response
from hwad.models.grids import configured
from hwad.models.shortcuts import fitting
from hwad.outcomes.classification.calibration import calibrated, fitted_calibrator, reverses
from hwad.outcomes.classification.metrics import Tally
from hwad.outcomes.classification.outcome import Classification
from hwad.outcomes.classification.threshold import Threshold
from hwad.outcomes.classification.trained import Trained
from hwad.outcomes.equations import Equation, equation_of
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric

# In Python, where `Protocol` has a table's defaults.
DEFAULTS: dict[str, Any] = {}


def check_classifier(model: Model) -> bool:
    """Whether it gives probabilities, rather than only scores."""
    estimator = model.estimator
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        raise HwadError(
            f"Model '{model.name}' is not a scikit-learn classifier. Choose one that is, or another outcome."
        )
    # A stack without a final estimator gets a logistic regression only when it is fitted.
    if hasattr(estimator, "predict_proba") or getattr(estimator, "final_estimator", True) is None:
        return True
    if not hasattr(estimator, "decision_function"):
        raise HwadError(f"Model '{model.name}' gives neither probabilities nor scores. Choose one that does.")
    return False


def checked_model(dataset: Dataset, model: Model, protocol: Protocol) -> Model:
    """Estimators see class codes, so the model's weights by label become weights by code."""
    estimator, outcome = model.estimator, dataset.outcome
    # The default threshold is meant for any table, and rests where it does not apply.
    if len(outcome.classes) > 2 and not isinstance(protocol.threshold, Threshold | None):
        raise HwadError("Cut-offs need two classes. Keep or merge two with dataset.classes, or use threshold=none.")
    if not check_classifier(model):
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


def model_sentence(model: Model, y: np.ndarray) -> str:
    return ""


def fitter_for(outcome: Classification, estimator: Any, rows: Rows, shortcuts: bool = True) -> Fitter:
    return fitting.fitter_for(estimator, rows) if shortcuts else Fitter(rows)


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


def by_scorer(outcome: Classification, scorer: Any, fitted: Any, X: np.ndarray, y: np.ndarray) -> float:
    return float(scorer(fitted if isinstance(fitted, BaseEstimator) else as_estimator(outcome, fitted), X, y))


def for_network(outcome: Classification, train: Rows, watch: Rows) -> tuple[Rows, Rows, Callable[[Any], Any]]:
    """The rows on which the tuner trains and stops early, and how a network's outputs become a model."""
    return (
        train,
        watch,
        lambda outputs: SimpleNamespace(predict_proba=outputs, predict=lambda X: outputs(X).argmax(axis=1)),
    )


def example(outcome: Classification) -> Predictions:
    """Made-up predictions, on which a scorer is tried before anything is fitted."""
    count = len(outcome.classes)
    y = np.tile(np.arange(count), 3)
    return Predictions(np.arange(len(y)), y, (np.eye(count)[y] + 1) / (count + 1), y)


def needs_fold_models(outcome: Classification, protocol: Protocol) -> bool:
    return protocol.calibration is not None or (outcome.binary and protocol.threshold is not None)


def log_odds_of(member: Member, table: Rows, with_calibration: bool = False) -> Equation | None:
    """Of each later class against the first."""

    def log_odds(X: np.ndarray) -> np.ndarray:
        scores = response(member.fitted, X)
        if with_calibration and member.calibrator is not None:
            found = logit(calibrated(member.calibrator, scores)[:, 1:])
            # Far out, a probability has too few digits left for its logit.
            return np.where(np.abs(found) > 15, np.nan, found)
        return scores if scores.shape[1] == 1 else scores[:, 1:] - scores[:, :1]

    return equation_of(member, table, log_odds) if is_linear(member.fitted) else None


def coefficients(outcome: Classification, tuned: Member, table: Rows) -> list[dict[str, Any]]:
    """A fold's rows in coefficients.csv, if its model is linear."""
    return found.rows(outcome.classes[1:]) if (found := log_odds_of(tuned, table)) else []


def baseline_model(outcome: Classification) -> Model:
    """The same for every model. On a few columns it is hard to beat, so it does not flatter the others."""
    return Model("baseline", LogisticRegression(max_iter=1000), {"C": [0.5, 1, 2]})


def needs_refit(protocol: Protocol, estimator: Any = None) -> bool:
    return is_linear(estimator) or protocol.calibration is None or not getattr(protocol.calibration, "ensemble", True)


def finish(
    outcome: Classification,
    protocol: Protocol,
    folds: list[FoldModel],
    tuned: Member,
    y: np.ndarray,
    seed: int,
    weights: Sequence[np.ndarray | None] = (),
    keeps_order: bool = False,
) -> Trained:
    """The calibration folds are the inner folds, so the search has already fitted their models.

    `weights` are those of each fold's validation rows, where some were censored.
    """
    calibration = protocol.calibration
    prefer = "predict_proba" if calibration is None else "decision_function"
    scored = [
        _Scored(response(each, each.validation.X, prefer), each.validation.labels, own)
        for each, own in zip(folds, weights or [None] * len(folds), strict=True)
    ]
    probabilities = not any(hasattr(each.member.fitted, "decision_function") for each in folds)

    def calibrate(parts: list[_Scored]) -> Any:
        own = _weighing(parts)
        calibrator = fitted_calibrator(seeded(calibration, seed), *own, probabilities)
        if keeps_order and reverses(calibrator):
            # The best fit that does not turn the order round ignores the scores.
            sigmoid = calibrator.fitted_.parts[0]
            sigmoid.a_, sigmoid.b_ = 0.0, -logit(np.average(own.labels, weights=own.weights))
        return calibrator

    if calibration is None:
        members = [tuned]
    elif needs_refit(protocol):
        members = [replace(tuned, calibrator=calibrate(scored))]
    else:
        members = [replace(each.member, calibrator=calibrate([own])) for each, own in zip(folds, scored, strict=True)]
    learned: dict[str, float] = {}
    if outcome.binary and protocol.threshold is not None:
        risks = scored if calibration is None else _cross_calibrated(calibrate, scored)
        learned = _cuts(outcome, seeded(protocol.threshold, seed), _weighing(risks))
    prevalence = np.bincount(y) / len(y)
    return Trained(
        members, tuned, learned, prevalence if protocol.decision == "prevalence" else np.ones_like(prevalence)
    )


class _Scored(NamedTuple):
    scores: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None


def _weighing(parts: list[_Scored]) -> _Scored:
    """Joined, and without the rows that weigh nothing."""
    scores, labels = np.vstack([each.scores for each in parts]), np.concatenate([each.labels for each in parts])
    if parts[0].weights is None:
        return _Scored(scores, labels, None)
    weights = np.concatenate([each.weights for each in parts])
    return _Scored(scores[weights > 0], labels[weights > 0], weights[weights > 0])


def _cross_calibrated(calibrate: Any, scored: list[_Scored]) -> list[_Scored]:
    """Each fold's risks from a calibrator that was fitted on the other folds' scores."""
    return [
        own._replace(scores=calibrated(calibrate(scored[:fold] + scored[fold + 1 :]), own.scores)[:, 1:])
        for fold, own in enumerate(scored)
    ]


def _cuts(outcome: Classification, rule: Any, risks: _Scored) -> dict[str, float]:
    call(rule.fit, risks.scores[:, 0], risks.labels, sample_weight=risks.weights)
    learned = {name: float(getattr(rule, f"{name}_")) for name in outcome.learned if hasattr(rule, f"{name}_")}
    if learned.keys() not in ({"threshold"}, {"rule_out", "rule_in"}) or not np.isfinite([*learned.values()]).all():
        raise HwadError(
            f"{type(rule).__name__}.fit(risk, y) must set threshold_, or rule_out_ and rule_in_, to a number."
        )
    return learned
