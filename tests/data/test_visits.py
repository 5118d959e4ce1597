"""Index visits, outcomes from later visits, and joins, against plain pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

import hwad
from hwad.leaks.guard import guarded
from tests import visits

VISITS = visits.cohort()
DEMENTIA = hwad.Progression("dementia", 3)
PAQUID = """
path: {}
id: ID
visit_time: age
index_visit: first
target: dem
time: agedem
outcome: progression
outcome.event: 1
outcome.horizon: 10
evidence.baseline: [age]
"""


def load(table=VISITS, target="dx", outcome=DEMENTIA, **options):
    return hwad.load_table(table, target, outcome=outcome, **{"visit_time": "seen"} | options)


def years(later, earlier):
    return (later - earlier).days / 365.25


def test_paquid_runs_from_one_file_and_is_set_against_age(cli, real, tmp_path):
    (tmp_path / "paquid.yaml").write_text(PAQUID.format(real("paquid_visits.csv")))
    cli("export dataset=paquid.yaml --out built.csv")
    built = pd.read_csv(tmp_path / "built.csv")
    assert (len(built), built["dem"].eq("1").sum()) == (420, 125)
    assert "agedem" not in built
    result = cli("-m dataset=paquid.yaml model=cox seed=1..3")
    gain = pd.read_csv(result.folder / "tables" / "added_value.csv").iloc[0]
    assert gain["Model's score"] == pytest.approx(0.82, abs=0.025)
    # That of age on all rows, by riskRegression.
    assert gain["Baseline's score"] == pytest.approx(0.8115, abs=0.005)
    assert "than age alone" in hwad.compare(result.folder).verdict.split(":")[0]
    flow = pd.read_csv(result.folder / "tables" / "flow.csv").set_index("Step")["Rows"]
    assert int(flow["Left out: another visit of the same person"]) == 1750


@pytest.mark.parametrize("index_visit", ["first", "dx == MCI"])
def test_progression_ends_at_the_first_later_event_or_else_at_the_last_visit(index_visit):
    expected = {}
    for subject, own in VISITS.groupby("subject"):
        start = own if index_visit == "first" else own[own["dx"] == "MCI"]
        events = own[own["dx"] == "dementia"]
        end = events.iloc[0] if len(events) else own.iloc[-1]
        if len(start) and end["seen"] > start["seen"].iloc[0]:
            expected[subject] = (years(end["seen"], start["seen"].iloc[0]), len(events) > 0, start["memory"].iloc[0])
    data = load(VISITS.sample(frac=1, random_state=0), index_visit=index_visit)
    found = dict(zip(data.ids, zip(data.y["time"], data.y["status"] == 1, data.X["memory"], strict=True), strict=True))
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[each] for each in expected], list(expected.values()))
    assert ("dx" in data.X) == (index_visit == "first")
    assert sum(step["rows"] for step in data.flow[1:]) == len(VISITS)


def test_a_death_needs_its_role():
    last = ~VISITS.duplicated("subject", keep="last") & VISITS.duplicated("subject")
    table = VISITS.assign(dx=VISITS["dx"].mask(last & (VISITS["dx"] == "CN"), "died"))
    with pytest.raises(hwad.HwadError, match="died only at last visits"):
        load(table)
    assert (load(table, outcome=hwad.Progression("dementia", 3, "died")).y["status"] == 2).sum() == (
        table["dx"] == "died"
    ).sum()


def test_a_forecast_takes_the_visit_nearest_to_its_time_and_is_set_against_no_change():
    data = load(target="memory", outcome=hwad.Regression(after=2))
    third, first = (VISITS.groupby("subject").nth(each).set_index("subject")["memory"] for each in (2, 0))
    assert dict(zip(data.ids, data.y, strict=True)) == third.to_dict()
    found = hwad.evaluate(Ridge(), data)
    assert "beats assuming no change: RMSE" in found.verdict
    np.testing.assert_allclose(
        np.sort(found.comparison.results[0].rivals["unchanged"].pooled.predicted), np.sort(first[third.index])
    )


def test_slopes_are_those_of_the_visits_up_to_the_index_visit():
    data = load(index_visit="dx == MCI", slopes=True)
    assert [name for name in data.X if name.endswith("slope")] == ["memory_slope", "volume_slope", "tau_slope"]
    for subject, slope in zip(data.ids, data.X["memory_slope"], strict=True):
        own = VISITS[VISITS["subject"] == subject]
        own = own[own["seen"] <= own["seen"][own["dx"] == "MCI"].min()]
        elapsed = [years(each, own["seen"].iloc[0]) for each in own["seen"]]
        assert slope == pytest.approx(np.polyfit(elapsed, own["memory"], 1)[0] if len(own) > 1 else np.nan, nan_ok=True)


def test_the_slope_of_a_score_never_predicts_that_same_score():
    data = load(target="memory", outcome="regression", index_visit="dx == MCI", slopes=True)
    assert "tau_slope" in data.X
    assert "memory_slope" not in data.X


def scans(seed):
    """Each is some weeks from its visit, and some visits have none."""
    random = np.random.default_rng(seed)
    moved = VISITS["seen"] + pd.to_timedelta(random.integers(-120, 120, len(VISITS)), "D")
    return VISITS[["subject", "volume"]].assign(scan_date=moved).sample(frac=0.8, random_state=seed)


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from(["first", "dx == MCI"]), st.sampled_from([0, 30, 90, 300]), st.booleans())
def test_no_value_after_the_index_window_changes_a_predictor(seed, index_visit, window, fill):
    clinic, mri, random = VISITS.drop(columns="volume"), scans(seed), np.random.default_rng(seed)
    mri.loc[mri.index[::4], "volume"] = np.nan
    ends = (clinic if index_visit == "first" else clinic.query("dx == 'MCI'")).groupby("subject")["seen"].min()
    ends += pd.Timedelta(days=window)

    def predictors(clinic, mri):
        join = hwad.Join(mri, fill=fill)
        data = load(clinic, index_visit=index_visit, window=window, join=join, slopes=index_visit != "first")
        return data.X.set_index(data.ids)

    def scrambled(table, time):
        later, table = (table[time] > ends.reindex(table["subject"]).to_numpy()).to_numpy(), table.copy()
        for name in table.columns.drop(["subject", time]):
            table.loc[later, name] = random.permutation(table.loc[later, name].to_numpy())
        return table

    before, after = predictors(clinic, mri), predictors(scrambled(clinic, "seen"), scrambled(mri, "scan_date"))
    shared = before.index.intersection(after.index)
    assert len(shared) > 40
    pd.testing.assert_frame_equal(before.loc[shared], after.loc[shared])


def test_each_visit_gets_its_nearest_record_within_the_window():
    mri = scans(0)
    data = load(VISITS.drop(columns="volume"), outcome=None, join={"mri": mri}, window=60)
    for (_, visit), found in zip(VISITS.iterrows(), data.X["volume"], strict=True):
        own = mri[mri["subject"] == visit["subject"]].sort_values("scan_date")
        gaps = (own["scan_date"] - visit["seen"]).dt.days.abs()
        assert found == pytest.approx(own["volume"][gaps.idxmin()] if (gaps <= 60).any() else np.nan, nan_ok=True)
    assert data.feature_groups == {"table": ["sex", "memory", "tau"], "mri": ["volume"]}
    assert (data.flow[-2]["step"], data.flow[-2]["rows"]) == (
        "Kept without a record in mri",
        data.X["volume"].isna().sum(),
    )
    required = load(VISITS.drop(columns="volume"), outcome=None, join=hwad.Join(mri, required=True), window=60)
    assert len(required.y) == data.X["volume"].count()


def split_into_files(table, folder, prefix=""):
    table = table.assign(number=table["subject"].str[1:].astype(int))
    table[["subject", "seen", "dx"]].to_csv(folder / f"{prefix}clinic.csv", index=False)
    people = table.drop_duplicates("subject").assign(SUBJECT=lambda each: "s" + each["number"].astype(str))
    people[["sex", "SUBJECT"]].sample(frac=1, random_state=1).to_excel(folder / f"{prefix}people.xlsx", index=False)
    tests = table.assign(patient_id=table["subject"].str.lower(), tested=table["seen"].dt.strftime("%d.%m.%Y"))
    tests = tests[["tested", "memory", "volume", "patient_id"]].sample(frac=1, random_state=2)
    tests.to_csv(folder / f"{prefix}tests.csv", index=False, sep=";", decimal=",")
    table[["subject", "seen", "tau"]][::-1].to_csv(folder / f"{prefix}csf.csv.gz", index=False)


QUESTION = (
    "dataset=table dataset.target=dx dataset.visit_time=seen outcome=progression outcome.event=dementia "
    "outcome.horizon=3 model=cox"
)
JOINED = f"{QUESTION} dataset.path=clinic.csv dataset.join=[people.xlsx,tests.csv,csf.csv.gz]"


def test_a_table_that_is_split_into_shuffled_files_gives_the_whole_tables_results(cli, tmp_path):
    VISITS.to_csv(tmp_path / "whole.csv", index=False)
    split_into_files(VISITS, tmp_path)
    whole, joined = (cli(each).folder for each in (f"{QUESTION} dataset.path=whole.csv", JOINED))
    assert (whole / "0_cox" / "predictions.csv").read_text() == (joined / "0_cox" / "predictions.csv").read_text()
    assert str(tmp_path) not in (joined / "report.html").read_text()
    by_table = cli(f"-m {JOINED} selector=tasks selector.tasks=[tests],[tests,csf]").folder
    assert len(pd.read_csv(by_table / "pairwise.csv")) == 1


def test_a_saved_model_builds_another_cohort_alike(cli, tmp_path):
    split_into_files(VISITS, tmp_path)
    split_into_files(other := visits.cohort(200, seed=1), tmp_path, "new_")
    options = '"dataset.index_visit=dx == MCI" dataset.slopes=[memory]'
    cli(f"fit --out m.hwad {JOINED} {options}")
    files = "new_clinic.csv --join new_people.xlsx new_tests.csv new_csf.csv.gz"
    assert "--join" in cli("predict m.hwad new_clinic.csv --out risks.csv", code=2).err
    cli(f"predict m.hwad {files} --out risks.csv")
    risks = pd.read_csv(tmp_path / "risks.csv").set_index("id")["risk"]
    assert set(risks.index) == set(other["subject"][other["dx"] == "MCI"])
    other.to_csv(tmp_path / "new.csv", index=False)
    cli(f"export {QUESTION} {options} dataset.path=new.csv --out built.csv")
    external = cli(
        f"{JOINED} {options} cv=external cv.path=new_clinic.csv cv.join=[new_people.xlsx,new_tests.csv,new_csf.csv.gz]"
    )
    for folder in (
        *(cli(f"validate m.hwad {each}").folder for each in (files, "new.csv", "built.csv")),
        external.folder,
    ):
        scored = pd.read_csv(next(folder.glob("0_*/predictions.csv")))
        assert len(scored) == len(load(other, index_visit="dx == MCI").y)
        np.testing.assert_allclose(scored["risk"], risks[scored["id"]], atol=1e-8)
    assert "also in training" in cli("validate m.hwad clinic.csv --join people.xlsx tests.csv csf.csv.gz", code=2).err


BY_PERSON = VISITS.groupby("subject")
FUTURE = {
    "visits": BY_PERSON["dx"].transform("size"),
    "to_come": BY_PERSON.cumcount(ascending=False),
    "observed": (BY_PERSON["seen"].transform("max") - BY_PERSON["seen"].transform("min")).dt.days,
    "average": BY_PERSON["memory"].transform("mean").round(1),
    "worst": BY_PERSON["volume"].transform("min"),
    "final": BY_PERSON["dx"].transform("last"),
    "decline": BY_PERSON["memory"].transform("first") - BY_PERSON["memory"].transform("last"),
}


@pytest.mark.parametrize("name", FUTURE)
@pytest.mark.parametrize("index_visit", ["first", "dx == MCI"])
def test_a_column_that_carries_the_future_stops_the_run(name, index_visit):
    options = {"target": "memory", "outcome": hwad.Regression(1), "index_visit": index_visit}
    with pytest.raises(hwad.HwadError, match=rf"The future is among the predictors: {name} tells"):
        guarded(load(VISITS.assign(**{name: FUTURE[name]}), **options))
    assert name not in guarded(load(VISITS.assign(**{name: FUTURE[name]}), drop=name, **options)).X


@pytest.mark.parametrize("seed", range(8))
def test_what_is_known_at_the_index_visit_does_not(seed):
    table = visits.cohort(60 + 40 * seed, seed)
    by_person = table.groupby("subject")
    table = table.assign(at_entry=by_person["memory"].transform("first"), so_far=by_person.cumcount())
    table["entry_year"] = by_person["seen"].transform("min").dt.year
    assert (
        load(table, "memory", hwad.Regression(1), index_visit=["first", "dx == MCI"][seed % 2]).reading["future"] == {}
    )


def test_paquids_age_at_dementia_is_such_a_column(real):
    options = {"visit_time": "age", "outcome": hwad.Regression(after=2), "drop": "dem"}
    with pytest.raises(hwad.HwadError, match=r"agedem tells how long each person was followed\. "):
        guarded(hwad.load_table(real("paquid_visits.csv"), "MMSE", **options))


TAU = VISITS[["subject", "seen", "tau"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"join": [VISITS[["subject", "seen", "memory"]]]}, "another table has too: memory"),
        ({"join": [TAU.drop(columns="seen")]}, "different records of one person, in rows"),
        ({"join": [pd.concat([TAU, TAU[:1].assign(tau=1)])]}, "at the same 'seen'"),
        ({"join": [TAU.assign(seen=TAU["seen"] + pd.Timedelta(days=3))]}, "dataset.window"),
        ({"join": [TAU.assign(subject=TAU["subject"].str[1:])]}, "is an ID of the first table"),
        ({"join": [TAU.rename(columns={"subject": "who"})]}, "names the person"),
        ({"join": [TAU.rename(columns={"seen": "drawn"}).assign(run=TAU["seen"])]}, "has dates .drawn, run."),
        ({"join": [TAU.assign(seen=np.arange(len(TAU)))]}, "only one is a date"),
        ({"join": [{"path": TAU, "prefx": "a"}]}, "Did you mean 'prefix'"),
        ({"visit_time": "sex"}, "must hold dates or numbers"),
        ({"visit_time": None, "index_visit": "first"}, "needs each visit's date"),
        ({"slopes": True}, "no slopes"),
        ({"target": "sex", "outcome": hwad.Progression("m", 3)}, "never changes"),
        ({"time": "memory"}, "differs between the visits"),
        ({"target": "memory", "outcome": hwad.Regression(0.2), "window": 90}, "beyond dataset.window"),
    ],
)
def test_ambiguous_tables_are_explained(options, message):
    with pytest.raises(hwad.HwadError, match=message):
        load(VISITS.drop(columns="tau"), **options)


def test_copies_of_a_record_are_harmless_but_two_visits_at_once_are_not():
    whole = load()
    assert load(pd.concat([VISITS, VISITS[:9]], ignore_index=True)).digest == whole.digest
    assert load(VISITS.drop(columns="tau"), join=[pd.concat([TAU, TAU], ignore_index=True)]).digest == whole.digest
    with pytest.raises(hwad.HwadError, match="two different visits of one person"):
        load(pd.concat([VISITS, VISITS[:1].assign(memory=1)], ignore_index=True))
