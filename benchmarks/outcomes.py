"""Regression and progression on synthetic cohorts whose truth is known.

python -m benchmarks.outcomes [intervals] [conformal] [calibration] [growth]
"""

import sys
import time
import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.data.location import data_folder
from hwad.stats.held_out import Predictions
from tests.known_outcomes import PROGRESSION, FollowUps, Scores, coverage

SCORES = [
    Scores(people, r2, *shape)
    for people, r2, shape in product([30, 100, 500], [0, 0.3, 0.9], [(False, False), (True, False), (False, True)])
]
FOLLOW_UPS = [FollowUps(*each) for each in product([80, 300], [0, 1, 2], [0.1, 0.8])]


def intervals():
    for designs, cohorts in ((SCORES, 400), (FOLLOW_UPS, 250)):
        cells = list(product(designs, [1, 5]))
        found = Parallel(-1)(delayed(coverage)(design, cohorts, seeds) for design, seeds in cells)
        table = pd.concat(found, keys=[(*each, seeds) for each, seeds in cells], names=[*designs[0]._fields, "seeds"])
        print(table.nsmallest(8, "coverage").round(3).to_string())
        worst = {"coverage": ["min", "mean"], "false verdicts": "max"}
        print(table.groupby(["seeds", "metric"]).agg(worst).round(3).to_string(), flush=True)


def _table(design, people, random, **options):
    X, y, who = design.draw(people, random, **options)
    return pd.DataFrame(X).add_prefix("m").assign(y=y, subject=who)


def _covered(design, seed):
    random = np.random.default_rng(seed)
    model = hwad.fit(
        Ridge(), hwad.load_table(_table(design, design.people, random), "y", outcome="regression"), workers=1
    )
    found = model.predict(new := _table(design, 2000, random, whole=True))
    return new["y"].between(found["lower"], found["upper"]).mean()


def conformal(cohorts=60):
    for design in (Scores(30, 0.5), Scores(200, 0.5), Scores(60, 0.5, skewed=True), Scores(60, 0.5, repeated=True)):
        covered = Parallel(-1)(delayed(_covered)(design, seed) for seed in range(cohorts))
        print(f"{design}: 90% intervals cover {np.mean(covered):.3f} (SE {np.std(covered) / cohorts**0.5:.3f})")


def calibration():
    """Brier scores under each calibration, from which the default for progression was chosen."""
    paquid = hwad.load_table(
        data_folder() / "paquid_events.csv", "status", time="time", outcome=hwad.Progression(1, 10, 2)
    )
    tables = {f"synthetic, {size}": hwad.load_ageing_synthetic(size, 1, hwad.Progression()) for size in (150, 600)}
    models = {"cox": hwad.Cox(), "lr": LogisticRegression(), "gnb": GaussianNB()}
    models["rf"] = RandomForestClassifier(100, min_samples_leaf=15)
    options = {"none": None, "pooled": hwad.Calibration("sigmoid", False), "sigmoid": hwad.Calibration("sigmoid")}
    found = {
        (name, option): hwad.evaluate(models, data, calibration=each, seeds=range(3)).summary["brier_mean"]
        for (name, data), (option, each) in product((tables | {"PAQUID": paquid}).items(), options.items())
    }
    print(pd.DataFrame(found).T.round(4).to_string())


def growth():
    for people in (1_000, 10_000, 100_000):
        X, y, rows = FollowUps(people, 1, 0.5).draw(people, np.random.default_rng(0))
        risk = 1 / (1 + np.exp(-X.sum(axis=1)))
        tracemalloc.start()
        started = time.perf_counter()
        PROGRESSION.fold_scores(Predictions(rows, y, np.column_stack([1 - risk, risk]), rows), {})
        seconds, memory = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{people:,} people: {1000 * seconds:.1f} ms and {memory / 1e6:.2f} MB for every metric")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["intervals", "conformal", "calibration", "growth"]:
        globals()[name]()
