import re

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad import HwadError
from tests import cohorts


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("code", [f"k{number}x" for number in range(90)]),
        ("n", np.random.default_rng(0).permutation(90) + 500),
        ("Patient No.", np.random.default_rng(0).permutation(9000)[:90]),
        ("scan_id", np.random.default_rng(0).permutation(9000)[:90]),
        ("seen", [f"2020-01-{1 + number % 20:02}" for number in range(90)]),
    ],
)
def test_identifiers_and_dates_are_no_predictors_unless_asked(name, values):
    table = cohorts.frame().assign(**{name: values})
    data = hwad.load_table(table, "y")
    assert name not in data.X
    assert name in " ".join(data.notes)
    assert name in hwad.load_table(table, "y", keep=[name]).X


def test_measurements_and_flags_are_not_mistaken_for_identifiers():
    table = cohorts.frame().assign(
        volume=np.random.default_rng(0).permutation(9000)[:90], patient=[0, 1, 1] * 30, lipid=1.5
    )
    assert hwad.load_table(table, "y").X.shape[1] == 9


@pytest.mark.parametrize("options", [{}, {"drop": ["subject"]}, {"id": "subject"}, {"group": "subject"}])
def test_repeated_participants_and_identical_rows_share_a_fold(options):
    table = cohorts.frame().assign(subject=np.arange(90) // 2)
    table.iloc[80, :6] = table.iloc[0, :6]
    groups = hwad.load_table(table, "y", **options).groups
    assert groups[0] == groups[1] == groups[80] == groups[81] != groups[2]
    assert len(set(groups)) == 44


def test_chance_matches_in_a_coarse_table_are_not_grouped():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 3)), columns=["a", "b", "y"])
    assert hwad.load_table(table, "y").groups is None


def test_shared_stems_stop_with_a_pattern_that_works(real):
    path = real("parkinsons.csv")
    with pytest.raises(HwadError, match="independent=true") as stop:
        hwad.load_table(path, "status")
    pattern = re.search(r"group_pattern='(.+?)';", str(stop.value))[1]
    assert len(set(hwad.load_table(path, "status", group_pattern=pattern).groups)) == 32
    assert hwad.load_table(path, "status", independent=True).groups is None


def test_classes_filters_and_codes(real):
    path, raw = real("heart_4sites.csv"), pd.read_csv(real("heart_4sites.csv"))
    options = {
        "classes": {"none": [0], "disease": [2, 3]},
        "where": "SITE != cleveland and age >= 50",
        "missing_values": {"chol": 0},
    }
    data = hwad.load_table(path, "num", site="site", **options)
    expected = raw.query("site != 'cleveland' and age >= 50 and num in [0, 2, 3]")
    assert data.classes == ("none", "disease")
    np.testing.assert_array_equal(data.y, expected["num"] > 0)
    assert data.X["chol"].min() > 0
    assert "site" not in data.X
    assert (
        data.flow[0]["rows"] - sum(step["rows"] for step in data.flow[1:-1]) == data.flow[-1]["rows"] == len(expected)
    )


@pytest.mark.parametrize(
    "labels", [("0", "1"), ("no", "Yes"), ("Control", "Impaired"), ("CN", "MCI"), ("None", "=1+1")]
)
def test_an_evident_positive_class_is_found(labels):
    table = cohorts.frame()
    assert hwad.load_table(table.assign(y=np.array(labels)[table["y"]]), "y").classes == labels


def test_signs_are_labels_codes_are_numbers_and_filters_take_spaces():
    table = cohorts.frame().assign(**{"age in years": ["-9.90", "70", "50"] * 30, "at": ["A and B", "C"] * 45})
    options = {"positive": "+", "missing_values": [-9.9], "where": "age in years != 99 and at == 'A and B'"}
    data = hwad.load_table(table.assign(y=np.array(["-", "+"])[table["y"]]), "y", **options)
    assert (data.classes, len(data.y), set(data.X["age in years"])) == (("-", "+"), 30, {50, 70})


def test_unlabelled_rows_are_counted():
    table = cohorts.frame().astype({"y": float})
    table.loc[:2, "y"] = np.nan
    data = hwad.load_table(table, "y")
    assert (len(data.y), data.classes, data.notes) == (87, ("0", "1"), ("3 of 90 rows left out: no label.",))


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a", "b"] * 45, {}, "dataset.positive=a"),
        ([1, 2] * 45, {}, "dataset.positive=1"),
        (["a", "b"] * 45, {"positive": "c"}, "no class 'c'"),
        ([1] * 90, {}, "only one class"),
        (np.linspace(0, 1, 90), {}, "continuous"),
        ([0] * 87 + [1] * 3, {}, "Class '1' has 3 participants"),
        ([0, 1] * 45, {"where": "x0 > 99"}, "No row"),
        ([0, 1] * 45, {"where": "import os"}, "Cannot read the filter"),
        ([0, 1] * 45, {"drop": ["x77"]}, "no column matches 'x77'"),
        ([0, 1] * 45, {"drop": ["x*"]}, "no predictor"),
    ],
)
def test_unusable_tables_stop_before_fitting(y, options, message):
    with pytest.raises(HwadError, match=message):
        hwad.evaluate(GaussianNB(), hwad.load_table(cohorts.frame().assign(y=y), "y", **options))
