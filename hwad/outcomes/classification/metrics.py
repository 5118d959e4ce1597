"""The metrics of a classifier. An entry here reaches folds.csv, summary.csv, the intervals and `scoring`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from hwad.stats.held_out import Predictions
from hwad.stats.metrics import (
    Metric,
    auc,
    average_precision,
    confusion,
    effective_people,
    matthews,
    per_class,
    ratio,
    trapezoid_auc,
)

ECE_BINS = 10
# Decisions near chance also turn on where the fitted cut falls, which resampling fixed predictions cannot show.
CUT_OVERLAP = 1.5


class Tally:
    """Predictions under row weights, with the sums that several metrics share."""

    def __init__(self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any] | None = None) -> None:
        self.predictions, self.weights, self.learned = predictions, weights, learned or {}
        _, self.y, self.proba, self.predicted = predictions
        self.classes = self.proba.shape[1]

    @cached_property
    def at_threshold(self) -> Tally:
        return Tally(self.predictions._replace(predicted=(self.reaches("threshold")).astype(int)), self.weights)

    @cached_property
    def by_class(self) -> dict[str, np.ndarray]:
        return per_class(self.matrix)

    @cached_property
    def matrix(self) -> np.ndarray:
        return confusion(self.y, self.predicted, self.classes, self.weights)

    def reaches(self, cut: str) -> np.ndarray:
        return self.proba[:, 1] >= self.learned[cut]

    def share(self, rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        return ratio(self.weights @ (rows & among), self.weights @ among)

    @cached_property
    def total(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(self.weights @ values, self.total)

    def of_positive(self, rate: str) -> np.ndarray:
        """With more than two classes, the mean of each against the rest."""
        return self.by_class[rate][:, int(self.classes == 2) :].mean(axis=1)

    def by_support(self, rate: str) -> np.ndarray:
        return ratio(np.nansum(self.by_class[rate] * self.by_class["support"], axis=1), self.total)


def _brier(tally: Tally) -> np.ndarray:
    if tally.classes == 2:
        return tally.mean((tally.proba[:, 1] - tally.y) ** 2)
    return tally.mean(((tally.proba - np.eye(tally.classes)[tally.y]) ** 2).sum(axis=1))


def _log_loss(tally: Tally) -> np.ndarray:
    """As in scikit-learn, a probability of 0 counts as the machine's precision."""
    return tally.mean(-np.log(tally.proba[np.arange(len(tally.y)), tally.y].clip(np.finfo(float).eps)))


def _ece(tally: Tally) -> np.ndarray:
    confidence, outcome = tally.proba[:, 1], tally.y == 1
    if tally.classes > 2:
        confidence, outcome = tally.proba.max(axis=1), tally.proba.argmax(axis=1) == tally.y
    bins = np.minimum((confidence * ECE_BINS).astype(int), ECE_BINS - 1)
    gaps = tally.weights @ (np.eye(ECE_BINS)[bins] * (confidence - outcome)[:, None])
    return ratio(np.abs(gaps).sum(axis=1), tally.total)


def _at_threshold(metric: Metric, tally: Tally) -> np.ndarray:
    assert metric.weighted is not None
    return metric.weighted(tally.at_threshold)


@cache
def metrics_for(classes: int) -> dict[str, Metric]:
    binary = classes == 2

    def sizes(y: np.ndarray, people: np.ndarray) -> np.ndarray:
        return np.array([effective_people(people[y == code]) for code in range(classes)])

    def smallest(y: np.ndarray, people: np.ndarray) -> float:
        return float(sizes(y, people).min())

    def balanced(y: np.ndarray, people: np.ndarray) -> float:
        return float(classes**2 / np.sum(1 / sizes(y, people)))

    def ranked(y: np.ndarray, people: np.ndarray) -> float:
        """Hanley and McNeil's variance of a high AUC is about a third of this sum, times that of a proportion."""
        others = np.array([effective_people(people[y != code]) for code in range(classes)])
        return float(3 / np.mean(1 / sizes(y, people) + 1 / others))

    def of_class(metric: Metric, code: int) -> Metric:
        return (
            replace(metric, people=lambda y, people: effective_people(people[y == code]), of_stratum=code)
            if binary
            else metric
        )

    decided = partial(Metric, needs="decisions")
    by_class = partial(decided, signal=("sensitivity", "specificity"), noise_overlap=CUT_OVERLAP)
    error = partial(Metric, needs="probabilities", sign=-1, like_a_proportion=False)
    metrics = {
        "roc_auc": Metric("ROC-AUC", lambda t: auc(t.y, t.proba, t.weights), "scores", trapezoid_auc, people=ranked),
        "accuracy": decided(
            "Accuracy", lambda t: t.mean(t.y == t.predicted), exact=lambda y, called: (y == called).mean()
        ),
        "balanced_accuracy": by_class(
            "Balanced accuracy",
            lambda t: t.by_class["recall"].mean(axis=1),
            exact=lambda y, called: np.mean(np.bincount(y, y == called) / np.bincount(y)),
            people=balanced,
        ),
        # One hit in the smallest class can move it by that person's share.
        "macro_f1": by_class("Macro-F1", lambda t: t.by_class["f1"].mean(axis=1), people=smallest),
        "sensitivity": of_class(by_class("Sensitivity", lambda t: t.of_positive("recall"), people=balanced), 1),
        "specificity": of_class(by_class("Specificity", lambda t: t.of_positive("specificity")), 0),
        "brier": error("Brier", _brier, span=(0, 1 if binary else 2)),
        "ece": error("ECE", _ece),
        "weighted_precision": decided("Weighted precision", lambda t: t.by_support("precision")),
        "weighted_recall": decided("Weighted recall", lambda t: t.by_support("recall")),
        "weighted_f1": decided("Weighted F1", lambda t: t.by_support("f1")),
        "average_precision": Metric(
            "Average precision",
            lambda t: average_precision(t.y, t.proba, t.weights),
            "scores",
            people=smallest,
            biased_in_folds=True,
        ),
        "mcc": by_class("MCC", lambda t: matthews(t.matrix), span=(-1, 1), people=smallest),
        "log_loss": error("Log loss", _log_loss, span=(0, np.inf)),
    }
    for name in ("sensitivity", "specificity", "accuracy") if binary else ():
        plain = metrics[name]
        metrics[f"threshold_{name}"] = replace(
            plain,
            label=f"{plain.label} at the threshold",
            weighted=partial(_at_threshold, plain),
            needs=None,
            learned="threshold",
            signal=tuple(f"threshold_{each}" for each in plain.signal),
        )
    zoned = partial(Metric, learned="rule_out")
    of_two_cutoffs = {
        "rule_out_sensitivity": of_class(
            zoned("Sensitivity of ruling out", lambda t: t.share(t.reaches("rule_out"), t.y == 1)),
            1,
        ),
        "rule_in_specificity": of_class(
            zoned("Specificity of ruling in", lambda t: t.share(~t.reaches("rule_in"), t.y == 0)), 0
        ),
        "rule_in_ppv": zoned("PPV when ruled in", lambda t: t.share(t.y == 1, t.reaches("rule_in")), people=smallest),
        "rule_out_npv": zoned(
            "NPV when ruled out", lambda t: t.share(t.y == 0, ~t.reaches("rule_out")), people=smallest
        ),
        "indeterminate": zoned(
            "Indeterminate", lambda t: t.mean(t.reaches("rule_out") & ~t.reaches("rule_in")), sign=-1
        ),
    }
    return metrics | (of_two_cutoffs if binary else {})
