"""Synthetic scores and follow-ups whose truth is known, for checking the intervals of regression and progression."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import hwad
from hwad.stats.follow_up import follow_up
from hwad.stats.held_out import HeldOutScores, Predictions
from tests.held_out import BLOCKS, COLUMNS, difference

HORIZON = 1.0
REGRESSION, PROGRESSION = hwad.Regression(), hwad.Progression("1", HORIZON, "2")


class Scores(NamedTuple):
    people: int
    # That of the best model of all columns. Each of the two models sees half of them.
    r2: float
    skewed: bool = False
    repeated: bool = False
    outcome = REGRESSION
    metrics = ("rmse", "mae", "r2", "correlation")

    def draw(self, people, random, whole=False):
        who = np.repeat(np.arange(people), random.integers(1, 6, people) if self.repeated and not whole else 1)
        Z = random.normal(size=(people, 2 * COLUMNS + 1))[who]
        Z = np.sqrt(0.7) * Z + np.sqrt(0.3) * random.normal(size=Z.shape) if self.repeated else Z
        noise = np.expm1(Z[:, -1] / 2) / 0.604 if self.skewed else Z[:, -1]
        return Z[:, :-1], np.sqrt(self.r2 / (2 * COLUMNS)) * Z[:, :-1].sum(axis=1) + np.sqrt(1 - self.r2) * noise, who

    def fitted(self, X, y):
        centred = X - X.mean(axis=0)
        slopes = np.linalg.solve(centred.T @ centred + np.eye(X.shape[1]), centred.T @ y)
        return lambda new: (y.mean() + (new - X.mean(axis=0)) @ slopes)[:, None]


class FollowUps(NamedTuple):
    people: int
    # The SD of the event's log hazard.
    effect: float
    censoring: float
    outcome = PROGRESSION
    metrics = ("roc_auc", "brier", "c_index")

    def draw(self, people, random, whole=False):
        X = random.normal(size=(people, 2 * COLUMNS))
        rates = [1e-9 if whole else self.censoring, 0.35 * np.exp(self.effect * X.sum(axis=1) / X.shape[1] ** 0.5), 0.3]
        ends = np.array([random.exponential(size=people) / rate for rate in rates])
        return X, follow_up(ends.min(axis=0), ends.argmin(axis=0), HORIZON), np.arange(people)

    def fitted(self, X, y):
        return hwad.Cox().fit(X, y).at(HORIZON).predict_proba


def _predictions(model, X, y, rows):
    output = model(X[rows])
    return Predictions(rows, y[rows], output, output[:, -1])


def _cross_validated(design, X, y, who, seeds):
    """The held-out scores, and the first fold's model."""
    strata, folds, models = design.outcome.strata(y)[np.unique(who, return_index=True)[1]], [], []
    for seed in range(seeds):
        fold_of = np.empty(len(strata), dtype=int)
        fold_of[np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))] = np.arange(len(strata)) % 5
        for test in fold_of[who] == np.arange(5)[:, None]:
            models.append(design.fitted(X[~test], y[~test]))
            folds.append(_predictions(models[-1], X, y, np.flatnonzero(test)))
    table = pd.DataFrame([design.outcome.fold_scores(each, {}) for each in folds])
    scores, seed_of = {name: table[name].to_numpy() for name in table}, np.repeat(np.arange(seeds), 5)
    return HeldOutScores(design.outcome, folds, seed_of, np.arange(len(folds)), scores, who, 1 / 4), models[0]


def coverage(design, cohorts, seeds):
    """By metric: how often the interval holds the models' mean score on new people, and false verdicts."""
    random, found, truths = np.random.default_rng([15, seeds, *(round(100 * each) for each in design)]), [], []
    for _ in range(cohorts):
        X, y, who = design.draw(design.people, random)
        (first, model), (second, _) = (_cross_validated(design, X[:, block], y, who, seeds) for block in BLOCKS)
        X, y, _ = design.draw(2000, random, whole=True)
        truths.append(design.outcome.fold_scores(_predictions(model, X[:, BLOCKS[0]], y, np.arange(len(y))), {}))
        for metric in design.metrics:
            _, low, high, _ = first.interval(metric)
            found.append([metric, float(low), float(high), difference(first, second, metric).p[0] < 0.05])
    found = pd.DataFrame(found, columns=["metric", "low", "high", "false verdicts"])
    covered = found["metric"].map(pd.DataFrame(truths).mean()).between(found["low"], found["high"])
    return found.assign(coverage=covered).groupby("metric")[["coverage", "false verdicts"]].mean()
