"""The tables of scores."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Heading, Table
from hwad.report.comparison import Comparison
from hwad.report.family import Family
from hwad.report.result import Result
from hwad.report.sections.subgroups import site_table
from hwad.report.words import METRIC_NAMES, family_title, interval, mean_and_sd, number, row_start

BINARY = ("roc_auc", "accuracy", "macro_f1", "sensitivity", "specificity", "brier")
MULTICLASS = (
    "roc_auc",
    "accuracy",
    "balanced_accuracy",
    "weighted_precision",
    "weighted_recall",
    "weighted_f1",
    "brier",
)


def main_metrics(result: Result) -> tuple[str, ...]:
    shown = BINARY if len(result.classes) == 2 else MULTICLASS
    return tuple(dict.fromkeys([result.config["scoring"], *shown]))


def spread(values: np.ndarray, digits: int = 3) -> str:
    middle, low, high = (number(each, digits) for each in np.percentile(values, [50, 25, 75]))
    return f"{middle} [{low}, {high}]"


def blocks(comparison: Comparison) -> Iterator[Block]:
    for family in comparison.families:
        yield Heading(family_title(family))
        yield from _family(family)
    rows = [
        row_start(result) | {"Metric": METRIC_NAMES[metric], "Here": result.mean(metric), "Published": value}
        for result in comparison.results
        for metric, value in result.study.published(result).items()
    ]
    if rows:
        yield Heading("Beside the published figures")
        caption = (
            "Our means beside the paper's. The paper does not give all its seeds, so small differences are expected."
        )
        if any(row["Metric"] == "ECE" for row in rows):
            caption += (
                " ECE stands here only for the comparison, since on folds this small it mostly measures their size."
            )
        yield Table("published", caption, rows, shown=32)


def _family(family: Family) -> Iterator[Block]:
    results, first = family.results, family.results[0]
    metrics = main_metrics(first)
    rule = "at a threshold of 0.5" if len(first.classes) == 2 else f"by the highest {_rule(first)}"
    yield Table(
        "performance",
        f"{'Mean ± SD over the folds' if len(first.folds) > 1 else 'Scores'}, with decisions {rule}.",
        (
            row_start(each)
            | {"Folds": len(each.folds)}
            | {METRIC_NAMES[name]: mean_and_sd(each, name) for name in metrics}
            for each in results
        ),
    )
    if family.evaluation == "leave_site_out":
        yield site_table(results, metrics)
    elif family.evaluation != "same_cohort":
        method = "from a bootstrap of participants"
        if len(first.folds) > 1:
            method = "from the folds and a bootstrap of participants, corrected for the overlap of training sets"
        rows = (
            row_start(each) | {METRIC_NAMES[name]: interval(*each.intervals[name]) for name in metrics}
            for each in results
        )
        yield Table("intervals", f"95% confidence intervals, {method}.", rows)
    if calibrations := [row for each in results for row in _calibration_rows(each)]:
        caption = (
            "Calibration of the pooled held-out risks, with 95% intervals. A slope of 1 and an intercept of 0 are"
            " ideal. A slope below 1 means that the risks are too extreme, and an intercept below 0 that they are too"
            " high."
        )
        yield Table("calibration", caption, calibrations)
    if thresholded := [each for each in results if "threshold" in each.folds]:
        yield Table(
            "operating_point",
            "At the threshold that was learned from the training rows. The target specificity need not hold on new"
            " rows.",
            (
                row_start(each)
                | {"Target specificity": number(each.protocol.threshold.min or 0, 2)}
                | {"Threshold, median [IQR]": spread(each.folds["threshold"].to_numpy())}
                | {
                    name.title(): mean_and_sd(each, f"threshold_{name}")
                    for name in ("sensitivity", "specificity", "accuracy")
                }
                for each in thresholded
            ),
        )
    if family.evaluation != "external":
        yield Table(
            "timing",
            "Median [IQR] per fold, on one core. Training includes the search and calibration.",
            (
                row_start(each)
                | {"Training (s)": spread(each.folds["train_seconds"].to_numpy())}
                | {"Inference (ms per row)": spread(each.folds["inference_ms"].to_numpy())}
                for each in results
            ),
            folded=True,
        )


def _rule(result: Result) -> str:
    return "probability" + " over training prevalence" * (result.config["decision"] == "prevalence")


def _calibration_rows(result: Result) -> Iterator[dict[str, Any]]:
    for code in [1] if len(result.classes) == 2 else range(len(result.classes)):
        if code not in result.small_classes:
            slope, intercept = (
                f"{number(value, 2)} [{number(low, 2)}, {number(high, 2)}]" if np.isfinite(value) else ""
                for value, low, high, _ in zip(*result.calibration(code), strict=True)
            )
            yield row_start(result) | {"Class": result.classes[code], "Slope": slope, "Intercept": intercept}
