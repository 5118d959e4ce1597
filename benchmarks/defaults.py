"""What decides the default calibration and threshold of `dataset=table`: real tables, and synthetic ones.

python -m benchmarks.defaults [calibrations] [thresholds]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import hwad
from hwad.data.location import data_folder
from tests import cohorts

MODELS = [LogisticRegression(max_iter=1000), SVC(), GaussianNB(), RandomForestClassifier(100)]
CALIBRATIONS = {
    "isotonic": hwad.Calibration("isotonic"),
    "sigmoid": hwad.Calibration("sigmoid"),
    "temperature": hwad.Calibration("temperature"),
    "pooled": hwad.Calibration("sigmoid", ensemble=False),
}
THRESHOLDS = {"specificity": hwad.Threshold(0.8, "highest", None), "guarded": hwad.Threshold()}


def real_tables():
    def read(name, target, **options):
        return hwad.load_table(data_folder() / f"{name}.csv", target, **options)

    return {
        "ad_csf": read("ad_csf", "Class"),
        "darwin_realigned": hwad.load_darwin_realigned(),
        "dermatology": read("dermatology", "class"),
        "heart_4sites": read("heart_4sites", "num", classes={"no": [0], "yes": [1, 2, 3, 4]}),
        "parkinsons": read("parkinsons", "status", group_pattern="(.+)_"),
    }


def synthetic_table(rows, signal, prevalence, seed):
    table = cohorts.frame(2 * rows, 8, signal=signal, seed=seed)
    cases = round(rows * prevalence)
    kept = pd.concat([table[table["y"] == 1][:cases], table[table["y"] == 0][: rows - cases]])
    return hwad.load_table(kept, "y", independent=True)


def tables():
    yield from ((name, data, seed) for name, data in real_tables().items() for seed in (42, 43))
    for rows, signal, prevalence, seed in product([60, 200, 1000], [0.5, 1.2, 3], [0.2, 0.5, 0.8], range(2)):
        yield f"synthetic, {rows} rows", synthetic_table(rows, signal, prevalence, seed), seed


def _measured(name, data, seed, model, option, protocol):
    found = hwad.evaluate(model, data, seeds=seed, workers=1, **protocol)
    proba, folds = found.predictions.filter(regex="^p_").to_numpy(), found.folds
    scores = {"log loss": log_loss(data.y[found.predictions["row"]], proba), "exact": np.isin(proba, [0, 1]).mean()}
    scores["roc_auc"] = folds["roc_auc"].mean()
    if "threshold" in folds:
        scores |= {each: folds[f"threshold_{each}"].mean() for each in ("sensitivity", "specificity")}
        called = proba[:, 1] >= folds["threshold"].to_numpy()[found.predictions["fold"]]
        scores["high risk called negative"] = np.mean(~called & (proba[:, 1] > 0.9))
    return {"table": name, "option": option} | scores


def compare(key, options, shown):
    jobs = product(tables(), MODELS, options)
    rows = Parallel(-1)(delayed(_measured)(*table, model, name, {key: options[name]}) for table, model, name in jobs)
    for score in shown:
        print(score, pd.DataFrame(rows).pivot_table(score, "table", "option").round(3).to_string(), sep="\n")


def calibrations():
    compare("calibration", CALIBRATIONS, ["log loss", "exact", "roc_auc"])


def thresholds():
    compare("threshold", THRESHOLDS, ["sensitivity", "specificity", "high risk called negative"])


if __name__ == "__main__":
    for name in sys.argv[1:] or ["calibrations", "thresholds"]:
        globals()[name]()
