"""Checks hwad's statistics and its realignment on synthetic cohorts whose truth is known.

python -m benchmarks.simulations [wilcoxon] [conformal] [permutations] [realignment]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.audit.probe import probe_score
from hwad.evaluation.experiment import Experiment
from hwad.models.base import Model
from hwad.stats import curves, ranks
from hwad.studies.darwin.realign import realigned
from tests import cohorts, held_out

LEAN = {"selector": hwad.Anova("all"), "calibration": hwad.Calibration("none"), "threshold": hwad.Threshold(None)}


def repeated(function, count):
    return np.array(Parallel(-1)(delayed(function)(seed) for seed in range(count)), dtype=float)


def wilcoxon(cohorts_drawn=2000):
    """DARWIN's design, 174 people and 10 seeds of 5 folds, with two equally good models."""

    def one_cohort(seed):
        first, second = held_out.two_models(held_out.cohort(174, 0.8, seed=seed), 10)
        by_seed = (first.scores["roc_auc"] - second.scores["roc_auc"]).reshape(10, 5).mean(axis=1)
        return held_out.difference(first, second).p[0] < 0.05, ranks.wilcoxon(by_seed) < 0.05

    verdict, rank_test = repeated(one_cohort, cohorts_drawn).mean(axis=0)
    print(f"{cohorts_drawn} cohorts: false positives of the verdict {verdict:.1%}, of Wilcoxon's test {rank_test:.1%}")


def conformal(cohorts_drawn=100):
    """As `fit` does it: cut-offs from nested predictions, then a model of all rows, scored on 3,000 new rows."""
    for classes, rows in ((2, 174), (3, 300)):

        def one_cohort(seed, classes=classes, rows=rows):
            data, new = (
                cohorts.dataset(rows=size, classes=classes, signal=1, seed=seed + size) for size in (rows, 3000)
            )
            found = hwad.evaluate(LogisticRegression(), data, workers=1).predictions
            cutoffs = curves.conformal_cutoffs(
                data.y[found["row"]], found.filter(regex="^p_").to_numpy(), found["row"].to_numpy(), 0.9
            )
            trained = (
                Experiment(data, Model("lr", LogisticRegression()), hwad.Protocol()).procedure(42).train(data.rows)
            )
            sets = trained[0].output(new.rows) >= cutoffs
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
            return cohorts.share_returned(repaired, source), *map(probe_score, (undamaged, broken, repaired))

        returned, undamaged, broken, repaired = repeated(one_cohort, cohorts_drawn).T
        rows[shape] = {"returned": returned.mean(), "least returned": returned.min(), "undamaged": undamaged.mean()}
        rows[shape] |= {
            "damaged": broken.mean(),
            "repaired": repaired.mean(),
            "largest gap": np.abs(repaired - undamaged).max(),
        }
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    for name in sys.argv[1:] or ["wilcoxon", "conformal", "permutations", "realignment"]:
        globals()[name]()
