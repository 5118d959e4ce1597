"""Classification metrics under row weights, so that one call scores a fold or a thousand resamples of it.

`weights` has a row per resample. A metric that is undefined, as when a class is absent, is NaN.
"""

import numpy as np

METRICS = (
    "roc_auc",
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "sensitivity",
    "specificity",
    "brier",
    "ece",
    "weighted_precision",
    "weighted_recall",
    "weighted_f1",
)
THRESHOLD_METRICS = ("threshold_sensitivity", "threshold_specificity", "threshold_accuracy")
ECE_BINS = 10


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise), where=bottom != 0)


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


def decision_metrics(y: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray) -> dict[str, np.ndarray]:
    each = per_class(confusion(y, predicted, classes, weights))
    total = weights.sum(axis=1)
    scored = slice(1, None) if classes == 2 else slice(None)
    return {
        "accuracy": ratio(weights @ (y == predicted), total),
        "balanced_accuracy": each["recall"].mean(axis=1),
        "macro_f1": each["f1"].mean(axis=1),
        "sensitivity": each["recall"][:, scored].mean(axis=1),
        "specificity": each["specificity"][:, scored].mean(axis=1),
    } | {
        f"weighted_{name}": ratio(np.nansum(each[name] * each["support"], axis=1), total)
        for name in ("precision", "recall", "f1")
    }


def weighted_metrics(
    y: np.ndarray, proba: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    classes, total = proba.shape[1], weights.sum(axis=1)
    if classes == 2:
        confidence, outcome = proba[:, 1], y == 1
        squared_error = (confidence - outcome) ** 2
    else:
        confidence, outcome = proba.max(axis=1), proba.argmax(axis=1) == y
        squared_error = ((proba - np.eye(classes)[y]) ** 2).sum(axis=1)
    bins = np.minimum((confidence * ECE_BINS).astype(int), ECE_BINS - 1)
    gaps = weights @ (np.eye(ECE_BINS)[bins] * (confidence - outcome)[:, None])
    found = decision_metrics(y, predicted, classes, weights) | {
        "roc_auc": auc(y, proba, weights),
        "brier": ratio(weights @ squared_error, total),
        "ece": ratio(np.abs(gaps).sum(axis=1), total),
    }
    return {name: found[name] for name in METRICS}


def metrics(y: np.ndarray, proba: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {
        name: float(values[0]) for name, values in weighted_metrics(y, proba, predicted, np.ones((1, len(y)))).items()
    }


def threshold_metrics(y: np.ndarray, risk: np.ndarray, threshold: float) -> dict[str, float]:
    found = decision_metrics(y, (risk >= threshold).astype(int), 2, np.ones((1, len(y))))
    return {name: float(found[name.removeprefix("threshold_")][0]) for name in THRESHOLD_METRICS}


def roc_counts(positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False and true positives when the threshold is each distinct score, from the highest down."""
    order = np.argsort(score)[::-1]
    ends = np.append(np.flatnonzero(np.diff(score[order])), len(score) - 1)
    true = np.cumsum(positive[order], dtype=float)[ends]
    return 1 + ends - true, true, score[order][ends]
