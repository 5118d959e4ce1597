"""Regression, against plain scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold

import hwad
from hwad.leaks.guard import guarded
from hwad.stats.curves import conformal_margin
from hwad.studies.ageing import synthetic_ageing_table
from tests import plain
from tests.components.own import REPEATING
from tests.known_outcomes import Scores, coverage

X, Y, _ = Scores(120, 0.7).draw(120, np.random.default_rng(0))
X, Y = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X), 20 + 5 * Y
TABLE = pd.DataFrame(X).add_prefix("x").assign(score=Y)
COMMAND = "dataset=table dataset.path=scores.csv dataset.target=score outcome=regression"


def scores(table=TABLE, **options):
    return hwad.load_table(table, "score", outcome="regression", **options)


@pytest.mark.parametrize("name", ["lr", "rf", "xgb", "svm"])
def test_the_named_models_equal_a_pipeline_with_grid_search(name, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.report.page._save_figures", lambda *_: None)
    TABLE.to_csv(tmp_path / "scores.csv", index=False)
    trees = {"rf": {"n_estimators": 10}}.get(name, {})
    folder = cli(f"{COMMAND} model={name} selector.k=[4,10] {'model.n_estimators=10' if trees else ''}").folder
    found, folds = (pd.read_csv(folder / f"0_{name}" / file) for file in ("predictions.csv", "folds.csv"))
    for fold, (train, test) in enumerate(list(KFold(5, shuffle=True, random_state=42).split(X))[:2]):
        predicted = plain.train_regressor(name, 42, X[train], Y[train], [4, 10], **trees).predict(X[test])
        np.testing.assert_allclose(found["predicted"][found["fold"] == fold], predicted, rtol=1e-6)
        functions = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
        expected = [*(each(Y[test], predicted) for each in functions), stats.pearsonr(Y[test], predicted).statistic]
        assert folds.loc[fold, ["rmse", "mae", "r2", "correlation"]].tolist() == pytest.approx(expected, rel=1e-5)
    naive = pd.read_csv(folder / f"0_{name}" / "naive_predictions.csv")
    assert naive["predicted"][naive["fold"] == 1].tolist() == pytest.approx([Y[train].mean()] * len(test))


def test_on_repeated_recordings_no_model_beats_the_mean(cli, real):
    command = f"dataset=table dataset.path={real('parkinsons_updrs.tsv')} dataset.target=total_UPDRS model=lr"
    assert "outcome=regression" in cli(command, code=2).err
    result = cli(f"{command} outcome=regression dataset.drop=[motor_UPDRS]")
    assert "those of 42 people" in result.out
    assert hwad.compare(result.folder).verdict.startswith("No model beats the training mean")
    assert {path.stem for path in (result.folder / "figures").iterdir()} >= {"predicted", "residuals"}
    part = hwad.compare(cli(f"{command} outcome=regression").folder).verdict
    assert part.startswith(
        "These scores are likely inflated by the table: a predictor gives the label away (motor_UPDRS)"
    )


def test_a_signal_beats_the_mean_and_permuted_scores_do_not():
    found = hwad.evaluate(Ridge(), TABLE.drop(columns="score"), Y, evidence=hwad.Evidence(permutations=5))
    assert found.verdict.startswith("Ridge regression beats the training mean: RMSE")
    assert found.permutations["rmse"].min() > 0.97 * Y.std()


def test_tiny_units_keep_their_digits():
    verdict = hwad.evaluate(Ridge(), scores(TABLE.assign(score=Y * 1e-6))).verdict
    assert "against 0.00000" in verdict
    assert "RMSE 0.000 " not in verdict


@pytest.mark.parametrize("model", [Ridge(), ExtraTreesRegressor(5), RandomForestRegressor(5)])
def test_shap_values_add_up_to_the_prediction(model):
    found = hwad.evaluate(model, scores(), explainer=hwad.Explainer(), workers=1)
    shap = found.shap[42]
    predicted = found.predictions.set_index("row")["predicted"][shap["row"]]
    np.testing.assert_allclose((shap["values"].sum(axis=1) + shap["base"])[:, 0], predicted, atol=1e-3)


def test_coefficients_are_in_the_predictors_own_units(tmp_path):
    table = TABLE.dropna()
    found = hwad.evaluate(LinearRegression(), scores(table.assign(x0=table["x0"] * 100)), selector=None)
    shown = pd.read_csv(found.save(tmp_path / "out").parent / "tables" / "coefficients.csv").set_index("Predictor")
    slope = LinearRegression().fit(table.drop(columns="score"), table["score"]).coef_[0]
    assert shown.loc["x0", ["Coefficient", "For one SD"]].tolist() == pytest.approx([slope / 100, slope], rel=0.2)


@pytest.mark.parametrize("design", [Scores(40, 0.3), Scores(40, 0.3, repeated=True)], ids=str)
def test_the_intervals_cover_the_truth(design):
    """benchmarks/outcomes.py measures this on thousands of cohorts."""
    found = coverage(design, 80, 1)
    assert found["coverage"].min() >= 0.9
    assert found["false verdicts"].max() <= 0.1


def test_the_conformal_margin_is_the_textbooks_and_counts_each_person_once():
    errors = np.arange(1.0, 20)
    assert conformal_margin(errors, np.arange(19), 0.9) == 18
    assert conformal_margin(np.append(errors, [1] * 50), np.append(np.arange(19), [0] * 50), 0.9) == 18
    assert conformal_margin(errors[:8], np.arange(8), 0.9) == np.inf


@pytest.mark.parametrize("model", ["lr", "xgb", "auto"])
def test_a_saved_models_intervals_hold_new_scores(model, cli, tmp_path):
    (new := synthetic_ageing_table(1500, seed=1)).to_csv(tmp_path / "new.csv", index=False)
    cli(
        "fit --out m.hwad --coverage 0.8 dataset=ageing_synthetic dataset.participants=300 outcome=regression "
        f"model={model}"
    )
    cli("predict m.hwad new.csv --out scores.csv")
    found, observed = pd.read_csv(tmp_path / "scores.csv"), new["memory_after_3_years"]
    covered = observed.between(found["lower"], found["upper"]).mean()
    assert covered == pytest.approx(0.8, abs=0.06)
    folder = cli("validate m.hwad new.csv").folder
    assert pd.read_csv(folder / "tables" / "conformal.csv")["Coverage"][0] == pytest.approx(covered)
    rmse = metrics.root_mean_squared_error(observed, found["predicted"])
    assert pd.read_csv(folder / "summary.csv")["rmse_mean"][0] == pytest.approx(rmse)


@pytest.mark.parametrize(
    ("change", "override", "message"),
    [
        ({}, "model=gnb", "a score has no classes"),
        ({}, "model=cox", "Add outcome=progression"),
        ({}, REPEATING, "Use resampling=none"),
        ({}, "calibration=sigmoid", "Use calibration=none"),
        ({"score": np.where(Y > 20, "high", "low")}, "", "Use outcome=classification"),
        ({"score": np.where(Y > 28, 999, Y)}, "", "dataset.missing_values={score:[999]}"),
        ({"points": np.exp(Y / 10).round(3)}, "", "dataset.drop=[points]"),
        ({"band": np.digitize(Y, [15, 20, 25])}, "", "dataset.drop=[band]"),
    ],
)
def test_unusable_scores_are_explained(change, override, message, cli, tmp_path):
    TABLE.assign(**change).to_csv(tmp_path / "scores.csv", index=False)
    assert message in " ".join(cli(f"{COMMAND} {override}", code=2).err.split())


@pytest.mark.parametrize("column", ["score", "x0"])
def test_no_sorting_stops_a_clean_table(column):
    assert len(guarded(scores(TABLE.sort_values(column))).first_rows) == len(TABLE)


def test_subgroups_confounders_and_sites_carry_over(tmp_path):
    table = TABLE.assign(sex=["f", "m"] * 60, site=np.repeat(["a", "b", "c"], 40))
    table["score"] += 12 * (table["site"] == "c")
    found = hwad.evaluate(Ridge(), scores(table), confounders=hwad.Confounders("adjust", ["x0"]))
    by_sex = pd.read_csv(found.save(tmp_path / "out").parent / "tables" / "subgroups.csv").set_index("Subgroup")
    women = found.predictions.query("row % 2 == 0")
    assert by_sex.loc["sex: f", "MAE"] == pytest.approx((women["observed"] - women["predicted"]).abs().mean())
    assert "site-predicts-label" in found.summary["serious_findings"].iloc[0]
