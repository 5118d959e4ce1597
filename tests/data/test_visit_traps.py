"""Tables of visits that would lose events or let the future in, if they were taken at face value."""

import shlex
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import hwad
from hwad.leaks.guard import guarded
from hwad.report.redaction import shareable_command
from tests import visits

VISITS = visits.cohort(200)
BY_PERSON = VISITS.groupby("subject")
CLINIC = VISITS.drop(columns="volume")
# One scan for each person, at their last visit.
LATE = VISITS.assign(number=BY_PERSON.cumcount()).drop_duplicates("subject", keep="last")


def load(table=VISITS, target="dx", outcome=None, **options):
    outcome = outcome or hwad.Progression("dementia", 3)
    return hwad.load_table(table, target, outcome=outcome, **{"visit_time": "seen"} | options)


@pytest.mark.parametrize(
    "days", [(LATE["seen"] - pd.Timestamp("1899-12-30")).dt.days, LATE["seen"].dt.strftime("%Y%m%d").astype(int)]
)
def test_a_late_scan_is_no_predictor_however_its_date_is_written(days):
    assert not load(CLINIC, join=LATE[["subject", "volume"]].assign(scan_date=days), window=90).X["volume"].count()


@pytest.mark.parametrize(
    "column",
    [
        {"scan_timestamp": LATE["seen"]},
        {"VISCODE": "m" + (12 * LATE["number"]).astype(str)},
        {"age_at_scan": 70.5 + LATE["number"]},
        {"months_since_entry": 12 * LATE["number"]},
    ],
)
def test_a_table_with_anything_like_a_time_is_never_taken_to_hold_at_every_visit(column):
    scans = LATE[["subject", "volume"]].assign(**column)
    with pytest.raises(hwad.HwadError, match="some records may be later than the visit"):
        load(CLINIC, join=scans, window=90, drop=list(column))
    declared = load(CLINIC, join=hwad.Join(scans, name="pet", visit_time="none"))
    assert "The values of pet are taken to hold at every visit." in declared.notes


def test_a_table_of_the_person_needs_no_time():
    people = LATE[["subject"]].assign(birth_date=LATE["seen"], years_of_education=LATE["number"] + 9, visit="bl")
    assert load(join=people).X["years_of_education"].notna().all()


def test_sites_that_number_their_own_people_are_not_woven_together():
    number = VISITS["subject"].str[1:].astype(int)
    table = VISITS.assign(subject=number % 100, site=np.where(number < 100, "north", "south"))
    with pytest.raises(hwad.HwadError, match="each numbers its own people"):
        load(table, id="subject")
    np.testing.assert_array_equal(load(table, id="subject", group=["site", "subject"]).y, load().y)


def test_diagnoses_that_lie_near_no_visit_are_not_lost():
    diagnoses, tests = VISITS[["subject", "seen", "dx"]], VISITS[VISITS["dx"] != "dementia"].drop(columns="dx")
    with pytest.raises(hwad.HwadError, match=r"outcome would miss .* the first table"):
        load(tests, join=diagnoses, window=90)
    np.testing.assert_array_equal(load(diagnoses, join=tests, window=90).y, load().y)
    np.testing.assert_array_equal(load(VISITS.drop(columns="dx"), join=diagnoses).y, load().y)


ONSET = VISITS["seen"].where(VISITS["dx"] == "dementia").groupby(VISITS["subject"]).transform("min")
ENDED = VISITS.drop(columns="dx").assign(status=ONSET.notna().astype(int), end=ONSET)


def test_someone_without_an_event_or_its_date_is_censored_at_their_last_visit():
    np.testing.assert_array_equal(load(ENDED, "status", hwad.Progression(1, 3), time="end").y, load().y)


def test_an_event_without_a_time_stops_the_run():
    late = VISITS["subject"] > "S00150"
    with pytest.raises(hwad.HwadError, match="'end' is empty for"):
        load(ENDED.assign(end=ONSET.mask(late)), "status", hwad.Progression(1, 3), time="end")
    with pytest.raises(hwad.HwadError, match="with an event had no 'seen'"):
        load(VISITS.assign(seen=VISITS["seen"].mask(late & (VISITS["dx"] == "dementia"))))


def test_a_duration_is_not_taken_for_an_end_on_the_visits_scale():
    table = ENDED.assign(seen=BY_PERSON.cumcount() + 1, end=BY_PERSON["dx"].transform("size") - 1)
    with pytest.raises(hwad.HwadError, match="must be on the scale"):
        load(table, "status", hwad.Progression(1, 3), time="end")
    assert load(table.assign(end=table["end"] + 1), "status", hwad.Progression(1, 4), time="end").y["time"].min() == 1


def test_a_death_that_every_later_wave_repeats_needs_its_role():
    dead = (BY_PERSON.cumcount() >= 3) & (VISITS["subject"] > "S00150")
    with pytest.raises(hwad.HwadError, match="dead only at last visits"):
        load(VISITS.assign(dx=VISITS["dx"].mask(dead, "dead")))


@pytest.mark.parametrize("code", ["-9", "99", "Unknown"])
def test_a_code_for_no_diagnosis_is_no_healthy_visit(code):
    unknown = VISITS.index % 7 == 0
    table = VISITS.assign(dx=VISITS["dx"].mask(unknown, code))
    with pytest.raises(hwad.HwadError, match="If the diagnosis is unknown there"):
        load(table)
    blank = load(VISITS.assign(dx=VISITS["dx"].mask(unknown)))
    np.testing.assert_array_equal(load(table, missing_values={"dx": [code]}).y, blank.y)


@pytest.mark.parametrize(
    "values", [BY_PERSON["dx"].shift(-1), BY_PERSON["memory"].shift(-1) - VISITS["memory"], 60 + ONSET.dt.month]
)
def test_the_next_visit_and_an_age_at_onset_are_the_future(values):
    with pytest.raises(hwad.HwadError, match="The future is among the predictors: extra tells"):
        guarded(load(VISITS.assign(extra=values), "memory", hwad.Regression(1)))


def test_the_visit_before_and_a_test_that_the_last_wave_lacked_are_not():
    table = VISITS.assign(before=BY_PERSON["memory"].shift(1), tau=VISITS["tau"].mask(BY_PERSON.cumcount() == 7))
    assert load(table).reading["future"] == {}


def test_a_joined_measures_slope_rests_on_its_own_records_and_times():
    second = VISITS.assign(number=BY_PERSON.cumcount()).query("number == 1")
    scans = second[["subject"]].assign(scan_date=second["seen"] - pd.Timedelta(days=170), hippocampus=5.0)
    twice = scans[::2].assign(scan_date=lambda each: each["scan_date"] + pd.Timedelta(days=146), hippocampus=4.0)
    table = CLINIC.assign(number=BY_PERSON.cumcount())
    options = {"index_visit": "number == 1", "slopes": ["hippocampus"], "window": 250}
    data = load(table, join=pd.concat([scans, twice]), **options)
    expected = np.where(np.isin(data.ids, twice["subject"]), -365.25 / 146, np.nan)
    np.testing.assert_allclose(data.X["hippocampus_slope"], expected)


def test_a_window_that_swallows_the_follow_up_is_named():
    with pytest.raises(hwad.HwadError, match=r"longer than dataset\.window"):
        load(VISITS.assign(seen=70 + BY_PERSON.cumcount()), window=90)


def test_a_saved_model_keeps_a_joins_filter_without_its_ids(tmp_path):
    scans = VISITS[["subject", "seen", "volume"]]
    data = load(CLINIC, join=hwad.Join(scans, where="subject != S00163 and volume > 1"))
    hwad.fit(hwad.Cox(), data, workers=1).save(tmp_path / "m.hwad")
    stored = zipfile.ZipFile(tmp_path / "m.hwad").read("model.json").decode()
    assert "volume > 1" in stored
    assert "S00163" not in stored


def test_dont_know_beside_a_scale_is_no_score(tmp_path):
    table = pd.DataFrame({"dx": [0, 1] * 30, "score": np.arange(60) % 10.0})
    pyreadstat.write_dta(table, str(tmp_path / "t.dta"), variable_value_labels={"score": {9: "Don't know"}})
    with pytest.raises(hwad.HwadError, match="is not a number"):
        hwad.load_table(tmp_path / "t.dta", "dx")
    assert hwad.load_table(tmp_path / "t.dta", "dx", missing_values=["Don't know"]).X["score"].max() == 8


def test_adnis_screening_fills_the_baseline_from_outside_the_window(tmp_path):
    hwad.write_adni_synthetic(tmp_path, participants=150)
    before = hwad.load_adni(tmp_path / "tables", target="DX")
    file = next((tmp_path / "tables").glob("*MMSE*"))
    mmse = pd.read_csv(file, dtype=str, keep_default_na=False)
    earlier = pd.to_datetime(mmse["VISDATE"], errors="coerce") - pd.Timedelta(days=120)
    screening = (mmse["VISCODE2"] == "sc") & earlier.notna()
    assert screening.sum() > 100
    mmse.assign(VISDATE=mmse["VISDATE"].mask(screening, earlier.dt.strftime("%Y-%m-%d"))).to_csv(file, index=False)
    assert hwad.load_adni(tmp_path / "tables", target="DX").digest == before.digest


def test_a_joins_filter_needs_no_quotes_on_the_command_line(cli, tmp_path):
    CLINIC.to_csv(tmp_path / "clinic.csv", index=False)
    VISITS[["subject", "seen", "volume"]].to_csv(tmp_path / "mri.csv", index=False)
    table = "dataset=table dataset.path=clinic.csv dataset.target=dx dataset.visit_time=seen"
    result = cli(f"export {table} 'dataset.join=[{{path:mri.csv,where:volume >= 7}}]' --out built.csv")
    assert pd.read_csv(tmp_path / "built.csv")["volume"].count() == (VISITS["volume"] >= 7).sum()
    assert "have no record in mri" in " ".join(result.out.split())


@pytest.mark.parametrize("where", ["'subject != S00163'", "volume > 1 and subject not in [S00007,S00163]"])
def test_a_shared_command_has_neither_a_joins_folder_nor_its_ids(where):
    entry = f"dataset.join=[{{path:/home/ann/mri.csv,where:{where},window:90}},/home/ann/csf.csv]"
    shared = shareable_command(shlex.join(["run.py", entry]))
    assert [each for each in ("ann", "S00163", "mri.csv", "window:90", "csf.csv") if each in shared] == [
        "mri.csv",
        "window:90",
        "csf.csv",
    ]
