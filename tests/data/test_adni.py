"""ADNIMERGE's forms and traps, on the synthetic table."""

import shutil

import numpy as np
import pandas as pd
import pytest

import hwad
from hwad.studies.adni.synthetic import synthetic_adni_table


@pytest.fixture(scope="module")
def merged():
    return synthetic_adni_table(300)


def loaded(table, tmp_path, csv=None, **options):
    table.to_csv(path := tmp_path / "ADNIMERGE.csv", **csv or {"index": False, "quoting": 1})
    return hwad.load_adni(path, **options)


def test_the_synthetic_table_has_the_format_and_the_papers_class_sizes():
    table = synthetic_adni_table()
    baseline = table[table["VISCODE"] == "bl"]
    assert table.shape[1] == 116
    assert baseline["DX_bl"].value_counts().to_dict() == {"CN": 541, "SMC": 347, "EMCI": 417, "LMCI": 684, "AD": 410}
    assert len(table) > 6 * len(baseline)
    assert (baseline["ABETA_bl"] == ">1700").any()
    assert baseline.query("ORIGPROT == 'ADNI1'")["AV45_bl"].isna().all()


def test_both_tables_hold_the_same_people(merged, tmp_path):
    having, lacking = (loaded(merged, tmp_path, cognition=each) for each in (True, False))
    assert (having.X.shape[1], lacking.X.shape[1]) == (34, 20)
    np.testing.assert_array_equal(having.ids, lacking.ids)
    assert having.X.isna().mean(axis=1).max() <= 0.3
    assert "LDELTOTAL_BL" in having.X
    assert not {"DX", "CDRSB", "RID", "Years_bl"} & set(having.X)
    assert having.digest == hwad.load_adni_synthetic(300).digest


def test_the_r_export_and_the_older_file_are_read(merged, tmp_path):
    expected = loaded(merged, tmp_path)
    in_r = merged.drop(columns="update_stamp").rename(columns=lambda name: name.replace("_BL", "_bl").replace("_", "."))
    assert loaded(in_r, tmp_path, {"na_rep": "NA"}).digest == expected.digest
    older = loaded(merged.drop(columns=["FBB", "FBB_bl", "IMAGEUID_bl"]), tmp_path, max_missing=1)
    pd.testing.assert_frame_equal(
        older.X.drop(columns="FBB_bl"), loaded(merged, tmp_path, max_missing=1).X.drop(columns="FBB_bl")
    )


def test_codes_and_censored_values(merged, tmp_path):
    table = merged.copy()
    table.loc[0, ["MMSE_bl", "FAQ_bl", "RAVLT_learning_bl", "mPACCdigit_bl", "TAU_bl"]] = [-4, -1, -1, -4, "<80"]
    row = loaded(table, tmp_path, max_missing=1).X.iloc[0]
    assert row[["MMSE_bl", "FAQ_bl"]].isna().all()
    assert row[["RAVLT_learning_bl", "mPACCdigit_bl", "TAU_bl"]].tolist() == [-1, -4, 80]
    assert loaded(table, tmp_path, max_missing=1, csf="categories").X["TAU_bl"][0] == "<80"


def test_classes_and_filters_apply(merged, tmp_path):
    data = loaded(merged, tmp_path, classes=["AD", "CN"], where="ORIGPROT in [ADNI1, ADNI2]")
    assert (data.classes, set(data.sites)) == (("CN", "AD"), {"ADNI1", "ADNI2"})


def test_the_diagnosis_is_never_a_predictor(merged, tmp_path):
    with pytest.raises(hwad.HwadError, match="gives the diagnosis"):
        loaded(merged, tmp_path, modalities={"other": ["AGE", "DX"]})


def test_without_a_file_users_learn_how_to_apply(tmp_path, monkeypatch):
    monkeypatch.setenv("HWAD_DATA", str(tmp_path))
    with pytest.raises(hwad.HwadError, match=r"data use agreement.*adni_synthetic"):
        hwad.load_adni()


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    return hwad.write_adni_synthetic(tmp_path_factory.mktemp("adni"), 300)


NOT_REBUILT = ["ADASQ4_bl", "mPACCdigit_bl", "mPACCtrailsB_bl"]


@pytest.mark.xdist_group("adni")
@pytest.mark.parametrize(
    "options",
    [
        {"where": "ORIGPROT != ADNI3"},
        {"target": "DX", "csf": "numbers"},
        {"outcome": hwad.Progression(horizon=3), "start": "MCI"},
        {"outcome": hwad.Regression(after=2), "target": "MMSE"},
    ],
    ids=["stages", "diagnoses", "progression", "forecast"],
)
def test_the_flat_file_the_tables_and_the_archive_give_one_table(options, forms):
    flat, *others = (hwad.load_adni(path, max_missing=1, **options) for path in forms.values())
    for other in others:
        pd.testing.assert_frame_equal(other.X, flat.X.drop(columns=NOT_REBUILT), rtol=1e-9)
        for name in ("ids", "y", "sites"):
            np.testing.assert_array_equal(getattr(other, name), getattr(flat, name))
        assert f"could not be rebuilt from ADNI's tables: {', '.join(NOT_REBUILT)}." in " ".join(other.notes)
        assert other.synthetic
    assert flat.synthetic
    assert flat.digest == hwad.load_adni_synthetic(300, max_missing=1, **options).digest


@pytest.mark.xdist_group("adni")
def test_absent_tables_are_named_and_plasma_is_optional(forms, tmp_path):
    folder = shutil.copytree(forms["tables"], tmp_path / "download")
    plasma = hwad.load_adni(folder, plasma=True, target="DX", max_missing=1)
    assert plasma.feature_groups["plasma"] == ["pT217_bl"]
    expected = hwad.load_adni_synthetic(300, plasma=True, target="DX", max_missing=1).X["pT217_bl"]
    pd.testing.assert_series_equal(plasma.X["pT217_bl"], expected)
    for name in ("ADAS_01Jan2026.csv", "REGISTRY_01Jan2026.csv", "ARM_01Jan2026.csv"):
        (folder / name).unlink()
    with pytest.raises(hwad.HwadError, match=r"lacks these tables: ARM .for DX_bl., ADAS .for ADAS11_bl, ADAS13_bl."):
        hwad.load_adni(folder)
    without = hwad.load_adni(folder, cognition=False, target="DX", max_missing=1)
    np.testing.assert_array_equal(without.ids, plasma.ids)


@pytest.mark.xdist_group("adni")
def test_the_progression_study_runs_and_its_model_reads_every_form(forms, cli, tmp_path):
    result = cli(f"-m experiment=adni_progression dataset.path={forms['tables']} model=cox")
    assert "synthetic data" in result.out
    assert {"cognition.csv", "hazard_ratios.csv"} <= {each.name for each in (result.folder / "tables").iterdir()}
    cli(f"fit --out m.hwad experiment=adni_progression dataset.path={forms['tables']} model=cox dataset.cognition=true")
    for form, path in forms.items():
        cli(f"predict m.hwad {path} --out {form}.csv")
        pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / f"{each}.csv") for each in (form, "flat")))
    assert "also in training" in cli(f"validate m.hwad {forms['archive']} --where 'ORIGPROT == ADNIGO'", code=2).err
