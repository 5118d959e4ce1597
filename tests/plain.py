"""Both studies in plain scikit-learn, using nothing of hwad: the tests' reference and the benchmarks' baseline."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor, StackingClassifier
from sklearn.feature_selection import (
    RFE,
    SelectFromModel,
    SelectKBest,
    SelectorMixin,
    VarianceThreshold,
    f_classif,
    f_regression,
    mutual_info_classif,
)
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from xgboost import XGBClassifier, XGBRegressor

EIGHT = ["lr", "svm", "knn", "gnb", "rf", "mlp", "xgb", "stacking"]
GRIDS = {
    "lr": {"C": [0.5, 1, 2]},
    "svm": {"C": [1, 5]},
    "knn": {"n_neighbors": [3, 5], "weights": ["uniform", "distance"]},
    "rf": {"max_depth": [None, 12]},
    "et": {"max_depth": [None, 12]},
    "mlp": {"alpha": [1e-4, 1e-3]},
    "xgb": {"max_depth": [4, 6]},
}
ADNI_GRIDS = {
    "lr": {"C": [0.01, 0.1, 1, 10]},
    "svm": {"estimator__C": [0.1, 1, 10], "estimator__gamma": ["scale", "auto"]},
    "rf": {
        "n_estimators": [100, 200],
        "max_depth": [None, 10],
        "max_features": ["sqrt", "log2"],
        "min_samples_leaf": [1, 2, 4],
        "bootstrap": [True, False],
    },
}


def read_darwin(path):
    table = pd.read_csv(path)
    return table.drop(columns=["ID", "class"]).to_numpy(float), (table["class"] == "P").to_numpy(int)


def folds(count, seed):
    return StratifiedKFold(count, shuffle=True, random_state=seed)


def classifier(name, seed):
    models = {
        "lr": LogisticRegression(max_iter=1000, random_state=seed),
        "svm": SVC(random_state=seed),
        "knn": KNeighborsClassifier(),
        "gnb": GaussianNB(),
        "rf": RandomForestClassifier(300, random_state=seed),
        "mlp": MLPClassifier((64, 32), max_iter=1000, random_state=seed),
        "xgb": XGBClassifier(
            n_estimators=300, learning_rate=0.1, subsample=0.9, colsample_bytree=0.9, random_state=seed, n_jobs=1
        ),
    }
    if name == "stacking":
        return StackingClassifier(list(models.items()), LogisticRegression(max_iter=1000, random_state=seed), cv=3)
    return ExtraTreesClassifier(300, random_state=seed) if name == "et" else models[name]


def adni_classifier(name, seed):
    return {
        "lr": LogisticRegression(max_iter=1000, class_weight="balanced", random_state=seed),
        "svm": OneVsRestClassifier(SVC(class_weight="balanced", random_state=seed)),
        "rf": RandomForestClassifier(class_weight="balanced", random_state=seed),
    }[name]


def darwin_pipeline(model):
    steps = [("impute", SimpleImputer(strategy="median")), ("anova", SelectKBest()), ("scale", StandardScaler())]
    return Pipeline([*steps, ("model", model)])


def adni_pipeline(model, X):
    numeric = list(X.select_dtypes("number"))
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    streams = ColumnTransformer(
        [
            ("numbers", make_pipeline(KNNImputer(), StandardScaler()), numeric),
            (
                "categories",
                make_pipeline(SimpleImputer(strategy="constant", fill_value="Missing"), one_hot),
                [name for name in X if name not in numeric],
            ),
        ]
    )
    return Pipeline(
        [("columns", streams), ("variance", VarianceThreshold()), ("anova", SelectKBest()), ("model", model)]
    )


def search(pipeline, grid, X, y, inner, sizes=(30, 60, 90), scoring="roc_auc", n_jobs=None):
    grid = {"anova__k": list(sizes)} | {f"model__{key}": values for key, values in (grid or {}).items()}
    with warnings.catch_warnings(action="ignore"):
        return GridSearchCV(pipeline, grid, scoring=scoring, cv=inner, n_jobs=n_jobs, error_score="raise").fit(X, y)


class Mrmr(SelectorMixin, BaseEstimator):
    def __init__(self, k=1):
        self.k = k

    def fit(self, X, y):
        relevance, correlations, self.chosen_ = f_classif(X, y)[0], np.abs(np.corrcoef(X.T)).clip(1e-3), []
        self.n_features_in_ = X.shape[1]
        for _ in range(self.k):
            scores = relevance / (correlations[self.chosen_].mean(axis=0) if self.chosen_ else 1)
            self.chosen_.append(max(sorted(set(range(X.shape[1])) - set(self.chosen_)), key=scores.__getitem__))
        return self

    def _get_support_mask(self):
        return np.isin(np.arange(self.n_features_in_), self.chosen_)


def selecting(name, model, seed, sizes, classes=2, l1_ratio=1.0):
    """A pipeline with another selector than ANOVA, and that selector's grid."""
    solver = "liblinear" if l1_ratio == 1 and classes == 2 else "saga"
    lasso = LogisticRegression(l1_ratio=l1_ratio, solver=solver, max_iter=1000, random_state=seed)
    selector, key = {
        "mutual_info": (SelectKBest(partial(mutual_info_classif, random_state=seed)), "k"),
        "lasso": (SelectFromModel(lasso, threshold=1e-5), "max_features"),
        "rfe": (RFE(LogisticRegression(max_iter=1000), step=0.05), "n_features_to_select"),
        "mrmr": (Mrmr(), "k"),
        "pca": (PCA(svd_solver="full"), "n_components"),
    }[name]
    first = [("first", StandardScaler())] if name in {"lasso", "rfe", "pca"} else []
    steps = [("impute", SimpleImputer(strategy="median")), *first, ("keep", selector), ("scale", StandardScaler())]
    grid = {f"keep__{key}": list(sizes)} | ({"keep__estimator__C": [0.1, 1]} if name == "lasso" else {})
    return Pipeline([*steps, ("model", model)]), grid


def grid_search(pipeline, grid, X, y, seed, scoring="roc_auc"):
    with warnings.catch_warnings(action="ignore"):
        return GridSearchCV(pipeline, grid, scoring=scoring, cv=folds(3, seed)).fit(X, y)


class RawScores(ClassifierMixin, BaseEstimator):
    """Shows only the scores that scikit-learn 1.9 calibrates: a margin, or else the untransformed probabilities."""

    def __init__(self, model):
        self.model = model

    def fit(self, X, y):
        self.model_ = clone(self.model).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def decision_function(self, X):
        if hasattr(self.model_, "decision_function"):
            return self.model_.decision_function(X)
        proba = self.model_.predict_proba(X)
        return proba[:, 1] if len(self.classes_) == 2 else proba


def calibrator(model, method="sigmoid", **options):
    """From 1.10, scikit-learn would prefer probabilities to a margin, and put a sigmoid on their logits."""
    as_it_is = sklearn.__version__.startswith("1.9.") or method == "temperature"
    return CalibratedClassifierCV(model if as_it_is else RawScores(model), method=method, **options)


def calibrated(tuned, X, y, method="isotonic", ensemble=True):
    if method == "none":
        return tuned.best_estimator_
    with warnings.catch_warnings(action="ignore"):
        return calibrator(tuned.best_estimator_, method, cv=tuned.cv, ensemble=ensemble).fit(X, y)


def train_darwin(name, seed, X, y, sizes=(30, 60, 90)):
    return calibrated(
        search(darwin_pipeline(classifier(name, seed)), GRIDS.get(name), X, y, folds(3, seed), sizes), X, y
    )


def train_adni(name, seed, X, y, grid=None, scoring="balanced_accuracy", n_jobs=None):
    pipeline = adni_pipeline(adni_classifier(name, seed), X)
    tuned = search(pipeline, grid or ADNI_GRIDS[name], X, y, folds(3, seed), (20, 50, "all"), scoring, n_jobs)
    return calibrated(tuned, X, y, "sigmoid")


def train_regressor(name, seed, X, y, sizes, **settings):
    forest = RandomForestRegressor(300, max_features=0.33, min_samples_leaf=5, random_state=seed)
    booster = XGBRegressor(learning_rate=0.1, subsample=0.9, colsample_bytree=0.9, random_state=seed, n_jobs=1)
    model, grid = {
        "lr": (Ridge(), {"alpha": [0.1, 10, 100, 1000]}),
        "svm": (TransformedTargetRegressor(SVR(), transformer=StandardScaler()), {"regressor__C": [0.1, 1, 5]}),
        "rf": (forest, {"max_depth": [None, 12]}),
        "xgb": (booster, {"max_depth": [2, 4], "n_estimators": [25, 50, 100, 200]}),
    }[name]
    pipeline = darwin_pipeline(model.set_params(**settings)).set_params(anova__score_func=f_regression)
    return search(pipeline, grid, X, y, KFold(3, shuffle=True, random_state=seed), sizes, "neg_root_mean_squared_error")


def search_forest(seed, trees=100):
    forest = RandomForestClassifier(trees, max_depth=5, random_state=seed)
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), forest)


def gfs_sr(X, y, groups, budget, seed, trees=100):
    """`groups` lists each group's columns. Returns the chosen groups' positions and their score."""

    @cache
    def score(subset):
        columns = np.concatenate([groups[index] for index in sorted(subset)])
        return cross_val_score(
            search_forest(seed, trees), X[:, columns], y, scoring="roc_auc", cv=folds(3, seed)
        ).mean()

    chosen, everything = frozenset(), frozenset(range(len(groups)))
    while len(chosen) < budget:
        chosen = max((chosen | {new} for new in sorted(everything - chosen)), key=score)
    while True:
        swaps = [chosen - {old} | {new} for old in sorted(chosen) for new in sorted(everything - chosen)]
        best = max(swaps, key=score, default=chosen)
        if score(best) <= score(chosen):
            return sorted(chosen), score(chosen)
        chosen = best
