"""Saving, loading, predicting and validating."""

import io
import json
import pickle
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import hwad
from hwad.cli import fitting
from hwad.deploy.parts import parts_of
from hwad.report.comparison import Comparison
from hwad.report.verdict import verdict
from hwad.results.sweep import load_sweep
from hwad.studies.adni.synthetic import synthetic_adni_table
from tests import cohorts, plain, simulated

ROOT = Path(__file__).parents[2]
QUICK = {
    "rf": "model.n_estimators=5",
    "et": "model.n_estimators=5 calibration=none",
    "xgb": "model.n_estimators=5 calibration=temperature",
    "mlp": "model.max_iter=20",
    "svm": "preprocessing=knn calibration=sigmoid",
    "lr": "confounders=adjust confounders.columns=[x5]",
    "stacking": (
        "model.estimators.rf.n_estimators=3 model.estimators.xgb.n_estimators=3 model.estimators.mlp.max_iter=5"
    ),
    "knn": "",
    "gnb": "",
    "auto": "",
}


@pytest.fixture
def fit(cli, table, monkeypatch):
    """Fits without drawing a report, and returns the model as it was before saving."""
    monkeypatch.setattr("hwad.cli.reports.write_report", lambda *_: None)
    kept, train = [], fitting.train_final
    monkeypatch.setattr(fitting, "train_final", lambda *given: kept.append(train(*given)) or kept[-1])

    def run(out, overrides, data=table):
        run.output = cli(f"fit --out {out} {data} {overrides}").out
        return kept[-1]

    return run


def in_new_process(script, folder):
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{script}"], cwd=folder, check=True
    )


@pytest.mark.xdist_group("shap")
def test_every_model_predicts_the_same_in_a_new_process(fit, tmp_path):
    cohorts.frame().assign(sex=["f", "m", None] * 30).mask(np.eye(90, 8, dtype=bool) & (np.arange(8) < 6)).to_csv(
        tmp_path / "cohort.csv", index=False
    )
    before = {}
    for name, overrides in QUICK.items():
        model = fit(name, f"model={name} {overrides} cv.outer_folds=2 selector=none")
        before[name] = model.predict(tmp_path / "cohort.csv")
        assert name in {"gnb", "mlp"} or ("holds training rows" in model.card) == (
            name in {"svm", "knn", "stacking", "auto"}
        )
        assert ("holds training rows" in fit.output) == ("holds training rows" in model.card)
    in_new_process(
        f"import hwad\nfor name in {list(QUICK)}: hwad.load_model(name).predict('cohort.csv').to_pickle(name + '.out')",
        tmp_path,
    )
    for name, expected in before.items():
        pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / f"{name}.out"), expected, check_exact=True)


@pytest.mark.xdist_group("keras")
def test_the_network_predicts_the_same_in_a_new_process(tmp_path):
    rows = cohorts.dataset().rows
    network = hwad.Network((8,), dropout=0.1, max_epochs=3, random_state=0).fit(rows.X, rows.y)
    (tmp_path / "net").write_bytes(skops.io.dumps([network, rows.X]))
    script = "import numpy, skops.io; TRUSTED = skops.io.get_untrusted_types(file='net')\n"
    in_new_process(script + "net, X = skops.io.load('net', TRUSTED); numpy.save('p', net.predict_proba(X))", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "p.npy"), network.predict_proba(rows.X))


def test_predictions_equal_plain_training_on_all_rows_in_any_column_order(fit, cli, tmp_path):
    model = fit("m", "model=lr selector.k=[2,4] calibration=isotonic")
    train, new = cohorts.frame(), cohorts.frame(seed=1).drop(columns="y")
    expected = plain.train_darwin("lr", 42, train.drop(columns="y").to_numpy(), train["y"], (2, 4)).predict_proba(
        new.to_numpy()
    )
    new.assign(note="extra", id=[f"{row:03}" for row in range(90)]).iloc[:, ::-1].rename(columns=str.upper).to_csv(
        tmp_path / "new.csv", index=False
    )
    cli("predict m new.csv --out p.csv --explain 2")
    found = hwad.read_csv(tmp_path / "p.csv", ["id"])
    np.testing.assert_allclose(found[["p_0", "p_1"]], expected.clip(0.5 / 91, 1 - 0.5 / 91), atol=1e-6)
    assert found["id"][7] == "007"
    assert (found["decision"] == (found["p_1"] >= model.trained.learned["threshold"])).all()
    assert set(found["conformal_set"]) <= {"{0}", "{1}", "{0|1}", "{}"}
    assert found["feature_1"].isin(["x0", "x1"]).mean() > 0.8
    assert "exists" in cli("predict m new.csv --out p.csv", code=2).err
    assert "is an input" in cli("predict m new.csv --out new.csv --overwrite", code=2).err
    new.drop(columns="x0").to_csv(tmp_path / "short.csv")
    assert "lacks the column x0" in cli("predict m short.csv --out q.csv", code=2).err


def test_strange_rows_are_flagged(fit):
    model, new = fit("m", "model=gnb"), cohorts.frame(seed=1)
    new.loc[0, "x2"], new.loc[1, "x0":"x3"] = 40, np.nan
    flags = model.predict(new)["flag"]
    assert flags[:2].tolist() == ["far_from_training", "mostly_missing"]
    assert (flags[2:] == "").all()


def test_the_shift_table_tells_no_values_of_a_handful_of_people(cli, tmp_path):
    def table(seed, rare):
        """Under each name, only the first `rare` rows have a value, the flag or the level."""
        frame, few = cohorts.frame(seed=seed), np.arange(90)[:, None] < rare
        return frame.assign(
            **{name: frame["x0"].where(few[:, index]) + 1 for index, name in enumerate(["gone", "new"])},
            flag=few[:, 2] * 1.0,
            allele=np.where(few[:, 3], "e4", "e3"),
        )

    old, new = table(0, [40, 3, 30, 30]), table(1, [3, 40, 2, 2])
    hwad.fit(GaussianNB(), hwad.load_table(old, "y"), workers=1).save(tmp_path / "m")
    new.to_csv(tmp_path / "new.csv", index=False)
    folder = cli("validate m new.csv").folder
    shift = pd.read_csv(folder / "tables" / "shift.csv", index_col="Predictor")
    found = shift["Standardised difference"]
    assert set(found.index[found.isna()]) == {"gone", "new", "flag", "allele"}
    assert found["x1"] == pytest.approx((new["x1"].mean() - old["x1"].mean()) / old["x1"].std())
    assert np.isnan([shift.loc["gone", "Missing here"], shift.loc["new", "Missing in training"]]).all()
    assert (folder / "tables" / "shift.tex").read_text().count("all but") == 2


def test_validation_leaves_out_training_rows_and_refits_nothing(fit, cli, tmp_path, monkeypatch):
    model, new = fit("m", "model=lr"), cohorts.frame(seed=1)
    monkeypatch.undo()
    new["x4"] += 3
    pd.concat([cohorts.frame()[:12], new]).to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    result = cli("validate m new.csv --prevalence 0.1")
    assert "12 of 102 rows left out: also in training" in result.out
    (row,) = pd.read_csv(result.folder / "summary.csv").itertuples()
    assert (row.evaluation, row.roc_auc_mean) == (
        "external",
        pytest.approx(roc_auc_score(new["y"], model.predict(new)["p_1"])),
    )
    assert row.roc_auc_ci_low < row.roc_auc_mean < row.roc_auc_ci_high
    assert pd.read_csv(result.folder / "tables" / "shift.csv")["Predictor"][0] == "x4"
    assert "prevalence of 10.0%" in (result.folder / "report.html").read_text()
    assert "also in training" in cli("validate m cohort.csv", code=2).err


def test_validation_asks_about_shared_ids_and_keeps_left_out_labels_out(fit, cli, tmp_path):
    for seed, name in enumerate(["cohort", "new"]):
        cohorts.frame(classes=3, seed=seed).assign(id=np.arange(90) + 60 * seed).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    fit("m", "model=gnb dataset.classes={0:[0],1:[2]}")
    assert "--shared-ids" in cli("validate m new.csv", code=2).err
    kept, dropped = (cli(f"validate m new.csv --shared-ids {choice}") for choice in ("keep", "drop"))
    assert "60 rows (y = 0: 30, y = 1: 30)" in kept.out
    assert "also in training" in dropped.out


def test_validation_knows_the_training_people_by_every_column_that_tied_rows(fit, cli, tmp_path):
    table, who, visit = simulated.visits([4] * 60)
    table = table.rename(columns={"dx": "y"}).assign(subject=who + 70, scan=[f"A{7 * row % 241}" for row in range(240)])
    table[(visit < 3) & (who < 40)].to_csv(tmp_path / "cohort.csv", index=False)
    table.assign(subject=table["subject"].map("{:05d}".format))[visit > 2].to_csv(tmp_path / "later.csv", index=False)
    for roles in ("dataset.id=scan dataset.group=subject", "dataset.id=scan", ""):
        fit("m", f"--overwrite model=gnb {roles} dataset.missing_values=[99]")
        assert "80 of 120 rows have the 'subject' of a training participant" in cli("validate m later.csv", code=2).err
        assert "taken as those of 20 people" in cli("validate m later.csv --shared-ids drop").out
    table.drop(columns=["subject", "scan"])[visit > 2].to_csv(tmp_path / "later.csv", index=False)
    assert "other visits of the training people cannot be recognised" in cli("validate m later.csv").out


@pytest.mark.parametrize(("columns", "digits"), [(4, "%.2f"), (12, "%.1f"), (60, "%.3g")])
def test_validation_knows_training_rows_that_were_saved_with_fewer_digits(columns, digits, fit, cli, tmp_path):
    old, new = cohorts.frame(columns=columns), cohorts.frame(1000, columns, seed=1)
    old.to_csv(tmp_path / "cohort.csv", index=False)
    fit("m", "model=gnb")
    pd.concat([old, new]).to_csv(tmp_path / "new.csv", index=False, float_format=digits)
    left_out = int(re.search(r"(\d+) of 1,090 rows left out: also in training", cli("validate m new.csv").out)[1])
    assert 88 <= left_out <= 91


def test_validation_finds_its_own_repeated_people_and_training_ids_in_other_forms(fit, cli, tmp_path):
    table, who, visit = simulated.visits([3] * 80)
    table = table.rename(columns={"dx": "y"})
    table.assign(subject=[f"S{each}" for each in who])[(visit == 1) & (who < 40)].to_csv(
        tmp_path / "cohort.csv", index=False
    )
    fit("m", "model=gnb")
    table.assign(kod=who * 37 % 1000)[who >= 40].to_csv(tmp_path / "new.csv", index=False)
    assert "120 rows (CN: " in (out := cli("validate m new.csv").out)
    assert "taken as those of 40 people" in out
    table.assign(scan=[f"S{each}_v2" for each in who])[visit == 2].to_csv(tmp_path / "new.csv", index=False)
    assert "40 of 80 rows have the 'scan' of a training participant" in cli("validate m new.csv", code=2).err


def test_a_person_named_by_two_columns_is_recognised(fit, cli, tmp_path):
    table, who, visit = simulated.visits([3] * 60)
    table = table.rename(columns={"dx": "y"}).assign(site=who % 3, number=who // 3)
    table[(visit < 3) & (who < 40)].to_csv(tmp_path / "cohort.csv", index=False)
    table[visit == 3].to_csv(tmp_path / "new.csv", index=False)
    fit("m", "model=gnb dataset.group=[site,number]")
    assert "40 of 60 rows left out: also in training" in cli("validate m new.csv --shared-ids drop").out


def test_strangers_who_match_by_chance_are_not_left_out(fit, cli, tmp_path):
    for name, rows in (("cohort", 120), ("new", 1000)):
        table = simulated.clinic(rows, seed=rows).rename(columns={"dx": "y"})
        coarse = table[["age", "sex", "y"]].assign(score=table["tau"] // 20, years=table["abeta"] // 70)
        coarse.to_csv(tmp_path / f"{name}.csv", index=False)
    fit("m", "model=gnb")
    assert "new: 1,000 rows" in cli("validate m new.csv").out
    assert "also in training" in cli("validate m cohort.csv", code=2).err


def test_no_saved_model_is_certain(fit, real, tmp_path):
    simulated.clinic(60, signal=4).rename(columns={"dx": "y"}).to_csv(tmp_path / "cohort.csv", index=False)
    found = fit("m", "model=lr").predict(new := simulated.clinic(1000, 9, signal=4).assign(hippo=3.5))
    assert not ((found["p_AD"] > 0.9) & (found["decision"] == "CN")).any()
    assert (found["decision"] == new["dx"]).mean() > 0.95
    far = fit("n", "model=lr").predict(new.assign(tau=1e6 * (new["tau"] - 400)))
    darwin = fit("d", "model=rf model.n_estimators=30", "dataset=darwin").predict(real("darwin.csv"))
    for each in (found, far, darwin):
        assert each.filter(regex="^p_").stack().between(0, 1, inclusive="neither").all()
    assert darwin["p_P"].max() == 1 - 0.5 / 175


@pytest.mark.parametrize(
    "change",
    [
        np.log10,
        lambda values: values / 1000,
        lambda values: values * 18,
        lambda values: values * np.nan,
        lambda values: values * 0 + 300,
        lambda values: values.where(values.index % 8 > 0, values * 1000),
    ],
)
def test_a_validation_on_other_units_opens_by_naming_the_column(change, fit, cli, tmp_path):
    for seed, name in enumerate(["cohort", "new"]):
        simulated.clinic(seed=seed, signal=2).rename(columns={"dx": "y"}).to_csv(tmp_path / f"{name}.csv", index=False)
    fit("m", "model=lr")
    assert "not comparable" not in cli("validate m new.csv").out
    (new := pd.read_csv(tmp_path / "new.csv")).assign(tau=change(new["tau"])).to_csv(tmp_path / "new.csv", index=False)
    (family,) = Comparison([load_sweep(cli("validate m new.csv").folder)]).families
    assert verdict(family, False).startswith("This cohort is not comparable with the training data in tau (")
    assert "Not comparable with the training data: tau" in cli("predict m new.csv --out p.csv").out


def test_names_and_local_paths_are_never_stored(fit, cli, table, tmp_path):
    cohorts.frame().assign(initials=[f"Name{max(row, 3)}" for row in range(90)]).to_csv(
        tmp_path / "cohort.csv", index=False
    )
    pd.read_csv(tmp_path / "cohort.csv").assign(carer=["Ann Bell", "Ann Bell", *["none", "spouse"] * 44]).to_csv(
        tmp_path / "cohort.csv", index=False
    )
    model = fit("m", "model=gnb selector=none dataset.where=initials!=Name40")
    assert model.predict(tmp_path / "cohort.csv")["flag"][0] == ""
    with zipfile.ZipFile(tmp_path / "m") as archive:
        stored = archive.read("model.json") + archive.read("card.md")
    assert (b"Name4" in stored, b"Ann" in stored, b"spouse" in stored) == (False, False, True)
    assert str(tmp_path).encode() not in stored
    assert "a saved model would store it" in cli(f"fit --out n {table} dataset.keep=[initials]", code=2).err


def first_part(model, kind):
    return next(part for part in parts_of(model.trained) if type(part).__name__ == kind)


def break_tree(model):
    state = (tree := first_part(model, "Tree")).__getstate__()
    state["nodes"]["left_child"][0] = 10**7
    tree.__setstate__(state)


def break_neighbours(model):
    state = (tree := first_part(model, "KDTree")).__getstate__()
    tree.__setstate__((state[0], state[1] + 10**7, *state[2:]))


def break_svm(model):
    svm = first_part(model, "SVC")
    svm.support_ = np.tile(svm.support_, 1000)


def break_booster(model):
    stored = json.loads((booster := first_part(model, "Booster")).save_raw("json"))
    stored["learner"]["gradient_booster"]["model"]["trees"][0]["split_indices"][0] = 10**7
    booster.load_model(bytearray(json.dumps(stored).encode()))


def break_light_booster(model):
    text = (booster := first_part(model, "Booster")).model_to_string()
    booster.model_from_string(re.sub(r"left_child=-\d", "left_child=99", text, count=1))


@pytest.mark.parametrize(
    ("target", "damage"),
    [
        ("sklearn.tree.DecisionTreeClassifier", break_tree),
        ("sklearn.ensemble.GradientBoostingClassifier", break_tree),
        ("sklearn.ensemble.BaggingClassifier", break_tree),
        ("sklearn.neighbors.KNeighborsClassifier", break_neighbours),
        ("xgboost.XGBClassifier", break_booster),
        ("lightgbm.LGBMClassifier", break_light_booster),
        ("sklearn.svm.SVC", break_svm),
    ],
)
def test_every_kind_of_damaged_tree_or_svm_is_refused(target, damage, fit, tmp_path):
    (tmp_path / "mine" / "model").mkdir(parents=True)
    (tmp_path / "mine" / "model" / "own.yaml").write_text(f"_target_: {target}\n")
    model = fit("m", "--config-dir mine model=own selector=none cv.outer_folds=2")
    assert hwad.load_model(tmp_path / "m").classes == ["0", "1"]
    damage(model)
    model.save(tmp_path / "m", overwrite=True)
    with pytest.raises(hwad.HwadError, match=r"damaged.*(links to a node|SVM disagree)"):
        hwad.load_model(tmp_path / "m")


def test_predict_skips_summary_rows(fit, cli, tmp_path):
    fit("m", "model=gnb")
    new = cohorts.frame(seed=1).rename(index="S{}".format)
    pd.concat([new, new.describe()]).to_csv(tmp_path / "new.csv", index_label="subject")
    out = cli("predict m new.csv --out p.csv").out
    assert "90 predictions" in out
    assert "Skipped 8 summary rows" in out


def test_an_empty_row_shifts_nobody_and_an_empty_column_is_named(fit, cli, tmp_path):
    fit("m", "model=gnb")
    cohorts.frame(seed=1).assign(x0=np.nan).drop(index=3).reindex(range(90)).to_csv(tmp_path / "new.csv", index=False)
    assert "Empty in every row, and so imputed: x0" in cli("predict m new.csv --out p.csv").out
    assert pd.read_csv(tmp_path / "p.csv")["id"][:5].tolist() == [1, 2, 3, 5, 6]


def test_an_adni_model_reads_adnimerge_and_its_card_leads_with_the_audit(fit, cli, tmp_path):
    model = fit("m", "model=lr dataset.participants=300 cv.nested=false", "dataset=adni_synthetic")
    assert model.card.split("\n\n")[1].startswith("**These scores are inflated by the table: scores that define")
    assert "KNN imputer" in model.card
    synthetic_adni_table(150, seed=1).to_csv(tmp_path / "other.csv", index=False)
    result = cli("validate m other.csv")
    assert "150 rows" in result.out
    assert "synthetic" in result.out


def test_models_are_not_overwritten(fit, cli, table, tmp_path):
    fit("m", "model=gnb")
    assert "--overwrite" in cli(f"fit --out m {table}", code=2).err
    assert len(list(tmp_path.glob("multirun/*/*"))) == 1


def test_what_only_a_pickle_can_hold_opens_only_when_pickle_is_trusted(tmp_path):
    model = hwad.fit(make_pipeline(FunctionTransformer(lambda X: X**2), GaussianNB()), cohorts.dataset())
    model.save(tmp_path / "m")
    assert "--trust pickle" in model.card
    for trusted in ([], ["builtins.print"]):
        with pytest.raises(hwad.HwadError, match="--trust pickle"):
            hwad.load_model(tmp_path / "m", trusted)
    new = cohorts.frame(seed=1)
    pd.testing.assert_frame_equal(hwad.load_model(tmp_path / "m", ["pickle"]).predict(new), model.predict(new))


def repacked(content, name, replacement):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for member in old.namelist():
            new.writestr(member, replacement if member == name else old.read(member))
    return buffer.getvalue()


def test_damaged_and_foreign_files_are_refused(fit, cli, tmp_path):
    fit("m", "model=gnb")
    good = (tmp_path / "m").read_bytes()
    middle = len(good) // 2
    files = [
        (good[:middle], "damaged"),
        (good[:middle] + b"\xff" * 8 + good[middle + 8 :], "damaged"),
        (pickle.dumps({"a": 1}), "no hwad model"),
        (repacked(good, "fitted.skops", skops.io.dumps({"trained": print})), "--trust builtins.print"),
        (repacked(good, "model.json", json.dumps({"format_version": 99})), "newer hwad"),
    ]
    for content, message in files:
        (tmp_path / "bad").write_bytes(content)
        assert message in cli("predict bad cohort.csv --out p.csv", code=2).err
    assert not (tmp_path / "p.csv").exists()
