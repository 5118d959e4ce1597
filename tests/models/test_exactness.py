"""Each shortcut gives the stock class's model, whatever the grid and the order of its candidates."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

import hwad
from hwad.data.dataset import Rows
from hwad.models.portfolio import NormalScores, Portfolio
from hwad.models.shortcuts.fitting import fit, fitter_for
from hwad.models.shortcuts.forest import Forest
from hwad.models.shortcuts.svm import decisions
from hwad.models.trees import KNOWS_CATEGORIES
from tests import cohorts

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def rows_of(classes, size=70):
    table = cohorts.frame(size, 9, classes, signal=0.6)
    X = table.drop(columns="y").to_numpy(copy=True)
    X[:, 3], X[:, 4] = X[:, 3].round(), 1.0
    y = table["y"].to_numpy(copy=True)
    y[: size // 5] = 0
    return Rows(X, y)


def assert_same(estimators, rows):
    fitter, new = fitter_for(estimators[0], rows), rows.X + 0.05
    fitted = [fitter.fit(estimator) for estimator in estimators]
    for estimator, ours in zip(estimators, fitted, strict=True):
        stock = clone(estimator).fit(rows.X, rows.y)
        np.testing.assert_array_equal(ours.predict_proba(new), stock.predict_proba(new))
        np.testing.assert_array_equal(ours.predict(new), stock.predict(new))


FOREST = st.fixed_dictionaries(
    {},
    optional={
        "bootstrap": st.booleans(),
        "class_weight": st.sampled_from(["balanced", "balanced_subsample", {0: 3}]),
        "criterion": st.sampled_from(["entropy", "log_loss"]),
        "max_features": st.sampled_from(["log2", None, 1, 2, 1.0, 0.5]),
        "min_samples_leaf": st.sampled_from([2, 4, 0.07]),
        "min_samples_split": st.sampled_from([5, 0.2]),
        "min_impurity_decrease": st.just(0.01),
    },
)


@given(
    st.sampled_from([RandomForestClassifier, ExtraTreesClassifier]),
    FOREST,
    st.lists(st.tuples(st.integers(1, 9), st.none() | st.integers(1, 10)), min_size=2, max_size=5),
    st.sampled_from([2, 3]),
)
def test_forests_equal_the_stock_class(kind, options, sizes, classes):
    assert_same([kind(trees, max_depth=depth, random_state=3, **options) for trees, depth in sizes], rows_of(classes))


@pytest.mark.parametrize("option", [{"max_leaf_nodes": 4}, {"max_samples": 0.5}, {"ccp_alpha": 0.03}])
def test_uncovered_forest_options_go_to_the_stock_class(option):
    forest = RandomForestClassifier(5, random_state=0, **option)
    assert type(fit(forest, rows_of(2))) is RandomForestClassifier
    assert type(fit(RandomForestClassifier(5, random_state=0), rows_of(2))) is Forest


@pytest.mark.skipif(not KNOWS_CATEGORIES, reason="trees split on categories from scikit-learn 1.10")
def test_a_forest_on_categories_is_the_stock_one_and_its_explanation_adds_up():
    rows = rows_of(2)
    rows.X[:, 0] = rows.X[:, 0].round()
    forest = fit(RandomForestClassifier(5, categorical_features=[0], random_state=0), rows)
    assert type(forest) is RandomForestClassifier
    found = hwad.Explainer().fit(forest, rows.X).explain(rows.X[:3])
    total = found.values.sum(axis=1) + found.base_values
    np.testing.assert_allclose(total, forest.predict_proba(rows.X[:3])[:, 1:], atol=1e-12)


BOOSTER = st.fixed_dictionaries(
    {},
    optional={
        "subsample": st.just(0.8),
        "colsample_bytree": st.just(0.7),
        "min_child_weight": st.sampled_from([0, 3]),
        "gamma": st.just(0.5),
        "reg_alpha": st.just(0.3),
    },
) | st.sampled_from([{"colsample_bylevel": 0.5}, {"colsample_bynode": 0.5}, {"grow_policy": "lossguide"}])


@given(
    BOOSTER,
    st.lists(st.tuples(st.integers(1, 12), st.none() | st.integers(1, 8)), min_size=2, max_size=4),
    st.sampled_from([2, 3]),
    st.sampled_from([70, 600]),
)
def test_boosters_equal_the_stock_class(options, sizes, classes, size):
    boosters = [
        XGBClassifier(n_estimators=rounds, max_depth=depth, random_state=3, **options) for rounds, depth in sizes
    ]
    assert_same(boosters, rows_of(classes, size))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options", [{}, {"batch_size": 16, "alpha": 0.1}, {"hidden_layer_sizes": 5, "tol": 0.01}, {"activation": "tanh"}]
)
def test_perceptrons_equal_the_stock_class(classes, options):
    model = MLPClassifier((8, 4), max_iter=40, random_state=1).set_params(**options)
    assert_same([model], rows_of(classes, 230))


def members():
    return [("rf", RandomForestClassifier(5, random_state=0)), ("svm", SVC()), ("lr", LogisticRegression())]


@pytest.mark.parametrize("classes", [2, 3])
def test_stacks_and_portfolios_equal_their_plain_fit(classes):
    assert_same([StackingClassifier(members(), LogisticRegression(), cv=3)], rows_of(classes))
    assert_same([Portfolio(members(), weights) for weights in ([1, 0, 2], None)], rows_of(classes))


@given(
    st.sampled_from([2, 3, 5]),
    st.sampled_from([1e-9, 0.1, 1000]),
    st.sampled_from(["scale", "auto", 1e-12, 50]),
    st.sampled_from([0, 1e3, 1e6]),
    st.sampled_from([np.float64, np.float32]),
)
def test_an_svms_decisions_equal_libsvms_even_where_rounding_or_ties_decide(classes, C, gamma, offset, kind):
    rows = rows_of(classes)
    X, svm = (rows.X + offset).astype(kind), SVC(C=C, gamma=gamma, class_weight="balanced")
    for stock in (OneVsRestClassifier(svm).fit(X, rows.y + 1), svm.fit(X, rows.y)):
        new = np.vstack([X, (X[1:] + X[:-1]) / 2, X + 100])
        np.testing.assert_array_equal(decisions(stock, new), stock.predict(new))


def test_an_svm_without_support_vectors_still_decides():
    rows = rows_of(2)
    stock = SVC(tol=10).fit(rows.X, rows.y)
    assert len(stock.support_) == 0
    np.testing.assert_array_equal(decisions(stock, rows.X), stock.predict(rows.X))


def test_libsvm_decides_only_the_rows_on_the_boundary(monkeypatch):
    stock, asked = SVC().fit([[-1.0], [1.0]], [0, 1]), []
    monkeypatch.setattr(stock, "predict", lambda X: asked.append(X.tolist()) or SVC.predict(stock, X))
    assert decisions(stock, np.array([[-0.001], [0.0], [0.001]])).tolist() == [0, *SVC.predict(stock, [[0.0]]), 1]
    assert asked == [[[0.0]]]


def test_normal_scores_keep_order_and_ties():
    X = np.column_stack([np.exp(np.linspace(0, 9, 200)), np.repeat([0.0, 1.0], 100)])
    scores = NormalScores().fit_transform(X)
    assert (np.diff(scores[:, 0]) >= 0).all()
    assert abs(scores[:, 0].mean()) < 0.05
    assert scores[0, 1] == pytest.approx(-scores[-1, 1])


def test_a_forest_with_a_broken_link_is_not_restored():
    rows = rows_of(2)
    forest = fit(RandomForestClassifier(3, random_state=0), rows)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(forest)).predict_proba(rows.X), forest.predict_proba(rows.X)
    )
    state = forest.__getstate__()
    state["left_child"][0] = 10**6
    with pytest.raises(ValueError, match="does not exist"):
        Forest([]).__setstate__(state)


def test_the_installed_xgboosts_own_defaults_take_the_shortcut():
    rows = Rows(np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2)
    assert type(fitter_for(XGBClassifier(), rows).fit(XGBClassifier())).__name__ == "Boosted"
