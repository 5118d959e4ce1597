"""Tables with the label worked in stop before fitting, by every way in, and strong markers do not."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

import hwad
from hwad import HwadError
from hwad.leaks.guard import stopping_findings
from hwad.models.grids import checked_candidates
from hwad.models.own_splits import own_splits_sentence
from tests import cohorts, simulated

CLINIC = simulated.clinic()
ILL = (CLINIC["dx"] == "AD").to_numpy()
LOT = np.random.default_rng(3).random(120)
STAGE = np.random.default_rng(4).permutation(np.arange(120) % 3)


def codes(table, target="dx", **options):
    return [finding.code for finding in stopping_findings(hwad.load_table(table, target, **options))]


COPIES = {
    "with blanks": CLINIC.assign(grp=np.where(LOT < 0.2, np.nan, ILL)),
    "with errors": CLINIC.assign(grp=(ILL ^ (np.arange(120) < 6)) * 1),
    "recoded": CLINIC.assign(grp=np.where(ILL, -0.5, 17.25)),
    "as text": CLINIC.assign(grp=np.where(ILL, "Alzheimer", "healthy")),
    "as finer text": CLINIC.assign(grp=np.where(ILL, np.array(["early", "late", "mixed"])[STAGE], "none")),
    "as a grade": CLINIC.assign(grp=ILL * (1 + STAGE)),
    "as codes": CLINIC.assign(
        grp=np.where(ILL, np.array([331.0, 290.4, 780.9])[STAGE], np.array([300.0, 401.9, 250.0])[STAGE])
    ),
    "as years of illness": CLINIC.assign(grp=ILL * (1 + 9 * LOT).round(1)),
    "of one class": CLINIC.assign(dx=np.array(["CN", "MCI", "AD"])[STAGE], grp=(STAGE == 2) * 1),
    "of a rare class": CLINIC.assign(dx=np.where(LOT < 0.07, "AD", "CN"), grp=(LOT < 0.07) * 1),
    "as empty cells": CLINIC.assign(grp=np.where(ILL, 50 + 30 * LOT, np.nan)),
}


@pytest.mark.parametrize("form", COPIES)
def test_a_copy_of_the_label_stops(form):
    with pytest.raises(HwadError, match=r"in grp\. .*drop=\['grp'\].*accept=\['label-copy'\]"):
        hwad.evaluate(GaussianNB(), hwad.load_table(COPIES[form], "dx"))
    assert codes(COPIES[form], drop=["grp"]) == []


def filled(table, statistic, blank):
    numbers = table.drop(columns="y").mask(blank)
    return numbers.fillna(numbers.groupby(table["y"]).transform(statistic)).round(4).assign(y=table["y"])


@pytest.mark.parametrize(
    ("statistic", "where"), [*product(["mean", "median"], ["scattered", "one column", "a block"]), ("mean", "scores")]
)
def test_cells_filled_by_class_stop(statistic, where):
    table = cohorts.frame(120, 12, signal=0)
    if where == "scores":
        table["x3"] = (27 + 2 * table["x3"]).round()
    blank = {
        "scattered": np.random.default_rng(0).random((120, 12)) < 0.1,
        "one column": (LOT < 0.3)[:, None] & (np.arange(12) == 3),
        "scores": (LOT < 0.2)[:, None] & (np.arange(12) == 3),
        "a block": (LOT < 0.3)[:, None] & (np.arange(12) < 6),
    }[where]
    assert codes(filled(table, statistic, blank), "y") == ["class-means"]
    whole = table.drop(columns="y").mask(blank)
    assert codes(whole.fillna(whole.agg(statistic)).assign(y=table["y"]), "y") == []


def test_rounded_means_and_means_by_class_and_sex_stop():
    table, random = cohorts.frame(300, 10, signal=0), np.random.default_rng(0)
    numbers = table.drop(columns="y").mask(random.random((300, 10)) < 0.3)
    for keys, digits in (([table["y"]], 1), ([table["y"], random.integers(2, size=300)], 4)):
        means = numbers.groupby(keys).transform("mean")
        assert codes(numbers.fillna(means).round(digits).assign(y=table["y"]), "y") == ["class-means"]


def test_outliers_replaced_by_their_classes_mean_stop_and_darwins_copied_blocks_do_not(real):
    darwin = pd.read_csv(real("darwin.csv"))
    numbers = darwin.drop(columns=["ID", "class"]).astype(float)
    cleaned = numbers.mask(numbers > numbers.quantile(0.9), numbers.groupby(darwin["class"]).transform("mean"))
    assert codes(pd.concat([cleaned, darwin["class"]], axis=1), "class") == ["class-means"]
    assert codes(darwin[sorted(darwin)], "class") == []


def smote(X, count, random):
    first = random.integers(len(X), size=count)
    second = np.argsort(((X[first, None] - X) ** 2).sum(axis=-1), axis=1)[
        np.arange(count), random.integers(1, 6, count)
    ]
    return X[first] + random.random((count, 1)) * (X[second] - X[first])


@pytest.mark.parametrize(
    ("columns", "cases", "added", "digits"),
    [(40, 20, 80, 6), (4, 30, 70, 4), (15, 70, 30, 2), (10, 8, 200, 3), (10, 40, 220, 2)],
)
def test_interpolated_rows_stop(columns, cases, added, digits):
    random = np.random.default_rng(0)
    X = random.normal(size=(100 + cases, columns))
    table = pd.DataFrame(np.vstack([X, smote(X[100:], added, random)]).round(digits)).add_suffix("m")
    table["y"] = (np.arange(len(table)) >= 100) * 1
    assert codes(table.sample(frac=1, random_state=0), "y") == ["oversampled"]
    assert codes(table[: 100 + cases], "y") == []


def test_strong_markers_do_not_stop():
    markers = {
        "separating": (10 * ILL + 5 * LOT).round(1),
        "score": 10 * ILL + np.arange(120) % 10,
        "scan": np.where(ILL ^ (np.arange(120) < 14), "positive", "negative"),
        "rating": (1.5 + 2.5 * (ILL - 0.5) + 4 * (LOT - 0.5)).round().clip(0, 3),
    }
    assert codes(simulated.clinic(signal=4).assign(**markers)) == []


def test_an_accepted_finding_runs_and_marks_the_result(cli, tmp_path):
    COPIES["with errors"].to_csv(tmp_path / "t.csv", index=False)
    command = "dataset=table dataset.path=t.csv dataset.target=dx model=gnb"
    error = cli(command, code=2).err
    assert (error.count("\n"), [each.name for each in tmp_path.iterdir()]) == (1, ["t.csv"])
    assert "SERIOUS [label-copy]" in cli(f"audit {command}").out
    assert "Did you mean 'label-copy'" in cli(f"{command} dataset.accept=[label_copy]", code=2).err
    dropped, accepted = (cli(f"{command} {remedy}") for remedy in re.findall(r'"dataset\.\S+"', error))
    assert "inflated" not in dropped.out
    assert "inflated" in accepted.out
    assert "inflated" in (accepted.folder / "report.html").read_text()
    assert "label-copy" in pd.read_csv(accepted.folder / "summary.csv")["serious_findings"][0]
    found = hwad.evaluate(GaussianNB(), hwad.load_table(tmp_path / "t.csv", "dx"), accept=["label-copy"])
    assert "inflated" in " ".join(found.notes)


def by_hand(kind):
    """A user's own loader, which builds its Dataset without hwad's reader."""
    table, who, _ = simulated.visits([4] * 60)
    y = (table.pop("dx") == "AD").to_numpy().astype(int)
    extra = {"named": {"subject": who}, "lost": {}, "copy": {"subject": who, "grp": y}}[kind]
    return hwad.Dataset("mine", table.assign(**extra), y, ("CN", "AD"), np.arange(240))


def through_load_table():
    return hwad.load_table(simulated.visits([4] * 60)[0], "dx")


def test_a_users_own_loader_gets_the_same_guards_and_its_remedies_work(cli, tmp_path):
    (folder := tmp_path / "mine" / "dataset").mkdir(parents=True)
    (folder / "own.yaml").write_text(f"_target_: {__name__}.by_hand\nkind: named\n")
    (folder / "wrapped.yaml").write_text(f"_target_: {__name__}.through_load_table\n")
    command = "--config-dir mine dataset=own model=gnb"
    assert "10 predictors. The rows are taken as those of 60 people." in cli(f"fit --out m {command}").out
    assert "dataset.runs=20" in cli(f"{command} dataset.kind=lost", code=2).err
    assert "those of 20 people" in cli(f"audit {command} dataset.kind=lost dataset.runs=20").out
    assert "dataset.drop=[grp]" in cli(f"{command} dataset.kind=copy", code=2).err
    assert "inflated" not in cli(f"{command} dataset.kind=copy dataset.drop=[grp]").out
    assert "runs=20; if they are different people, add independent=True" in cli("-cd mine dataset=wrapped", code=2).err


def test_arrays_and_changed_datasets_get_the_same_guards():
    table, who, _ = simulated.visits([4] * 60)
    X, y = table.drop(columns="dx").to_numpy(), table["dx"].to_numpy()
    with pytest.raises(HwadError, match="runs=20; if they are different people, add independent=True"):
        hwad.evaluate(GaussianNB(), X, y)
    people = [
        hwad.evaluate(GaussianNB(), X, y, **each) for each in ({"runs": 20}, {"groups": who}, {"independent": True})
    ]
    assert [each.summary["n_people"].item() for each in people] == [20, 60, 240]
    assert people[2].notes[0] == "Each person has one row."
    data = hwad.load_table(CLINIC, "dx")
    with pytest.raises(HwadError, match="label-copy"):
        hwad.evaluate(GaussianNB(), replace(data, X=data.X.assign(grp=data.y)))


def test_the_studies_remedies_work(cli):
    remedies = {each.code: each.remedy for each in hwad.audit_dataset(hwad.load_adni_synthetic(300))}
    assert "dataset.cognition=false" in remedies["defining-predictors"]
    assert "32 predictors" in cli("audit dataset=adni_synthetic dataset.participants=300 dataset.drop=[ADAS1*]").out
    assert "449 predictors" in cli("audit dataset=darwin_synthetic dataset.drop=[air_time1]").out
    found = hwad.audit_dataset(hwad.load_table(CLINIC.rename(columns={"tau": "MMSE"}), "dx"))
    assert '"dataset.drop=[MMSE]"' in found[0].remedy


@pytest.mark.parametrize(
    ("estimator", "grid", "rows", "named"),
    [
        (MLPClassifier(early_stopping=True), {}, 100, "MLPClassifier for early stopping"),
        (make_pipeline(MLPClassifier()), {"mlpclassifier__early_stopping": [False, True]}, 100, "MLPClassifier"),
        (GradientBoostingClassifier(n_iter_no_change=5), {}, 100, "GradientBoostingClassifier for early stopping"),
        (HistGradientBoostingClassifier(), {}, 20_000, "HistGradientBoostingClassifier for early stopping"),
        (type("Mine", (GaussianNB,), {"__module__": "mine"})(), {}, 100, "Any split that Mine makes"),
        (HistGradientBoostingClassifier(), {}, 100, None),
        (MLPClassifier(), {}, 100, None),
        (hwad.Network(), {}, 100, None),
    ],
)
def test_estimators_that_split_rows_by_themselves_are_named(estimator, grid, rows, named):
    sentence = own_splits_sentence(checked_candidates(estimator, grid, "own", "model"), rows)
    assert named in sentence if named else sentence is None


def test_the_methods_name_such_an_estimator_only_where_people_repeat(cli, table, tmp_path):
    command = f"{table} model=mlp +model.early_stopping=true model.max_iter=3 model.grid={{}} selector=none"
    assert "keeping people whole" not in (cli(command).folder / "methods.txt").read_text()
    cohorts.frame().assign(subject=np.arange(90) // 2).to_csv(tmp_path / "cohort.csv", index=False)
    assert "without keeping people whole by MLPClassifier" in (cli(command).folder / "methods.txt").read_text()
