"""Names, designs and small groups that a report could get wrong."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.outcomes.classification.figures import _hidden_errors
from hwad.report.sections.subgroups import site_table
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
    # The others are scored with the smallest site while they are too few to be left out together.
    sites = table["site"].replace(
        small, table["site"][len(small) :].value_counts().idxmin() if len(small) < 5 else None
    )
    hits = found.predictions.eval("label == predicted").groupby(sites[found.predictions["row"]].to_numpy()).mean()
    assert sorted(shown["Rows"]) == sorted(sites.value_counts())
    assert sorted(shown["Accuracy"]) == pytest.approx(sorted(hits))
    assert result.mean("accuracy") == pytest.approx(hits.mean())
    assert sum(len(each.y) for each in result.scored_parts) == 2 * sites.count()


def test_a_predictor_of_a_few_people_shows_no_effect_and_the_equation_still_holds(cli, tmp_path):
    table = cohorts.frame().assign(stroke=[7] * 2 + [1] * 88, smoker=[1] * 6 + [0] * 84)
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
