"""Each check fires on a planted fault, and nothing serious appears on clean tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hwad
from hwad.data.table import as_screened
from hwad.studies.darwin.realign import task_blocks
from tests import cohorts


def found(data):
    return {finding.code: finding for finding in hwad.audit_dataset(data)}


def serious(data):
    return {code for code, finding in found(data).items() if finding.severity == "serious"}


BASE = cohorts.frame(200, 8)
NOISE = np.random.default_rng(5).random(200)
BLOCK = ["x2", "x3", "x4", "x5", "x6"]
PLANTED = {
    "duplicate-rows": (pd.concat([BASE, BASE[:5]]), {}),
    "copied-blocks": (
        BASE.assign(
            **{name: BASE[name].mask((BASE["y"] == 1) & (NOISE < 0.2), 0.1 * index) for index, name in enumerate(BLOCK)}
        ),
        {"feature_groups": {"block": BLOCK}},
    ),
    "label-in-column": (BASE.assign(dose=BASE["y"] * 5 + NOISE), {}),
    "label-in-order": (BASE.sort_values("y"), {}),
    "missingness-predicts-label": (BASE.assign(x5=BASE["x5"].mask(0.1 + 0.6 * BASE["y"] > NOISE)), {}),
    "site-predicts-label": (BASE.assign(centre=np.where(0.2 + 0.6 * BASE["y"] > NOISE, "a", "b")), {"site": "centre"}),
    "defining-predictors": (BASE.rename(columns={"x0": "MMSE"}), {}),
    "codes-as-values": (BASE.assign(x4=(BASE["x4"] * 20 + 200).mask(NOISE < 0.1, 0)), {}),
    "linear-dependence": (BASE.assign(total=BASE["x2"] + 2 * BASE["x3"]), {}),
    "constant-columns": (BASE.assign(version=2.5), {}),
    "few-events": (BASE[:30], {}),
}


@pytest.mark.parametrize("code", PLANTED)
def test_a_planted_fault_is_found_and_documented(code):
    table, options = PLANTED[code]
    assert code in found(hwad.load_table(table, "y", **options))
    assert code not in found(hwad.load_table(BASE, "y"))
    assert f"`{code}`" in (Path(__file__).parents[2] / "docs" / "audit.md").read_text()


def test_a_shifted_task_is_found_without_any_copy():
    cohort = hwad.load_darwin_synthetic()
    blocks = task_blocks(cohort)[0]
    blocks[20:80, 11] = np.roll(blocks[20:80, 11], 1, axis=0)
    shifts = found(cohorts.with_blocks(cohort, blocks))["shifted-groups"].evidence["shifts"]
    assert [(each["groups"], each["lag"]) for each in shifts] == [(["11", "12"], 1), (["12", "13"], -1)]


def test_batches_of_alike_neighbours_are_no_shift():
    cohort = hwad.load_darwin_synthetic()
    batches = np.repeat(np.random.default_rng(0).normal(size=(29, 1, 18)), 6, axis=0)
    assert not serious(as_screened(cohorts.with_blocks(cohort, task_blocks(cohort)[0] * np.exp(batches))))


@pytest.mark.parametrize("shape", ["gaussian", "skewed", "heavy-tailed", "rounded"])
def test_clean_synthetic_cohorts_raise_nothing_serious(shape):
    assert not any(serious(cohorts.task_cohort(shape, seed)) for seed in range(3))


def test_the_real_tables(real):
    assert not serious(hwad.load_table(real("ad_csf.csv"), "Class"))
    assert not serious(hwad.load_table(real("dermatology.csv"), "class"))
    heart = found(hwad.load_table(real("heart_4sites.csv"), "num", site="site"))
    assert {"site-predicts-label", "missingness-predicts-label"} <= set(heart)
    assert heart["codes-as-values"].evidence["chol"] == {"code": 0, "rows": 172}
    darwin = found(hwad.load_darwin(real("darwin.csv")))
    assert [darwin["copied-blocks"].evidence[key] for key in ("groups", "surplus", "pure_groups")] == [43, 177, 43]
    assert darwin["shifted-groups"].auc["as_given"] - darwin["shifted-groups"].auc["changed"] > 0.05


def test_adnis_phases_and_defining_scores():
    assert serious(hwad.load_adni_synthetic(800)) == {
        "missingness-predicts-label",
        "site-predicts-label",
        "defining-predictors",
    }
