"""The DARWIN protocol in plain scikit-learn, with the folds spread over all cores. It uses nothing of hwad.

python benchmarks/plain.py TABLE.csv OUT.csv rf,xgb 42 51
"""

import sys
import warnings

import pandas as pd
from joblib import Parallel, delayed
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, StackingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

GRIDS = {
    "lr": {"C": [0.5, 1, 2]},
    "svm": {"C": [1, 5]},
    "knn": {"n_neighbors": [3, 5], "weights": ["uniform", "distance"]},
    "rf": {"max_depth": [None, 12]},
    "et": {"max_depth": [None, 12]},
    "mlp": {"alpha": [1e-4, 1e-3]},
    "xgb": {"max_depth": [4, 6]},
}


def classifier(name, seed):
    models = {
        "lr": LogisticRegression(max_iter=1000, random_state=seed),
        "svm": SVC(random_state=seed),
        "knn": KNeighborsClassifier(),
        "gnb": GaussianNB(),
        "rf": RandomForestClassifier(300, random_state=seed),
        "mlp": MLPClassifier((64, 32), max_iter=1000, random_state=seed),
        "xgb": XGBClassifier(
            n_estimators=300,
            learning_rate=0.1,
            subsample=0.9,
            colsample_bytree=0.9,
            random_state=seed,
            n_jobs=1,
        ),
    }
    if name == "stacking":
        return StackingClassifier(
            list(models.items()), LogisticRegression(max_iter=1000, random_state=seed), cv=3
        )
    return ExtraTreesClassifier(300, random_state=seed) if name == "et" else models[name]


def pipeline(name, seed):
    return Pipeline(
        [
            ("impute", SimpleImputer(strategy="median")),
            ("anova", SelectKBest()),
            ("scale", StandardScaler()),
            ("model", classifier(name, seed)),
        ]
    )


def search(name, seed, X, y, sizes=(30, 60, 90)):
    grid = {"anova__k": list(sizes)} | {
        f"model__{key}": values for key, values in GRIDS.get(name, {}).items()
    }
    inner = StratifiedKFold(3, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        return GridSearchCV(pipeline(name, seed), grid, scoring="roc_auc", cv=inner).fit(X, y)


def train(name, seed, X, y, sizes=(30, 60, 90)):
    tuned = search(name, seed, X, y, sizes)
    with warnings.catch_warnings(action="ignore"):
        return CalibratedClassifierCV(tuned.best_estimator_, method="isotonic", cv=tuned.cv).fit(X, y)


def outer_folds(y, seed):
    return StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y)


def evaluate(X, y, names, seeds, sizes=(30, 60, 90)):
    def fold(name, seed, number, training, test):
        risk = train(name, seed, X[training], y[training], sizes).predict_proba(X[test])[:, 1]
        return pd.DataFrame(
            {"model": name, "seed": seed, "fold": number, "row": test, "y": y[test], "p": risk}
        )

    return pd.concat(
        Parallel(-1)(
            delayed(fold)(name, seed, number, *split)
            for name in names
            for seed in seeds
            for number, split in enumerate(outer_folds(y, seed))
        )
    )


def read_darwin(path):
    table = pd.read_csv(path)
    return table.drop(columns=["ID", "class"]).to_numpy(float), (table["class"] == "P").to_numpy(int)


if __name__ == "__main__":
    path, out, names, first, last = sys.argv[1:]
    predictions = evaluate(*read_darwin(path), names.split(","), range(int(first), int(last) + 1))
    predictions.to_csv(out, index=False)
    by_fold = predictions.groupby(["model", "seed", "fold"]).apply(lambda fold: roc_auc_score(fold.y, fold.p))
    print(by_fold.groupby("model").mean().round(4).to_string())
