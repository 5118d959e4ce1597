"""What a report says about classes, calibration and thresholds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwad.errors import counted, listed
from hwad.outcomes.classification.external import external_blocks
from hwad.outcomes.classification.figures import calibration_of, prediction_figures
from hwad.outcomes.classification.outcome import Classification
from hwad.report.blocks import Table
from hwad.report.cells import Cell, estimate, quartiles
from hwad.report.cohort import class_sizes, cohorts_in
from hwad.report.result import Result
from hwad.report.words import row_start, score, with_any_intervals
from hwad.wording import series

__all__ = ["external_blocks", "prediction_figures"]

OF_IMBALANCE = ("average_precision", "mcc", "log_loss")
OF_TWO_CUTOFFS = ("rule_out_sensitivity", "rule_in_specificity", "rule_in_ppv", "rule_out_npv", "indeterminate")
CARD_METRICS = (
    "roc_auc",
    "accuracy",
    "balanced_accuracy",
    "brier",
    "threshold_sensitivity",
    "threshold_specificity",
    *OF_TWO_CUTOFFS,
)
IDEAL_CALIBRATION = (
    "A slope of 1 and an intercept of 0 are ideal. A slope below 1 means that the risks are too extreme, and an "
    "intercept below 0 that they are too high."
)
BASELINE_MODEL, COEFFICIENT = "A logistic regression", "Odds ratio"


def shown_metrics(outcome: Classification) -> tuple[str, ...]:
    if outcome.binary:
        return "roc_auc", "accuracy", "macro_f1", "sensitivity", "specificity", "brier"
    return "roc_auc", "accuracy", "balanced_accuracy", "weighted_precision", "weighted_recall", "weighted_f1", "brier"


def subgroup_metrics(outcome: Classification) -> tuple[str, ...]:
    return ("accuracy", "sensitivity", "specificity") if outcome.binary else ("accuracy", "balanced_accuracy")


def terminal_metrics(outcome: Classification) -> tuple[str, ...]:
    if outcome.binary:
        return "roc_auc", "accuracy", "sensitivity", "specificity", "brier", *OF_TWO_CUTOFFS
    return "roc_auc", "accuracy", "balanced_accuracy", "weighted_f1", "brier"


def predicted(result: Result) -> str:
    return result.configuration.target


def question(result: Result) -> str:
    names, predictors = result.class_names, counted(result.configuration.data["predictors"], "predictor")
    if len(names) == 2:
        return f"How well can a model of {predictors} tell the class {names[1]} from the class {names[0]}?"
    return f"How well can a model of {predictors} tell the classes {series(names)} apart?"


def cohort_words(data: dict[str, Any], in_prose: bool = False) -> tuple[str, str]:
    """The sizes of the classes, and a remark on them."""
    names = data.get("class_names", data["classes"])
    sizes = zip(names, class_sizes(data), strict=True)
    counts = [f"{size} of the class {name}" if in_prose else f"{name}: {size}" for name, size in sizes]
    remark = f"The positive class is {names[1]}." if len(names) == 2 and data.get("role") != "trained" else ""
    return series(counts) if in_prose else ", ".join(counts), remark


def _is_binary(result: Result) -> bool:
    return len(result.outcome.classes) == 2


def _decision_rule(result: Result) -> str:
    if _is_binary(result):
        return "decisions at a threshold of 0.5"
    by_prevalence = result.description["facts"]["decision"] == "prevalence"
    return f"decisions by the highest probability{' over training prevalence' if by_prevalence else ''}"


def how_scored(result: Result) -> str:
    return f"with {_decision_rule(result)}"


def coefficient_of(result: Result, label: str) -> dict[str, str]:
    return {"Odds of": f"{result.configuration.named(label)} against {result.class_names[0]}"}


def methods(result: Result) -> dict[str, str]:
    said, classes = result.description["methods"], result.class_names
    decision = f"The scores rest on {_decision_rule(result)}."
    if _is_binary(result):
        decision = (
            f"The class {classes[1]} was predicted from a probability of 0.5. {said.get('threshold', '')}".strip()
        )
    return {"calibration": said.get("calibration", "Probabilities were not calibrated."), "decision": decision}


def checklist(result: Result, parts: dict[str, str]) -> dict[str, str]:
    """Items of TRIPOD+AI, given the parts of the methods."""
    data, weights = cohorts_in(result.configuration.data)[0], result.description["facts"]["class_weight"]
    return {
        "8a-c": f"The classes were {listed(result.class_names, 20)}.",
        "10": f"The smallest class has {class_sizes(data)[np.argmin(data['class_counts'])]} rows.",
        "12e": f"Discrimination, calibration and classification, as in this report. {parts['uncertainty']}",
        "12g": parts["calibration"],
        "13": (
            f"The model's class weights: {weights or 'none'}. "
            f"{parts.get('resampling', 'No resampling before the model.')} {parts['calibration']}"
        ),
        "15": f"A probability for each class. {parts['decision']}",
    }


def pooled_estimates(result: Result, code: int | None = None) -> dict[str, tuple[float, float, float]]:
    """Those that are no mean over folds, each with its interval. With more than two classes, they are one class's."""
    if code in result.small_strata or (code is None and (not _is_binary(result) or result.small_strata)):
        return {}
    slope, intercept = zip(*calibration_of(result, 1 if code is None else code)[:3], strict=True)
    return {"calibration_slope": slope, "calibration_intercept": intercept}


def _calibration_rows(result: Result) -> Iterator[dict[str, Any]]:
    for code in [1] if _is_binary(result) else range(len(result.class_names)):
        if estimates := pooled_estimates(result, code):
            slope, intercept = (estimate(*each, digits=2) for each in estimates.values())
            yield row_start(result) | {"Class": result.class_names[code], "Slope": slope, "Intercept": intercept}


def _with_intervals(result: Result, names: tuple[str, ...]) -> dict[str, Cell]:
    return {result.metric(name).label: score(result, name) for name in names}


def _two_cutoffs(result: Result) -> dict[str, Any]:
    cuts = {
        f"{name.replace('_', '-').capitalize()} cut-off": quartiles(result.folds[name].to_numpy())
        for name in ("rule_out", "rule_in")
    }
    return row_start(result) | cuts | _with_intervals(result, OF_TWO_CUTOFFS)


def performance_tables(results: list[Result]) -> Iterator[Table]:
    if further := [row_start(each) | _with_intervals(each, OF_IMBALANCE) for each in results if "mcc" in each.scores]:
        caption = (
            f"Further scores{with_any_intervals(results[0])}. A model that knows nothing has an average precision near "
            "the share of cases, and an MCC of 0. A lower log loss is better."
        )
        yield Table("further_scores", caption, further, detail=True)
    if calibrations := [row for each in results for row in _calibration_rows(each)]:
        caption = f"Calibration of the pooled held-out risks, with 95% intervals. {IDEAL_CALIBRATION}"
        yield Table("calibration", caption, calibrations, detail=True)
    yield from cut_tables(results)


def cut_tables(results: list[Result]) -> Iterator[Table]:
    if zoned := [_two_cutoffs(each) for each in results if "rule_out" in each.folds]:
        caption = (
            "Two cut-offs, learned from the training rows (median and quartiles) and scored on held-out ones"
            f"{with_any_intervals(results[0])}. Sensitivity is the share of cases that are not ruled out, and "
            "specificity that of controls that are not ruled in. The predictive values hold at this cohort's "
            "prevalence."
        )
        yield Table("two_cutoffs", caption, zoned)
    rows = [
        row_start(each)
        | {"Target specificity": float(each.description["facts"].get("target_specificity", np.nan))}
        | {"Threshold": quartiles(each.folds["threshold"].to_numpy())}
        | {name.title(): score(each, f"threshold_{name}") for name in ("sensitivity", "specificity", "accuracy")}
        for each in results
        if "threshold" in each.folds
    ]
    if rows:
        caption = (
            "Scores at the threshold that was learned from the training rows (median and quartiles)"
            f"{with_any_intervals(results[0])}. The target specificity need not hold on new rows."
        )
        yield Table("operating_point", caption, rows, detail=True)
