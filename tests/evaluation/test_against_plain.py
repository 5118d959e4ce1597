"""Held-out probabilities equal those of Pipeline + GridSearchCV + CalibratedClassifierCV."""

import json

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold, train_test_split

import hwad
from hwad.cli.build import Builder
from hwad.cli.composing import Request
from hwad.cli.plan import make_plan
from tests import cohorts, plain


def first_split(tmp_path, *overrides):
    """The first split of a command line's config: its training rows, test rows, probabilities and fold record."""
    (job,) = make_plan(Request(list(overrides), cwd=str(tmp_path))).jobs
    experiment = Builder().experiment(job.config, job.choices)
    records = experiment.pieces(job.seed)[0].run(None, lambda: None)
    return experiment.dataset, records.held_out[0].predictions, records.folds[0]


@pytest.mark.parametrize("name", plain.EIGHT)
def test_each_darwin_model_as_configured(name, real, tmp_path):
    X, y = plain.read_darwin(real("darwin.csv"))
    _, held_out, _ = first_split(tmp_path, f"model={name}")
    train, test = next(plain.folds(5, 42).split(X, y))
    np.testing.assert_array_equal(held_out.row, test)
    expected = plain.train_darwin(name, 42, X[train], y[train]).predict_proba(X[test])
    np.testing.assert_allclose(held_out.output, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "extra"), [("lr", []), ("lr", ["dataset.csf=categories", "scoring=accuracy"]), ("svm", []), ("rf", [])]
)
def test_each_adni_model_as_configured(name, extra, tmp_path):
    grid, overrides = None, ["dataset=adni_synthetic", "dataset.participants=150", f"model={name}", *extra]
    if name == "rf":
        grid = plain.ADNI_GRIDS["rf"] | {"n_estimators": [3, 6], "min_samples_leaf": [1, 4]}
        overrides += ["model.grid.n_estimators=[3,6]", "model.grid.min_samples_leaf=[1,4]"]
    data, held_out, _ = first_split(tmp_path, *overrides)
    train, test = train_test_split(np.arange(len(data.y)), test_size=0.2, stratify=data.y, random_state=42)
    model = plain.train_adni(
        name, 42, data.X.iloc[train], data.y[train], grid, "accuracy" if extra else "balanced_accuracy"
    )
    expected = model.predict_proba(data.X.iloc[test])
    np.testing.assert_allclose(held_out.output, expected, rtol=0, atol=1e-6)
    np.testing.assert_array_equal(held_out.predicted, (expected / np.bincount(data.y[train])).argmax(axis=1))


def probabilities(evaluation, fold=0):
    chosen = evaluation.predictions.query(f"fold == {fold}")
    return chosen["row"].to_numpy(), chosen.filter(like="p_").to_numpy()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["lr", "gnb"])
@pytest.mark.parametrize(
    ("method", "ensemble"),
    [("isotonic", True), ("sigmoid", True), ("temperature", True), ("none", True), ("sigmoid", False)],
)
def test_each_calibration_with_missing_cells(method, ensemble, name, classes):
    table = cohorts.frame(classes=classes)
    table.loc[::7, "x1"], table["x4"] = np.nan, np.nan
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    calibration, grid = hwad.Calibration(method, ensemble), plain.GRIDS.get(name)
    found = hwad.evaluate(
        plain.classifier(name, None), X, y, grid=grid, selector=hwad.Anova([2, 4, 30]), calibration=calibration
    )
    train, test = next(plain.folds(5, 42).split(X, y))
    pipeline, scoring = (
        plain.darwin_pipeline(plain.classifier(name, 42)),
        "roc_auc" if classes == 2 else "roc_auc_ovr",
    )
    tuned = plain.search(pipeline, grid, X[train], y[train], plain.folds(3, 42), (2, 4, 30), scoring)
    expected = plain.calibrated(tuned, X[train], y[train], method, ensemble).predict_proba(X[test])
    np.testing.assert_allclose(probabilities(found)[1], expected, rtol=0, atol=1e-6)
    assert json.loads(found.folds["params"][0]) == {
        key.split("__")[1]: value for key, value in tuned.best_params_.items()
    }


def test_groups_follow_stratified_group_folds():
    table = cohorts.frame()
    X, y, groups = table.drop(columns="y").to_numpy(), table["y"].to_numpy(), np.arange(90) // 3
    grid = {"n_estimators": [4, 8], "max_depth": [2, None]}
    found = hwad.evaluate(
        RandomForestClassifier(),
        X,
        y,
        groups=groups,
        grid=grid,
        selector=hwad.Anova([2, 4]),
        calibration=hwad.Calibration(),
    )
    train, test = next(StratifiedGroupKFold(5, shuffle=True, random_state=42).split(X, y, groups))
    inner = list(StratifiedGroupKFold(3, shuffle=True, random_state=42).split(X[train], y[train], groups[train]))
    tuned = plain.search(
        plain.darwin_pipeline(RandomForestClassifier(random_state=42)), grid, X[train], y[train], inner, (2, 4)
    )
    np.testing.assert_allclose(
        probabilities(found)[1], plain.calibrated(tuned, X[train], y[train]).predict_proba(X[test]), atol=1e-6
    )
