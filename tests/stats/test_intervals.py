"""Intervals against textbook ones, and against what the participants can support."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from hwad.stats.held_out import paired_spread
from hwad.stats.intervals import Spread, difference_test, score_interval, spread_of
from tests import held_out
from tests.scores import metrics


@pytest.mark.parametrize(("hits", "people"), [(0, 7), (7, 7), (12, 14), (50, 100), (970, 1000)])
def test_a_proportion_gets_wilsons_interval(hits, people):
    share = np.array(hits / people)
    _, low, high, _ = score_interval(Spread(share, share * (1 - share) / people, np.array(np.inf)), people)
    assert (low, high) == pytest.approx(proportion_confint(hits, people, method="wilson"))


def test_many_folds_that_agree_with_the_resampling_give_nadeau_and_bengios_test():
    values = np.random.default_rng(0).normal(0.01, 0.03, 500)
    found = difference_test(spread_of(values, values.var(ddof=1), 1 / 4, 1000), 1 / 1000)
    t = stats.ttest_1samp(values, 0).statistic / np.sqrt(1 + 500 / 4)
    assert found.p == pytest.approx(2 * stats.t.sf(t, 499), rel=1e-3)


@pytest.mark.parametrize("seeds", [1, 10])
def test_a_perfect_score_on_fourteen_people_proves_little(seeds):
    first, second = held_out.two_models(held_out.cohort(14, 1 - 1e-12), seeds)
    assert first.scores["roc_auc"].min() == second.scores["roc_auc"].min() == 1
    for metric, people in {"roc_auc": 14, "accuracy": 14, "sensitivity": 7, "specificity": 7}.items():
        assert first.interval(metric).low <= proportion_confint(people, people, method="wilson")[0]
    assert first.interval("brier").high > 0.2
    gap = held_out.difference(first, second)
    assert (gap.p, gap.high[0] > 0.15) == (1, True)


def delong_error(y, *risks):
    """Of an AUC, or of the difference between two."""
    wins = [np.sign(risk[y == 1, None] - risk[y == 0]) / 2 for risk in risks]
    wins = wins[0] - wins[1] if len(wins) == 2 else wins[0]
    return np.sqrt(wins.mean(axis=1).var(ddof=1) / wins.shape[0] + wins.mean(axis=0).var(ddof=1) / wins.shape[1])


def test_one_seed_is_steady_and_never_narrower_than_delong():
    data, widths = held_out.cohort(174, 0.85), []
    for seed in range(15):
        first, second = held_out.two_models(data, 1, first_seed=seed)
        risks = [held_out.risks_by_row(each) for each in (first, second)]
        own, gap = first.interval("roc_auc"), held_out.difference(first, second)
        assert own.high - own.low > 2 * 1.96 * delong_error(data.y, risks[0])
        assert gap.high - gap.low > 2 * 1.96 * delong_error(data.y, *risks)
        widths.append(own.high - own.low)
    assert max(widths) < 1.35 * min(widths)


def test_repeating_each_persons_row_adds_no_precision():
    data = held_out.cohort(60, 0.8)
    copied = held_out.Cohort(*(np.repeat(part, 4, axis=0) for part in data[:3]), data.shift)
    once, four_times = (held_out.two_models(each, 1)[0].interval("accuracy") for each in (data, copied))
    assert four_times.high - four_times.low == pytest.approx(once.high - once.low, rel=0.15)


def test_a_pair_is_tested_on_the_splits_that_it_shares():
    first, second = held_out.two_models(held_out.cohort(100, 0.8), 2)
    gaps, pair = (first.scores["roc_auc"] - second.scores["roc_auc"])[None], (np.array([0]), np.array([1]))
    shared = paired_spread(
        [first, second], "roc_auc", np.where(first.seeds == 0, gaps, np.nan), pair, first.seeds, first.splits
    )
    alone = held_out.difference(*held_out.two_models(held_out.cohort(100, 0.8), 1))
    assert difference_test(shared, first.least_error("roc_auc")).high == pytest.approx(alone.high, rel=0.02)


def test_small_cohorts_are_covered():
    """benchmarks/intervals.py has the whole grid."""
    found = held_out.coverage(held_out.Design(30, 0.75, 0.5, False), 100).loc[1]
    assert found["coverage"].min() >= 0.92
    assert found["false verdicts"].max() <= 0.07


def test_the_simulations_truth_is_what_a_model_scores_on_many_people():
    data, weights = held_out.cohort(200_000, 0.8, 0.2), np.array([0.5, 0.1, 0.9, -0.2, 0.4, -1.5])
    risk = expit(data.X[:, :5] @ weights[:-1] + weights[-1])
    scored = metrics(data.y, np.column_stack([1 - risk, risk]), (risk >= 0.5) * 1)
    for name, truth in held_out.true_scores(weights[None], data.shift, 0.2).items():
        assert truth[0] == pytest.approx(scored[name], abs=0.005)
