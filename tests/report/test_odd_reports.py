"""Names, designs and small groups that a report could get wrong."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.outcomes.classification.confusion_figure import _hidden_errors
from hwad.report.comparison import Comparison
from hwad.report.sections import overview
from hwad.report.sections.subgroups import site_table, subgroup_table
from hwad.report.words import family_title
from hwad.results.sweep import load_sweep
from hwad.studies.clinic import synthetic_clinic_table
from tests import cohorts

CLINIC = "dataset=clinic_synthetic dataset.participants=150 model=gnb"


def test_a_second_file_is_described_as_an_external_validation(cli, tmp_path):
    for name, size, seed in (("first", 120, 0), ("second", 60, 1)):
        synthetic_clinic_table(size, seed).to_csv(tmp_path / f"{name}.csv", index=False)
    run = cli("dataset=table dataset.path=first.csv dataset.target=diagnosis model=gnb cv=external cv.path=second.csv")
    page = (run.folder / "report.html").read_text()
    assert "The last 60 rows come from second, and were only scored." in page
    assert "Development, with external validation." in page
    assert "set aside before any fitting" not in page
    assert re.search(r"first, on which the models were trained: 120 rows.*second, on which.* scored: 60 rows", page)
    assert "180 rows (" not in page
    sizes = [pd.read_csv(run.folder / "tables" / f"{name}.csv")["All count"][0] for name in ("cohort", "cohort_2")]
    assert sizes == [120, 60]


def test_each_verdict_has_a_heading_of_its_own(cli):
    folder = cli(f"-m {CLINIC} cv=nested,holdout cv.outer_folds=2,3").folder
    comparison = Comparison([load_sweep(folder)])
    headings = [family_title(each) for each in comparison.families]
    assert len(set(headings)) == len(headings) == 5
    assert sum(each.endswith("within the training part (3 folds)") for each in headings) == 1
    assert len(overview.figure(comparison).draw().axes) == 3


@pytest.mark.parametrize(
    ("clock", "by", "axis"),
    [("age", "by 3 years", "Follow-up (years)"), ("wave", "by a follow-up time of 3", "Follow-up time")],
)
def test_a_table_of_visits_is_described_in_its_own_unit(clock, by, axis, cli, tmp_path):
    random, people = np.random.default_rng(0), np.repeat(np.arange(150), 6)
    elapsed, marker = np.tile(np.arange(6), 150), random.normal(size=150)[people]
    onset = (random.exponential(6, 150) + 0.1)[people] * np.exp(-marker / 2)
    columns = {"id": people, clock: 70 + elapsed, "marker": marker, "dementia": (elapsed >= onset).astype(int)}
    pd.DataFrame(columns).to_csv(tmp_path / "visits.csv", index=False)
    folder = cli(
        f"dataset=table dataset.path=visits.csv dataset.target=dementia dataset.visit_time={clock} "
        "outcome=progression outcome.event=1 outcome.horizon=3 model=cox"
    ).folder
    page = (folder / "report.html").read_text()
    assert f"estimate the risk of dementia {by}?" in page
    assert "Each person has one row." in page
    assert "competing" not in (folder / "methods.txt").read_text().partition("References")[0]
    assert f">{axis}<" in (folder / "figures" / "incidence.svg").read_text()
    assert pd.read_csv(folder / "tables" / "flow.csv").columns.tolist() == ["Step", "Rows"]


@given(st.lists(st.integers(0, 12), min_size=3, max_size=6))
def test_no_small_error_of_a_class_follows_from_its_other_cells(people):
    hidden = _hidden_errors(np.array(people), 0)
    small = [column for column in range(1, len(people)) if 0 < people[column] < 5]
    assert set(small) <= set(hidden)
    assert len(hidden) >= 2 if small else not hidden


@pytest.mark.parametrize("small", [["tiny"] * 4, ["tiny"] * 3 + ["wee"] * 3])
def test_no_score_or_size_of_a_small_site_follows_from_the_others(small):
    table = synthetic_clinic_table(150)
    table.loc[: len(small) - 1, "site"] = small
    data = hwad.load_table(table, "diagnosis")
    found = hwad.evaluate(GaussianNB(), data, cv=hwad.LeaveSiteOut(), seeds=[1, 2], workers=1)
    (result,) = found.comparison.results
    shown = site_table([result], ["accuracy"]).as_numbers()
    # They are scored with the smallest site while they are too few even together.
    sites = table["site"].replace(
        small, table["site"][len(small) :].value_counts().idxmin() if len(small) < 5 else "small"
    )
    hits = found.predictions.eval("label == predicted").groupby(sites[found.predictions["row"]].to_numpy()).mean()
    assert sorted(shown["Rows"]) == sorted(sites.value_counts())
    assert sorted(shown["Accuracy"]) == pytest.approx(sorted(hits))
    assert result.mean("accuracy") == pytest.approx(hits.mean())
    assert sum(len(each.y) for each in result.scored_parts) == 2 * sites.count()


def test_a_predictor_of_a_few_people_shows_no_effect_and_the_equation_still_holds(cli, tmp_path):
    table = cohorts.frame().assign(stroke=[7] * 2 + [1] * 88, smoker=[1] * 6 + [0] * 84)
    table.loc[:1, "dose"] = [3.3, 9.0]
    table.to_csv(tmp_path / "t.csv", index=False)
    options = "dataset=table dataset.path=t.csv dataset.target=y model=lr selector=none calibration=none"
    cli(f"fit {options} explainer=shap hydra.run.dir=run --out m.hwad")
    terms = pd.read_csv(tmp_path / "run" / "tables" / "odds_ratios.csv")["Predictor"].tolist()
    assert ("smoker" in terms, "stroke" in terms) == (True, False)
    assert ">stroke<" not in (tmp_path / "run" / "figures" / "beeswarm.svg").read_text()
    model = hwad.load_model(tmp_path / "m.hwad")
    equation = dict(re.findall(r"^\| (\S+) \| (-?[\d.e-]+) \|$", model.card, re.MULTILINE))
    log_odds = float(equation.pop("(intercept)")) + table[list(equation)] @ np.array(list(equation.values()), float)
    assert "stroke" not in equation
    np.testing.assert_allclose(expit(log_odds[2:]), model.predict(table)["p_1"][2:], atol=1e-4)


def test_two_classes_of_one_name_keep_their_columns_and_a_name_can_hold_a_setting(cli):
    folder = cli(CLINIC).folder
    run = cli(["compare", folder, "--name", "AD=X", "--name", "control=X", "--name", "gnb=Bayes (v=1)"])
    assert "Bayes (v=1)" in run.out
    columns = " ".join(pd.read_csv(run.folder / "tables" / "cohort.csv").columns)
    assert "X (AD)" in columns
    assert "X (control)" in columns


@pytest.mark.parametrize("names", ["report.names=Bob", "report.names.gnb=null", "report.names.gnb=[a,b]"])
def test_names_that_are_none_stop_before_the_run(names, cli):
    assert "gives each key one name" in cli(f"{CLINIC} {names}", code=2).err


def test_designs_with_and_without_intervals_share_the_scores_column(cli):
    assert cli(f"-m {CLINIC} cv=nested,leave_site_out").out.split("---")[0].count("ROC-AUC") == 1


def test_filtered_cohorts_are_named_and_one_that_is_nearly_another_is_not_described_again(cli, table):
    second = cohorts.frame()["x1"].nsmallest(2).max()
    folder = cli(["-m", *table.split(), "model=gnb", f"dataset.where='x1 > -9','x1 > {second}','x1 > -0.5'"]).folder
    page = html.unescape((folder / "report.html").read_text())
    assert re.findall(r"The participants in (cohort \(.*?\)),", page) == ["cohort (x1 > -9)", "cohort (x1 > -0.5)"]
    assert "nearly those of cohort (x1 > -9)" in page


def test_no_subgroup_is_scored_on_a_few_people_of_one_of_three_classes():
    table = cohorts.frame(150, classes=3).assign(sex=["F", "M"] * 75, age=np.arange(150) % 7 // 3)
    table.loc[table.query("y == 2 and sex == 'F'").index[3:], "sex"] = "M"
    (result,) = hwad.evaluate(GaussianNB(), hwad.load_table(table, "y"), workers=1).comparison.results
    (shown,) = subgroup_table([result], True)
    assert set(shown.data["Subgroup"].str[:3]) == {"age"}


def test_seeds_pool_wherever_the_external_file_lay_and_other_files_stay_apart(cli, table, tmp_path):
    (tmp_path / "moved").mkdir()
    for name, seed in (("b.csv", 1), ("moved/b.csv", 1), ("c.csv", 2)):
        cohorts.frame(40, seed=seed).to_csv(tmp_path / name, index=False)
    runs = ("-m cv.path=b.csv,c.csv seed=1", "cv.path=moved/b.csv seed=2")
    sweeps = [load_sweep(cli(f"{each} {table} model=gnb cv=external").folder) for each in runs]
    assert [(len(each.jobs), each.apart) for each in Comparison(sweeps).configurations] == [(2, None), (1, None)]
