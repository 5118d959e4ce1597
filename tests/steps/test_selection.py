import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.models.race import Race
from hwad.stats.metrics import trapezoid_auc
from hwad.steps.sized import ordered_sizes
from tests import cohorts, plain


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 12)), max_size=60))
def test_inner_scores_equal_scikit_learn_to_the_last_bit(pairs):
    y, score = np.array([*pairs, (False, 1), (True, 2)]).T
    assert trapezoid_auc(y, score[:, None] / 7) == roc_auc_score(y, score / 7)
    assert hwad.Classification(("0", "1")).metrics["balanced_accuracy"].exact(y, score % 2) == balanced_accuracy_score(
        y, score % 2
    )


@given(st.lists(st.tuples(*[st.sampled_from([0.7, 0.9, 0.95, 1.0])] * 3), min_size=1, max_size=8), st.randoms())
def test_the_race_finds_the_first_best_mean_in_any_order(scores, random):
    race = Race(3)
    for rank in random.sample(range(len(scores)), len(scores)):
        race.enter(rank, lambda fold, rank=rank: (scores[rank][fold], (rank, fold)))
    best = int(np.mean(scores, axis=1).argmax())
    assert race.kept == [(best, fold) for fold in range(3)]


@pytest.mark.parametrize(("columns", "sizes"), [(450, [30, 60, 90]), (34, [12, 23, "all"]), (4, ["all"])])
def test_automatic_k_adapts_to_the_table(columns, sizes):
    assert ordered_sizes(["auto"], columns) == sizes


def grouped(groups, signal, seed=0, rows=60):
    table = cohorts.frame(rows, 2 * groups, signal=signal, seed=seed)
    return hwad.load_table(
        table, "y", feature_groups={str(index): [f"x{2 * index}", f"x{2 * index + 1}"] for index in range(groups)}
    )


def selected(data, budget, scheme, trees=8):
    options = {"calibration": hwad.Calibration("none"), "threshold": hwad.Threshold(None), "workers": 1}
    forest, selector = RandomForestClassifier(trees, max_depth=5), hwad.GfsSr(budget, trees)
    return hwad.evaluate(forest, data, selector=selector, cv=hwad.CrossValidation(scheme), **options).folds


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_gfs_sr_equals_a_naive_search(seed):
    data, columns = grouped(6, 0.3, seed), np.arange(12).reshape(6, 2)
    chosen, score = plain.gfs_sr(data.rows.X, data.y, columns, 3, 42, trees=8)
    folds = selected(data, 3, "same_cohort")
    assert json.loads(folds["selected_groups"][0]) == [str(index) for index in chosen]
    assert folds["roc_auc"].mean() == pytest.approx(score)


def test_the_nested_search_sees_training_rows_only():
    data = grouped(5, 0.3)
    train, _ = next(plain.folds(5, 42).split(data.y, data.y))
    chosen, _ = plain.gfs_sr(data.rows.X[train], data.y[train], np.arange(10).reshape(5, 2), 2, 42, trees=8)
    assert json.loads(selected(data, 2, "nested")["selected_groups"][0]) == [str(index) for index in chosen]


def test_on_noise_only_the_same_cohort_score_looks_good():
    noise = [grouped(12, 0, seed) for seed in range(5)]
    nested, same = (
        np.mean([selected(data, 3, scheme)["roc_auc"].mean() for data in noise]) for scheme in ("nested", "same_cohort")
    )
    assert nested == pytest.approx(0.5, abs=0.08)
    assert same > 0.66


def test_anova_follows_the_task_selector():
    folds = hwad.evaluate(GaussianNB(), grouped(4, 3), selector=hwad.Tasks([2, 3], k=3)).folds
    for features in map(json.loads, folds["selected_features"]):
        assert len(features) == 3
        assert set(features) < {"x4", "x5", "x6", "x7"}
