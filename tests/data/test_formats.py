"""SPSS, Stata, SAS, R and gzipped files give the CSV file's table."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import hwad
from tests import simulated

FIXTURES = Path(__file__).parents[1] / "fixtures" / "formats"
TABLE = simulated.clinic(40).assign(seen=pd.date_range("2015-01-20", periods=40, freq="11D").date)
TABLE = TABLE.assign(mood=np.arange(40) % 5 + 1.0, tau=TABLE["tau"].mask(TABLE.index < 3))
CODED = TABLE.assign(dx=TABLE["dx"].map({"CN": 1, "AD": 2}), sex=TABLE["sex"].map({"F": 1, "M": 2}))
LABELS = {"dx": {1: "CN", 2: "AD"}, "sex": {1: "F", 2: "M"}, "mood": {1: "low", 5: "high"}}


def write(path):
    if path.suffix == ".sav":
        options = {"variable_value_labels": LABELS, "missing_ranges": {"tau": [-9]}}
        pyreadstat.write_sav(CODED.fillna({"tau": -9}), path, **options)
    elif path.suffix == ".dta":
        coded = CODED.assign(tau=CODED["tau"].astype(object).fillna("a"))
        pyreadstat.write_dta(coded, path, variable_value_labels=LABELS, missing_user_values={"tau": ["a"]})
    elif path.suffix == ".xpt":
        pyreadstat.write_xport(TABLE, path)
    else:
        path.write_bytes(gzip.compress(TABLE.to_csv(index=False, sep=";", decimal=",").encode("cp1252")))
    return path


def same_as_the_table(path, **options):
    found, expected = (hwad.load_table(each, "dx", where="seen >= 2015-02-15", **options) for each in (path, TABLE))
    pd.testing.assert_frame_equal(found.X, expected.X)
    assert (found.classes, found.y.tolist(), found.ids.tolist()) == (
        expected.classes,
        expected.y.tolist(),
        expected.ids.tolist(),
    )


@pytest.mark.parametrize("name", ["clinic.sav", "clinic.dta", "clinic.xpt", "clinic.csv.gz"])
def test_labels_dates_and_declared_missing_values_are_read(name, tmp_path):
    same_as_the_table(write(tmp_path / name))
    assert hwad.load_table(tmp_path / name, "dx").name == "clinic"


@pytest.mark.parametrize("name", ["clinic.rds", "labelled.rds", "clinic.sas7bdat"])
def test_files_that_r_wrote_are_read(name):
    """fixtures/formats/write.R made them from TABLE."""
    same_as_the_table(FIXTURES / name)


def test_one_of_several_data_frames_must_be_named():
    with pytest.raises(hwad.HwadError, match="several data frames: clinic, other"):
        hwad.load_table(FIXTURES / "two.rda", "dx")
    same_as_the_table(FIXTURES / "two.rda", sheet="clinic")


def test_a_labelled_code_that_was_not_declared_missing_is_no_measurement(tmp_path):
    labels = LABELS | {"tau": {9999: "refused"}}
    pyreadstat.write_sav(CODED.fillna({"tau": 9999}), path := tmp_path / "clinic.sav", variable_value_labels=labels)
    with pytest.raises(hwad.HwadError, match="'refused' is not a number"):
        hwad.load_table(path, "dx")
    same_as_the_table(path, missing_values=["refused"])


@pytest.mark.parametrize("name", ["a.sav", "a.dta", "a.sas7bdat", "a.rds", "a.rda", "a.csv.gz"])
def test_a_damaged_file_is_named(name, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(b"no table" * 500)[:-20])
    with pytest.raises(hwad.HwadError, match=f"Cannot read {name}"):
        hwad.load_table(tmp_path / name, "dx")


def test_a_gzipped_file_is_held_to_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.data.reading.limits.MAX_FILE_BYTES", 10_000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 100_000))
    with pytest.raises(hwad.HwadError, match="larger than the limit"):
        hwad.load_table(tmp_path / "a.csv.gz", "dx")
