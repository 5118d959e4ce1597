"""Figures of the leading results' held-out predictions."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from hwad.outcomes.classification.outcome import Classification
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, GREY, colour, label_room, listing, panels, short, title, unit_square
from hwad.report.comparison import Comparison
from hwad.report.result import Result
from hwad.report.words import number, row_start
from hwad.stats.calibration import calibration_bins, calibration_line, quantile_bins
from hwad.stats.curves import ROC_GRID, net_benefit, roc_points
from hwad.stats.metrics import binary_auc, confusion, per_class, ratio, roc_counts
from hwad.stats.privacy import FEW, FEWEST_PEOPLE, enough, merged_bins, shared_histogram
from hwad.stats.resampled import Estimate, defined_mean

MOST_BINARY, MOST_MULTICLASS, MOST_CURVES = 3, 8, 100
FEW_CELLS = f"A cell marked {FEW} holds fewer than {FEWEST_PEOPLE} people."


def prediction_figures(comparison: Comparison) -> Iterator[Block]:
    binary = [each for each in comparison.featured(MOST_BINARY, Classification.kind) if len(each.outcome.classes) == 2]
    multiclass = [
        each for each in comparison.featured(MOST_MULTICLASS, Classification.kind) if len(each.outcome.classes) > 2
    ]
    results = [each for each in comparison.results if each.outcome.kind == Classification.kind]
    if (shown := len(binary) + len(multiclass)) < len(results):
        yield (
            f"These figures show {shown} leading results of {len(results)}. To see others, compare a sweep"
            " of those alone."
        )
    if any(each.small_strata for each in binary + multiclass):
        yield f"Results with a class of fewer than {FEWEST_PEOPLE} held-out people are not drawn."
        binary, multiclass = ([each for each in part if not each.small_strata] for part in (binary, multiclass))
    if any(len(each.configuration.jobs) > 1 for each in binary + multiclass):
        yield "Each participant is predicted once per seed, so counts are predictions rather than people."
    if binary:
        yield Figure(
            "roc",
            f"The mean ROC curve. Where each fold has {FEWEST_PEOPLE} people of each class, the thin lines are "
            "the folds, and the band is their 2.5th to 97.5th percentile.",
            partial(_roc, binary),
        )
        caption = "Precision against recall, pooled over the folds. The grey line is the share of cases."
        yield Figure("precision_recall", caption, partial(_precision_recall, binary))
        yield Figure(
            "confusion",
            f"Accumulated confusion matrix at a threshold of 0.5, with shares of each true class. {FEW_CELLS}",
            partial(_confusion, binary),
        )
        yield Figure(
            "calibration",
            f"Calibration in up to ten quantile bins of {FEWEST_PEOPLE} or more people. "
            "A slope of 1 and an intercept of 0 are ideal.",
            partial(_calibration, binary),
        )
        yield Figure(
            "risk",
            f"Predicted risk by true class. Bars are joined until they hold {FEWEST_PEOPLE} people. Dotted lines are "
            "any two cut-offs.",
            partial(_risk, binary),
        )
        caption = "Decision curves at this cohort's prevalence: a model is of use where it lies above both grey lines."
        yield Figure("decision", caption, partial(decision_curves, binary, _cases))
    thresholded = [each for each in results if "threshold" in each.folds and len(each.folds) > 1][:12]
    if thresholded:
        yield Figure(
            "thresholds",
            "The threshold that each fold learned from its training rows, with the median.",
            partial(_thresholds, thresholded),
        )
    if multiclass:
        yield Figure(
            "roc_by_class",
            "ROC curve of each class against the rest, averaged over folds, with its AUC.",
            partial(_roc_by_class, multiclass),
        )
        yield Figure(
            "confusion",
            f"Accumulated confusion matrix, shaded by the share of each true class. {FEW_CELLS}",
            partial(_confusion, multiclass),
        )
        yield Figure(
            "calibration",
            "Calibration of each class in up to ten quantile bins, in the colours of the ROC curves.",
            partial(_calibration, multiclass),
        )
    if rows := [row for each in results if len(each.outcome.classes) > 2 for row in _class_rows(each)]:
        yield Table(
            "classes",
            "Each class against the rest, over all held-out predictions; the AUC is the folds' mean.",
            rows,
            shown=12,
        )


# Several parts of a report show it, and one report's results fit in here.
@lru_cache(maxsize=64)
def calibration_of(result: Result, code: int = 1) -> Estimate:
    """The slope and intercept of one class's risks, pooled over the folds."""
    row, y, proba, _ = result.pooled
    return calibration_line(y == code, proba[:, code], result.people[row])


def _fold_curves(result: Result, code: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return [
        roc_points(fold.y == code, fold.output[:, code])
        for fold in result.scored_parts
        if np.ptp((fold.y == code).astype(int))
    ]


def _on_grid(curves: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """True-positive rates on ROC_GRID, after a first point at the origin."""
    return np.array([np.append(0, np.interp(ROC_GRID, *curve)) for curve in curves])


def _class_auc(result: Result, code: int) -> float:
    scores = [
        binary_auc(fold.y == code, fold.output[:, code], np.ones((1, len(fold.y))))[0] for fold in result.scored_parts
    ]
    return float(defined_mean(np.array(scores)))


def _roc(results: list[Result]) -> Any:
    figure, axes = panels(len(results))
    for axis, result in zip(axes, results, strict=True):
        unit_square(axis, "1 - specificity", "Sensitivity", result.name)
        if curves := _fold_curves(result, 1):
            x, rates = np.append(0, ROC_GRID), _on_grid(curves)
            if len(curves) > 1 and all(
                enough(result.people[fold.row[fold.y == code]]) for fold in result.by_fold for code in (0, 1)
            ):
                lines = [np.column_stack(curve) for curve in curves[:MOST_CURVES]]
                axis.add_collection(LineCollection(lines, colors=COLOURS[0], linewidths=0.3, alpha=0.25))
                envelope = np.percentile(rates, [2.5, 97.5], axis=0)
                axis.fill_between(x, *envelope, color=COLOURS[0], alpha=0.15, linewidth=0)
            axis.plot(x, rates.mean(axis=0), color=COLOURS[0], linewidth=1.6)
            axis.text(0.98, 0.04, f"AUC {number(result.mean('roc_auc'))}", ha="right")
    return figure


def _roc_by_class(results: list[Result]) -> Any:
    figure, axes = panels(len(results), columns=3)
    for axis, result in zip(axes, results, strict=True):
        unit_square(axis, "1 - specificity", "Sensitivity", result.name)
        lines, labels = [], []
        for code, name in enumerate(result.outcome.classes):
            if curves := _fold_curves(result, code):
                style = ("-", "--", ":")[code // len(COLOURS)]
                lines += axis.plot(
                    np.append(0, ROC_GRID), _on_grid(curves).mean(axis=0), style, color=colour(code), linewidth=1.1
                )
                labels.append(f" {short(name, 14)} {number(_class_auc(result, code), 2)}")
        axis.legend(
            lines, labels, loc="lower right", handlelength=1, handletextpad=0.1, labelspacing=0.2, borderaxespad=0
        )
    return figure


def _precision_recall(results: list[Result]) -> Any:
    figure, axes = panels(len(results))
    for axis, result in zip(axes, results, strict=True):
        row, y, proba, _ = result.pooled
        false, true, cuts = roc_counts(y == 1, proba[:, 1])
        # The first points would describe the few people with the highest risks.
        highest = np.sort(pd.Series(proba[:, 1]).groupby(result.people[row]).max().to_numpy())
        shown = cuts <= highest[-FEWEST_PEOPLE]
        axis.step(
            (true / true[-1])[shown], (true / (true + false))[shown], where="pre", color=COLOURS[0], linewidth=1.4
        )
        axis.axhline(np.mean(y == 1), color=GREY, linewidth=0.7)
        axis.set(
            xlabel="Recall", ylabel="Precision", title=title(result.name), xlim=(0, 1.02), ylim=(0, 1.02), aspect=1
        )
        axis.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        if "average_precision" in result.scores:
            axis.text(0.04, 0.04, f"Average precision {number(result.mean('average_precision'))}")
    return figure


def _matrix(result: Result) -> np.ndarray:
    pooled = result.pooled
    return confusion(pooled.y, pooled.predicted, len(result.outcome.classes), np.ones((1, len(pooled.y))))


def _confusion(results: list[Result]) -> Any:
    labels = [short(name, 16) for result in results for name in result.outcome.classes]
    slanted = max(map(len, labels)) * max(len(result.outcome.classes) for result in results) > 22
    room = label_room(labels)
    figure, axes = panels(len(results), 3, left=0.25 + room, bottom=0.3 + room if slanted else 0.5, widest=2.2)
    for axis, result in zip(axes, results, strict=True):
        counts, names = _matrix(result)[0], [short(name, 16) for name in result.outcome.classes]
        shares, edges = ratio(counts, counts.sum(axis=1, keepdims=True), 0.0), np.arange(len(names) + 1) - 0.5
        y, predicted, people = result.pooled.y, result.pooled.predicted, result.people[result.pooled.row]
        axis.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            text = f"{count:.0f}" + f"\n{shares[row, column]:.0%}" * (len(names) == 2)
            if count and not enough(people[(y == row) & (predicted == column)]):
                text = FEW
            shade = "white" if shares[row, column] > 0.6 else "black"
            axis.text(column, row, text, ha="center", va="center", color=shade, fontsize=min(8, 42 / len(names)))
        axis.set_xticks(range(len(names)), names, rotation=90 * slanted, fontsize=7)
        axis.set_yticks(range(len(names)), names, fontsize=7)
        axis.set(xlabel="Predicted", ylabel="True", title=title(result.name), ylim=(len(names) - 0.5, -0.5))
    return figure


def _calibration_points(result: Result, code: int) -> tuple[np.ndarray, np.ndarray]:
    row, y, proba, _ = result.pooled
    return calibration_bins(y == code, proba[:, code], merged_bins(quantile_bins(proba[:, code]), result.people[row]))


def _calibration(results: list[Result]) -> Any:
    figure, axes = panels(len(results), columns=3)
    for axis, result in zip(axes, results, strict=True):
        unit_square(axis, "Predicted risk", "Observed share", result.name)
        if len(result.outcome.classes) == 2:
            axis.plot(*_calibration_points(result, 1), "o-", color=COLOURS[0], markersize=3, linewidth=1)
            slope, intercept = (number(each, 2) or "undefined" for each in calibration_of(result).mean)
            axis.text(0.98, 0.04, f"slope {slope}\nintercept {intercept}", ha="right")
        else:
            for code in range(len(result.outcome.classes)):
                axis.plot(*_calibration_points(result, code), "o-", color=colour(code), markersize=2, linewidth=0.8)
    return figure


def _risk(results: list[Result]) -> Any:
    figure, axes = panels(len(results), height=1.4, left=0.6)
    for axis, result in zip(axes, results, strict=True):
        row, y, proba, _ = result.pooled
        edges = np.linspace(0, 1, 21)
        histograms = [shared_histogram(proba[y == code, 1], result.people[row[y == code]], edges) for code in (0, 1)]
        shapes = [
            axis.stairs(each, edges, fill=True, alpha=0.55, color=colour(code)) for code, each in enumerate(histograms)
        ]
        for cut in result.folds.filter(["rule_out", "rule_in"]).median():
            axis.axvline(cut, ymax=0.78, color="black", linewidth=0.7, linestyle=":")
        axis.set_ylim(0, 1.35 * np.max(histograms))
        axis.legend(
            shapes,
            [f" {short(name, 16)}" for name in result.outcome.classes],
            loc="upper center",
            ncols=2,
            borderaxespad=0,
        )
        axis.set(
            xlabel=f"Risk of {short(result.outcome.classes[1], 20)}",
            ylabel="Predictions",
            title=title(result.name),
            xticks=[0, 0.5, 1],
        )
        axis.locator_params(axis="y", nbins=3)
    return figure


def _cases(result: Result) -> tuple[np.ndarray, np.ndarray]:
    return result.pooled.y == 1, np.ones(len(result.pooled.y))


def decision_curves(results: list[Result], cases_of: Callable[[Result], tuple[np.ndarray, np.ndarray]]) -> Any:
    """`cases_of` says whether each pooled row is a case, and what it weighs."""
    figure, axes = panels(len(results), 3, height=1.7, left=0.6)
    for axis, result in zip(axes, results, strict=True):
        (cases, weights), risk = cases_of(result), result.pooled.output[:, 1]
        share = max(np.mean(cases * weights), 0.01)
        thresholds = np.linspace(0.01, 0.95, 48) * min(1, max(2 * share, np.quantile(risk, 0.98)) / 0.8)
        drawn = {"model": (risk, "-", COLOURS[0])}
        if result.baseline:
            drawn["baseline"] = result.baseline.pooled.output[:, 1], "-", COLOURS[1]
        drawn |= {"all positive": (np.ones_like(risk), "--", GREY), "none": (np.zeros_like(risk), "-", GREY)}
        for label, (risks, style, shade) in drawn.items():
            benefit = net_benefit(cases, risks, thresholds, weights)
            axis.plot(thresholds, benefit, style, color=shade, linewidth=0.9 if shade == GREY else 1.5, label=label)
        # No curve rises above the share of cases, which leaves room for the legend.
        axis.legend(loc="upper center", ncols=2, handlelength=1.4, columnspacing=0.8, borderaxespad=0, borderpad=0)
        axis.set(xlabel="Risk threshold", ylabel="Net benefit", title=title(result.name))
        axis.set(xlim=(0, None), ylim=(-0.2 * share, 1.3 * share))
        axis.locator_params(nbins=4)
    return figure


def _thresholds(results: list[Result]) -> Any:
    several = len({result.evaluation for result in results}) > 1
    figure, (axis,) = listing([[result.name + f" ({result.evaluation})" * several for result in results]])
    for row, result in enumerate(results):
        values = result.folds["threshold"].to_numpy()
        axis.plot(values, row + np.linspace(-0.25, 0.25, len(values)), ".", color=COLOURS[0], markersize=3, alpha=0.6)
        axis.plot([np.median(values)] * 2, [row - 0.38, row + 0.38], color=COLOURS[1])
    axis.set(xlabel="Threshold", xlim=(-0.02, 1.02))
    return figure


def _class_rows(result: Result) -> Iterator[dict[str, Any]]:
    each = per_class(_matrix(result))
    for code, name in enumerate(result.outcome.classes):
        if code in result.withheld_strata:
            continue
        scores = {
            metric.capitalize(): float(each[metric][0, code]) for metric in ("precision", "recall", "specificity", "f1")
        }
        yield row_start(result) | {
            "Class": name,
            "Predictions": int(each["support"][0, code]),
            **scores,
            "ROC-AUC": _class_auc(result, code),
        }
