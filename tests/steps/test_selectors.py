"""The built-in selectors and ComBat against plain counterparts."""

import json
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import hwad
from tests import cohorts, plain
from tests.components.own import Repeating

SELECTORS = {"mutual_info": hwad.MutualInfo, "lasso": hwad.Lasso, "rfe": hwad.Rfe, "mrmr": hwad.Mrmr, "pca": hwad.Pca}


def markers(classes=2, seed=0):
    """Columns on unlike scales, two of them with missing cells, and a near twin of a marker."""
    frame = cohorts.frame(96, 44, classes, signal=0.8, seed=seed)
    X = frame.drop(columns="y").assign(x9=frame["x0"] + 0.3 * frame["x9"]) * np.geomspace(1e-3, 1e3, 44)
    return X.mask(np.eye(96, 44, dtype=bool) & (np.arange(44) < 2)), frame["y"].to_numpy()


def first_fold(evaluation):
    return evaluation.predictions.query("fold == 0").filter(like="p_").to_numpy()


@pytest.mark.parametrize(
    ("name", "classes", "options"),
    [*((name, classes, {}) for name in SELECTORS for classes in (2, 3)), ("lasso", 2, {"l1_ratio": 0.5})],
)
def test_each_selector_equals_its_plain_counterpart(name, classes, options):
    (X, y), sizes = markers(classes), [3, 8]
    grid = {"selector__C": [0.1, 1]} if name == "lasso" else {}
    found = hwad.evaluate(
        LogisticRegression(), X, y, selector=SELECTORS[name](sizes, **options), grid=grid, cv=2, workers=1
    )
    train, test = next(plain.folds(2, 42).split(X, y))
    pipeline, own_grid = plain.selecting(name, LogisticRegression(), 42, sizes, classes, **options)
    tuned = plain.grid_search(
        pipeline, own_grid, X.iloc[train], y[train], 42, "roc_auc" if classes == 2 else "roc_auc_ovr"
    )
    expected = plain.calibrated(tuned, X.iloc[train], y[train], "sigmoid").predict_proba(X.iloc[test])
    np.testing.assert_allclose(first_fold(found), expected, rtol=0, atol=1e-6)


def test_named_columns_stay_beside_the_k_selected():
    X, y = markers()
    X = X.fillna(0).assign(sex=["f", "m", "m"] * 32)
    found = hwad.evaluate(LogisticRegression(), X, y, selector=hwad.Anova(2), always=["X40", "sex"], cv=2)
    assert all(
        {"x40", "sex"} < set(each) and len(each) == 4 for each in map(json.loads, found.folds["selected_features"])
    )
    coded, (train, test) = pd.get_dummies(X), next(plain.folds(2, 42).split(X, y))
    columns = ColumnTransformer([("always", "passthrough", ["x40", "sex_f", "sex_m"])], remainder=SelectKBest(k=2))
    pipeline = Pipeline([("columns", columns), ("scale", StandardScaler()), ("model", LogisticRegression())])
    expected = plain.calibrator(pipeline, cv=plain.folds(3, 42)).fit(coded.iloc[train], y[train])
    np.testing.assert_allclose(first_fold(found), expected.predict_proba(coded.iloc[test]), atol=1e-6)
    data = hwad.load_table(X.assign(y=y), "y", feature_groups={"a": ["x0", "x1"], "b": ["x2", "x3"]})
    folds = hwad.evaluate(GaussianNB(), data, selector=hwad.Tasks("b"), always="sex", cv=2).folds
    assert set(folds["selected_features"]) == {'["x2", "x3", "sex"]'}
    with pytest.raises(hwad.HwadError, match="Did you mean 'sex'"):
        hwad.evaluate(GaussianNB(), data, always="sexe")


@pytest.mark.parametrize(
    "options",
    [
        *({"selector": kind([3, 8])} for kind in SELECTORS.values()),
        {"resampling": Repeating()},
        {"harmonisation": hwad.Combat()},
    ],
    ids=[*SELECTORS, "sampler", "combat"],
)
def test_noise_scores_near_chance(options):
    tables = (cohorts.frame(100, 12, signal=0, seed=seed).assign(site=["a", "b"] * 50) for seed in range(6))
    lean = {"calibration": None, "threshold": None, "cv": 3, "workers": 1}
    scores = [
        hwad.evaluate(GaussianNB(), hwad.load_table(each, "y"), **options, **lean).folds["roc_auc"] for each in tables
    ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("name", SELECTORS)
def test_each_selector_survives_saving(name, tmp_path):
    X, y = markers()
    data = hwad.load_table(X.iloc[:, :12].assign(y=y, site=["a", "b"] * 48), "y")
    options = {
        "selector": SELECTORS[name](3),
        "always": ["x7"],
        "harmonisation": hwad.Combat(["x7"]),
        "resampling": Repeating(),
    }
    model, new = hwad.fit(GaussianNB(), data, cv=2, **options), markers(seed=1)[0].assign(site=["a", "b", "new"] * 32)
    model.save(tmp_path / "m")
    pd.testing.assert_frame_equal(hwad.load_model(tmp_path / "m").predict(new), model.predict(new), check_exact=True)


class Counted(TransformerMixin, BaseEstimator):
    def __init__(self, path=None):
        self.path = path

    def fit(self, X, y):
        time.sleep(0.02)
        with open(self.path, "a") as file:
            file.write(".")
        return self

    def transform(self, X):
        return X


def test_a_sweep_fits_a_costly_step_once_for_each_split(cli, table, tmp_path):
    (tmp_path / "mine" / "selector").mkdir(parents=True)
    (tmp_path / "mine" / "selector" / "slow.yaml").write_text(f"_target_: {__name__}.Counted\npath: fits")
    together = cli(f"-m -cd mine {table} selector=slow model=lr,svm,gnb cv.outer_folds=2 seed=1,2 workers=2").folder
    assert len((tmp_path / "fits").read_text()) == 2 * 2 * (3 + 1)
    alone = cli(f"-cd mine {table} selector=slow model=svm cv.outer_folds=2 seed=2").folder
    assert (alone / "0_svm" / "predictions.csv").read_bytes() == (
        together / "3_svm-seed-2" / "predictions.csv"
    ).read_bytes()


def test_models_share_their_nearest_neighbour_imputation(monkeypatch):
    calls, transform = [], KNNImputer.transform
    monkeypatch.setattr(KNNImputer, "transform", lambda *given: calls.append(time.sleep(0.02)) or transform(*given))
    evaluate = partial(
        hwad.evaluate, data=markers()[0], y=markers()[1], preprocessing=hwad.Preprocessing("knn"), cv=2, workers=1
    )
    alone = evaluate({"gnb": GaussianNB()}).predictions["p_1"]
    once, both = len(calls), evaluate({"lr": LogisticRegression(), "gnb": GaussianNB()}).predictions
    assert len(calls) <= 2 * once
    np.testing.assert_array_equal(both.query("configuration == 'model=gnb'")["p_1"], alone)
