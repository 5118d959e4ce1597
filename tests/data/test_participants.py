"""Repeated people stay in one fold, or hwad stops, however the table names them."""

import numpy as np
import pandas as pd
import pytest

import hwad
from hwad import HwadError

PEOPLE = np.repeat(np.arange(40), 4)


def visits(**columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 3))[PEOPLE] + 0.01 * random.normal(size=(160, 3))
    return pd.DataFrame(X, columns=list("abc")).assign(y=random.integers(2, size=40)[PEOPLE], **columns)


def whole(data):
    return data.groups is not None and (pd.Series(data.groups).groupby(PEOPLE).nunique() == 1).all()


@pytest.mark.parametrize("name", ["study_subject_id", "NACCID", "eid", "participant_label", "ID number", "sampleID"])
def test_a_repeated_id_groups_its_rows(name):
    data = hwad.load_table(visits(**{name: 7 * PEOPLE + 1000}), "y")
    assert whole(data)
    assert name not in data.X


def test_a_wider_group_does_not_part_a_person():
    assert whole(
        hwad.load_table(
            visits(subject=PEOPLE, batch=(np.arange(160) + 2) // 4 % 20 + 100 * (PEOPLE // 10)), "y", group="batch"
        )
    )


def test_an_index_of_ids_groups_its_rows_and_stacked_row_numbers_do_not(tmp_path):
    assert whole(hwad.load_table(visits().set_axis([f"p{person}" for person in PEOPLE]), "y"))
    visits().set_axis([*range(80), *range(80)]).to_csv(tmp_path / "stacked.csv")
    assert hwad.load_table(tmp_path / "stacked.csv", "y").groups is None


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"code": ["S0", *(f"S{person}_{row % 4}" for row, person in enumerate(PEOPLE) if row)]}, "group_pattern"),
        ({"subject": np.where(np.arange(160) % 4, np.nan, PEOPLE)}, "merged cells"),
        ({"kod": PEOPLE * 3}, "same 'kod' always have the same class"),
    ],
)
def test_doubt_about_who_is_who_stops_the_run(columns, message):
    with pytest.raises(HwadError, match=message):
        hwad.load_table(visits(**columns), "y")
    assert hwad.load_table(visits(**columns), "y", independent=True).groups is None


def test_words_ending_in_id_and_separating_scores_stay_predictors():
    table = visits(AMYLOID=np.arange(160) % 9, site_id=np.arange(160) % 8)
    data = hwad.load_table(table.assign(score=10 * table["y"] + np.arange(160) % 10), "y")
    assert list(data.X) == ["a", "b", "c", "AMYLOID", "score"]
    assert data.groups is None


def test_an_export_keeps_its_groups(cli, tmp_path):
    visits(family=PEOPLE).to_csv(tmp_path / "t.csv", index=False)
    cli("export dataset=table dataset.path=t.csv dataset.target=y dataset.group=family --out e.csv")
    assert whole(hwad.load_table(tmp_path / "e.csv", "y"))
