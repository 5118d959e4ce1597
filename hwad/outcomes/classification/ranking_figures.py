"""ROC and precision-recall curves, which show how well the risks rank the people."""

from typing import Any

import numpy as np
import pandas as pd

from hwad.report.canvas import (
    COLOURS,
    GREY,
    colour,
    legend_beside,
    overlay,
    panels,
    short,
    unit_square,
)
from hwad.report.cells import number
from hwad.report.result import Result
from hwad.stats.curves import ROC_GRID, roc_points
from hwad.stats.metrics import binary_auc, roc_counts
from hwad.stats.privacy import FEWEST_PEOPLE, enough
from hwad.stats.resampled import defined_mean


def _fold_curves(result: Result, code: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return [
        roc_points(fold.y == code, fold.output[:, code])
        for fold in result.scored_parts
        if np.ptp((fold.y == code).astype(int))
    ]


def _on_grid(curves: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """True-positive rates on ROC_GRID, after a first point at the origin."""
    return np.array([np.append(0, np.interp(ROC_GRID, *curve)) for curve in curves])


def class_auc(result: Result, code: int) -> float:
    scores = [
        binary_auc(fold.y == code, fold.output[:, code], np.ones((1, len(fold.y))))[0] for fold in result.scored_parts
    ]
    return float(defined_mean(np.array(scores)))


def has_band(results: list[Result]) -> bool:
    """A fold's own curve must not describe a handful of people."""
    first = results[0]
    large = all(enough(first.people[fold.row[fold.y == code]]) for fold in first.by_fold for code in (0, 1))
    return len(results) == 1 and len(first.scored_parts) > 1 and large


def draw_roc(results: list[Result]) -> Any:
    drawn = {each: {"color": colour(index)} for index, each in enumerate(results)}
    drawn |= {results[0].baseline: {"color": "black", "linestyle": ":"}} if results[0].baseline else {}
    rates = {each: _on_grid(curves) for each in drawn if (curves := _fold_curves(each, 1))}
    figure, axis = overlay(labels := [f"{short(each.label)}, {number(each.mean('roc_auc'))}" for each in rates])
    unit_square(axis, "1 - specificity", "Sensitivity")
    x, lines = np.append(0, ROC_GRID), []
    for index, (each, by_fold) in enumerate(rates.items()):
        lines += axis.plot(x, by_fold.mean(axis=0), linewidth=1.2, zorder=9 - index / 9, **drawn[each])
        if index == 0 and has_band(results):
            axis.fill_between(
                x, *np.percentile(by_fold, [2.5, 97.5], axis=0), color=COLOURS[0], alpha=0.15, linewidth=0
            )
    legend_beside(axis, lines, labels)
    return figure


def draw_roc_by_class(results: list[Result]) -> Any:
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
                labels.append(f" {short(name, 14)} {number(class_auc(result, code), 2)}")
        axis.legend(
            lines, labels, loc="lower right", handlelength=1, handletextpad=0.1, labelspacing=0.2, borderaxespad=0
        )
    return figure


def draw_precision_recall(results: list[Result]) -> Any:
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
