"""Python gets what the command line gets."""

import doctest
import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.studies.adni.synthetic import synthetic_adni_table
from tests import cohorts

MODELS, GRID = {"lr": LogisticRegression(max_iter=1000), "gnb": GaussianNB()}, {"lr": {"C": [0.5, 1, 2]}}


def test_python_writes_the_command_lines_sweep(cli, table, tmp_path):
    typed = cli(f"-m {table} model=lr,gnb seed=1,2")
    found = hwad.evaluate(MODELS, hwad.load_table(tmp_path / "cohort.csv", "y"), grid=GRID, seeds=[1, 2])
    folder = found.save(tmp_path / "python").parent
    for name in ("summary.csv", "pairwise.csv", "methods.txt", "audit.json", "3_gnb-seed-2/predictions.csv"):
        if name.endswith("csv"):
            pd.testing.assert_frame_equal(pd.read_csv(folder / name), pd.read_csv(typed.folder / name))
        else:
            assert (folder / name).read_text() == (typed.folder / name).read_text()
    assert found.verdict in typed.out
    assert found.verdict in cli("compare python").out
    assert len(hwad.compare(found, typed.folder).pairwise) >= 1
    assert "cannot be resumed" in cli("resume python", code=2).err
    with pytest.raises(hwad.HwadError, match="already holds files"):
        found.save(folder)


def test_a_result_displays_its_verdict_first_and_keeps_text_as_text():
    table = cohorts.frame(signal=0.5)
    table["<b>dose</b>"] = 5 * table["y"] + table["x5"]
    found = hwad.evaluate({"<script>": GaussianNB()}, hwad.load_table(table, "y"))
    assert repr(found).startswith("These scores are likely inflated")
    assert found._repr_html_().startswith("<p><strong>These scores are likely inflated")
    assert [tag for tag in ("<script>", "<b>") if tag in found._repr_html_()] == []


def test_python_fits_the_command_lines_model(cli, table, tmp_path):
    cli(f"fit --out typed {table} model=lr")
    hwad.fit(MODELS["lr"], hwad.load_table(tmp_path / "cohort.csv", "y"), grid=GRID["lr"]).save(tmp_path / "python")
    ours, theirs = (hwad.load_model(tmp_path / name) for name in ("python", "typed"))
    pd.testing.assert_frame_equal(*(each.predict(cohorts.frame(seed=1)) for each in (ours, theirs)))
    assert (
        ours.card.split("\n", 1)[1]
        == theirs.card.split("\n", 1)[1]
        == (tmp_path / "python.card.md").read_text().split("\n", 1)[1]
    )
    with pytest.raises(hwad.HwadError, match="exists"):
        ours.save(tmp_path / "typed")


@pytest.mark.parametrize("name", [name for name in hwad.__all__ if name != "HwadError"])
def test_each_public_name_has_its_parameters_and_an_example_that_runs(name, tmp_path, monkeypatch, real):
    real("darwin.csv")
    monkeypatch.chdir(tmp_path)
    if name == "load_adni":
        synthetic_adni_table(150).to_csv("ADNIMERGE.csv", index=False)
    cohort = cohorts.frame(200).rename(columns={"y": "diagnosis"}).replace({"diagnosis": {0: "CN", 1: "AD"}})
    names = {
        "hwad": hwad,
        "np": np,
        "cohort": cohort,
        "GaussianNB": GaussianNB,
        "LogisticRegression": LogisticRegression,
    }
    text = inspect.getdoc(getattr(hwad, name))
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, names, name, None, 0))
    assert ("Parameters\n" in text, outcome.attempted > 0, outcome.failed) == (True, True, 0)
    # As a notebook's help does, which evaluates the annotations.
    assert name == "HwadError" or inspect.signature(getattr(hwad, name))
