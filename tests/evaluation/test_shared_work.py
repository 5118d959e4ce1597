"""Spare cores and shared searches change how long a sweep takes, and nothing else."""

import os
import random
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from xgboost import XGBClassifier

import hwad
from hwad import sharing
from hwad.evaluation import inner_folds
from hwad.models.shortcuts.boosting import BoostingFitter
from tests import cohorts

HOLDOUT = "cv=holdout cv.nested=false"
TIMES = ["train_seconds", "inference_ms"]


class Logged(LogisticRegression):
    """Writes a line with its process for each fit."""

    def fit(self, X, y):
        with Path("fits.log").open("a") as log:
            log.write(f"{os.getpid()}\n")
        return super().fit(X, y)


class Unpicklable(LogisticRegression):
    def fit(self, X, y):
        self.lock_ = threading.Lock()
        return super().fit(X, y)


class FailsWhenStrong(LogisticRegression):
    def fit(self, X, y):
        if self.tol > 1:
            raise ValueError("too strong")
        return super().fit(X, y)


def own(kind):
    return f"model=lr model._target_={__name__}.{kind.__name__} model.grid={{tol:[0.001,0.1]}}"


def results(folder):
    jobs = sorted(each.parent for each in folder.glob("*/folds.csv"))
    return [
        ((job / "predictions.csv").read_text(), pd.read_csv(job / "folds.csv").drop(columns=TIMES).to_csv())
        for job in jobs
    ]


def fits(folder):
    log = folder / "fits.log"
    processes = log.read_text().split()
    log.unlink()
    return processes


@pytest.mark.parametrize("returned", [32, 0])
@pytest.mark.parametrize(
    "options",
    ["model=rf model.n_estimators=20 preprocessing=knn", "model=mlp model.max_iter=5 selector=pca", own(Unpicklable)],
)
def test_a_hold_out_is_the_same_on_any_number_of_cores(options, returned, cli, table, monkeypatch):
    monkeypatch.setattr(inner_folds, "MOST_RETURNED", returned)
    monkeypatch.setattr("hwad.evaluation.spare_cores.HANG_IF_FORKED", set())
    alone, helped = (results(cli(f"{table} {HOLDOUT} {options} workers={count}").folder) for count in (1, 3))
    assert alone == helped


def test_a_hold_outs_fits_are_spread_and_its_errors_still_fail_it(cli, table, tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.evaluation.spare_cores.HANG_IF_FORKED", set())
    cli(f"{table} {HOLDOUT} {own(Logged)} workers=2")
    # Two helpers, and the piece's own process for the final fit.
    assert len(set(fits(tmp_path))) >= 2
    failing = own(FailsWhenStrong).replace("0.1]", "2]")
    assert "too strong" in cli(f"{table} {HOLDOUT} {failing} workers=2", code=1).err


def test_fresh_processes_help_a_hold_out_from_python(eager_workers):
    options = {"grid": {"max_depth": [1, 2, 3]}, "cv": hwad.Holdout(nested=False), "selector": None}
    for model in (XGBClassifier(n_estimators=5), MLPClassifier(max_iter=3)):
        grid = {} if isinstance(model, XGBClassifier) else {"grid": {"alpha": [0.1, 1]}}
        alone, helped = (hwad.evaluate(model, cohorts.dataset(), **options | grid, workers=each) for each in (1, 2))
        pd.testing.assert_frame_equal(alone.predictions, helped.predictions, check_exact=True)
        pd.testing.assert_frame_equal(alone.folds.drop(columns=TIMES), helped.folds.drop(columns=TIMES))


def test_jobs_that_differ_only_after_the_search_make_it_once(cli, table, tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "SHORTEST_SECONDS", 0)
    monkeypatch.setattr(sharing, "BYTES_PER_SECOND", np.inf)
    start, variants = f"-m {table} {own(Logged)} workers=1", ["threshold=guarded", "threshold=two_cutoffs"]
    apart = [
        results(cli(f"{start} calibration={how} {rule}").folder)[0] for how in ("sigmoid", "none") for rule in variants
    ]
    each_alone = len(fits(tmp_path)) / 4
    together = results(cli(f"{start} calibration=sigmoid,none threshold=guarded,two_cutoffs").folder)
    assert together == apart
    # The winner's own fit in each of five folds is no part of the search.
    assert len(fits(tmp_path)) == each_alone + 3 * 5
    cli(f"{start} scoring=roc_auc,brier")
    assert len(fits(tmp_path)) > 1.5 * each_alone


def test_a_stack_takes_the_members_that_other_jobs_fit(monkeypatch):
    monkeypatch.setattr(sharing, "SHORTEST_SECONDS", 0)
    monkeypatch.setattr(sharing, "BYTES_PER_SECOND", np.inf)
    fitted, fit = [], BoostingFitter.fit
    monkeypatch.setattr(BoostingFitter, "fit", lambda *arguments: fitted.append(1) or fit(*arguments))
    members = {"xgb": XGBClassifier(n_estimators=4, subsample=0.7), "rf": RandomForestClassifier(4)}
    stack = StackingClassifier(list(members.items()), LogisticRegression(), cv=2)
    models = members | {"xgb": XGBClassifier(n_estimators=4, subsample=0.7, max_depth=6), "stack": stack}
    options = {"selector": None, "cv": 2, "seeds": [1, 2], "workers": 1}

    def risks(chosen):
        return hwad.evaluate(chosen, cohorts.dataset(), **options).predictions["p_1"].tolist()

    apart = [risk for name, model in models.items() for risk in risks({name: model})]
    alone, fitted[:] = len(fitted), []
    assert risks(models) == apart
    # Once for each of two seeds, two outer folds and three inner ones.
    assert len(fitted) == alone - 2 * 2 * 3


class Unseeded(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X, y, sample_weight=np.random.random(len(y)) + random.random())


class Sampling(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X) + np.random.normal(size=len(X))


class Unloadable(LogisticRegression):
    def __setstate__(self, state):
        if "coef_" in state:
            raise RuntimeError("cannot be loaded")
        super().__setstate__(state)


@pytest.mark.parametrize("kind", [Unseeded, Sampling, Unloadable])
def test_a_class_that_draws_from_a_global_generator_or_cannot_be_loaded_is_no_exception(kind, cli, table, monkeypatch):
    monkeypatch.setattr("hwad.evaluation.spare_cores.HANG_IF_FORKED", set())
    alone, helped = (results(cli(f"{table} {HOLDOUT} {own(kind)} workers={count}").folder) for count in (1, 2))
    assert alone == helped


def sampled_accuracy(estimator, X, y):
    drawn = np.random.choice(len(y), len(y))
    return np.mean(estimator.predict(X[drawn]) == y[drawn])


def test_a_scorer_that_draws_from_a_global_generator_gives_the_same_on_any_number_of_cores(eager_workers):
    options = {"grid": {"C": [0.01, 0.1, 1]}, "scoring": sampled_accuracy}
    alone, helped = (hwad.evaluate(LogisticRegression(), cohorts.dataset(), **options, workers=each) for each in (1, 2))
    pd.testing.assert_frame_equal(alone.folds.drop(columns=TIMES), helped.folds.drop(columns=TIMES))
    assert alone.summary["sampled_accuracy_ci_low"].item() == helped.summary["sampled_accuracy_ci_low"].item()
