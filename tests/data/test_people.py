"""One person's rows stay in one fold, or hwad stops, however the table shows them."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import hwad
from hwad import HwadError
from hwad.cli.overrides import parse_override
from hwad.data.ids import id_key
from hwad.leaks.guard import guarded
from tests import cohorts, simulated

TABLE, WHO, VISIT = simulated.visits([4] * 60)
SHUFFLED = np.random.default_rng(0).permutation(240)
LEAN = {"selector": hwad.Anova("all"), "calibration": hwad.Calibration("none"), "threshold": hwad.Threshold(None)}


def shuffled(**columns):
    return TABLE.assign(**columns).iloc[SHUFFLED].reset_index(drop=True)


def same_partition(data, who):
    return pd.factorize(data.people)[0].tolist() == pd.factorize(who)[0].tolist()


def first_remedy(message):
    """The options that a stop suggests first, read as a shell and hwad's command line would read them."""
    typed = re.findall(
        r""""dataset\.[^"]*"|dataset\.\w+=(?:'[^']*'|\w+)""", message.split("; if")[0].split(", or dataset.site")[0]
    )
    axes = [parse_override(shlex.split(each)[0], False) for each in typed]
    return {axis.key.removeprefix("dataset."): axis.values[0] for axis in axes}


def stop_and_remedy(table, target="dx", **options):
    with pytest.raises(HwadError, match=r"dataset\.independent=true") as stop:
        hwad.load_table(table, target, **options)
    assert hwad.load_table(table, target, independent=True, **options).groups is None
    return str(stop.value), hwad.load_table(table, target, **options | first_remedy(str(stop.value)))


def nearest_neighbour_auc(data):
    return hwad.evaluate(KNeighborsClassifier(1), data, workers=1, **LEAN).folds["roc_auc"].mean()


@pytest.mark.parametrize(
    "name",
    [
        "clinic_patient_id",
        "study_subject_id",
        "NACCID",
        "eid",
        "participant_label",
        "ID number",
        "sampleID",
        "subject#",
    ],
)
def test_a_repeated_id_groups_its_rows(name):
    data = hwad.load_table(shuffled(**{name: 7 * WHO + 1000}), "dx")
    assert same_partition(data, WHO[SHUFFLED])
    assert name not in data.X


FORMS = [
    ("file", "S{person:03d}_{visit}.wav"),
    ("file", "sub-{person:03d}_ses-{visit}_T1w.nii.gz"),
    ("ID", "V{visit}_S{person:03d}"),
    ("Measure:volume", "sub-{person:02d}_ses-{visit}.long.sub-{person:02d}"),
    ("ID", "{person}0{visit}"),
    ("kod", "{visit}{person:03d}"),
    ("path", "C:\\data\\run {visit}\\p{person}.edf"),
    ("sample", "AB{person}{letter}"),
    ("kod", "1{person:03d}2019{visit}{visit}{visit}{visit}"),
    ("recording", "2021-0{visit}-15 {name}"),
]


def written(form, who, visit):
    names = ["".join(letters) for letters in np.random.default_rng(1).choice(list("abcdefghijklm"), (max(who) + 1, 7))]
    return [
        form.format(person=person + 1, visit=number, letter="abcdefgh"[number - 1], name=names[person])
        for person, number in zip(who, visit, strict=True)
    ]


@pytest.mark.parametrize(("column", "form"), FORMS)
def test_a_person_inside_a_unique_id_stops_with_a_pattern_that_works(column, form):
    message, data = stop_and_remedy(shuffled(**{column: written(form, WHO, VISIT)}))
    assert f"'{column}'" in message
    assert same_partition(data, WHO[SHUFFLED])


def test_a_few_rescans_are_enough():
    table, who, visit = simulated.visits([2] * 8 + [1] * 92)
    assert same_partition(stop_and_remedy(table.assign(ID=written("ST_{person:04d}_T{visit}", who, visit)))[1], who)


def test_ids_are_compared_in_one_way_and_codes_never_touch_them():
    assert len({id_key(each) for each in ("7", "007", "7.0", "7,00", " 7 ", "7e+00")}) == 1
    assert len({id_key(each) for each in ("s7", "S007")}) == 1
    assert len({id_key(each) for each in ("7", "70", "7.1", "7.01", "7.10", "0", "S7")}) == 7
    spellings = np.select(
        [VISIT < 2, VISIT < 3],
        [np.char.zfill((WHO + 60).astype(str), 4), (WHO + 60.0).astype(str)],
        (WHO + 60).astype(str),
    )
    for options in ({}, {"id": "subject"}, {"group": "subject"}):
        data = hwad.load_table(shuffled(subject=spellings), "dx", missing_values=[99], **options)
        assert same_partition(data, WHO[SHUFFLED])


def test_a_column_under_any_name_that_ties_people_is_named():
    table, who, _ = simulated.visits([4] * 60, converters=0.3)
    random = np.random.default_rng(0)
    born = pd.Timestamp("1940-01-01") + pd.to_timedelta(random.choice(5000, 60, replace=False), "D")
    columns = {"projid": random.choice(9000, 60, replace=False), "dob": born.strftime("%Y-%m-%d"), "birthday": born}
    for name, values in columns.items():
        for options in ({}, {"drop": [name]}):
            message, data = stop_and_remedy(table.assign(**{name: values[who]}).iloc[SHUFFLED], **options)
            assert f"same '{name}'" in message
            assert same_partition(data, who[SHUFFLED])


@pytest.mark.parametrize(
    "columns", [{"site": WHO % 6, "number": WHO // 6}, {"a": WHO % 4, "b": WHO // 4 % 3, "c": WHO // 12}]
)
def test_columns_that_name_a_person_together_are_named(columns):
    assert same_partition(stop_and_remedy(shuffled(**columns))[1], WHO[SHUFFLED])


@pytest.mark.parametrize(
    "columns", [{"site": WHO % 6, "patient_no": WHO // 6}, {"site": VISIT % 2, "patient_no": WHO}, {"hospital_no": WHO}]
)
def test_a_site_is_part_of_the_id_only_where_it_numbers_its_own_people(columns):
    assert same_partition(hwad.load_table(shuffled(**columns), "dx"), WHO[SHUFFLED])


def test_one_slip_in_a_row_id_or_a_choice_of_runs_does_not_end_the_search():
    assert "Neighbouring" in stop_and_remedy(TABLE.assign(rec=np.arange(240).clip(1)), id="rec")[0]
    with pytest.raises(HwadError, match="same 'key'"):
        hwad.load_table(shuffled(key=np.sqrt(WHO + 0.5)), "dx", runs=20)


def test_an_index_or_a_time_restores_the_order():
    assert "order of the index" in stop_and_remedy(TABLE.iloc[SHUFFLED])[0]
    assert "order of 'when'" in stop_and_remedy(shuffled(when=pd.date_range("2020", periods=240, freq="7min")))[0]


def test_shuffled_rows_stop_if_they_are_near_twins():
    with pytest.raises(HwadError, match=r"near twin.*accept=\['near-copies'\]"):
        nearest_neighbour_auc(hwad.load_table(shuffled(), "dx"))


def test_a_code_that_keeps_its_class_stops_even_if_nothing_else_is_alike():
    table, who, _ = simulated.visits([4] * 60, spread=50, converters=0.1)
    assert "same class" in stop_and_remedy(table.assign(kod=who * 37 % 1000).iloc[SHUFFLED])[0]


@pytest.mark.parametrize("counts", [[4] * 60, [2] * 100, [10] * 40, [1, 2, 3, 4, 5] * 20])
def test_lost_ids_stop_and_runs_of_neighbours_keep_people_whole(counts):
    table, who, _ = simulated.visits(counts, converters=0.2)
    message, data = stop_and_remedy(table)
    assert "Neighbouring rows" in message
    assert len(data.first_rows) == 20
    assert pd.Series(data.groups).groupby(who).nunique().max() == 1


def test_a_recording_number_restores_the_order():
    message, data = stop_and_remedy(shuffled(n=np.arange(240)))
    assert "in the order of 'n'" in message
    assert pd.Series(data.groups).groupby(WHO[SHUFFLED]).nunique().max() == 1


@pytest.mark.parametrize("counter", [VISIT, np.array(["bl", "m06", "m12", "m24"])[VISIT - 1]])
def test_a_visit_counter_stops_and_one_visit_goes_on(counter):
    message, data = stop_and_remedy(shuffled(t=counter))
    assert "different values of 't'" in message
    assert len(data.y) == 60


def test_visits_in_blocks_stop():
    with pytest.raises(HwadError, match="block of one visit"):
        hwad.load_table(TABLE.iloc[np.lexsort((WHO, VISIT))].reset_index(drop=True), "dx")


@pytest.mark.parametrize("digits", [{"tau": 0, "abeta": 0, "hippo": 2}, {"hippo": 1}, "%.3g"])
def test_a_rounded_copy_stays_with_its_row(digits):
    table = simulated.clinic()
    numbers = table[["tau", "abeta", "hippo"]]
    rounded = numbers.round(digits) if isinstance(digits, dict) else numbers.map(lambda value: float(digits % value))
    data = hwad.load_table(pd.concat([table, table.assign(**rounded)], ignore_index=True).drop(columns="subject"), "dx")
    assert (data.groups[:120] == data.groups[120:]).all()
    assert len(data.first_rows) >= 118


@pytest.mark.parametrize("options", [{}, {"id": "participant_id"}])
def test_an_id_that_restarts_in_each_class_ties_nobody_and_is_named(options):
    table = simulated.clinic().sort_values("dx").rename(columns={"subject": "participant_id"})
    data = hwad.load_table(table.assign(ID=np.tile(np.arange(60), 2) + 500), "dx", **options)
    assert data.groups is None
    assert "Rows that share a value of 'ID' are taken as different people" in " ".join(data.notes)


def test_a_declared_id_or_wider_group_does_not_part_a_person():
    table = TABLE.assign(subject=WHO, scan=[f"A{row}" for row in SHUFFLED], batch=(np.arange(240) + 2) // 40)
    assert same_partition(hwad.load_table(table, "dx", id="scan"), WHO)
    assert pd.Series(hwad.load_table(table, "dx", group="batch").people).groupby(WHO).nunique().max() == 1


def test_ids_of_other_things_tie_nobody():
    data = hwad.load_table(shuffled(subject=WHO, scanner_id=np.arange(240) % 7, AMYLOID=SHUFFLED % 9), "dx")
    assert same_partition(data, WHO[SHUFFLED])
    assert list(data.X)[-1] == "AMYLOID"
    assert "'scanner_id' are taken as different people" in " ".join(data.notes)


def test_a_name_on_each_of_a_persons_rows_is_no_predictor():
    data = hwad.load_table(TABLE.assign(subject=WHO, called=written("{name}", WHO, VISIT))[:160], "dx")
    assert "called" not in data.X


def test_a_site_that_is_kept_as_a_predictor_still_numbers_its_people():
    data = hwad.load_table(shuffled(site=WHO % 6, patient_no=WHO // 6), "dx", site="site", keep=["site"])
    assert same_partition(data, WHO[SHUFFLED])


def test_an_index_of_ids_groups_its_rows_and_stacked_row_numbers_do_not(tmp_path):
    assert same_partition(hwad.load_table(TABLE.set_axis([f"p{person}" for person in WHO]), "dx"), WHO)
    cohorts.frame().set_axis([*range(45), *range(45)]).to_csv(tmp_path / "stacked.csv")
    assert hwad.load_table(tmp_path / "stacked.csv", "y").groups is None


def test_ids_in_merged_cells_stop():
    with pytest.raises(HwadError, match="merged cells"):
        hwad.load_table(TABLE.assign(subject=np.where(VISIT > 1, np.nan, WHO)), "dx")


def test_an_export_keeps_its_groups(cli, tmp_path):
    TABLE.assign(family=WHO).to_csv(tmp_path / "t.csv", index=False)
    cli("export dataset=table dataset.path=t.csv dataset.target=dx dataset.group=family --out e.csv")
    assert same_partition(hwad.load_table(tmp_path / "e.csv", "dx"), WHO)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    most_visits=st.integers(2, 8),
    equal_counts=st.booleans(),
    converters=st.sampled_from([0, 0.05, 0.3]),
    order=st.sampled_from(["people", "visits", "class", "shuffled"]),
    tie=st.sampled_from([None, ("visit", "{visit}"), ("zq", "{person}"), ("Subject", "{person:05d}"), *FORMS]),
)
def test_noise_scores_near_chance_or_stops(seed, most_visits, equal_counts, converters, order, tie):
    random = np.random.default_rng(seed)
    counts = np.full(100, most_visits) if equal_counts else random.integers(1, most_visits + 1, 100)
    table, who, visit = simulated.visits(counts, seed, converters=converters)
    if tie:
        table[tie[0]] = written(tie[1], who, visit)
    # Shuffled rows that nothing ties cannot be detected.
    order = "people" if order == "shuffled" and not tie else order
    keys = {"people": [who], "visits": [who, visit], "class": [who, table["dx"]], "shuffled": [random.random(len(who))]}
    table = table.iloc[np.lexsort(keys[order])].reset_index(drop=True)
    try:
        data = hwad.load_table(table, "dx")
    except HwadError as stop:
        if not (remedy := first_remedy(str(stop))):
            return
        data = hwad.load_table(table, "dx", **remedy)
    assert nearest_neighbour_auc(data) == pytest.approx(0.5, abs=0.17)


def test_real_tables_without_their_ids_stop(real):
    voices, visits = pd.read_csv(real("parkinsons.csv")), pd.read_csv(real("paquid_visits.csv"))
    severity = pd.read_csv(real("parkinsons_updrs.tsv"), sep="\t")
    severity = severity.assign(severe=severity.pop("total_UPDRS") > 28).drop(columns="motor_UPDRS")
    for table, column, target in [(voices, "name", "status"), (visits, "ID", "dem"), (severity, "subject#", "severe")]:
        people = stop_and_remedy(table.drop(columns=column), target)[1].people
        assert (
            pd.Series(people).groupby(table[column].astype(str).str.replace(r"_\d$", "", regex=True)).nunique() > 1
        ).mean() < 0.25
    assert len(stop_and_remedy(voices, "status")[1].first_rows) == 32
    runs = hwad.load_table(voices.drop(columns="name"), "status", runs=10).groups
    assert (pd.Series(runs).groupby(voices["name"].str[:-2]).nunique() > 1).sum() <= 2


@pytest.mark.parametrize("name", simulated.CLEAN_TABLES)
def test_clean_real_tables_run_however_they_are_sorted(name, real):
    """benchmarks/guards.py sorts them by every column."""
    table, target = simulated.clean_table(name, real)
    for column in [None, target, *table.columns[:: len(table.columns) // 8 + 1]]:
        ordered = table if column is None else table.sort_values(column, kind="stable")
        assert len(guarded(hwad.load_table(ordered, target)).first_rows) >= 0.99 * len(table)


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
def test_simulated_clean_cohorts_are_not_stopped():
    """benchmarks/guards.py measures the rate on thousands."""
    for seed in range(40):
        assert len(guarded(hwad.load_table(table := simulated.clean_cohort(seed), "dx")).y) == len(table)


def test_values_that_only_one_site_has_tie_no_people():
    random, site = np.random.default_rng(0), np.arange(320) % 4
    table = cohorts.frame(320, 40).round(1)
    table.iloc[:, :40] += random.normal(size=(4, 40))[site]
    assert hwad.load_table(table.assign(site=site), "y").groups is None
