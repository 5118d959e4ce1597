"""Checks hwad's statistics and its realignment on synthetic cohorts whose truth is known.

python -m benchmarks.simulations [intervals] [conformal] [permutations] [realignment]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.audit.probe import probe_auc
from hwad.data.realign import realigned
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.training import fitting_context
from hwad.models.base import Model
from hwad.selection.scoring import trapezoid_auc
from hwad.stats import curves, ranks
from hwad.stats.resampled import corrected_t
from tests import cohorts, plain

LEAN = {"selector": hwad.Anova("all"), "calibration": hwad.Calibration("none"), "threshold": hwad.Threshold(None)}


def repeated(function, count):
    return np.array(Parallel(-1)(delayed(function)(seed) for seed in range(count)), dtype=float)


def draw(size, random):
    """Two blocks of ten columns that are equally informative, so that a model is equally good on either."""
    y = np.arange(size) % 2
    return random.normal(size=(size, 20)) + 0.45 * y[:, None], y


def intervals(cohorts_drawn=2000):
    """DARWIN's design: 174 people, 10 seeds of 5 folds. The truth is the expected AUC after training on 139."""
    blocks = slice(10), slice(10, 20)

    def score(X, y, test_X, test_y):
        with fitting_context():
            return trapezoid_auc(test_y == 1, test_X @ LogisticRegression().fit(X, y).coef_[0])

    def true_score(seed):
        random = np.random.default_rng([1, seed])
        (X, y), (test_X, test_y) = draw(139, random), draw(20_000, random)
        return score(X[:, :10], y, test_X[:, :10], test_y)

    truth = repeated(true_score, 400).mean()

    def one_cohort(seed):
        X, y = draw(174, np.random.default_rng(seed))
        splits = [split for each in range(10) for split in plain.folds(5, each).split(X, y)]
        first, second = (np.array([score(X[a, block], y[a], X[b, block], y[b]) for a, b in splits]) for block in blocks)
        estimate = corrected_t(np.array([first, first - second]), 1 / 4)
        naive = stats.ttest_1samp(first, truth).pvalue >= 0.05
        by_seed = (first - second).reshape(10, 5).mean(axis=1)
        return (
            estimate.low[0] <= truth <= estimate.high[0],
            naive,
            estimate.p[1] < 0.05,
            ranks.wilcoxon(by_seed) < 0.05,
        )

    shares = repeated(one_cohort, cohorts_drawn).mean(axis=0)
    names = ("coverage, corrected", "coverage, uncorrected", "false positives, verdict", "false positives, Wilcoxon")
    print(
        f"{cohorts_drawn} cohorts, true AUC {truth:.3f}:",
        *(f"{name} {share:.1%};" for name, share in zip(names, shares, strict=True)),
    )


def conformal(cohorts_drawn=100):
    """As `fit` does it: cut-offs from nested predictions, then a model of all rows, scored on 3,000 new rows."""
    for classes, rows in ((2, 174), (3, 300)):

        def one_cohort(seed, classes=classes, rows=rows):
            data, new = (
                cohorts.dataset(rows=size, classes=classes, signal=1, seed=seed + size) for size in (rows, 3000)
            )
            held_out = hwad.evaluate(LogisticRegression(), data, workers=1).predictions
            cutoffs = curves.conformal_cutoffs(
                data.y[held_out["row"]], held_out.filter(regex="^p_").to_numpy(), held_out["row"].to_numpy(), 0.9
            )
            trained = (
                Experiment(data, Model("lr", LogisticRegression()), hwad.Protocol()).procedure(42).train(data.rows)
            )
            sets = trained.predict_proba(new.rows.X) >= cutoffs
            return [sets[new.y == code, code].mean() for code in range(classes)]

        coverage = repeated(one_cohort, cohorts_drawn)
        print(
            f"{cohorts_drawn} cohorts of {rows}: coverage by class {coverage.mean(axis=0).round(3)}, SD"
            f" {coverage.std():.3f}"
        )


def permutations(cohorts_drawn=200):
    """No signal, and three rows a person that resemble each other."""

    def one_cohort(seed):
        random, people = np.random.default_rng(seed), np.arange(90) // 3
        X = random.normal(size=(30, 4))[people] + 0.3 * random.normal(size=(90, 4))
        options = {"cv": hwad.CrossValidation(outer_folds=2), "evidence": hwad.Evidence(permutations=19), **LEAN}
        found = hwad.evaluate(
            GaussianNB(), X, random.permutation(np.arange(30) % 2)[people], groups=people, workers=1, **options
        )
        return curves.permutation_p(found.folds["roc_auc"].mean(), found.permutations["roc_auc"].to_numpy())

    p = repeated(one_cohort, cohorts_drawn)
    uniform = stats.chisquare(np.bincount((p * 20).round().astype(int) - 1, minlength=20)).pvalue
    print(
        f"{cohorts_drawn} cohorts: p <= 0.05 in {(p <= 0.05).mean():.1%}, mean p {p.mean():.3f} (0.525 expected),"
        f" uniformity p {uniform:.2f}"
    )


def realignment(cohorts_drawn=10):
    rows = {}
    for shape in ("gaussian", "skewed", "heavy-tailed", "rounded"):

        def one_cohort(seed, shape=shape):
            broken, undamaged, source = cohorts.damaged(cohorts.task_cohort(shape, 100 + seed), seed)
            repaired = realigned(broken)
            return cohorts.share_returned(repaired, source), *map(probe_auc, (undamaged, broken, repaired))

        returned, undamaged, broken, repaired = repeated(one_cohort, cohorts_drawn).T
        rows[shape] = {"returned": returned.mean(), "least returned": returned.min(), "undamaged": undamaged.mean()}
        rows[shape] |= {
            "damaged": broken.mean(),
            "repaired": repaired.mean(),
            "largest gap": np.abs(repaired - undamaged).max(),
        }
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    for name in sys.argv[1:] or ["intervals", "conformal", "permutations", "realignment"]:
        globals()[name]()
