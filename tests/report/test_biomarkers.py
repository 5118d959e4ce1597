"""Added value, panels, odds ratios and two cut-offs."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import hwad
from hwad.report.methods import methods
from tests import cohorts, plain

TABLE = cohorts.frame(200)


def test_the_baseline_is_a_logistic_regression_on_the_same_folds_and_the_verdict_opens_with_it(cli, table, tmp_path):
    TABLE.to_csv(tmp_path / "cohort.csv", index=False)
    result = cli(f"-m {table} model=gnb,lr evidence.baseline=[x2,x3] seed=1,2")
    alone = cli(f"-m {table} model=lr confounders=only confounders.columns=[x2,x3] selector=none seed=2").folder
    stored = pd.read_csv(result.folder / "1_gnb-seed-2" / "baseline_predictions.csv")
    pd.testing.assert_frame_equal(stored, pd.read_csv(alone / "0_lr" / "predictions.csv"), atol=1e-9)
    verdict = hwad.compare(result.folder).verdict
    assert re.match(
        r"Naive Bayes beats x2 and x3 alone: ROC-AUC 0.8\d+ against 0.\d+, a gain of 0.\d+ \(95% CI 0", verdict
    )
    assert "x2 and x3 alone" in (result.folder / "figures" / "decision.svg").read_text()
    assert len(pd.read_csv(result.folder / "tables" / "added_value.csv")) == 2


def test_noise_beside_the_baseline_adds_nothing():
    found = hwad.evaluate(GaussianNB(), hwad.load_table(TABLE, "y"), evidence=hwad.Evidence(baseline=["x0", "x1"]))
    assert "is not clearly better than x0 and x1 alone" in found.verdict


def test_a_sweep_over_k_names_the_smallest_panel_within_the_margin(cli, table, tmp_path):
    cohorts.frame(300, 10).to_csv(tmp_path / "cohort.csv", index=False)
    result = cli(f"-m {table} model=lr selector.k=1,2,3,8")
    panel = (
        r"(within 0.02 of the best is|No smaller panel is within 0.02 of the best,) logistic regression \(2 predictors"
    )
    assert re.search(panel, result.out)
    panels = pd.read_csv(result.folder / "tables" / "panels.csv").set_index("Needed")
    assert panels["Loss"].tolist() == pytest.approx(panels["ROC-AUC"].max() - panels["ROC-AUC"])
    chosen = pd.read_csv(result.folder / "tables" / "panel_features.csv")
    assert chosen.values.tolist() == [["x0", 1], ["x1", 1]]
    assert (
        "within 0.2 of the best is logistic regression (1 predictor), which loses"
        in cli(f"-m {table} model=lr selector.k=1,8 evidence.margin=0.2").out
    )


def in_own_units(classes=2, seed=0):
    table = cohorts.frame(150, 3, classes, seed=seed)
    return table.assign(x0=1000 + 250 * table["x0"], x1=table["x1"] / 40, sex=["f", "f", "m"] * 50)


@pytest.mark.parametrize("classes", [2, 3])
def test_odds_ratios_are_in_the_predictors_own_units(classes, tmp_path):
    table = in_own_units(classes)
    folder = (
        hwad.evaluate(LogisticRegression(), hwad.load_table(table, "y"), selector=None).save(tmp_path / "out").parent
    )
    X, y, expected = pd.get_dummies(table.drop(columns="y")), table["y"], []
    for train, _ in plain.folds(5, 42).split(X, y):
        scaler, model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X.iloc[train], y[train])
        slopes = model.coef_ / scaler.scale_
        slopes = slopes[-1] - (slopes[0] if classes > 2 else 0)
        expected.append([*slopes[:3], slopes[4] - slopes[3]])
    shown = pd.read_csv(folder / "tables" / "odds_ratios.csv").query(f"`Odds of` == 'y = {classes - 1} against y = 0'")
    assert shown["Predictor"].tolist() == ["x0", "x1", "x2", "sex: m (against f)"]
    for column, summary in {"Odds ratio": np.median, "Lowest": np.min, "Highest": np.max}.items():
        assert np.log(shown[column].to_numpy(float)) == pytest.approx(summary(expected, axis=0), rel=0.02, abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [{}, {"calibration": None}, {"selector": hwad.Pca(3)}, {"confounders": hwad.Confounders("adjust", ["x2"])}],
)
def test_the_cards_equation_gives_the_models_risks(options):
    model, new = (
        hwad.fit(LogisticRegression(), hwad.load_table(in_own_units(), "y"), cv=2, **options),
        in_own_units(seed=1),
    )
    values = new.assign(**{"(intercept)": 1, "sex: m (against f)": new["sex"] == "m"})
    lines = model.card.split("## Equation")[1].split("## Training")[0].strip().splitlines()[4:]
    terms = {cells[0]: np.array(cells[1:], dtype=float) for cells in (line[2:-2].split(" | ") for line in lines)}
    sums = sum(values[term].to_numpy(float)[:, None] * slopes for term, slopes in terms.items())
    np.testing.assert_allclose(expit(sums).mean(axis=1), model.predict(new)["p_1"], atol=1e-4)


def test_a_model_that_is_not_linear_in_the_table_has_no_equation():
    data = cohorts.dataset()
    assert (
        "## Equation"
        not in hwad.fit(LogisticRegression(), data, preprocessing=PolynomialFeatures(), selector=None, cv=2).card
    )
    assert (
        "before calibration"
        in hwad.fit(LogisticRegression(), data, calibration=hwad.Calibration("isotonic"), cv=2).card
    )


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=40),
    st.sampled_from([0.5, 0.9, 1]),
    st.sampled_from([0.7, 0.9]),
)
def test_two_cutoffs_meet_their_targets_and_leave_as_few_between_as_they_can(pairs, sensitivity, specificity):
    y, risk = np.array([*pairs, (False, 3), (True, 6)]).T / np.array([[1], [10]])
    rule, cases, controls = hwad.TwoCutoffs(sensitivity, specificity).fit(risk, y), risk[y == 1], risk[y == 0]
    assert rule.rule_out_ <= rule.rule_in_
    assert (cases >= rule.rule_out_).mean() >= sensitivity - 1e-9
    assert (controls < rule.rule_in_).mean() >= specificity - 1e-9
    if rule.rule_out_ < rule.rule_in_:
        assert (cases > rule.rule_out_).mean() < sensitivity
        assert (controls < rule.rule_in_ - 1e-9).mean() < specificity


def test_two_cutoffs_are_scored_on_held_out_rows_and_predict_gives_three_results(cli, table, tmp_path):
    cohorts.frame(200, signal=0.8).to_csv(tmp_path / "cohort.csv", index=False)
    folder = cli(f"fit --out m {table} model=lr threshold=two_cutoffs").folder
    folds = pd.read_csv(folder / "0_lr" / "folds.csv")
    rows = pd.read_csv(folder / "0_lr" / "predictions.csv").merge(folds, on="fold").query("fold == 2")
    out, into, case = rows["p_1"] < rows["rule_out"], rows["p_1"] >= rows["rule_in"], rows["label"] == 1
    expected = [
        (~out)[case].mean(),
        (~into)[~case].mean(),
        case[into].mean(),
        (~case)[out].mean(),
        (~out & ~into).mean(),
    ]
    names = ["rule_out_sensitivity", "rule_in_specificity", "rule_in_ppv", "rule_out_npv", "indeterminate"]
    assert folds.loc[2, names].tolist() == pytest.approx(expected)
    assert folds[names[:2]].mean().tolist() == pytest.approx([0.9, 0.9], abs=0.07)
    assert (folder / "tables" / "two_cutoffs.csv").exists()
    model = hwad.load_model(tmp_path / "m")
    found, cuts = model.predict(cohorts.frame(seed=1, signal=0.8)), model.trained.learned
    zones = np.array(["0", "indeterminate", "1"])[
        np.searchsorted([cuts["rule_out"], cuts["rule_in"]], found["p_1"], "right")
    ]
    assert (found["decision"].tolist(), len(set(zones))) == (zones.tolist(), 3)
    cohorts.frame(seed=1).to_csv(tmp_path / "new.csv", index=False)
    assert "Indeterminate" in cli("validate m new.csv").out


def with_sites(table, seed=0):
    random = np.random.default_rng(seed)
    site = random.integers(3, size=len(table))
    shifted = table.filter(like="x") + 4 * random.normal(size=(3, table.shape[1] - 1))[site]
    return shifted.assign(y=table["y"], site=np.array(["A", "B", "007"])[site])


def test_harmonisation_is_not_credited_to_the_markers():
    data = hwad.load_table(with_sites(TABLE).drop(columns="x1"), "y")
    options = {"harmonisation": hwad.Combat(), "evidence": hwad.Evidence(baseline=["x0"])}
    assert "is not clearly better than x0 alone" in hwad.evaluate(LogisticRegression(), data, **options).verdict


def test_a_panels_size_is_the_number_of_predictors_that_its_predictions_need():
    data = cohorts.dataset(rows=120, columns=30, signal=0.3)
    found = hwad.evaluate(LogisticRegression(), data, selector=hwad.Anova(4))
    pooled = hwad.evaluate(
        LogisticRegression(), data, selector=hwad.Anova(4), calibration=hwad.Calibration("sigmoid", ensemble=False)
    )
    assert set(pooled.folds["n_used"]) == {4}
    train, _ = next(plain.folds(5, 42).split(data.y, data.y))
    X, y = data.X.to_numpy()[train], data.y[train]
    used = np.any(
        [SelectKBest(k=4).fit(X[each], y[each]).get_support() for each, _ in plain.folds(3, 42).split(X, y)], 0
    )
    assert found.folds["n_used"][0] == used.sum() > 4
    said = f"needed a median of {found.folds['n_used'].median():g} predictors rather than 4"
    assert said in methods(found.comparison.results[0])["selection"]


@pytest.mark.parametrize("imputer", ["median", "knn"])
def test_predict_asks_only_for_the_columns_that_matter(imputer):
    options = {"selector": hwad.Anova(2), "preprocessing": hwad.Preprocessing(imputer)}
    model = hwad.fit(LogisticRegression(), hwad.load_table(TABLE, "y"), **options)
    if imputer == "knn":
        with pytest.raises(hwad.HwadError, match="lacks the columns x2"):
            model.predict(TABLE[["x0", "x1"]])
    else:
        panel = model.predict(TABLE[["x0", "x1"]])
        pd.testing.assert_frame_equal(panel, model.predict(TABLE))
        assert panel.attrs["doubts"] == []


def test_sites_match_however_they_are_spelt_and_new_ones_are_counted():
    table = with_sites(TABLE)
    model = hwad.fit(LogisticRegression(), hwad.load_table(table, "y"), harmonisation=hwad.Combat())
    respelt = table.assign(site=table["site"].map({"A": "a", "B": " B", "007": "7"}))
    pd.testing.assert_frame_equal(model.predict(respelt), model.predict(table))
    assert "200 rows of sites that training had few" in model.predict(table.assign(site="C")).attrs["doubts"][-1]
    first, options = hwad.load_table(table[:140], "y"), {"harmonisation": hwad.Combat()}
    same, other = (
        hwad.evaluate(LogisticRegression(), first, cv=hwad.External(each[140:]), **options) for each in (table, respelt)
    )
    pd.testing.assert_frame_equal(same.predictions, other.predictions)


def test_a_baseline_column_that_the_second_file_lacks_stops_the_run():
    options = {"cv": hwad.External(TABLE[140:].drop(columns="x0")), "evidence": hwad.Evidence(baseline=["x0"])}
    with pytest.raises(hwad.HwadError, match="lacks x0"):
        hwad.evaluate(GaussianNB(), hwad.load_table(TABLE[:140], "y", drop=["x0"]), **options)


def test_two_cutoffs_need_two_classes():
    with pytest.raises(hwad.HwadError, match="need two classes"):
        hwad.evaluate(GaussianNB(), cohorts.dataset(classes=3), threshold=hwad.TwoCutoffs())
