"""What a metric is, and formulas under row weights, so that one call scores a fold or a thousand resamples of it.

`weights` has a row per resample. A score that is undefined, as when a class is absent, is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

# Near chance a model learns mostly noise, which each fold's rows carry into the other folds' models. The overlap of
# their training rows then counts this much more.
NOISE_OVERLAP = 0.6


def effective_people(people: np.ndarray) -> float:
    """Kish's count: people with unequal numbers of rows are worth fewer than as many with equal numbers."""
    rows = np.unique(people, return_counts=True)[1]
    return float(rows.sum() ** 2 / (rows @ rows)) if len(rows) else np.nan


@dataclass(frozen=True)
class Metric:
    label: str
    # Its scores under row weights, from the outcome's tally of some predictions.
    weighted: Callable[[Any], np.ndarray] | None = None
    # Which of a model's responses a search needs in order to optimise it; None if it cannot.
    needs: str | None = None
    # Of the labels and that response. GridSearchCV lets the last bit settle near ties, so this is scikit-learn's.
    exact: Callable[[np.ndarray, np.ndarray], float] | None = None
    # -1 if lower is better.
    sign: int = 1
    # Its lowest and highest value; None if they are unknown.
    span: tuple[float, float] | None = (0, 1)
    # A mean of small errors can be far more precise than a proportion.
    like_a_proportion: bool = True
    # Whether a small fold's score is biased, as that of a ratio or a root is.
    biased_in_folds: bool = False
    # Of the labels and people: the number of people on whom a proportion would be about as precise.
    people: Callable[[np.ndarray, np.ndarray], float] = lambda _, people: effective_people(people)
    # Of some predictions: how far one person can move it, times their number. That is 1 unless it has a unit.
    unit: Callable[[Any], float] = lambda _: 1.0
    # The metrics whose mean shows how far the model is from chance, in the middle of their span, and what chance does
    # to the overlap.
    signal: tuple[str, ...] = ()
    noise_overlap: float = NOISE_OVERLAP
    # The one stratum that it describes, if any.
    of_stratum: int | None = None
    # What a fold must have learned for it to be defined, such as a threshold.
    learned: str | None = None

    @property
    def in_prose(self) -> str:
        """Names and abbreviations keep their capitals."""
        return self.label.lower() if self.label[1:].islower() and self.label != "Brier" else self.label


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom != 0, np.divide(top, bottom, dtype=float), otherwise)


def binary_auc(positive: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(score)
    starts = np.flatnonzero(np.diff(score[order], prepend=-np.inf))
    cases = np.add.reduceat(weights[:, order] * positive[order], starts, axis=1)
    controls = np.add.reduceat(weights[:, order] * ~positive[order], starts, axis=1)
    wins = (cases * (controls.cumsum(axis=1) - controls / 2)).sum(axis=1)
    return ratio(wins, cases.sum(axis=1) * controls.sum(axis=1))


def auc(y: np.ndarray, proba: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """ROC-AUC; with more than two classes, the mean of each against the rest."""
    classes = [1] if proba.shape[1] == 2 else range(proba.shape[1])
    return np.mean([binary_auc(y == code, proba[:, code], weights) for code in classes], axis=0)


def average_precision(y: np.ndarray, proba: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """With more than two classes, the mean of each against the rest."""
    areas = []
    for code in [1] if proba.shape[1] == 2 else range(proba.shape[1]):
        order = np.argsort(-proba[:, code])
        starts, ordered = np.flatnonzero(np.diff(proba[order, code], prepend=np.inf)), weights[:, order]
        cases, called = (np.add.reduceat(each, starts, axis=1) for each in (ordered * (y[order] == code), ordered))
        area = ratio((cases * ratio(cases.cumsum(axis=1), called.cumsum(axis=1), 0.0)).sum(axis=1), cases.sum(axis=1))
        areas.append(np.where(cases.sum(axis=1) < called.sum(axis=1), area, np.nan))
    return np.mean(areas, axis=0)


def matthews(matrix: np.ndarray) -> np.ndarray:
    """Of confusion matrices. It is 0 for a model that always gives one class, and undefined for rows of one class."""
    true, called, total = matrix.sum(axis=2), matrix.sum(axis=1), matrix.sum(axis=(1, 2))
    covariance = np.trace(matrix, axis1=1, axis2=2) * total - (true * called).sum(axis=1)
    of_true, of_called = (total**2 - (each**2).sum(axis=1) for each in (true, called))
    return np.where(of_true > 0, ratio(covariance, np.sqrt(of_true * of_called), 0.0), np.nan)


def auc_within(y: np.ndarray, proba: np.ndarray, strata: np.ndarray) -> float:
    """The AUC of the pairs that share a stratum, so that differences between strata count for nothing."""
    members = (strata == np.unique(strata)[:, None]).astype(float)
    found = []
    for code in [1] if proba.shape[1] == 2 else range(proba.shape[1]):
        pairs = (members @ (y == code)) * (members @ (y != code))
        if pairs.any():
            found.append(np.nansum(binary_auc(y == code, proba[:, code], members) * pairs) / pairs.sum())
    return float(np.mean(found)) if found else np.nan


def confusion(y: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray) -> np.ndarray:
    """Resample x true class x predicted class."""
    return (weights @ np.eye(classes**2)[y * classes + predicted]).reshape(-1, classes, classes)


def per_class(matrix: np.ndarray) -> dict[str, np.ndarray]:
    hits, true, called = np.diagonal(matrix, axis1=1, axis2=2), matrix.sum(axis=2), matrix.sum(axis=1)
    others = true.sum(axis=1, keepdims=True) - true
    return {
        "support": true,
        "precision": ratio(hits, called, 0.0),
        "recall": ratio(hits, true),
        "specificity": ratio(others - (called - hits), others),
        "f1": np.where(true > 0, ratio(2 * hits, true + called), np.nan),
    }


def roc_counts(
    positive: np.ndarray, score: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False and true positives when the threshold is each distinct score, from the highest down."""
    order = np.argsort(score)[::-1]
    ends = np.append(np.flatnonzero(np.diff(score[order])), len(score) - 1)
    counted = 1.0 if weights is None else weights[order]
    false, true = (np.cumsum(each * counted)[ends] for each in (~positive[order], positive[order]))
    return false, true, score[order][ends]


def trapezoid_auc(y: np.ndarray, scores: np.ndarray) -> float:
    """scikit-learn's ROC-AUC to the last bit. `scores` has a column for each class, or one for two classes."""
    areas = []
    for code in range(scores.shape[1]) if scores.shape[1] > 2 else [1]:
        false, true, _ = roc_counts(y == code, scores[:, min(code, scores.shape[1] - 1)])
        if len(false) > 2:
            corners = np.concatenate([[True], np.logical_or(np.diff(false, 2), np.diff(true, 2)), [True]])
            false, true = false[corners], true[corners]
        across, up = np.append(0.0, false) / false[-1], np.append(0.0, true) / true[-1]
        areas.append((np.diff(across) * (up[1:] + up[:-1]) / 2.0).sum())
    return float(np.mean(areas))
