"""Inner-fold scores, and the race that finds the candidate with the best mean."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from hwad.models.base import response
from hwad.settings import Scoring
from hwad.stats.metrics import roc_counts

Kept = TypeVar("Kept")


def trapezoid_auc(positive: np.ndarray, score: np.ndarray) -> float:
    """scikit-learn's ROC-AUC to the last bit, since GridSearchCV lets that bit settle near ties."""
    false, true, _ = roc_counts(positive, score)
    if len(false) > 2:
        corners = np.concatenate([[True], np.logical_or(np.diff(false, 2), np.diff(true, 2)), [True]])
        false, true = false[corners], true[corners]
    x, y = np.append(0.0, false) / false[-1], np.append(0.0, true) / true[-1]
    return float((np.diff(x) * (y[1:] + y[:-1]) / 2.0).sum())


def score_outputs(scoring: Scoring, y: np.ndarray, outputs: np.ndarray) -> float:
    """`outputs` holds scores with a column per class (or one for two classes), or predicted classes."""
    if scoring == "roc_auc":
        codes = range(outputs.shape[1]) if outputs.shape[1] > 2 else [1]
        return float(np.mean([trapezoid_auc(y == code, outputs[:, min(code, outputs.shape[1] - 1)]) for code in codes]))
    hits = (outputs if outputs.ndim == 1 else outputs.argmax(axis=1)) == y
    return float(hits.mean() if scoring == "accuracy" else np.mean(np.bincount(y, hits) / np.bincount(y)))


def score_model(scoring: Scoring, fitted: Any, X: np.ndarray, y: np.ndarray) -> float:
    if scoring != "roc_auc":
        return score_outputs(scoring, y, fitted.predict(X))
    return score_outputs(scoring, y, response(fitted, X, "predict_proba" if y.max() > 1 else "decision_function"))


class Race(Generic[Kept]):
    """Finds the best mean score over the folds; of equal means the lowest rank wins.

    No score exceeds 1, so a candidate is dropped once perfect scores on its other folds could not save it.
    The winner is the one that scoring everything would give.
    """

    def __init__(self, folds: int) -> None:
        self.scores = np.full(folds, -np.inf)
        self.rank = -1
        self.kept: list[Kept] = []

    @property
    def best(self) -> float:
        return float(self.scores.mean())

    def enter(self, rank: int, run_fold: Callable[[int], tuple[float, Kept]]) -> bool:
        scores, kept, best = np.ones(len(self.scores)), {}, self.best
        # The leader's hardest folds come first: they leave the least room to catch up.
        for fold in np.argsort(self.scores, kind="stable").tolist():
            scores[fold], kept[fold] = run_fold(fold)
            if not scores.mean() >= best:
                return False
        if scores.mean() == best and rank > self.rank:
            return False
        self.scores, self.rank, self.kept = scores, rank, [kept[fold] for fold in sorted(kept)]
        return True
