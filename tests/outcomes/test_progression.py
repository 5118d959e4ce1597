"""Progression, against R's riskRegression, statsmodels and definitions by brute force."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight

import hwad
from hwad.leaks.guard import guarded
from hwad.models.hazards import by_interval
from hwad.stats.follow_up import concordance, follow_up, incidence
from hwad.stats.held_out import Predictions
from hwad.studies.ageing import synthetic_ageing_table
from tests.components.own import REPEATING
from tests.known_outcomes import FollowUps, coverage

AGEING = synthetic_ageing_table(300).drop(columns="memory_after_3_years")
DEMENTIA = hwad.Progression("dementia", 6, "death")
COMMAND = (
    "dataset=table dataset.path=ageing.csv outcome=progression dataset.target=status dataset.time=years "
    "outcome.event=dementia outcome.competing=[death] outcome.horizon=6"
)
# By horizon: the incidence, the AUC of -DSST and -MMSE, the incidence's Brier score, the Cox model's AUC and Brier
# score, and its risks for two people. Those risks are riskRegression's with the times rounded to eight decimals.
RISK_REGRESSION = {
    3: (0.0287, 0.799132, 0.747399, 0.0279133, 0.806299, 0.0267914, 0.057399, 0.009193),
    5: (0.0514, 0.777976, 0.720100, 0.0487870, 0.784328, 0.0460893, 0.102606, 0.017272),
    10: (0.1483, 0.721708, 0.668744, 0.1262890, 0.726408, 0.1154184, 0.281699, 0.060103),
}


def ageing(table=AGEING, outcome=DEMENTIA, **options):
    return hwad.load_table(table, "status", time="years", outcome=outcome, **options)


def scored(outcome, y, risk):
    return outcome.fold_scores(Predictions(y, y, np.column_stack([1 - risk, risk]), y["case"]), {})


@pytest.mark.parametrize("horizon", RISK_REGRESSION)
def test_the_metrics_and_the_cox_model_equal_riskregressions(horizon, real):
    outcome = hwad.Progression(1, horizon, 2)
    data = hwad.load_table(real("paquid_events.csv"), "status", time="time", outcome=outcome)
    X, y = data.X[["DSST", "MMSE"]].to_numpy(), data.y
    cox, observed = hwad.Cox(alpha=0).fit(X, y), incidence(y, np.array([horizon]))[0]
    of_cox = scored(outcome, y, cox.at(horizon).risk(X))
    found = (
        observed,
        *(scored(outcome, y, 1 - column / 100)["roc_auc"] for column in X.T),
        scored(outcome, y, np.full(len(y), observed))["brier"],
        of_cox["roc_auc"],
        of_cox["brier"],
        *cox.at(horizon).risk(np.array([[15, 22], [40, 29]])),
    )
    assert found == pytest.approx(RISK_REGRESSION[horizon], abs=1e-4)
    np.testing.assert_allclose(cox.coef_, [[-0.062543, -0.049581], [-0.036270, -0.013091]], atol=1e-6)


def test_on_the_unrounded_times_riskregression_differs_by_one_lost_event(real):
    """That dementia comes 2e-14 years after a censoring. R's coxph joins the two times, and CSC then misses it."""
    data = hwad.load_table(real("paquid_events.csv"), "status", time="time", outcome=hwad.Progression(1, 10, 2))
    cox = hwad.Cox(alpha=0).fit(data.X[["DSST", "MMSE"]].to_numpy(), data.y)
    cox.hazards_[0, np.isclose(cox.times_, 2.204, rtol=0, atol=1e-9)] = 0
    found = [cox.at(horizon).risk(np.array([[15, 22], [40, 29]])) for horizon in RISK_REGRESSION]
    np.testing.assert_allclose(found, [[0.056595, 0.009059], [0.101844, 0.017140], [0.281107, 0.059977]], atol=1e-5)


def test_on_paquid_every_model_gives_the_observed_risk(cli, real):
    result = cli(
        f"-m dataset=table dataset.path={real('paquid_events.csv')} outcome=progression dataset.target=status "
        "dataset.time=time outcome.event=1 outcome.competing=[2] outcome.horizon=10 model=cox,lr,xgb"
    )
    summary = pd.read_csv(result.folder / "summary.csv").set_index("model")
    assert summary.loc["cox", "roc_auc_mean"] == pytest.approx(0.724, abs=0.005)
    assert summary["mean_risk"].tolist() == pytest.approx([0.148] * 3, abs=0.015)
    assert "beats the risk without predictors: Brier 0.11" in result.out
    figures = {path.stem for path in (result.folder / "figures").iterdir()}
    assert figures >= {"auc_over_time", "calibration", "incidence", "decision"}
    over_time = pd.read_csv(result.folder / "tables" / "auc_over_time.csv").query("Configuration == 'model=cox'")
    assert over_time["ROC-AUC"].iloc[-1] == pytest.approx(summary.loc["cox", "roc_auc_mean"])
    ratios = pd.read_csv(result.folder / "tables" / "hazard_ratios.csv").set_index("Predictor")["Hazard ratio"]
    assert ratios["DSST"] == pytest.approx(np.exp(-0.0625), abs=0.015)


@pytest.mark.parametrize("columns", [3, 70])
def test_the_penalised_cox_model_is_at_the_minimum_of_statsmodels_likelihood(columns):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(60, columns)), follow_up(random.integers(1, 9, 60), random.integers(3, size=60), 5)
    for cause, found in enumerate(hwad.Cox(alpha=2).fit(X, y).coef_, start=1):
        slope = PHReg(y["time"], X, y["status"] == cause, ties="efron").score(found)
        np.testing.assert_allclose(slope, 2 * found, atol=1e-6)


ROWS = st.lists(st.tuples(st.integers(1, 6), st.integers(0, 2), st.integers(0, 4)), min_size=4, max_size=25)


@given(ROWS)
def test_the_incidence_is_aalen_and_johansens(rows):
    time, status, _ = np.array([*rows, (3, 1, 0), (7, 0, 0)]).T
    reference = CumIncidenceRight(time, status)
    np.testing.assert_allclose(incidence(follow_up(time, status, 5), reference.times), reference.cinc[0], atol=1e-12)


@given(ROWS, st.integers(0, 100))
def test_the_concordance_counts_every_pair_and_a_weight_counts_as_copies(rows, seed):
    time, status, risk = np.array([*rows, (3, 1, 2), (7, 0, 1)]).T
    copies = np.random.default_rng(seed).integers(1, 4, len(time))
    found = concordance(follow_up(time, status, 5), risk, copies[None].astype(float))[0]
    time, status, risk = (np.repeat(each, copies) for each in (time, status, risk))

    def uncensored(before):
        ends = [((time == each) & (status == 0)).sum() for each in range(before)]
        return np.prod([1 - count / (count + (time > each).sum()) for each, count in enumerate(ends)])

    pairs, weights = [], []
    for case in np.flatnonzero((status == 1) & (time <= 5)):
        for other in range(len(time)):
            outlasts = time[other] > time[case] or (time[other] == time[case] and status[other] == 0)
            if outlasts or status[other] == 2:
                pairs.append((np.sign(risk[case] - risk[other]) + 1) / 2)
                weights.append(1 / uncensored(time[case]) / uncensored(min(time[case], time[other])))
    assert found == pytest.approx(np.average(pairs, weights=weights))


def test_each_interval_that_a_person_entered_is_a_row_of_that_person():
    y = follow_up(np.array([0.2, 0.9, 1.5, 1.7, 9]), np.array([0, 0, 1, 2, 1]), 2)
    rows = by_interval(hwad.data.dataset.Rows(np.zeros((5, 1)), y), np.array([1, 2]))
    assert list(zip(rows.people, rows.y, strict=True)) == [(1, 0), (2, 0), (2, 1), (3, 0), (3, 2), (4, 0), (4, 0)]


@pytest.mark.parametrize("model", [hwad.Cox(), LogisticRegression(), RandomForestClassifier(20, min_samples_leaf=15)])
def test_a_held_out_risk_does_not_depend_on_any_held_out_follow_up(model):
    options = {"cv": hwad.Predefined("part"), "workers": 1, "explainer": hwad.Explainer()}
    table = AGEING.assign(part=["train"] * 200 + ["test"] * 100)
    changed = table.copy()
    changed.loc[200:, ["status", "years"]] = table.loc[200:, ["status", "years"]].to_numpy()[::-1]
    first, second = (hwad.evaluate(model, ageing(each), **options) for each in (table, changed))
    np.testing.assert_array_equal(first.predictions["risk"], second.predictions["risk"])
    shap = first.shap[42]
    np.testing.assert_allclose(shap["values"].sum(axis=1) + shap["base"], shap["output"], atol=1e-4)


def test_permuted_follow_ups_give_chance():
    found = hwad.evaluate(hwad.Cox(), ageing(), evidence=hwad.Evidence(permutations=8))
    assert found.permutations["roc_auc"].mean() == pytest.approx(0.5, abs=0.05)
    assert found.folds["roc_auc"].mean() > found.permutations["roc_auc"].max()


def test_the_intervals_cover_the_truth():
    """benchmarks/outcomes.py measures this on thousands of cohorts."""
    found = coverage(FollowUps(100, 1, 0.5), 30, 1)
    assert found["coverage"].min() >= 0.9
    assert found["false verdicts"].max() <= 0.1


class Exponential(BaseEstimator):
    """Has scikit-survival's interface."""

    def fit(self, X, y):
        self.unique_times_, self.rate_ = np.unique(y["time"]), y["event"].sum() / y["time"].sum()
        return self

    def predict_survival_function(self, X, return_array):
        return np.exp(-self.rate_ * np.outer(np.exp(X[:, 0]), self.unique_times_))


def test_a_survival_estimator_serves_only_where_nothing_competes():
    with pytest.raises(hwad.HwadError, match="knows no competing events"):
        hwad.evaluate(Exponential(), ageing())
    data = ageing(AGEING[["age", "status", "years"]], hwad.Progression("dementia", 6, censored=["censored", "death"]))
    found, cox = (hwad.evaluate(model, data).folds["roc_auc"] for model in (Exponential(), hwad.Cox()))
    np.testing.assert_allclose(found, cox)


def test_the_cox_model_equals_scikit_survivals():
    linear = pytest.importorskip("sksurv.linear_model", reason="scikit-survival is GPL, and so no requirement")
    data = ageing(outcome=hwad.Progression("dementia", 6, censored=["censored", "death"]))
    models = hwad.Cox(5), linear.CoxPHSurvivalAnalysis(5, ties="efron")
    ours, theirs = (hwad.evaluate(each, data, calibration=None, selector=None).predictions["risk"] for each in models)
    # It takes the exponential of the summed hazards, where riskRegression multiplies them out.
    np.testing.assert_allclose(ours, theirs, atol=0.02)


@pytest.mark.parametrize(
    ("change", "override", "message"),
    [
        ({}, "outcome.competing=[]", "death, whose role was not given"),
        ({}, "outcome.horizon=13", "beyond the follow-up"),
        ({}, "outcome.horizon=0.3", "had the event by 0.3"),
        ({}, "outcome.horizon=null", "Add outcome.horizon"),
        ({}, "outcome.event=AD", "Give outcome.event one of: censored, death, dementia"),
        ({}, "dataset.time=null", "dataset.time"),
        ({"years": AGEING["years"] - 1}, "", "is negative in"),
        ({"years": AGEING["years"].mask(AGEING.index == 4)}, "", "is empty in 1 row of ageing.csv, first in row 6"),
        ({"months": AGEING["years"] * 12}, "", "dataset.drop=[months]"),
        ({"died": AGEING["status"] == "death"}, "", "dataset.drop=[died]"),
        ({}, f"{REPEATING} calibration=none", "distort absolute risks"),
    ],
)
def test_unusable_follow_ups_are_explained(change, override, message, cli, tmp_path):
    AGEING.assign(**change).to_csv(tmp_path / "ageing.csv", index=False)
    kept = [each for each in COMMAND.split() if each.split("=")[0] != override.split("=")[0]]
    assert message in " ".join(cli([*kept, *override.split()], code=2).err.split())


def test_a_follow_up_time_stops_a_classification_and_points_to_progression(cli, real):
    stopped = cli(f"dataset=table dataset.path={real('paquid_events.csv')} dataset.target=status", code=2)
    assert "outcome=progression dataset.time=time" in " ".join(stopped.err.split())


@pytest.mark.parametrize("column", ["years", "status", "age"])
def test_no_sorting_stops_a_clean_table(column):
    assert len(guarded(ageing(AGEING.drop(columns="id").sort_values(column))).first_rows) == len(AGEING)


@pytest.mark.parametrize("model", ["cox", "xgb"])
def test_a_saved_model_predicts_and_validates(model, cli, tmp_path):
    AGEING.to_csv(tmp_path / "ageing.csv", index=False)
    (new := synthetic_ageing_table(400, seed=1)).to_csv(tmp_path / "new.csv", index=False)
    cli(f"fit --out m.hwad {COMMAND} model={model} evidence.baseline=[age] threshold=two_cutoffs")
    cli("predict m.hwad new.csv --out risks.csv --explain 1")
    risks = pd.read_csv(tmp_path / "risks.csv")
    assert set(risks["decision"]) <= {"low risk", "indeterminate", "high risk"}
    validated = cli("validate m.hwad new.csv").folder
    expected = scored(DEMENTIA, ageing(new).y, risks["risk"].to_numpy())
    summary = pd.read_csv(validated / "summary.csv")
    assert [summary[f"{name}_mean"][0] for name in expected] == pytest.approx(list(expected.values()))
    card = (tmp_path / "m.hwad.card.md").read_text()
    assert "age alone" in card
    assert ("## Equation" in card) == (model == "cox")


def test_other_horizons_are_never_tested_against_each_other(cli):
    folder = cli("-m dataset=ageing_synthetic outcome=progression model=cox outcome.horizon=4,8").folder
    assert pd.read_csv(folder / "pairwise.csv").empty
    assert len(json.loads((folder / "datasets.json").read_text())) == 2
