import csv
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hwad
from hwad.report.cautions import cautions
from hwad.report.comparison import Comparison
from hwad.report.verdict import verdict
from hwad.results.sweep import load_sweep
from tests import cohorts


@pytest.fixture
def sweep(cli, monkeypatch):
    """Runs a sweep without drawing its report."""

    def run(command):
        with monkeypatch.context() as patched:
            patched.setattr("hwad.cli.reports.write_report", lambda *_: None)
            return cli(f"-m {command}").folder

    return run


def compared(*folders):
    return Comparison([load_sweep(folder) for folder in folders])


def folds_by_name(comparison):
    return {result.name: len(result.folds) for result in comparison.results}


def test_seeds_are_pooled_repeats_count_once_and_pairs_use_shared_folds(sweep, table, cli):
    first, second = sweep(f"{table} model=lr,gnb seed=1..2"), sweep(f"{table} model=lr seed=2..3")
    assert folds_by_name(compared(first, second)) == {"model=lr": 15, "model=gnb": 10}
    (pair,) = pd.read_csv(cli(["compare", first, second]).folder / "pairwise.csv").itertuples()
    scores = {
        f"model={name}": pd.concat(map(pd.read_csv, sorted(first.glob(f"*_{name}-*/folds.csv"))))["roc_auc"].to_numpy()
        for name in ("lr", "gnb")
    }
    gaps = scores[pair.configuration_a] - scores[pair.configuration_b]
    assert (pair.n_folds, pair.difference) == pytest.approx((10, gaps.mean()))
    error = (pair.ci_high - pair.difference) / stats.t.ppf(0.975, 9 + 16)
    assert pair.p == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / error, 9 + 16))


def test_a_configuration_with_few_seeds_changes_no_other_test(sweep, table):
    holdout = f"{table} cv=holdout cv.nested=false"
    full = sweep(f"{holdout} model=lr,gnb seed=1..4")
    mixed = compared(full, sweep(f"{holdout} model=knn seed=1"), sweep(f"{holdout} model=svm seed=2"))
    pairs = mixed.pairwise()
    assert pairs["test"].value_counts().to_dict() == {
        "paired bootstrap": 4,
        "corrected t-test": 1,
        "no shared folds": 1,
    }
    assert pairs.query("n_folds == 4")["p"].tolist() == compared(full).pairwise()["p"].tolist()
    assert mixed.results[0].mean("roc_auc") == max(result.mean("roc_auc") for result in mixed.results)
    assert verdict(mixed.families[0], False).startswith(mixed.results[0].label)


def test_a_run_with_explanations_is_no_rival_of_itself(sweep, table):
    comparison = compared(sweep(f"{table} model=lr explainer=none,shap"))
    assert (len(comparison.results), len(comparison.pairwise())) == (2, 0)


def test_row_numbers_alone_do_not_pair_two_tables(sweep, table, tmp_path):
    cohorts.frame().add_prefix("other_").rename(columns={"other_y": "y"}).to_csv(tmp_path / "other.csv", index=False)
    assert (
        compared(sweep("dataset=table dataset.target=y dataset.path=cohort.csv,other.csv model=gnb")).pairwise().empty
    )
    assert len(compared(sweep(f"{table} model=gnb dataset.drop=[x0,x1,x2],[x3,x4,x5]")).pairwise()) == 1


def test_the_verdict_compares_what_the_search_maximised(sweep, table):
    assert set(compared(sweep(f"{table} model=gnb,lr scoring=accuracy")).pairwise()["metric"]) == {"accuracy"}


def test_names_hold_only_what_differs(sweep, table):
    names = folds_by_name(
        compared(sweep(f"{table} model=gnb calibration=sigmoid,none"), sweep(f"{table} model=lr calibration=none"))
    )
    assert set(names) == {"model=gnb calibration=sigmoid", "model=gnb calibration=none", "model=lr"}


def test_only_the_same_people_and_folds_are_paired(sweep, table, tmp_path):
    base = sweep(f"{table} model=gnb")
    assert len(compared(base, sweep(f"{table} model=gnb dataset.drop=[x0]")).pairwise()) == 1
    other_folds = compared(base, sweep(f"{table} model=gnb cv.outer_folds=3"))
    assert other_folds.pairwise().empty
    assert "their folds differ" in " ".join(cautions(other_folds))
    cohorts.frame(seed=1).assign(y=cohorts.frame()["y"]).to_csv(tmp_path / "cohort.csv", index=False)
    other_people = compared(base, sweep(f"{table} model=gnb"))
    assert other_people.pairwise().empty
    assert all(words in " ".join(cautions(other_people)) for words in ("same settings: other data", "different people"))


def test_other_versions_stay_apart_unless_their_results_agree(sweep, table, monkeypatch):
    base = sweep(f"{table} model=gnb seed=1")
    monkeypatch.setattr("hwad.results.versions.installed", lambda _: "0.1")
    assert list(folds_by_name(compared(base, sweep(f"{table} model=gnb seed=1,2"))).values()) == [10]
    assert "other versions" in " ".join(cautions(compared(base, sweep(f"{table} model=gnb seed=3"))))


def test_published_and_realigned_darwin_are_not_paired(sweep, real):
    real("darwin.csv")
    comparison = compared(sweep("dataset=darwin,darwin_realigned model=gnb"))
    assert comparison.pairwise().empty
    assert "after realignment" in " ".join(cautions(comparison))


def test_identical_results_and_a_clear_gap(sweep, table):
    (same,) = compared(sweep(f"{table} model=gnb threshold=none,specificity")).families
    assert "It ties with naive Bayes (specificity threshold)" in verdict(same, False)
    assert "leads" not in verdict(same, False)
    assert same.pairs["p_holm"].tolist() == [1]
    (clear,) = compared(sweep(f"{table} model=gnb dataset.drop=[],[x0,x1] seed=1..3")).families
    assert "support this difference" in verdict(clear, False)


def test_each_kind_of_evaluation_gets_its_own_test_or_none(sweep, table, cli, tmp_path):
    frame = cohorts.frame()
    frame.assign(
        site=np.where((frame["y"] == 1) & (frame.index < 20), "cases only", np.where(frame.index % 2, "a", "b"))
    ).to_csv(tmp_path / "cohort.csv", index=False)
    folder = sweep(f"{table} dataset.site=site model=gnb,lr cv=holdout,leave_site_out,same_cohort")
    result = cli(["compare", folder])
    pairs = pd.read_csv(result.folder / "pairwise.csv")
    assert dict(zip(pairs["evaluation"], pairs["test"], strict=True)) == {
        "holdout": "paired bootstrap",
        "nested": "corrected t-test",
    }
    sites = pd.read_csv(result.folder / "summary.csv").query("evaluation == 'leave_site_out'")
    assert sites["roc_auc_undefined"].tolist() == [1, 1]
    assert pd.read_csv(result.folder / "tables" / "sites.csv").query("Site == 'cases only'")["ROC-AUC"].isna().all()
    assert "not ranked or tested" in result.out


def test_wrong_empty_and_damaged_folders_are_explained(sweep, table, cli, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "There is no folder" in cli("compare nowhere", code=2).err
    assert "is not a sweep" in cli("compare empty", code=2).err
    folder = sweep(f"{table} model=gnb seed=1..3")
    assert f"Did you mean {folder}" in cli(["compare", folder / "0_seed-1"], code=2).err
    (folder / "0_seed-1" / "folds.csv").write_text("seed\n")
    (folder / "1_seed-2" / "manifest.json").write_text("{")
    out = cli(["compare", folder]).out
    assert all(
        words in out for words in ("lack 2 jobs", "folds.csv is missing or was changed", "manifest.json cannot be read")
    )
    shutil.copytree(folder / "2_seed-3", folder / "0_seed-1", dirs_exist_ok=True)
    assert "another job" in str(load_sweep(folder).problems[0])
    plan = json.loads((folder / "sweep.json").read_text())
    (folder / "sweep.json").write_text(json.dumps(plan | {"format_version": 99}))
    assert "Upgrade hwad" in cli(["compare", folder], code=2).err


HOSTILE = ["<script>document.title='ran'</script>", "$x_^{$", "=1+1"]


@pytest.mark.xdist_group("shap")
def test_users_text_stays_text_and_the_page_opens_without_ids(cli, table, tmp_path):
    frame = cohorts.frame(classes=4).rename(columns=dict(zip(["x0", "x1", "x2"], HOSTILE, strict=True)))
    ids, labels = [f"00{7_000_000 + 13 * row}" for row in range(90)], np.array([*HOSTILE, "None"])[frame["y"]]
    frame.assign(y=labels, ID=ids).to_csv(tmp_path / "cohort.csv", index=False)
    folder = cli(f"-m {table} model=lr,xgb model.n_estimators=5 explainer=shap").folder
    stored = hwad.read_csv(folder / "0_lr" / "predictions.csv", ["id", "label"]).sort_values("row")
    assert (stored["id"].tolist(), stored["label"].tolist()) == (ids, labels.tolist())
    for path in folder.rglob("*.csv"):
        assert not any(cell.startswith("=") for row in csv.reader(path.read_text().splitlines()) for cell in row), path
    assert "$x_^{$" in (folder / "figures" / "importance.svg").read_text()
    assert r"\$x\_\textasciicircum{}\{\$" in (folder / "tables" / "classes.tex").read_text()
    importance = hwad.read_csv(folder / "importance.csv", ["feature"])
    assert importance.groupby("configuration")["importance"].sum().tolist() == pytest.approx([1, 1])
    cli(["waterfall", folder / "0_lr", ids[3], "--out", "one.svg"])
    assert ids[3] in (tmp_path / "one.svg").read_text()
    page = (folder / "report.html").read_text()
    assert not any(each in page for each in ids)
    assert not re.search(r'(src|href)="(?!data:|#)', page)

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        " --disable-component-update"
    )
    flags += " --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    command = [chromium, *flags.split(), *offline, (folder / "report.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>Predicting y in cohort</title>" in dom
    assert "&lt;script&gt;" in dom
    assert "<script" not in dom
    assert dom.count("<img") == len(list((folder / "figures").glob("*.svg"))) > 5


def test_the_evidence_for_reviewers(cli, table, tmp_path):
    cohorts.frame().assign(sex=["f", "m"] * 45, age=np.arange(90) % 30 + 55.0).to_csv(
        tmp_path / "cohort.csv", index=False
    )
    tables = cli(f"{table} model=gnb evidence.permutations=9 evidence.learning_curve=[0.05,0.5]").folder / "tables"
    assert pd.read_csv(tables / "permutation_test.csv")["p"].tolist() == [0.1]
    curve = pd.read_csv(tables / "learning_curve.csv")
    assert (curve["Training rows"].tolist(), curve["Folds without a score"].tolist()) == ([4, 36, 72], [5, 0, 0])
    assert pd.read_csv(tables / "subgroups.csv")["Rows"].tolist() == [45, 45, 30, 30, 30]
    checklist = pd.read_csv(tables / "tripod_ai.csv")
    assert {int(re.match(r"\d+", item)[0]) for item in checklist["Item"]} == set(range(1, 28))
    assert checklist.query("Status == 'filled in'")["What the run knows"].notna().all()
    assert all(
        words in (tables.parent / "methods.txt").read_text() for words in ("GaussianNB", "5-fold nested", "sigmoid")
    )
