"""Names, designs and small groups that a report could get wrong."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.outcomes.classification.figures import _hidden_errors
from hwad.studies.clinic import synthetic_clinic_table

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


def test_a_small_site_is_in_no_curve():
    table = synthetic_clinic_table(150)
    table.loc[table.groupby("diagnosis").head(2).index, "site"] = "tiny"
    found = hwad.evaluate(GaussianNB(), hwad.load_table(table, "diagnosis"), cv=hwad.LeaveSiteOut(), workers=1)
    assert sum(len(each.y) for each in found.comparison.results[0].scored_parts) == 146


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
