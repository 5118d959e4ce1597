"""Designs by date, column and second file; searches; ComBat."""

import json
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, RandomizedSearchCV, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hwad
from tests import cohorts, plain

TABLE = cohorts.frame(120)
X, Y = TABLE.drop(columns="y"), TABLE["y"].to_numpy()
RAW = {"selector": None, "calibration": None, "threshold": None, "workers": 1}
PLAIN = make_pipeline(StandardScaler(), LogisticRegression())
DAYS = pd.Series(pd.Timestamp("2015-01-01") + pd.to_timedelta(np.random.default_rng(0).permutation(120) * 10, "D"))
WRITTEN = {
    "iso": DAYS.dt.strftime("%Y-%m-%d 10:30"),
    "day first": DAYS.dt.strftime("%d.%m.%Y"),
    "month first": DAYS.dt.strftime("%m/%d/%y"),
    "named": DAYS.dt.strftime("%d-%b-%Y"),
    "serial": (DAYS - pd.Timestamp("1899-12-30")).dt.days,
    "digits": DAYS.dt.strftime("%Y%m%d").astype(int),
    "typed": DAYS,
}


@pytest.mark.parametrize("form", WRITTEN)
def test_temporal_validation_trains_on_the_past_however_dates_are_written(form):
    table, past = TABLE.assign(seen=WRITTEN[form]), (DAYS < "2017-03-01").to_numpy()
    found = hwad.evaluate(
        LogisticRegression(), hwad.load_table(table, "y", date="seen"), cv=hwad.Temporal("2017-03-01"), **RAW
    )
    np.testing.assert_allclose(
        found.predictions["p_1"], PLAIN.fit(X[past], Y[past]).predict_proba(X[~past])[:, 1], atol=1e-6
    )
    assert len(hwad.load_table(table, "y", where="seen < 2017-03-01").y) == past.sum()
    assert len(hwad.load_table(table, "y", where="seen != 2015-01-11").y) == 119


def test_no_later_row_is_trained_on_and_no_earlier_person_is_scored():
    table = TABLE.assign(seen=DAYS, subject=np.arange(120) // 2)
    data = hwad.load_table(table, "y", date="seen")
    found = hwad.evaluate(GaussianNB(), data, cv=hwad.Temporal(test_size=0.25), **RAW)
    scored = table.iloc[found.predictions["row"]]
    assert scored["subject"].value_counts().tolist() == [2] * 15
    assert found.folds["n_train"].item() == (scored["seen"].min() > DAYS).sum()
    assert any("later visits of earlier people" in note for note in found.notes)


def test_a_year_is_compared_with_the_dates_years():
    assert (
        len(hwad.load_table(TABLE.assign(seen=WRITTEN["iso"]), "y", where="seen <= 2016").y)
        == (DAYS.dt.year <= 2016).sum()
    )


@pytest.mark.parametrize(
    ("dates", "cutoff", "message"),
    [
        ([f"0{row % 9 + 1}/0{row % 7 + 1}/2015" for row in range(120)], None, "day or the month first"),
        (DAYS.mask(DAYS.index == 3), None, "empty in 1 rows"),
        (DAYS, "2030-01-01", "first seen from 2015-01-01"),
        (DAYS, "spring", "not all dates"),
    ],
)
def test_unusable_dates_are_explained(dates, cutoff, message):
    with pytest.raises(hwad.HwadError, match=message):
        hwad.evaluate(
            GaussianNB(), hwad.load_table(TABLE.assign(seen=dates), "y", date="seen"), cv=hwad.Temporal(cutoff)
        )


def test_predefined_folds_equal_scikit_learns_and_their_column_is_no_predictor():
    folds = np.arange(120) % 4 - 1
    found = hwad.evaluate(LogisticRegression(), X.assign(part=folds), Y, cv=hwad.Predefined("part"), **RAW)
    np.testing.assert_allclose(
        found.folds["roc_auc"], cross_val_score(PLAIN, X, Y, cv=PredefinedSplit(folds), scoring="roc_auc")
    )
    with pytest.raises(hwad.HwadError, match="on both sides"):
        hwad.evaluate(GaussianNB(), X.assign(part=folds), Y, groups=np.arange(120) // 2, cv=hwad.Predefined("part"))


def test_every_configuration_is_scored_on_a_second_file_as_validate_scores_it(cli, table, tmp_path):
    own = cohorts.frame().assign(subject=[f"P{row}" for row in range(90)], sex=["f", "m"] * 45)
    new = cohorts.frame(60, seed=1).assign(subject=[f"Q{row}" for row in range(60)], sex=["f", "x", "m"] * 20)
    own.to_csv(tmp_path / "cohort.csv", index=False)
    second = pd.concat([own[:7], new, new[:2].assign(subject=["P20", "P21"], x0=9)]).iloc[:, ::-1]
    second.to_csv(tmp_path / "new.csv", index=False)
    command = f"-m {table} model=lr,gnb cv=external cv.path=new.csv evidence.baseline=[x2]"
    assert "cv.shared_ids=drop" in cli(command, code=2).err
    result = cli(f"{command} cv.shared_ids=drop")
    assert "9 of 69 rows left out: also in training" in result.out
    assert pd.read_csv(result.folder / "pairwise.csv")["test"].tolist() == ["paired bootstrap"]
    cli(f"fit --out m {table} model=lr")
    validated = cli("validate m new.csv --shared-ids drop").folder / "0_external"
    ours, theirs = (
        pd.read_csv(each / "predictions.csv")[["id", "label", "p_1"]] for each in (result.folder / "0_lr", validated)
    )
    pd.testing.assert_frame_equal(ours, theirs)
    assert "then `validate`" in cli(f"fit --out n {table} cv=external cv.path=new.csv cv.shared_ids=drop", code=2).err


def test_a_second_file_in_other_units_opens_the_verdict():
    other = cohorts.frame(seed=1).assign(x0=lambda table: 1000 + table["x0"])
    verdict = hwad.evaluate(GaussianNB(), cohorts.dataset(), cv=hwad.External(other)).verdict
    assert verdict.startswith("This cohort is not comparable with the training data in x0")


@pytest.mark.parametrize(
    ("model", "grid", "distributions"),
    [
        (LogisticRegression(), {"C": {"low": 1e-3, "high": 10, "log": True}}, {"C": stats.loguniform(1e-3, 10)}),
        (
            KNeighborsClassifier(),
            {"n_neighbors": {"low": 1, "high": 30}, "p": [1, 2]},
            {"n_neighbors": stats.randint(1, 31), "p": [1, 2]},
        ),
    ],
)
def test_random_search_equals_scikit_learns(model, grid, distributions):
    found = hwad.evaluate(model, X, Y, grid=grid, search=hwad.RandomSearch(6), **RAW).predictions.sort_values("row")
    pipeline = make_pipeline(StandardScaler(), model)
    space = {f"{pipeline.steps[1][0]}__{key}": each for key, each in distributions.items()}
    search = RandomizedSearchCV(pipeline, space, n_iter=6, scoring="roc_auc", cv=plain.folds(3, 42), random_state=42)
    np.testing.assert_allclose(
        found["p_1"], cross_val_predict(search, X, Y, cv=plain.folds(5, 42), method="predict_proba")[:, 1], atol=1e-6
    )


def test_optuna_search_equals_a_plain_study():
    grid = {"n_neighbors": {"low": 1, "high": 30}}
    folds = hwad.evaluate(KNeighborsClassifier(), X, Y, grid=grid, search=hwad.OptunaSearch(14), cv=2, **RAW).folds
    for (train, _), chosen in zip(plain.folds(2, 42).split(X, Y), folds["params"], strict=True):

        def objective(trial, train=train):
            pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier(trial.suggest_int("n_neighbors", 1, 30)))
            return cross_val_score(pipeline, X.iloc[train], Y[train], cv=plain.folds(3, 42), scoring="roc_auc").mean()

        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=42))
        study.optimize(objective, 14)
        assert json.loads(chosen) == study.best_params


@pytest.mark.parametrize("search", ["random", "optuna"])
def test_ranges_and_distributions_come_from_the_config_and_reach_a_saved_model(search, cli, table, tmp_path):
    ranges = "model.grid.C={low:0.01,high:10,log:true} selector.grid.C={_target_:scipy.stats.uniform,loc:0.5,scale:2}"
    command = f"{table} model=lr selector=lasso {ranges} cv.outer_folds=2"
    assert "Add search=random" in cli(command, code=2).err
    folder = cli(f"fit --out m {command} search={search} search.trials=3").folder
    chosen = pd.read_csv(folder / "0_lr" / "folds.csv")["params"].map(json.loads)
    assert all(0.5 <= each["selector__C"] <= 2.5 and 0.01 <= each["C"] <= 10 for each in chosen)
    assert "the selector's inverse penalty C (uniform (loc 0.5, scale 2))" in (folder / "methods.txt").read_text()
    assert len(hwad.load_model(tmp_path / "m").predict(TABLE)) == 120


def test_a_missing_extra_is_named_before_any_job(cli, table, tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.evaluation.searches.find_spec", lambda _: None)
    assert 'pip install ".[optuna]"' in cli(f"-m {table} model=lr search=grid,optuna", code=2).err
    assert not (tmp_path / "multirun").exists()


def at_sites(seed, signal=1.0, shift=2.0, rows=240, label_by_site=False):
    random = np.random.default_rng(seed)
    table, site = cohorts.frame(rows, 8, signal=signal, seed=seed), np.arange(rows) % 6
    table.iloc[:, :8] = (
        table.iloc[:, :8] * random.uniform(0.6, 1.6, (6, 8))[site] + shift * random.normal(size=(6, 8))[site]
    )
    if label_by_site:
        table["y"] = (random.random(rows) < np.where(site % 2, 0.8, 0.2)) * 1
    return table.assign(age=random.normal(70, 8, rows), site=np.array(list("abcdef"))[site])


@pytest.mark.parametrize("preserve", [[], ["age"]])
def test_combat_equals_sva(preserve):
    """The file has the first rows of `sva::ComBat(t(X), site, model.matrix(~age))`, by sva 3.46 on this table."""
    table = at_sites(0, rows=45).assign(x1=lambda table: table["x1"] + table["age"] / 10)
    columns = [f"x{index}" for index in range(8)]
    combat = hwad.Combat(preserve).fit(table[columns + preserve], sites=table["site"])
    stored = pd.read_csv(Path(__file__).parents[1] / "fixtures" / "combat_by_sva.csv")
    expected = stored.loc[stored["preserved"] == ("age" if preserve else "nothing"), columns]
    # A few rows alone are adjusted as they were among all.
    found = combat.transform(table.loc[:11, columns + preserve], sites=table["site"][:12])
    np.testing.assert_allclose(found[:, :8], expected, atol=1e-5)


def test_combat_leaves_an_unseen_site_and_coarse_columns_alone():
    table = at_sites(0).assign(x2=lambda table: table["x2"].gt(0) * 1.0)
    X, sites = table.iloc[:, :8], table["site"]
    combat = hwad.Combat().fit(X, sites=sites)
    np.testing.assert_array_equal(combat.transform(X, sites=["new"] * 240), X)
    assert (combat.transform(X, sites=sites) != X).any().tolist() == [column != "x2" for column in X]


def mean_auc(tables, cv, harmonisation):
    datasets = (hwad.load_table(table, "y", independent=True) for table in tables)
    return np.mean(
        [
            hwad.evaluate(LogisticRegression(), each, cv=cv, harmonisation=harmonisation, **RAW).folds["roc_auc"]
            for each in datasets
        ]
    )


def test_combat_helps_where_sites_add_noise_and_gains_nothing_from_a_site_that_carries_the_label():
    noisy = [at_sites(seed) for seed in range(4)]
    assert mean_auc(noisy, 5, hwad.Combat()) > mean_auc(noisy, 5, None) + 0.05
    confounded = [at_sites(seed, signal=0, label_by_site=True) for seed in range(4)]
    assert mean_auc(confounded, 5, None) > 0.7
    assert mean_auc(confounded, hwad.LeaveSiteOut(), hwad.Combat()) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("options", "preserve", "message"),
    [({}, "Y", "leaks"), ({}, "agee", "'age'"), ({"drop": "site"}, [], "row's site")],
)
def test_combat_refuses_the_label_and_needs_sites(options, preserve, message):
    with pytest.raises(hwad.HwadError, match=message):
        hwad.evaluate(
            GaussianNB(),
            hwad.load_table(at_sites(0), "y", independent=True, **options),
            harmonisation=hwad.Combat(preserve),
        )


@pytest.mark.parametrize("form", WRITTEN)
@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("seen >= 2016", DAYS.dt.year >= 2016),
        ("seen != 2016", DAYS.dt.year != 2016),
        ("seen in [2015, 2017]", DAYS.dt.year.isin([2015, 2017])),
        ("seen <= 2016-06", DAYS < "2016-07-01"),
    ],
)
def test_a_filter_compares_years_and_months_however_dates_are_written(form, where, kept):
    found = hwad.load_table(TABLE.assign(seen=WRITTEN[form]), "y", where=where)
    np.testing.assert_array_equal(found.X["x0"], TABLE["x0"][kept])


def test_a_test_part_is_never_trained_on():
    data = hwad.load_table(TABLE.assign(part=["train", "val", "test"] * 40), "y")
    with pytest.raises(hwad.HwadError, match="mark all but the test rows as train"):
        hwad.evaluate(GaussianNB(), data, cv=hwad.Predefined("part"))
