"""What keeps a run on many rows from taking for ever, or says that it will."""

import warnings

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

import hwad
from hwad.evaluation import cost
from hwad.models.sampled import Sampled
from tests import cohorts


@pytest.mark.parametrize("estimator", [SVC(), SVR()])
def test_a_sampled_model_is_the_stock_one_on_a_small_table(estimator):
    X, y = (table := cohorts.frame()).drop(columns="y").to_numpy(), table["y"].to_numpy()
    np.testing.assert_array_equal(Sampled(estimator, 90).fit(X, y).predict(X), estimator.fit(X, y).predict(X))


def test_a_sample_keeps_each_class_at_its_share_and_loses_none():
    y = np.repeat([0, 1, 2], [900, 99, 1])
    sampled = Sampled(KNeighborsClassifier(), 100).fit(np.arange(1000)[:, None], y)
    assert np.bincount(sampled.estimator_._y).tolist() == [90, 10, 1]


def test_only_parts_that_meet_every_row_are_called_slow(monkeypatch):
    whole, with_gaps = (
        cohorts.dataset(),
        hwad.load_table(cohorts.frame().mask(np.eye(90, 7, dtype=bool) & (np.arange(7) < 6)), "y"),
    )
    assert cost.slow_sentence(whole, [SVC()]) is None
    monkeypatch.setattr(cost, "LARGE_ROWS", 90)
    assert "The time of SVC grows with the square" in cost.slow_sentence(whole, [make_pipeline(SVC())])
    assert cost.slow_sentence(whole, [Sampled(SVC()), LogisticRegression(), hwad.Preprocessing("knn")]) is None
    assert "preprocessing=median" in cost.slow_sentence(with_gaps, [hwad.Preprocessing("knn")])


def test_the_warning_comes_before_any_fit(cli, table, monkeypatch):
    monkeypatch.setattr(cost, "LARGE_ROWS", 90)
    assert cli(f"-m {table} model=svm seed=1,2").err.count("grows with the square") == 1
    monkeypatch.setattr(SVC, "fit", lambda *_: 1 / 0)
    with pytest.raises(UserWarning, match="on 90 rows"), warnings.catch_warnings(action="error", category=UserWarning):
        hwad.evaluate(SVC(), cohorts.dataset())
