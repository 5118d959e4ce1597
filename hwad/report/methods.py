"""The methods, written from a result's actual config. Each part is a sentence or two."""

import json
from typing import Any

from hwad.errors import listed
from hwad.report.result import Result
from hwad.report.words import dataset_name, in_prose

RESERVED = {"_target_", "grid", "tuner", "one_vs_rest", "estimators", "final_estimator"}


def methods(result: Result) -> dict[str, str]:
    config, manifest = result.config, result.configuration.manifest
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items() if version)
    return {
        "data": _data(result),
        "validation": _validation(result),
        "preprocessing": _preprocessing(config),
        "selection": _selection(config["selector"], result.configuration.data["predictors"]),
        "model": " ".join(filter(None, [_model(config), manifest.get("own_splits")])),
        "calibration": _calibration(config),
        "decision": _decision(result),
        "uncertainty": _uncertainty(result),
        "software": f"The software was {versions}.",
    }


def _data(result: Result) -> str:
    data = result.configuration.data
    counts = ", ".join(
        f"{count} of class {name}" for name, count in zip(data["classes"], data["class_counts"], strict=True)
    )
    rows = sum(data["class_counts"])
    people = "Each row was taken as another person."
    if data["participants"] < rows:
        people = f"The rows were taken as those of {data['participants']} people"
        people += "." if result.evaluation == "external" else ", and no fold parted a person."
    return (
        f"We analysed {rows} rows of {dataset_name(data)} ({counts}) with {data['predictors']} candidate"
        f" predictors. {people}"
    )


def _validation(result: Result) -> str:
    cv, seeds = result.config["cv"], list(result.configuration.jobs)
    seeded = f"seed{'s' * (len(seeds) > 1)} {listed(seeds, 12)}"
    if result.evaluation == "external":
        return (
            "They were scored once by a saved model, without refitting. That model was developed on another cohort as"
            " follows."
        )
    if cv["scheme"] == "same_cohort":
        return (
            f"The scores are exploratory: the {cv['inner_folds']} folds ({seeded}) that guided selection also gave"
            " them."
        )
    if cv["scheme"] == "holdout":
        design = f"a stratified hold-out of {cv['test_size']:.0%} of the rows, set aside before any fitting"
    else:
        design = (
            "leaving out each site in turn"
            if cv["scheme"] == "leave_site_out"
            else f"stratified {cv['outer_folds']}-fold nested cross-validation"
        )
    return f"Performance was estimated by {design} ({seeded}). Every fitted step saw training rows only."


def _preprocessing(config: dict[str, Any]) -> str:
    options, confounders = config["preprocessing"], config["confounders"]
    imputed = "their median" if options["imputer"] == "median" else f"{options.get('neighbours', 5)} nearest neighbours"
    text = f"Missing numbers were imputed by {imputed}, and categories were one-hot encoded with missing as a level. "
    text += (
        "Selected columns were standardised."
        if options["scale"] == "selected"
        else "Numeric columns were standardised."
    )
    text += " Constant columns were removed." * options["drop_constant"]
    names = listed(confounders["columns"] if isinstance(confounders["columns"], list) else [confounders["columns"]])
    if confounders["use"] == "adjust":
        text += f" Predictors with more than ten distinct values were replaced by their residuals on {names}."
    return text + f" The only predictors were {names}." * (confounders["use"] == "only")


def _selection(selector: dict[str, Any], predictors: int) -> str:
    sizes = selector["k"] if isinstance(selector["k"], list) else [selector["k"]]
    parts = []
    if "tasks" in selector:
        parts.append(f"The feature groups were fixed at {selector['tasks']}.")
    if "budget" in selector:
        parts.append(
            f"Greedy forward selection with swap refinement chose {selector['budget']} feature groups by the inner "
            f"ROC-AUC of a forest of {selector['trees']} trees of depth {selector['depth']}."
        )
    if sizes != ["all"]:
        values = f"adapted to the {predictors} predictors" if sizes == ["auto"] else f"among {listed(sizes)}"
        parts.append(f"The k columns with the highest ANOVA F were kept, with k {values}.")
    return " ".join(parts) or "All predictors were kept."


def _kind(model: dict[str, Any]) -> str:
    fixed = {key: value for key, value in model.items() if key not in RESERVED and key not in (model.get("grid") or {})}
    settings = ", ".join(f"{key}={json.dumps(value)}" for key, value in fixed.items())
    return model["_target_"].rsplit(".")[-1] + f" ({settings})" * bool(settings)


def _model(config: dict[str, Any]) -> str:
    model = config["model"]
    text = f"The classifier was {'one-vs-rest ' * bool(model.get('one_vs_rest'))}{_kind(model)}"
    text += f" over the members {listed(model['estimators'])}." if isinstance(model.get("estimators"), dict) else "."
    if tuner := model.get("tuner"):
        text += (
            f" keras-tuner's random search chose its architecture in {tuner['trials']} trials of {tuner['executions']}"
            " executions."
        )
    grid = "; ".join(f"{key} in {json.dumps(values)}" for key, values in (model.get("grid") or {}).items())
    search = f" Inner {config['cv']['inner_folds']}-fold cross-validation maximised {in_prose(config['scoring'])}"
    if grid or config["selector"]["k"] != ["all"]:
        text += f"{search} over {' and '.join(filter(None, ['k' * (config['selector']['k'] != ['all']), grid]))}."
    return text


def _calibration(config: dict[str, Any]) -> str:
    calibration = config["calibration"]
    if calibration["method"] == "none":
        return "Probabilities were not calibrated."
    how = (
        "the mean of the inner folds' calibrated models"
        if calibration["ensemble"]
        else "a model of all training rows, calibrated on out-of-fold scores"
    )
    return f"Probabilities came from {how} ({calibration['method']} calibration)."


def _decision(result: Result) -> str:
    if len(result.classes) > 2:
        divided = " divided by its training prevalence" * (result.config["decision"] == "prevalence")
        return f"The predicted class had the highest probability{divided}."
    text = f"Class {result.classes[1]} was predicted from a probability of 0.5."
    if (specificity := result.config["threshold"]["min"]) is not None:
        text += (
            f" A second threshold maximised sensitivity at a specificity of at least {specificity} on out-of-fold"
            " training predictions."
        )
    return text


def _uncertainty(result: Result) -> str:
    if result.evaluation in {"leave_site_out", "same_cohort"}:
        return "The scores are descriptive."
    method = "a bootstrap of participants" if len(result.folds) == 1 else "Nadeau and Bengio's corrected resampled t"
    return f"Intervals (95%) and any comparisons used {method}, with Holm's correction across pairs."
