"""Figures of the leading results' held-out predictions."""

import textwrap
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from hwad.outcomes.classification.outcome import Classification
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import (
    COLOURS,
    GREY,
    colour,
    label_room,
    legend_beside,
    listing,
    overlay,
    panels,
    short,
    title,
    unit_square,
)
from hwad.report.cells import number
from hwad.report.comparison import Comparison
from hwad.report.curves import about, calibration_figure, calibration_points, decision_figure
from hwad.report.family import Family
from hwad.report.result import Result
from hwad.report.words import evaluation_name, row_start
from hwad.stats.calibration import calibration_line
from hwad.stats.curves import ROC_GRID, roc_points
from hwad.stats.metrics import binary_auc, confusion, per_class, ratio, roc_counts
from hwad.stats.privacy import FEW, FEWEST_PEOPLE, enough, is_few, shared_histogram
from hwad.stats.resampled import Estimate, defined_mean

FEW_CELLS = f"A cell marked {FEW} holds fewer than {FEWEST_PEOPLE} people."


def prediction_figures(comparison: Comparison) -> Iterator[Block]:
    families = comparison.overlaid(Classification.kind)
    results = [each for each in comparison.results if each.outcome.kind == Classification.kind]
    if any(each.small_strata for each in results):
        yield f"Results with a class of fewer than {FEWEST_PEOPLE} held-out people are not drawn."
    for family in families:
        binary = len(family.results[0].class_names) == 2
        yield from (_of_two_classes if binary else _of_more_classes)(family, len(comparison.families) > 1)
    if thresholded := [each for each in results if "threshold" in each.folds and len(each.folds) > 1][:12]:
        caption = "The threshold that each fold learned from its training rows, with the median."
        yield Figure("thresholds", caption, partial(_thresholds, thresholded), detail=True)
    if rows := [row for each in results if len(each.outcome.classes) > 2 for row in _class_rows(each)]:
        caption = "Each class against the rest, over all held-out predictions. The ROC-AUC is the mean of any folds."
        yield Table("classes", caption, rows, shown=12, detail=True)


def _how_averaged(result: Result) -> str:
    parts = len(result.scored_parts)
    return (
        "on the held-out people"
        if parts == 1
        else f"averaged over {parts} {'seeds' if result.is_pooled else 'held-out folds'}"
    )


def _counts(results: list[Result]) -> str:
    return (
        " Each person counts once for each seed." if any(len(each.configuration.jobs) > 1 for each in results) else ""
    )


def _of_two_classes(family: Family, titled: bool) -> Iterator[Figure]:
    results, start = family.results, about(family, titled)
    positive = results[0].class_names[1]
    band = " The band holds 95% of their own curves." if _has_band(results) else ""
    caption = (
        f"{start}ROC curves for finding the class {positive}, {_how_averaged(results[0])}, each with its ROC-AUC.{band}"
    )
    yield Figure("roc", caption, partial(_roc, results))
    yield calibration_figure(family, titled, _cases, "Observed share")
    yield decision_figure(family, titled, _cases)
    caption = f"{start}Precision against recall, over all held-out predictions. The grey line is the share of cases."
    yield Figure("precision_recall", caption, partial(_precision_recall, results), detail=True)
    caption = f"{start}Decisions at a risk of 0.5, with their share of each true class.{_counts(results)} {FEW_CELLS}"
    yield Figure("confusion", caption, partial(_confusion, results), detail=True)
    cuts = " The dotted lines are the median cut-offs." if any("rule_out" in each.folds for each in results[:3]) else ""
    caption = (
        f"{start}The leading models' risks by true class. Bars are joined until they hold {FEWEST_PEOPLE} people.{cuts}"
    )
    yield Figure("risk", caption, partial(_risk, results[:3]), detail=True)


def _of_more_classes(family: Family, titled: bool) -> Iterator[Figure]:
    results, start = family.results, about(family, titled)
    caption = f"{start}ROC curves of each class against the rest, {_how_averaged(results[0])}, each with its ROC-AUC."
    yield Figure("roc_by_class", caption, partial(_roc_by_class, results))
    caption = f"{start}Decisions, shaded by their share of each true class.{_counts(results)} {FEW_CELLS}"
    yield Figure("confusion", caption, partial(_confusion, results))
    caption = (
        f"{start}Calibration of each class in up to ten bins, in the colours of the ROC curves. The bands are 95% "
        "intervals."
    )
    yield Figure("calibration", caption, partial(_calibration_by_class, results), detail=True)


def _cases(result: Result, rows: np.ndarray, code: int = 1) -> tuple[np.ndarray, np.ndarray]:
    return result.pooled.y[rows] == code, np.ones(rows.sum())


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


def _has_band(results: list[Result]) -> bool:
    """A fold's own curve must not describe a handful of people."""
    first = results[0]
    large = all(enough(first.people[fold.row[fold.y == code]]) for fold in first.by_fold for code in (0, 1))
    return len(results) == 1 and len(first.scored_parts) > 1 and large


def _roc(results: list[Result]) -> Any:
    drawn = {each: {"color": colour(index)} for index, each in enumerate(results)}
    drawn |= {results[0].baseline: {"color": "black", "linestyle": ":"}} if results[0].baseline else {}
    rates = {each: _on_grid(curves) for each in drawn if (curves := _fold_curves(each, 1))}
    figure, axis = overlay(labels := [f"{short(each.label)}, {number(each.mean('roc_auc'))}" for each in rates])
    unit_square(axis, "1 - specificity", "Sensitivity")
    x, lines = np.append(0, ROC_GRID), []
    for index, (each, by_fold) in enumerate(rates.items()):
        lines += axis.plot(x, by_fold.mean(axis=0), linewidth=1.2, zorder=9 - index / 9, **drawn[each])
        if index == 0 and _has_band(results):
            axis.fill_between(
                x, *np.percentile(by_fold, [2.5, 97.5], axis=0), color=COLOURS[0], alpha=0.15, linewidth=0
            )
    legend_beside(axis, lines, labels)
    return figure


def _roc_by_class(results: list[Result]) -> Any:
    figure, axes = panels(len(results), columns=3)
    for axis, result in zip(axes, results, strict=True):
        unit_square(axis, "1 - specificity", "Sensitivity", result.label)
        lines, labels = [], []
        for code, name in enumerate(result.class_names):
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
    figure, axis = overlay(labels := [each.label for each in results])
    lines = []
    for index, result in enumerate(results):
        row, y, proba, _ = result.pooled
        false, true, cuts = roc_counts(y == 1, proba[:, 1])
        # The first points would describe the few people with the highest risks.
        highest = np.sort(pd.Series(proba[:, 1]).groupby(result.people[row]).max().to_numpy())
        shown = cuts <= highest[-FEWEST_PEOPLE]
        recall, precision = (true / true[-1])[shown], (true / (true + false))[shown]
        lines += axis.step(recall, precision, where="pre", color=colour(index), linewidth=1.1)
    axis.axhline(np.mean(results[0].pooled.y == 1), color=GREY, linewidth=0.7)
    axis.set(
        xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1]
    )
    legend_beside(axis, lines, labels)
    return figure


def _matrix(result: Result) -> np.ndarray:
    pooled = result.pooled
    return confusion(pooled.y, pooled.predicted, len(result.class_names), np.ones((1, len(pooled.y))))


def _hidden_errors(people: np.ndarray, own: int) -> list[int]:
    """Of one true class, the cells of the wrong decisions that get no count.

    Its sensitivity gives their sum, so empty cells hide beside a small one, and else the next smallest does.
    """
    wrong = sorted((column for column in range(len(people)) if column != own), key=people.__getitem__)
    small = [column for column in wrong if people[column] < FEWEST_PEOPLE]
    return wrong[: max(2, len(small))] if any(people[small]) else []


def _confusion(results: list[Result]) -> Any:
    names = [short(name, 16) for name in results[0].class_names]
    if len(names) == 2:
        names = [textwrap.fill(name, 9, break_long_words=False) for name in names]
    lines = [line for name in names for line in name.splitlines()]
    slanted, room = max(map(len, lines)) * len(names) > 22, label_room(lines)
    figure, axes = panels(len(results), 3, left=0.25 + room, bottom=0.3 + room if slanted else 0.6, widest=2.2)
    for axis, result in zip(axes, results, strict=True):
        counts = _matrix(result)[0]
        shares, edges = ratio(counts, counts.sum(axis=1, keepdims=True), 0.0), np.arange(len(names) + 1) - 0.5
        y, predicted, people = result.pooled.y, result.pooled.predicted, result.people[result.pooled.row]
        sizes = np.array(
            [len(set(people[(y == row) & (predicted == column)])) for row, column in np.ndindex(counts.shape)]
        )
        sizes = sizes.reshape(counts.shape)
        hidden = [_hidden_errors(each, row) for row, each in enumerate(sizes)]
        for row, columns in enumerate(hidden):
            shares[row, columns] = shares[row, columns].sum() / max(1, len(columns))
        axis.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            text = f"{count:.0f}" + f"\n{shares[row, column]:.0%}" * (len(names) == 2)
            if column in hidden[row] or is_few(int(sizes[row, column])):
                text = FEW if sizes[row, column] < FEWEST_PEOPLE else f">{FEWEST_PEOPLE - 1}"
            shade = "white" if shares[row, column] > 0.6 else "black"
            axis.text(column, row, text, ha="center", va="center", color=shade, fontsize=min(8, 42 / len(names)))
        axis.set_xticks(range(len(names)), names, rotation=90 * slanted, fontsize=7)
        axis.set_yticks(range(len(names)), names, fontsize=7)
        axis.set(xlabel="Predicted", ylabel="True", title=title(result.label), ylim=(len(names) - 0.5, -0.5))
    return figure


def _calibration_by_class(results: list[Result]) -> Any:
    figure, axes = panels(len(results), columns=3)
    for axis, result in zip(axes, results, strict=True):
        unit_square(axis, "Predicted risk", "Observed share", result.label)
        for code in range(len(result.class_names)):
            risk, share, low, high = calibration_points(result, partial(_cases, code=code), code)
            axis.plot(risk, share, "o-", color=colour(code), markersize=2, linewidth=0.8)
            axis.fill_between(risk, low, high, color=colour(code), alpha=0.1, linewidth=0)
    return figure


def _risk(results: list[Result]) -> Any:
    names = [short(name, 16) for name in results[0].class_names]
    figure, axes = panels(len(results), height=1.4, left=0.6, right=0.4 + label_room(names))
    for axis, result in zip(axes, results, strict=True):
        row, y, proba, _ = result.pooled
        edges = np.linspace(0, 1, 21)
        histograms = [shared_histogram(proba[y == code, 1], result.people[row[y == code]], edges) for code in (0, 1)]
        shapes = [
            axis.stairs(each, edges, fill=True, alpha=0.55, color=colour(code)) for code, each in enumerate(histograms)
        ]
        for cut in result.folds.filter(["rule_out", "rule_in"]).median():
            axis.axvline(cut, color="black", linewidth=0.7, linestyle=":")
        axis.set(
            xlabel="Predicted risk",
            ylabel="Predictions",
            title=title(result.label),
            xticks=[0, 0.5, 1],
        )
        axis.locator_params(axis="y", nbins=3)
    legend_beside(axes[-1], shapes, names)
    return figure


def _thresholds(results: list[Result]) -> Any:
    several = len({result.evaluation for result in results}) > 1
    figure, (axis,) = listing(
        [[result.label + (f" ({evaluation_name(result)})" if several else "") for result in results]]
    )
    for row, result in enumerate(results):
        values = result.folds["threshold"].to_numpy()
        axis.plot(values, row + np.linspace(-0.25, 0.25, len(values)), ".", color=COLOURS[0], markersize=3, alpha=0.6)
        axis.plot([np.median(values)] * 2, [row - 0.3, row + 0.3], color=COLOURS[1])
    axis.set(xlabel="Threshold", xlim=(-0.02, 1.02))
    return figure


def _class_rows(result: Result) -> Iterator[dict[str, Any]]:
    each = per_class(_matrix(result))
    for code, name in enumerate(result.class_names):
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
