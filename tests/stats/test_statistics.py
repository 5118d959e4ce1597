"""The statistics against scikit-learn, scipy, statsmodels and worked values."""

from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from hwad.report.curves import calibration_points
from hwad.stats import calibration, curves, ranks
from hwad.stats.bootstrap import bias_corrected, resample_weights
from hwad.stats.resampled import holm
from tests.scores import metrics, weighted_metrics


@given(st.integers(0, 10**6), st.sampled_from([2, 4]))
def test_weighted_metrics_equal_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    y, predicted = np.arange(40) % classes, random.integers(classes - 1, size=40) + 1
    proba = random.integers(1, 5, (40, classes)).astype(float)
    proba /= proba.sum(axis=1, keepdims=True)
    weights = {"sample_weight": random.integers(1, 4, 40).astype(float)}
    found = {
        name: each[0] for name, each in weighted_metrics(y, proba, predicted, weights["sample_weight"][None]).items()
    }
    score = proba[:, 1] if classes == 2 else proba
    precision, recall, f1, _ = sk.precision_recall_fscore_support(
        y, predicted, average="weighted", zero_division=0, **weights
    )
    expected = {
        "roc_auc": sk.roc_auc_score(y, score, multi_class="ovr", **weights),
        "accuracy": sk.accuracy_score(y, predicted, **weights),
        "balanced_accuracy": sk.balanced_accuracy_score(y, predicted, **weights),
        "macro_f1": sk.f1_score(y, predicted, average="macro", **weights),
        "sensitivity": sk.recall_score(y, predicted, average="binary" if classes == 2 else "macro", **weights),
        "average_precision": sk.average_precision_score(y, score, **weights),
        "mcc": sk.matthews_corrcoef(y, predicted, **weights),
        "log_loss": sk.log_loss(y, proba, **weights),
        "brier": sk.brier_score_loss(y, score, **weights),
    } | {"weighted_precision": precision, "weighted_recall": recall, "weighted_f1": f1}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_worked_ece_and_specificity():
    risk = np.array([0.05, 0.05, 0.85, 1.0])
    found = metrics(np.array([0, 1, 0, 1]), np.column_stack([1 - risk, risk]), np.array([0, 0, 1, 1]))
    assert found["ece"] == pytest.approx(0.5 * 0.45 + 0.25 * 0.85)
    assert found["specificity"] == 0.5


def test_an_absent_class_leaves_metrics_blank():
    found = metrics(np.ones(3, dtype=int), np.full((3, 2), 0.5), np.array([1, 1, 0]))
    assert np.isnan([found[name] for name in ("roc_auc", "specificity", "balanced_accuracy")]).all()
    assert found["sensitivity"] == pytest.approx(2 / 3)


def test_degenerate_rank_tests_get_sensible_answers():
    assert ranks.wilcoxon(np.zeros(20)) == 1
    assert ranks.friedman(np.ones((10, 3))) is None
    assert ranks.friedman(np.eye(2)) is None


@pytest.mark.parametrize("p", [[0.03], [0.04, 0.01, 0.04, 0.5, 0.9, 0.0], [0.011, 0.01, 0.012]])
def test_holm_equals_statsmodels(p):
    np.testing.assert_allclose(holm(np.array([*p, np.nan]))[:-1], multipletests(p, method="holm")[1])


@pytest.mark.parametrize(("size", "digits"), [(6, 0), (8, 1), (10, 9), (30, 9), (80, 1)])
def test_rank_tests_equal_scipy(size, digits):
    scores = np.random.default_rng(size).normal([0, 0.5, 0.6, 1], size=(size, 4)).round(digits)
    assert ranks.wilcoxon(scores[:, 1]) == pytest.approx(stats.wilcoxon(scores[:, 1]).pvalue)
    assert ranks.friedman(scores) == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))


def test_the_papers_design_cannot_reach_significance():
    assert ranks.wilcoxon_floor(10, 28) == 28 * ranks.wilcoxon(np.arange(1.0, 11)) == pytest.approx(0.0547, abs=1e-4)


def test_the_bootstrap_draws_whole_participants_and_agrees_with_scipy():
    (weights,) = resample_weights(np.repeat(np.arange(100), 2), 2000)
    assert (weights[:, ::2] == weights[:, 1::2]).all()
    values = np.random.default_rng(0).normal(0.2, size=100)
    expected = stats.bootstrap((values,), np.mean, rng=0).standard_error
    assert (weights @ np.repeat(values, 2) / 200).std() == pytest.approx(expected, rel=0.05)


def test_bias_correction_removes_the_luck_of_the_best_of_many_coins():
    (weights,), naive, corrected = resample_weights(np.arange(100), 200), [], []
    for seed in range(30):
        hits = np.random.default_rng(seed).integers(2, size=(40, 100))
        naive.append(hits.mean(axis=1).max())
        corrected.append(bias_corrected(hits @ weights.T / 100, hits @ (weights == 0).T / (weights == 0).sum(axis=1)))
    assert np.mean(naive) > 0.59
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.02)


def test_calibration_equals_statsmodels_and_scikit_learn():
    random = np.random.default_rng(0)
    risk = random.uniform(0.02, 0.98, 300)
    outcome, logits = random.random(300) < risk**2, special.logit(risk)
    slope = sm.Logit(outcome, sm.add_constant(logits)).fit(disp=0)
    intercept = sm.Logit(outcome, np.ones(300), offset=logits).fit(disp=0)
    found = calibration.calibration_line(outcome, risk, np.arange(300))
    assert found.mean == pytest.approx((slope.params[1], intercept.params[0]))
    assert (found.low[0], found.high[0]) == pytest.approx(slope.conf_int()[1], abs=0.03)
    repeated = calibration.calibration_line(np.tile(outcome, 10), np.tile(risk, 10), np.tile(np.arange(300), 10))
    np.testing.assert_allclose(repeated[:3], found[:3])
    pooled = SimpleNamespace(row=np.arange(300), output=np.column_stack([1 - risk, risk]))
    result = SimpleNamespace(pooled=pooled, people=np.arange(300), configuration=SimpleNamespace(jobs=[42]))
    mean_risk, share, *band = calibration_points(result, lambda _, rows: (outcome[rows], np.ones(rows.sum())))
    np.testing.assert_allclose([share, mean_risk], calibration_curve(outcome, risk, n_bins=10, strategy="quantile"))
    np.testing.assert_allclose(band, proportion_confint(30 * share, 30, method="wilson"), atol=1e-12)
    assert np.isnan(calibration.calibration_line(risk > 0.5, risk, np.arange(300)).mean[0])


@pytest.mark.parametrize(("people", "centre"), [(100_000, -6), (174, 0)])
def test_calibrated_risks_have_a_slope_of_one_at_any_prevalence(people, centre):
    random, lines = np.random.default_rng(0), []
    for _ in range(4 if people > 1000 else 200):
        risk = special.expit(random.normal(centre, 1.5, people))
        lines.append(calibration.calibration_line(random.random(people) < risk, risk, np.arange(people)))
    assert np.mean([each.mean for each in lines], axis=0) == pytest.approx([1, 0], abs=0.04)
    assert np.mean([each.low[0] < 1 < each.high[0] for each in lines]) >= (0.75 if people > 1000 else 0.92)


def test_worked_clinical_values():
    outcome, risk = np.array([True, True, False, False]), np.array([0.9, 0.1, 0.3, 0.1])
    assert curves.net_benefit(outcome, risk, np.array([0.2]))[0] == pytest.approx(1 / 4 - 1 / 4 * 0.25)
    assert curves.predictive_values(np.array(0.9), np.array(0.8), 0.1) == pytest.approx((0.09 / 0.27, 0.72 / 0.73))
    assert curves.mean_jaccard([{"a", "b"}, {"b", "c"}, {"a", "b"}]) == pytest.approx(5 / 9)
    assert curves.permutation_p(0.7, np.array([0.5, 0.7, 0.6])) == 0.5


def test_conformal_sets_cover_each_class_and_keep_a_tiny_class_always():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        y = (random.random(1150) < 0.3).astype(int)
        risk = special.expit(random.normal(2 * y - 1.5))
        proba = np.column_stack([1 - risk, risk])
        sets = proba[150:] >= curves.conformal_cutoffs(y[:150], proba[:150], np.arange(150), 0.9)
        covered.append([sets[y[150:] == code, code].mean() for code in (0, 1)])
    assert np.mean(covered, axis=0) == pytest.approx([0.91, 0.91], abs=0.015)
    assert not curves.conformal_cutoffs(y[:8], proba[:8], np.arange(8), 0.9).any()
