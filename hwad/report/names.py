"""Readable names for configurations, from the settings in which they differ."""

import re
from collections.abc import Mapping

from hwad.wording import model_name, series

MODELS = {
    "lr": "Logistic regression",
    "svm": "Support vector machine",
    "knn": "Nearest neighbours",
    "gnb": "Naive Bayes",
    "rf": "Random forest",
    "et": "Extra trees",
    "mlp": "Multilayer perceptron",
    "xgb": "XGBoost",
    "fnn": "Neural network",
    "cox": "Cox regression",
    "stacking": "Stacking",
    "auto": "Average of four models",
    "search_forest": "Small random forest",
}
EVALUATIONS = {
    "nested": "nested cross-validation",
    "holdout": "hold-out",
    "frozen_cv": "cross-validation with frozen hyperparameters (optimistic)",
    "same_cohort": "same-cohort scores",
    "leave_site_out": "leave-site-out",
    "external": "external validation",
    "temporal": "temporal validation",
    "predefined": "predefined folds",
}
SETTINGS = {
    **{f"cv={option}": name for option, name in EVALUATIONS.items()},
    "selector=none": "no selection",
    "selector=anova": "ANOVA selection",
    "selector=mutual_info": "selection by mutual information",
    "selector=rfe": "recursive elimination",
    "selector=mrmr": "mRMR selection",
    "selector=pca": "principal components",
    "selector=tasks": "chosen tasks",
    "selector=gfs_sr": "task selection",
    "harmonisation=none": "not harmonised",
    "harmonisation=combat": "with ComBat",
    "resampling=smote": "with SMOTE",
    "confounders=none": "not adjusted",
    "confounders=adjust": "adjusted",
    "confounders=only": "confounders alone",
    "dataset.cognition=true": "with cognition",
    "dataset.cognition=false": "without cognition",
    "dataset.plasma=true": "with plasma",
    "dataset.plasma=false": "without plasma",
    "dataset.drop=[]": "all predictors",
    "explainer=shap": "explained",
    "explainer=none": "not explained",
}
PATTERNS = {
    "selector": "{} selection",
    "calibration": "{} calibration",
    "threshold": "{} threshold",
    "search": "{} search",
    "preprocessing": "{} preprocessing",
    "cv": "{} design",
    "cv.outer_folds": "{} folds",
    "cv.inner_folds": "{} inner folds",
    "cv.path": "scored on {}",
    "selector.budget": "{} tasks",
    "selector.tasks": "{}",
    "dataset.drop": "without {}",
    "dataset.where": "{}",
    "dataset.path": "{}",
    "dataset.target": "{}",
}


def _setting(key: str, value: str, dataset: str, selector: str) -> str:
    if key == "dataset":
        return dataset
    if key == "selector.k":
        sizes, unit = value.strip("[]").split(","), "component" if selector == "pca" else "predictor"
        return f"{series(sizes, 'or')} {unit}{'' if sizes == ['1'] else 's'}"
    if known := SETTINGS.get(f"{key}={value}") or SETTINGS.get(f"{key}={value.strip('[]')}"):
        return known
    words = value.strip("[]").replace(",", ", ") if value.startswith("[") else value
    if key == "selector.tasks" and words[:1].isdigit():
        return f"tasks {words}" if "," in words else f"task {words}"
    if value == "none" and "." not in key:
        return f"no {key}"
    words = words if "." in key else words.replace("_", " ")
    return PATTERNS.get(key, f"{key.rpartition('.')[2].replace('_', ' ')} {{}}").replace("{}", words)


def model_label(option: str, kind: str = "") -> str:
    """`kind` is the name of its class. A model that the user named in another way keeps that name."""
    # For a score, `lr` is a ridge regression.
    if option == kind or (option == "lr" and kind):
        return model_name(kind)
    return MODELS.get(option, option)


def settings_in_words(parts: list[tuple[str, str]], dataset: str, selector: str, names: Mapping[str, str]) -> list[str]:
    return [
        names.get(f"{key}={value}") or _setting(key, value, dataset, selector) for key, value in parts if key != "model"
    ]


def label_without(label: str, setting: str) -> str:
    """For a table in which a column says that setting."""
    words = re.escape(setting)
    return re.sub(rf" \({words}\)|(?<=\(){words}; |; {words}(?=[;)])", "", label)
