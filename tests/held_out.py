"""Synthetic cohorts with two equally good models and a known true AUC, for checking the intervals."""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit, ndtr, ndtri

from hwad.stats.held_out import HeldOutScores, Predictions, joined, paired_spread
from hwad.stats.intervals import difference_test
from hwad.stats.metrics import auc, metrics

# Each model sees its own block of this many columns.
COLUMNS = 5


class Design(NamedTuple):
    people: int
    # That of the best possible model; a fitted one falls short of it.
    auc: float
    prevalence: float = 0.5
    repeated: bool = False


class Cohort(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    who: np.ndarray
    shift: float


def cohort(people, auc, prevalence=0.5, repeated=False, seed=0):
    """With `repeated`, each person has one to five rows that correlate at 0.7."""
    random = np.random.default_rng([seed, people, round(100 * auc), round(100 * prevalence), int(repeated)])
    who = np.repeat(np.arange(people), random.integers(1, 6, people) if repeated else 1)
    X = random.normal(size=(people, 2 * COLUMNS))[who]
    X = np.sqrt(0.7) * X + np.sqrt(0.3) * random.normal(size=X.shape) if repeated else X
    y, shift = (who < round(people * prevalence)) * 1, np.sqrt(2 / COLUMNS) * ndtri(auc)
    return Cohort(X + shift * y[:, None], y, who, shift)


def _logistic_regression(design, y):
    """scikit-learn's default model by Newton's method, which is twenty times as quick on these few rows."""
    weights, penalty = np.zeros(COLUMNS + 1), np.diag([1.0] * COLUMNS + [1e-6])
    for _ in range(6):
        risk = expit(design @ weights)
        curvature = (design.T * (risk * (1 - risk))) @ design + penalty
        weights += np.linalg.solve(curvature, design.T @ (y - risk) - penalty @ weights)
    return weights


def _cross_validated(data, block, seeds, only_auc):
    """The held-out scores, and the mean true AUC of the folds' models."""
    design, folds, scores, truths = np.column_stack([data.X[:, block], np.ones(len(data.y))]), [], [], []
    labels = data.y[np.unique(data.who, return_index=True)[1]]
    for seed in seeds:
        fold_of = np.empty(len(labels), dtype=int)
        fold_of[np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))] = np.arange(len(labels)) % 5
        for test in fold_of[data.who] == np.arange(5)[:, None]:
            weights = _logistic_regression(design[~test], data.y[~test])
            risk = expit(design[test] @ weights)
            fold = Predictions(np.flatnonzero(test), data.y[test], np.column_stack([1 - risk, risk]), (risk >= 0.5) * 1)
            folds.append(fold)
            scores.append({"roc_auc": auc(*fold[1:3], np.ones((1, len(risk))))[0]} if only_auc else metrics(*fold[1:]))
            truths.append(ndtr(data.shift * weights[:-1].sum() / np.sqrt(2) / np.linalg.norm(weights[:-1])))
    by_metric = {name: np.array([each[name] for each in scores]) for name in scores[0]}
    return HeldOutScores(folds, np.repeat(seeds, 5), by_metric, None, data.who, 1 / 4), np.mean(truths)


def two_models(data, seeds, first_seed=0):
    blocks = slice(COLUMNS), slice(COLUMNS, None)
    return [_cross_validated(data, block, range(first_seed, first_seed + seeds), False)[0] for block in blocks]


def risks_by_row(scores):
    pooled = joined(scores.folds)
    return pooled.proba[np.argsort(pooled.row), 1]


def difference(first, second):
    gaps = first.scores["roc_auc"] - second.scores["roc_auc"]
    spread = paired_spread([first, second], "roc_auc", gaps[None], (np.array([0]), np.array([1])), first.seeds)
    return difference_test(spread, first.people_behind("roc_auc"))


def _first_seed(scores):
    first = HeldOutScores(
        scores.folds[:5], scores.seeds[:5], {"roc_auc": scores.scores["roc_auc"][:5]}, None, scores.people, 1 / 4
    )
    first.resampled = scores.resampled
    return first


def plain_interval(values):
    """Nadeau and Bengio's interval from the folds alone, within 0 and 1."""
    margin = stats.t.ppf(0.975, len(values) - 1) * np.sqrt((1 / len(values) + 1 / 4) * values.var(ddof=1))
    return np.clip(values.mean() + np.array([-margin, margin]), 0, 1)


def coverage(design, cohorts):
    """For 1 and 10 seeds: coverage, false verdicts, the mean width, and the folds' own width and coverage."""
    found, truths = {1: [], 10: []}, []
    for seed in range(cohorts):
        data = cohort(*design, seed=10_000 + seed)
        (first, truth), (second, _) = (
            _cross_validated(data, block, range(10), True) for block in (slice(COLUMNS), slice(COLUMNS, None))
        )
        truths.append(truth)
        for seeds, pair in ((10, (first, second)), (1, (_first_seed(first), _first_seed(second)))):
            _, low, high, _ = pair[0].interval("roc_auc")
            found[seeds].append([low, high, difference(*pair).p[0] < 0.05, *plain_interval(pair[0].scores["roc_auc"])])

    def summary(low, high, different, plain_low, plain_high):
        truth = np.mean(truths)
        plain = np.mean(plain_high - plain_low), np.mean((plain_low <= truth) & (truth <= plain_high))
        return np.mean((low <= truth) & (truth <= high)), different.mean(), np.mean(high - low), plain

    return {seeds: summary(*np.transpose(each)) for seeds, each in found.items()}
