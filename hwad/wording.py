"""Components and their settings in plain words, for the methods and for the names in a report."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

# By the start of a class's name: what it is called, and the paper that describes it.
MODELS = {
    "RandomForest": ("Random forest", "Breiman 2001"),
    "ExtraTrees": ("Extra trees", "Geurts et al. 2006"),
    "XGB": ("XGBoost", "Chen and Guestrin 2016"),
    "LGBM": ("LightGBM", ""),
    "LogisticRegression": ("Logistic regression", ""),
    "LinearRegression": ("Linear regression", ""),
    "Ridge": ("Ridge regression", ""),
    "SV": ("Support vector machine", "Cortes and Vapnik 1995"),
    "KNeighbors": ("Nearest neighbours", ""),
    "GaussianNB": ("Naive Bayes", ""),
    "MLP": ("Multilayer perceptron", ""),
    "Network": ("Neural network", ""),
    "Stacking": ("Stacking", "Wolpert 1992"),
    "Portfolio": ("Weighted average", ""),
    "Voting": ("Weighted average", ""),
    "Cox": ("Cox regression", "Cox 1972"),
}
PROPER = ("XGB", "Light", "Cox")
# hwad's own classes, whose names would tell a reader nothing more.
OWN_CLASSES = ("Portfolio", "Cox", "Network")
PARAMETERS = {
    "n_estimators": "number of trees",
    "max_depth": "maximum depth",
    "max_features": "predictors tried at each split",
    "min_samples_leaf": "smallest leaf",
    "min_child_weight": "smallest leaf weight",
    "max_iter": "most iterations",
    "max_epochs": "most epochs",
    "subsample": "share of rows for each tree",
    "colsample_bytree": "share of predictors for each tree",
    "n_neighbors": "number of neighbours",
    "k_neighbors": "number of neighbours",
    "hidden_layer_sizes": "hidden layers",
    "C": "inverse penalty C",
    "cv": "internal folds",
    "class_weight": "class weights",
}
SYMBOLS = ("alpha", "gamma")
# How a fixed value reads, where the parameter's name and then the value would not.
FIXED = {
    "n_estimators": "{} trees",
    "max_iter": "at most {} iterations",
    "max_epochs": "at most {} epochs",
    "n_neighbors": "{} neighbours",
    "k_neighbors": "{} neighbours",
    "hidden_layer_sizes": "hidden layers of {} units",
    "cv": "{} internal folds",
    "subsample": "a share of {} of the rows for each tree",
    "colsample_bytree": "a share of {} of the predictors for each tree",
    "final_estimator": "{} as the final model",
}
WITH_ARTICLE = {
    "Random forest",
    "Support vector machine",
    "Multilayer perceptron",
    "Neural network",
    "Weighted average",
}
# They wrap the model that matters, which is their parameter of this name.
WRAPPERS = {
    "OneVsRestClassifier": ("estimator", "fitted for each class against the rest"),
    "Sampled": ("estimator", "fitted to a sample of the rows if there were many"),
    "TransformedTargetRegressor": ("regressor", "fitted to the transformed score"),
}
MEMBERS = ("steps", "estimators", "_args_")


def series(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def nested_keys(keys: Collection[str], owner: str) -> list[str]:
    """Of keys in scikit-learn's form `owner__name`, the owner's names."""
    return [key.removeprefix(f"{owner}__") for key in keys if key.startswith(f"{owner}__")]


def _known(kind: str) -> tuple[str, str]:
    return next((each for start, each in MODELS.items() if kind.startswith(start)), (kind, ""))


def model_name(kind: str) -> str:
    """From a class's name, which stands for itself if it is no usual one."""
    return _known(kind)[0]


def in_mid_sentence(name: str) -> str:
    """One of hwad's own names for a model."""
    return name if name.startswith(PROPER) else name[0].lower() + name[1:]


def _parameter(key: str) -> str:
    *owners, name = key.split("__")
    words = PARAMETERS.get(name, re.sub("^n_", "number of ", name).replace("_", " "))
    owners = [each for each in owners if each not in {"estimator", "regressor"}]
    return f"{owners[-1]}'s {words}" if owners else words


def _value(value: Any, key: str = "", tuned: Collection[str] = ()) -> str:
    if isinstance(value, list):
        return series([_value(each, key) for each in value]) or "none"
    if isinstance(value, dict) and "_target_" in value:
        return in_prose(value, tuned)
    if isinstance(value, dict) and {"low", "high"} <= value.keys():
        return f"from {value['low']} to {value['high']}{' on a log scale' if value.get('log') else ''}"
    if isinstance(value, dict):
        return series([f"{_value(each)} for {name}" for name, each in value.items()])
    if value is None or isinstance(value, bool):
        return {None: "unlimited" if "max_" in key else "none", True: "yes", False: "no"}[value]
    return f"{value:g}" if isinstance(value, float) else str(value)


def searched_in_prose(key: str, values: Any) -> str:
    """Such as "the maximum depth (unlimited or 12)"."""
    options = series([_value(each, key) for each in values], "or") if isinstance(values, list) else _value(values, key)
    # A symbol, such as alpha, takes no article.
    return f"{'' if key in SYMBOLS else 'the '}{_parameter(key)} ({options})"


def chosen_in_prose(params: Mapping[str, Any]) -> str:
    return series([f"{_parameter(key)} = {_value(value, key)}" for key, value in params.items()])


def in_prose(config: Any, tuned: Collection[str] = ()) -> str:
    """A component with its fixed settings. The `tuned` ones are left out, since the search replaces them."""
    if not isinstance(config, dict) or "_target_" not in config:
        return _value(config)
    kind = config["_target_"].rpartition(".")[2]
    if kind in WRAPPERS and (inner := WRAPPERS[kind][0]) in config:
        return f"{in_prose(config[inner], nested_keys(tuned, inner))}, {WRAPPERS[kind][1]}"
    (name, paper), members, settings = _known(kind), [], []
    for key, value in config.items():
        if key in MEMBERS and isinstance(value, list):
            # A pipeline's or an ensemble's members have names, by which their parameters are tuned.
            pairs = [each if isinstance(each, list) and len(each) == 2 else ["", each] for each in value]
            members += [in_prose(each, nested_keys(tuned, own)) for own, each in pairs if own not in tuned]
        elif key != "_target_" and key not in tuned:
            words = _value(value, key, nested_keys(tuned, key))
            settings.append(FIXED[key].format(words) if key in FIXED and value else f"{_parameter(key)} {words}")
    if kind in {"Pipeline", "make_pipeline"}:
        return " followed by ".join(members)
    implementation = "" if kind in (name, *OWN_CLASSES) else kind
    about = "; ".join(filter(None, [implementation, paper, ", ".join(settings)]))
    if name != kind:
        name = f"a {in_mid_sentence(name)}" if name in WITH_ARTICLE else in_mid_sentence(name)
    text = f"{name} ({about})" if about else name
    return f"{text} of {series(members)}" if members else text
