"""Components from outside the package, against an independent Pipeline with GridSearchCV."""

import json

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import model_selection as splitters
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE, RFECV, SelectFpr, SelectKBest, mutual_info_classif
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)

import hwad
from tests import cohorts, plain
from tests.components import own

TABLE = cohorts.frame(120, 8, signal=0.9)
X, Y = TABLE.drop(columns="y"), TABLE["y"].to_numpy()
RAW = {"calibration": None, "threshold": None, "workers": 1}
FILES = {
    "selector/fpr": "_target_: sklearn.feature_selection.SelectFpr\ngrid: {alpha: [0.01, 0.6]}",
    "cv/shuffles": "_target_: sklearn.model_selection.StratifiedShuffleSplit\nn_splits: 4\ntest_size: 0.25",
    "scoring/f2": (
        "_target_: sklearn.metrics.make_scorer\nbeta: 2\n"
        "score_func: {_target_: hydra.utils.get_method, path: sklearn.metrics.fbeta_score}"
    ),
    "calibration/line": f"_target_: {own.__name__}.Platt",
    "threshold/median": f"_target_: {own.__name__}.MedianRisk",
    "explainer/weights": f"_target_: {own.__name__}.Coefficients",
    "resampling/tuned": f"_target_: {own.__name__}.Repeating\ngrid: {{share: [0.2, 0.4]}}",
    "preprocessing/centred": f"_target_: {own.__name__}.CentreBySite",
    "model/light": "_target_: lightgbm.LGBMClassifier\nn_estimators: 10\nmin_child_samples: 5\nverbose: -1",
}


@pytest.fixture
def mine(table, tmp_path):
    for name, text in FILES.items():
        (file := tmp_path / "mine" / f"{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    TABLE.assign(site=["a", "b", "c"] * 40).to_csv(tmp_path / "cohort.csv", index=False)
    return f"--config-dir mine {table}"


def test_five_components_from_yaml_files_equal_a_plain_search(cli, mine):
    chosen = "selector=fpr cv=shuffles scoring=f2 calibration=line threshold=median explainer=weights"
    result = cli(f"-m {mine} model=lr,gnb {chosen}", code=1)
    assert "GaussianNB' object has no attribute 'coef_'" in result.err
    job = result.folder / "0_lr"
    folds, found, stored = (
        pd.read_csv(job / "folds.csv"),
        pd.read_csv(job / "predictions.csv"),
        np.load(job / "shap.npz"),
    )
    steps = [("fpr", SelectFpr()), ("scale", StandardScaler()), ("model", LogisticRegression(max_iter=1000))]
    grid, scorer = {"fpr__alpha": [0.01, 0.6], "model__C": [0.5, 1, 2]}, make_scorer(fbeta_score, beta=2)
    outer = splitters.StratifiedShuffleSplit(4, test_size=0.25, random_state=42)
    for fold, (train, test) in enumerate(outer.split(X, Y)):
        features, labels, risks = X.iloc[train], Y[train], []
        search = GridSearchCV(Pipeline(steps), grid, scoring=scorer, cv=plain.folds(3, 42)).fit(features, labels)
        for fit, held in plain.folds(3, 42).split(features, labels):
            model, line = clone(search.best_estimator_).fit(features.iloc[fit], labels[fit]), own.Platt()
            line.fit(model.decision_function(features.iloc[held]), labels[held])
            risks.append(line.predict_proba(model.decision_function(X.iloc[test])))
        risk, record, best = np.mean(risks, axis=0), folds.iloc[fold], search.best_estimator_
        np.testing.assert_allclose(found.query(f"fold == {fold}")["p_1"], risk, atol=1e-9)
        assert record["fbeta_score_beta_2"] == pytest.approx(fbeta_score(Y[test], risk >= 0.5, beta=2))
        assert json.loads(record["params"]) == {"selector__alpha": best["fpr"].alpha, "C": best["model"].C}
        assert json.loads(record["selected_features"]) == list(best["fpr"].get_feature_names_out())
        expected = best["fpr"].inverse_transform(best[:2].transform(X.iloc[np.sort(test)]) * best["model"].coef_)
        np.testing.assert_allclose(stored["values"][stored["fold"] == fold, :, 0], expected, atol=1e-5)
    (summary,) = pd.read_csv(result.folder / "summary.csv").itertuples()
    assert summary.fbeta_score_beta_2_ci_low < folds["fbeta_score_beta_2"].mean() < summary.fbeta_score_beta_2_ci_high
    methods = (result.folder / "methods.txt").read_text()
    said = [
        "was SelectFpr.",
        "StratifiedShuffleSplit (number of splits 4, test size 0.25)",
        "by Platt",
        "by MedianRisk",
    ]
    said += [
        "by Coefficients",
        "maximised fbeta_score_beta_2 over the selector's alpha (0.01 or 0.6) and the inverse penalty C (",
    ]
    assert [each for each in said if each not in methods] == []
    assert "SHAP" not in (result.folder / "tables" / "shap_units.tex").read_text() + methods


def first_fold(evaluation):
    chosen = evaluation.predictions.query("fold == 0")
    test = chosen["row"].to_numpy()
    return np.setdiff1d(np.arange(len(Y)), test), test, chosen["p_1"].to_numpy()


MIXED = X.assign(x3=X["x3"].mask(X.index % 9 == 0), sex=["f", "m", "m"] * 40)
BY_NAME = make_column_transformer((OneHotEncoder(), ["sex"]), (SimpleImputer(), ["x0", "x3"]))
SCALE = StandardScaler()


@pytest.mark.parametrize(
    ("table", "options", "grid", "steps"),
    [
        (X, {"selector": PCA()}, {"selector__n_components": [2, 5]}, {"selector": PCA(), "scale": SCALE}),
        (X, {"selector": SelectFpr()}, {"selector__alpha": [1e-99, 0.3]}, {"selector": SelectFpr(), "scale": SCALE}),
        (X, {"selector": MinMaxScaler([-1, 1])}, {}, {"selector": MinMaxScaler((-1, 1)), "scale": SCALE}),
        (X, {"preprocessing": RobustScaler()}, {}, {"preprocessing": RobustScaler()}),
        (X, {"preprocessing": PolynomialFeatures()}, {"preprocessing__degree": [1, 2]}, None),
        (
            MIXED.drop(columns="sex"),
            {"preprocessing": make_pipeline(KNNImputer(), SCALE)},
            {},
            {"a": KNNImputer(), "b": SCALE},
        ),
        (MIXED, {"preprocessing": BY_NAME}, {}, None),
        (X, {"selector": hwad.Anova(3)}, {}, {"a": hwad.Preprocessing(), "b": hwad.Anova(3), "c": SCALE}),
    ],
)
def test_steps_are_tuned_with_the_model(table, options, grid, steps):
    found = hwad.evaluate(
        LogisticRegression(), table, Y, grid=grid | {"C": [0.01, 1]}, **{"selector": None} | options, **RAW
    )
    train, test, risk = first_fold(found)
    pipeline = Pipeline([*(steps or options).items(), ("z", LogisticRegression())])
    search = GridSearchCV(pipeline, grid | {"z__C": [0.01, 1]}, scoring="roc_auc", cv=plain.folds(3, 42))
    np.testing.assert_allclose(
        risk, search.fit(table.iloc[train], Y[train]).predict_proba(table.iloc[test])[:, 1], atol=1e-6
    )


@pytest.mark.parametrize(
    "scoring", ["neg_log_loss", "matthews_corrcoef", "average_precision", "brier", "macro_f1", "mcc", "log_loss"]
)
def test_any_scorer_tunes_a_shortcuts_model_as_grid_search_does(scoring):
    forest, grid = RandomForestClassifier(8, random_state=0), {"max_depth": [1, 2, None], "max_features": [1, 6]}
    found = hwad.evaluate(forest, X, Y, grid=grid, scoring=scoring, selector=None, **RAW)
    train, test, _ = first_fold(found)
    name = {
        "brier": "neg_brier_score",
        "macro_f1": "f1_macro",
        "mcc": "matthews_corrcoef",
        "log_loss": "neg_log_loss",
    }.get(scoring, scoring)
    pipeline, prefixed = Pipeline([("s", SCALE), ("m", forest)]), {f"m__{key}": each for key, each in grid.items()}
    search = GridSearchCV(pipeline, prefixed, scoring=name, cv=plain.folds(3, 42)).fit(X.iloc[train], Y[train])
    assert list(json.loads(found.folds["params"][0]).values()) == list(search.best_params_.values())
    assert abs(found.folds[scoring][0]) == pytest.approx(abs(get_scorer(name)(search, X.iloc[test], Y[test])))


@pytest.mark.parametrize("scoring", ["brier", "neg_log_loss"])
def test_the_better_model_wins_whichever_way_the_metric_runs(scoring):
    models = {"blind": LogisticRegression(C=1e-6), "seeing": LogisticRegression()}
    found = hwad.evaluate(models, cohorts.dataset(rows=300, signal=2), scoring=scoring, selector=None, **RAW)
    assert found.summary["model"].tolist() == ["seeing", "blind"]
    assert "It leads blind by 0." in found.verdict
    assert "The data support this difference" in found.verdict


@pytest.mark.xdist_group("shap")
@pytest.mark.parametrize("wrap", [lambda rfe: rfe, lambda rfe: make_pipeline(rfe, LogisticRegression())])
def test_a_selector_inside_the_model_is_reported(wrap, tmp_path):
    model = wrap(RFE(LogisticRegression(), n_features_to_select=2))
    found = hwad.evaluate(model, X, Y, selector=None, explainer=hwad.Explainer(max_rows=10), **RAW)
    assert set(found.folds["selected_features"]) == {'["x0", "x1"]'}
    assert np.abs(found.shap[42]["values"]).sum(axis=(0, 2)).astype(bool).tolist() == [True] * 2 + [False] * 6
    assert (
        "RFE (estimator logistic regression (LogisticRegression), number of features to select 2)"
        in found.comparison.results[0].description["methods"]["model"]
    )


@pytest.mark.xdist_group("shap")
@pytest.mark.parametrize(
    ("options", "used"),
    [({"selector": PCA(4)}, list(MIXED)), ({"preprocessing": BY_NAME, "selector": PCA(3)}, ["x0", "x3", "sex"])],
)
def test_values_behind_a_mixing_step_belong_to_the_tables_columns(options, used):
    found = hwad.evaluate(LogisticRegression(), MIXED, Y, explainer=hwad.Explainer(max_rows=20), **options, **RAW)
    stored = found.shap[42]
    importance = pd.Series(np.abs(stored["values"]).mean(axis=(0, 2)), stored["features"])
    assert json.loads(found.folds["selected_features"][0]) == used == list(importance.index[importance > 0])
    assert importance.idxmax() in {"x0", "x1"}
    risks = found.predictions.set_index("row")["p_1"][stored["row"]]
    np.testing.assert_allclose((stored["base"] + stored["values"].sum(axis=1))[:, 0], risks, atol=1e-5)


PEOPLE = np.arange(120) // 3


@pytest.mark.parametrize(
    "cv", [splitters.KFold(4, shuffle=True), splitters.LeaveOneOut(), [(range(100), range(99, 120))]]
)
def test_a_splitter_that_parts_a_person_is_refused(cv):
    with pytest.raises(hwad.HwadError, match="on both sides of a split"):
        hwad.evaluate(GaussianNB(), X, Y, groups=PEOPLE, cv=cv)


def test_no_step_meets_a_person_on_both_sides():
    options = {"preprocessing": own.Strangers(), "resampling": own.Repeating(), "groups": PEOPLE, "workers": 1}
    assert len(hwad.evaluate(GaussianNB(), X, Y, cv=splitters.GroupKFold(4), **options).folds) == 4
    model = hwad.fit(GaussianNB(), X, Y, selector=RFECV(LogisticRegression(), cv=3), groups=PEOPLE, workers=1)
    folds = model.trained.tuned.transform.steps[1].estimator.cv
    assert [set(PEOPLE[train]) & set(PEOPLE[test]) for train, test in folds] == [set()] * 3


def test_an_inner_cv_that_cannot_keep_people_whole_is_refused():
    with pytest.raises(hwad.HwadError, match="cannot keep people whole"):
        hwad.evaluate(BaggingClassifier(RFECV(LogisticRegression())), X, Y, groups=PEOPLE)


def test_a_model_that_picks_columns_gets_the_tables_or_is_refused():
    model = make_pipeline(make_column_transformer((SCALE, [1, 2])), LogisticRegression())
    assert set(hwad.evaluate(model, X, Y, selector=None).folds["selected_features"]) == {'["x1", "x2"]'}
    for table, selector in ((X, hwad.Anova(4)), (MIXED.iloc[:, ::-1], None)):
        with pytest.raises(hwad.HwadError, match="as `preprocessing`"):
            hwad.evaluate(model, table, Y, selector=selector)


@pytest.mark.parametrize(
    "step", [SimpleImputer(add_indicator=True), KBinsDiscretizer(2), PolynomialFeatures(1, include_bias=False)]
)
def test_derived_columns_are_traced_to_their_source(step):
    found = hwad.evaluate(GaussianNB(), MIXED, Y, preprocessing=step, selector=SelectKBest(k=1), **RAW)
    assert set(found.folds["selected_features"]) <= {'["x0"]', '["x1"]'}


def test_the_card_names_any_part_that_keeps_the_table():
    assert (
        "holds training rows (in KernelPCA)" in hwad.fit(LogisticRegression(), X, Y, selector=KernelPCA(2), cv=2).card
    )


class BySites:
    def split(self, X, y, groups, sites):
        return splitters.GroupKFold(2).split(X, y, sites)


def test_folds_of_several_sites_are_not_tested():
    data = hwad.load_table(TABLE.assign(site=["a", "b", "c", "d"] * 30), "y")
    assert (
        "no intervals or tests, because its folds are sites" in hwad.evaluate(GaussianNB(), data, cv=BySites()).verdict
    )


def width(cv, seeds=42):
    row = hwad.evaluate(GaussianNB(), X, Y, cv=cv, seeds=seeds, selector=None, **RAW).summary.iloc[0]
    return row["roc_auc_ci_high"] - row["roc_auc_ci_low"]


def test_repeating_the_same_rows_or_folds_adds_no_precision():
    assert width(splitters.StratifiedKFold(5), range(6)) == pytest.approx(width(splitters.StratifiedKFold(5)))
    repeated = width(splitters.RepeatedStratifiedKFold(n_splits=5, n_repeats=4))
    assert repeated == pytest.approx(width(hwad.NestedCV(), range(4)), rel=0.1)


def test_folds_that_suit_no_test_get_none_and_the_verdict_says_why(tmp_path):
    ordered = hwad.evaluate(
        {"a": GaussianNB(), "b": LogisticRegression()}, X, Y, cv=splitters.TimeSeriesSplit(3), **RAW
    )
    assert "no intervals or tests, because its folds follow the order of the rows" in ordered.verdict
    assert ordered.pairwise.empty
    assert ordered.summary["roc_auc_ci_low"].isna().all()
    single = hwad.evaluate(GaussianNB(), X[:40], Y[:40], cv=splitters.LeaveOneOut(), selector=None, **RAW)
    assert single.summary["roc_auc_mean"].item() == pytest.approx(roc_auc_score(Y[:40], single.predictions["p_1"]))
    assert "predictions are pooled" in single.save(tmp_path / "out").read_text()


def test_a_regressor_calibrates_as_the_built_in_one_does():
    ours, theirs = (
        hwad.evaluate(GaussianNB(), X, Y, calibration=each).predictions
        for each in (hwad.Calibration("isotonic"), IsotonicRegression(out_of_bounds="clip"))
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_step_that_draws_from_the_global_generator_is_seeded():
    first, second = (
        hwad.evaluate(GaussianNB(), X.round(), Y, selector=SelectKBest(mutual_info_classif, k=4), cv=2) for _ in "12"
    )
    pd.testing.assert_frame_equal(first.predictions, second.predictions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selector": LogisticRegression()}, "selector must be a transformer"),
        ({"selector": PCA}, "selector must be a transformer"),
        ({"selector": PCA(), "grid": {"selector__components": [1]}}, "Did you mean 'n_components'"),
        ({"selector": PCA(-3)}, "n_components"),
        ({"selector": SelectFpr(alpha=1e-99)}, "kept no column"),
        ({"selector": None, "grid": {"selector__k": [1]}}, "switched off"),
        ({"preprocessing": own.CentreBySite()}, "asks for each row's site"),
        ({"cv": splitters.KFold(500)}, "KFold cannot split"),
        ({"cv": splitters.LeavePOut(3)}, "10,000 splits"),
        ({"scoring": make_scorer(fbeta_score, beta=1, pos_label="AD")}, "coded from 0"),
        ({"scoring": fbeta_score}, "make_scorer"),
        ({"calibration": IsotonicRegression()}, "add up to 1"),
        ({"threshold": own.Platt()}, "threshold_"),
    ],
)
def test_a_wrong_component_is_explained(options, message):
    with pytest.raises(hwad.HwadError, match=message):
        hwad.evaluate(GaussianNB(), X, Y, **options)


def test_the_built_in_selectors_are_transformers():
    groups = {"a": ["x0", "x1"], "b": ["x2", "x3"], "c": ["x4", "x5"]}
    np.testing.assert_array_equal(clone(hwad.Anova(3)).fit_transform(X, Y), SelectKBest(k=3).fit_transform(X, Y))
    assert list(hwad.GfsSr(1, trees=10).fit(X, Y, feature_groups=groups).get_feature_names_out()) == groups["a"]


def test_lightgbm_and_a_sampler_are_saved_and_need_no_trust(cli, mine, tmp_path):
    cli(f"fit --out m {mine} model=light resampling=tuned resampling.share=0.3 selector=none calibration=none")
    cli("predict m cohort.csv --out p.csv")
    light = LGBMClassifier(n_estimators=10, min_child_samples=5, verbose=-1, random_state=42, n_jobs=1)
    scaled = SCALE.fit_transform(X.to_numpy())
    light.fit(*own.Repeating(0.3, random_state=42).fit_resample(scaled, Y))
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv")["p_1"], light.predict_proba(scaled)[:, 1])


@pytest.mark.xdist_group("shap")
def test_a_users_class_loads_only_when_it_is_trusted_and_gets_the_new_tables_sites(cli, mine, tmp_path):
    name = f"{own.__name__}.CentreBySite"
    result = cli(f"fit --out m {mine} model=lr model.C=1 preprocessing=centred selector=none calibration=none")
    assert f"--trust {name}" in result.out
    assert "centring x0,x1," in (result.folder / "0_lr" / "hwad.log").read_text()
    assert f"--trust {name}" in cli("predict m cohort.csv --out p.csv", code=2).err
    assert "was not opened" in cli("predict m cohort.csv --out p.csv --trust os.system", code=2).err
    cli(f"predict m cohort.csv --out p.csv --trust {name} --explain 1")
    centred = X - X.groupby(np.arange(120) % 3).transform("mean")
    expected = LogisticRegression(max_iter=1000).fit(centred, Y).predict_proba(centred)[:, 1]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv")["p_1"], expected, atol=1e-6)
    cohorts.frame(60, 8, seed=1).assign(site="d").to_csv(tmp_path / "new.csv", index=False)
    assert "external" in cli(f"validate m new.csv --trust {name}").out
    with pytest.raises(hwad.HwadError, match="site"):
        hwad.load_model(tmp_path / "m", [name]).predict(X)


def test_annotations_may_name_types_that_are_imported_only_for_a_type_checker(cli, table, tmp_path):
    (tmp_path / "mine" / "threshold").mkdir(parents=True)
    (tmp_path / "mine" / "threshold" / "typed.yaml").write_text("_target_: typed_parts.Fixed\nvalue: 0.25")
    (tmp_path / "mine" / "typed_parts.py").write_text(
        "class Fixed:\n"
        "    def __init__(self, value: Risk):\n        self.value = value\n"
        "    def fit(self, risk: ArrayLike, y: ArrayLike) -> Fixed:\n        self.threshold_ = self.value\n"
    )
    folder = cli(f"--config-dir mine {table} model=gnb threshold=typed").folder
    assert set(pd.read_csv(folder / "0_gnb" / "folds.csv")["threshold"]) == {0.25}

    def share_right(estimator, X: ArrayLike, y: ArrayLike) -> float:  # noqa: F821
        return np.mean(estimator.predict(X) == y)

    folds = hwad.evaluate(GaussianNB(), X, Y, scoring=share_right, **RAW).folds
    np.testing.assert_allclose(folds["share_right"], folds["accuracy"])


def test_an_annotation_that_scikit_learn_cannot_evaluate_is_explained():
    class Typed(GaussianNB):
        def __init__(self, priors: ArrayLike = None):  # noqa: F821
            super().__init__(priors=priors)

    with pytest.raises(hwad.HwadError, match=r"Typed: name 'ArrayLike' .* in quotes"):
        hwad.evaluate(Typed(), X, Y)
