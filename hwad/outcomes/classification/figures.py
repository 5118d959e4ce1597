"""Figures of the leading results' held-out predictions."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from hwad.outcomes.classification.confusion_figure import decision_counts, draw_confusion
from hwad.outcomes.classification.outcome import Classification
from hwad.outcomes.classification.ranking_figures import (
    class_auc,
    draw_precision_recall,
    draw_roc,
    draw_roc_by_class,
    has_band,
)
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import (
    COLOURS,
    colour,
    label_room,
    legend_beside,
    listing,
    panels,
    short,
    title,
    unit_square,
)
from hwad.report.comparison import Comparison
from hwad.report.curves import about, calibration_figure, calibration_points, decision_figure
from hwad.report.family import Family
from hwad.report.result import Result
from hwad.report.words import evaluation_name, row_start
from hwad.stats.calibration import calibration_line
from hwad.stats.metrics import per_class
from hwad.stats.privacy import FEW, FEWEST_PEOPLE, shared_histogram
from hwad.stats.resampled import Estimate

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
    band = " The band holds 95% of their own curves." if has_band(results) else ""
    caption = (
        f"{start}ROC curves for finding the class {positive}, {_how_averaged(results[0])}, each with its ROC-AUC.{band}"
    )
    yield Figure("roc", caption, partial(draw_roc, results))
    yield calibration_figure(family, titled, _cases, "Observed share")
    yield decision_figure(family, titled, _cases)
    caption = f"{start}Precision against recall, over all held-out predictions. The grey line is the share of cases."
    yield Figure("precision_recall", caption, partial(draw_precision_recall, results), detail=True)
    caption = f"{start}Decisions at a risk of 0.5, with their share of each true class.{_counts(results)} {FEW_CELLS}"
    yield Figure("confusion", caption, partial(draw_confusion, results), detail=True)
    cuts = " The dotted lines are the median cut-offs." if any("rule_out" in each.folds for each in results[:3]) else ""
    caption = (
        f"{start}The leading models' risks by true class. Bars are joined until they hold {FEWEST_PEOPLE} people.{cuts}"
    )
    yield Figure("risk", caption, partial(_risk, results[:3]), detail=True)


def _of_more_classes(family: Family, titled: bool) -> Iterator[Figure]:
    results, start = family.results, about(family, titled)
    caption = f"{start}ROC curves of each class against the rest, {_how_averaged(results[0])}, each with its ROC-AUC."
    yield Figure("roc_by_class", caption, partial(draw_roc_by_class, results))
    caption = f"{start}Decisions, shaded by their share of each true class.{_counts(results)} {FEW_CELLS}"
    yield Figure("confusion", caption, partial(draw_confusion, results))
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
    each = per_class(decision_counts(result))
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
            "ROC-AUC": class_auc(result, code),
        }
