"""The methods, written from the settings that ran. Each part is a sentence or two."""

import json
from typing import Any

import numpy as np

from hwad.errors import listed
from hwad.report.cohort import class_sizes
from hwad.report.inflation import inflation_sentences
from hwad.report.redaction import without_folders
from hwad.report.result import Result
from hwad.report.words import dataset_name, in_prose, incomparable_sentence
from hwad.settings import Calibration, GfsSr, Protocol, Selector, Tasks

RESERVED = {"_target_", "grid", "tuner", "one_vs_rest", "estimators", "final_estimator"}
SCALING = {
    "selected": "Selected columns were standardised.",
    "numeric": "Numeric columns were standardised.",
    "none": "No column was rescaled.",
}


def methods(result: Result) -> dict[str, str]:
    protocol, manifest = result.protocol, result.configuration.manifest
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items() if version)
    model = [_model(result.config["model"], protocol), manifest.get("own_splits"), _convergence(result)]
    parts = {
        "warning": " ".join(filter(None, [incomparable_sentence(result), inflation_sentences(result)])),
        "data": _data(result),
        "validation": _validation(result),
        "preprocessing": _preprocessing(protocol),
        "selection": _selection(protocol.selector),
        "model": " ".join(filter(None, model)),
        "calibration": _calibration(protocol.calibration),
        "decision": _decision(result),
        "uncertainty": _uncertainty(result),
        "software": f"The software was {versions}.",
    }
    return {name: text for name, text in parts.items() if text}


def _data(result: Result) -> str:
    data = result.configuration.data
    counts = ", ".join(f"{count} of class {name}" for name, count in class_sizes(data).items())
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
    cv, seeds = result.protocol.cv, list(result.configuration.jobs)
    seeded = f"seed{'s' * (len(seeds) > 1)} {listed(seeds, 12)}"
    if result.evaluation == "external":
        return (
            "They were scored once by a saved model, without refitting. That model was developed on another cohort as"
            " follows."
        )
    if cv.scheme == "same_cohort":
        return (
            f"The scores are exploratory: the {cv.inner_folds} folds ({seeded}) that guided selection also gave them."
        )
    if cv.scheme == "holdout":
        # Whole people seldom make up the asked share exactly.
        share = np.mean(result.folds["n_test"] / (result.folds["n_test"] + result.folds["n_train"]))
        design = f"a stratified hold-out of {share:.0%} of the rows, set aside before any fitting"
    elif cv.scheme == "leave_site_out":
        design = "leaving out each site in turn"
    else:
        design = f"stratified {cv.outer_folds}-fold nested cross-validation"
    return f"Performance was estimated by {design} ({seeded}). Every fitted step saw training rows only."


def _preprocessing(protocol: Protocol) -> str:
    options, confounders = protocol.preprocessing, protocol.confounders
    imputed = "their median" if options.imputer == "median" else f"{options.neighbours} nearest neighbours"
    sentences = [
        f"Missing numbers were imputed by {imputed}, and categories were one-hot encoded with missing as a level.",
        SCALING[options.scale],
    ]
    if options.drop_constant:
        sentences.append("Constant columns were removed.")
    names = listed(confounders.columns)
    if confounders.use == "adjust":
        sentences.append(f"Predictors with more than ten distinct values were replaced by their residuals on {names}.")
    if confounders.use == "only":
        sentences.append(f"The only predictors were {names}.")
    return " ".join(sentences)


def _selection(selector: Selector) -> str:
    parts = []
    if isinstance(selector, Tasks):
        parts.append(f"The feature groups were fixed at {listed(selector.tasks, 50)}.")
    if isinstance(selector, GfsSr):
        parts.append(
            f"Greedy forward selection with swap refinement chose {selector.budget} feature groups by the inner "
            f"ROC-AUC of a forest of {selector.trees} trees of depth {selector.depth}."
        )
    if selector.k != ("all",):
        values = f"among {listed(selector.k)}" if len(selector.k) > 1 else f"fixed at {selector.k[0]}"
        values = "adapted to the number of predictors" if selector.k == ("auto",) else values
        parts.append(f"The k columns with the highest ANOVA F were kept, with k {values}.")
    return " ".join(parts) or "All predictors were kept."


def _kind(model: dict[str, Any]) -> str:
    fixed = {key: value for key, value in model.items() if key not in RESERVED and key not in (model.get("grid") or {})}
    settings = without_folders(", ".join(f"{key}={json.dumps(value)}" for key, value in fixed.items()))
    return model["_target_"].rsplit(".")[-1] + f" ({settings})" * bool(settings)


def _model(model: dict[str, Any], protocol: Protocol) -> str:
    text = f"The classifier was {'one-vs-rest ' * bool(model.get('one_vs_rest'))}{_kind(model)}"
    text += f" over the members {listed(model['estimators'])}." if isinstance(model.get("estimators"), dict) else "."
    if tuner := model.get("tuner"):
        text += (
            f" keras-tuner's random search chose its architecture in {tuner['trials']} trials of {tuner['executions']}"
            " executions."
        )
    searched = ["k"] if len(protocol.selector.k) > 1 or protocol.selector.k == ("auto",) else []
    if grid := model.get("grid"):
        searched.append("; ".join(f"{key} in {json.dumps(values)}" for key, values in grid.items()))
    if searched:
        text += (
            f" Inner {protocol.cv.inner_folds}-fold cross-validation maximised {in_prose(protocol.scoring)} over"
            f" {' and '.join(searched)}."
        )
    return text


def _convergence(result: Result) -> str | None:
    return (
        f"Fits that did not converge ({result.unconverged_fits}) were used as they stood."
        if result.unconverged_fits
        else None
    )


def _calibration(calibration: Calibration) -> str:
    if calibration.method == "none":
        return "Probabilities were not calibrated."
    how = (
        "the mean of the inner folds' calibrated models"
        if calibration.ensemble
        else "a model of all training rows, calibrated on out-of-fold scores"
    )
    return f"Probabilities came from {how} ({calibration.method} calibration)."


def _decision(result: Result) -> str:
    if len(result.classes) > 2:
        divided = " divided by its training prevalence" * (result.protocol.decision == "prevalence")
        return f"The predicted class had the highest probability{divided}."
    text, rule = f"Class {result.classes[1]} was predicted from a probability of 0.5.", result.protocol.threshold
    if rule.min is not None:
        text += (
            f" A second threshold maximised sensitivity at a specificity of at least {rule.min} on out-of-fold training"
            f" predictions; of equal ones, the {'highest' if rule.ties == 'highest' else 'nearest to 0.5'} was taken."
        )
        if rule.ceiling:
            text += f" It was never set above {rule.ceiling}."
    return text


def _uncertainty(result: Result) -> str:
    if result.evaluation in {"leave_site_out", "same_cohort"}:
        return "The scores are descriptive."
    variance = "a bootstrap of participants"
    if len(result.folds) > 1:
        variance = f"Nadeau and Bengio's corrected resampled estimate, steadied by {variance}"
    return (
        f"Variances came from {variance}. Scores have 95% Wilson intervals at the sample size that this implies, and"
        " any comparisons used t-tests with Holm's correction across pairs."
    )
