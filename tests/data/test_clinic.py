"""The synthetic table on which the manual's examples run."""

import pandas as pd
import pytest

import hwad
from hwad.studies.clinic import load_clinic_synthetic, synthetic_clinic_table


def test_the_export_is_the_generated_table_and_says_that_it_is_synthetic(cli, tmp_path):
    assert "400 synthetic rows" in cli("export dataset=clinic_synthetic --out clinic.csv").out
    exported = pd.read_csv(tmp_path / "clinic.csv")
    pd.testing.assert_frame_equal(exported, synthetic_clinic_table(), check_dtype=False)
    assert exported["id"].str.startswith("synthetic").all()


def test_another_seed_gives_other_people():
    first, second = (load_clinic_synthetic(60, seed) for seed in (0, 1))
    assert first.synthetic
    assert not set(first.ids) & set(second.ids)
    assert not first.X.equals(second.X)


@pytest.mark.parametrize("options", [{"participants": 5}, {"seed": -1}])
def test_impossible_options_are_refused(options):
    with pytest.raises(hwad.HwadError, match="must be from 20"):
        load_clinic_synthetic(**options)


def test_a_mapping_on_the_command_line_fills_an_empty_one(cli):
    result = cli("dataset=clinic_synthetic model=gnb report.names={gnb:Bayesian,AD:Patient}")
    assert "Bayesian" in result.out
    assert "Patient: 144" in " ".join(result.out.split())
