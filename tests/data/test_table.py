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
        ("phone", 10**9 + np.random.default_rng(0).choice(10**8, 90)),
        ("initials", [f"Name{max(row, 2)}" for row in range(90)]),
        ("exam", 42_005 + np.random.default_rng(0).integers(0, 900, 90)),
        ("scan date", 19_000.5 + np.random.default_rng(0).integers(0, 900, 90)),
        ("when", pd.date_range("2015-01-01", periods=90, freq="11D").strftime("%Y%m%d").astype(int)),
        ("when", pd.date_range("2015-01-01", periods=90, freq="11D").strftime("%d%m%Y").astype(int)),
        ("when", pd.date_range("2015-01-01", periods=90, freq="11D", tz="UTC")),
        ("Study centre", ["north", "south", "west"] * 30),
        ("seen", [f"2020-01-{1 + number % 20:02}" for number in range(90)]),
    ],
)
def test_identifiers_dates_and_sites_are_no_predictors_unless_asked(name, values):
    table = cohorts.frame().assign(**{name: values})
    data = hwad.load_table(table, "y")
    assert name not in data.X
    assert name in " ".join(data.notes)
    assert name in hwad.load_table(table, "y", keep=[name]).X


def test_measurements_and_flags_are_not_mistaken_for_identifiers():
    table = cohorts.frame().assign(
        volume=np.random.default_rng(0).permutation(9000)[:90], patient=[0, 1, 1] * 30, lipid=1.5
    )
    icv = np.random.default_rng(0).integers(1_200_000, 1_800_000, 90)
    table = table.assign(icv=icv, hospital_days=icv % 11, tumour_site=["a", "b"] * 45, ventricles=icv // 10 - 110_000)
    table = table.assign(PT=10 + icv % 7, SCID=icv % 9, reads=icv * (1 + icv % 5) * 71, dose=["1-0-1", "1-1-1"] * 45)
    data = hwad.load_table(table.sort_values("icv"), "y")
    assert (data.X.shape[1], data.groups) == (17, None)


def test_categories_that_differ_only_in_case_are_not_lost_in_silence():
    with pytest.raises(HwadError, match=r"'gene' \(AA, Aa, aa\) differ only in letter case"):
        hwad.load_table(cohorts.frame().assign(gene=["AA", "Aa", "aa"] * 30), "y")


def test_an_evident_site_is_the_site():
    table = cohorts.frame().assign(site=["north", "south", "west"] * 30)
    assert hwad.load_table(table, "y").digest == hwad.load_table(table, "y", site="site").digest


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
    "labels",
    [("0", "1"), ("no", "Yes"), ("Control", "Impaired"), ("CN", "MCI"), ("None", "=1+1"), ("non-AD", "AD"), ("N", "Y")],
)
def test_an_evident_positive_class_is_found(labels):
    table = cohorts.frame()
    assert hwad.load_table(table.assign(y=np.array(labels)[table["y"]]), "y").classes == labels


def test_signs_are_labels_codes_are_numbers_and_filters_take_spaces():
    table = cohorts.frame().assign(**{"age in years": ["-9.90", "70", "50"] * 30, "at": ["A and B", "C"] * 45})
    options = {"positive": "+", "missing_values": [-9.9], "where": "age in years != 99 and at == 'A and B'"}
    data = hwad.load_table(table.assign(y=np.array(["-", "+"])[table["y"]]), "y", **options)
    assert (data.classes, len(data.y), set(data.X["age in years"])) == (("-", "+"), 30, {50, 70})


def test_every_small_class_is_named_with_advice_that_works(cli, table, tmp_path):
    labels = ["CN"] * 40 + ["AD"] * 45 + ["FTD"] * 2 + ["Lewy body"] * 3
    cohorts.frame().assign(y=labels).to_csv(tmp_path / "cohort.csv", index=False)
    error = cli(f"{table} model=gnb", code=2).err
    assert "'FTD' has 2 participants, class 'Lewy body' has 3" in error
    assert "folds=" not in error
    assert "85 rows" in cli(f"{table} model=gnb {error.split(' with ')[-1].strip()[:-1]}").out
    cohorts.frame().assign(y=[0] * 86 + [1] * 4).to_csv(tmp_path / "cohort.csv", index=False)
    assert "90 rows" in cli(f"{table} model=gnb {cli(table, code=2).err.split(' with ')[-1].strip()[:-1]}").out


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
        (["PD", "PDD"] * 45, {}, "dataset.positive=PD or dataset.positive=PDD"),
        (["AD", "MCI"] * 45, {}, "dataset.positive=AD or"),
        ([0, 1, -9] * 30, {}, r"dataset.missing_values=\{y:\[-9\]\}"),
        ([1, 2, 99] * 30, {}, r"dataset.classes=\[1,2,99\]"),
        (["a", "b"] * 45, {"positive": "c"}, "no class 'c'"),
        ([1] * 90, {}, "only one class"),
        (np.linspace(0, 1, 90), {}, "outcome=regression"),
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
