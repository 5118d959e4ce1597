"""What a report says is true of what ran, and can be shared."""

import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neural_network import MLPClassifier

import hwad
from hwad.outcomes.classification.confusion_figure import draw_confusion
from hwad.report.comparison import Comparison
from hwad.report.redaction import shareable_command, without_folders, without_small_counts
from hwad.report.verdict import verdict
from hwad.results.sweep import load_sweep
from hwad.stats.privacy import merged_bins, withheld
from tests import cohorts, simulated


def shared_text(folder):
    files = [folder / "report.html", folder / "methods.txt", folder / "summary.csv", *folder.glob("tables/*")]
    return " ".join(re.sub(r"base64,[^\"]*", "", each.read_text()) for each in files)


def test_darwins_headline_opens_with_the_inflation_and_the_warning_travels(cli, real):
    real("darwin.csv")
    folder = cli("-m model=gnb,lr").folder
    text = verdict(Comparison([load_sweep(folder)]).families[0], False)
    assert text.startswith("These scores are inflated by the table: its rows appear to mix")
    assert "The best estimate without that is a ROC-AUC of about 0.84" in text
    assert "expect" not in text
    assert (folder / "methods.txt").read_text().count("These scores are inflated") == 2
    for pasted in [*folder.glob("tables/*.tex"), *folder.glob("figures/*.svg")]:
        assert "inflated by defects" in pasted.read_text(), pasted
    published = pd.read_csv(folder / "tables" / "published.csv").set_index("Model")
    assert published["ECE in the paper"].to_dict() == {"Naive Bayes": 0.111, "Logistic regression": 0.142}
    assert "ECE" not in pd.read_csv(folder / "tables" / "performance.csv")


def test_only_a_defect_that_a_result_can_use_inflates_it(cli, table, tmp_path):
    frame = cohorts.frame(signal=0.5)
    frame.assign(dose=5 * frame["y"] + frame["x5"], MMSE=frame["x4"] ** 2).to_csv(tmp_path / "cohort.csv", index=False)
    out = cli(f"{table} model=gnb").out
    assert "likely inflated by the table: a predictor gives the label away (dose), as if" in out
    assert "inflated" not in cli(f"{table} model=gnb confounders=only confounders.columns=[x0]").out
    assert "inflated" not in cli(f"{table} model=gnb dataset.drop=[dose]").out


def test_a_site_that_carries_the_label_is_estimated_within_sites():
    random = np.random.default_rng(0)
    table = cohorts.frame(400, signal=0)
    site = np.where(table["y"] ^ (random.random(400) < 0.15), "a", "b")
    (finding,) = (
        each
        for each in hwad.audit_dataset(
            hwad.load_table(table.assign(site=site, x0=table["x0"] + 3 * (site == "a")), "y")
        )
        if each.severity == "serious"
    )
    assert (finding.auc["as_given"] > 0.75, finding.auc["changed"]) == (True, pytest.approx(0.5, abs=0.1))


def test_the_winners_corrected_estimate_is_never_above_its_score(cli, table):
    for seed in range(3):
        (family,) = Comparison(
            [load_sweep(cli(f"-m {table} model=gnb dataset.drop=[],[x0,x1] seed={seed}").folder)]
        ).families
        corrected, low, high = family.corrected_winner
        assert low < corrected <= family.results[0].mean("roc_auc") < high


def test_the_methods_are_true_of_what_ran(cli, table, tmp_path):
    def methods(overrides):
        return (cli(f"{table} model=gnb {overrides}").folder / "methods.txt").read_text()

    text = methods("preprocessing.scale=none calibration=none calibration.method=sigmoid selector.k=all")
    assert "standardised" not in text
    assert "(sigmoid calibration)" in text
    assert "maximised ROC-AUC" not in text
    cohorts.frame().assign(subject=np.arange(90) // 2).to_csv(tmp_path / "cohort.csv", index=False)
    folder = cli(f"{table} model=gnb cv=holdout cv.test_size=0.4 cv.nested=false").folder
    assert pd.read_csv(folder / "0_gnb" / "folds.csv")["n_test"].item() == pytest.approx(36, abs=2)
    assert re.search(r"hold-out, with (38|40|42)% of the rows", (folder / "methods.txt").read_text())
    filled = pd.read_csv(folder / "tables" / "tripod_ai.csv").query("Status == 'filled in'")["Item"]
    assert set(filled).isdisjoint({"11", "12c", "12e", "12g", "15", "21"})


def test_a_note_on_adjustment_names_its_configuration(cli, table):
    out = cli(f"-m {table} model=gnb confounders=none,adjust confounders.columns=[x0]").out
    assert "For naive Bayes (adjusted): Adjusted within each fold" in out


def test_fits_that_do_not_converge_are_counted_once(cli, table):
    result = cli(f"-m {table} model=mlp,lr model.max_iter=2 model.grid={{}} selector=none")
    assert result.out.count("did not converge") == 1
    # Three inner folds in each of five, and the refit that gives a linear model's odds ratios.
    assert "35 fits did not converge" in result.out
    assert "did not converge" not in cli(f"{table} model=lr").out
    notes = hwad.evaluate(MLPClassifier(solver="sgd", max_iter=2), cohorts.dataset(), selector=hwad.Anova("all")).notes
    assert notes[-1].startswith("15 fits did not converge")


@pytest.mark.parametrize("visits", [1, 6])
def test_nothing_shared_describes_a_handful_of_people_or_a_local_path(visits, cli, tmp_path):
    table = simulated.clinic(signal=1).assign(site=["Tiny clinic", *"AB" * 59, "A"], smoker=[0] * 118 + [1] * 2)
    table.loc[0, ["age", "sex"]] = [103, "X"]
    (private := tmp_path / "ward seven").mkdir()
    table.loc[table.index.repeat([visits, *[1] * 119])].to_csv(private / "t.csv", index=False)
    options = [f"dataset.path={private / 't.csv'}", "dataset.target=dx", "model=gnb", "cv=nested,leave_site_out"]
    result = cli(["-m", "dataset=table", *options, "dataset.where=subject != S00007"])
    assert "The score of A includes 1 site of under 5 people" in result.out
    folder = result.folder
    text = shared_text(folder)
    assert [
        each for each in ("Tiny clinic", "sex: X", "to 103", "S00007", "ward seven", tmp_path.name) if each in text
    ] == []
    assert "dataset.path=t.csv" in text
    subgroups = pd.read_csv(folder / "tables" / "subgroups.csv")["Subgroup"]
    assert subgroups.str.fullmatch("(site: [AB]|sex: [FM]), with rarer levels").sum() == 3
    assert pd.read_csv(folder / "tables" / "sites.csv")["Rows"].sum() == 118 + visits
    # One row was filtered out, which neither a count nor a difference of counts may show.
    assert ("<5 rows left out" in html.unescape(text), f"{119 + visits} rows" in text) == (True, False)
    flow = pd.read_csv(folder / "tables" / "flow.csv")["Rows"]
    assert (flow[:2].isna().all(), flow[2]) == (True, 118 + visits)
    diagram = html.unescape((folder / "figures" / "flow.svg").read_text())
    assert all(words in diagram for words in ("about 120 rows", "<5 left out", f"Evaluated: {118 + visits} rows"))
    assert subgroups.str.contains("age: from").any()
    # With the few smokers hidden, the count of the others would show them.
    shown = pd.read_csv(folder / "tables" / "cohort.csv")["Variable"]
    assert (shown.str.startswith("sex").sum(), shown.str.startswith("smoker").sum()) == (1, 0)


def test_a_class_of_a_few_people_gets_no_figure_of_its_own(cli, table, tmp_path):
    cohorts.frame().assign(y=[1] * 4 + [0] * 86).to_csv(tmp_path / "cohort.csv", index=False)
    folder = cli(f"{table} model=gnb cv.outer_folds=2 cv.inner_folds=2").folder
    (row,) = pd.read_csv(folder / "summary.csv").itertuples()
    assert (np.isnan(row.sensitivity_mean), np.isnan(row.specificity_mean)) == (True, False)
    assert not (folder / "figures" / "confusion.svg").exists()
    assert pd.read_csv(folder / "tables" / "cohort.csv").filter(like="y = 1").isna().all().tolist() == [True]
    text = html.unescape(shared_text(folder))
    assert "90 rows (y = 0: >4, y = 1: <5)" in text
    assert re.findall(r"(?<![\w.>}])(?:86|4)(?: of the class| rows| participants)|[,&] ?(?:86|4) ?[,&]", text) == []


def test_a_confusion_cell_of_a_few_people_has_no_count(cli, table, tmp_path):
    cohorts.frame(signal=2.5).to_csv(tmp_path / "cohort.csv", index=False)
    folder = cli(f"{table} model=gnb").folder
    predictions = pd.read_csv(folder / "0_gnb" / "predictions.csv")
    cells = pd.crosstab(predictions["label"], predictions["predicted"]).to_numpy().ravel()
    (axis,) = draw_confusion(Comparison([load_sweep(folder)]).results).axes
    assert ((cells > 0) & (cells < 5)).any()
    assert [text.get_text().split()[0] for text in axis.texts] == ["<5" if 0 < n < 5 else str(n) for n in cells]


@given(st.lists(st.integers(0, 12), min_size=2, max_size=6))
def test_no_small_part_of_a_total_follows_by_subtraction(sizes):
    hidden = withheld(sizes)
    assert {index for index, size in enumerate(sizes) if 0 < size < 5} <= hidden
    assert len(hidden) != 1 or sum(sizes) < 5


def test_counts_in_notes_and_findings_are_masked_only_when_small():
    text = "2 of 1,920 rows left out. 12 of 918 rows left out. Identical rows (3 surplus). 1,003 cells. 2 columns."
    shown = "<5 rows left out. 12 rows left out. Identical rows (<5 surplus). 1,003 cells. 2 columns."
    assert without_small_counts(text) == shown


def test_a_hold_out_of_a_few_people_is_refused(cli, table, tmp_path):
    cohorts.frame(20).to_csv(tmp_path / "cohort.csv", index=False)
    assert "fewer than 5 people" in cli(f"{table} cv=holdout", code=2).err


def test_bins_are_joined_until_they_hold_five_people():
    codes, people = np.repeat([0, 1, 2, 5, 6], [3, 3, 8, 9, 2]), np.r_[:6, [6] * 8, 7:18]
    assert merged_bins(codes, people).tolist() == [0] * 6 + [2] * 19


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("hwad 'hydra.searchpath=[file:///a/b/mine]'", "hwad 'hydra.searchpath=[mine]'"),
        ("python /opt/x/run.py -m dataset.path=/a/b.csv,../c/d.csv", "python run.py -m dataset.path=b.csv,d.csv"),
        ("hwad validate '/a b/m.hwad' 'C:\\\\x\\\\t.csv' --out=/a/b", "hwad validate m.hwad t.csv --out=b"),
        (
            "hwad -cd ~/a/mine dataset=a/t.yaml hydra/launcher=slurm",
            "hwad -cd mine dataset=t.yaml hydra/launcher=slurm",
        ),
        (
            "hwad 'dataset.drop=[tau [pg/mL]]' +model.weights=/a/b/w.h5",
            "hwad 'dataset.drop=[tau [pg/mL]]' +model.weights=w.h5",
        ),
    ],
)
def test_paths_are_cut_to_their_last_name(command, shown):
    assert shareable_command(command) == shown
    assert without_folders("No such file: '/a/b c/t.csv', in mg/dL/h") == "No such file: 't.csv', in mg/dL/h"


def own_table():
    return hwad.load_table(pd.read_csv("hidden.csv"), "y")


def test_no_output_replaces_an_input(cli, real, table, tmp_path, monkeypatch):
    shutil.copy(real("darwin.csv"), tmp_path)
    shutil.copy(tmp_path / "cohort.csv", tmp_path / "hidden.csv")
    monkeypatch.setenv("HWAD_DATA", str(tmp_path))
    (tmp_path / "t.yaml").write_text("path: cohort.csv\ntarget: y\n")
    (tmp_path / "mine" / "dataset").mkdir(parents=True)
    (tmp_path / "mine" / "dataset" / "own.yaml").write_text(f"_target_: {__name__}.own_table\n")
    (tmp_path / "link.csv").symlink_to("cohort.csv")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for command in (
        "export --out darwin.csv",
        "fit --out darwin.csv model=gnb",
        "fit --out t.yaml dataset=t.yaml",
        "export --out link.csv dataset=t.yaml",
        "export --out hidden.csv -cd mine dataset=own",
        "fit --out mine/dataset/own.yaml -cd mine dataset=own",
    ):
        assert "is an input" in cli(f"{command} --overwrite", code=2).err
    for out in ("cohort.csv/m", "m" * 250):
        assert "Cannot write" in cli(f"fit --out {out} {table}", code=2).err
    for out in ("run", "run/summary.csv"):
        assert "own files" in cli(f"fit --out {out} --overwrite {table} hydra.run.dir=run", code=2).err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
