"""imbalanced-learn's samplers against its own Pipeline. They run in `make test-newest`, which installs it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

import hwad
from tests import cohorts, plain

imblearn = pytest.importorskip("imblearn")
SMOTE, SMOTENC = imblearn.over_sampling.SMOTE, imblearn.over_sampling.SMOTENC


def with_a_rare_class(table):
    return table.drop(columns="y"), table["y"].to_numpy() * (np.arange(len(table)) % 3 > 0)


X, Y = with_a_rare_class(cohorts.frame(120, 8, signal=0.9))
TRAIN, TEST = next(plain.folds(2, 42).split(X, Y))


def pipeline(**options):
    sampler = SMOTE(random_state=42, **options)
    return imblearn.pipeline.Pipeline([("s", StandardScaler()), ("resampling", sampler), ("z", LogisticRegression())])


def assert_first_fold_equals(evaluation, stock):
    expected = stock.fit(X.iloc[TRAIN], Y[TRAIN]).predict_proba(X.iloc[TEST])
    np.testing.assert_allclose(evaluation.predictions.query("fold == 0").filter(like="p_"), expected, atol=1e-6)


def test_smote_is_tuned_with_the_model():
    grid, options = {"resampling__k_neighbors": [2, 5]}, {"selector": None, "calibration": None, "cv": 2}
    found = hwad.evaluate(LogisticRegression(), X, Y, grid=grid | {"C": [0.01, 1]}, resampling=SMOTE(), **options)
    search = GridSearchCV(pipeline(), grid | {"z__C": [0.01, 1]}, scoring="roc_auc", cv=plain.folds(3, 42))
    assert_first_fold_equals(found, search)


def test_smote_is_calibrated_on_real_rows():
    found = hwad.evaluate(LogisticRegression(), X, Y, selector=None, resampling=SMOTE(), cv=2)
    assert_first_fold_equals(found, plain.calibrator(pipeline(), cv=plain.folds(3, 42)))


def test_noise_scores_near_chance():
    tables = (with_a_rare_class(cohorts.frame(100, 12, signal=0, seed=seed)) for seed in range(6))
    lean = {"calibration": None, "threshold": None, "cv": 3, "workers": 1}
    scores = [hwad.evaluate(GaussianNB(), *each, resampling=SMOTE(), **lean).folds["roc_auc"] for each in tables]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.07)


def test_a_model_that_was_trained_with_smote_is_saved_and_needs_no_trust(cli, tmp_path):
    X.assign(y=Y).to_csv(tmp_path / "cohort.csv", index=False)
    table = "dataset=table dataset.path=cohort.csv dataset.target=y"
    steps = "resampling=smote resampling.k_neighbors=3 selector=none calibration=none"
    cli(f"fit --out m {table} model=lr model.grid={{}} {steps}")
    cli("predict m cohort.csv --out p.csv")
    expected = pipeline(k_neighbors=3).fit(X, Y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv")["p_1"], expected, atol=1e-6)


def test_an_undersampler_runs_from_a_file_of_your_own(cli, table, tmp_path):
    (tmp_path / "mine" / "resampling").mkdir(parents=True)
    (tmp_path / "mine" / "resampling" / "under.yaml").write_text("_target_: imblearn.under_sampling.RandomUnderSampler")
    folder = cli(f"--config-dir mine {table} model=gnb resampling=under").folder
    assert "RandomUnderSampler" in (folder / "methods.txt").read_text()


def test_a_sampler_of_categories_sees_them_as_preprocessing():
    table, sampler = X.assign(sex=["f", "m", "m"] * 40), SMOTENC(["sex"])
    assert hwad.evaluate(GaussianNB(), table, Y, preprocessing=sampler).folds["roc_auc"].mean() > 0.6
    with pytest.raises(hwad.HwadError, match="as `preprocessing`"):
        hwad.evaluate(GaussianNB(), table, Y, resampling=sampler)


def test_a_sampler_whose_own_folds_would_part_people_is_refused():
    sampler = imblearn.under_sampling.InstanceHardnessThreshold()
    with pytest.raises(hwad.HwadError, match="cannot keep people whole"):
        hwad.evaluate(GaussianNB(), X, Y, resampling=sampler, groups=np.arange(len(Y)) // 3)
