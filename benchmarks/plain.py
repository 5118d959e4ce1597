"""What a user would write without hwad, with the folds spread over all cores. Each function is one script.

python -m benchmarks.plain FUNCTION '{"argument": "value", ...}'
"""

import json
import sys
import tempfile

import joblib
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, train_test_split

from tests import plain


def _held_out(seed, rows, proba):
    return pd.DataFrame({"seed": seed, "row": rows, "p": proba[:, -1]})


def _task_columns(tasks):
    return np.concatenate([np.arange(18 * (task - 1), 18 * task) for task in tasks])


def _nested(fold, y, configurations, seeds, outer=5):
    """Runs `fold` for every configuration, seed and outer fold, in the order of hwad's jobs."""
    splits = [
        (each, seed, *split)
        for each in configurations
        for seed in seeds
        for split in plain.folds(outer, seed).split(y, y)
    ]
    return pd.concat(Parallel(-1)(delayed(fold)(*split) for split in splits))


def nested_cv(X, y, models, seeds, sizes=((30, 60, 90),), tasks=(None,), explain=False):
    def fold(configuration, seed, train, test):
        subset, name, k = configuration
        own = X if subset is None else X[:, _task_columns(subset)]
        pipeline = plain.darwin_pipeline(plain.classifier(name, seed))
        tuned = plain.search(pipeline, plain.GRIDS.get(name), own[train], y[train], plain.folds(3, seed), k)
        if explain:
            import shap

            shap.TreeExplainer(tuned.best_estimator_[-1]).shap_values(tuned.best_estimator_[:-1].transform(own[test]))
        return _held_out(seed, test, plain.calibrated(tuned, own[train], y[train]).predict_proba(own[test]))

    return _nested(fold, y, [(subset, name, k) for subset in tasks for name in models for k in sizes], seeds)


def sweep(tables, **options):
    return pd.concat(nested_cv(*plain.read_darwin(path), **options) for path in tables)


def selectors(table, selector, models, seeds, sizes=(30, 60, 90), cached=False):
    """With `cached`, every pipeline shares one `memory=` folder."""
    X, y = plain.read_darwin(table)

    def fold(name, seed, train, test):
        pipeline, grid = plain.selecting(selector, plain.classifier(name, seed), seed, sizes)
        grid |= {f"model__{key}": values for key, values in plain.GRIDS.get(name, {}).items()}
        tuned = plain.grid_search(pipeline.set_params(memory=cache if cached else None), grid, X[train], y[train], seed)
        return _held_out(seed, test, plain.calibrated(tuned, X[train], y[train]).predict_proba(X[test]))

    with tempfile.TemporaryDirectory() as cache:
        return _nested(fold, y, models, seeds)


def random_search(table, model, seeds, space, trials):
    X, y = plain.read_darwin(table)

    def fold(name, seed, train, test):
        pipeline = plain.darwin_pipeline(plain.classifier(name, seed)).set_params(anova__k=30)
        options = {"n_iter": trials, "scoring": "roc_auc", "cv": plain.folds(3, seed), "random_state": seed}
        tuned = RandomizedSearchCV(pipeline, {f"model__{key}": each for key, each in space.items()}, **options)
        tuned.fit(X[train], y[train])
        return _held_out(seed, test, plain.calibrated(tuned, X[train], y[train]).predict_proba(X[test]))

    return _nested(fold, y, [model], seeds)


def smote(table, models, seeds):
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import Pipeline

    X, y = plain.read_darwin(table)

    def fold(name, seed, train, test):
        *steps, model = plain.darwin_pipeline(plain.classifier(name, seed)).steps
        pipeline = Pipeline([*steps, ("smote", SMOTE(random_state=seed)), model])
        tuned = plain.search(pipeline, plain.GRIDS.get(name), X[train], y[train], plain.folds(3, seed))
        return _held_out(seed, test, plain.calibrated(tuned, X[train], y[train]).predict_proba(X[test]))

    return _nested(fold, y, models, seeds)


def permutations(table, model, count):
    """The whole nested evaluation once more for each shuffle of the labels."""
    X, y = plain.read_darwin(table)
    for number in range(count):
        nested_cv(X, np.random.default_rng(number).permutation(y), [model], [42])
    return nested_cv(X, y, [model], [42])


def regression(table, model, seeds, sizes):
    X = pd.read_csv(table)
    X, y = X.drop(columns="score").to_numpy(), X["score"].to_numpy()

    def fold(seed, train, test):
        return _held_out(
            seed, test, plain.train_regressor(model, seed, X[train], y[train], sizes).predict(X[test])[:, None]
        )

    splits = [(seed, *split) for seed in seeds for split in KFold(5, shuffle=True, random_state=seed).split(X)]
    return pd.concat(Parallel(-1)(delayed(fold)(*split) for split in splits))


def survival(table, model, seeds, horizon):
    """scikit-survival with the grid of hwad's model, tuned by its own concordance. Nothing competes in the table."""
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    X = pd.read_csv(table)
    y, X = Surv.from_arrays(X.pop("status") == 1, X.pop("time")), X.to_numpy()
    cases = y["event"] & (y["time"] <= horizon)

    def fold(_, seed, train, test):
        estimator, grid = {
            "cox": (CoxPHSurvivalAnalysis(ties="efron"), {"model__alpha": [1, 10, 100]}),
            "rf": (RandomSurvivalForest(200, random_state=seed), {"model__min_samples_leaf": [15, 60]}),
        }[model]
        pipeline = plain.darwin_pipeline(estimator).set_params(anova="passthrough")
        tuned = GridSearchCV(pipeline, grid, cv=list(plain.folds(3, seed).split(train, cases[train])))
        curves = tuned.fit(X[train], y[train]).best_estimator_.predict_survival_function(X[test])
        return _held_out(seed, test, np.array([[1 - curve(horizon)] for curve in curves]))

    return _nested(fold, cases, [None], seeds)


def task_selection(table, budget, outer):
    X, y = plain.read_darwin(table)
    groups = [_task_columns([task]) for task in range(1, 26)]

    def fold(_, seed, train, test):
        chosen, _ = plain.gfs_sr(X[train], y[train], groups, budget, seed)
        own = X[:, np.concatenate([groups[index] for index in chosen])]
        return _held_out(seed, test, plain.search_forest(seed).fit(own[train], y[train]).predict_proba(own[test]))

    return _nested(fold, y, [None], [42], outer)


def adni(tables, models, categorical, scoring="balanced_accuracy", explain=False):
    """The hold-out of each exported table and model."""
    results = []
    for path in tables:
        X = pd.read_csv(path, dtype=dict.fromkeys(categorical, str)).drop(columns=["RID", "site"])
        y = pd.Index(["CN", "SMC", "EMCI", "LMCI", "AD"]).get_indexer(X.pop("DX_bl"))
        train, test = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=42)
        for name in models:
            model = plain.train_adni(name, 42, X.iloc[train], y[train], scoring=scoring, n_jobs=-1)
            results.append(_held_out(42, test, model.predict_proba(X.iloc[test])))
            if explain:
                import shap

                tuned = model.estimator.model if isinstance(model.estimator, plain.RawScores) else model.estimator
                background, rows = (tuned[:-1].transform(X.iloc[part]) for part in (train, test))
                if name == "lr":
                    shap.LinearExplainer(tuned[-1], background).shap_values(rows)
                else:
                    shap.KernelExplainer(tuned[-1].decision_function, shap.kmeans(background, 10)).shap_values(
                        rows, l1_reg=0, silent=True
                    )
    return pd.concat(results)


def fit(table, model, out):
    X, y = plain.read_darwin(table)
    joblib.dump(plain.train_darwin(model, 42, X, y), out)
    return nested_cv(X, y, [model], [42])


def predict(model, table):
    rows = pd.read_csv(table)
    risk = joblib.load(model).predict_proba(rows.drop(columns=["ID", "class"]).to_numpy())
    return pd.DataFrame({"id": rows["ID"], "p_H": risk[:, 0], "p": risk[:, 1]})


def validate(model, table):
    """Predictions and a bootstrap interval of the AUC alone."""
    X, y = plain.read_darwin(table)
    proba, draws = (joblib.load(model).predict_proba(X), np.random.default_rng(0).integers(len(y), size=(2000, len(y))))
    print(np.percentile([roc_auc_score(y[rows], proba[rows, 1]) for rows in draws], [2.5, 97.5]))
    return _held_out(42, np.arange(len(y)), proba)


def peer(table, models, seeds):
    """The closest protocol in nestkit. It calibrates one refitted model, so its probabilities differ."""
    from nestkit import NestedCVClassifier

    X, y = plain.read_darwin(table)
    for name in models:
        grid = {"anova__k": [30, 60, 90]} | {f"model__{key}": values for key, values in plain.GRIDS[name].items()}
        for seed in seeds:
            splits = {"outer_cv": plain.folds(5, seed), "inner_cv": plain.folds(3, seed)}
            pipeline = plain.darwin_pipeline(plain.classifier(name, seed))
            NestedCVClassifier(
                pipeline, grid, scoring="roc_auc", calibration_method="isotonic", n_jobs_outer=-1, **splits
            ).fit(X, y)
    return pd.DataFrame({"p": []})


if __name__ == "__main__":
    globals()[sys.argv[1]](**json.loads(sys.argv[2])).to_csv("plain.csv", index=False)
