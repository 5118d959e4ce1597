"""Synthetic cohorts with two equally good models and a known true scores, for checking the intervals."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, ndtr, ndtri

import hwad
from hwad.stats.held_out import HeldOutScores, Predictions, joined, paired_spread
from hwad.stats.intervals import difference_test
from tests.scores import weighted_metrics

# Each model sees its own block of this many columns.
COLUMNS = 5
OUTCOME = hwad.Classification(("0", "1"))
BLOCKS = slice(COLUMNS), slice(COLUMNS, None)
# Weighted recall is the accuracy, and the ECE has no interval.
SIMULATED = (
    "roc_auc",
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "sensitivity",
    "specificity",
    "brier",
    "weighted_precision",
    "weighted_f1",
    "average_precision",
    "mcc",
    "log_loss",
)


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


def true_scores(weights, shift, prevalence):
    """What each fitted model would score on endless new people. Its linear score is normal within each class."""
    width, centres = np.linalg.norm(weights[:, :-1], axis=1), weights[:, -1] + [[0], [shift]] * weights[:, :-1].sum(1)
    specificity, sensitivity = ndtr(-centres[0] / width), ndtr(centres[1] / width)
    shares, recalls = np.array([[1 - prevalence], [prevalence]]), np.array([specificity, sensitivity])
    hits = shares * recalls
    called = hits + (shares - hits)[::-1]
    f1 = 2 * hits / (shares + called)
    points, mass = np.polynomial.hermite_e.hermegauss(40)
    logits, mass = centres[..., None] + width[:, None] * points, mass / mass.sum()
    errors, losses = (expit(logits) - [[[0]], [[1]]]) ** 2 @ mass, np.logaddexp(0, logits * [[[1]], [[-1]]]) @ mass
    # The share of all people who are of each class and score above a given case.
    above = shares[..., None] * ndtr((centres[..., None] - logits[1]) / width[:, None])
    return {
        "roc_auc": ndtr((centres[1] - centres[0]) / np.sqrt(2) / width),
        "accuracy": hits.sum(axis=0),
        "balanced_accuracy": recalls.mean(axis=0),
        "macro_f1": f1.mean(axis=0),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "brier": (shares * errors).sum(axis=0),
        "weighted_precision": (shares * hits / called.clip(1e-300)).sum(axis=0),
        "weighted_f1": (shares * f1).sum(axis=0),
        "average_precision": (above[1] / above.sum(axis=0)) @ mass,
        "mcc": (recalls.sum(axis=0) - 1) * np.sqrt(shares.prod() / called.prod(axis=0).clip(1e-300)),
        "log_loss": (shares * losses).sum(axis=0),
    }


def _cross_validated(data, block, seeds):
    """The held-out scores, and the weights of the folds' models."""
    design, folds, scores, models = np.column_stack([data.X[:, block], np.ones(len(data.y))]), [], [], []
    labels = data.y[np.unique(data.who, return_index=True)[1]]
    for seed in seeds:
        fold_of = np.empty(len(labels), dtype=int)
        fold_of[np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))] = np.arange(len(labels)) % 5
        tests, risk = fold_of[data.who] == np.arange(5)[:, None], np.empty(len(data.y))
        for test in tests:
            models.append(_logistic_regression(design[~test], data.y[~test]))
            risk[test] = expit(design[test] @ models[-1])
        pooled = Predictions(np.arange(len(risk)), data.y, np.column_stack([1 - risk, risk]), (risk >= 0.5) * 1)
        folds += [pooled.take(test) for test in tests]
        scores.append(weighted_metrics(*pooled[1:], tests.astype(float)))
    by_metric = {name: np.concatenate([each[name] for each in scores]) for name in scores[0]}
    return HeldOutScores(
        OUTCOME, folds, np.repeat(seeds, 5), np.arange(len(folds)), by_metric, data.who, 1 / 4
    ), np.array(models)


def two_models(data, seeds, first_seed=0):
    return [_cross_validated(data, block, range(first_seed, first_seed + seeds))[0] for block in BLOCKS]


def risks_by_row(scores):
    pooled = joined(scores.folds)
    return pooled.output[np.argsort(pooled.row), 1]


def difference(first, second, metric="roc_auc"):
    gaps = first.scores[metric] - second.scores[metric]
    spread = paired_spread(
        [first, second], metric, gaps[None], (np.array([0]), np.array([1])), first.seeds, first.splits
    )
    return difference_test(spread, first.least_error(metric))


def _first_seed(scores):
    by_metric = {name: each[:5] for name, each in scores.scores.items()}
    first = HeldOutScores(
        OUTCOME, scores.folds[:5], scores.seeds[:5], scores.splits[:5], by_metric, scores.people, 1 / 4
    )
    first.resampled = scores.resampled
    return first


def plain_interval(values):
    """Nadeau and Bengio's interval from the folds alone, within 0 and 1."""
    margin = stats.t.ppf(0.975, len(values) - 1) * np.sqrt((1 / len(values) + 1 / 4) * values.var(ddof=1))
    return np.clip(values.mean() + np.array([-margin, margin]), 0, 1)


def coverage(design, cohorts, first_seed=10_000):
    """By seeds and metric: coverage, false verdicts and the mean width, then those of the folds' own interval."""
    found, models = [], []
    for seed in range(first_seed, first_seed + cohorts):
        data = cohort(*design, seed=seed)
        (first, weights), (second, _) = (_cross_validated(data, block, range(10)) for block in BLOCKS)
        models.append(weights)
        for seeds, pair in ((10, (first, second)), (1, (_first_seed(first), _first_seed(second)))):
            for metric in SIMULATED:
                _, low, high, _ = pair[0].interval(metric)
                different = difference(*pair, metric).p[0] < 0.05
                found.append(
                    [seeds, metric, float(low), float(high), different, *plain_interval(pair[0].scores[metric])]
                )
    truths = true_scores(np.concatenate(models), data.shift, round(design.people * design.prevalence) / design.people)
    found = pd.DataFrame(found, columns=["seeds", "metric", "low", "high", "different", "plain_low", "plain_high"])
    truth = found["metric"].map({name: each.mean() for name, each in truths.items()})
    measured = {
        "coverage": truth.between(found["low"], found["high"]),
        "false verdicts": found["different"],
        "width": found["high"] - found["low"],
        "folds' coverage": truth.between(found["plain_low"], found["plain_high"]),
        "folds' width": found["plain_high"] - found["plain_low"],
    }
    return pd.DataFrame(measured).groupby([found["seeds"], found["metric"]]).mean()
