"""Nothing fitted sees a held-out row, and nothing is found where nothing is."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.feature_selection import RFECV
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import QuantileTransformer, TargetEncoder
from sklearn.svm import SVC

import hwad
from hwad.data.dataset import Rows
from hwad.deploy.parts import parts_of
from hwad.evaluation import experiment as experiment_module
from hwad.evaluation.controls import permuted_labels, smaller_training_part
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.training import Procedure
from hwad.models.base import Model
from hwad.steps.adapters import Adapter
from tests import cohorts, plain
from tests.components.own import Repeating


def operating_point(y, risk, rule):
    return rule.fit(risk, y).threshold_


GROUPS = {"a": ["x0", "x1"], "b": ["x2", "x3"], "c": ["x4", "x5"]}


@pytest.mark.parametrize(
    "protocol",
    [
        {},
        {"preprocessing": hwad.Preprocessing("knn", scale="numeric", drop_constant=True)},
        {"selector": hwad.GfsSr(2, trees=5), "calibration": hwad.Calibration("sigmoid", False)},
        {"confounders": hwad.Confounders("adjust", ["x5"]), "cv": hwad.CrossValidation("holdout", nested=False)},
        {"preprocessing": QuantileTransformer(n_quantiles=9), "selector": PCA(3), "resampling": Repeating()},
        {
            "preprocessing": make_column_transformer((TargetEncoder(), ["colour"]), remainder="passthrough"),
            "selector": RFECV(LogisticRegression(), cv=2),
            "calibration": GaussianNB(),
        },
    ],
)
def test_held_out_values_and_labels_change_nothing_fitted(protocol, monkeypatch):
    table = cohorts.frame().assign(colour=["red", "blue", "green"] * 30)
    table.loc[::5, "x0"] = np.nan
    data = hwad.load_table(table, "y", feature_groups=GROUPS)
    model, protocol = (
        Model("lr", LogisticRegression(), {"C": [0.1, 1]}),
        hwad.Protocol(explainer=hwad.Explainer(samples=50), **protocol),
    )
    split = Experiment(data, model, protocol).splits(1)[0]
    X, y = data.X.copy(), data.y.copy()
    X.iloc[split.test, :6] = 1000 * np.random.default_rng(0).normal(size=(len(split.test), 6))
    X.loc[split.test, "colour"], y[split.test] = "violet", 1 - y[split.test]
    fitted, train = [], Procedure.train
    monkeypatch.setattr(experiment_module, "outer_splits", lambda *_: [split])
    monkeypatch.setattr(Procedure, "train", lambda *given: fitted.append(train(*given)) or fitted[-1])
    records = [
        Experiment(each, model, protocol).pieces(1)[0].run(None, lambda: None)
        for each in (data, replace(data, X=X, y=y))
    ]
    for part in parts_of(fitted):
        # A transformer's adapter lists the table's levels, to turn codes back into text.
        if isinstance(part, Adapter):
            part.input_ = None
    assert joblib.hash(fitted[0]) == joblib.hash(fitted[1])
    np.testing.assert_array_equal(*(each.explanations[0]["base"] for each in records))
    assert not np.allclose(*(each.held_out[0].predictions.output for each in records))


def test_shuffled_labels_score_near_chance(real):
    X, y = plain.read_darwin(real("darwin.csv"))
    shuffled = (np.random.default_rng(seed).permutation(y) for seed in range(8))
    scores = [hwad.evaluate(GaussianNB(), X, labels, workers=1).folds["roc_auc"].mean() for labels in shuffled]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.05)


class Spy(ClassifierMixin, BaseEstimator):
    """Fails if it is asked about a person whom it was trained on. The first column is the person's own."""

    def fit(self, X, y):
        self.classes_, self.people_ = np.unique(y), set(X[:, 0])
        return self

    def predict_proba(self, X):
        assert not self.people_ & set(X[:, 0])
        return np.column_stack([X[:, 1] < 0, X[:, 1] >= 0]).astype(float)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.mark.parametrize("cv", ["nested", "holdout"])
@pytest.mark.parametrize("inner", [3, plain.folds(3, 0)])
def test_no_split_at_any_level_parts_a_person(cv, inner):
    table, people = cohorts.frame(180), np.arange(180) % 60
    X, y = table.assign(x0=people + 0.5).drop(columns="y"), people // 30
    stack = StackingClassifier([("spy", Spy())], LogisticRegression(), cv=inner)
    options = {"selector": hwad.Anova("all"), "cv": hwad.CrossValidation(cv), "workers": 1}
    assert len(hwad.evaluate(stack, X, y, groups=people, **options).folds) >= 5
    with pytest.raises(AssertionError):
        hwad.evaluate(stack, X, y, **options)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 10)), min_size=2, max_size=30), st.sampled_from([0, 0.5, 0.8, 1])
)
def test_the_operating_point_is_the_best_allowed_threshold(pairs, floor):
    y, risk = np.array([*pairs, (False, 3), (True, 6)]).T / np.array([[1], [10]])
    allowed = [each for each in {*risk, 2} if (risk[y == 0] < each).mean() >= floor]
    best = max(allowed, key=lambda each: ((risk[y == 1] >= each).mean(), each))
    found = operating_point(y, risk, hwad.Threshold(floor, "highest", None))
    assert found == best or (best == 2 and found > 1)
    central = operating_point(y, risk, hwad.Threshold(floor, "central", None))
    assert (risk[y == 1] >= central).mean() == (risk[y == 1] >= best).mean()
    assert (risk[y == 0] < central).mean() >= floor
    assert central <= 0.5 or (risk[y == 0] < central - 1e-9).mean() < floor
    assert operating_point(y, risk, hwad.Threshold(floor)) == min(central, 0.9)


def test_the_threshold_comes_from_cross_calibrated_training_scores():
    table = cohorts.frame()
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    found = hwad.evaluate(SVC(), X, y, selector=hwad.Anova(3), calibration=hwad.Calibration()).folds["threshold"][0]
    train, _ = next(plain.folds(5, 42).split(X, y))
    X, y, inner = X[train], y[train], plain.folds(3, 42)
    scores = cross_val_predict(
        plain.darwin_pipeline(SVC()).set_params(anova__k=3), X, y, cv=inner, method="decision_function"
    )
    risk = cross_val_predict(IsotonicRegression(out_of_bounds="clip"), scores, y, cv=list(inner.split(X, y)))
    assert found == pytest.approx(operating_point(y, risk, hwad.Threshold()))


@pytest.mark.parametrize("estimator", [LogisticRegression(), RandomForestClassifier(30)])
def test_an_age_driven_signal_disappears_under_adjustment(estimator):
    random = np.random.default_rng(0)
    age = random.normal(70, 8, 500)
    table = pd.DataFrame({f"x{index}": age / 8 + random.normal(size=500) for index in range(5)})
    table = table.assign(smoker=random.integers(2, size=500), age=age, y=(age + random.normal(0, 5, 500) > 70) * 1)
    data = hwad.load_table(table, "y", drop=["age"])
    scores = {
        use: hwad.evaluate(estimator, data, confounders=hwad.Confounders(use, ["age"]), workers=1)
        .folds["roc_auc"]
        .mean()
        for use in ("none", "only", "adjust")
    }
    assert min(scores["none"], scores["only"]) > 0.8
    assert scores["adjust"] == pytest.approx(0.5, abs=0.07)


@given(st.lists(st.integers(1, 4), min_size=6, max_size=12), st.booleans(), st.integers(0, 99))
def test_permutations_exchange_whole_groups(sizes, one_label_each, number):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    y = groups % 2 if one_label_each else np.arange(len(groups)) % 2
    permuted = permuted_labels(Rows(np.empty((len(y), 0)), y, groups), None, number)

    def patterns(labels):
        each = [labels[groups == group] for group in range(len(sizes))]
        return sorted(sorted(set(own)) if one_label_each else sorted(own) for own in each)

    assert patterns(permuted) == patterns(y) or max(sizes) == 1


def test_smaller_training_parts_are_nested_and_keep_groups_whole():
    groups = np.arange(120) // 3
    rows, train = Rows(np.empty((120, 0)), groups % 2, groups), np.arange(12, 120)
    quarter, half = (smaller_training_part(rows, train, share, 0) for share in (0.25, 0.5))
    assert set(quarter) < set(half) < set(train)
    assert set(np.bincount(groups[half])) == {0, 3}


def test_results_do_not_depend_on_workers_in_python(eager_workers):
    one, two = (
        hwad.evaluate(RandomForestClassifier(9), cohorts.dataset(), seeds=[1, 2], workers=count) for count in (1, 2)
    )
    pd.testing.assert_frame_equal(one.predictions, two.predictions, check_exact=True)
    assert one.summary.loc["nested", "n_folds"] == 10
